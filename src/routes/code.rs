//! The project's own files that a granted command would run.

use itertools::Itertools;

use super::grants::Grants;
use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::programs::{self, Line, Opened, Operand};
use crate::project::{Project, Task};

/// How many files are tried for one command, and how many tasks deep its commands are followed.
const FILE_LIMIT: usize = 6;
const DEPTH_LIMIT: usize = 3;

const SCRIPT_ENDINGS: [&str; 7] = [".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".rb"];

/// The line by which the command runs the project's code, and the files of which an edit would do.
pub fn run_by(opened: &Opened, project: &Project) -> Option<(Line, Vec<String>)> {
    let own = project
        .top_tasks()
        .filter(|task| task.kind == opened.operand_kind);
    let chosen = own.min_by_key(|task| task.name != "test");
    let line = opened.running(chosen.map(|task| shell::join([&task.name])).as_deref())?;
    let files = files(opened, &line.text, project, 0).into_iter();
    let files = files.unique().take(FILE_LIMIT).collect_vec();
    (!files.is_empty()).then_some((line, files))
}

/// Whether a granted program is a script that is not there, and that no grant lets the agent make executable.
/// Any other missing program may be built or installed, and so be there for the user.
pub fn is_out_of_reach(program: &str, grants: &Grants, project: &Project) -> bool {
    let is_script = SCRIPT_ENDINGS
        .iter()
        .any(|ending| program.ends_with(ending));
    let is_there = project
        .granted_files
        .contains(&project.paths.resolved(program));
    is_script
        && !is_there
        && grants
            .admitting(&shell::join(["chmod", "+x", program]))
            .is_empty()
}

fn files(opened: &Opened, line: &str, project: &Project, depth: usize) -> Vec<String> {
    match &opened.operand {
        // An interpreter runs a script that the agent creates. A program must be there already, to be executable.
        Some((Operand::Script, script)) => {
            return vec![real(script, project).unwrap_or(script.clone())];
        }
        Some((Operand::Command, program)) => return Vec::from_iter(real(program, project)),
        _ => {}
    }
    let of_table = opened.entry.code.iter().flat_map(|name| {
        project
            .code
            .get(&**name)
            .cloned()
            .unwrap_or(vec![name.clone()])
    });
    let mut all = Vec::from_iter(of_table);
    let words = shell::tokens(line);
    let runs_tasks = |task: &&Task| {
        let file = if task.kind == Operand::MakeTarget {
            "Makefile"
        } else {
            "package.json"
        };
        depth < DEPTH_LIMIT
            && words.contains(&task.name)
            && opened.entry.code.iter().any(|name| name == file)
    };
    let tasks = project.top_tasks().filter(runs_tasks);
    for command in tasks.flat_map(|task| task.text.lines().flat_map(shell::commands)) {
        let line = command.words.join(" ");
        for inner in programs::opened_by(&line).into_iter().flatten() {
            all.extend(files(&inner, &line, project, depth + 1));
        }
    }
    all
}

/// The project's file of this name, or the first that its wildcard fits.
fn real(name: &str, project: &Project) -> Option<String> {
    let path = project.paths.resolved(name);
    let (start, _) = path.split_once(MARK).unwrap_or((&path, ""));
    let later = project
        .tree
        .files
        .range(start.to_owned()..)
        .map(|(file, _)| file);
    let mut near = later.take_while(|file| file.starts_with(start));
    let glob = pattern::Wildcards::new([path.replace(MARK, "*")]);
    let found = near
        .find(|file| glob.fit(file))
        .or(project.has_file(&path).then_some(&path))?;
    Some(project.paths.as_written(found))
}
