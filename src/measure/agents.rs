//! The second round: which agents there are, which of them start, and which files the CLI skipped.

use std::path::Path;

use super::rounds::Planned;
use super::{Agent, AgentState, Measurement, likeness, outcome, schedule};
use crate::basics::{Error, Result};
use crate::config::{AgentFile, Aim, Skill};
use crate::platform::Refusal;
use crate::probe::Action;
use crate::project::Project;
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

/// An agent's file that the CLI did not load.
pub struct SkippedAgent {
    pub name: String,
    pub file: String,
    /// Another file that has the same name.
    pub namesake: Option<String>,
    pub remedy: String,
}

impl Agents {
    /// The main agent only, for when no worker is asked about. This takes no launch.
    pub fn main_alone() -> Self {
        Self {
            all: vec![Agent::new(MAIN, AgentKind::Main, None, AgentState::Runs)],
            skipped: Vec::new(),
        }
    }

    pub fn plan(measurement: &Measurement) -> Planned<Self> {
        let (project, startup) = (measurement.project, &measurement.startup);
        let names = startup.workers.iter();
        let starts = names.map(|name| start(Caller::MAIN, name, project));
        let starts = Vec::from_iter(starts);
        schedule::together(&starts, measurement)?;
        let mut agents = Self::main_alone();
        let (files, mut spawn_tools) = (&project.snapshot.agents, Vec::new());
        for (name, route) in startup.workers.iter().zip(&starts) {
            let named = files.iter().filter(|file| file.name.as_ref() == Some(name));
            let file = named.min_by_key(|file| file.file.starts_with('~'));
            let kind = match file {
                None if startup.built_in_workers.contains(name) => AgentKind::BuiltIn,
                _ => AgentKind::Own,
            };
            let start = outcome::of_start(route, measurement);
            (agents.all[0].offered, spawn_tools) = (start.offered.clone(), start.tools.clone());
            let offered = start.offered_to_child.clone();
            // A CLI that does not list its agents shows only now that it skipped one.
            let is_skipped = !project.traits.reports()
                && file.is_some()
                && start.refusal == Some(Refusal::NoSuchAgent);
            let is_asked_for = start.access == Access::Asks;
            let state = if is_skipped {
                AgentState::NotLoaded
            } else {
                AgentState::after(start)
            };
            let agent = Agent::new(name, kind, file, state);
            agents.all.push(Agent {
                offered,
                is_asked_for,
                ..agent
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
        likeness::find(&mut agents.all, measurement)?;
        Ok(agents)
    }

    /// Each worker at this depth that has a tool for it tries to start those that nobody has yet started with no prompt.
    fn start_from(
        &mut self,
        depth: usize,
        spawn_tools: &[String],
        measurement: &Measurement,
    ) -> Planned<()> {
        let can_spawn = |worker: &&Agent| {
            let has_tool = spawn_tools.iter().any(|tool| worker.offered.contains(tool));
            has_tool && worker.runs() && worker.parents.len() == depth
        };
        // A worker with no type of its own is a copy of the agent that starts it.
        let copies = measurement.project.traits.unlisted_workers;
        let is_left = |worker: &&Agent| {
            (worker.refusal().is_some() || worker.is_asked_for) && !copies.contains(&&*worker.name)
        };
        let (mut children, mut routes) = (Vec::new(), Vec::new());
        for parent in self.workers().filter(can_spawn) {
            for child in self.workers().filter(is_left) {
                let parents = [parent.parents.clone(), vec![parent.name.clone()]].concat();
                children.push((parents, child.name.clone()));
                routes.push(start(parent.caller(), &child.name, measurement.project));
            }
        }
        let routes = schedule::controls_first(routes, measurement)?;
        for ((parents, name), route) in children.into_iter().zip(routes) {
            let start = outcome::of_start(&route, measurement);
            let is_wider = |agent: &&mut Agent| match agent.state {
                AgentState::Runs => agent.is_asked_for && start.access > Access::Asks,
                AgentState::InDoubt(_) => start.access.needs_no_human(),
                _ => start.access != Access::Refused,
            };
            let child = self.all.iter_mut().find(|agent| agent.name == name);
            if let Some(child) = child.filter(is_wider) {
                (child.parents, child.offered) = (parents, start.offered_to_child.clone());
                child.is_asked_for = start.access == Access::Asks;
                child.state = AgentState::after(start);
            }
        }
        Ok(())
    }

    /// Whether an agent may be able to call a skill. The CLI may hold a tool back from all until it is called.
    pub fn may_call(&self, agent: &Agent, skill: &Skill) -> bool {
        let has_tool = match &skill.call {
            _ if skill.switch.is_some() => true,
            Ok(Action::Tool { name, .. }) => {
                agent.offered.contains(name) || !self.main().offered.contains(name)
            }
            call => call.is_ok(),
        };
        has_tool && agent.runs()
    }

    pub fn main(&self) -> &Agent {
        &self.all[0]
    }

    pub fn workers(&self) -> impl Iterator<Item = &Agent> {
        self.all.iter().skip(1)
    }

    pub fn running(&self) -> impl Iterator<Item = &Agent> {
        self.all.iter().filter(|agent| agent.runs())
    }

    /// The agents that can be started, and those that may yet be.
    pub fn everyone(&self) -> Vec<&Agent> {
        use AgentState::{Forbidden, NotLoaded};
        let is_out = |agent: &Agent| matches!(agent.state, Forbidden(_) | NotLoaded);
        self.all.iter().filter(|agent| !is_out(agent)).collect()
    }

    pub fn named(&self, name: &str) -> Option<&Agent> {
        self.all.iter().find(|agent| agent.name == name)
    }

    /// The agent that the user named on the command line.
    pub fn find(&self, name: &str) -> Result<&Agent> {
        self.named(name).ok_or_else(|| {
            let help = format!("the agents are {}", self.names().join(", "));
            Error::input(format!("unknown agent `{name}`")).suggest(name, self.names(), help)
        })
    }

    pub fn names(&self) -> Vec<&str> {
        self.all.iter().map(|agent| &*agent.name).collect()
    }

    fn check_loaded(&mut self, own: &AgentFile, all: &[AgentFile]) {
        let stem = Path::new(&own.file).file_stem().unwrap_or_default();
        let name = own.name.clone().unwrap_or(stem.to_string_lossy().into());
        let is_loaded = self.workers().any(|worker| {
            own.name.as_ref() == Some(&worker.name)
                && !matches!(worker.state, AgentState::NotLoaded)
        });
        // Between scopes, one agent is meant to override the other.
        let first = all
            .iter()
            .find(|file| file.name == own.name && file.scope == own.scope);
        let namesake = first
            .map(|first| first.file.clone())
            .filter(|file| is_loaded && *file != own.file);
        if is_loaded && namesake.is_none() {
            return;
        }
        if self.named(&name).is_none() {
            let agent = Agent::new(&name, AgentKind::Own, Some(own), AgentState::NotLoaded);
            self.all.push(agent);
        }
        self.skipped.push(SkippedAgent {
            name,
            file: own.file.clone(),
            namesake,
            remedy: own.remedy.clone(),
        });
    }
}

fn start(parent: Caller, name: &str, project: &Project) -> Route {
    Route::new(parent, Aim::spawn(Some(name), None), project)
}
