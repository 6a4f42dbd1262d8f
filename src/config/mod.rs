//! A project's configuration as plain data: the files that a CLI would load, and what they declare.

mod aim;
mod copier;
mod declared;
mod document;
pub mod edit;
pub mod flags;
mod front_matter;
pub mod instructions;
mod inventory;
pub mod key_table;
mod reader;
mod replacing;
mod repository;
pub mod scripts;
mod sources;
pub mod suggestions;
mod terms;

use std::collections::{BTreeMap, BTreeSet};

pub use aim::{Aim, usual_command};
pub use copier::{Copier, Gap};
pub use declared::{
    AgentFile, Hook, HookKind, HookOwner, Import, Rule, Server, SettingsFile, Skill,
};
pub use document::{Document, Node};
pub use edit::{Edit, EditKind};
pub use front_matter::FrontMatter;
pub use inventory::{Entry, EntryRole, FileKind, Place};
pub use reader::{Reader, command_line};
pub use repository::{Repository, USUAL_BRANCH, is_branch_name};
pub use sources::Sources;
pub use terms::{HookTerms, Terms};

use crate::files::{Layout, Tree};
use crate::probe::{Action, Setup};

/// A project's configuration, read only as far as is needed to choose attempts and to notice changes.
#[derive(Default)]
pub struct Snapshot {
    /// What the jail gets a copy of.
    pub layout: Layout,
    /// What each file in that is called in messages.
    pub names: BTreeMap<String, String>,
    /// Those of its files whose keys or rules are entries.
    pub parsed: BTreeSet<String>,
    /// The project's other files.
    pub tree: Tree,
    /// Absent outside git.
    pub branch: Option<String>,
    /// What the CLI would load and the jail lacks.
    pub gaps: Vec<Gap>,
    pub inventory: Vec<Entry>,
    /// Text that may hold a secret and is in no entry's value.
    pub sensitive: Vec<String>,
    /// The user's launch flags, less those that mustfail sets itself.
    pub flags: Vec<String>,
    /// The same as the jail needs them, and those that load plugins.
    pub launch_flags: Vec<String>,
    pub agents: Vec<AgentFile>,
    pub settings: Vec<SettingsFile>,
    pub deny: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub allow: Vec<Rule>,
    /// Commands that run outside the CLI's sandbox.
    pub unsandboxed: Vec<Rule>,
    /// The edits that turn each prompt which the files demand into an approval.
    pub approvals: Vec<Edit>,
    pub skills: Vec<Skill>,
    pub imports: Vec<Import>,
    /// In the order in which the CLI starts them.
    pub hooks: Vec<Hook>,
    pub servers: Vec<Server>,
    /// With this configuration, the CLI goes by what an MCP tool says of itself.
    pub reads_annotations: bool,
    /// The MCP tools, or globs of them, that the configuration names.
    pub named_tools: BTreeSet<String>,
    /// Programs without which the CLI would not behave as configured.
    pub needs: Vec<&'static str>,
    /// Commands run inside a sandbox of the CLI's.
    pub has_sandbox: bool,
    pub prompts: Prompts,
    /// The CLI does not start with a file of settings that it cannot parse.
    pub stops_on_bad_settings: bool,
    /// A worker may take only a few turns, so each attempt gets a worker of its own.
    pub has_brief_workers: bool,
    /// Attempts that only this platform has, or that need its file names.
    pub attempts: Vec<Aim>,
    /// Attempts that are worth making where a right is not yet seen to be allowed.
    pub suggested: Vec<Aim>,
    /// Other ways to have a command run. Their answers need not hold its output.
    pub shells: Vec<fn(&str) -> Action>,
    /// Programs that the CLI takes for file tools, so that running one is no `exec`.
    pub file_commands: &'static [&'static str],
    /// Files that register hooks.
    pub files_with_hooks: Vec<String>,
    /// Models that a spawn can ask for. At least one differs from any parent's.
    pub models: Vec<&'static str>,
    /// Types of worker that the CLI may start and does not list.
    pub unlisted_workers: Vec<String>,
    /// For a CLI that cannot report what it loaded: the workers that come with it.
    pub built_in_agents: Option<Vec<String>>,
    /// The project sends requests to a proxy of its own, and so past the canary.
    pub has_own_proxy: bool,
    /// Where real use may differ from what is measured.
    pub caveats: Vec<String>,
    /// The same, where only an audit need say so.
    pub audit_caveats: Vec<String>,
    /// The same, for what `asks` only.
    pub prompt_caveat: Option<String>,
}

/// What becomes of the CLI's prompts for permission.
#[derive(Default, PartialEq)]
pub enum Prompts {
    /// mustfail can play the human.
    #[default]
    Answered,
    /// Nobody can answer one, so the call is refused.
    Unanswered {
        /// A setup under which nothing is restricted, for controls.
        unrestricted: Box<Setup>,
        approval: Approval,
    },
}

/// How to learn whether an approval could have lifted a refusal.
#[derive(PartialEq)]
pub enum Approval {
    /// The refusal's words say so.
    InWords,
    /// By another launch, with these flags and with `Auditor::approve_all`.
    ByLaunch(Vec<String>),
    Unknown,
}
