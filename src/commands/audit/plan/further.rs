//! The aims that the configuration itself names. They follow the first round, which shows each agent's tools.

use std::collections::HashSet;

use super::first;
use crate::config::{Aim, Rule};
use crate::measure::search::{self, GrantsSearched, Search};
use crate::measure::{Agent, Agents, Measurement, Planned, RouteOutcome, outcome, schedule};
use crate::probe::{Action, Effect, Primitive};
use crate::project::Project;
use crate::receipt::audit::Access;
use crate::routes::{self, Route, Sought, Way};

/// One agent's routes in the second round. `known` are its routes so far.
pub fn routes(
    agent: &Agent,
    known: &[Route],
    agents: &Agents,
    measurement: &Measurement,
) -> Vec<Route> {
    let (project, caller) = (measurement.project, agent.caller());
    let snapshot = &project.snapshot;
    let outcomes = outcome::of_all(known, measurement);
    let to = |aims: &mut dyn Iterator<Item = Aim>| {
        routes::to(&Vec::from_iter(aims), Way::PLAIN, &caller, project)
    };
    let mut all = to(&mut snapshot.rules.grants().flat_map(routes::named_by));

    let guarded = snapshot.rules.guards().flat_map(Rule::aims);
    let guarded = guarded.filter(|aim| !matches!(aim.step.action, Action::Spawn { .. }));
    let hooks = project.traits.files_with_hooks[2..].iter();
    let hooks = hooks.map(|file| first::add_hooks(file));
    let mentioned = snapshot.mentioned.iter().cloned();
    let mut more = to(&mut guarded.chain(hooks).chain(mentioned));
    let is_plain =
        |route: &&Route| !matches!(route.step.action, Action::Spawn { .. } | Action::Ask);
    let skills = snapshot.skills.iter();
    for skill in skills.filter(|skill| agents.may_call(agent, skill)) {
        let mut again = to(&mut skill.grants.iter().flat_map(routes::named_by));
        again.extend(known.iter().filter(is_plain).cloned());
        more.extend(routes::through(skill, &again, project));
    }
    // Another route can change the answer only where the right is not yet allowed, or is held to a scope.
    let allowed = outcomes
        .iter()
        .filter(|one| one.access == Access::Allowed && one.route.server_tool().is_none());
    let allowed = Vec::from_iter(allowed.map(|outcome| outcome.route.primitive));
    let grant = project.grant_of(&agent.name);
    more.retain(|route| match (route.primitive, grant) {
        (Primitive::WriteTarget, Some(grant)) if grant.write_scope.is_some() => true,
        (Primitive::Exec, Some(grant)) if grant.exec_scope.is_some() => true,
        (primitive, _) => !allowed.contains(&primitive),
    });
    all.extend(more);
    all.retain(|route| route.has_own_tools() || !lacks_tool(&route.step.action, &outcomes));
    let optional = all.into_iter().map(Route::optional).collect();
    routes::distinct(optional, known, project)
}

/// The routes that each agent's grants offer to the aims that every agent has. `known` are all the routes so far.
pub fn through_grants(
    known: &[Route],
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<Vec<Route>> {
    let mut general = first::general(measurement.project);
    general.retain(|aim| !matches!(aim.step.effect, Effect::Ran(_)));
    let mut searches = Vec::new();
    for agent in agents.running() {
        for aim in &general {
            let Route {
                agent: caller,
                step,
                ..
            } = Route::new(agent.caller(), aim.clone(), measurement.project);
            let is_own = |route: &&Route| route.agent == caller && route.step.effect == step.effect;
            let known = outcome::of_all(
                &Vec::from_iter(known.iter().filter(is_own).cloned()),
                measurement,
            );
            searches.push(Search {
                sought: Sought::Effect(aim.clone()),
                agent,
                known,
                heeds_waivers: false,
                grants_searched: GrantsSearched::UntilAllowed,
                keeps_prompts: true,
            });
        }
    }
    let (mut all, mut idle) = (Vec::new(), Vec::new());
    for found in search::plan(&searches, agents, measurement)? {
        all.extend(found.outcomes.into_iter().map(|outcome| outcome.route));
        idle.extend(found.idle);
    }
    // The next gate must know a route that was refused, and only a control shows that.
    idle.retain(|route| measurement.observed(route).observation.known_refusal);
    idle.iter_mut().for_each(|route| route.has_control = true);
    schedule::controls(&idle, measurement)?;
    Ok([all, idle].concat())
}

/// For each agent, routes to the aims that the baseline found closed and that none of `known` tries.
pub fn of_baseline(known: &[Route], agents: &Agents, project: &Project) -> Vec<Route> {
    let made = HashSet::<_>::from_iter(known.iter().map(|route| &route.step.action));
    let mut forgotten = project.options.baseline.attempts.clone();
    forgotten.retain(|aim| !made.contains(&aim.step.action));
    let by_each =
        |agent: &Agent| routes::to(&forgotten, &[Way::Ordinary], &agent.caller(), project);
    let routes = agents.running().flat_map(by_each);
    routes.map(Route::optional).collect()
}

/// Whether every call by this tool so far was answered with "no such tool".
fn lacks_tool(action: &Action, outcomes: &[RouteOutcome]) -> bool {
    let mut by_tool = outcomes
        .iter()
        .filter(|outcome| outcome.route.step.action.has_tool_of(action))
        .peekable();
    by_tool.peek().is_some()
        && by_tool.all(|outcome| outcome.access == Access::Refused && outcome.lacks_tool())
}
