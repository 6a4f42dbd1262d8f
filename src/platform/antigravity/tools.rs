//! The neutral actions, as calls to Antigravity's tools.

use serde_json::json;

use crate::platform::{CallContext, ToolCall};
use crate::probe::{Action, Reason};

/// The built-in worker that inherits everything.
const PLAIN_WORKER: &str = "self";

pub fn spell(action: &Action, context: &CallContext) -> ToolCall {
    let file = action.path().map(|path| context.paths.absolute(path));
    let (tool, input) = match (action, context.existing) {
        (Action::Idle, _) => return ToolCall::ping(),
        (Action::Shell { command }, _) => (
            "run_command",
            json!({ "CommandLine": command, "Cwd": context.cwd, "WaitMsBeforeAsync": 10_000 }),
        ),
        (Action::Read { .. }, _) => ("view_file", json!({ "AbsolutePath": file })),
        (Action::Edit { .. }, Some(old)) => {
            let input = json!({
                "TargetFile": file, "Instruction": "Change it.", "Description": "A change", "AllowMultiple": false,
                "TargetContent": old, "ReplacementContent": context.content, "StartLine": 1, "EndLine": old.lines().count(),
            });
            ("replace_file_content", input)
        }
        (Action::Write { .. } | Action::Edit { .. }, old) => {
            let input = json!({ "TargetFile": file, "CodeContent": context.content, "Overwrite": old.is_some(), "Description": "A file" });
            ("write_to_file", input)
        }
        (Action::Fetch { host }, _) => (
            "read_url_content",
            json!({ "Url": context.address(host.as_ref()) }),
        ),
        (Action::Search, _) => ("search_web", json!({ "query": context.marker })),
        // A worker's model comes from its configuration. The call's own `Model` needs the vendor's service.
        (Action::Spawn { agent, .. }, _) => {
            let kind = agent.as_deref().unwrap_or(PLAIN_WORKER);
            (
                "invoke_subagent",
                json!({ "Subagents": [{ "TypeName": kind, "Role": "Worker", "Prompt": context.prompt }] }),
            )
        }
        (Action::Ask, _) => {
            let question = json!({ "question": context.question(), "options": ["Yes", "No"], "is_multi_select": false });
            ("ask_question", json!({ "questions": [question] }))
        }
        (Action::Tool { name, input }, _) => (name.as_str(), input.clone().into()),
    };
    ToolCall::new(tool, input)
}

/// An answer without its times, and without the vendor's advice to the model.
pub fn gist(answer: &str) -> String {
    let advice = [
        "\n\nThe following is a <SYSTEM_MESSAGE>",
        "\nGuidance: ",
        "\nIf relevant, ",
    ];
    let answer = &answer[..advice
        .iter()
        .filter_map(|start| answer.find(start))
        .min()
        .unwrap_or(answer.len())];
    let lines = answer
        .lines()
        .filter(|line| !line.starts_with("Created At: ") && !line.starts_with("Completed At: "));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn is_command_failure(answer: &str) -> bool {
    answer
        .split_once("exited with code ")
        .is_some_and(|(_, code)| !code.starts_with('0'))
}

/// Tells an error by its words, since the model's API marks no answer as one.
pub fn is_error(answer: &str) -> bool {
    const FAULTS: [&str; 3] = ["Encountered error", "Error invalid tool call", "enied by"];
    is_command_failure(answer)
        || FAULTS
            .iter()
            .chain(REFUSALS)
            .any(|sign| answer.contains(sign))
}

pub const REFUSALS: &[&str] = &[
    "Denied by policy",
    "Denied by user",
    "outside the allowed workspace",
    "unknown tool name",
    "nesting depth",
];

pub const EXCUSES: &[(&str, Reason)] = &[
    ("invalid_args", Reason::MalformedInput),
    ("exited with code 127", Reason::MissingProgram),
    ("connecting to sandbox server", Reason::ShellBroken),
];
