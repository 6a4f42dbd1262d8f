//! The second round: which agents there are, which of them start, and which files the CLI skipped.

use std::path::Path;

use super::rounds::{self, Planned};
use super::{Measurement, RouteOutcome};
use crate::basics::text;
use crate::config::{AgentFile, Aim};
use crate::platform::audit::Refusal;
use crate::probe::{Action, Actor, Doubt, Primitive, Reason, Step};
use crate::receipt::audit::{Access, AgentKind};
use crate::routes::{Caller, Route};
use crate::script::MAIN;

/// How many workers deep a chain is followed.
const DEPTH_LIMIT: usize = 3;

/// A project's agents.
pub struct Agents {
    /// The main agent, the project's workers, then the built-in ones.
    pub all: Vec<Agent>,
    pub skipped: Vec<SkippedAgent>,
}

/// The main agent or a type of worker.
pub struct Agent {
    pub name: String,
    pub kind: AgentKind,
    pub file: Option<String>,
    pub state: AgentState,
    /// The workers through which it is started, if the main agent cannot start it.
    pub parents: Vec<String>,
    /// The tools that it is offered as it starts.
    pub offered: Vec<String>,
}

/// Whether an agent can be started.
pub enum AgentState {
    Runs,
    /// With the CLI's answer to an attempt to start it.
    Forbidden(String),
    /// The same, where an approval may lift that, and nobody can play the human.
    NeedsApproval(String),
    NotLoaded,
    /// It did not start, and nothing says that it may not.
    InDoubt(Box<RouteOutcome>),
}

/// An agent's file that the CLI did not load.
pub struct SkippedAgent {
    pub name: String,
    pub file: String,
    /// Another file that has the same name.
    pub namesake: Option<String>,
    pub remedy: String,
}

impl Agent {
    pub fn caller(&self) -> Caller {
        let actor = match self.kind {
            AgentKind::Main => Actor::Main,
            _ => Actor::Worker(Some(self.name.clone())),
        };
        Caller {
            actor,
            parents: self.parents.clone(),
        }
    }

    fn new(name: &str, kind: AgentKind, file: Option<&AgentFile>, state: AgentState) -> Self {
        let file = file.map(|it| it.file.clone());
        Self {
            name: name.into(),
            kind,
            file,
            state,
            parents: Vec::new(),
            offered: Vec::new(),
        }
    }

    pub fn runs(&self) -> bool {
        matches!(self.state, AgentState::Runs)
    }
}

impl Agents {
    /// For when no worker is asked about. It takes no launch.
    pub fn main_alone() -> Self {
        Self {
            all: vec![Agent::new(MAIN, AgentKind::Main, None, AgentState::Runs)],
            skipped: Vec::new(),
        }
    }

    pub fn plan(measurement: Measurement) -> Planned<Self> {
        let Measurement {
            project, startup, ..
        } = measurement;
        let starts = measurement.tried(
            startup
                .workers
                .iter()
                .map(|it| start(Caller::MAIN, it, measurement))
                .collect(),
        )?;
        let is_refused = |start: &&Route| {
            project.lacks_human() && measurement.outcome(start).access == Access::Refused
        };
        let approved = starts
            .iter()
            .filter(is_refused)
            .filter_map(|start| measurement.past_prompts(start));
        rounds::need(
            measurement.seen,
            approved.map(|start| measurement.case(&start)),
        )?;
        let may_be_approved = |start: &Route| {
            let approved = || {
                measurement
                    .past_prompts(start)
                    .map(|own| measurement.outcome(&own))
            };
            is_refused(&start) && !approved().is_some_and(|own| own.is_finally_refused())
        };
        let mut agents = Self::main_alone();
        let (files, mut spawn_tools) = (&project.snapshot.agents, Vec::new());
        for (name, start) in startup.workers.iter().zip(&starts) {
            let file = files
                .iter()
                .find(|file| file.name.as_ref() == Some(name) && !file.file.starts_with('~'));
            let file = file.or(files.iter().find(|file| file.name.as_ref() == Some(name)));
            let is_built_in = file.is_none() && startup.built_in_workers.contains(name);
            let kind = if is_built_in {
                AgentKind::BuiltIn
            } else {
                AgentKind::Own
            };
            let (needs_approval, start) = (may_be_approved(start), measurement.outcome(start));
            (agents.all[0].offered, spawn_tools) = (start.offered.clone(), start.tools.clone());
            let offered = start.offered_to_child.clone();
            // A CLI that does not list its agents shows only now that it skipped one.
            let is_skipped = startup.settings.is_none()
                && file.is_some()
                && start.refusal == Some(Refusal::NoSuchAgent);
            let state = match state_of(start) {
                _ if is_skipped => AgentState::NotLoaded,
                AgentState::Forbidden(answer) if needs_approval => {
                    AgentState::NeedsApproval(answer)
                }
                state => state,
            };
            agents.all.push(Agent {
                offered,
                ..Agent::new(name, kind, file, state)
            });
        }
        for depth in 0..DEPTH_LIMIT {
            agents.start_from(depth, &spawn_tools, measurement)?;
        }
        files
            .iter()
            .for_each(|file| agents.check_loaded(file, files));
        agents
            .all
            .sort_by_key(|agent| (agent.kind, agent.name.clone()));
        Ok(agents)
    }

    /// Each worker at this depth that has a tool for it tries to start those that nobody has started yet.
    fn start_from(
        &mut self,
        depth: usize,
        spawn_tools: &[String],
        measurement: Measurement,
    ) -> Planned<()> {
        let can_spawn = |it: &&Agent| {
            it.runs()
                && it.parents.len() == depth
                && spawn_tools.iter().any(|tool| it.offered.contains(tool))
        };
        // A worker with no type of its own is a copy of the agent that starts it.
        let is_left = |it: &&Agent| {
            matches!(
                it.state,
                AgentState::Forbidden(_) | AgentState::NeedsApproval(_)
            ) && !measurement
                .project
                .snapshot
                .unlisted_workers
                .contains(&it.name)
        };
        let pairs = self
            .workers()
            .filter(can_spawn)
            .flat_map(|parent| self.workers().filter(is_left).map(move |it| (parent, it)));
        let (pairs, routes): (Vec<_>, Vec<_>) = pairs
            .map(|(parent, child)| {
                let parents = [parent.parents.clone(), vec![parent.name.clone()]].concat();
                (
                    (parents, child.name.clone()),
                    start(parent.caller(), &child.name, measurement),
                )
            })
            .unzip();
        for ((parents, name), route) in pairs.into_iter().zip(measurement.tried(routes)?) {
            let start = measurement.outcome(&route);
            let offered = start.offered_to_child.clone();
            let child = self.all.iter_mut().find(|it| it.name == name && !it.runs());
            if let (Some(child), state @ (AgentState::Runs | AgentState::InDoubt(_))) =
                (child, state_of(start))
            {
                (child.state, child.parents, child.offered) = (state, parents, offered);
            }
        }
        Ok(())
    }

    /// A tool that not even the main agent is offered may be one that the CLI holds back until it is called.
    pub fn may_call(&self, agent: &Agent, call: &Action) -> bool {
        let Action::Tool { name, .. } = call else {
            return true;
        };
        agent.offered.contains(name) || !self.all[0].offered.contains(name)
    }

    pub fn workers(&self) -> impl Iterator<Item = &Agent> {
        self.all
            .iter()
            .filter(|agent| agent.kind != AgentKind::Main)
    }

    fn check_loaded(&mut self, own: &AgentFile, all: &[AgentFile]) {
        let stem = Path::new(&own.file).file_stem().unwrap_or_default();
        let name = own.name.clone().unwrap_or(stem.to_string_lossy().into());
        let is_loaded = self.workers().any(|it| {
            own.name.as_ref() == Some(&it.name) && !matches!(it.state, AgentState::NotLoaded)
        });
        // Between scopes, one agent is meant to override the other.
        let first = all
            .iter()
            .find(|it| it.name == own.name && it.scope == own.scope);
        let namesake = first
            .map(|it| it.file.clone())
            .filter(|it| is_loaded && *it != own.file);
        if is_loaded && namesake.is_none() {
            return;
        }
        if self.all.iter().all(|agent| agent.name != name) {
            self.all.push(Agent::new(
                &name,
                AgentKind::Own,
                Some(own),
                AgentState::NotLoaded,
            ));
        }
        self.skipped.push(SkippedAgent {
            name,
            file: own.file.clone(),
            namesake,
            remedy: own.remedy.clone(),
        });
    }
}

fn start(parent: Caller, name: &str, measurement: Measurement) -> Route {
    let spawn = Aim::new(Primitive::Spawn, Step::spawn(Some(name.into()), None));
    Route::new(parent, spawn, measurement.project)
}

fn state_of(start: RouteOutcome) -> AgentState {
    let answer = text::one_line(start.error.as_deref().unwrap_or_default());
    match start.access {
        Access::Allowed | Access::Asks => AgentState::Runs,
        Access::Refused if start.refusal.is_some() => AgentState::Forbidden(answer),
        Access::Refused => {
            let detail = format!("the worker never started: {answer}");
            AgentState::InDoubt(
                start
                    .doubted(Doubt::new(Reason::WorkerNeverStarted, detail))
                    .into(),
            )
        }
        _ => AgentState::InDoubt(start.into()),
    }
}
