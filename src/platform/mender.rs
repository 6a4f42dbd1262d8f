//! What `fix` needs from a platform: its words for rules and switches, and where they go.

use serde_json::Value;

use crate::basics::pattern::MARK;
use crate::config::{Decision, Edit, Entry, Rewriter, Snapshot};
use crate::manifest::QuestionKind;

/// Writes one CLI's configuration.
pub trait Mender: Sync {
    /// What it edits, in words.
    fn place(&self) -> &'static str;

    /// Whether a file, as the user would write it, is one that the project shares.
    fn may_edit(&self, file: &str) -> bool;

    /// The name of the rule for these calls, in the style of the project's others. `None` if the CLI has no such rule.
    fn rule(&self, calls: &Calls, decision: Decision, snapshot: &Snapshot) -> Option<String>;

    fn add(&self, rule: &NewRule, to: &mut Rewriter);

    /// What a rule does on this CLI beyond its plain meaning.
    fn side_effect(&self, _: &NewRule) -> Option<&'static str> {
        None
    }

    /// Whether a grant can name only a program, or one of its subcommands.
    fn grants_by_program(&self) -> bool {
        false
    }

    /// Takes a grant out, and puts the narrower ones in `kept` in its place.
    fn close(&self, grant: &OldGrant, kept: &[&NewRule], to: &mut Rewriter);

    /// The keys that throw a switch, each by its dotted name. Null takes one out. Empty if they have those values already.
    fn keys(&self, switch: Switch, snapshot: &Snapshot) -> Vec<(&'static str, Value)>;

    fn set(&self, key: &str, value: &Value, to: &mut Rewriter);

    /// What people will find different once a switch is thrown.
    fn cost(&self, switch: Switch) -> &'static str;

    /// The settings and flags that choose a mode in which any command may run unprompted.
    fn wide_modes<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Entry>;
}

/// The calls of one kind that a pattern covers. `MARK` after a command stands for more words.
#[derive(Clone, PartialEq)]
pub struct Calls {
    pub kind: QuestionKind,
    pub pattern: String,
}

/// A rule to add.
#[derive(Clone, PartialEq)]
pub struct NewRule {
    pub name: String,
    pub decision: Decision,
    pub calls: Calls,
}

/// A grant to close.
#[derive(Clone, PartialEq)]
pub struct OldGrant {
    pub name: String,
    pub file: String,
    /// Says where in the file it was read.
    pub removal: Option<Edit>,
}

/// A change to the configuration as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    StartManually,
    KeepModelOut,
    Contain,
    AskInSandbox,
    CutOffNetwork,
    /// No approval lets a command out of the sandbox.
    StayInSandbox,
}

impl Calls {
    /// The pattern of a line, less its wildcard.
    pub fn command(&self) -> &str {
        self.pattern.trim_end_matches(MARK).trim_end()
    }

    /// The server and the name of an MCP tool.
    pub fn server_tool(&self) -> Option<(&str, &str)> {
        self.pattern.strip_prefix("mcp__")?.split_once("__")
    }
}

impl OldGrant {
    /// Closes a grant that is an item of a list of JSON.
    pub fn swap(&self, kept: &[&NewRule], to: &mut Rewriter) {
        let names = Vec::from_iter(kept.iter().map(|rule| rule.name.clone()));
        let swap = self
            .removal
            .iter()
            .filter_map(|removal| removal.swapping(&self.name, &names));
        swap.for_each(|edit| to.edit(&edit));
    }
}
