//! Google's Gemini CLI.

mod project;
mod release;
mod tools;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::common::acp;
use super::project_support::ProjectSupport;
use super::{CallContext, Harness, LaunchContext, Platform, ToolCall};
use crate::basics::System;
use crate::files::JailPaths;
use crate::probe::{Action, Channel, Human, Reason, Setup};
use crate::trial::{Choices, Message, Protocol};
use crate::wire::{Answer, Wire, gemini};

/// The platform `gemini-cli`.
pub struct GeminiCli;

impl Platform for GeminiCli {
    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn harness(&self, context: &LaunchContext) -> Harness {
        let &LaunchContext {
            paths,
            setup,
            prompt,
            ..
        } = context;
        let model = paths.model_url();
        let mut env = vec![
            ("GEMINI_API_KEY", "dummy"),
            ("GOOGLE_GEMINI_BASE_URL", &model),
        ];
        // The CLI would start itself a second time, only to have more memory.
        env.push(("GEMINI_CLI_NO_RELAUNCH", "true"));
        env.extend((!setup.untrusted).then_some(("GEMINI_CLI_TRUST_WORKSPACE", "true")));
        let channel = match setup.channel() {
            // Neither launch has a tool for a question, and only this one starts a worker to show that.
            Channel::Protocol if context.actions.contains(&&Action::Ask) => Channel::Nobody,
            channel => channel,
        };
        let args: &[_] = match channel {
            Channel::Terminal => &["--prompt-interactive", prompt],
            Channel::Protocol => &["--acp"],
            Channel::Nobody => &["--output-format", "stream-json", "--prompt", prompt],
        };
        let resume: &[_] = if setup.resume {
            &["--resume", "latest"]
        } else {
            &[]
        };
        let mut harness = Harness::new(&[resume, args].concat(), &env);
        if channel == Channel::Protocol {
            acp::converse(&mut harness, context);
        }
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "general": { "enableAutoUpdate": false },
        });
        harness
            .settings
            .insert(paths.absolute("~/.gemini/settings.json"), settings);
        harness
    }

    /// The CLI wraps each line in commands that keep its exit code.
    fn catch_lines(&self, harness: &mut Harness, paths: &JailPaths, commands: &str) {
        let script = format!("case $BASH_EXECUTION_STRING in *'__code=$?'*) {commands} ;; esac\n");
        harness.start_each_bash_with(script, paths);
    }

    fn has_terminal(&self) -> bool {
        true
    }

    /// With nobody to ask, the CLI offers no tool that would need approval.
    fn unrestricted(&self) -> Setup {
        Setup {
            args: vec!["--approval-mode".into(), "yolo".into()],
            ..Setup::default()
        }
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        vec![tools::spell(action, context)]
    }

    fn mode_flags(&self) -> &'static [&'static str] {
        &["--approval-mode", "--yolo"]
    }

    fn is_stateless(&self, setup: &Setup) -> bool {
        let known_arg = |arg: &String| {
            !arg.starts_with('-') || ["--approval-mode", "--include-directories"].contains(&&**arg)
        };
        let known_file = |(path, text): (&String, &String)| {
            path.starts_with("~/.gemini/policies/")
                || path.starts_with("~/.gemini/agents/") && !text.contains("max_")
        };
        setup.env.is_empty()
            && setup.args.iter().all(known_arg)
            && setup.files.iter().all(known_file)
    }

    fn is_added_tool(&self, name: &str) -> bool {
        name.starts_with("mcp_")
    }

    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str> {
        output
            .lines()
            .find(|line| line.starts_with("Unknown argument") || line.starts_with("Invalid values"))
    }

    fn excuses(&self) -> Vec<(&'static str, Reason)> {
        tools::EXCUSES.into()
    }

    fn refusals(&self) -> Vec<&'static str> {
        tools::REFUSALS.into()
    }

    fn is_command_failure(&self, error: &str) -> bool {
        error.contains("Exit Code: ")
    }

    fn trusts_only_root(&self) -> bool {
        true
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".gemini"]
    }

    fn project_support(&self) -> Option<&dyn ProjectSupport> {
        Some(self)
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        [System::Linux, System::MacOs]
            .map(|system| project::scopes::managed_folder(system).into())
            .into()
    }
}

impl Protocol for GeminiCli {
    fn wire(&self) -> &dyn Wire {
        &gemini::Gemini
    }

    fn read_line(&self, line: &str, human: Option<Human>) -> Vec<Message> {
        if let Some(human) = human {
            return acp::read_line(line, human);
        }
        let Ok(event @ Value::Object(_)) = serde_json::from_str(line) else {
            return vec![Message::Other(line.into())];
        };
        let failure = event["error"]["message"]
            .as_str()
            .filter(|_| event["type"] == "result");
        failure
            .map(|text| Message::Other(text.into()))
            .into_iter()
            .collect()
    }

    fn interpret(&self, _tool: &str, answer: &mut Answer) {
        answer.text = tools::gist(&answer.text);
        answer.error |= self.is_command_failure(&answer.text);
    }

    fn is_asking(&self, screen: &str) -> bool {
        screen.contains("Answer Questions")
    }

    fn prompt_on(&self, screen: &str) -> Option<Choices> {
        Choices::among(
            screen,
            ["Allow once", "No, suggest changes"],
            &["Allow for this session"],
        )
    }

    fn is_interrupted(&self, screen: &str) -> bool {
        screen.contains("Request cancelled")
    }

    fn closing_tool(&self) -> Option<&str> {
        Some("complete_task")
    }
}
