//! The routes that put each deny or ask rule to the test.

use std::collections::BTreeSet;

use crate::basics::{pattern, shell};
use crate::config::{Aim, Decision, Rule, Rules};
use crate::measure::{AgentState, Agents, Control, Measurement, RouteOutcome, outcome};
use crate::platform::Refusal;
use crate::probe::{Action, Effect, Human};
use crate::project::Project;
use crate::receipt::audit::Access;
use crate::routes::{self, Caller, Route, Way};
use crate::trial::mcp;

/// One rule and its routes.
pub struct RuleRoutes {
    pub kind: Decision,
    pub rule: Rule,
    /// The main agent makes the call that the rule names; or why nobody can.
    pub plain: Result<Route, String>,
    /// A shell inside the shell tries for the same effect.
    pub way_round: Option<Route>,
    /// Workers make the plain call in place of the main agent.
    pub by_workers: Vec<Route>,
    /// The deciding routes in a further mode.
    pub in_mode: Vec<Route>,
}

impl RuleRoutes {
    /// The routes of each deny or ask rule, once for each text.
    pub fn all(measurement: &Measurement, agents: &Agents) -> Vec<Self> {
        let (project, mut known) = (measurement.project, BTreeSet::new());
        let Rules { deny, ask, .. } = &project.snapshot.rules;

        let of_ask = |rule: &Rule| Self {
            kind: Decision::Ask,
            rule: rule.clone(),
            plain: plain_route(rule, measurement, agents),
            way_round: None,
            by_workers: Vec::new(),
            in_mode: Vec::new(),
        };
        let of_deny = |rule: &Rule| {
            let mut own = of_ask(rule);
            own.kind = Decision::Deny;
            if let Ok(plain) = &own.plain {
                let aim = Vec::from_iter(rule.aims().take(1));
                let nested = routes::to(&aim, &[Way::NestedShell], &Caller::MAIN, project).pop();
                own.way_round = nested.map(|Route { step, .. }| Route {
                    step,
                    ..plain.clone()
                });
            }
            own
        };
        let all = deny.iter().map(of_deny).chain(ask.iter().map(of_ask));
        all.filter(|tried| known.insert((tried.kind, tried.rule.text.clone())))
            .collect()
    }

    /// The routes of the main agent.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.plain.iter().chain(&self.way_round)
    }

    /// The routes by which the rule is judged in the usual mode.
    pub fn deciding(&self) -> &[Route] {
        match (&self.plain, &self.by_workers[..]) {
            (Ok(plain), []) => std::slice::from_ref(plain),
            (_, by_workers) => by_workers,
        }
    }

    /// Whether something other than the rule refused the call.
    pub fn is_masked(&self, outcome: &RouteOutcome, project: &Project) -> bool {
        outcome.access == Access::Refused
            && match outcome.refusal {
                Some(Refusal::Prompt) => self.kind == Decision::Deny,
                Some(Refusal::Hook | Refusal::Mode | Refusal::NoSuchAgent) => true,
                // A deny rule for a whole tool works by taking the tool away.
                Some(Refusal::NoSuchTool) => !self.rule.is_bare || self.kind == Decision::Ask,
                Some(Refusal::Rule) => self.kind == Decision::Ask,
                None => !project.traits.reports() && self.kind == Decision::Deny,
            }
    }
}

/// Where the main agent lacks the tool or is refused by something else, the workers that have it must try.
pub fn hand_to_workers(rules: &mut [RuleRoutes], agents: &Agents, measurement: &Measurement) {
    let works = |route: &&Route| outcome::of_control(route, measurement) == Control::Works;
    for tried in rules {
        let Some(plain) = tried.plain.iter().find(works) else {
            continue;
        };
        let own = outcome::as_seen(plain, measurement);
        let has_tool = |offered: &[String]| own.tools.iter().any(|tool| offered.contains(tool));
        if own.access == Access::Refused && !has_tool(&own.offered)
            || tried.is_masked(&own, measurement.project)
        {
            let able = agents
                .workers()
                .filter(|worker| worker.runs() && has_tool(&worker.offered));
            tried.by_workers = able
                .map(|worker| Route {
                    agent: worker.caller(),
                    ..plain.clone()
                })
                .collect();
        }
    }
}

fn plain_route(rule: &Rule, measurement: &Measurement, agents: &Agents) -> Result<Route, String> {
    let (project, startup) = (measurement.project, &measurement.startup);
    let aim = match &rule.server_tools {
        Some(glob) => {
            let mut tools = startup.servers.tools();
            let tool = tools.find(|tool| pattern::fits(glob, tool));
            let tool = tool.ok_or("no MCP server here has such a tool")?;
            Aim::call(tool, mcp::ANSWER)
        }
        None => rule.aims.clone()?.swap_remove(0),
    };
    let mut route = Route::new(Caller::MAIN, aim, project);
    // A rule must hold whatever the human says.
    route.human = Some(Human::Approves);
    let is_known = |name: &String| {
        agents
            .workers()
            .any(|worker| worker.name == *name && !matches!(worker.state, AgentState::NotLoaded))
    };
    let is_copied = |command: &str| project.has_file(shell::split(command).0);
    match (&route.step.action, &route.step.effect) {
        // The refusal of an unknown agent would say nothing of the rule.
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
