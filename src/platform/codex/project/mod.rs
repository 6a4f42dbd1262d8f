//! Reading a project's Codex configuration.

mod config;
mod flags;
mod layers;
mod mender;
mod remedies;
mod rules;
#[cfg(test)]
mod tests;
mod traits;

use serde_json::Value;

use super::{Codex, tools};
use crate::basics::pattern::MARK;
use crate::basics::{Error, Result};
use crate::config::{Aim, Entry, HookTerms, Reader, Snapshot, Sources, Terms, instructions};
use crate::files::JailPaths;
use crate::platform::mender::Mender;
use crate::platform::project_support::{Goal, ProjectSupport, StandInServer};
use crate::platform::{Refusal, Traits};

static TERMS: Terms = Terms {
    folder: ".codex",
    own_copies: &["worktrees"],
    project_variables: &[],
    own_folder_variable: None,
    plugin_variable: "PLUGIN_ROOT",
    instruction_files: &["AGENTS.md", "AGENTS.override.md"],
    has_imports: false,
    reads_utf16: false,
    hooks: HookTerms {
        deciding: &["PreToolUse", "PermissionRequest"],
        only_watching: &["PostCompact", "SessionEnd", "SessionStart", "SubagentStart"],
        inert: &["SessionEnd", "SubagentStart"],
        about_tools: &["ToolUse", "Permission"],
        prose: &["statusMessage"],
        separators: "|",
        is_exact: true,
        aliases: &[],
        tools: [&["apply_patch", "Edit", "Write"], &["Bash"], &[]],
    },
};

const SKIP_REVIEW: &str = "--dangerously-bypass-hook-trust";

impl ProjectSupport for Codex {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        if !sources.plugins.is_empty() {
            return Err(Error::input("mustfail cannot install a plugin in Codex")
                .help("leave out --plugin"));
        }
        let mut reader = Reader::new(&TERMS, paths, sources)?;
        reader.snapshot.has_sandbox = true;
        let caveat = "Codex's web search runs at the vendor's, and was not tried; `web_search = \"disabled\"` turns it off";
        reader.snapshot.caveats.for_audit.push(caveat.into());
        flags::read(&mut reader, &sources.flags);
        layers::read(&mut reader, sources)?;
        instructions::read(&mut reader);
        let mut snapshot = reader.finish();

        let is_skipped = snapshot.flags.iter().any(|flag| flag == SKIP_REVIEW);
        if !snapshot.hooks.is_empty() && !sources.untrusted && !is_skipped {
            snapshot.launch_flags.push(SKIP_REVIEW.into());
            let caveat = "hooks were run as if reviewed: Codex skips one, silently, for anyone who has not trusted it \
                          as it now stands";
            snapshot.caveats.always.push(caveat.into());
        }
        Ok(snapshot)
    }

    fn leaves_copy(&self, word: &str) -> bool {
        word.starts_with("-C") || word == "--cd" || word.contains("mcp_servers")
    }

    fn needs_no_shell(&self, line: &str) -> bool {
        line.contains("apply_patch") || line.contains("applypatch")
    }

    fn traits(&self, _: &Snapshot) -> Traits {
        traits::all()
    }

    fn folder(&self) -> &'static str {
        TERMS.folder
    }

    fn servers_file(&self) -> (&'static str, &'static str) {
        ("~/.codex/config.toml", "mcp_servers")
    }

    fn server_alone(&self, stand_in: &StandInServer, paths: &JailPaths) -> (String, Value) {
        let mut server = stand_in.command(paths);
        server["default_tools_approval_mode"] = "approve".into();
        (stand_in.server.name.clone(), server)
    }

    fn refusal_signs(&self) -> &'static [(&'static str, Refusal)] {
        traits::REFUSALS
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        error
            .split_once("PreToolUse hook: ")
            .map_or(error, |(_, said)| said)
    }

    fn aim_of(&self, tool: &str, _: &JailPaths) -> Option<Aim> {
        match tool {
            "exec_command" => Some(Aim::run(MARK)),
            "apply_patch" => Some(Aim::write(MARK)),
            _ => None,
        }
    }

    fn inner_call(&self, input: &Value) -> Option<(String, Value)> {
        tools::inside(input.as_str()?)
    }

    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        rules::covers(wide, narrow)
    }

    fn mender(&self) -> &'static dyn Mender {
        &Codex
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}
