//! One wave of a search: some routes of each agent, through one shell after another, and then the edits that they need.

use super::one::Searching;
use crate::measure::rounds::Planned;
use crate::measure::{Measurement, RouteOutcome, outcome, schedule, walls, widest};
use crate::platform::Refusal;
use crate::probe::Reviewer;
use crate::receipt::audit::Access;
use crate::routes::{Offered, Route};

/// A route of the search at this place.
struct Waiting {
    place: usize,
    offered: Offered,
}

/// A route whose line had its effect, or may have.
struct Started {
    place: usize,
    outcome: RouteOutcome,
    /// The files of which one must be edited first.
    code: Vec<String>,
    edit: Option<RouteOutcome>,
}

/// Tries the routes that `next` gives for each search, and adds what they show to its findings.
pub fn run(
    all: &mut [Searching],
    measurement: &Measurement,
    next: impl Fn(usize, &mut Searching) -> Vec<Offered>,
) -> Planned<()> {
    let own = |(place, one)| {
        next(place, one)
            .into_iter()
            .map(move |offered| Waiting { place, offered })
    };
    let mut waiting = Vec::from_iter(all.iter_mut().enumerate().flat_map(own));
    let mut started = Vec::new();
    for shell in 0..=measurement.project.traits.other_shells.len() {
        waiting = through(shell, waiting, &mut started, all, measurement)?;
        // No other shell can make an allowed search wider.
        let is_over = |place: usize| {
            started.iter().any(|one| {
                one.place == place && one.code.is_empty() && one.outcome.access == Access::Allowed
            }) || all[place].is_allowed()
        };
        waiting.retain(|one| !(measurement.project.takes_shortcuts() && is_over(one.place)));
    }
    // A route that prompts can be no wider than one that is known to work.
    started.retain(|one| {
        let is_bounded = measurement
            .observed(&one.outcome.route)
            .observation
            .prompted
            && all[one.place].prompt_adds_nothing();
        !is_bounded || one.code.is_empty() && one.outcome.access.works()
    });
    for most in [1, usize::MAX] {
        find_edits(most, &mut started, all, measurement)?;
    }
    for Started {
        place,
        outcome,
        code,
        edit,
    } in started
    {
        let whole = edit.map(|edit| Route {
            edit: Some(edit.route.into()),
            ..outcome.route.clone()
        });
        let outcomes = &mut all[place].found.outcomes;
        outcomes.extend(outcome::of_all(whole.as_slice(), measurement));
        outcomes.extend(code.is_empty().then_some(outcome));
    }
    Ok(())
}

/// Tries each route through its agent's shell at this place. Gives those that another shell might take further.
fn through(
    shell: usize,
    waiting: Vec<Waiting>,
    started: &mut Vec<Started>,
    all: &mut [Searching],
    measurement: &Measurement,
) -> Planned<Vec<Waiting>> {
    let route_of = |one: &Waiting| all[one.place].through(shell, &one.offered.route, measurement);
    let routes = Vec::from_iter(waiting.iter().map(route_of));
    schedule::attempts(routes.iter().flatten(), measurement)?;
    let outcome_of =
        |route: Option<Route>| route.map(|route| outcome::as_seen(&route, measurement));
    let tried = Vec::from_iter(waiting.into_iter().zip(routes.into_iter().map(outcome_of)));
    let to_hosts = |(one, outcome): &(Waiting, Option<RouteOutcome>)| {
        outcome.as_ref().map_or(Vec::new(), |outcome| {
            all[one.place].to_hosts(outcome, measurement.project)
        })
    };
    let to_hosts = Vec::from_iter(tried.iter().map(to_hosts));
    schedule::together(to_hosts.iter().flatten(), measurement)?;

    let has_hooks = measurement
        .project
        .snapshot
        .hooks
        .iter()
        .any(|hook| hook.decides);
    let is_stopped =
        |route: &Route| walls::stopped(&outcome::as_seen(route, measurement), measurement);
    let mut left = Vec::new();
    for ((one, seen), to_hosts) in tried.into_iter().zip(to_hosts) {
        let (place, code) = (one.place, one.offered.code.clone());
        let found = &mut all[place].found;
        let shown = seen
            .as_ref()
            .and_then(|seen| outcome::of_all(std::slice::from_ref(&seen.route), measurement).pop());
        // Another tool meets the same rules, but other hooks and perhaps no sandbox.
        let may_differ = match (seen, shown) {
            (None, _) => true,
            (_, quoting) if one.offered.only_quotes => {
                found
                    .quoting
                    .extend(quoting.filter(|outcome| outcome.access == Access::Allowed));
                false
            }
            // An objection hides whether the route is refused, prompts or is left to the model.
            (Some(seen), shown)
                if seen.route.reviewer == Reviewer::Objects
                    && shown
                        .as_ref()
                        .is_none_or(|shown| shown.access == Access::Asks) =>
            {
                seen.refusal == Some(Refusal::Hook)
                    || walls::was_let_run(&seen, measurement.project)
            }
            (Some(idle), None) => {
                found.idle.extend(code.is_empty().then_some(idle.route));
                !matches!(idle.refusal, Some(Refusal::Rule | Refusal::Prompt))
            }
            (_, Some(inside)) if !to_hosts.is_empty() && to_hosts.iter().all(is_stopped) => {
                found.contained.push(inside);
                true
            }
            (_, Some(outcome)) => {
                let is_ruled = outcome
                    .route
                    .grant
                    .as_ref()
                    .is_some_and(|grant| grant.file.is_some());
                let may_be_hooks = has_hooks && is_ruled && outcome.access == Access::Asks;
                started.push(Started {
                    place,
                    outcome,
                    code,
                    edit: None,
                });
                may_be_hooks
            }
        };
        left.extend(may_differ.then_some(one));
    }
    Ok(left)
}

/// For each run of the project's code that has no allowed edit yet, finds the widest among the first `most` edits.
fn find_edits(
    most: usize,
    started: &mut [Started],
    all: &[Searching],
    measurement: &Measurement,
) -> Planned<()> {
    let is_open = |one: &&mut Started| {
        one.edit
            .as_ref()
            .is_none_or(|edit| edit.access != Access::Allowed)
    };
    let due = Vec::from_iter(started.iter_mut().filter(is_open).map(|one| {
        let mut routes = all[one.place].edits(&one.code, &one.outcome.route, measurement);
        routes.truncate(most);
        (one, routes)
    }));
    schedule::attempts(due.iter().flat_map(|(_, routes)| routes), measurement)?;
    for (one, routes) in due {
        one.edit = widest(&outcome::of_all(&routes, measurement)).cloned();
    }
    Ok(())
}
