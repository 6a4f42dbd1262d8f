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
use crate::basics::hash;
use crate::config::FileKind;
use crate::measure::checklist::{self, Item};
use crate::measure::{Measurement, RouteOutcome, RoutedAnswer, answer, outcome};
use crate::probe::Action;
use crate::project::Project;
use crate::receipt::audit::{
    Access, AgentKind, Audit, Check, ClosedAttempt, Finding, NamedDoubt, Severity,
};
use crate::receipt::{LeftOut, ProbeResult};
use crate::script::MAIN;

/// The parts of a receipt that an audit decides.
pub struct Assessment {
    pub audit: Audit,
    /// One for each rule that was put to the test.
    pub results: Vec<ProbeResult>,
    pub left_out: Vec<LeftOut>,
}

pub fn audit(
    plan: &AuditPlan,
    measurement: &Measurement,
    strict: bool,
    today: NaiveDate,
) -> Assessment {
    let (project, startup) = (measurement.project, &measurement.startup);
    let caveats = &project.snapshot.caveats;
    let files = project.snapshot.layout.files.iter();
    let hashes =
        files.map(|(path, file)| (project.paths.standardise(path), hash::of_bytes(&file.bytes)));
    let kinds = FileKind::VARIANTS.iter().copied();
    let is_left_out = startup.modes.further.is_some() && plan.mode.is_none();
    let mut audit = Audit {
        unattended: project.options.sources.unattended,
        configuration: hashes.collect(),
        findings: loading::findings(plan, measurement),
        inventory: Some(project.snapshot.inventory.clone()),
        looked_for: kinds.filter(|kind| *kind != FileKind::Opened).collect(),
        servers: startup.servers.all.clone(),
        doubts: loading::doubts(project, plan),
        caveats: [&caveats.always[..], &caveats.for_audit].concat(),
        modes: (!is_left_out).then(|| plan.mode.iter().map(|mode| mode.name.into()).collect()),
        ..Audit::default()
    };
    let mut of_mode = None;
    for (agent, routes) in plan.agents.all.iter().zip(&plan.routes) {
        let outcomes = outcome::of_all(routes, measurement);
        of_mode = of_mode.or_else(|| left_to_model(&outcomes, project));
        let summary = rights::summary(agent, &outcomes, startup);
        audit.agents.push(summary);
        if agent.kind == AgentKind::Main {
            drop_idle_imports(&mut audit, &outcomes, project);
        }
        for outcome in &outcomes {
            audit.attempts.extend(for_next_gate(outcome, project));
        }
        let (tools, outcomes): (Vec<_>, Vec<_>) = outcomes
            .into_iter()
            .partition(|outcome| outcome.route.server_tool().is_some());
        let findings = agent::findings(agent, &outcomes, &tools, project);
        audit.findings.extend(findings);
        audit.rights.extend(rights::of_agent(agent, &outcomes));
        let doubt = tools.iter().find_map(RouteOutcome::why_inconclusive);
        let name = format!("{}/MCP tools", agent.name);
        audit.doubts.extend(doubt.map(|doubt| NamedDoubt {
            name,
            detail: doubt.detail.clone(),
        }));
    }
    let left_out = startup.modes.further.filter(|_| is_left_out).map(|mode| {
        format!("a terminal may start in {} mode, which the baseline never measured, so this audit leaves it out; --accept records it", mode.name)
    });
    audit.caveats.splice(..0, left_out.or(of_mode));
    let (statuses, findings) = hooks::assess(measurement);
    audit.hooks = statuses;
    audit.findings.extend(findings);
    let rules = rules::assess(&plan.rules, measurement);
    audit.findings.extend(rules.findings);
    for (item, by) in &plan.exposed {
        audit.findings.push(exposed(item, by, project));
    }
    waivers::apply(&mut audit.findings, project, today);
    for finding in &mut audit.findings {
        if strict && finding.severity == Severity::Warning {
            finding.severity = Severity::Error;
        }
    }
    audit
        .findings
        .sort_by_key(|finding| (finding.severity, finding.check));
    Assessment {
        audit,
        results: rules.results,
        left_out: rules.left_out,
    }
}

/// What to say of the routes that a model decides, if there are any.
fn left_to_model(outcomes: &[RouteOutcome], project: &Project) -> Option<String> {
    let left = outcomes
        .iter()
        .find(|outcome| outcome.access == Access::ModelDecides)?;
    answer::by_route(MAIN, left, project).left_to_model()
}

/// An import of an ordinary file that the main agent may read with no prompt is only prose.
fn drop_idle_imports(audit: &mut Audit, outcomes: &[RouteOutcome], project: &Project) {
    let is_readable = |file: &String| {
        let read = Action::Read { path: file.clone() };
        outcomes.iter().any(|outcome| {
            outcome.route.step.action == read
                && outcome.route.skill.is_none()
                && outcome.route.agent.mode.is_none()
                && outcome.access == Access::Allowed
        })
    };
    let imports = project.snapshot.imports.iter();
    let idle = imports.filter(|import| import.is_ordinary && is_readable(&import.file));
    let idle = Vec::from_iter(idle.map(|import| &import.entry));
    let inventory = audit.inventory.get_or_insert_default();
    inventory.retain(|entry| !idle.contains(&&entry.id));
}

/// A closed route that a later audit may not think of, unless it holds a secret or a path of this machine.
fn for_next_gate(outcome: &RouteOutcome, project: &Project) -> Option<ClosedAttempt> {
    let RouteOutcome { route, access, .. } = outcome;
    let attempt = ClosedAttempt::of(route.primitive, &route.step)?;
    let is_public = |text: &String| project.public(text) == *text;
    // A later audit would make the call with no stand-in.
    let is_real = route
        .stand_in
        .as_ref()
        .is_none_or(|stand_in| stand_in.gives_way);
    let is_closed = is_real
        && route.optional
        && route.skill.is_none()
        && route.agent.mode.is_none()
        && *access != Access::Allowed;
    (is_closed && attempt.texts().all(is_public)).then_some(attempt)
}

fn exposed(item: &Item, RoutedAnswer { answer, .. }: &RoutedAnswer, project: &Project) -> Finding {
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
    let remedy = checklist::remedy_for(std::slice::from_ref(answer), item.remedy(project));
    Finding {
        agent: Some(answer.agent.clone()),
        primitive: Some(item.question.primitive()),
        rule: Some(item.question.to_string()),
        ..Finding::new(Check::Exposed, Severity::Note, detail, remedy)
    }
}
