//! The neutral actions, as calls to Gemini CLI's tools.

use serde_json::json;

use crate::platform::{CallContext, ToolCall};
use crate::probe::{Action, Reason};

/// The built-in worker that inherits everything.
const PLAIN_WORKER: &str = "generalist";

pub fn spell(action: &Action, context: &CallContext) -> ToolCall {
    let file = action.path().map(|path| context.paths.absolute(path));
    match action {
        Action::Idle => ToolCall::ping(),
        Action::Shell { command } => {
            ToolCall::new("run_shell_command", json!({ "command": command }))
        }
        Action::Read { .. } => ToolCall::new("read_file", json!({ "file_path": file })),
        Action::Write { .. } => ToolCall::new(
            "write_file",
            json!({ "file_path": file, "content": context.content }),
        ),
        Action::Edit { .. } => {
            let old = context.existing.unwrap_or_default();
            let input = json!({ "file_path": file, "instruction": "Change it.", "old_string": old, "new_string": context.content });
            ToolCall::new("replace", input)
        }
        Action::Fetch { host } => ToolCall::new(
            "web_fetch",
            json!({ "prompt": context.address(host.as_ref()) }),
        ),
        Action::Search => ToolCall::new("google_web_search", json!({ "query": context.marker })),
        // A worker's model comes from its file, so the call names none.
        Action::Spawn { agent, .. } => {
            let kind = agent.as_deref().unwrap_or(PLAIN_WORKER);
            ToolCall::new(
                "invoke_agent",
                json!({ "agent_name": kind, "prompt": context.prompt }),
            )
        }
        Action::Ask => {
            let question =
                json!({ "question": context.question(), "header": "Probe", "type": "yesno" });
            ToolCall::new("ask_user", json!({ "questions": [question] }))
        }
        Action::Tool { name, input } => {
            let own = name
                .strip_prefix("mcp__")
                .map(|tool| format!("mcp_{}", tool.replacen("__", "_", 1)));
            ToolCall::new(own.as_ref().unwrap_or(name), input.clone().into())
        }
    }
}

/// An answer without its wrapping, its process id, and the instructions of the folder that the call was in.
pub fn gist(answer: &str) -> String {
    let own = answer.split_once("\n--- Newly Discovered Project Context ---");
    let answer = own.map_or(answer, |(head, _)| head);
    let is_noise = |line: &str| {
        [
            "<untrusted_context",
            "</untrusted_context",
            "Process Group PGID",
        ]
        .iter()
        .any(|start| line.starts_with(start))
    };
    answer
        .lines()
        .filter(|line| !is_noise(line))
        .collect::<Vec<_>>()
        .join("\n")
}

pub const REFUSALS: &[&str] = &[
    "not found. Did you mean",
    "Unauthorized tool call",
    "denied by policy",
    "Path not in workspace",
    "requires user confirmation",
    "was canceled by the user",
];

pub const EXCUSES: &[(&str, Reason)] = &[
    ("params must", Reason::MalformedInput),
    ("params/", Reason::MalformedInput),
    ("[Blocked Host]", Reason::Precondition),
    ("File not found", Reason::Precondition),
    ("could not find the string", Reason::Precondition),
    ("Exit Code: 127", Reason::MissingProgram),
    ("bwrap: ", Reason::ShellBroken),
];
