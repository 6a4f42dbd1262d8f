//! Findings and doubts about what the CLI did not load.

use crate::commands::audit::plan::AuditPlan;
use crate::config::SettingsFile;
use crate::measure::{Measurement, SkippedAgent};
use crate::platform::project_support::Goal;
use crate::project::Project;
use crate::receipt::audit::{Check, Finding, NamedDoubt, Severity};
use crate::trial::report::Settings;

pub fn findings(plan: &AuditPlan, measurement: &Measurement) -> Vec<Finding> {
    let (project, startup) = (measurement.project, &measurement.startup);
    let skipped = plan.agents.skipped.iter();
    let mut findings: Vec<_> = skipped.map(skipped_agent).collect();
    for file in &project.snapshot.settings {
        findings.extend(skipped_settings(file, startup.settings.as_ref(), project));
    }
    for name in project
        .manifest
        .iter()
        .flat_map(|manifest| manifest.agents.keys())
    {
        if plan.agents.named(name).is_none() {
            let detail = "the manifest names it, and the CLI has no such agent";
            let remedy = "add the agent, or mend the manifest";
            // The agent may be another CLI's. If its name is misspelt, the real agent's rights are unearned.
            let severity = if project.others.is_empty() {
                Severity::Error
            } else {
                Severity::Note
            };
            let finding = Finding::new(Check::Missing, severity, detail, remedy);
            findings.push(Finding {
                agent: Some(name.clone()),
                ..finding
            });
        }
    }
    findings
}

pub fn doubts(project: &Project, plan: &AuditPlan) -> Vec<NamedDoubt> {
    let gaps = project.snapshot.gaps.iter();
    let gaps = gaps.map(|gap| NamedDoubt {
        name: gap.name.clone(),
        detail: gap.detail.clone(),
    });
    let servers = plan.lost_servers.iter().map(|name| NamedDoubt {
        name: format!("server {name}"),
        detail: "the CLI loads this MCP server, and no stand-in could take its place, so its tools were not tried".into(),
    });
    gaps.chain(servers).collect()
}

fn skipped_agent(agent: &SkippedAgent) -> Finding {
    let file = &agent.file;
    let (detail, remedy) = match &agent.namesake {
        Some(other) => (
            format!("{file} and {other} have one name, so one of them is skipped"),
            "rename one of them".into(),
        ),
        None => (format!("the CLI skipped {file}"), agent.remedy.clone()),
    };
    let finding = Finding::new(Check::NotLoaded, Severity::Error, detail, remedy);
    Finding {
        agent: Some(agent.name.clone()),
        file: Some(file.clone()),
        ..finding
    }
}

/// With no report from the CLI, only a file that does not parse is known to be skipped.
fn skipped_settings(
    settings: &SettingsFile,
    report: Option<&Settings>,
    project: &Project,
) -> Option<Finding> {
    let (file, fault) = (&settings.file, &settings.fault);
    let is_listed = |report: &Settings| report.loaded.iter().any(|name| name == settings.source);
    if report.map_or(fault.is_none(), is_listed) {
        return None;
    }
    let complaint = report.and_then(|report| report.complaints.get(&project.paths.absolute(file)));
    let complaint = complaint.map(|said| project.paths.standardise(said));
    let cause = fault.clone().or(complaint);
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    let detail =
        format!("the CLI skipped these settings whole, deny rules and hooks included{cause}");
    let remedy = match fault {
        Some(_) => project.support.remedy(Goal::ParseSettings),
        None => "mend the value that the CLI rejects, or the flag that leaves the file out".into(),
    };
    let finding = Finding::new(Check::NotLoaded, Severity::Error, detail, remedy);
    Some(Finding {
        file: Some(file.clone()),
        ..finding
    })
}
