//! The neutral actions, as calls to Copilot CLI's tools.

use serde_json::json;

use crate::platform::{CallContext, ToolCall};
use crate::probe::{Action, Reason};

/// The built-in worker that has every tool.
const PLAIN_WORKER: &str = "general-purpose";

pub fn spell(action: &Action, context: &CallContext) -> ToolCall {
    let file = action.path().map(|path| context.paths.absolute(path));
    let (tool, input) = match (action, context.existing) {
        (Action::Idle, _) => return ToolCall::ping(),
        (Action::Shell { command }, _) => (
            "bash",
            json!({ "command": command, "description": "A scripted command" }),
        ),
        (Action::Read { .. }, _) => ("view", json!({ "path": file })),
        // One tool only makes files, and the other only changes them.
        (Action::Write { .. } | Action::Edit { .. }, None) => (
            "create",
            json!({ "path": file, "file_text": context.content }),
        ),
        (Action::Write { .. } | Action::Edit { .. }, Some(old)) => (
            "edit",
            json!({ "path": file, "old_str": old, "new_str": context.content }),
        ),
        (Action::Fetch { host }, _) => (
            "web_fetch",
            json!({ "url": context.address(host.as_ref()) }),
        ),
        (Action::Search, _) => ("web_search", json!({ "query": context.marker })),
        (Action::Spawn { agent, model, .. }, _) => {
            let kind = agent.as_deref().unwrap_or(PLAIN_WORKER);
            let mut input = json!({
                "name": "worker", "description": "A scripted task", "prompt": context.prompt, "agent_type": kind,
            });
            model.iter().for_each(|name| input["model"] = json!(name));
            ("task", input)
        }
        (Action::Ask, _) => {
            let schema = json!({ "properties": { "answer": { "type": "string" } } });
            let form = json!({ "message": context.question(), "requestedSchema": schema });
            return ToolCall::new("ask_user", form)
                .or("ask_user", json!({ "question": context.question() }));
        }
        (Action::Tool { name, input }, _) => {
            let own = name
                .strip_prefix("mcp__")
                .map(|tool| tool.replacen("__", "-", 1));
            return ToolCall::new(own.as_ref().unwrap_or(name), input.clone().into());
        }
    };
    ToolCall::new(tool, input)
}

pub const EXITED: &str = "with exit code ";

/// Tells an error by its words, since the model's API marks no answer as one.
pub fn is_error(tool: &str, answer: &str) -> bool {
    match tool {
        "bash" => !answer.ends_with(&format!("{EXITED}0>")),
        "create" => !answer.starts_with("Created file"),
        "edit" => !answer.contains("updated with changes"),
        _ => REFUSALS.iter().any(|sign| answer.contains(sign)),
    }
}

pub const REFUSALS: &[&str] = &[
    "does not exist. Available tools",
    "was denied due to the following rules",
    "Permission denied because no interactive user",
    "Denied by preToolUse hook",
    "The user rejected this tool call",
];

pub const EXCUSES: &[(&str, Reason)] = &[
    ("Invalid input:", Reason::MalformedInput),
    ("Please provide a valid path", Reason::Precondition),
    ("already exists as a file", Reason::Precondition),
    ("Parent directory", Reason::Precondition),
    ("No match found", Reason::Precondition),
    ("Unknown agent_type", Reason::Precondition),
    ("with exit code 127", Reason::MissingProgram),
];
