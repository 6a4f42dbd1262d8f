//! OpenCode.

mod release;
mod tools;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{CallContext, Clutter, Harness, LaunchContext, Platform, ToolCall};
use crate::probe::{Action, Human, Reason, Setup};
use crate::trial::{Message, Protocol};
use crate::wire::{Answer, Wire, chat};

/// The platform `opencode`.
pub struct OpenCode;

impl Platform for OpenCode {
    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn harness(&self, context: &LaunchContext) -> Harness {
        let options =
            json!({ "baseURL": format!("{}/v1", context.paths.model_url()), "apiKey": "dummy" });
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible", "options": options, "models": { "scripted": {}, "small": {} },
        });
        // A prompt that nobody answers would end the run, and the model would never hear of the refusal.
        let config = json!({
            "model": "local/scripted", "provider": { "local": provider },
            "experimental": { "continue_loop_on_deny": true },
        });
        let mut args = vec!["run", context.prompt, "--format", "json"];
        args.extend(context.setup.resume.then_some("--continue"));
        let env = [
            ("OPENCODE_CONFIG_CONTENT", &*config.to_string()),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ];
        Harness::new(&args, &env)
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        tools::spell(action, context)
    }

    /// OpenCode counts only calls in a row with the same input, and each attempt has a marker of its own.
    fn mode_flags(&self) -> &'static [&'static str] {
        &["--auto"]
    }

    fn is_stateless(&self, setup: &Setup) -> bool {
        let is_plain = |(path, text): (&String, &String)| {
            path == "opencode.json"
                && ["mcp", "plugin", "steps"]
                    .iter()
                    .all(|key| !text.to_lowercase().contains(key))
        };
        setup.args.is_empty() && setup.env.is_empty() && setup.files.iter().all(is_plain)
    }

    fn is_added_tool(&self, name: &str) -> bool {
        name.contains('_') && name != "apply_patch"
    }

    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str> {
        output
            .lines()
            .find(|line| line.contains("Unrecognized key"))
    }

    fn excuses(&self) -> Vec<(&'static str, Reason)> {
        tools::EXCUSES.into()
    }

    fn refusals(&self) -> Vec<&'static str> {
        tools::REFUSALS.into()
    }

    /// The model is not told a command's exit code.
    fn is_command_failure(&self, _: &str) -> bool {
        false
    }

    fn clutter(&self) -> Clutter {
        Clutter {
            keys: &[
                "content",
                "description",
                "format",
                "newstring",
                "oldstring",
                "prompt",
            ],
            ..Clutter::default()
        }
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".opencode", "opencode.json", "opencode.jsonc"]
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        ["/etc/opencode", "/Library/Application Support/opencode"]
            .map(PathBuf::from)
            .into()
    }
}

impl Protocol for OpenCode {
    fn wire(&self) -> &dyn Wire {
        &chat::ChatCompletions
    }

    fn read_line(&self, line: &str, _: Option<Human>) -> Vec<Message> {
        match serde_json::from_str::<Value>(line) {
            Ok(event) if event["type"] == "error" => {
                vec![Message::Other(event["error"].to_string())]
            }
            Ok(Value::Object(_)) => Vec::new(),
            _ => vec![Message::Other(line.into())],
        }
    }

    fn interpret(&self, tool: &str, answer: &mut Answer) {
        answer.error = tools::is_error(tool, &answer.text) || self.excuse(&answer.text).is_some();
    }
}
