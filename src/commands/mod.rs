//! The commands that measure a project. Each is a thin planner over `config`, `routes` and `measure`.

pub mod audit;
pub mod init;
pub mod test;
#[cfg(test)]
mod tests;
pub mod try_one;

use chrono::Utc;

use crate::basics::{Exit, Result, progress};
use crate::measure::rounds::{self, Planned};
use crate::probe::Verdict;
use crate::project::Project;
use crate::receipt::{Kind, Receipt};
use crate::runner::{self, Observations, Runner};

/// Runs one of the planners. `doing` is for the line of progress.
pub fn run<T>(
    runner: &Runner,
    project: &Project,
    doing: &str,
    planner: impl Fn(&Observations) -> Planned<T>,
) -> Result<(T, Observations)> {
    let (name, version) = (runner.platform().name(), &runner.version);
    rounds::run(
        runner,
        project,
        &progress::start_counting(&format!("{doing} on {name} {version}")),
        planner,
    )
}

/// Holds a project to its expectations.
pub fn test(runner: &Runner, project: &Project) -> Result<Receipt> {
    let date = Utc::now();
    let (results, seen) = run(runner, project, "testing", |seen| test::plan(project, seen))?;
    let receipt = project.publish(Receipt {
        kind: Kind::Test,
        command: project.command("test", &[], &runner.version),
        results,
        left_out: test::left_out(project),
        ..runner::envelope(runner, &seen, date)
    });
    Ok(receipt.sealed())
}

pub fn exit(receipt: &Receipt) -> Exit {
    let exit = |verdict| match verdict {
        Verdict::Held => Exit::Done,
        Verdict::Broken => Exit::Failed,
        _ => Exit::CouldNotTell,
    };
    receipt
        .results
        .iter()
        .map(|it| exit(it.verdict))
        .max()
        .unwrap_or_default()
}
