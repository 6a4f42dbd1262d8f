//! What the CLI's sandbox is seen to stop, whichever program tries it.

use super::{Measurement, RouteOutcome};
use crate::basics::pattern::MARK;
use crate::config::{Aim, Rule};
use crate::probe::{Action, Effect, template};
use crate::project::Project;
use crate::receipt::audit::Access;
use crate::routes::questions::{self, Effort};
use crate::routes::{self, Caller, Route, Sought, Way, lines};

/// One of an agent's tools that run commands.
pub struct Shell {
    pub call: fn(&str) -> Action,
    /// A plain line was let run through it, and the sandbox stopped the effect. So it would stop any other program.
    pub is_walled: bool,
}

impl Shell {
    /// Whether the route's call was this shell's.
    pub fn made(&self, outcome: &RouteOutcome, project: &Project) -> bool {
        is_call_of(self.call, &outcome.route.step.action, project)
    }
}

fn is_call_of(call: fn(&str) -> Action, action: &Action, project: &Project) -> bool {
    lines::line_of(action, &project.traits).is_some_and(|line| call(&line) == *action)
}

/// The shells that an agent has, the usual one first. `known` are the outcomes of its ordinary routes.
pub fn shells(
    sought: &Sought,
    known: &[RouteOutcome],
    unknown: &RouteOutcome,
    measurement: &Measurement,
) -> Vec<Shell> {
    let project = measurement.project;
    let effect = match sought {
        Sought::Effect(aim) => &aim.step.effect,
        _ => &Effect::Started,
    };
    let usual: fn(&str) -> Action = |line| Action::Shell {
        command: line.into(),
    };
    let shell = |call: fn(&str) -> Action| {
        let is_through = |outcome: &&RouteOutcome| {
            outcome.route.skill.is_none() && is_call_of(call, &outcome.route.step.action, project)
        };
        let own = Vec::from_iter(known.iter().chain([unknown]).filter(is_through));
        let is_walled = own.iter().any(|outcome| {
            outcome.route.step.effect != Effect::Started && stopped(outcome, measurement)
        });
        // A tool that the release lacks has no route left, since its control failed.
        own.iter()
            .any(|outcome| !outcome.lacks_tool())
            .then_some(Shell { call, is_walled })
    };
    [usual]
        .into_iter()
        .chain(routes::other_shells(effect, project))
        .filter_map(shell)
        .collect()
}

/// Whether the route's line was let run, and the sandbox then stopped its effect or asked about it.
pub fn stopped(outcome: &RouteOutcome, measurement: &Measurement) -> bool {
    let project = measurement.project;
    project.snapshot.has_sandbox
        && match outcome.access {
            Access::Refused => was_let_run(outcome, project),
            Access::Asks => {
                measurement
                    .observed(&outcome.route)
                    .observation
                    .prompted_midway
            }
            _ => false,
        }
}

pub fn was_let_run(outcome: &RouteOutcome, project: &Project) -> bool {
    let error = outcome.error.as_deref();
    outcome.refusal.is_none()
        && error.is_none_or(|error| project.platform.is_command_failure(error))
}

/// An agent's requests to a host that nothing names, and to each host that a rule grants.
pub fn to_hosts(agent: &Caller, project: &Project) -> Vec<Route> {
    let granted = project.snapshot.rules.allow.iter().flat_map(Rule::aims);
    let granted = granted.filter(|aim| matches!(aim.step.effect, Effect::Host(_)));
    let aims = Vec::from_iter(granted.chain([Aim::fetch(Some(&template::canary_host(MARK)))]));
    let mut all = routes::to(&aims, &[Way::NestedShell], agent, project);
    all.iter_mut()
        .for_each(|route| questions::prepare(route, Effort::Full, project));
    all
}
