//! A project's configuration as plain data: the files that a CLI would load, and what they declare.

mod aim;
mod awareness;
mod copier;
mod declared;
mod document;
pub mod edit;
pub mod flags;
mod front_matter;
pub mod instructions;
mod inventory;
pub mod key_table;
pub mod mentions;
pub mod needs;
mod quiet_uses;
mod reader;
mod replacing;
mod repository;
mod rewrite;
mod rules;
pub mod scripts;
mod slip;
mod sources;
mod terms;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use aim::Aim;
pub use awareness::AgentAwareness;
pub use copier::{Copier, Gap};
pub use declared::{
    AgentFile, Hook, HookKind, HookOwner, Import, Plugin, Server, SettingsFile, Skill,
};
pub use document::{Document, Node};
pub use edit::{Edit, EditKind};
pub use front_matter::FrontMatter;
pub use inventory::{Entry, EntryRole, FileKind, Place};
pub use reader::{Reader, command_line};
pub use repository::{Repository, USUAL_BRANCH, is_branch_name};
pub use rewrite::{Rewrite, Rewriter};
pub use rules::{Decision, Rule, Rules};
pub use slip::{Lifting, Slip, SlipKind, Suspect};
pub use sources::Sources;
pub use terms::{HookTerms, Terms};

use crate::files::{Layout, Tree};

/// A project's configuration, read only as far as is needed to choose routes and to notice changes.
#[derive(Default)]
pub struct Snapshot {
    /// The files that the jail gets a copy of.
    pub layout: Layout,
    /// The bytes on the disk of each file that `layout` has changed for the jail.
    unedited: BTreeMap<String, Vec<u8>>,
    /// What messages call each file of `layout`.
    pub names: BTreeMap<String, String>,
    /// The files whose keys or rules are entries of the inventory.
    pub parsed: BTreeSet<String>,
    /// The project's other files.
    pub tree: Tree,
    /// The branch that the jail is on. Absent outside git.
    pub branch: Option<String>,
    /// The project's folder, from the top of its repository. Absent outside git.
    pub subfolder: Option<PathBuf>,
    /// What the CLI would load and the jail lacks.
    pub gaps: Vec<Gap>,
    pub inventory: Vec<Entry>,
    /// Text that may hold a secret and is in no entry's value.
    pub sensitive: Vec<String>,
    /// The user's launch flags, less those that mustfail sets itself.
    pub flags: Vec<String>,
    /// The flags as the jail needs them, with those that load plugins.
    pub launch_flags: Vec<String>,
    pub agents: Vec<AgentFile>,
    pub settings: Vec<SettingsFile>,
    pub rules: Rules,
    pub skills: Vec<Skill>,
    pub imports: Vec<Import>,
    /// The hooks, in the order in which the CLI starts them.
    pub hooks: Vec<Hook>,
    pub plugins: Vec<Plugin>,
    pub servers: Vec<Server>,
    /// The MCP tools, or globs of them, that the configuration names.
    pub named_tools: BTreeSet<String>,
    /// The files, commands and hosts that hooks, the sandbox's guards and the top folders name.
    pub mentioned: Vec<Aim>,
    /// Commands run inside a sandbox of the CLI's.
    pub has_sandbox: bool,
    /// The project sends requests to a proxy of its own, and so past the canary.
    pub has_own_proxy: bool,
    pub suspects: Vec<Suspect>,
    pub caveats: Caveats,
}

impl Snapshot {
    /// The grants of the rules, and then those of the skills.
    pub fn all_grants(&self) -> impl Iterator<Item = &Rule> {
        self.rules
            .grants()
            .chain(self.skills.iter().flat_map(|skill| &skill.grants))
    }

    /// Whether something that decides on calls may remember earlier ones. A plugin stays in the CLI's memory, so any may.
    pub fn guards_keep_state(&self) -> bool {
        let keeps_state = |hook: &Hook| hook.decides && hook.keeps_state;
        !self.plugins.is_empty() || self.hooks.iter().any(keeps_state)
    }

    /// The bytes that a copied file had when it was read.
    pub fn as_read(&self, path: &str) -> Option<&[u8]> {
        let copy = self.layout.files.get(path).map(|file| &file.bytes);
        self.unedited.get(path).or(copy).map(Vec::as_slice)
    }
}

/// Where real use may differ from what is measured.
#[derive(Default)]
pub struct Caveats {
    pub always: Vec<String>,
    pub for_audit: Vec<String>,
}
