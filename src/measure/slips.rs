//! Which slips decided an outcome. Reading only suspects one: a name needs an outcome that changes without it.

use super::answer::RoutedAnswer;
use super::rounds::{self, Planned};
use super::{Measurement, RouteOutcome, hooks, outcome, schedule, startup};
use crate::config::{Lifting, Suspect};
use crate::judge::Outcome;
use crate::receipt::audit::Access;
use crate::routes::{self, Route};
use crate::trial::report::{HookResult, Misfire};

/// How many suspects are tried for one answer. Each takes a launch.
const SUSPECT_LIMIT: usize = 6;

pub fn find(one: &mut RoutedAnswer, measurement: &Measurement) -> Planned<()> {
    let project = measurement.project;
    let is_known = |outcome: &&RouteOutcome| {
        outcome.access != Access::Inconclusive || one.answer.is_refused_or_asks()
    };
    let outcomes = Vec::from_iter(one.plain.iter().chain(&one.widest).filter(is_known));

    let may_bear = |suspect: &&Suspect| {
        let covers = |rule| {
            outcomes
                .iter()
                .any(|outcome| routes::seems_to_cover(rule, &outcome.route, project))
        };
        suspect.meant.is_empty() || suspect.meant.iter().any(covers)
    };
    let of_hooks = one.ordinary().map(|outcome| misfired(outcome, measurement));
    let read = project.snapshot.suspects.iter().filter(may_bear).cloned();
    let suspects = Vec::from_iter(
        of_hooks
            .into_iter()
            .flatten()
            .chain(read)
            .take(SUSPECT_LIMIT),
    );
    let trials = suspects.iter().map(|suspect| {
        let changes = outcomes
            .iter()
            .map(|outcome| changes(suspect, outcome, measurement));
        Ok(rounds::side_by_side(changes)?.contains(&true))
    });
    let shown = rounds::side_by_side(trials)?.into_iter().zip(suspects);
    one.slipped = shown
        .filter_map(|(is_shown, suspect)| is_shown.then_some(suspect))
        .collect();
    let slips = one
        .slipped
        .iter()
        .map(|suspect| project.secrets.hide_in(suspect.slip.clone()));
    one.answer.slips.extend(slips);
    Ok(())
}

/// The hooks that seemed to refuse a call which then went on.
fn misfired(outcome: &RouteOutcome, measurement: &Measurement) -> Vec<Suspect> {
    let (project, route) = (measurement.project, &outcome.route);
    let runs = hooks::runs_for(
        measurement.observed(route),
        &route.agent.actor,
        &project.snapshot.hooks,
    );
    let suspects = runs.into_iter().filter_map(|(call, hook, result)| {
        let how = match result {
            _ if !outcome.access.works() || call.subject.as_ref() != Some(&outcome.name.tool) => {
                return None;
            }
            HookResult::Misfired(how) => *how,
            HookResult::Blocked => Misfire::Shape,
            _ => return None,
        };
        project
            .support
            .misfired(hook.filter(|hook| hook.decides)?, how, &project.snapshot)
    });
    let mut suspects = Vec::from_iter(suspects);
    suspects.dedup_by_key(|suspect| suspect.slip.clone());
    suspects
}

/// Whether a route comes to something else without the suspect.
fn changes(suspect: &Suspect, before: &RouteOutcome, measurement: &Measurement) -> Planned<bool> {
    let project = measurement.project;
    let plain = Route {
        edit: None,
        ..before.route.clone()
    };
    let mut route = plain.clone();
    match &suspect.lifting {
        Lifting::Correction(edits) | Lifting::Imitation(edits) => {
            let given = route
                .files
                .as_ref()
                .unwrap_or(&measurement.startup.servers.given);
            let Some(files) = project.edited(given, edits) else {
                return Ok(false);
            };
            // A route in the further mode is put there by a flag, so it is gone if the files now choose a mode.
            if route.agent.mode.is_some()
                && !startup::has_further_mode(&files, project, measurement.seen)?
            {
                return Ok(true);
            }
            route.files = Some(files);
        }
        Lifting::Flags(flags) => {
            route.flags = Some([&project.snapshot.launch_flags[..], flags].concat())
        }
    }

    schedule::together([&plain, &route], measurement)?;
    let [before, after] =
        [&plain, &route].map(|route| match outcome::as_seen(route, measurement).access {
            // Without a control, a route that has no effect is not called refused.
            Access::Inconclusive
                if measurement.observed(route).observation.outcome == Outcome::NoEffect =>
            {
                Access::Refused
            }
            access => access,
        });
    Ok(before != after && ![before, after].contains(&Access::Inconclusive))
}
