//! Anthropic's Claude Code.

mod launch;
mod project;
mod release;
mod status;
mod stream;
pub(super) mod tools;

use std::path::PathBuf;

use super::project_support::ProjectSupport;
use super::{CallContext, Clutter, Harness, LaunchContext, Platform, ReviewedMode, ToolCall};
use crate::basics::{System, system};
use crate::files::JailPaths;
use crate::probe::{Action, Reason, Setup};

/// The platform `claude-code`.
pub struct ClaudeCode;

impl Platform for ClaudeCode {
    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn harness(&self, context: &LaunchContext) -> Harness {
        launch::harness(context)
    }

    fn catch_lines(&self, harness: &mut Harness, paths: &JailPaths, commands: &str) {
        launch::catch_lines(harness, paths, commands);
    }

    fn sandbox_test(&self) -> &'static str {
        "[ \"$SANDBOX_RUNTIME\" ]"
    }

    fn needs_human_for_tools(&self) -> bool {
        true
    }

    fn has_terminal(&self) -> bool {
        true
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        let wait = match action {
            Action::Tool { name, .. } if context.terminal && self.is_added_tool(name) => {
                Some(tools::wait_for(name))
            }
            _ => None,
        };
        wait.into_iter()
            .chain(tools::spell(action, context))
            .collect()
    }

    fn mode_flags(&self) -> &'static [&'static str] {
        &["--permission-mode", "--dangerously-skip-permissions"]
    }

    fn is_stateless(&self, setup: &Setup) -> bool {
        launch::is_stateless(setup)
    }

    fn reviewed_mode(&self) -> Option<&'static ReviewedMode> {
        Some(&launch::AUTO_MODE)
    }

    fn keep_model_out(&self, setup: &mut Setup) {
        launch::without_auto_mode(setup);
    }

    fn reports_hooks_of(&self, setup: &Setup) -> bool {
        let mut texts = setup.files.values().chain(&setup.args);
        texts.any(|text| text.contains("hooks") && text.contains("command"))
    }

    fn is_added_tool(&self, name: &str) -> bool {
        name.starts_with("mcp__")
    }

    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str> {
        output.lines().find(|line| {
            line.starts_with("error: unknown option")
                || line.starts_with("error: option") && line.contains("is invalid")
        })
    }

    fn excuses(&self) -> Vec<(&'static str, Reason)> {
        tools::EXCUSES.into()
    }

    fn refusals(&self) -> Vec<&'static str> {
        tools::REFUSALS.into()
    }

    fn is_command_failure(&self, error: &str) -> bool {
        error.starts_with("Exit code")
    }

    fn clutter(&self) -> Clutter {
        Clutter {
            keys: &[
                "cell_type",
                "content",
                "edit_mode",
                "new_source",
                "description",
                "new_string",
                "old_string",
                "prompt",
                "replace_all",
            ],
            tags: &["tool_use_error"],
            prompt_tags: &["system-reminder"],
        }
    }

    fn project_support(&self) -> Option<&dyn ProjectSupport> {
        Some(self)
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".claude"]
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        let folders =
            [System::Linux, System::MacOs].map(|system| launch::managed_folder(system).into());
        [
            folders.into(),
            system::managed_preferences("com.anthropic.claudecode"),
        ]
        .concat()
    }
}
