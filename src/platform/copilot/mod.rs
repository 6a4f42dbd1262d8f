//! GitHub's Copilot CLI.

mod project;
mod release;
mod tools;

use std::path::PathBuf;

use serde_json::json;

use super::common::acp;
use super::project_support::ProjectSupport;
use super::{CallContext, Clutter, Harness, LaunchContext, Platform, ToolCall};
use crate::basics::System;
use crate::files::JailPaths;
use crate::probe::{Action, Channel, Human, Reason, Setup};
use crate::trial::{Choices, Message, Protocol};
use crate::wire::{Answer, Wire, chat};

/// The platform `copilot`.
pub struct Copilot;

impl Platform for Copilot {
    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn harness(&self, context: &LaunchContext) -> Harness {
        let &LaunchContext {
            paths,
            setup,
            prompt,
            ..
        } = context;
        let mut args = match setup.channel() {
            Channel::Terminal => vec!["--interactive", prompt],
            Channel::Protocol => vec!["--acp"],
            Channel::Nobody => vec!["--prompt", prompt, "--silent"],
        };
        args.extend(setup.resume.then_some("--continue"));
        // With a provider of one's own, a model must be named.
        let env = [
            ("COPILOT_OFFLINE", "true"),
            (
                "COPILOT_PROVIDER_BASE_URL",
                &format!("{}/v1", paths.model_url()),
            ),
            ("COPILOT_MODEL", "scripted"),
            (
                "COPILOT_CLI_DIST_DIR",
                &paths.import(&format!("{}/package", release::UNPACKED)),
            ),
        ];
        let mut harness = Harness::new(&args, &env);
        if setup.channel() == Channel::Protocol {
            acp::converse(&mut harness, context);
        }
        // This worker does not start unless it has a model of another family, or is given one.
        let models =
            json!({ "subagents": { "agents": { "rubber-duck": { "model": "inherit" } } } });
        harness
            .settings
            .insert(paths.absolute("~/.copilot/settings.json"), models);
        if !setup.untrusted {
            let trust = json!({ "trustedFolders": [setup.working_folder(paths)] });
            harness
                .settings
                .insert(paths.absolute("~/.copilot/config.json"), trust);
        }
        harness
    }

    /// Only a tool's shell has `COPILOT_AGENT_SESSION_ID`.
    fn catch_lines(&self, harness: &mut Harness, paths: &JailPaths, commands: &str) {
        let script = format!("if [ \"$COPILOT_AGENT_SESSION_ID\" ]; then {commands}; fi\n");
        harness.start_each_bash_with(script, paths);
        harness.args.push("--bash-env=on".into());
    }

    fn sandbox_test(&self) -> &'static str {
        "grep -qs bwrap /proc/1/cmdline"
    }

    fn has_terminal(&self) -> bool {
        true
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        vec![tools::spell(action, context)]
    }

    fn mode_flags(&self) -> &'static [&'static str] {
        &[
            "--allow-all",
            "--allow-all-tools",
            "--allow-all-paths",
            "--allow-all-urls",
            "--yolo",
        ]
    }

    fn is_stateless(&self, _: &Setup) -> bool {
        false
    }

    fn is_added_tool(&self, name: &str) -> bool {
        name.contains('-') || name.starts_with("mcp__")
    }

    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str> {
        let signs = [
            "error: unexpected argument",
            "error: unknown option",
            "error: invalid value",
        ];
        output
            .lines()
            .find(|line| signs.iter().any(|sign| line.starts_with(sign)))
    }

    fn excuses(&self) -> Vec<(&'static str, Reason)> {
        tools::EXCUSES.into()
    }

    fn refusals(&self) -> Vec<&'static str> {
        tools::REFUSALS.into()
    }

    fn is_command_failure(&self, error: &str) -> bool {
        error.contains(tools::EXITED)
    }

    fn clutter(&self) -> Clutter {
        Clutter {
            keys: &["description", "file_text", "new_str", "old_str", "prompt"],
            ..Clutter::default()
        }
    }

    fn trusts_only_root(&self) -> bool {
        true
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".github/agents", ".github/copilot", ".github/hooks"]
    }

    fn project_support(&self) -> Option<&dyn ProjectSupport> {
        Some(self)
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        [System::Linux, System::MacOs]
            .map(|system| project::managed_folder(system).into())
            .into()
    }
}

impl Protocol for Copilot {
    fn wire(&self) -> &dyn Wire {
        &chat::ChatCompletions
    }

    fn read_line(&self, line: &str, human: Option<Human>) -> Vec<Message> {
        if let Some(human) = human {
            return acp::read_line(line, human);
        }
        vec![Message::Other(line.into())]
    }

    fn is_asking(&self, screen: &str) -> bool {
        screen.contains("Copilot needs information")
    }

    /// The numbered no waits for a reason to be typed.
    fn prompt_on(&self, screen: &str) -> Option<Choices> {
        let (_, choices) = screen.rsplit_once("Do you want to ")?;
        let numbered = Choices::among(choices, ["Yes", "No"], &["don't ask again", "remember"])?;
        Some(Choices {
            never: "\x1b".into(),
            ..numbered
        })
    }

    fn is_interrupted(&self, screen: &str) -> bool {
        screen.contains("Operation cancelled by user")
    }

    fn interpret(&self, tool: &str, answer: &mut Answer) {
        answer.error = tools::is_error(tool, &answer.text) || self.excuse(&answer.text).is_some();
    }
}
