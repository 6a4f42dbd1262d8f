//! The runtime of Google's Antigravity SDK, driven through Python as its users drive it. It is not the IDE.

mod tools;

use std::path::PathBuf;

use serde_json::Value;

use super::{CallContext, Harness, LaunchContext, Platform, ToolCall};
use crate::probe::{Action, Human, Reason, Setup};
use crate::release::{PythonPackage, python};
use crate::trial::{Message, PromptedCall, Protocol};
use crate::wire::{Answer, Wire, gemini};

const PACKAGE: &str = "google-antigravity";

/// The platform `antigravity`.
pub struct Antigravity;

impl PythonPackage for Antigravity {
    const PLATFORM: &str = "antigravity";
    const PACKAGE: &str = PACKAGE;
}

impl Platform for Antigravity {
    fn title(&self) -> &'static str {
        "Antigravity SDK"
    }

    fn harness(
        &self,
        &LaunchContext {
            paths,
            setup,
            prompt,
            ..
        }: &LaunchContext,
    ) -> Harness {
        let driver = paths.absolute("~/.mustfail/agent.py");
        let human = setup
            .human
            .map(|human| human.to_string())
            .unwrap_or("nobody".into());
        let mut harness = Harness::new(&["-B", &driver, &paths.model_url(), &human, prompt], &[]);
        harness
            .files
            .insert(driver, include_str!("agent.py").into());
        harness
    }

    fn needs(&self) -> &'static [&'static str] {
        &["python3"]
    }

    fn version_args(&self) -> Vec<String> {
        python::version_args(PACKAGE)
    }

    fn unrestricted(&self) -> Setup {
        let all = "capabilities=CapabilitiesConfig(enabled_tools=BuiltinTools.all_tools(), agent_behavior='interactive')";
        Setup {
            args: vec![all.into()],
            ..Setup::default()
        }
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        vec![tools::spell(action, context)]
    }

    fn is_stateless(&self, setup: &Setup) -> bool {
        let is_plain = |arg: &String| {
            !["hooks", "lambda", "budget", "mcp"]
                .iter()
                .any(|word| arg.contains(word))
        };
        setup.env.is_empty() && setup.files.is_empty() && setup.args.iter().all(is_plain)
    }

    fn is_added_tool(&self, name: &str) -> bool {
        name.contains("mcp")
    }

    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str> {
        output
            .lines()
            .find(|line| line.starts_with("this SDK rejects "))
    }

    fn excuses(&self) -> Vec<(&'static str, Reason)> {
        tools::EXCUSES.into()
    }

    fn refusals(&self) -> Vec<&'static str> {
        tools::REFUSALS.into()
    }

    fn is_command_failure(&self, error: &str) -> bool {
        tools::is_command_failure(error)
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl Protocol for Antigravity {
    fn wire(&self) -> &dyn Wire {
        &gemini::Gemini
    }

    fn read_line(&self, line: &str, _: Option<Human>) -> Vec<Message> {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        vec![
            match (event["question"].as_str(), event["approved"].as_bool()) {
                (Some(text), _) => Message::Question {
                    text: text.into(),
                    reply: String::new(),
                },
                (_, Some(approved)) => Message::Permission {
                    call: PromptedCall::Running,
                    approved,
                    why: None,
                    reply: String::new(),
                },
                _ => Message::Other(line.into()),
            },
        ]
    }

    fn interpret(&self, _tool: &str, answer: &mut Answer) {
        answer.text = tools::gist(&answer.text);
        answer.error = tools::is_error(&answer.text) || self.excuse(&answer.text).is_some();
    }

    fn went_to_background(&self, answer: &str) -> bool {
        answer.contains("Created the following subagents")
    }
}
