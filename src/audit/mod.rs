//! Measures what the agents of a project can do: snapshot → plan → runner → judge. Only this file is not pure.

pub mod draft;
mod judge;
mod plan;
#[cfg(test)]
mod tests;

use chrono::Utc;

use crate::error::Result;
use crate::exit::Exit;
use crate::progress;
use crate::project::{Project, rounds};
use crate::receipt::audit::Severity;
use crate::receipt::{Kind, Receipt};
use crate::runner::{self, Runner};

/// `strict` makes warnings errors.
pub fn measure(runner: &Runner, project: &Project, strict: bool) -> Result<Receipt> {
    let date = Utc::now();
    let (name, version) = (project.platform.name(), &runner.version);
    let bar = progress::start_counting(&format!("auditing on {name} {version}"));
    let (plan, seen) = rounds::run(runner, project, &bar, |seen| plan::audit(project, seen))?;
    let judged = judge::audit(project, &plan, &seen, strict, date.date_naive());

    let receipt = Receipt {
        kind: Kind::Audit,
        command: project.command("audit", strict.then_some("--strict").as_slice(), version),
        results: judged.results,
        left_out: judged.left_out,
        audit: Some(judged.audit),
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
