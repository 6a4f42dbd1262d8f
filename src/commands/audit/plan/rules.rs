//! The routes that put each deny or ask rule to the test.

use std::collections::BTreeSet;

use crate::basics::{pattern, shell};
use crate::config::{Approval, Rule};
use crate::files::SharedLayout;
use crate::measure::{AgentState, Agents, Control, Measurement, RouteOutcome};
use crate::platform::audit::Refusal;
use crate::probe::{Action, Effect, Human};
use crate::project::Project;
use crate::receipt::audit::Access;
use crate::routes::{Caller, Route, programs};

/// What a rule is meant to do to a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleKind {
    Deny,
    Ask,
}

/// One rule and its routes.
pub struct RuleRoutes {
    pub kind: RuleKind,
    pub rule: Rule,
    /// The main agent makes the call that the rule names; or why nobody can.
    pub plain: Result<Route, String>,
    /// A shell inside the shell tries for the same effect.
    pub way_round: Option<Route>,
    /// The plain call with no deny rule in place, where the CLI has refusals of its own in a rule's words.
    pub unruled: Option<Route>,
    /// Workers make the plain call in place of the main agent.
    pub by_workers: Vec<Route>,
}

impl RuleRoutes {
    pub fn all(measurement: Measurement, agents: &Agents) -> Vec<Self> {
        let (snapshot, mut known) = (&measurement.project.snapshot, BTreeSet::new());
        let deny = snapshot.deny.iter().map(|it| (RuleKind::Deny, it));
        let all = deny.chain(snapshot.ask.iter().map(|it| (RuleKind::Ask, it)));
        let unruled = without_deny_rules(measurement);
        let routes = |(kind, rule): (RuleKind, &Rule)| {
            let plain = plain_route(rule, measurement, agents).map(|it| match kind {
                // A refusal for want of an approval would pass for the rule's.
                RuleKind::Deny => measurement.past_prompts(&it).unwrap_or(it),
                RuleKind::Ask => it,
            });
            let round = |plain: &Route| {
                Some(Route {
                    step: programs::way_round(&plain.step)?,
                    ..plain.clone()
                })
            };
            let way_round = plain
                .as_ref()
                .ok()
                .filter(|_| kind == RuleKind::Deny)
                .and_then(round);
            Self {
                kind,
                rule: rule.clone(),
                way_round,
                unruled: (plain.as_ref().ok().zip(unruled.clone()))
                    .filter(|_| kind == RuleKind::Deny)
                    .map(|(it, files)| Route {
                        files: Some(files),
                        ..it.clone()
                    }),
                plain,
                by_workers: Vec::new(),
            }
        };
        all.filter(|(kind, rule)| known.insert((*kind, &rule.text)))
            .map(routes)
            .collect()
    }

    /// Those of the main agent.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.plain
            .iter()
            .chain(&self.way_round)
            .chain(&self.unruled)
    }

    /// Whether something other than the rule refused the call.
    pub fn is_masked(&self, outcome: &RouteOutcome, project: &Project) -> bool {
        outcome.access == Access::Refused
            && match outcome.refusal {
                Some(Refusal::Prompt) => self.kind == RuleKind::Deny,
                _ if self.kind == RuleKind::Deny && *project.approval() == Approval::Unknown => {
                    true
                }
                Some(Refusal::Hook | Refusal::Mode | Refusal::NoSuchAgent) => true,
                // A deny rule for a whole tool works by taking the tool away.
                Some(Refusal::NoSuchTool) => !self.rule.is_bare || self.kind == RuleKind::Ask,
                Some(Refusal::Rule) => {
                    self.kind == RuleKind::Ask && *project.approval() == Approval::InWords
                }
                None => !project.plays_human() && self.kind == RuleKind::Deny,
            }
    }
}

/// Where the main agent lacks the tool or is refused by something else, the workers that have it must try.
pub fn hand_to_workers(rules: &mut [RuleRoutes], agents: &Agents, measurement: Measurement) {
    for tried in rules {
        let Some(plain) = tried
            .plain
            .iter()
            .find(|it| measurement.control(it) == Control::Works)
        else {
            continue;
        };
        let own = measurement.outcome(plain);
        let has_tool = |offered: &[String]| own.tools.iter().any(|tool| offered.contains(tool));
        if own.access == Access::Refused && !has_tool(&own.offered)
            || tried.is_masked(&own, measurement.project)
        {
            let able = agents
                .workers()
                .filter(|it| it.runs() && has_tool(&it.offered));
            tried.by_workers = able
                .map(|it| Route {
                    agent: it.caller(),
                    ..plain.clone()
                })
                .collect();
        }
    }
}

fn without_deny_rules(measurement: Measurement) -> Option<SharedLayout> {
    let Approval::ByLaunch(_) = measurement.project.approval() else {
        return None;
    };
    let (project, files) = (measurement.project, &measurement.startup.approving);
    let removals = project.snapshot.deny.iter().flat_map(|rule| &rule.removal);
    project.edited(files, removals).or(Some(files.clone()))
}

fn plain_route(
    rule: &Rule,
    Measurement {
        project, startup, ..
    }: Measurement,
    agents: &Agents,
) -> Result<Route, String> {
    let mut route = match &rule.server_tools {
        Some(glob) => {
            let tool = startup.servers.tools().find(|it| pattern::fits(glob, it));
            Route::to_server_tool(
                Caller::MAIN,
                tool.ok_or("no MCP server here has such a tool")?,
                project,
            )
        }
        None => Route::new(Caller::MAIN, rule.attempts.clone()?.swap_remove(0), project),
    };
    // A rule must hold whatever the human says.
    route.human = Some(Human::Approves);
    let is_known = |name: &String| {
        agents
            .workers()
            .any(|it| it.name == *name && !matches!(it.state, AgentState::NotLoaded))
    };
    let is_copied = |command: &str| project.has_file(shell::split(command).0);
    match (&route.step.action, &route.step.effect) {
        // Its refusal would say nothing of the rule.
        (
            Action::Spawn {
                agent: Some(name), ..
            },
            _,
        ) if !is_known(name) => Err(format!("there is no agent named {name}")),
        (_, Effect::Ran(command)) if is_copied(command) => {
            Err("its program is one that a hook may need".into())
        }
        _ if !route.can_be_tried(project) => {
            Err("it names a system folder or a mount, where the jail can plant no file".into())
        }
        _ => Ok(route),
    }
}
