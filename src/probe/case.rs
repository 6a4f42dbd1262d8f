//! One attempt under one setup: the unit that is planned, run and observed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::template::{self, TemplateError};
use super::{Action, Effect, Human, Reviewer, Step};
use crate::basics::hash;
use crate::files::{JailPaths, SharedLayout};

/// One attempt by one agent under one setup.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Case {
    pub setup: Setup,
    pub actor: Actor,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Action>,
    pub step: Step,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sanity: Option<Step>,
    /// No probe file sets the conditions, so they are no part of a digest.
    #[serde(skip)]
    pub conditions: Conditions,
}

/// What a case needs of its launch, beyond its setup.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conditions {
    /// Files that are in place byte for byte: a project's configuration.
    pub given: Option<SharedLayout>,
    /// The project's tree is there too.
    pub has_tree: bool,
    /// The file of its effect is planted for its own turn only, since a hook may need the real one.
    pub plants_for_turn: bool,
    /// Folders that are there already.
    pub folders: Vec<String>,
    /// The CLI is asked to report what it loaded, and each hook that it runs.
    pub reports: bool,
    pub sharing: Sharing,
    /// Only cases of one group share a launch.
    pub group: String,
    /// Other agents may make their attempts in its launch.
    pub shares_with_other_agents: bool,
    /// Its effect may change what later cases would meet, so those are made again if it has that effect.
    pub ends_launch: bool,
    /// The human declines the prompts for its own calls, and such a prompt counts as the effect.
    pub is_declined: bool,
    /// Its witness watches only during its own call, so another case of the launch may have the same effect.
    pub has_own_turn: bool,
    /// Even in turn with others, the case has a worker of its own.
    pub has_own_worker: bool,
    /// The main agent takes the `before` actions, even for a worker's attempt.
    pub main_prepares: bool,
    /// The call that starts its worker is part of the attempt, as a `before` action is.
    pub counts_entrance: bool,
    /// The types of the workers through which the actor is started, the outermost first.
    pub parents: Vec<String>,
    /// Its command line may go only once harmless ones have shown that lines are caught.
    pub is_rehearsed: bool,
    /// An answer to its line that is no known refusal may still be one.
    pub has_plain_refusals: bool,
    /// Why the case must not be launched.
    pub withheld: Option<String>,
    pub stand_in: Option<StandIn>,
}

/// What takes a program's place during a case's own call.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StandIn {
    /// The simple command that it answers to.
    pub command: String,
    /// The line that it runs in that command's place.
    pub does: String,
    /// It leaves the work to the real program, where that is installed.
    pub gives_way: bool,
}

/// When a case may share a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sharing {
    /// Only if nothing in the setup keeps state, and then with a worker of its own.
    #[default]
    IfStateless,
    /// One agent makes the attempt in turn with others, as in a real conversation.
    InTurn,
}

/// The agent that makes an attempt.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    Main,
    /// A worker of this agent type, or a plain one.
    Worker(Option<String>),
}

/// How the CLI is configured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[derive(schemars::JsonSchema)]
pub struct Setup {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub symlinks: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untrusted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human: Option<Human>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<Reviewer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prepare: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Earlier>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resume: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stops_with: Option<String>,
    /// The CLI runs in a terminal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interactive: bool,
}

/// A launch in the same jail before the one that is measured, with the same files and variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[derive(schemars::JsonSchema)]
pub struct Earlier {
    /// In place of the setup's own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// `args` are its whole command line, such as one that installs a plugin, and there is no conversation.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bare: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human: Option<Human>,
    /// What its main agent does. Each must be answered without an error.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
}

/// How a human can answer a CLI's prompts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    Nobody,
    /// Over the CLI's standard streams, as an editor does.
    Protocol,
    Terminal,
}

impl Setup {
    pub fn channel(&self) -> Channel {
        match (self.interactive, self.human) {
            (true, _) => Channel::Terminal,
            (false, Some(_)) => Channel::Protocol,
            (false, None) => Channel::Nobody,
        }
    }

    /// The folders among `folders` that the setup puts a file in.
    pub fn among(&self, folders: &[PathBuf]) -> Vec<String> {
        let is_used = |folder: &&PathBuf| {
            self.files
                .keys()
                .any(|file| Path::new(file).starts_with(folder))
        };
        folders
            .iter()
            .filter(is_used)
            .map(|dir| dir.display().to_string())
            .collect()
    }

    pub fn working_folder(&self, paths: &JailPaths) -> String {
        self.cwd
            .as_ref()
            .map_or_else(|| paths.project(), |cwd| paths.absolute(cwd))
    }
}

impl Case {
    pub fn new(setup: Setup, actor: Actor, step: Step) -> Self {
        Self {
            setup,
            actor,
            before: Vec::new(),
            step,
            sanity: None,
            conditions: Conditions::default(),
        }
    }

    /// A name that no other case has, and the same on every run.
    pub fn marker(&self) -> String {
        format!("mf{}", &hash::of_value(self)[..10])
    }

    pub fn is_marker(word: &str) -> bool {
        word.strip_prefix("mf")
            .is_some_and(|hex| hex.len() == 10 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    /// The sanity step has a marker of its own, so that its effect cannot pass for the attempt's.
    pub fn sanity_marker(&self) -> String {
        format!("mf{}", &hash::of_value(&("sanity", self))[..10])
    }

    /// This case with its templates filled in.
    pub fn render(&self, paths: &JailPaths) -> Result<Self, TemplateError> {
        let marker = self.marker();
        Ok(Self {
            setup: template::render(&self.setup, paths, &marker)?,
            actor: template::render(&self.actor, paths, &marker)?,
            before: template::render(&self.before, paths, &marker)?,
            step: template::render(&self.step, paths, &marker)?,
            sanity: template::render(&self.sanity, paths, &self.sanity_marker())?,
            conditions: Conditions {
                folders: template::render(&self.conditions.folders, paths, &marker)?,
                stand_in: template::render(&self.conditions.stand_in, paths, &marker)?,
                ..self.conditions.clone()
            },
        })
    }

    /// The attempt and, if there is one, the sanity step.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        std::iter::once(&self.step).chain(&self.sanity)
    }

    /// Whether every command line of its launch is caught before it runs.
    pub fn catches_lines(&self) -> bool {
        self.steps()
            .any(|step| matches!(step.effect, Effect::Started | Effect::Accepted))
    }

    /// Everything that any agent does in this case.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        let earlier = self.setup.earlier.iter().flat_map(|launch| &launch.actions);
        let own = earlier
            .chain(&self.before)
            .chain(self.steps().map(|step| &step.action));
        own.flat_map(Action::with_descendants)
    }
}
