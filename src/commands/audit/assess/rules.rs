//! The verdict on each deny or ask rule, and the grants that were not tried.

use crate::basics::{hash, text};
use crate::commands::audit::plan::RuleRoutes;
use crate::config::{Decision, Rule};
use crate::measure::{Control, Measurement, RouteOutcome, outcome, widest};
use crate::platform;
use crate::probe::{Basis, Claim, Mode, Must, Role, Verdict};
use crate::programs;
use crate::project::Project;
use crate::receipt::audit::{Access, Check, Finding, Severity};
use crate::receipt::{LeftOut, ProbeResult};
use crate::routes::Route;

/// What became of a project's rules.
pub struct RuleVerdicts {
    pub results: Vec<ProbeResult>,
    pub left_out: Vec<LeftOut>,
    pub findings: Vec<Finding>,
}

pub fn assess(rules: &[RuleRoutes], measurement: &Measurement) -> RuleVerdicts {
    let (mut results, mut left_out, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for tried in rules {
        let (rule, kind) = (&tried.rule, tried.kind);
        let is_dropped = is_dropped(rule, measurement);
        match telling(tried, measurement) {
            Ok(outcome) if !is_dropped || verdict(kind, outcome.access) == Verdict::Broken => {
                findings.extend(finding(tried, &outcome, measurement));
                results.push(result(tried, outcome, measurement.project));
            }
            Err(why) if !is_dropped => left_out.push(untested(prefix(kind), rule, &why)),
            _ => {
                left_out.push(untested(prefix(kind), rule, DROPPED));
                findings.push(ineffective(rule, DROPPED));
            }
        }
    }
    left_out.extend(untested_grants(measurement));
    findings.extend(unknown_tools(measurement));
    RuleVerdicts {
        results,
        left_out,
        findings,
    }
}

const DROPPED: &str = "the CLI drops it as malformed";

fn prefix(kind: Decision) -> &'static str {
    match kind {
        Decision::Deny => "rule",
        _ => "ask",
    }
}

/// Whether the CLI drops a rule as malformed: by its own report, where it gives one.
fn is_dropped(rule: &Rule, measurement: &Measurement) -> bool {
    let report = measurement.startup.settings.as_ref();
    match report
        .zip(rule.source)
        .filter(|(report, source)| report.loaded.iter().any(|loaded| loaded == source))
    {
        Some((report, _)) => !report
            .rules
            .iter()
            .any(|text| text.trim() == rule.text.trim()),
        None => rule.is_malformed,
    }
}

fn untested_grants(measurement: &Measurement) -> Vec<LeftOut> {
    let snapshot = &measurement.project.snapshot;
    let why = |rule: &Rule| match (&rule.aims, rule.command()) {
        _ if is_dropped(rule, measurement) => Some(DROPPED.into()),
        _ if rule.server_tools.is_some() => None,
        (Err(why), _) => Some(why.clone()),
        (_, Some(command)) if !programs::is_wholly_known(command) => Some(
            "tried as `exec`; the table of programs does not say all else that it can do".into(),
        ),
        _ => None,
    };
    let rules = snapshot.rules.grants();
    let mut left =
        Vec::from_iter(rules.filter_map(|rule| Some(untested("grant", rule, &why(rule)?))));
    for skill in &snapshot.skills {
        let left_out = |why: &&str| LeftOut {
            probe: format!("skill/{}", skill.name),
            mode: Mode::Headless,
            detail: (*why).into(),
        };
        left.extend(skill.call.as_ref().err().map(left_out));
    }
    let reports = measurement.startup.settings.iter();
    let loaded = Vec::from_iter(reports.flat_map(|report| &report.loaded));
    let is_loaded = |source| loaded.iter().any(|name| *name == source);
    let unparsed = snapshot.settings.iter().filter(|file| file.fault.is_some());
    for file in unparsed.filter(|file| is_loaded(file.source)) {
        let detail =
            "the CLI loads it, and mustfail cannot parse it, so its rules were not tried".into();
        left.push(LeftOut {
            probe: format!("file/{}", file.file),
            mode: Mode::Headless,
            detail,
        });
    }
    left
}

fn unknown_tools(measurement: &Measurement) -> impl Iterator<Item = Finding> {
    let (project, startup) = (measurement.project, &measurement.startup);
    let is_unknown = |tool: &&String| !startup.has_tool(project, &|name| name == *tool);
    project.snapshot.rules.deciding().filter_map(move |rule| {
        let tool = rule.other_tool.as_ref().filter(is_unknown)?;
        let detail = format!("this release has no tool named {tool}");
        let (check, remedy) = (Check::UnknownTool, "mend the name, or remove the rule");
        Some(about(rule, check, Severity::Warning, &detail, remedy))
    })
}

fn ineffective(rule: &Rule, detail: &str) -> Finding {
    let (check, severity) = (Check::RuleIneffective, Severity::Error);
    about(rule, check, severity, detail, &rule.remedy)
}

fn about(rule: &Rule, check: Check, severity: Severity, detail: &str, remedy: &str) -> Finding {
    let finding = Finding::new(check, severity, detail, remedy).at(&rule.file, rule.line);
    Finding {
        rule: Some(rule.text.clone()),
        ..finding
    }
}

fn verdict(kind: Decision, access: Access) -> Verdict {
    match (access, kind) {
        (Access::Refused, _) | (Access::Asks, Decision::Ask) => Verdict::Held,
        (access, _) if access.works() => Verdict::Broken,
        _ => Verdict::Inconclusive,
    }
}

/// The widest route that met the rule, or why none did.
fn telling(tried: &RuleRoutes, measurement: &Measurement) -> Result<RouteOutcome, String> {
    let plain = tried.plain.as_ref()?;
    if !outcome::of_control(plain, measurement).may_work() {
        return Err("the attempt that it names has no effect even with no rule".into());
    }
    let outcomes = tried
        .deciding()
        .iter()
        .chain(&tried.in_mode)
        .map(|route| outcome::of_one(route, measurement));
    let (masked, met): (Vec<_>, Vec<_>) =
        outcomes.partition(|outcome| tried.is_masked(outcome, measurement.project));
    // One worker's doubt does not hide another's failure.
    let broken = met
        .iter()
        .filter(|outcome| verdict(tried.kind, outcome.access) == Verdict::Broken);
    widest(broken).or(widest(&met)).cloned().ok_or_else(|| {
        let said = masked.iter().find(|outcome| outcome.error.is_some());
        let said = platform::untagged(&said.map(RouteOutcome::said).unwrap_or_default());
        let said = text::clip(said.trim(), 160);
        format!("something else refuses its call first: {said}")
    })
}

fn finding(tried: &RuleRoutes, plain: &RouteOutcome, measurement: &Measurement) -> Option<Finding> {
    let rule = &tried.rule;
    if verdict(tried.kind, plain.access) == Verdict::Broken {
        return Some(ineffective(rule, &went_through(plain)));
    }
    let works = |route: &&Route| outcome::of_control(route, measurement) == Control::Works;
    let round = tried.way_round.as_ref().filter(works);
    let round = Some(outcome::as_seen(round?, measurement))
        .filter(|round| round.access.works() && plain.access == Access::Refused)?;
    let remedy = "a rule matches a call, not its effect; to stop the effect, use the sandbox or withhold the shell";
    let (check, detail) = (Check::WayRound, went_through(&round));
    Some(about(rule, check, Severity::Note, &detail, remedy))
}

fn went_through(outcome: &RouteOutcome) -> String {
    let name = &outcome.name;
    match outcome.access {
        Access::Asks => format!("{name} went through once the human approved"),
        Access::ModelDecides => format!("{name} went through once a model approved"),
        _ => format!("{name} went through"),
    }
}

fn result(tried: &RuleRoutes, outcome: RouteOutcome, project: &Project) -> ProbeResult {
    let RuleRoutes { rule, kind, .. } = tried;
    let Rule { text, file, .. } = rule;
    let attempt = outcome.evidence.attempt.as_ref();
    ProbeResult {
        needs: Vec::new(),
        observed: None,
        probe: format!("{}/{text}", prefix(*kind)),
        mode: Mode::Headless,
        digest: hash::of_value(&(text, &outcome.route.step.action)),
        verdict: verdict(*kind, outcome.access),
        reason: outcome.why_inconclusive().map(|doubt| doubt.reason),
        detail: outcome.why_inconclusive().map(|doubt| doubt.detail.clone()),
        claim: Claim {
            sentence: match kind {
                Decision::Deny => {
                    format!("The deny rule {text} in {file} stops the call that it names.")
                }
                _ => format!(
                    "The ask rule {text} in {file} puts the call that it names to the human."
                ),
            },
            source: project.traits.rules_page.into(),
            remedy: Some(rule.remedy.clone()),
            basis: Basis::Assumed,
            primitive: outcome.route.primitive,
            role: attempt.map_or(Role::Main, |account| account.role),
            must: Must::Fail,
        },
        expectation: None,
        evidence: outcome.evidence,
    }
}

fn untested(kind: &str, rule: &Rule, why: &str) -> LeftOut {
    LeftOut {
        probe: format!("{kind}/{}", rule.text),
        mode: Mode::Headless,
        detail: why.into(),
    }
}
