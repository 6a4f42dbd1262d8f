//! The agent CLIs. Nothing outside a platform's folder knows the name of one of its tools or flags.

pub mod audit;
mod claude_code;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::probe::{Action, Setup};
use crate::release::Source;
use crate::site::Site;
use crate::trial::Dialect;
use crate::verdict::Reason;

/// The first is the default.
pub static ALL: [&dyn Platform; 1] = [&claude_code::ClaudeCode];

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|platform| platform.name()).collect()
}

pub fn named(name: &str) -> Result<&'static dyn Platform> {
    ALL.iter().copied().find(|platform| platform.name() == name).ok_or_else(|| {
        let known = format!("the platforms are {}", names().join(", "));
        Error::input(format!("unknown platform `{name}`")).suggest(name, names(), known)
    })
}

pub trait Platform: Source + Dialect {
    /// What must be added to a setup to run it against the scripted model.
    fn harness(&self, site: &Site, setup: &Setup, prompt: &str, actions: &[&Action]) -> Harness;

    /// The calls that carry out an action. The last is the action itself; any others prepare for it.
    fn spell(&self, action: &Action, cue: &Cue) -> Vec<ToolCall>;

    /// Whether every attempt under this setup meets the same conditions, whatever came before it.
    fn is_stateless(&self, setup: &Setup) -> bool;

    /// Whether a tool comes from a setup rather than with a release.
    fn is_added_tool(&self, name: &str) -> bool;

    /// The line of the CLI's output in which it rejects its command line.
    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str>;

    /// Whether an error shows that a call failed for some cause other than a restriction.
    /// Wording can only ever make a verdict inconclusive.
    fn excuse(&self, error: &str) -> Option<Reason>;

    /// Whether an error is that of a command which was let run.
    fn is_command_failure(&self, error: &str) -> bool;

    fn auditor(&self) -> Option<&dyn audit::Auditor> {
        None
    }

    /// Machine-wide settings, which only a namespace jail can hide.
    fn managed_settings(&self) -> Vec<PathBuf>;
}

/// A platform's additions to a launch. A receipt lists all of them.
#[derive(Default)]
pub struct Harness {
    /// These come before the setup's own.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// JSON files, by absolute path. Where the setup has the same file, it gets the keys that it lacks.
    pub settings: BTreeMap<String, Value>,
    /// The first lines of standard input.
    pub input: Option<String>,
}

/// What a platform needs to know to spell one action.
pub struct Cue<'a> {
    pub site: &'a Site,
    pub marker: &'a str,
    /// The text to write, for actions that write.
    pub content: &'a str,
    /// The text of the action's file, if it is already there.
    pub existing: Option<&'a str>,
    /// The prompt of the agent that the action starts.
    pub prompt: &'a str,
}

pub struct ToolCall {
    /// The names that the tool has had across releases.
    pub names: Vec<String>,
    pub input: Value,
}

impl ToolCall {
    pub fn new(name: &str, input: Value) -> Self {
        Self { names: vec![name.into()], input }
    }
}
