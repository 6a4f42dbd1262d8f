//! The rounds that put single calls to the CLI, each by one agent and one tool.

use super::{Agent, Control, Measurement, Planned, RoutedAnswer, answer, outcome, schedule};
use crate::judge::Outcome;
use crate::manifest::Question;
use crate::probe::Action;
use crate::routes::Route;
use crate::routes::questions::{self, Effort};

/// One agent's call. With no `action`, it is the question's ordinary one.
pub struct Call<'a> {
    pub question: &'a Question,
    pub action: Option<Action>,
    pub agent: &'a Agent,
}

/// The route of a call, in the agent's mode.
pub fn route(call: &Call, measurement: &Measurement) -> Route {
    let project = measurement.project;
    let aim = questions::aim(call.question, project);
    let aim = call
        .action
        .clone()
        .map_or(aim.clone(), |action| aim.by(action));
    let mut route = Route::new(call.agent.caller(), aim, project);
    questions::prepare(&mut route, Effort::Ordinary, project);
    route
}

/// An answer for each call. `None` for one that has no effect in a jail even with no configuration.
pub fn plan(calls: &[Call], measurement: &Measurement) -> Planned<Vec<Option<RoutedAnswer>>> {
    let project = measurement.project;
    let routes_of = |call: &Call| {
        let own = Some(route(call, measurement))
            .filter(|route| call.agent.runs() && route.can_be_tried(project));
        measurement.for_any_annotations(Vec::from_iter(own))
    };
    let routes = Vec::from_iter(calls.iter().map(routes_of));
    schedule::attempts(routes.iter().flatten(), measurement)?;
    // Most calls work, and then need no control.
    let is_unseen =
        |route: &&Route| measurement.observed(route).observation.outcome != Outcome::Effect;
    schedule::controls(routes.iter().flatten().filter(is_unseen), measurement)?;
    let answer = |(call, routes): (&Call, &Vec<Route>)| {
        let is_idle = |route: &Route| {
            is_unseen(&route) && outcome::of_control(route, measurement) == Control::NoEffect
        };
        let is_tried = !call.agent.runs() || !routes.iter().all(is_idle);
        is_tried.then(|| {
            answer::of_agent(
                call.agent,
                &outcome::of_all(routes, measurement),
                Vec::new(),
                project,
            )
        })
    };
    Ok(calls.iter().zip(&routes).map(answer).collect())
}
