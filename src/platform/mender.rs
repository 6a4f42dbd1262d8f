//! What `fix` needs from a platform: its words for rules and switches.

use serde_json::Value;

use crate::config::{Decision, Entry, Snapshot};
use crate::manifest::QuestionKind;

/// Writes one CLI's configuration.
pub trait Mender: Sync {
    /// The file that the project shares, from its folder.
    fn file(&self) -> &'static str;

    /// The rule for calls of one kind, in the style of the file's others. `MARK` after a command stands for more words.
    fn rule(&self, kind: QuestionKind, pattern: &str, snapshot: &Snapshot) -> String;

    /// The table that adds a rule, once it is merged into the file.
    fn adding(&self, decision: Decision, rule: &str) -> Value;

    /// The keys that throw a switch, each by its dotted name. None if they are so already.
    fn keys(&self, switch: Switch, snapshot: &Snapshot) -> Vec<(&'static str, Value)>;

    /// What people will find different once a switch is thrown.
    fn cost(&self, switch: Switch) -> &'static str;

    /// The settings and flags that choose a mode in which any command may run unprompted.
    fn wide_modes<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Entry>;
}

/// A change to the configuration as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    StartManually,
    KeepModelOut,
    Contain,
    AskInSandbox,
}
