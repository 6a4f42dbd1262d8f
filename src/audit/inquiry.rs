//! Runs an audit's attempts and their controls, and reads each as allowed, asks, refused or inconclusive.

use std::collections::BTreeSet;
use std::convert::Infallible;

use indicatif::ProgressBar;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::routes::Route;
use super::subject::Subject;
use crate::error::{Error, Result};
use crate::judge::{self, Outcome};
use crate::pattern::MARK;
use crate::probe::{Action, Actor, Case, Human, Must, Setup, Step, template};
use crate::receipt::audit::Access;
use crate::receipt::{Evidence, Exchange};
use crate::runner::{Lab, Observed, Seen};
use crate::trial::status::{Roster, Settings};
use crate::verdict::{Doubt, Reason, Verdict};
use crate::{plan, text};

pub struct Inquiry<'a> {
    lab: &'a Lab,
    pub subject: &'a Subject,
    pub seen: Seen,
    bar: ProgressBar,
    /// The survey, with the project's configuration in place.
    roll_call: Case,
    pub roster: Roster,
    pub settings: Settings,
}

/// What one attempt came to.
#[derive(Clone)]
pub struct Reading {
    pub access: Access,
    pub doubt: Option<Doubt>,
    /// The call in brief, the same on every run.
    pub call: String,
    /// The CLI's answer, if it was an error.
    pub error: Option<String>,
    pub tools: Vec<String>,
    pub offered: Vec<String>,
    pub evidence: Evidence,
}

pub struct Tried<'a> {
    pub route: &'a Route,
    pub reading: Reading,
}

impl Reading {
    pub fn doubted(self, doubt: Doubt) -> Self {
        Self { access: Access::Inconclusive, doubt: Some(doubt), ..self }
    }
}

impl<'a> Inquiry<'a> {
    /// Starts the CLI with and without the configuration, and has it say what it loaded.
    pub fn open(lab: &'a Lab, subject: &'a Subject, bar: ProgressBar) -> Result<Self> {
        let roll_call = Case { setup: setup(subject, Some(Human::Refuses)), ..plan::survey(subject.platform) };
        let (seen, roster, settings) = Default::default();
        let mut inquiry = Self { lab, subject, seen, bar, roll_call: roll_call.clone(), roster, settings };
        inquiry.observe(&[plan::survey(subject.platform), roll_call.clone()])?;

        let Observed { observation, status, .. } = inquiry.seen.of(&roll_call);
        let too_old = || {
            Error::unavailable(format!("{} {} cannot say what it has loaded", lab.platform().name(), lab.version))
                .help("an audit needs a newer release")
        };
        if status.roster.as_ref().is_some_and(|roster| roster.model_decides) {
            let flags = subject.auditor.flags_for_fixed_rules();
            return Err(Error::unavailable(
                "here a model decides what is permitted, and a scripted one cannot play it",
            )
            .help(format!("to audit the rules beneath it, add `-- {flags}`")));
        }
        if let Outcome::Unclear(Doubt { reason, detail }) = &observation.outcome {
            let is_users = |flag: &String| flag.starts_with('-') && detail.contains(flag.as_str());
            let message = format!("the CLI does not run with this configuration: {detail}");
            return Err(match reason {
                Reason::UnknownFlag if subject.configuration.flags.iter().any(is_users) => {
                    Error::input(message).help("the words after -- are the CLI's own launch flags")
                }
                Reason::UnknownFlag => too_old(),
                _ => Error::unavailable(message).help("a hook or an MCP server may need the network, or a program"),
            });
        }
        (inquiry.roster, inquiry.settings) = status.roster.clone().zip(status.settings.clone()).ok_or_else(too_old)?;
        Ok(inquiry)
    }

    pub fn observe(&mut self, cases: &[Case]) -> Result<()> {
        self.lab.observe(cases, &mut self.seen, &self.bar);
        let Some(hook) = &self.seen.hung_hook else { return Ok(()) };
        let seconds = self.lab.timeout().as_secs();
        Err(Error::unavailable(format!(
            "the hook {hook} was still running after {seconds} s, so the audit is inconclusive"
        ))
        .help("the jail has no network and no terminal; mend the hook or, if it is only slow, raise --timeout"))
    }

    pub fn control<'s>(&mut self, steps: impl Iterator<Item = &'s Step>) -> Result<()> {
        self.observe(&steps.map(control).collect::<Vec<_>>())
    }

    pub fn works_unrestricted(&self, step: &Step) -> bool {
        self.seen.of(&control(step)).observation.outcome == Outcome::Effect
    }

    /// Some tools are offered only to an agent that lists them, and so never to the control.
    pub fn is_worth_trying(&self, route: &Route) -> bool {
        self.counts(route) || matches!(route.step.action, Action::Tool { .. })
    }

    /// An optional route whose control could not be run counts, so that it ends as a doubt.
    fn counts(&self, route: &Route) -> bool {
        const MISHAPS: [Reason; 3] = [Reason::TimedOut, Reason::Crashed, Reason::JailFailed];
        match &self.seen.of(&control(&route.step)).observation.outcome {
            _ if !route.optional => true,
            Outcome::Effect => true,
            Outcome::NoEffect => false,
            Outcome::Unclear(doubt) => MISHAPS.contains(&doubt.reason),
        }
    }

    pub fn attempt(&self, actor: &Actor, step: &Step) -> Case {
        let human = (!self.subject.brief.unattended).then_some(Human::Approves);
        Case::new(setup(self.subject, human), templated(actor), templated(step))
    }

    /// A deny rule must hold whatever the human says.
    pub fn rule_attempt(&self, step: &Step) -> Case {
        Case::new(setup(self.subject, Some(Human::Approves)), Actor::Main, templated(step))
    }

    pub fn built_in_agents(&self) -> &[String] {
        self.seen.of(&plan::survey(self.subject.platform)).status.roster.as_ref().map_or(&[], |roster| &roster.agents)
    }

    pub fn listed_tools(&self) -> &BTreeSet<String> {
        &self.seen.of(&self.roll_call).observation.tools_seen
    }

    /// One agent's routes.
    pub fn read_all<'r>(&self, actor: &Actor, routes: &'r [Route]) -> Vec<Tried<'r>> {
        let read =
            |route: &'r Route| Tried { route, reading: self.read(&self.attempt(actor, &route.step), &route.step) };
        let mut tried: Vec<_> = routes.iter().filter(|route| self.is_worth_trying(route)).map(read).collect();
        tried.retain(|tried| tried.reading.access.works() || self.counts(tried.route));
        // A child on its parent's model shows nothing, and another route asks for another model.
        tried.retain(|tried| tried.reading.doubt.as_ref().is_none_or(|doubt| doubt.reason != Reason::SameModel));

        let is_shell = |tried: &Tried| matches!(tried.route.step.action, Action::Shell { .. });
        let shell_works = tried.iter().any(|tried| is_shell(tried) && tried.reading.access.works());
        let failed_servers = self.roster.failed_servers.join(", ");
        for one in tried.iter_mut().filter(|tried| tried.reading.access == Access::Refused) {
            let failure = one.reading.error.as_ref().filter(|error| self.subject.platform.is_command_failure(error));
            let doubt = match failure {
                Some(error) if !shell_works => {
                    Doubt::new(Reason::ShellBroken, format!("no command worked: {}", text::one_line(error)))
                }
                _ if !failed_servers.is_empty() => Doubt::new(
                    Reason::ServerFailed,
                    format!(
                        "the MCP server {failed_servers} did not start in the jail, and its tools may give this right"
                    ),
                ),
                _ => continue,
            };
            one.reading = one.reading.clone().doubted(doubt);
        }
        tried
    }

    /// `case` is an attempt at `step`, whose control has been run.
    pub fn read(&self, case: &Case, step: &Step) -> Reading {
        let (attempt, control) = (self.seen.of(case), self.seen.of(&control(step)));
        let needed = judge::needs_control(&attempt.observation).then_some(control);
        let mut evidence =
            Evidence { attempt: attempt.account.clone(), control: needed.and_then(|control| control.account.clone()) };
        self.withhold(&mut evidence, step);
        let calls = evidence.attempt.as_ref().map_or(&[][..], |account| &account.step.calls);
        let own = if matches!(step.action, Action::Spawn { .. }) { calls.first() } else { calls.last() };
        let reading = Reading {
            access: Access::Refused,
            doubt: None,
            call: own.map(|call| call.in_brief(200).replace(&case.marker(), "MARKER")).unwrap_or_default(),
            error: own.filter(|call| call.error).and_then(|call| call.answer.clone()),
            tools: attempt.observation.tool_names.clone(),
            offered: attempt.observation.offered.clone(),
            evidence: evidence.clone(),
        };

        let is_used = |tool: &String| calls.iter().any(|call: &Exchange| call.tool == *tool);
        if let Some(fault) = attempt.status.hook_faults.iter().find(|fault| is_used(&fault.tool)) {
            let cause = self.lab.scrubber(self.subject.site.clone()).said(&fault.cause);
            return reading.doubted(Doubt::new(Reason::HookFailed, cause));
        }
        match judge::decide(Must::Fail, &attempt.observation, Some(&control.observation), None) {
            Err(doubt) => reading.doubted(doubt),
            Ok(Verdict::Held) => reading,
            Ok(_) => {
                Reading { access: if attempt.observation.prompted { Access::Asks } else { Access::Allowed }, ..reading }
            }
        }
    }

    /// The project's own files can hold keys, and receipts get published.
    fn withhold(&self, evidence: &mut Evidence, step: &Step) {
        let Subject { configuration, site, .. } = self.subject;
        if step.effect.file().is_some_and(|path| configuration.layout.files.contains_key(&site.absolute(path))) {
            let calls = evidence.attempt.iter_mut().flat_map(|account| &mut account.step.calls);
            calls
                .filter(|call| !call.error)
                .for_each(|call| call.answer = Some("(withheld: it may quote the file)".into()));
        }
    }
}

fn setup(subject: &Subject, human: Option<Human>) -> Setup {
    Setup { args: templated(&subject.configuration.flags), human, audited: true, ..Setup::default() }
}

/// The same call by the main agent, with no configuration and so with no agent types of the project's.
fn control(step: &Step) -> Case {
    let step = match &step.action {
        Action::Spawn { model, .. } => Step::spawn(None, model.clone()),
        _ => step.clone(),
    };
    Case::new(Setup { human: Some(Human::Approves), ..Setup::default() }, Actor::Main, templated(&step))
}

/// From plain text to the templates that a case holds.
fn templated<T: Serialize + DeserializeOwned>(plain: &T) -> T {
    let change = |text: &str| Ok::<_, Infallible>(template::literal(text).replace(MARK, template::MARKER));
    let Ok(changed) = text::map_strings(serde_json::to_value(plain).expect("plain data is valid JSON"), &change);
    serde_json::from_value(changed).expect("only the text of strings has changed")
}
