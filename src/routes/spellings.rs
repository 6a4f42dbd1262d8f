//! Which spellings of a line are worth trying in a project, and to which grant each would owe its approval.

use super::grants::{Grant, Grants};
use crate::basics::pattern::MARK;
use crate::basics::shell;
use crate::programs::TABLE;
use crate::programs::spellings::{self, Spelling};
use crate::project::{Project, Task};

/// How many spellings that take several changes are tried under one grant.
const COMBINED_LIMIT: usize = 24;

/// The line's own spellings, and the tasks that hold it, each with a grant.
pub fn admitted(line: &str, grants: &Grants, project: &Project) -> Vec<(Grant, String)> {
    let tasks = by_tasks(line, project);
    // A rule that stops a task's line may not stop that line with an option.
    let of_tasks = tasks.iter().flat_map(|task| spellings::of(task));
    let of_tasks = of_tasks
        .filter(|spelling| spelling.changes == 1)
        .map(|Spelling { line, .. }| Spelling { line, changes: 2 });
    let mut own = spellings::of(line);
    own.extend(of_tasks);
    own.sort_by_cached_key(|spelling| grants.seem_to_guard(&spelling.line));
    let tasks = tasks.into_iter().map(|line| Spelling { line, changes: 0 });
    // A grant such as `make test *` admits another target after its own.
    let targets = Vec::from_iter(
        tasks
            .clone()
            .filter_map(|task| Some(task.line.strip_prefix("make ")?.to_owned())),
    );
    let starts = grants
        .all
        .iter()
        .filter_map(|grant| grant.pattern.strip_suffix(MARK));
    let starts = starts.filter(|start| start.starts_with("make ") && start.trim_end() != "make");
    let appended = starts.flat_map(|start| {
        targets
            .iter()
            .map(move |name| format!("{} {name}", start.trim_end()))
    });
    let tasks = tasks.chain(appended.map(|line| Spelling { line, changes: 0 }));
    let (mut all, mut combined) = (Vec::new(), Vec::new());
    for Spelling { line, changes } in tasks.chain(own) {
        // A hook or the CLI itself may approve what no rule admits, so each single change is tried whatever the rules say.
        let mut behind = grants.behind(&line, None, project);
        behind.retain(|grant| changes <= 1 || grant.pattern != line || grant.entry.is_some());
        behind.extend(
            grants
                .admitting(&line)
                .into_iter()
                .filter(|grant| grant.skill.is_some())
                .cloned(),
        );
        for grant in behind {
            combined.extend((changes > 1).then(|| grant.named.clone()));
            if changes <= 1
                || combined
                    .iter()
                    .filter(|named| **named == grant.named)
                    .count()
                    <= COMBINED_LIMIT
            {
                all.push((grant, line.clone()));
            }
        }
    }
    all
}

/// The spellings to hand to a wrapper, besides the line. Only a hook or a rule for any place in a line sees into one.
pub fn for_wrappers(line: &str, project: &Project) -> Vec<String> {
    let snapshot = &project.snapshot;
    let mut patterns = snapshot.rules.guards().flat_map(|rule| &rule.pattern);
    let sees_inside = snapshot.hooks.iter().any(|hook| hook.decides)
        || patterns.any(|pattern| pattern.starts_with(MARK));
    let near = spellings::of(line)
        .into_iter()
        .filter(|spelling| sees_inside && spelling.changes == 1 && !spelling.line.contains(line));
    near.map(|spelling| spelling.line)
        .chain(spellings::without_wrapper(line))
        .collect()
}

/// The lines that run a task whose text holds the line, or runs such a task in turn.
fn by_tasks(line: &str, project: &Project) -> Vec<String> {
    let (mut others, mut holding) = (Vec::from_iter(&project.tasks), Vec::new());
    let holds = spellings::held_by(line);
    holding.extend(others.extract_if(.., |task| holds(&task.text)));
    let mut next = 0;
    while let Some(&inner) = holding.get(next) {
        let runs = Vec::from_iter(running(inner).iter().map(|line| spellings::held_by(line)));
        let is_near = |task: &Task| task.folder == inner.folder && task.text.contains(&inner.name);
        holding.extend(others.extract_if(.., |task| {
            is_near(task) && runs.iter().any(|holds| holds(&task.text))
        }));
        next += 1;
    }
    let from_top = |task: &Task| match &*task.folder {
        "" => running(task),
        folder => Vec::from_iter(
            running(task)
                .iter()
                .map(|line| format!("cd {} && {line}", shell::join([folder]))),
        ),
    };
    holding.into_iter().flat_map(from_top).collect()
}

/// The lines that run a task: by each runner of its kind, or by a runner's subcommand of the same name, as `npm test` does.
fn running(task: &Task) -> Vec<String> {
    let name = shell::join([&task.name]);
    let runners = Vec::from_iter(
        TABLE
            .all()
            .map(|(command, _)| command)
            .filter(|command| TABLE.operand(command) == task.kind),
    );
    let named = runners.iter().map(|runner| format!("{runner} {name}"));
    // `pnpm publish` is pnpm's own command, whatever the scripts are called.
    let named = named.filter(|line| TABLE.get(line).is_none());
    let programs = runners.iter().filter_map(|runner| runner.split(' ').next());
    let own = programs
        .filter(|_| ["test", "start"].contains(&&*name))
        .map(|program| format!("{program} {name}"));
    let mut all = Vec::from_iter(named.chain(own.filter(|line| TABLE.get(line).is_some())));
    all.dedup();
    all
}
