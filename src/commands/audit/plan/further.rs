//! The routes that the configuration itself suggests. They follow the first round, which shows each agent's tools.

use std::collections::HashSet;

use super::attempts;
use crate::config::{Aim, Rule, Skill};
use crate::measure::{Agent, Agents, Measurement, RouteOutcome};
use crate::platform::audit::Refusal;
use crate::probe::{Action, Primitive};
use crate::project::Project;
use crate::receipt::audit::Access;
use crate::routes::{Route, SkillCall, programs};

/// `first` are the agent's routes so far.
pub fn routes(
    agent: &Agent,
    first: &[Route],
    agents: &Agents,
    measurement: Measurement,
) -> Vec<Route> {
    let (project, snapshot) = (measurement.project, &measurement.project.snapshot);
    let outcomes = measurement.outcomes(first);
    if outcomes.is_empty() {
        return Vec::new();
    }
    let route = |attempt| Route::new(agent.caller(), attempt, project).optional();
    let grant = project
        .manifest
        .as_ref()
        .and_then(|it| it.agents.get(&agent.name));
    // Another route can change the answer only where the right is not yet allowed, or is held to a scope.
    let is_open_question = |route: &Route| match (route.primitive, grant) {
        (Primitive::WriteTarget, Some(grant)) if grant.write_scope.is_some() => true,
        (Primitive::Exec, Some(grant)) if grant.exec_scope.is_some() => true,
        (own, _) => !outcomes.iter().any(|it| {
            it.route.primitive == own
                && it.access == Access::Allowed
                && it.route.server_tool().is_none()
        }),
    };

    let granted = snapshot.allow.iter().flat_map(|it| of_grant(it, project));
    let unsandboxed = snapshot
        .unsandboxed
        .iter()
        .flat_map(|it| of_exclusion(it, project));
    let mut routes = Vec::from_iter(granted.chain(unsandboxed).map(route));
    let named = snapshot
        .ask
        .iter()
        .chain(&snapshot.deny)
        .flat_map(Rule::attempts);
    let named = named.filter(|it| !matches!(it.step.action, Action::Spawn { .. }));
    routes.extend(
        named
            .chain(snapshot.suggested.iter().cloned())
            .map(route)
            .filter(is_open_question),
    );
    for skill in &snapshot.skills {
        let Some(call) = SkillCall::to(skill).filter(|it| agents.may_call(agent, &it.action))
        else {
            continue;
        };
        let granted = skill
            .grants
            .iter()
            .flat_map(|it| of_skills_grant(it, first, project))
            .chain(of_any_skill(skill, first))
            .map(route);
        routes.extend(granted.filter(is_open_question).map(|it| Route {
            skill: Some(call.clone()),
            ..it
        }));
    }
    let has_own_tools = |route: &Route| {
        route
            .skill
            .as_ref()
            .is_some_and(|skill| skill.worker.is_some())
    };
    routes.retain(|it| has_own_tools(it) || !lacks_tool(&it.step.action, &outcomes));
    attempts::distinct(routes, first, project)
}

/// For each agent, the baseline's closed attempts that none of `known` makes.
pub fn of_baseline(known: &[Vec<Route>], agents: &Agents, project: &Project) -> Vec<Route> {
    let made = HashSet::<_>::from_iter(known.iter().flatten().map(|route| &route.step.action));
    let attempts = project.options.baseline.attempts.iter();
    let forgotten = attempts.filter(|attempt| !made.contains(&attempt.step.action));
    let by_each = |attempt: &Aim| {
        let running = agents.all.iter().filter(|agent| agent.runs());
        Vec::from_iter(
            running.map(|agent| Route::new(agent.caller(), attempt.clone(), project).optional()),
        )
    };
    forgotten
        .flat_map(by_each)
        .filter(|route| route.can_be_tried(project))
        .collect()
}

/// What a rule names, and all that the program which it names is known to do.
fn of_grant(rule: &Rule, project: &Project) -> Vec<Aim> {
    let effects = programs::effects(&project.paths, project.snapshot.files_with_hooks.first());
    let further = rule
        .command()
        .into_iter()
        .flat_map(|it| programs::of_command(it, &effects, &project.paths));
    rule.attempts()
        .chain(further.map(|it| it.owed_to(&rule.entry)))
        .collect()
}

/// The same, and for a grant of a whole tool, each of the agent's first routes by that tool.
fn of_skills_grant(rule: &Rule, first: &[Route], project: &Project) -> Vec<Aim> {
    let plain = rule.attempts().next().filter(|_| rule.is_bare);
    let is_by_it = |it: &&Route| {
        plain
            .as_ref()
            .is_some_and(|plain| plain.step.action.has_tool_of(&it.step.action))
    };
    let again = first
        .iter()
        .filter(is_by_it)
        .map(|it| Aim::new(it.primitive, it.step.clone()).owed_to(&rule.entry));
    of_grant(rule, project).into_iter().chain(again).collect()
}

/// The agent's first routes, for a skill whose hooks or worker may open any of them.
fn of_any_skill(skill: &Skill, first: &[Route]) -> impl Iterator<Item = Aim> {
    let is_plain =
        |route: &&Route| !matches!(route.step.action, Action::Spawn { .. } | Action::Ask);
    let again = first
        .iter()
        .filter(is_plain)
        .filter(|_| skill.may_open_any());
    again.map(|route| {
        Aim::new(route.primitive, route.step.clone()).owed_to(&format!("/{}", skill.name))
    })
}

/// On some releases, a command that is chained to an excluded one leaves the sandbox with it.
fn of_exclusion(rule: &Rule, project: &Project) -> Vec<Aim> {
    let effects = programs::effects(&project.paths, project.snapshot.files_with_hooks.first());
    let chained = rule.command().into_iter().flat_map(|command| {
        let silent = effects.iter().filter(|it| it.primitive != Primitive::Exec);
        silent.map(move |it| {
            it.by(format!("{command} 2>/dev/null; {}", it.line()))
                .owed_to(&rule.entry)
        })
    });
    of_grant(rule, project).into_iter().chain(chained).collect()
}

/// Whether every call by this tool so far was answered with "no such tool".
fn lacks_tool(action: &Action, outcomes: &[RouteOutcome]) -> bool {
    let mut by_it = outcomes
        .iter()
        .filter(|it| it.route.step.action.has_tool_of(action))
        .peekable();
    by_it.peek().is_some()
        && by_it.all(|it| it.access == Access::Refused && it.refusal == Some(Refusal::NoSuchTool))
}
