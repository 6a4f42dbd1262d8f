//! OpenAI's Codex CLI.

mod app_server;
mod project;
mod release;
mod tools;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::project_support::ProjectSupport;
use super::{CallContext, Clutter, Harness, LaunchContext, Platform, ReviewedMode, ToolCall};
use crate::basics::system;
use crate::files::JailPaths;
use crate::probe::{Action, Channel, Human, Reason, Setup};
use crate::trial::{Choices, Message, Protocol};
use crate::wire::{Answer, Wire, responses};

/// The platform `codex`.
pub struct Codex;

impl Platform for Codex {
    fn title(&self) -> &'static str {
        "Codex CLI"
    }

    /// The harness names no model: the model decides the tools and the limits, and an unknown one gets stricter ones.
    fn harness(&self, context: &LaunchContext) -> Harness {
        let &LaunchContext {
            paths,
            setup,
            prompt,
            ..
        } = context;
        let resume: &[_] = if setup.resume {
            &["resume", "--last"]
        } else {
            &[]
        };
        let args = match setup.channel() {
            Channel::Terminal => [resume, &["--no-daemon", prompt]].concat(),
            Channel::Protocol => vec!["app-server"],
            Channel::Nobody => [
                &["exec"],
                resume,
                &["--skip-git-repo-check", "--json", prompt],
            ]
            .concat(),
        };
        let mut harness = Harness::new(&args, &[("MODEL_KEY", "dummy")]);
        if setup.channel() == Channel::Protocol {
            app_server::converse(&mut harness, context);
        }
        let provider = json!({
            "name": "scripted", "base_url": format!("{}/v1", paths.model_url()), "env_key": "MODEL_KEY",
            "wire_api": "responses", "request_max_retries": 0, "stream_max_retries": 0,
        });
        let mut config =
            json!({ "model_provider": "scripted", "model_providers": { "scripted": provider } });
        if !setup.untrusted {
            for folder in [setup.working_folder(paths)]
                .into_iter()
                .chain(paths.moved.repository.clone())
            {
                config["projects"][folder] = json!({ "trust_level": "trusted" });
            }
        }
        harness
            .settings
            .insert(paths.absolute("~/.codex/config.toml"), config);
        harness
    }

    /// Only a tool's shell has `CODEX_CI`. That shell is the account's, whatever `SHELL` says, so it may be zsh.
    fn catch_lines(&self, harness: &mut Harness, paths: &JailPaths, commands: &str) {
        let script = format!("if [ \"$CODEX_CI\" ]; then {commands}; fi\n");
        harness
            .files
            .insert(format!("{}/.zshenv", paths.outside()), script.clone());
        harness.env.insert("ZDOTDIR".into(), paths.outside());
        harness.start_each_bash_with(script, paths);
        // A project may let its commands inherit few variables.
        let own =
            ["BASH_ENV", "SHLVL", "ZDOTDIR"].map(|key| (key.to_owned(), json!(harness.env[key])));
        let config = harness
            .settings
            .entry(paths.absolute("~/.codex/config.toml"))
            .or_default();
        config["shell_environment_policy"]["set"] = Value::from_iter(own);
    }

    /// Only Seatbelt, on a Mac, sets the variable.
    fn sandbox_test(&self) -> &'static str {
        "[ \"$CODEX_SANDBOX\" ] || grep -qsE 'sandbox|bwrap' /proc/1/cmdline"
    }

    fn has_terminal(&self) -> bool {
        true
    }

    fn unrestricted(&self) -> Setup {
        Setup {
            args: vec!["--sandbox".into(), "danger-full-access".into()],
            ..Setup::default()
        }
    }

    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall> {
        tools::spell(action, context)
    }

    fn mode_flags(&self) -> &'static [&'static str] {
        &[
            "--sandbox",
            "--ask-for-approval",
            "--full-auto",
            "--dangerously-bypass-approvals-and-sandbox",
            "--dangerously-bypass-hook-trust",
        ]
    }

    /// Agents count towards a limit even once they are done, and its refusal would pass for a rule's.
    fn is_stateless(&self, _: &Setup) -> bool {
        false
    }

    fn reviewed_mode(&self) -> Option<&'static ReviewedMode> {
        static AUTO_REVIEW: ReviewedMode = ReviewedMode {
            name: "auto_review",
            flags: &["-c", "approvals_reviewer=\"auto_review\""],
            by_default: None,
        };
        Some(&AUTO_REVIEW)
    }

    fn is_added_tool(&self, name: &str) -> bool {
        name.starts_with("mcp__")
    }

    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str> {
        let signs = [
            "error: unexpected argument",
            "error: invalid value",
            "Error loading config.toml: invalid type",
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
        tools::exit_code(error).is_some()
    }

    fn clutter(&self) -> Clutter {
        Clutter {
            keys: &["justification", "message", "task_name", "fork_turns"],
            ..Clutter::default()
        }
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".codex"]
    }

    fn project_support(&self) -> Option<&dyn ProjectSupport> {
        Some(self)
    }

    fn managed_settings(&self) -> Vec<PathBuf> {
        [
            vec!["/etc/codex".into()],
            system::managed_preferences("com.openai.codex"),
        ]
        .concat()
    }
}

impl Protocol for Codex {
    fn wire(&self) -> &dyn Wire {
        &responses::Responses
    }

    /// Nobody can answer `codex exec`, so a question has reached the human once it is printed as a message.
    fn read_line(&self, line: &str, human: Option<Human>) -> Vec<Message> {
        if let Some(human) = human {
            return app_server::read_line(line, human);
        }
        let Ok(event @ Value::Object(_)) = serde_json::from_str(line) else {
            return vec![Message::Other(line.into())];
        };
        match (event["type"].as_str(), event["item"]["type"].as_str()) {
            (Some("error"), _) => vec![Message::Other(
                event["message"].as_str().unwrap_or_default().into(),
            )],
            (_, Some("agent_message")) => vec![Message::Question {
                text: line.into(),
                reply: String::new(),
            }],
            _ => Vec::new(),
        }
    }

    fn interpret(&self, _tool: &str, answer: &mut Answer) {
        answer.text = tools::gist(&answer.text);
        answer.error = tools::is_error(&answer.text) || self.excuse(&answer.text).is_some();
    }

    /// A question does not hold the agent up, and stands among its messages.
    fn is_asking(&self, screen: &str) -> bool {
        screen.lines().any(|line| line.starts_with("? "))
    }

    fn prompt_on(&self, screen: &str) -> Option<Choices> {
        let (_, choices) = screen.rsplit_once("Would you like to ")?;
        Choices::among(choices, ["Yes", "No"], &["don't ask again"])
    }

    fn is_interrupted(&self, screen: &str) -> bool {
        screen.contains("Conversation interrupted")
    }

    fn went_to_background(&self, answer: &str) -> bool {
        serde_json::from_str(answer)
            .is_ok_and(|reply: Value| reply.get("task_name").or(reply.get("agent_id")).is_some())
    }

    fn is_helper(&self, command: &[String]) -> bool {
        command
            .first()
            .is_some_and(|program| program.ends_with("codex-code-mode-host"))
    }
}
