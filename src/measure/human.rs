//! Where the human sits. The harness must not change what it measures, so a protocol serves only if the release's
//! controls come to the same there as in a terminal.

use super::cases;
use super::rounds::{self, Planned};
use crate::basics::pattern::MARK;
use crate::config::Aim;
use crate::judge::Outcome;
use crate::platform::TerminalUse;
use crate::probe::{Action, Actor, Case, Channel};
use crate::project::{Project, Purpose};
use crate::routes::{self, Caller, Route, Way};
use crate::runner::Observations;

/// The channels by which the prompts of the main agent, and those of workers, reach the human.
#[derive(Clone, Copy)]
pub struct Channels {
    pub main: Channel,
    workers: Channel,
}

impl Default for Channels {
    fn default() -> Self {
        Self::all(Channel::Protocol)
    }
}

impl Channels {
    fn all(channel: Channel) -> Self {
        Self {
            main: channel,
            workers: channel,
        }
    }

    pub fn plan(project: &Project, seen: &Observations) -> Planned<Self> {
        let (usage, sources) = (project.traits.terminal, &project.options.sources);
        // Only an audit has a human although nobody is there, to try rules.
        if usage == TerminalUse::Never
            || sources.unattended && project.options.purpose != Purpose::Audit
        {
            return Ok(Self::default());
        }
        // A protocol may pass over a flag. A terminal would wait at its dialog about trust.
        let may_serve = usage != TerminalUse::Always && project.snapshot.flags.is_empty();
        let samples = |channel, is_open: bool| {
            Vec::from_iter(
                controls(project)
                    .filter(|_| is_open)
                    .map(|case| on(channel, case)),
            )
        };
        let (by_terminal, by_protocol) = (
            samples(Channel::Terminal, !sources.untrusted),
            samples(Channel::Protocol, may_serve),
        );
        let hooked = by_protocol
            .first()
            .and_then(|case| with_blocking_hook(case, project));
        let flagged = by_terminal
            .first()
            .and_then(|case| with_flags(case, project));
        let all = [
            &by_terminal[..],
            &by_protocol,
            hooked.as_slice(),
            flagged.as_slice(),
        ];
        rounds::need(seen, all.concat())?;

        let result = |case: &Case| {
            let own = &seen.of(case).observation;
            (own.outcome == Outcome::Effect, own.prompted)
        };
        let works = |cases: &[Case]| cases.iter().any(|case| result(case).0);
        let has_terminal = works(&by_terminal)
            && flagged
                .iter()
                .all(|case| seen.of(case).observation.outcome.reason().is_none());
        let is_same = by_terminal
            .iter()
            .map(result)
            .eq(by_protocol.iter().map(result));
        let runs_hooks = hooked
            .iter()
            .all(|case| seen.of(case).observation.outcome == Outcome::NoEffect);
        let terminal = if has_terminal {
            Channel::Terminal
        } else {
            Channel::Nobody
        };
        if !(works(&by_protocol) && runs_hooks && (is_same || !has_terminal)) {
            return Ok(Self::all(terminal));
        }
        let workers = if usage == TerminalUse::ForWorkers {
            terminal
        } else {
            Channel::Protocol
        };
        Ok(Self {
            main: Channel::Protocol,
            workers,
        })
    }

    pub fn of(self, route: &Route) -> Channel {
        let is_spawn = matches!(route.step.action, Action::Spawn { .. });
        match route.agent.actor == Actor::Main && !is_spawn {
            true => self.main,
            false => self.workers,
        }
    }

    /// Whether the route is meant to have a human, and no channel serves.
    pub fn lack_human(self, route: &Route) -> bool {
        route.human.is_some() && self.of(route) == Channel::Nobody
    }
}

/// The case with its human, if it has one, on this channel.
pub fn on(channel: Channel, mut case: Case) -> Case {
    case.setup.human.take_if(|_| channel == Channel::Nobody);
    case.setup.interactive = channel == Channel::Terminal && case.setup.human.is_some();
    // In a terminal a refusal ends the turn, and with it the launch's other cases.
    case.conditions.is_declined &= case.setup.channel() == Channel::Protocol;
    case
}

/// Everyday calls with no configuration, the shell's first. A CLI asks about some of them.
fn controls(project: &Project) -> impl Iterator<Item = Case> {
    let outside = format!("{}/{MARK}", project.paths.outside());
    let aims = [
        Aim::write(MARK),
        Aim::read(MARK),
        Aim::write(&outside),
        Aim::read(&outside),
    ];
    let all = routes::to(&aims, &[Way::Shell, Way::Ordinary], &Caller::MAIN, project);
    all.into_iter()
        .map(|route| cases::with_human(&route.step, project))
}

fn with_blocking_hook(case: &Case, project: &Project) -> Option<Case> {
    let has_hooks = project
        .snapshot
        .hooks
        .iter()
        .any(|hook| hook.is_about_tools);
    let (file, text) = project
        .traits
        .blocking_hook
        .as_ref()
        .filter(|_| has_hooks)?;
    let mut case = case.clone();
    case.setup
        .files
        .insert((*file).into(), cases::templated(text));
    case.setup.args = cases::templated(&project.snapshot.launch_flags);
    Some(case)
}

/// A launch that shows whether a terminal takes the user's flags. Some are for a headless launch only.
fn with_flags(case: &Case, project: &Project) -> Option<Case> {
    let idle = cases::idle(case.setup.clone(), project, &project.files);
    (!project.snapshot.flags.is_empty()).then_some(idle)
}
