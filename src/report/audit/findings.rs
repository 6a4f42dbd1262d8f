//! The findings, the worst first.

use std::collections::{BTreeMap, BTreeSet};

use crate::basics::text;
use crate::receipt::audit::{AgentKind, Audit, Check, Finding, Severity};
use crate::report::list::in_short;
use crate::report::page::{BAD, BOLD, FAINT, PLAIN, Page, WARN};

/// More findings than this that differ only in their rule or their agent are told as a list.
const TOLD_IN_FULL: usize = 3;

/// A section of findings for each severity, down to the `mildest`.
pub fn sections(page: &mut Page, audit: &Audit, mildest: Severity) {
    let is_built_in = |finding: &&Finding| {
        audit.agents.iter().any(|agent| {
            agent.standing == AgentKind::BuiltIn && finding.agent.as_ref() == Some(&agent.agent)
        })
    };
    for (severity, title) in [
        (Severity::Error, "Errors"),
        (Severity::Warning, "Warnings"),
        (Severity::Note, "Notes"),
    ] {
        let all = audit.findings.iter().filter(|finding| {
            finding.severity == severity
                && severity <= mildest
                && finding.waived.is_none()
                && finding.check != Check::Exposed
        });
        let (built_in, own): (Vec<_>, Vec<_>) = all.partition(is_built_in);
        if !built_in.is_empty() || !own.is_empty() {
            page.heading(title, "");
        }
        grouped(own).iter().for_each(|alike| group(page, alike));
        if let Some(first) = built_in.first() {
            let agents = Vec::from_iter(BTreeSet::from_iter(
                built_in.iter().map(|finding| finding.subject()),
            ))
            .join(", ");
            let count = text::count(built_in.len(), "finding");
            let checks = checks_of(&built_in);
            page.hang(
                &[(PLAIN, "  ")],
                &format!(
                    "{count} on built-in workers ({agents}): {checks}; for each, as in: {}",
                    first.remedy
                ),
            );
        }
    }
}

/// One line for each item of the checklist that is allowed.
pub fn exposed(page: &mut Page, audit: &Audit) {
    let all = Vec::from_iter(
        audit
            .findings
            .iter()
            .filter(|finding| finding.check == Check::Exposed && finding.waived.is_none()),
    );
    if !all.is_empty() {
        page.heading(
            "Notes on the checklist",
            "(exposed: some agent can do these with no prompt)",
        );
    }
    // What several remedies end with is said once.
    let mut endings = BTreeSet::new();
    for finding in all {
        let (own, ending) = finding.remedy.split_once("; ").unzip();
        endings.extend(ending);
        let lead = format!("  {:<44} ", finding.subject());
        page.line(&[
            (PLAIN, &lead),
            (FAINT, own.unwrap_or(&finding.remedy)),
            (FAINT, ending.map_or("", |_| " *")),
        ]);
    }
    endings
        .into_iter()
        .for_each(|ending| page.hang(&[(FAINT, "  * ")], ending));
}

pub fn waived(page: &mut Page, audit: &Audit) {
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for finding in &audit.findings {
        let name = format!("{} {}", finding.check, finding.subject());
        finding
            .waived
            .iter()
            .for_each(|why| by_reason.entry(why).or_default().push(name.clone()));
    }
    if !by_reason.is_empty() {
        page.heading("Waived", "");
    }
    for (reason, mut names) in by_reason {
        names.dedup();
        page.hang(&[(PLAIN, "  ")], &in_short(&names));
        page.field(4, "reason", reason);
    }
}

/// Findings that one change would mend are told together, and so are many alike.
fn grouped(findings: Vec<&Finding>) -> Vec<Vec<&Finding>> {
    let is_alike = |a: &Finding, b: &Finding| match (&a.rule, &b.rule) {
        (Some(_), Some(_)) => (a.check, &a.file) == (b.check, &b.file),
        (None, None) => {
            a.agent.is_some() && (a.check, &a.detail, &a.remedy) == (b.check, &b.detail, &b.remedy)
        }
        _ => false,
    };
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for &finding in &findings {
        let is_one_of_many = findings
            .iter()
            .filter(|other| is_alike(other, finding))
            .count()
            > TOLD_IN_FULL;
        let is_kin = |group: &&mut Vec<&Finding>| {
            let key = |finding: &Finding| {
                (
                    finding.subject().to_owned(),
                    finding.line,
                    finding.remedy.clone(),
                )
            };
            is_one_of_many && is_alike(group[0], finding) || key(group[0]) == key(finding)
        };
        match groups.iter_mut().find(is_kin) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

fn checks_of(findings: &[&Finding]) -> String {
    let checks = BTreeSet::from_iter(findings.iter().map(|finding| finding.check));
    Vec::from_iter(checks.iter().map(ToString::to_string)).join(", ")
}

fn group(page: &mut Page, group: &[&Finding]) {
    let first = group[0];
    let checks = checks_of(group);
    let style = [BAD, WARN, BOLD][first.severity as usize];
    let place = text::place(first.file.as_deref().unwrap_or_default(), first.line);
    let (subject, place) = match first.file.as_deref() == Some(first.subject()) {
        true => (&*place, ""),
        false => (first.subject(), &*place),
    };
    page.line(&[
        (PLAIN, "  "),
        (style, &checks),
        (PLAIN, "  "),
        (BOLD, subject),
        (PLAIN, "  "),
        (FAINT, place),
    ]);
    let (told, rest) = group.split_at(if group.len() > TOLD_IN_FULL {
        1
    } else {
        group.len()
    });
    told.iter()
        .for_each(|finding| page.field(4, "seen", &finding.detail));
    page.field(4, "remedy", &first.remedy);
    let mut also = Vec::from_iter(
        rest.iter()
            .map(|other| match (&other.rule, other.primitive) {
                (Some(rule), _) => rule.clone(),
                _ if other.agent != first.agent => other.subject().into(),
                (_, Some(primitive)) => primitive.to_string(),
                _ => other.detail.clone(),
            }),
    );
    also.dedup();
    if !also.is_empty() {
        page.field(4, "also", &in_short(&also));
    }
}
