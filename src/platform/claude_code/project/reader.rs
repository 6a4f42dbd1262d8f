//! What reading Claude Code's files needs, beyond what any CLI's do.

use std::collections::BTreeSet;

use super::rules::RuleFile;
use crate::basics::Result;
use crate::config::{self, Document, EntryRole, HookTerms, Place, Rule, Terms};

pub const FOLDER: &str = ".claude";

/// The settings that a project shares.
pub const SETTINGS: &str = ".claude/settings.json";

pub static TERMS: Terms = Terms {
    folder: FOLDER,
    own_copies: &["worktrees"],
    project_variables: &["CLAUDE_PROJECT_DIR"],
    own_folder_variable: Some("CLAUDE_SKILL_DIR"),
    plugin_variable: "CLAUDE_PLUGIN_ROOT",
    instruction_files: &[
        "CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.md",
        ".claude/rules/*.md",
        ".claude/commands/*.md",
        "SKILL.md",
    ],
    has_imports: true,
    reads_utf16: true,
    hooks: HookTerms {
        deciding: &["PreToolUse", "PermissionRequest"],
        only_watching: &[
            "CwdChanged",
            "DirectoryAdded",
            "FileChanged",
            "InstructionsLoaded",
            "MessageDisplay",
            "Notification",
            "PermissionDenied",
            "PostCompact",
            "PostToolUse",
            "PostToolUseFailure",
            "SessionEnd",
            "SessionStart",
            "Setup",
            "StopFailure",
            "SubagentStart",
        ],
        inert: &[
            "DirectoryAdded",
            "InstructionsLoaded",
            "MessageDisplay",
            "Notification",
            "PostCompact",
            "SessionEnd",
            "StopFailure",
        ],
        about_tools: &["ToolUse", "Permission"],
        prose: &["statusMessage"],
        separators: ",| ",
        is_exact: true,
        aliases: &[("Bash", "Monitor"), ("Task", "Agent"), ("Agent", "Task")],
        tools: [&["Read", "Write", "Edit"], &["Bash"], &["WebFetch"]],
    },
};

/// Fills a snapshot from Claude Code's files.
pub type Reader<'a> = config::Reader<'a, Noted>;

/// What one file says that bears on others.
#[derive(Default)]
pub struct Noted {
    /// Each plugin that some settings enable, and each marketplace in a folder, by name.
    pub enabled_plugins: Vec<String>,
    pub marketplaces: Vec<(String, String)>,
    /// The paths of the agents, skills and commands of plugins that have been read.
    pub definitions: BTreeSet<String>,
}

impl Reader<'_> {
    pub fn json(
        &mut self,
        place: &Place,
        holds_settings: bool,
    ) -> Result<Option<std::result::Result<Document, String>>> {
        self.document(place, holds_settings, Document::json)
    }

    /// A permission rule, with its entry.
    pub fn rule(
        &mut self,
        place: &Place,
        role: EntryRole,
        key: &str,
        text: &str,
        line: Option<usize>,
    ) -> Rule {
        // In a list of paths, a rule with `!` takes back what an earlier rule said.
        let role = if text.contains("(!") {
            EntryRole::Other
        } else {
            role
        };
        let entry = self.add_text(place, role, key, text, line);
        let rule = self.rule_file(place).rule(text);
        self.snapshot.named_tools.extend(rule.server_tools.clone());
        Rule {
            line,
            entry,
            ..rule
        }
    }

    pub fn rule_file<'p>(&'p self, place: &'p Place) -> RuleFile<'p> {
        RuleFile {
            paths: self.copy.paths,
            file: &place.file,
        }
    }

    /// The name by which the CLI knows an agent, a skill or a server of the current plugin.
    pub fn qualified(&self, name: &str) -> String {
        self.plugin
            .as_ref()
            .map_or(name.into(), |(plugin, _)| format!("{plugin}:{name}"))
    }
}
