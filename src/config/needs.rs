//! What the code of a hook or a plugin needs, and a jail lacks.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::scripts::{Command, Scripts, first_script, first_words, imports};
use super::{Copier, mentions, quiet_uses};
use crate::basics::shell;
use crate::files::installed;

/// The program that a command starts with, if it is neither on this machine's `PATH` nor in a mount.
pub fn absent_program(line: &str, copy: &Copier) -> Option<String> {
    // A word before a bracket names a function.
    let (program, rest) = shell::split(line);
    let program =
        Some(program).filter(|word| mentions::is_command(word) && !rest.starts_with('('))?;
    let in_jail = installed::search_path_with(&copy.paths.moved.mounts);
    let is_found =
        which::which(program).is_ok() || which::which_in(program, Some(in_jail), "/").is_ok();
    (!is_found).then(|| program.into())
}

/// Something that a jail lacks, and that code may miss without a word from its shell or interpreter.
#[derive(Debug, PartialEq)]
pub struct HiddenNeed {
    pub name: String,
    /// The folder in which this machine has it.
    pub mount: Option<String>,
    /// The code seems to refuse calls without it.
    pub is_required: bool,
}

/// The programs and packages that code looks for or uses with its errors hidden, and that a jail lacks.
/// `mounts` are the folders that the code seems to need.
pub fn hidden(code: &str, mounts: &[String], copy: &Copier) -> Vec<HiddenNeed> {
    let in_jail = installed::search_path_with(&copy.paths.moved.mounts);
    let mut programs = quiet_uses::programs(code);
    programs.retain(|name, _| which::which_in(name, Some(&in_jail), "/").is_err());
    let programs = programs.into_iter().map(|(name, is_required)| {
        let program = which::which(&name).ok();
        let folder = program.as_deref().and_then(Path::parent);
        let mount = folder.map(|folder| copy.paths.as_written(&folder.to_string_lossy()));
        HiddenNeed {
            name,
            mount,
            is_required,
        }
    });
    let packages = mounts.iter().filter(|_| quiet_uses::catches_import(code));
    let packages = packages.map(|folder| HiddenNeed {
        name: folder.clone(),
        mount: Some(folder.clone()),
        is_required: true,
    });
    programs.chain(packages).collect()
}

/// Whether a script loads one of the packages in a folder of them.
fn loads_from(folder: &Path, code: &str) -> bool {
    let versions = fs::read_dir(folder.join("lib")).into_iter().flatten();
    let sites = versions
        .flatten()
        .map(|version| version.path().join("site-packages"));
    let places = Vec::from_iter(sites.chain([folder.into()]));
    let names = imports(code);
    let mut names = names
        .iter()
        .filter(|name| !["", "bin", "include", "lib"].contains(&name.as_str()));
    names.any(|name| {
        let forms = [name.clone(), format!("{name}.py"), format!("@{name}")];
        places
            .iter()
            .any(|place| forms.iter().any(|form| place.join(form).exists()))
    })
}

/// The folders that a command seems to need, and that a jail does not see.
pub fn mounts(command: &Command, scripts: &Scripts, copy: &Copier) -> Vec<String> {
    let text = format!("{}\n{}", command.line, scripts.code);
    let mut starts = first_words(&text);
    starts.retain(|word| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'));
    let mut wanted = Vec::new();
    let unseen = starts.iter().filter(|name| installed::find(name).is_err());
    for program in unseen.filter_map(|name| which::which(name).ok()) {
        let places = [program.canonicalize().ok(), Some(program)];
        let folders = places.iter().flatten().filter_map(|path| path.parent());
        wanted.extend(folders.map(Path::to_owned));
    }
    // An interpreter needs a folder of packages only if its script loads one.
    for (signs, interpreters, places) in [
        (
            "npx npm tsx node_modules",
            "node bun",
            &["node_modules"][..],
        ),
        ("uv .venv", "python python3", &[".venv"]),
        ("uv", "", &["~/.cache/uv", "~/.local/share/uv"]),
    ] {
        let is_named = |name: &str| starts.contains(name) || text.contains(&format!("{name}/bin/"));
        let is_certain = signs
            .split(' ')
            .any(|name| is_named(name) || command.line.contains(&format!("{name}/")));
        let may_load = interpreters
            .split_terminator(' ')
            .any(|name| text.contains(name));
        let beside = scripts
            .files
            .iter()
            .filter_map(|file| file.rsplit_once('/'));
        let beside = beside.map(|(folder, _)| format!("{folder}/{}", places[0]));
        let all = beside.chain(places.iter().map(|&place| place.into()));
        let is_needed = |folder: &Path| is_certain || may_load && loads_from(folder, &text);
        let real = all.map(|place| copy.real(&place));
        wanted.extend(real.filter(|folder| folder.is_dir() && is_needed(folder)));
    }
    let script = first_script(command, copy).filter(|(path, _)| !copy.may_copy(path));
    let real = script.and_then(|(path, _)| copy.real(&path).canonicalize().ok());
    wanted.extend(real.as_deref().and_then(Path::parent).map(Path::to_owned));
    let unseen = wanted.iter().filter(|path| {
        !copy.paths.is_mounted(path)
            && installed::writable_top_of(&path.to_string_lossy()).is_some()
    });
    let unseen = unseen.map(|path| copy.paths.as_written(&path.to_string_lossy()));
    Vec::from_iter(BTreeSet::from_iter(unseen))
}
