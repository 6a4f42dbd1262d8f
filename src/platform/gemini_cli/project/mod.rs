//! Reading a project's Gemini CLI configuration.

mod agents;
mod ignores;
mod mender;
mod plan_mode;
mod policies;
mod remedies;
mod rules;
pub(super) mod scopes;
mod settings;
#[cfg(test)]
mod tests;
mod traits;

use super::GeminiCli;
use crate::basics::Result;
use crate::config::{Aim, Entry, HookTerms, Reader, Rules, Snapshot, Sources, Terms, instructions};
use crate::files::{JailPaths, Layout};
use crate::platform::mender::Mender;
use crate::platform::project_support::{Goal, ProjectSupport};
use crate::platform::{Refusal, Traits};

static TERMS: Terms = Terms {
    folder: ".gemini",
    own_copies: &["worktrees"],
    project_variables: &[
        "GEMINI_PROJECT_DIR",
        "GEMINI_CWD",
        "CLAUDE_PROJECT_DIR",
        "workspacePath",
    ],
    own_folder_variable: None,
    plugin_variable: "extensionPath",
    instruction_files: &["GEMINI.md"],
    has_imports: true,
    reads_utf16: false,
    hooks: HookTerms {
        deciding: &["BeforeTool"],
        only_watching: &["Notification", "PreCompress", "SessionEnd", "SessionStart"],
        inert: &["Notification", "PreCompress", "SessionEnd", "SessionStart"],
        about_tools: &["BeforeTool", "AfterTool"],
        prose: &["description"],
        separators: "|",
        is_exact: false,
        aliases: &[],
        tools: [
            &["read_file", "write_file", "replace"],
            &["run_shell_command"],
            &["web_fetch"],
        ],
    },
};

impl ProjectSupport for GeminiCli {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        let mut reader = Reader::new(&TERMS, paths, sources)?;
        let caveat = "`ask` and `spawn-model` were not tried: only a terminal has the tool for a question, and a \
                      worker's model is set in its file";
        reader.snapshot.caveats.for_audit.push(caveat.into());
        scopes::read(&mut reader, sources)?;
        instructions::read(&mut reader);
        let mut snapshot = reader.finish();
        if agents::acknowledge(&mut snapshot.layout, paths) {
            let caveat = "the project's agents were loaded as if each person had accepted them";
            snapshot.caveats.for_audit.push(caveat.into());
        }
        if sources.unattended {
            snapshot.skills.extend(plan_mode::switches(&snapshot));
        }
        // A rule can name an agent as if it were a tool.
        let Rules {
            deny, ask, allow, ..
        } = &mut snapshot.rules;
        for rule in deny.iter_mut().chain(ask).chain(allow) {
            rules::point_at_agent(rule, &snapshot.agents);
        }
        Ok(snapshot)
    }

    fn traits(&self, snapshot: &Snapshot) -> Traits {
        traits::with(snapshot)
    }

    fn folder(&self) -> &'static str {
        TERMS.folder
    }

    fn vouch_for(&self, layout: &mut Layout, paths: &JailPaths) {
        agents::acknowledge(layout, paths);
    }

    fn servers_file(&self) -> (&'static str, &'static str) {
        ("~/.gemini/settings.json", "mcpServers")
    }

    fn refusal_signs(&self) -> &'static [(&'static str, Refusal)] {
        traits::REFUSALS
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        error
            .split_once("execution blocked: ")
            .map_or(error, |(_, said)| said)
    }

    fn aim_of(&self, tool: &str, _: &JailPaths) -> Option<Aim> {
        rules::aims(tool, None)?.ok()?.into_iter().next()
    }

    /// An entry's value holds the rule's priority and its conditions. Another file may not be loaded.
    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        matches!(
            (&*wide.key, &*narrow.key),
            ("deny", "deny" | "ask_user") | ("allow", "allow")
        ) && (&wide.value, &wide.file) == (&narrow.value, &narrow.file)
    }

    fn mender(&self) -> &'static dyn Mender {
        &GeminiCli
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}
