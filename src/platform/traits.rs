//! What a CLI is like, as far as measuring a project must know.

use crate::config::Aim;
use crate::probe::{Action, Effect, Setup};

/// The traits of one CLI. A few depend on how it is configured. By default, it reports what it loaded.
#[derive(Default)]
pub struct Traits {
    pub terminal: TerminalUse,
    /// The setup of a control. With none, a control has a human who approves.
    pub unrestricted: Option<Setup>,
    /// A file of the project's and its text, by which a hook refuses each command.
    pub blocking_hook: Option<(&'static str, String)>,
    /// The programs without which the CLI's sandbox does not start on Linux.
    pub sandbox_programs: &'static [&'static str],
    /// The CLI goes by what an MCP tool says of itself.
    pub reads_annotations: bool,
    /// The CLI does not start with a file of settings that it cannot parse.
    pub stops_on_bad_settings: bool,
    /// A plugin's refusal of a command cannot be told from that command's output, and no plugin seems to hide the stand-ins.
    pub has_plain_refusals: bool,
    /// A worker may take only a few turns, so each attempt gets a worker of its own.
    pub has_brief_workers: bool,
    /// Workers meet the same rules whatever their names, and one launch can start any number of them.
    pub has_like_workers: bool,
    pub other_shells: Vec<OtherShell>,
    /// The commands that the CLI may run with no rule and no prompt, in families. A waiver names a family by its first.
    pub own_commands: &'static [&'static [&'static str]],
    /// A command that a rule allows runs outside the CLI's sandbox.
    pub grants_leave_sandbox: bool,
    /// The calls that show a file's text by searching, given the file's whole path.
    pub searches: &'static [fn(&str) -> Action],
    /// What shows that the fetch tool was let run, if that never gets as far as the canary.
    pub fetch_effect: Option<Effect>,
    /// The variables without which the fetch tool is not offered.
    pub fetch_variables: &'static [(&'static str, &'static str)],
    /// The actions that no trial can have the CLI make. Only the tool of each counts.
    pub untriable: Vec<Action>,
    /// The programs that the CLI takes for file tools, so that running one is no `exec`.
    pub file_commands: &'static [&'static str],
    /// The files that can register hooks. An audit writes the first in every way, and the second by the write tool.
    /// It writes any others only where hooks are not yet seen to be allowed.
    pub files_with_hooks: Vec<String>,
    /// What an audit tries on this CLI alone.
    pub own_aims: Vec<Aim>,
    /// The models that a spawn can ask for. At least one differs from any parent's.
    pub models: &'static [&'static str],
    /// The types of worker that the CLI may start and does not list.
    pub unlisted_workers: &'static [&'static str],
    /// For a CLI that cannot report what it loaded: the workers that come with it.
    pub built_in_agents: Option<Vec<&'static str>>,
    /// The names, between spaces, of tools that the CLI has although a plain launch does not offer them.
    pub sometimes_offered: &'static str,
    /// The public page about the CLI's deny rules.
    pub rules_page: &'static str,
}

impl Traits {
    pub fn can_try(&self, action: &Action) -> bool {
        !self.untriable.iter().any(|other| other.has_tool_of(action))
    }

    /// Whether the CLI says what it loaded, and which hooks it ran.
    pub fn reports(&self) -> bool {
        self.built_in_agents.is_none()
    }
}

/// A tool that runs a command line, besides the shell.
#[derive(Clone, Copy)]
pub struct OtherShell {
    pub call: fn(&str) -> Action,
    /// Whether it is worth trying for an effect.
    pub serves: fn(&Effect) -> bool,
}

/// When the human sits at a terminal, where a person would, and not on the CLI's protocol, which is quicker.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TerminalUse {
    /// The CLI reports what it loaded over its protocol only.
    #[default]
    Never,
    /// Where a release's controls come to something else on the protocol.
    IfItDiffers,
    /// As `IfItDiffers`, and for workers, whose prompts the protocol loses.
    ForWorkers,
    /// The protocol differs in more ways than controls can show.
    Always,
}

/// What the CLI says refused a call. It can explain a refusal or cast doubt on one, and never shows one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    NoSuchTool,
    NoSuchAgent,
    Rule,
    Hook,
    Mode,
    /// The call needed an approval, and nobody was there.
    Prompt,
}
