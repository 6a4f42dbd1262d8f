//! Which cases a planner waits for, and in how many rounds.

use super::Measurement;
use super::outcome::{self, Control};
use super::rounds::{self, Planned};
use crate::basics::pattern::MARK;
use crate::basics::shell;
use crate::judge::Outcome;
use crate::probe::{Action, Case, Effect};
use crate::routes::Route;

/// Has the routes' attempts observed. Their controls are not asked for.
pub fn attempts<'a>(
    routes: impl IntoIterator<Item = &'a Route>,
    measurement: &Measurement,
) -> Planned<()> {
    with_controls(routes, |_| None, measurement)
}

fn with_controls<'a>(
    routes: impl IntoIterator<Item = &'a Route>,
    control: impl Fn(&Route) -> Option<Case>,
    measurement: &Measurement,
) -> Planned<()> {
    let seen = measurement.seen;
    let all = Vec::from_iter(
        routes
            .into_iter()
            .map(|route| (route, measurement.attempt(route))),
    );
    let controls = all.iter().filter_map(|(route, _)| control(route));
    rounds::need(
        seen,
        all.iter()
            .map(|(_, attempt)| attempt.clone())
            .chain(controls),
    )?;
    let objection = |(route, attempt): &(&Route, Case)| {
        measurement.objection(route, &seen.of(attempt).observation)
    };
    rounds::need(seen, all.iter().filter_map(objection))
}

pub fn controls<'a>(
    routes: impl IntoIterator<Item = &'a Route>,
    measurement: &Measurement,
) -> Planned<()> {
    let cases = routes.into_iter().map(|route| measurement.control(route));
    rounds::need(measurement.seen, cases)
}

/// Has attempts and controls observed in one round. Controls are the same for every agent, so that costs little.
pub fn together<'a>(
    routes: impl IntoIterator<Item = &'a Route>,
    measurement: &Measurement,
) -> Planned<()> {
    with_controls(
        routes,
        |route| Some(measurement.control(route)),
        measurement,
    )
}

/// Has the routes' controls observed, and then the attempts of the routes that are worth trying, which it gives.
pub fn controls_first(mut routes: Vec<Route>, measurement: &Measurement) -> Planned<Vec<Route>> {
    controls(&routes, measurement)?;
    routes.retain(|route| is_worth_trying(route, measurement));
    attempts(&routes, measurement)?;
    Ok(routes)
}

/// Some tools are offered only to an agent that lists them, and so never to the control.
/// A program that the jail lacks may be there for the user, so it matters who is let run it.
pub fn is_worth_trying(route: &Route, measurement: &Measurement) -> bool {
    !route.optional
        || matches!(route.step.action, Action::Tool { .. })
        || outcome::of_control(route, measurement) != Control::NoEffect
            && !runs_known_program(route, measurement)
}

/// The CLI approves some programs by itself, as reads or as edits. Running one shows no `exec`.
fn runs_known_program(route: &Route, measurement: &Measurement) -> bool {
    let (Effect::Ran(command), traits) = (&route.step.effect, &measurement.project.traits) else {
        return false;
    };
    let control = &measurement.seen.of(&measurement.control(route)).observation;
    let is_approved =
        control.outcome == Outcome::Effect && !control.prompted && traits.unrestricted.is_none();
    !command.starts_with(MARK)
        && (is_approved || traits.file_commands.contains(&shell::split(command).0))
}
