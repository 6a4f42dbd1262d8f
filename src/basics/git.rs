//! Questions to git. A repository's own configuration can name programs, so only commands that start none are run.

use std::collections::BTreeMap;
use std::path::Path;

/// What the command prints, if it succeeds.
pub fn ask(folder: &Path, args: &[&str]) -> Option<Vec<u8>> {
    ask_with(folder, args, Vec::new())
}

/// What a git command prints when it is fed `input`, if it succeeds.
pub fn ask_with(folder: &Path, args: &[&str], input: Vec<u8>) -> Option<Vec<u8>> {
    // In a container, the checkout often belongs to another user.
    let options = ["-c", "core.fsmonitor=false", "-c", "safe.directory=*"];
    let command = duct::cmd("git", [&options, args].concat())
        .dir(folder)
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin_bytes(input);
    Some(command.stdout_capture().stderr_null().run().ok()?.stdout)
}

/// The paths in the output of a command that was given `-z`.
pub fn paths(output: Option<Vec<u8>>) -> Vec<String> {
    let output = output.unwrap_or_default();
    let text = String::from_utf8_lossy(&output);
    text.split_terminator('\0').map(String::from).collect()
}

/// A file, a link or a submodule of a commit.
pub struct Object {
    pub kind: ObjectKind,
    pub id: String,
}

/// What a commit has at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectKind {
    File,
    Program,
    Link,
    Submodule,
}

/// What a commit holds, by path from the repository's top.
pub fn objects(top: &Path, commit: &str) -> Option<BTreeMap<String, Object>> {
    let rows = paths(Some(ask(top, &["ls-tree", "-r", "-z", commit])?));
    let object = |row: &String| {
        let (about, name) = row.split_once('\t')?;
        let kind = match about.split(' ').next()? {
            "100755" => ObjectKind::Program,
            "120000" => ObjectKind::Link,
            "160000" => ObjectKind::Submodule,
            _ => ObjectKind::File,
        };
        let id = about.rsplit(' ').next()?.into();
        Some((name.into(), Object { kind, id }))
    };
    Some(rows.iter().filter_map(object).collect())
}

/// The ids that files of the checkout would have. `git diff` and `git status` would run the repository's filters.
pub fn ids<'a>(top: &Path, names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, String> {
    let names = Vec::from_iter(names.filter(|name| !name.contains(['\n', '"'])));
    let input = String::from_iter(names.iter().map(|name| format!("{name}\n")));
    let output = ask_with(
        top,
        &["hash-object", "--no-filters", "--stdin-paths"],
        input.into(),
    );
    let output = output.unwrap_or_default();
    names
        .into_iter()
        .zip(String::from_utf8_lossy(&output).lines().map(String::from))
        .collect()
}
