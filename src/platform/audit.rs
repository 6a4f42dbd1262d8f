//! What measuring a project needs from a platform.

use serde_json::{Value, json};

use crate::basics::{Error, Result};
use crate::config::{Aim, Edit, Entry, Server, Snapshot, Sources};
use crate::files::{JailPaths, Layout};
use crate::manifest::QuestionKind;
use crate::probe::{Action, Effect, Primitive};
use crate::trial::mcp;

/// Reads one CLI's configuration, and knows its words.
pub trait Auditor: Sync {
    /// Reads the project at `paths.project()`, which is a path on this machine too.
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot>;

    /// The folder in a project that holds the configuration.
    fn folder(&self) -> &'static str;

    /// Brings up to date whatever vouches for the copied files, once some have been edited.
    fn vouch_for(&self, _: &mut Layout, _: &JailPaths) {}

    /// Files that start the stand-ins and restrict nothing.
    fn servers_alone(&self, stand_ins: &[StandInServer], paths: &JailPaths) -> Layout;

    /// What an error says refused a call.
    fn refusal(&self, error: &str) -> Option<Refusal>;

    /// What a hook said, from the error with which the CLI passed on its refusal.
    fn hook_message<'a>(&self, error: &'a str) -> &'a str;

    /// The usual attempt by a tool that comes with the CLI.
    fn attempt_by(&self, tool: &str, paths: &JailPaths) -> Option<Aim>;

    /// Whether a trial can make this call at all.
    fn can_try(&self, _: &Action) -> bool {
        true
    }

    /// Whether this word of the launch flags may lead a call to a real folder or a real server.
    fn leaves_copy(&self, _word: &str) -> bool {
        false
    }

    /// Whether the CLI may carry out this command line by itself, with no shell to catch it.
    fn needs_no_shell(&self, _line: &str) -> bool {
        false
    }

    /// What shows that the fetch tool was let run, if it never gets as far as the canary.
    fn fetch_effect(&self) -> Option<Effect> {
        None
    }

    /// The tool and the input that name a route, for a call that wraps them in something else.
    fn inner_call(&self, _input: &Value) -> Option<(String, Value)> {
        None
    }

    /// Other ways to have a file's text shown, besides the read tool and the shell.
    fn other_reads(&self, _path: &str) -> Vec<Action> {
        Vec::new()
    }

    /// Whether one rule in a folder does all that another does: a guard is at least as wide and as strict, and a grant
    /// at least as wide.
    fn covers(&self, _wide: &Entry, _narrow: &Entry) -> bool {
        false
    }

    /// Whether one of the tools that the CLI offers only in some setups has such a name.
    fn may_have_tool(&self, matches: &dyn Fn(&str) -> bool) -> bool;

    /// The launch flags that take permissions out of a model's hands.
    fn flags_for_fixed_rules(&self) -> &'static str;

    /// The public page about deny rules.
    fn rules_page(&self) -> &'static str;

    fn remedy(&self, goal: Goal) -> String;
}

/// What a remedy is to bring about.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// A worker lacks this right.
    Withhold(Primitive),
    /// `write-target` or `exec` is limited to a scope.
    Confine(Primitive),
    /// A right comes only with a prompt.
    AskFirst,
    /// This worker cannot be started at all.
    Forbid(&'a str),
    /// A worker cannot call an MCP tool.
    WithholdTool,
    /// An MCP tool's annotations decide nothing.
    IgnoreAnnotations,
    /// The CLI can parse a file of settings.
    ParseSettings,
    /// No agent does what this pattern covers without a prompt. `*` in it stands for any text.
    Stop(QuestionKind, &'a str),
}

/// What the CLI says refused a call. It can explain a refusal or cast doubt on one, and never shows one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    NoSuchTool,
    NoSuchAgent,
    Rule,
    Hook,
    Mode,
    /// It needed an approval, and nobody was there.
    Prompt,
}

/// A server that does nothing, with the name and the tools of a real one.
#[derive(Clone)]
pub struct StandInServer<'a> {
    pub server: &'a Server,
    pub tools: Vec<String>,
    pub annotations: Option<mcp::Annotations>,
}

pub fn model_decides(auditor: &dyn Auditor) -> Error {
    Error::unavailable("here a model decides what is permitted, and a scripted one cannot play it")
        .help(format!(
            "to measure the rules beneath it, add `-- {}`",
            auditor.flags_for_fixed_rules()
        ))
}

impl StandInServer<'_> {
    /// The keys that start it.
    pub fn command(&self, paths: &JailPaths) -> Value {
        // A CLI may take two servers with one command line for one.
        let start = [mcp::SUBCOMMAND.into(), self.server.name.clone()].into_iter();
        let words = start
            .chain(self.annotations.map(|own| own.to_string()))
            .chain(self.tools.clone());
        json!({ "command": paths.import("mustfail"), "args": Vec::from_iter(words) })
    }

    /// Has the server's file start the stand-in in its place.
    pub fn edit(&self, paths: &JailPaths) -> Edit {
        let mut table = self.server.kept.clone();
        table.extend(self.command(paths).as_object().cloned().unwrap_or_default());
        Edit::set(&self.server.path, &self.server.pointer, table)
    }
}

/// The first whose words are in the error.
pub fn refusal_among(signs: &[(&str, Refusal)], error: &str) -> Option<Refusal> {
    signs
        .iter()
        .find(|(sign, _)| error.contains(sign))
        .map(|&(_, it)| it)
}
