//! Measures what the agents of a project can do: snapshot → plan → runner → measurement. Only this file and
//! `opened` are not pure.

mod assess;
pub mod draft;
mod opened;
mod plan;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use chrono::Utc;

use crate::basics::{Exit, Result, progress};
use crate::measure::rounds;
use crate::project::Project;
use crate::receipt::audit::Severity;
use crate::receipt::{Kind, Receipt};
use crate::runner::{self, Runner};

/// `strict` makes warnings errors. `outputs` are the files and folders that the audit itself writes.
pub fn measure(
    runner: &Runner,
    project: &Project,
    strict: bool,
    outputs: &[PathBuf],
) -> Result<Receipt> {
    let date = Utc::now();
    let (name, version) = (project.platform.name(), &runner.version);
    let bar = progress::start_counting(&format!("auditing on {name} {version}"));
    let (plan, seen) = rounds::run(runner, project, &bar, |seen| plan::audit(project, seen))?;
    let mut assessment = assess::audit(project, &plan, &seen, strict, date.date_naive());
    opened::add_to(&mut assessment.audit, project, &seen, outputs);

    let receipt = Receipt {
        kind: Kind::Audit,
        command: project.command("audit", strict.then_some("--strict").as_slice(), version),
        results: assessment.results,
        left_out: assessment.left_out,
        audit: Some(assessment.audit),
        ..runner::envelope(runner, &seen, date)
    };
    Ok(project.publish(receipt).sealed())
}

/// Where there is no baseline.
pub fn exit(receipt: &Receipt) -> Exit {
    let findings = receipt.audit.iter().flat_map(|audit| &audit.findings);
    match findings
        .filter(|it| it.waived.is_none())
        .map(|finding| finding.severity)
        .min()
    {
        Some(Severity::Error) => Exit::Failed,
        _ if !receipt.doubts().is_empty() => Exit::CouldNotTell,
        _ => Exit::Done,
    }
}
