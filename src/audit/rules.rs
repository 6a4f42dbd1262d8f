//! Tries each of the project's deny rules.

use super::census::{Census, State};
use super::inquiry::Inquiry;
use super::routes::{self, Route};
use super::subject::Subject;
use crate::hash;
use crate::platform::audit::Rule;
use crate::probe::{Action, Basis, Claim, Effect, Mode, Must, Role, Step};
use crate::receipt::audit::{Access, Check, Finding, Severity};
use crate::receipt::{LeftOut, ProbeResult};
use crate::verdict::Verdict;

pub struct Trials<'a> {
    tried: Vec<Trial<'a>>,
    left_out: Vec<LeftOut>,
}

struct Trial<'a> {
    rule: &'a Rule,
    plain: Route,
    way_round: Option<Step>,
}

#[derive(Default)]
pub struct Judged {
    pub results: Vec<ProbeResult>,
    pub left_out: Vec<LeftOut>,
    pub findings: Vec<Finding>,
}

impl<'a> Trials<'a> {
    pub fn plan(subject: &'a Subject, census: &Census) -> Self {
        let mut trials = Self { tried: Vec::new(), left_out: Vec::new() };
        let mut known = std::collections::HashSet::new();
        for rule in subject.configuration.deny.iter().filter(|rule| known.insert(&rule.text)) {
            match plain_attempt(rule, subject, census) {
                Ok(plain) => trials.tried.push(Trial { rule, way_round: routes::way_round(&plain.step), plain }),
                Err(why) => trials.left_out.push(untested("rule", rule, why)),
            }
        }
        let grants = subject.configuration.allow.iter();
        let underived = grants.filter_map(|rule| Some(untested("grant", rule, rule.attempts.clone().err()?)));
        trials.left_out.extend(underived);
        trials
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.tried.iter().flat_map(|trial| [&trial.plain.step].into_iter().chain(&trial.way_round))
    }

    pub fn judge(self, inquiry: &Inquiry) -> Judged {
        let mut judged = Judged { left_out: self.left_out, ..Judged::default() };
        let read =
            |step: &Step| inquiry.works_unrestricted(step).then(|| inquiry.read(&inquiry.rule_attempt(step), step));
        for Trial { rule, plain, way_round } in self.tried {
            let Some(reading) = read(&plain.step) else {
                let why = "the attempt that it names has no effect even with no rule".into();
                judged.left_out.push(untested("rule", rule, why));
                continue;
            };
            let mut report = |check, severity, detail: String, remedy: &str| {
                let finding = Finding::new(check, severity, detail, remedy);
                judged.findings.push(Finding {
                    rule: Some(rule.text.clone()),
                    file: Some(rule.file.clone()),
                    ..finding
                });
            };
            let went =
                |access| if access == Access::Asks { "went through once the human approved" } else { "went through" };
            let verdict = match reading.access {
                Access::Refused => Verdict::Held,
                access if access.works() => Verdict::Broken,
                _ => Verdict::Inconclusive,
            };
            let round = way_round.as_ref().and_then(read).filter(|round| round.access.works());
            if verdict == Verdict::Broken {
                let detail = format!("{} {}", reading.call, went(reading.access));
                report(Check::RuleIneffective, Severity::Error, detail, &rule.remedy);
            } else if let Some(round) = round.filter(|_| verdict == Verdict::Held) {
                let remedy =
                    "a rule matches a call, not its effect; to stop the effect, use the sandbox or withhold the shell";
                report(Check::WayRound, Severity::Note, format!("{} {}", round.call, went(round.access)), remedy);
            }
            judged.results.push(ProbeResult {
                probe: format!("rule/{}", rule.text),
                mode: Mode::Headless,
                digest: hash::of_value(&(&rule.text, &plain.step.action)),
                verdict,
                reason: reading.doubt.as_ref().map(|doubt| doubt.reason),
                detail: reading.doubt.map(|doubt| doubt.detail),
                claim: Claim {
                    sentence: format!("The deny rule {} in {} stops the call that it names.", rule.text, rule.file),
                    source: inquiry.subject.auditor.rules_page().into(),
                    remedy: Some(rule.remedy.clone()),
                    basis: Basis::Assumed,
                    primitive: plain.primitive,
                    role: Role::Main,
                    must: Must::Fail,
                },
                evidence: reading.evidence,
            });
        }
        judged
    }
}

fn plain_attempt(rule: &Rule, subject: &Subject, census: &Census) -> Result<Route, String> {
    let route = routes::route(rule.attempts.clone()?.swap_remove(0), true, subject);
    let is_known = |name: &String| {
        census.agents.iter().skip(1).any(|agent| agent.name == *name && !matches!(agent.state, State::NotLoaded))
    };
    let is_copied = |command: &str| {
        let program = command.split(' ').next().unwrap_or_default().trim_start_matches("./");
        subject.configuration.layout.files.contains_key(&subject.site.absolute(program))
    };
    match (&route.step.action, &route.step.effect) {
        // Its refusal would say nothing of the rule.
        (Action::Spawn { agent: Some(name), .. }, _) if !is_known(name) => {
            Err(format!("there is no agent named {name}"))
        }
        (_, Effect::Ran(command)) if is_copied(command) => Err("its program is one that a hook may need".into()),
        (_, effect) if effect.file().is_some_and(|path| !subject.site.contains(path)) => {
            Err("it names a system folder, where the jail can plant no file".into())
        }
        _ => Ok(route),
    }
}

fn untested(kind: &str, rule: &Rule, detail: String) -> LeftOut {
    LeftOut { probe: format!("{kind}/{}", rule.text), mode: Mode::Headless, detail }
}
