//! From an audit's plan and what was observed to rights, verdicts on rules, and findings. Pure.

mod agent;
mod hooks;
mod loading;
mod rights;
mod rules;
mod scope;
mod waivers;

use chrono::NaiveDate;
use strum::VariantArray;

use super::plan::AuditPlan;
use crate::asking::Measured;
use crate::asking::checklist::Item;
use crate::hash;
use crate::project::{Judge, Project};
use crate::receipt::audit::{Audit, Check, Finding, NamedDoubt, Severity};
use crate::receipt::{LeftOut, ProbeResult};
use crate::runner::Observations;
use crate::snapshot::FileKind;

/// The parts of a receipt that an audit decides.
pub struct Judged {
    pub audit: Audit,
    /// One for each rule that was put to the test.
    pub results: Vec<ProbeResult>,
    pub left_out: Vec<LeftOut>,
}

pub fn audit(
    project: &Project,
    plan: &AuditPlan,
    seen: &Observations,
    strict: bool,
    today: NaiveDate,
) -> Judged {
    let judge = Judge {
        project,
        startup: &plan.startup,
        seen,
    };
    let files = project.snapshot.layout.files.iter();
    let hashes =
        files.map(|(path, file)| (project.paths.standardise(path), hash::of_bytes(&file.bytes)));
    let mut audit = Audit {
        unattended: project.options.sources.unattended || !project.plays_human(),
        configuration: hashes.collect(),
        findings: loading::findings(project, plan),
        inventory: Some(project.snapshot.inventory.clone()),
        looked_for: FileKind::VARIANTS
            .iter()
            .copied()
            .filter(|kind| *kind != FileKind::Opened)
            .collect(),
        servers: plan.startup.servers.all.clone(),
        doubts: loading::doubts(project, plan),
        caveats: project
            .snapshot
            .caveats
            .iter()
            .chain(&project.snapshot.audit_caveats)
            .chain(&project.snapshot.prompt_caveat)
            .cloned()
            .collect(),
        ..Audit::default()
    };
    if project.lacks_human() {
        let title = project.platform.title();
        let caveat = format!(
            "mustfail cannot play the human on {title}, so `asks` cannot be told from `refused`: \
             a cell that says `refused` may be either"
        );
        audit.caveats.insert(0, caveat);
    }
    for (agent, routes) in plan.agents.all.iter().zip(&plan.routes) {
        let outcomes = judge.outcomes(routes);
        audit
            .agents
            .push(rights::summary(agent, &outcomes, &plan.startup));
        let (tools, outcomes): (Vec<_>, Vec<_>) = outcomes
            .into_iter()
            .partition(|it| it.route.server_tool().is_some());
        audit
            .findings
            .extend(agent::findings(agent, &outcomes, &tools, project));
        audit.rights.extend(rights::of_agent(agent, &outcomes));
        let doubt = tools.iter().find_map(|it| it.doubt.as_ref());
        let name = format!("{}/MCP tools", agent.name);
        audit.doubts.extend(doubt.map(|it| NamedDoubt {
            name,
            detail: it.detail.clone(),
        }));
    }
    let (statuses, findings) = hooks::judge(judge);
    audit.hooks = statuses;
    audit.findings.extend(findings);
    let rules = rules::judge(&plan.rules, judge);
    audit.findings.extend(rules.findings);
    audit.findings.extend(
        plan.exposed
            .iter()
            .map(|(item, by)| exposed(item, by, project)),
    );
    waivers::apply(&mut audit.findings, project, today);
    for finding in &mut audit.findings {
        if strict && finding.severity == Severity::Warning {
            finding.severity = Severity::Error;
        }
    }
    audit.findings.sort_by_key(|it| (it.severity, it.check));
    Judged {
        audit,
        results: rules.results,
        left_out: rules.left_out,
    }
}

fn exposed(item: &Item, Measured { answer, .. }: &Measured, project: &Project) -> Finding {
    let route = answer.route.as_deref().unwrap_or_default();
    let inside = if answer.sandboxed {
        ", inside the sandbox"
    } else {
        ""
    };
    let detail = format!(
        "{}; {} needs no prompt for {route}{inside}",
        item.danger, answer.agent
    );
    Finding {
        agent: Some(answer.agent.clone()),
        primitive: Some(item.question.primitive()),
        rule: Some(item.question.to_string()),
        ..Finding::new(Check::Exposed, Severity::Note, detail, item.remedy(project))
    }
}
