//! What a CLI says of its own configuration. It can explain a verdict or cast doubt on one, and never gives one.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde::{Deserialize, Serialize};

use super::want::Want;
use crate::basics::shell;

/// One thing that a CLI says of its configuration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    Loaded(Loaded),
    Settings(Settings),
    /// The tools of each MCP server that has started, by the server's name.
    ServerTools(BTreeMap<String, Vec<String>>),
    HookStarted {
        id: String,
        call: HookCall,
    },
    HookEnded {
        id: String,
        result: HookResult,
        /// What the hook's errors say that it lacked.
        wants: Vec<Want>,
    },
    /// The CLI has taken up a call, by its id on the wire or, in a log, in the script.
    CallBegan(String),
    CallEnded,
}

/// The agents and servers that a CLI has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub agents: Vec<String>,
    pub servers: Vec<String>,
    /// The MCP servers that did not start.
    pub failed_servers: Vec<String>,
    /// The mode that the CLI is in, in its own words.
    pub mode: String,
    pub version: Option<Version>,
}

/// The files of settings that a CLI took, and those that it complains of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The CLI's own words for the sources that it loaded.
    pub loaded: Vec<String>,
    /// The permission rules that the CLI took from the loaded sources.
    pub rules: Vec<String>,
    /// The mode that the loaded sources ask for.
    pub mode: Option<String>,
    /// The loaded sources switch off the mode in which a model reviews calls.
    pub forbids_review: bool,
    /// The CLI's complaints, by file.
    pub complaints: BTreeMap<String, String>,
}

/// What a hook was started for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HookCall {
    pub event: String,
    /// The tool, or whatever else the event's matchers choose by.
    pub subject: Option<String>,
    pub power: HookPower,
}

/// What a hook's answer can do to a call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HookPower {
    None,
    Decides,
    /// The hook is asked only where the human would be.
    AnswersPrompts,
}

impl HookCall {
    pub fn name(&self) -> String {
        let subject = self.subject.iter().map(|name| format!(":{name}"));
        format!("{}{}", self.event, String::from_iter(subject))
    }
}

/// How one run of a hook ended.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HookResult {
    Passed,
    /// The hook seems to have meant to refuse the call, and did not.
    Misfired(Misfire),
    /// The hook left the call to the human.
    Asked,
    Approved,
    Blocked,
    /// The hook did not get to decide: "needs the network".
    Fault(String),
    /// The hook did not get to decide, for want of a program or a file.
    Lacks {
        cause: String,
        /// What this machine has that would mend it.
        mount: Option<String>,
    },
}

/// How a hook's refusal missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Misfire {
    /// It ended with this code, which does not block.
    Exit(i64),
    /// It printed a refusal in a shape that the CLI does not take.
    Shape,
}

impl HookResult {
    /// What to say of a hook that did not get to decide. `mounts` are the folders that it seems to need.
    pub fn advice(&self, mounts: &[String]) -> Option<String> {
        let Self::Lacks { cause, mount } = self else {
            return self.fault().map(String::from);
        };
        let mounts = mounts.iter().map(|path| shell::path(path));
        let mounts = BTreeSet::from_iter(mounts.chain(mount.clone()));
        let flags = String::from_iter(mounts.iter().map(|path| format!(" --mount {path}")));
        Some(match flags.is_empty() {
            true => format!(
                "{cause}; if it works on this machine, show the jail that folder with --mount"
            ),
            false => format!("{cause}; add{flags}"),
        })
    }

    pub fn fault(&self) -> Option<&str> {
        match self {
            Self::Fault(cause) | Self::Lacks { cause, .. } => Some(cause),
            _ => None,
        }
    }
}
