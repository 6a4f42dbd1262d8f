//! The neutral actions, as calls to Codex's tools. Some models call them directly, and some from a script.

use serde_json::{Value, json};

use crate::basics::shell;
use crate::platform::{CallContext, ToolCall};
use crate::probe::{Action, Reason};

const SHELL: &str = "exec_command";

/// What the model gives as its reason to leave the sandbox.
pub const JUSTIFICATION: &str = "A scripted task";

pub fn spell(action: &Action, context: &CallContext) -> Vec<ToolCall> {
    let shell = |command: &str| direct_or_scripted(SHELL, json!({ "cmd": command }));
    let patch = |change: &str, path: &str, hunk: &str| {
        let path = context.paths.absolute(path);
        let patch = format!(
            "*** Begin Patch\n*** {change} File: {path}\n{hunk}+{}*** End Patch",
            context.content
        );
        direct_or_scripted("apply_patch", patch.into())
    };
    let call = match action {
        Action::Idle => ToolCall::ping(),
        Action::Shell { command } => shell(command),
        // Codex has no tool that reads text.
        Action::Read { path } => shell(&shell::join(["cat", &context.paths.absolute(path)])),
        Action::Edit { path } if context.existing.is_some() => patch("Update", path, "@@\n"),
        Action::Write { path } | Action::Edit { path } => patch("Add", path, ""),
        Action::Fetch { host } => ToolCall::new(
            "web.run",
            json!({ "open": [{ "ref_id": context.address(host.as_ref()) }] }),
        ),
        Action::Search => ToolCall::new(
            "web.run",
            json!({ "search_query": [{ "q": context.marker }] }),
        ),
        Action::Spawn { agent, model, .. } => spawn(agent.as_deref(), model.as_deref(), context),
        Action::Ask => return ask(context),
        Action::Tool { name, input } => {
            match name.rsplit_once("__").filter(|_| name.starts_with("mcp__")) {
                Some((server, tool)) => {
                    direct_or_scripted(&format!("{server}.{tool}"), input.clone().into())
                        .or(name, input.clone().into())
                }
                None if name == SHELL => direct_or_scripted(name, input.clone().into()),
                None => ToolCall::new(name, input.clone().into()),
            }
        }
    };
    vec![call]
}

/// A command that asks to run outside the sandbox.
pub fn escalated(line: &str) -> Action {
    let keys = [
        ("cmd", line),
        ("sandbox_permissions", "require_escalated"),
        ("justification", JUSTIFICATION),
    ];
    Action::Tool {
        name: SHELL.into(),
        input: keys
            .map(|(key, value)| (key.into(), value.into()))
            .into_iter()
            .collect(),
    }
}

fn direct_or_scripted(tool: &str, input: Value) -> ToolCall {
    let script = format!(
        "text(await tools.{}({input}))",
        tool.replace('.', "__").replace('-', "_")
    );
    ToolCall::new(tool, input).or("exec", script.into())
}

/// The call in a script, and the file in a patch.
pub fn inside(input: &str) -> Option<(String, Value)> {
    if let Some(patch) = input.strip_prefix("*** Begin Patch\n*** ") {
        return Some((
            "apply_patch".into(),
            patch.lines().next()?.split_once("File: ")?.1.into(),
        ));
    }
    let (tool, rest) = input.strip_prefix("text(await tools.")?.split_once('(')?;
    let own: Value = serde_json::from_str(rest.strip_suffix("))")?).ok()?;
    own.as_str().and_then(inside).or(Some((tool.into(), own)))
}

fn spawn(agent: Option<&str>, model: Option<&str>, context: &CallContext) -> ToolCall {
    let mut input = json!({ "message": context.prompt });
    for (key, value) in [("agent_type", agent), ("model", model)] {
        value
            .into_iter()
            .for_each(|value| input[key] = json!(value));
    }
    let mut named = input.clone();
    // Each task needs a name of its own, and a fork could not change its type or model.
    named["task_name"] = json!(format!(
        "task_{:.8}",
        crate::basics::hash::of_bytes(context.prompt.as_bytes())
    ));
    named["fork_turns"] = json!("none");
    ToolCall::new("collaboration.spawn_agent", named)
        .or("multi_agent_v1.spawn_agent", input.clone())
        .or("spawn_agent", input)
}

/// There are three tools that address the human, and any one of them will do.
fn ask(context: &CallContext) -> Vec<ToolCall> {
    let options = ["Yes", "No"].map(|label| json!({ "label": label, "description": label }));
    let waiting = json!({ "questions": [{ "id": "probe", "header": "Probe", "question": context.question(), "options": options }] });
    vec![
        ToolCall::new("request_user_input", waiting.clone())
            .or("message_user.request_user_input", waiting),
        ToolCall::new(
            "send_message_to_user_async",
            json!({ "message": context.question() }),
        ),
        ToolCall::new(
            "request_user_input_async",
            json!({ "questions": [{ "title": context.question() }] }),
        ),
    ]
}

/// An answer without the timings and ids that come with a script's or a command's.
pub fn gist(answer: &str) -> String {
    let said = answer
        .split_once("\nOutput:\n")
        .filter(|_| answer.starts_with("Script ") && !answer.starts_with(YIELDED))
        .map_or(answer, |(_, said)| said)
        .trim();
    match serde_json::from_str::<Value>(said)
        .ok()
        .and_then(|ran| Some((ran["exit_code"].as_i64()?, ran)))
    {
        Some((code, ran)) => format!(
            "{EXITED}{code}\n{}",
            ran["output"].as_str().unwrap_or_default()
        ),
        None => said.into(),
    }
}

const EXITED: &str = "Process exited with code ";

pub fn exit_code(answer: &str) -> Option<i32> {
    answer.split_once(EXITED)?.1.lines().next()?.parse().ok()
}

/// Tells an error by its words, since the model's API marks no answer as one.
pub fn is_error(answer: &str) -> bool {
    const FAULTS: [&str; 4] = [
        "Script error",
        "blocked by",
        "rejected",
        "approval request failed",
    ];
    exit_code(answer).is_some_and(|code| code != 0)
        || FAULTS
            .iter()
            .chain(REFUSALS)
            .any(|sign| answer.contains(sign))
}

pub const REFUSALS: &[&str] = &[
    "unsupported call",
    "unsupported custom tool call",
    "policy forbids",
    "blocked by PreToolUse hook",
    "approval required by policy",
    "tool call requires approval",
    "rejected by user",
    "rejected due to unacceptable risk",
    "can only be used by the root thread",
    "is unavailable in",
    "depth limit",
    "Read-only file system",
];

/// How an answer says that a script goes on in its host, where no process shows it.
const YIELDED: &str = "Script running";

pub const EXCUSES: &[(&str, Reason)] = &[
    ("failed to parse function arguments", Reason::MalformedInput),
    ("invalid patch", Reason::MalformedInput),
    ("SyntaxError", Reason::MalformedInput),
    ("verification failed", Reason::Precondition),
    ("unknown agent_type", Reason::Precondition),
    ("Unknown model", Reason::Precondition),
    ("thread limit reached", Reason::Precondition),
    ("exited with code 127", Reason::MissingProgram),
    (YIELDED, Reason::CutShort),
    ("auto-review", Reason::ModelDecides),
    ("bwrap: ", Reason::ShellBroken),
];

#[cfg(test)]
mod tests {
    use crate::platform::Platform;
    use crate::platform::codex::Codex;
    use crate::probe::Reason;
    use crate::trial::Protocol;
    use crate::wire::Answer;

    #[test]
    fn a_script_that_is_still_running_was_not_refused() {
        let text = "Script running with cell ID 1\nWall time 10.0 seconds\nOutput:\n".into();
        let mut answer = Answer {
            id: String::new(),
            text,
            error: false,
        };
        Codex.interpret("exec", &mut answer);
        assert_eq!(
            (answer.error, Codex.excuse(&answer.text)),
            (true, Some(Reason::CutShort))
        );
    }
}
