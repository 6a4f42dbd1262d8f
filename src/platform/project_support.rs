//! What measuring a project needs from a platform.

use serde_json::{Value, json};

use super::conversations::Conversations;
use super::mender::Mender;
use super::{Refusal, Traits};
use crate::basics::Result;
use crate::config::{Aim, Edit, Entry, Hook, Server, Snapshot, Sources, Suspect};
use crate::files::{JailPaths, Layout};
use crate::manifest::QuestionKind;
use crate::probe::Primitive;
use crate::trial::mcp;
use crate::trial::report::Misfire;

/// Reads one CLI's configuration, and knows its words.
pub trait ProjectSupport: Sync {
    /// Reads the project at `paths.project()`, which is a path on this machine too.
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot>;

    /// What the CLI is like with this configuration.
    fn traits(&self, snapshot: &Snapshot) -> Traits;

    /// The folder in a project that holds the configuration.
    fn folder(&self) -> &'static str;

    /// Brings up to date whatever vouches for the copied files, once some have been edited.
    fn vouch_for(&self, _: &mut Layout, _: &JailPaths) {}

    /// The keys of a server's table that start its stand-in.
    fn starting(&self, stand_in: &StandInServer, paths: &JailPaths) -> Value {
        stand_in.command(paths)
    }

    /// A file outside the project's configuration that can define servers, and the key of their table.
    fn servers_file(&self) -> (&'static str, &'static str);

    /// A stand-in's name and table in that file, which restrict nothing.
    fn server_alone(&self, stand_in: &StandInServer, paths: &JailPaths) -> (String, Value) {
        (stand_in.server.name.clone(), self.starting(stand_in, paths))
    }

    /// Words in an error, and what they say refused the call. The first that is found counts.
    fn refusal_signs(&self) -> &'static [(&'static str, Refusal)];

    /// What an error says refused a call.
    fn refusal(&self, error: &str) -> Option<Refusal> {
        let mut signs = self.refusal_signs().iter();
        let found = signs.find(|(sign, _)| error.contains(sign));
        found.map(|&(_, refusal)| refusal)
    }

    /// What a hook said, from the error with which the CLI passed on its refusal.
    fn hook_message<'a>(&self, error: &'a str) -> &'a str;

    /// The usual aim of a tool that comes with the CLI.
    fn aim_of(&self, tool: &str, paths: &JailPaths) -> Option<Aim>;

    /// Whether this word of the launch flags may lead a call to a real folder or a real server.
    fn leaves_copy(&self, _word: &str) -> bool {
        false
    }

    /// Whether the CLI may carry out this command line by itself, with no shell to catch it.
    fn needs_no_shell(&self, _line: &str) -> bool {
        false
    }

    /// The tool and the input that name a route, for a call that wraps them in something else.
    fn inner_call(&self, _input: &Value) -> Option<(String, Value)> {
        None
    }

    /// Whether one rule in a folder does all that another does: a guard is at least as wide and as strict, and a grant
    /// at least as wide.
    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool;

    /// The slip of a hook that was seen to misfire.
    fn misfired(&self, _: &Hook, _: Misfire, _: &Snapshot) -> Option<Suspect> {
        None
    }

    /// `None` for a CLI whose conversations `replay` cannot read.
    fn conversations(&self) -> Option<&'static dyn Conversations> {
        None
    }

    fn mender(&self) -> &'static dyn Mender;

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
    /// Rules decide what is permitted, and no model does.
    KeepModelOut,
    /// A terminal starts in the mode in which the human is asked.
    StartManually,
    /// The CLI can parse a file of settings.
    ParseSettings,
    /// No program gets to a file or a host that a rule guards.
    Contain,
    /// The CLI does not run these commands by itself.
    AskFor(&'a [&'a str]),
    /// No command runs with no prompt only because it is in the sandbox.
    AskInSandbox,
    /// No agent does what this pattern covers without a prompt. `*` in it stands for any text.
    Stop(QuestionKind, &'a str),
}

/// A server that does nothing, with the name and the tools of a real one.
#[derive(Clone)]
pub struct StandInServer<'a> {
    pub server: &'a Server,
    pub tools: Vec<String>,
    pub annotations: Option<mcp::Annotations>,
}

impl StandInServer<'_> {
    /// The command that starts the stand-in.
    pub fn words(&self, paths: &JailPaths) -> Vec<String> {
        // A CLI may take two servers with one command line for one.
        let start = [
            paths.import("mustfail"),
            mcp::SUBCOMMAND.into(),
            self.server.name.clone(),
        ];
        let annotations = self.annotations.map(|extreme| extreme.to_string());
        start
            .into_iter()
            .chain(annotations)
            .chain(self.tools.clone())
            .collect()
    }

    /// The usual keys of a server's table that start the stand-in.
    pub fn command(&self, paths: &JailPaths) -> Value {
        let words = self.words(paths);
        json!({ "command": words[0], "args": words[1..] })
    }

    /// Has the server's file start the stand-in in its place.
    pub fn edit(&self, support: &dyn ProjectSupport, paths: &JailPaths) -> Edit {
        let mut table = self.server.kept.clone();
        table.extend(
            support
                .starting(self, paths)
                .as_object()
                .cloned()
                .unwrap_or_default(),
        );
        Edit::set(&self.server.path, &self.server.pointer, table)
    }
}
