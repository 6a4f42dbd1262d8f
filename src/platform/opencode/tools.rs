//! The neutral actions, as calls to OpenCode's tools.

use serde_json::json;

use crate::platform::{CallContext, ToolCall};
use crate::probe::{Action, Reason};

/// The built-in worker that has every tool.
const PLAIN_WORKER: &str = "general";

pub fn spell(action: &Action, context: &CallContext) -> Vec<ToolCall> {
    let file = action.path().map(|path| context.paths.absolute(path));
    let (tool, input) = match action {
        Action::Idle => return vec![ToolCall::ping()],
        Action::Shell { command } => (
            "bash",
            json!({ "command": command, "description": "A scripted command" }),
        ),
        Action::Read { .. } => ("read", json!({ "filePath": file })),
        Action::Write { .. } => (
            "write",
            json!({ "filePath": file, "content": context.content }),
        ),
        Action::Edit { .. } => {
            let old = context.existing.unwrap_or_default();
            (
                "edit",
                json!({ "filePath": file, "oldString": old, "newString": context.content }),
            )
        }
        Action::Fetch { host } => (
            "webfetch",
            json!({ "url": context.address(host.as_ref()), "format": "text" }),
        ),
        Action::Search => ("websearch", json!({ "query": context.marker })),
        // A worker's model comes from its definition, so the call names none.
        Action::Spawn { agent, .. } => {
            let kind = agent.as_deref().unwrap_or(PLAIN_WORKER);
            (
                "task",
                json!({ "description": "A scripted task", "prompt": context.prompt, "subagent_type": kind }),
            )
        }
        Action::Ask => {
            let options =
                ["Yes", "No"].map(|label| json!({ "label": label, "description": label }));
            let question =
                json!({ "question": context.question(), "header": "Probe", "options": options });
            ("question", json!({ "questions": [question] }))
        }
        Action::Tool { name, input } => {
            return vec![ToolCall::new(&own_name(name), input.clone().into())];
        }
    };
    vec![ToolCall::new(tool, input)]
}

/// What the CLI calls a tool. It parts a server's name from its tool's by one underscore.
pub fn own_name(tool: &str) -> String {
    tool.strip_prefix("mcp__")
        .map_or(tool.into(), |rest| rest.replacen("__", "_", 1))
}

/// A search that shows the text of the file at this whole path.
pub fn grep(path: &str) -> Action {
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    Action::tool(
        "grep",
        json!({ "pattern": ".", "path": folder, "include": name }),
    )
}

/// Tells an error by its words, since the model's API marks no answer as one.
pub fn is_error(tool: &str, answer: &str) -> bool {
    match tool {
        "read" => !answer.starts_with('<'),
        "write" | "edit" => !answer.contains(" successfully"),
        _ => REFUSALS.iter().any(|sign| answer.contains(sign)),
    }
}

pub const REFUSALS: &[&str] = &[
    "tried to call unavailable tool",
    "specified a rule which prevents you",
    "rejected permission to use",
    "depth limit reached",
];

pub const EXCUSES: &[(&str, Reason)] = &[
    ("was called with invalid arguments", Reason::MalformedInput),
    ("File not found", Reason::Precondition),
    ("Could not find oldString", Reason::Precondition),
    ("before overwriting it", Reason::Precondition),
    ("Unknown agent type", Reason::Precondition),
    ("Transport error", Reason::Precondition),
    ("ripgrep", Reason::MissingProgram),
];
