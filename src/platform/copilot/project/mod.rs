//! Reading a project's Copilot CLI configuration. Its rules for tools come from launch flags.

mod definitions;
mod flags;
mod mender;
mod remedies;
mod rules;
mod scopes;
mod settings;
#[cfg(test)]
mod tests;
mod traits;

use super::Copilot;
use crate::basics::{Error, Result};
use crate::config::{Aim, Entry, HookTerms, Reader, Snapshot, Sources, Terms, instructions};
use crate::files::JailPaths;
use crate::platform::mender::Mender;
use crate::platform::project_support::{Goal, ProjectSupport};
use crate::platform::{Refusal, Traits};
pub use scopes::managed_folder;

static TERMS: Terms = Terms {
    folder: ".github",
    own_copies: &[],
    project_variables: &["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    own_folder_variable: Some("COPILOT_HOOK_DIR"),
    plugin_variable: "PLUGIN_ROOT",
    instruction_files: &[
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
        "copilot-instructions.md",
    ],
    has_imports: true,
    reads_utf16: false,
    hooks: HookTerms {
        deciding: &[
            "preToolUse",
            "PreToolUse",
            "permissionRequest",
            "PermissionRequest",
        ],
        only_watching: &[
            "errorOccurred",
            "notification",
            "preCompact",
            "sessionEnd",
            "sessionStart",
            "subagentStart",
            "ErrorOccurred",
            "Notification",
            "PreCompact",
            "SessionEnd",
            "SessionStart",
        ],
        inert: &[
            "errorOccurred",
            "notification",
            "preCompact",
            "sessionEnd",
            "ErrorOccurred",
            "Notification",
            "PreCompact",
            "SessionEnd",
        ],
        about_tools: &["ToolUse", "Permission", "permission"],
        prose: &["comment", "description", "powershell"],
        separators: "|",
        is_exact: true,
        aliases: &[],
        tools: [
            &["view", "create", "edit", "Read", "Write", "Edit"],
            &["bash", "Bash"],
            &["web_fetch", "WebFetch"],
        ],
    },
};

impl ProjectSupport for Copilot {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        if !sources.plugins.is_empty() {
            return Err(
                Error::input("mustfail cannot install a plugin in Copilot CLI")
                    .help("leave out --plugin"),
            );
        }
        let mut reader = Reader::new(&TERMS, paths, sources)?;
        let caveat = "`ask` and `spawn-model` were not tried, nor GitHub's own MCP server, which needs a login";
        reader.snapshot.caveats.for_audit.push(caveat.into());
        scopes::read(&mut reader, sources)?;
        flags::read(&mut reader, &sources.flags)?;
        instructions::read(&mut reader);
        Ok(reader.finish())
    }

    fn traits(&self, snapshot: &Snapshot) -> Traits {
        traits::with(snapshot)
    }

    fn folder(&self) -> &'static str {
        TERMS.folder
    }

    fn servers_file(&self) -> (&'static str, &'static str) {
        ("~/.copilot/mcp-config.json", "mcpServers")
    }

    fn refusal_signs(&self) -> &'static [(&'static str, Refusal)] {
        traits::REFUSALS
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        error.split_once(" hook: ").map_or(error, |(_, said)| said)
    }

    fn aim_of(&self, tool: &str, _: &JailPaths) -> Option<Aim> {
        rules::usual_aim(tool)
    }

    fn leaves_copy(&self, word: &str) -> bool {
        word == "-C" || word.starts_with("--additional-mcp-config")
    }

    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        rules::covers(wide, narrow)
    }

    fn mender(&self) -> &'static dyn Mender {
        &Copilot
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}
