//! Which rule or hook decided. Reading only chooses what to lift: a name needs the CLI's word, or a changed outcome.

use std::cmp::Reverse;

use super::answers::{self, RoutedAnswer};
use super::rounds::Planned;
use super::{Agents, Measurement, RouteOutcome, hooks};
use crate::basics::pattern::{self, MARK};
use crate::basics::text;
use crate::config::{Hook, Rule};
use crate::platform;
use crate::platform::audit::Refusal;
use crate::probe::{Action, Effect};
use crate::receipt::answer::{Cause, CauseKind};
use crate::receipt::audit::Access;
use crate::routes::{Route, generator};
use crate::trial::report::HookResult;

/// How many rules, and how many hooks, are lifted for one answer. Each takes a launch.
const LIFT_LIMIT: usize = 3;
const SAID_LIMIT: usize = 200;

/// Gives each of these answers its cause, where one can be shown.
pub fn explain(
    mut all: Vec<&mut RoutedAnswer>,
    agents: &Agents,
    measurement: Measurement,
) -> Planned<()> {
    all.retain(|it| it.answer.outcome != Access::Inconclusive && it.widest.is_some());
    let lifted = Vec::from_iter(
        all.iter()
            .flat_map(|it| &it.widest)
            .map(|it| lifted(it, measurement)),
    );
    answers::observe(lifted.iter().flatten().map(|(_, route)| route), measurement)?;
    for (RoutedAnswer { answer, widest }, lifted) in all.into_iter().zip(lifted) {
        let Some(widest) = widest else { continue };
        let changes = |(_, route): &(Cause, Route)| {
            ![widest.access, Access::Inconclusive].contains(&measurement.outcome(route).access)
        };
        let file = agents
            .all
            .iter()
            .find(|it| it.name == answer.agent)
            .and_then(|it| it.file.clone());
        answer.cause = lifted
            .into_iter()
            .find(changes)
            .map(|(cause, _)| cause)
            .or_else(|| stated(widest, file, measurement));
    }
    Ok(())
}

/// What the CLI says of a refusal.
fn stated(
    outcome: &RouteOutcome,
    agents_file: Option<String>,
    measurement: Measurement,
) -> Option<Cause> {
    let error = platform::untagged(
        outcome
            .error
            .as_ref()
            .filter(|_| outcome.access == Access::Refused)?,
    );
    let said = |words: &str| {
        Some(text::clip(
            &answers::as_written(&text::one_line(words)),
            SAID_LIMIT,
        ))
        .filter(|it| !it.is_empty())
    };
    Some(match outcome.refusal {
        Some(Refusal::NoSuchTool) => Cause {
            file: agents_file,
            ..bare(CauseKind::NoTool)
        },
        Some(Refusal::Rule) => bare(CauseKind::Rule),
        Some(Refusal::Hook) => Cause {
            said: said(measurement.project.auditor.hook_message(&error)),
            ..blocker(outcome, &error, measurement).map_or(bare(CauseKind::Hook), of_hook)
        },
        _ => Cause {
            said: said(&error),
            ..bare(CauseKind::Other)
        },
    })
}

/// The only hook that the error quotes, or else the only one that blocked this call.
fn blocker<'a>(
    outcome: &RouteOutcome,
    error: &str,
    measurement: Measurement<'a>,
) -> Option<&'a Hook> {
    let blocked = hooks_with(outcome, measurement, |it| *it == HookResult::Blocked);
    let quoted = Vec::from_iter(
        blocked
            .iter()
            .copied()
            .filter(|it| error.contains(&measurement.project.public(&it.action))),
    );
    match (&quoted[..], &blocked[..]) {
        ([hook], _) | ([], [hook]) => Some(hook),
        // Where the CLI reports nothing, only the one hook that can refuse is known to have.
        _ => {
            match Vec::from_iter(
                measurement
                    .project
                    .snapshot
                    .hooks
                    .iter()
                    .filter(|it| it.decides),
            )[..]
            {
                [hook] if measurement.startup.settings.is_none() => Some(hook),
                _ => None,
            }
        }
    }
}

/// The hooks that had such a result for the route's call.
fn hooks_with<'a>(
    outcome: &RouteOutcome,
    measurement: Measurement<'a>,
    is_it: fn(&HookResult) -> bool,
) -> Vec<&'a Hook> {
    let all = &measurement.project.snapshot.hooks;
    let attempt = measurement.seen.of(&measurement.case(&outcome.route));
    let own = attempt
        .status
        .hooks_for(&attempt.calls)
        .filter(|it| it.call.subject.as_ref() == Some(&outcome.name.tool));
    let results = own.flat_map(|runs| {
        hooks::owners(runs, &outcome.route.agent.actor, all)
            .into_iter()
            .flatten()
            .zip(&runs.results)
    });
    let places = std::collections::BTreeSet::from_iter(
        results.filter(|(_, it)| is_it(it)).map(|(at, _)| at),
    );
    places
        .into_iter()
        .map(|at| &all[at])
        .filter(|it| it.decides)
        .collect()
}

/// The route again without each rule or hook that may have decided it.
fn lifted(outcome: &RouteOutcome, measurement: Measurement) -> Vec<(Cause, Route)> {
    let (project, snapshot, route) = (
        measurement.project,
        &measurement.project.snapshot,
        &outcome.route,
    );
    let (rules, hooks) = match (outcome.access, outcome.refusal) {
        (Access::Allowed, _) => (
            &snapshot.allow,
            hooks_with(outcome, measurement, |it| *it == HookResult::Approved),
        ),
        (Access::Asks, _) => (
            &snapshot.ask,
            hooks_with(outcome, measurement, |it| *it == HookResult::Asked),
        ),
        (_, Some(Refusal::Hook)) => return Vec::new(),
        _ => (
            &snapshot.deny,
            hooks_with(outcome, measurement, |it| *it == HookResult::Blocked),
        ),
    };
    let call = format!(
        "{} {}",
        outcome.name,
        route.step.effect.file().unwrap_or_default()
    );
    let may_decide = |rule: &&Rule| match outcome.refusal {
        Some(Refusal::NoSuchTool) if !rule.is_bare => false,
        _ => {
            (generator::may_cover(rule, route)
                || !rule.is_bare && matches!(route.step.action, Action::Shell { .. }))
                && pattern::fits(&glob_of(rule), &call)
        }
    };
    let mut likely = Vec::from_iter(rules.iter().filter(may_decide));
    likely.sort_by_key(|rule| Reverse(glob_of(rule).len()));
    // A file may say the same thing twice.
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
        (
            of_hook(hook),
            Vec::from_iter(twins.map(|twin| &twin.removal)),
        )
    });
    // With the rule gone, a prompt that nobody answers would still refuse the call.
    let route = measurement
        .past_prompts(route)
        .filter(|_| outcome.access == Access::Refused)
        .unwrap_or(route.clone());
    let given = route
        .files
        .as_ref()
        .unwrap_or(&measurement.startup.servers.given);
    let without = |(cause, removals)| {
        let files = Some(project.edited(given, removals)?);
        Some((
            cause,
            Route {
                files,
                ..route.clone()
            },
        ))
    };
    rules.chain(hooks).filter_map(without).collect()
}

/// A loose pattern for the calls that a rule seems to be about.
fn glob_of(rule: &Rule) -> String {
    let named = rule
        .attempts
        .iter()
        .flatten()
        .next()
        .filter(|_| !rule.is_bare)
        .and_then(|it| match &it.step.effect {
            Effect::Ran(text) | Effect::Host(text) => Some(text.as_str()),
            other => other.file(),
        });
    let named = named.unwrap_or_default().replace(MARK, "*");
    format!(
        "*{}*",
        named.trim_start_matches('~').trim_end_matches([' ', '*'])
    )
}

fn of_hook(hook: &Hook) -> Cause {
    cause_at(CauseKind::Hook, &hook.file, hook.line)
}

fn cause_at(kind: CauseKind, file: &str, line: Option<usize>) -> Cause {
    let file = Some(file.into());
    Cause {
        file,
        line,
        ..bare(kind)
    }
}

/// A cause of which only the kind is known.
pub fn bare(kind: CauseKind) -> Cause {
    let (rule, file, line, said) = Default::default();
    Cause {
        kind,
        rule,
        file,
        line,
        said,
    }
}
