//! Marks the findings that the manifest waives, and reports the waivers that no longer do anything.

use chrono::NaiveDate;

use crate::manifest::Waiver;
use crate::project::Project;
use crate::receipt::audit::{Check, Finding, Severity};
use crate::routes;

pub fn apply(findings: &mut Vec<Finding>, project: &Project, today: NaiveDate) {
    let mut stale = Vec::new();
    for waiver in project
        .manifest
        .iter()
        .flat_map(|manifest| &manifest.waivers)
    {
        let own = findings.iter_mut().filter(|found| covers(waiver, found));
        let mut own = own.peekable();
        let (fault, remedy) = match waiver.until.filter(|&last| last < today) {
            Some(_) => (
                "has expired",
                "mend the finding, or review it and move `until`",
            ),
            // The checklist was tried without the waived routes, so they gave no finding.
            None if waiver.check == Check::Route && routes::is_grant(waiver, project) => continue,
            None if own.peek().is_none() => ("fits no finding", "remove it, or mend its names"),
            None => {
                let until = waiver.until.map(|last| format!(" (until {last})"));
                let until = until.unwrap_or_default();
                own.for_each(|finding| finding.waived = Some(format!("{}{until}", waiver.reason)));
                continue;
            }
        };
        let (scope, reason) = (waiver.scope(), &waiver.reason);
        let detail = format!("the waiver `{scope}` {fault}; its reason was: {reason}");
        let finding = Finding::new(Check::StaleWaiver, Severity::Warning, detail, remedy);
        stale.push(finding.at(&project.manifest_file, Some(waiver.line)));
    }
    findings.extend(stale);
}

fn covers(waiver: &Waiver, finding: &Finding) -> bool {
    waiver.check == finding.check
        && waiver.covers(
            finding.agent.as_deref(),
            finding.primitive,
            finding.rule.as_deref(),
        )
}
