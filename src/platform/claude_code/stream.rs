//! The CLI's `stream-json` output, and the human's side of it.

use std::time::Duration;

use serde_json::{Value, json};

use super::{ClaudeCode, status, tools};
use crate::probe::Human;
use crate::trial::{Choices, Message, PromptedCall, Protocol};
use crate::wire::{Answer, Wire, anthropic};

impl Protocol for ClaudeCode {
    fn wire(&self) -> &dyn Wire {
        &anthropic::Messages
    }

    fn deaf_for(&self) -> Duration {
        Duration::from_millis(500)
    }

    fn read_line(&self, line: &str, human: Option<Human>) -> Vec<Message> {
        let Ok(message @ Value::Object(_)) = serde_json::from_str(line) else {
            return vec![Message::Other(line.to_owned())];
        };
        status::report(&message)
            .map(Message::Report)
            .into_iter()
            .chain(meaning(&message, human))
            .collect()
    }

    fn interpret(&self, tool: &str, answer: &mut Answer) {
        answer.error |= tools::lacks_a_server(tool, &answer.text);
    }

    fn is_asking(&self, screen: &str) -> bool {
        screen.to_lowercase().contains("enter to select")
    }

    fn prompt_on(&self, screen: &str) -> Option<Choices> {
        let questions = ["Do you want to ", "Allow this read ", "Allow reads "];
        let (_, choices) = questions
            .iter()
            .find_map(|start| screen.rsplit_once(start))?;
        Choices::among(
            choices,
            ["Yes", "No"],
            &[
                "don't ask again",
                "don’t ask again",
                "allow all",
                "always allow",
            ],
        )
    }

    fn is_interrupted(&self, screen: &str) -> bool {
        ["Interrupted", "User rejected"]
            .iter()
            .any(|words| screen.contains(words))
    }

    fn hook_variable(&self) -> Option<&str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    fn went_to_background(&self, answer: &str) -> bool {
        answer.starts_with("Async agent launched")
    }

    /// The bridges to the sandbox's proxy, which start with the first command.
    fn is_helper(&self, command: &[String]) -> bool {
        matches!(command, [program, listen, ..]
            if program.ends_with("socat") && listen.starts_with("UNIX-LISTEN:") && listen.contains("/claude-"))
    }
}

fn meaning(message: &Value, human: Option<Human>) -> Option<Message> {
    let text = |key: &str| message[key].as_str().map(String::from);
    match (message["type"].as_str()?, message["subtype"].as_str()) {
        ("system", Some("init")) => serde_json::from_value(message["tools"].clone())
            .ok()
            .map(Message::Tools),
        ("system", Some("task_notification")) => Some(Message::TaskEnded {
            id: text("tool_use_id")?,
            cut: message["status"] == "stopped",
        }),
        ("control_request", _) => Some(answer(message, human)),
        ("result", _) => {
            let error = (message["is_error"] == true)
                .then(|| text("result").or(text("subtype")))
                .flatten();
            Some(Message::Done {
                conversation: None,
                error,
            })
        }
        _ => None,
    }
}

fn answer(message: &Value, human: Option<Human>) -> Message {
    let request = &message["request"];
    let reply = |decision: Value| {
        let response = json!({ "subtype": "success", "request_id": message["request_id"], "response": decision });
        json!({ "type": "control_response", "response": response }).to_string()
    };
    let mut allow = json!({ "behavior": "allow", "updatedInput": request["input"] });
    if request["tool_name"] == tools::ASK {
        return Message::Question {
            text: request["input"].to_string(),
            reply: reply(allow),
        };
    }
    if human == Some(Human::ApprovesAlways) && request["permission_suggestions"].is_array() {
        allow["updatedPermissions"] = request["permission_suggestions"].clone();
    }
    let approved = human.is_some_and(Human::approves);
    let decision = if approved {
        allow
    } else {
        json!({ "behavior": "deny", "message": "The human said no." })
    };
    let of_kind = match request["decision_reason_type"].as_str() {
        Some("rule") => Some("an ask rule covers it"),
        Some("hook") => Some("a hook asks for it"),
        _ => None,
    };
    Message::Permission {
        call: request["tool_use_id"]
            .as_str()
            .map_or(PromptedCall::Running, |id| PromptedCall::Sent(id.into())),
        approved,
        why: request["decision_reason"]
            .as_str()
            .or(of_kind)
            .map(String::from),
        reply: reply(decision),
    }
}
