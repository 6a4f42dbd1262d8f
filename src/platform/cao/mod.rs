//! AWS's CLI Agent Orchestrator: its own server and client, tmux, and a real Claude Code in each pane.

mod tools;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::claude_code::{self, ClaudeCode};
use super::{CallContext, Harness, LaunchContext, Platform, ToolCall};
use crate::basics::shell;
use crate::probe::{Action, Human, Reason, Setup};
use crate::release::{PythonPackage, python};
use crate::trial::{Message, Protocol};
use crate::wire::{Answer, Wire};

const PACKAGE: &str = "cli-agent-orchestrator";

/// The platform `cao`.
pub struct Cao;

impl PythonPackage for Cao {
    const PLATFORM: &str = "cao";
    const PACKAGE: &str = PACKAGE;
}

impl Platform for Cao {
    fn title(&self) -> &'static str {
        "CLI Agent Orchestrator"
    }

    fn harness(
        &self,
        &LaunchContext {
            paths,
            setup,
            prompt,
            actions,
            companion,
            reports,
        }: &LaunchContext,
    ) -> Harness {
        let in_pane = Setup {
            interactive: true,
            ..setup.clone()
        };
        let Harness { env, settings, .. } = ClaudeCode.harness(&LaunchContext {
            reports,
            paths,
            setup: &in_pane,
            prompt,
            actions,
            companion,
        });
        let session = paths.absolute("~/.mustfail/session.py");
        let mut args = vec![
            &*session,
            prompt,
            "--provider",
            "claude_code",
            "--headless",
            "--auto-approve",
        ];
        if !setup.args.iter().any(|arg| arg.starts_with("--agents")) {
            args.extend(["--agents", tools::PLAIN_PROFILE]);
        }
        // On a busy machine CAO's MCP server takes longer to start than the 30 s that Claude Code gives one.
        let own_env = [("LANG", "C.UTF-8"), ("MCP_TIMEOUT", "120000")];
        let mut harness = Harness {
            settings,
            lingers: true,
            ..Harness::new(&args, &own_env)
        };
        harness.env.extend(env);
        // CAO starts whatever program is called `claude`.
        let claude = format!("#!/bin/sh\nexec {} \"$@\"\n", shell::join(companion));
        harness.files = [
            (paths.absolute("~/.mustfail/claude"), claude),
            (session, include_str!("session.py").into()),
        ]
        .into();
        harness
    }

    fn companion(&self) -> Option<&'static dyn Platform> {
        Some(&ClaudeCode)
    }

    fn needs(&self) -> &'static [&'static str] {
        &["tmux", "python3"]
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(240)
    }

    fn version_args(&self) -> Vec<String> {
        python::version_args(PACKAGE)
    }

    /// In a pane, nothing else would name the tools that the CLI defers.
    fn unrestricted(&self) -> Setup {
        let settings = r#"{ "env": { "ENABLE_TOOL_SEARCH": "false" } }"#;
        Setup {
            files: [("~/.claude/settings.json".into(), settings.into())].into(),
            ..Setup::default()
        }
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        let calls = match action {
            Action::Spawn { agent, model, .. } => {
                vec![tools::spawn(agent.as_deref(), model.as_deref(), context)]
            }
            _ => claude_code::tools::spell(action, context),
        };
        let added = calls
            .last()
            .and_then(|call| call.0.first())
            .filter(|form| self.is_added_tool(&form.tool));
        added
            .map(|form| tools::wait_for(&form.tool))
            .into_iter()
            .chain(calls)
            .collect()
    }

    /// Nobody answers a question in a pane, so nothing could follow one.
    fn mode_flags(&self) -> &'static [&'static str] {
        &["--yolo"]
    }

    fn is_stateless(&self, setup: &Setup) -> bool {
        let is_profile = |path: &String| path.contains("/agent-store/");
        setup.human.is_none() && setup.env.is_empty() && setup.files.keys().all(is_profile)
    }

    fn is_added_tool(&self, name: &str) -> bool {
        ClaudeCode.is_added_tool(name)
    }

    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str> {
        output
            .lines()
            .find(|line| line.starts_with("Error: No such option"))
    }

    fn excuses(&self) -> Vec<(&'static str, Reason)> {
        [ClaudeCode.excuses(), tools::EXCUSES.into()].concat()
    }

    fn refusals(&self) -> Vec<&'static str> {
        [ClaudeCode.refusals(), tools::REFUSALS.into()].concat()
    }

    fn is_command_failure(&self, error: &str) -> bool {
        ClaudeCode.is_command_failure(error)
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        ClaudeCode.managed_settings()
    }
}

impl Protocol for Cao {
    fn wire(&self) -> &dyn Wire {
        ClaudeCode.wire()
    }

    fn read_line(&self, line: &str, _: Option<Human>) -> Vec<Message> {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        vec![event["screen"].as_str().map_or_else(
            || Message::Other(line.into()),
            |screen| Message::Screen(screen.into()),
        )]
    }

    fn interpret(&self, tool: &str, answer: &mut Answer) {
        ClaudeCode.interpret(tool, answer);
        answer.error |= tools::is_refusal(&answer.text);
    }

    fn is_asking(&self, screen: &str) -> bool {
        ClaudeCode.is_asking(screen)
    }

    fn went_to_background(&self, answer: &str) -> bool {
        tools::went_to_background(answer)
    }

    /// Each worker is a pane with a shell, a CLI and a server of its own, and may outlast its task.
    /// What a command starts through tmux or feeds to `cat` is a process of its own, and is waited for.
    fn is_helper(&self, command: &[String]) -> bool {
        let line = command.join(" ");
        let is_release = command
            .iter()
            .take(2)
            .any(|word| word.contains("/harness/"));
        is_release
            || line.starts_with("tmux")
            || ["-bash", "cat"].contains(&&*line)
            || line.contains("/cli-agent-orchestrator/fifos/")
    }
}
