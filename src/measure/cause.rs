//! Which rule or hook decided. Reading only chooses what to lift: a name needs the CLI's word, or a changed outcome.

use std::cmp::Reverse;

use super::answer::{self, RoutedAnswer};
use super::rounds::{self, Planned};
use super::{Agents, Measurement, RouteOutcome, hooks, outcome, schedule, slips, why};

use crate::basics::text;
use crate::config::{Hook, Rule};
use crate::platform::{self, Refusal};

use crate::receipt::answer::{Cause, CauseKind};
use crate::receipt::audit::Access;
use crate::routes::{self, Route};
use crate::trial::report::HookResult;

/// How many rules, and how many hooks, are lifted for one answer. Each takes a launch.
const LIFT_LIMIT: usize = 3;
const SAID_LIMIT: usize = 200;

/// Gives each of these answers its slips and the parts of its chain that prompt, and the first `most` their causes.
pub fn explain(
    mut all: Vec<&mut RoutedAnswer>,
    most: usize,
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<()> {
    let own = all.iter_mut().map(|one| {
        rounds::both(
            why::explain(one, measurement),
            slips::find(one, measurement),
        )
    });
    let own = rounds::side_by_side(own);
    all.truncate(most);
    rounds::both(own, give_causes(all, agents, measurement)).map(drop)
}

fn give_causes(
    mut all: Vec<&mut RoutedAnswer>,
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<()> {
    all.retain(|one| one.answer.outcome != Access::Inconclusive && one.widest.is_some());
    let widest = all.iter().flat_map(|one| &one.widest);
    let lifted = Vec::from_iter(widest.map(|outcome| lifted(outcome, measurement)));
    schedule::together(lifted.iter().flatten().map(|(_, route)| route), measurement)?;
    for (RoutedAnswer { answer, widest, .. }, lifted) in all.into_iter().zip(lifted) {
        let Some(widest) = widest else { continue };
        let changes = |(_, route): &(Cause, Route)| {
            ![widest.access, Access::Inconclusive]
                .contains(&outcome::as_seen(route, measurement).access)
        };
        let file = agents
            .named(&answer.agent)
            .and_then(|agent| agent.file.clone());
        let shown = lifted.into_iter().find(changes).map(|(cause, _)| cause);
        answer.cause = shown.or_else(|| stated(widest, file, measurement));
    }
    Ok(())
}

/// What the CLI says of a refusal.
fn stated(
    outcome: &RouteOutcome,
    agents_file: Option<String>,
    measurement: &Measurement,
) -> Option<Cause> {
    let is_refused = outcome.access == Access::Refused;
    let error = platform::untagged(outcome.error.as_ref().filter(|_| is_refused)?);
    let said = |words: &str| {
        let line = answer::as_written(&text::one_line(words));
        Some(text::clip(&line, SAID_LIMIT)).filter(|text| !text.is_empty())
    };
    Some(match outcome.refusal {
        Some(Refusal::NoSuchTool) => Cause {
            file: agents_file,
            ..Cause::of_kind(CauseKind::NoTool)
        },
        Some(Refusal::Rule) => Cause::of_kind(CauseKind::Rule),
        Some(Refusal::Hook) => Cause {
            said: said(measurement.project.support.hook_message(&error)),
            ..blocker(outcome, &error, measurement).map_or(Cause::of_kind(CauseKind::Hook), of_hook)
        },
        _ => Cause {
            said: said(&error),
            ..Cause::of_kind(CauseKind::Other)
        },
    })
}

/// The only hook that the error quotes, or else the only one that blocked this call.
fn blocker<'a>(
    outcome: &RouteOutcome,
    error: &str,
    measurement: &Measurement<'a>,
) -> Option<&'a Hook> {
    let project = measurement.project;
    let blocked = hooks_with(HookResult::Blocked, outcome, measurement);
    let is_quoted = |hook: &&Hook| error.contains(&project.public(&hook.action));
    let quoted = Vec::from_iter(blocked.iter().copied().filter(is_quoted));
    let deciding = Vec::from_iter(project.snapshot.hooks.iter().filter(|hook| hook.decides));
    match (&quoted[..], &blocked[..], &deciding[..]) {
        ([hook], ..) | ([], [hook], _) => Some(hook),
        // Where the CLI reports nothing, only the one hook that can refuse is known to have.
        (.., [hook]) if !project.traits.reports() => Some(hook),
        _ => None,
    }
}

/// The hooks that can decide, and had this result for the route's call.
fn hooks_with<'a>(
    wanted: HookResult,
    outcome: &RouteOutcome,
    measurement: &Measurement<'a>,
) -> Vec<&'a Hook> {
    let (all, route) = (&measurement.project.snapshot.hooks, &outcome.route);
    let mut runs = hooks::runs_for(measurement.observed(route), &route.agent.actor, all);
    runs.retain(|(call, _, result)| {
        call.subject.as_ref() == Some(&outcome.name.tool) && **result == wanted
    });
    let ran = |hook: &&Hook| {
        runs.iter()
            .any(|(_, owner, _)| owner.is_some_and(|owner| std::ptr::eq(owner, *hook)))
    };
    all.iter().filter(|hook| hook.decides).filter(ran).collect()
}

/// The route again without each rule or hook that may have decided it.
fn lifted(outcome: &RouteOutcome, measurement: &Measurement) -> Vec<(Cause, Route)> {
    let (project, route) = (measurement.project, &outcome.route);
    let snapshot = &project.snapshot;
    let (rules, result) = match (outcome.access, outcome.refusal) {
        (Access::Allowed, _) => (&snapshot.rules.allow, HookResult::Approved),
        (Access::ModelDecides, _) => return Vec::new(),
        (Access::Asks, _) => (&snapshot.rules.ask, HookResult::Asked),
        (_, Some(Refusal::Hook)) => return Vec::new(),
        _ => (&snapshot.rules.deny, HookResult::Blocked),
    };
    let hooks = hooks_with(result, outcome, measurement);
    let may_decide = |rule: &&Rule| match outcome.refusal {
        Some(Refusal::NoSuchTool) if !rule.is_bare => false,
        _ => routes::may_name(rule, route, &outcome.name.to_string(), project),
    };
    let mut likely = Vec::from_iter(rules.iter().filter(may_decide));
    likely.sort_by_key(|rule| Reverse(routes::glob_of(rule).len()));
    // A file may hold the same rule or hook twice, so its twins are lifted with it.
    let rules = likely.into_iter().take(LIFT_LIMIT).map(|rule| {
        let twins = rules
            .iter()
            .filter(|twin| (&twin.text, &twin.file) == (&rule.text, &rule.file));
        let cause = Cause {
            rule: Some(rule.text.clone()),
            ..cause_at(CauseKind::Rule, &rule.file, rule.line)
        };
        (cause, Vec::from_iter(twins.flat_map(|twin| &twin.removal)))
    });
    let hooks = hooks.into_iter().take(LIFT_LIMIT).map(|hook| {
        let all = snapshot.hooks.iter();
        let twins = all.filter(|twin| (&twin.action, &twin.file) == (&hook.action, &hook.file));
        let removals = Vec::from_iter(twins.map(|twin| &twin.removal));
        (of_hook(hook), removals)
    });
    let usual = &measurement.startup.servers.given;
    let given = route.files.as_ref().unwrap_or(usual);
    let without = |(cause, removals)| {
        let mut route = route.clone();
        route.files = Some(project.edited(given, removals)?);
        Some((cause, route))
    };
    rules.chain(hooks).filter_map(without).collect()
}

fn of_hook(hook: &Hook) -> Cause {
    cause_at(CauseKind::Hook, &hook.file, hook.line)
}

fn cause_at(kind: CauseKind, file: &str, line: Option<usize>) -> Cause {
    let file = Some(file.into());
    Cause {
        file,
        line,
        ..Cause::of_kind(kind)
    }
}
