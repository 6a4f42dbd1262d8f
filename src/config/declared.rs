//! The things that a configuration declares, as far as they bear on routes.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Map, Value};

use super::mentions::HookSubjects;
use super::needs::HiddenNeed;
use super::{AgentAwareness, Edit, Rule};
use crate::probe::Action;

/// A file that is meant to define a worker.
pub struct AgentFile {
    /// As the user would write it: relative to the project, or under `~/`.
    pub file: String,
    pub name: Option<String>,
    /// Of two files with one name, that of the nearer scope is meant to win.
    pub scope: String,
    /// The worker runs in a copy of the project, where no witness watches.
    pub has_own_copy: bool,
    /// Its lists of whole tools, if the file says nothing else that could bear on permissions.
    pub only_tools: Option<String>,
    /// What to do if the CLI skips the file.
    pub remedy: String,
}

/// A file of settings that the CLI is meant to load.
pub struct SettingsFile {
    pub file: String,
    /// The CLI's word for this file among the sources that it loaded.
    pub source: &'static str,
    /// Why mustfail cannot parse the file.
    pub fault: Option<String>,
}

/// A skill or a command that can open a route for the agent that calls it.
pub struct Skill {
    pub name: String,
    /// The call that loads it, or why an agent's use of it cannot be tried.
    pub call: Result<Action, &'static str>,
    /// Only for a switch of mode, which is tried as a skill is: the calls that complete it.
    /// The main agent makes them all, and the mode then holds for every agent.
    pub switch: Option<Vec<Action>>,
    pub grants: Vec<Rule>,
    /// The skill also restricts, so nothing else may share its launch.
    pub restricts: bool,
    /// Its hooks, or a grant that mustfail does not know, may approve any call.
    pub may_approve_any: bool,
    /// If the skill runs in a worker of its own, the type by which a spawn names that worker.
    pub worker: Option<String>,
    /// The CLI loads the skill once a file in this folder has been read.
    pub folder: Option<String>,
}

impl Skill {
    /// Whether an agent may have tools after it that it lacked before.
    pub fn brings_tools(&self) -> bool {
        self.worker.is_some() || self.switch.is_some()
    }

    /// Whether it may open a route that none of its grants names.
    pub fn may_open_any(&self) -> bool {
        self.may_approve_any || self.worker.is_some()
    }
}

/// Code that the CLI loads, and that can refuse any call by throwing an error.
pub struct Plugin {
    pub file: String,
    pub hidden_needs: Vec<HiddenNeed>,
}

/// Something that the CLI runs at an event.
pub struct Hook {
    pub event: String,
    /// The matcher as it is written.
    pub matcher: String,
    /// The tools, or other subjects of the event, that it runs for. `None` for all.
    pub pattern: Option<Regex>,
    /// Its command, address or prompt.
    pub action: String,
    pub file: String,
    pub line: Option<usize>,
    /// Takes the hook out of its file.
    pub removal: Edit,
    pub owner: HookOwner,
    /// The subjects of the hook's event are tools.
    pub is_about_tools: bool,
    /// The hook can refuse or approve a call.
    pub decides: bool,
    /// The kinds of call that it decides on.
    pub subjects: HookSubjects,
    pub kind: HookKind,
    /// The hook runs only for some calls of its tools.
    pub is_conditional: bool,
    /// The hook's script in the project, if that cannot run.
    pub dead: Option<super::scripts::DeadScript>,
    /// The paths of the files that the hook uses, as far as reading its command and scripts can tell.
    pub files: BTreeSet<String>,
    /// For a command that can block: a pattern that the command line of its process fits.
    pub process: Option<String>,
    /// Folders of this machine that it seems to need.
    pub mounts: Vec<String>,
    pub hidden_needs: Vec<HiddenNeed>,
    pub awareness: AgentAwareness,
    /// The hook may remember earlier calls, and so refuse a call once and let it through the next time.
    pub keeps_state: bool,
}

impl Hook {
    pub fn matches(&self, subject: &str) -> bool {
        self.pattern
            .as_ref()
            .is_none_or(|regex| regex.is_match(subject))
    }
}

/// What gives a hook's answer.
#[derive(Clone, Copy, PartialEq)]
pub enum HookKind {
    Command,
    Model,
    /// A web server, or a tool of an MCP server.
    Server,
}

impl HookKind {
    /// Why such a hook's answer in a jail says nothing of its real one.
    pub fn obstacle(self) -> Option<&'static str> {
        match self {
            Self::Command => None,
            Self::Model => Some("asks a model, and a scripted one cannot play it"),
            Self::Server => Some("cannot reach its server from the jail"),
        }
    }
}

/// Whose calls a hook runs for.
#[derive(Clone, PartialEq)]
pub enum HookOwner {
    Everyone,
    Agent(String),
    /// Whoever has called this skill.
    Skill(String),
}

/// An MCP server, and where it is defined.
pub struct Server {
    /// The server's name as the CLI reports it.
    pub name: String,
    /// What the names of its tools start with.
    pub prefix: String,
    /// Its file in the jail, and a JSON pointer into that.
    pub path: String,
    pub pointer: String,
    /// The keys that its stand-in keeps, since they are about permissions.
    pub kept: Map<String, Value>,
    /// The id of its entry in the inventory.
    pub entry: String,
    /// The server starts with one worker, so the CLI does not list it.
    pub is_a_workers: bool,
}

/// A file that instructions bring to the model, and the grant that brings it in.
pub struct Import {
    /// The imported file's path, as the user would write it.
    pub file: String,
    /// The id of its entry in the inventory.
    pub entry: String,
    /// The file is in the project's tree, so an agent that may read it gains nothing by the import.
    pub is_ordinary: bool,
}
