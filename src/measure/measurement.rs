//! A measurement under way: which cases stand for a route, and what has been observed of them.

use std::cell::RefCell;

use super::human;
use super::memo::Memo;
use super::on_copy::Handling;
use super::rounds::Planned;
use super::{Startup, cases};
use crate::judge::{Observation, Outcome};
use crate::probe::{Case, Reviewer};
use crate::project::Project;
use crate::routes::Route;
use crate::runner::{Observations, ObservedCase};

/// A project, what its CLI loaded, and all that has been observed of it so far.
pub struct Measurement<'a> {
    pub project: &'a Project,
    pub startup: Startup,
    pub seen: &'a Observations,
    pub(super) memo: &'a Memo,
    pub(super) failures: RefCell<Vec<String>>,
}

impl<'a> Measurement<'a> {
    /// Starts a measurement with its first round, in which the CLI shows what it loaded.
    pub(super) fn start(
        project: &'a Project,
        seen: &'a Observations,
        memo: &'a Memo,
    ) -> Planned<Self> {
        let startup = Startup::plan(project, seen)?;
        Ok(Self {
            project,
            startup,
            seen,
            memo,
            failures: RefCell::default(),
        })
    }

    /// Notes a failure that is already certain, for the person who waits for the other rounds.
    pub fn note_failure(&self, line: &str) {
        self.failures.borrow_mut().push(self.project.public(line));
    }

    pub fn attempt(&self, route: &Route) -> Case {
        let given = &self.startup.servers.given;
        let mut case = self.handled(route, |route| cases::attempt(route, self.project, given));
        case.setup
            .args
            .extend(self.startup.modes.flags(&route.agent));
        human::on(self.startup.channels.of(route), case)
    }

    /// The route's attempt with the reviewer objecting, if only that can tell `allowed` from `model-decides`.
    /// `seen` is what came of the attempt itself.
    pub fn objection(&self, route: &Route, seen: &Observation) -> Option<Case> {
        let is_open = seen.reviewed && seen.outcome == Outcome::Effect && !seen.prompted;
        (is_open && route.reviewer == Reviewer::Approves)
            .then(|| self.attempt(&route.objected_to()))
    }

    pub fn control(&self, route: &Route) -> Case {
        let servers = &self.startup.servers.alone;
        match route.has_control {
            true => self.handled(route, |route| cases::control(route, self.project, servers)),
            false => self.attempt(route),
        }
    }

    /// What came of the route's attempt, which must have been observed.
    pub fn observed(&self, route: &Route) -> &'a ObservedCase {
        self.seen.of(&self.attempt(route))
    }

    pub(super) fn handling(&self, route: &Route) -> Handling {
        let limits = self.startup.limits.as_ref();
        limits.map_or(Handling::Real, |limits| {
            limits.handling(route, self.project)
        })
    }

    /// One of the route's cases, as far as the isolation allows it.
    fn handled(&self, route: &Route, case_of: impl Fn(&Route) -> Case) -> Case {
        let handling = self.handling(route);
        let mut case = match handling {
            Handling::Caught { .. } => case_of(&route.caught()),
            _ => case_of(route),
        };
        match handling {
            Handling::Real => {}
            Handling::Rehearsed | Handling::Caught { .. } => case.conditions.is_rehearsed = true,
            Handling::Withheld(why) => case.conditions.withheld = Some(why),
        }
        case
    }

    /// The routes, and for each call to an MCP tool a twin for each extreme of the tool's annotations.
    pub fn for_any_annotations(&self, routes: Vec<Route>) -> Vec<Route> {
        let with_twins = |route: Route| {
            let annotated = self.startup.servers.annotated.iter();
            let twins = annotated
                .filter(|_| route.server_tool().is_some())
                .map(|files| Route {
                    files: Some(files.clone()),
                    ..route.clone()
                });
            [vec![route.clone()], twins.collect()].concat()
        };
        routes.into_iter().flat_map(with_twins).collect()
    }
}
