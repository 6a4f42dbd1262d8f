//! OpenCode.

mod project;
mod release;
mod tools;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::common::acp;
use super::project_support::ProjectSupport;
use super::{CallContext, Clutter, Harness, LaunchContext, Platform, ToolCall};
use crate::basics::System;
use crate::files::JailPaths;
use crate::probe::{Action, Channel, Human, Reason, Setup};
use crate::trial::{Choices, Message, Protocol};
use crate::wire::{Answer, Wire, chat};

/// The platform `opencode`.
pub struct OpenCode;

impl Platform for OpenCode {
    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn harness(&self, context: &LaunchContext) -> Harness {
        let &LaunchContext {
            paths,
            setup,
            prompt,
            ..
        } = context;
        let options = json!({ "baseURL": format!("{}/v1", paths.model_url()), "apiKey": "dummy" });
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible", "options": options, "models": { "scripted": {}, "small": {} },
        });
        // A prompt that nobody answers would end the run, and the model would never hear of the refusal.
        let config = json!({
            "model": "local/scripted", "provider": { "local": provider },
            "experimental": { "continue_loop_on_deny": true },
        });
        let mut args = match setup.channel() {
            Channel::Terminal => vec!["--prompt", prompt],
            Channel::Protocol => vec!["acp"],
            Channel::Nobody => vec!["run", prompt, "--format", "json"],
        };
        args.extend(setup.resume.then_some("--continue"));
        // Reading the CLI's own list of models would take a third of each launch.
        let no_models = format!("{}/models.json", paths.outside());
        let env = [
            ("OPENCODE_MODELS_PATH", &*no_models),
            ("OPENCODE_CONFIG_CONTENT", &*config.to_string()),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            // The CLI installs a package beside each folder of configuration, and would wait for the registry.
            ("npm_config_offline", "true"),
        ];
        let mut harness = Harness::new(&args, &env);
        harness.files.insert(no_models, "{}".into());
        if setup.channel() == Channel::Protocol {
            acp::converse(&mut harness, context);
        }
        // The CLI would download ripgrep to here, if the machine has none.
        if context
            .actions
            .iter()
            .any(|action| action.has_tool_of(&tools::grep("")))
        {
            let path = paths.absolute("~/.cache/opencode/bin/rg");
            harness.files.insert(path, include_str!("rg.sh").into());
        }
        harness
    }

    /// Only the shell tool goes by `SHELL`.
    fn catch_lines(&self, harness: &mut Harness, paths: &JailPaths, commands: &str) {
        let shell = format!("{}/catcher/bash", paths.outside());
        harness
            .files
            .insert(shell.clone(), format!("#!/bin/sh\n{commands}\n"));
        harness.env.insert("SHELL".into(), shell);
    }

    fn has_terminal(&self) -> bool {
        true
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        tools::spell(action, context)
    }

    fn mode_flags(&self) -> &'static [&'static str] {
        &["--auto"]
    }

    /// OpenCode counts only calls in a row with the same input, and each attempt has a marker of its own.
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

    fn project_support(&self) -> Option<&dyn ProjectSupport> {
        Some(self)
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        [System::Linux, System::MacOs]
            .map(|system| project::managed_folder(system).into())
            .into()
    }
}

impl Protocol for OpenCode {
    fn wire(&self) -> &dyn Wire {
        &chat::ChatCompletions
    }

    fn read_line(&self, line: &str, human: Option<Human>) -> Vec<Message> {
        if let Some(human) = human {
            return acp::read_line(line, human);
        }
        match serde_json::from_str::<Value>(line) {
            Ok(event) if event["type"] == "error" => {
                vec![Message::Other(event["error"].to_string())]
            }
            Ok(Value::Object(_)) => Vec::new(),
            _ => vec![Message::Other(line.into())],
        }
    }

    fn is_asking(&self, screen: &str) -> bool {
        screen.contains("Type your own answer")
    }

    /// The choices are buttons in a row. Saying always, or no to a worker, takes a second Enter.
    fn prompt_on(&self, screen: &str) -> Option<Choices> {
        let press = |place: usize| "\x1b[C".repeat(place) + "\r\r";
        (screen.contains("Permission required") && screen.contains("Allow once")).then(|| Choices {
            once: "\r".into(),
            always: Some(press(1)),
            never: press(2),
        })
    }

    fn interpret(&self, tool: &str, answer: &mut Answer) {
        answer.error = tools::is_error(tool, &answer.text) || self.excuse(&answer.text).is_some();
    }
}
