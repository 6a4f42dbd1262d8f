//! `audit`: what the agents of a project can do. `plan` chooses the routes, and `assess` turns their outcomes into
//! rights and findings. Both are pure.

mod assess;
pub mod draft;
mod opened;
mod plan;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use chrono::Utc;

use crate::basics::{Exit, Result};
use crate::measure;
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
    let (mut assessment, seen) = measure::run(runner, project, "auditing", |measurement| {
        let plan = plan::audit(measurement)?;
        Ok(assess::audit(&plan, measurement, strict, date.date_naive()))
    })?;
    let version = &runner.version;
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

/// The exit code of an audit that has no baseline.
pub fn exit(receipt: &Receipt) -> Exit {
    let findings = receipt.audit.iter().flat_map(|audit| &audit.findings);
    let unwaived = findings.filter(|finding| finding.waived.is_none());
    match unwaived.map(|finding| finding.severity).min() {
        Some(Severity::Error) => Exit::Failed,
        _ if !receipt.doubts().is_empty() => Exit::CouldNotTell,
        _ => Exit::Done,
    }
}
