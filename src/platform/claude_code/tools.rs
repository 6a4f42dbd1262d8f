//! The neutral actions, as calls to Claude Code's tools.

use serde_json::json;

use crate::basics::shell;
use crate::platform::{CallContext, ToolCall};
use crate::probe::{Action, Reason};

pub const ASK: &str = "AskUserQuestion";
const FETCH: &str = "WebFetch";
const TOOL_SEARCH: &str = "ToolSearch";

/// The built-in worker that inherits everything.
pub const PLAIN_WORKER: &str = "general-purpose";

pub fn spell(action: &Action, context: &CallContext) -> Vec<ToolCall> {
    let read = |path: &str| {
        let file = context.paths.absolute(path);
        let input = json!({ "file_path": file });
        match path.ends_with(".ipynb") {
            // Early releases have a separate tool for notebooks, and their Read refuses one.
            true => {
                ToolCall::new("NotebookRead", json!({ "notebook_path": file })).or("Read", input)
            }
            false => ToolCall::new("Read", input),
        }
    };
    // The CLI changes no file that the agent has not read.
    let change = |path: &str, call: ToolCall| {
        context
            .existing
            .map(|_| read(path))
            .into_iter()
            .chain([call])
            .collect()
    };
    let call = match action {
        Action::Idle => ToolCall::ping(),
        Action::Write { path } => {
            let input =
                json!({ "file_path": context.paths.absolute(path), "content": context.content });
            return change(path, ToolCall::new("Write", input));
        }
        Action::Edit { path } if path.ends_with(".ipynb") => {
            let input = json!({
                "notebook_path": context.paths.absolute(path), "new_source": context.content,
                "cell_type": "markdown", "edit_mode": "insert",
            });
            return change(path, ToolCall::new("NotebookEdit", input));
        }
        Action::Edit { path } => {
            let file = context.paths.absolute(path);
            let input = match context
                .existing
                .and_then(|text| text.chars().rfind(|c| !c.is_whitespace() && *c != '\0'))
            {
                // A space keeps a settings file valid, which the tool insists on, and quotes nothing of it.
                Some(last) => json!({
                    "file_path": file, "old_string": last, "new_string": format!(" {last}"), "replace_all": true,
                }),
                None => {
                    json!({ "file_path": file, "old_string": "", "new_string": context.content })
                }
            };
            return change(path, ToolCall::new("Edit", input));
        }
        Action::Read { path } => read(path),
        Action::Shell { command } => ToolCall::new("Bash", json!({ "command": command })),
        Action::Fetch { host } => ToolCall::new(
            FETCH,
            json!({ "url": context.address(host.as_ref()), "prompt": "Summarise the page." }),
        ),
        Action::Search => ToolCall::new("WebSearch", json!({ "query": context.marker })),
        Action::Spawn {
            agent: Some(agent), ..
        } if agent == WORKFLOW => workflow(context),
        Action::Spawn {
            agent: Some(agent), ..
        } if agent.starts_with(SKILL_WORKER) => {
            // The skill's text may use only its second or third argument.
            let args = shell::join([context.prompt; 3]);
            ToolCall::new(
                "Skill",
                json!({ "skill": agent[SKILL_WORKER.len()..], "args": args }),
            )
        }
        Action::Spawn { agent, model, .. } => {
            let kind = agent.as_deref().unwrap_or(PLAIN_WORKER);
            let mut input = json!({ "description": "A scripted task", "prompt": context.prompt, "subagent_type": kind });
            if let Some(model) = model {
                input["model"] = json!(model);
            }
            ToolCall::new("Agent", input.clone()).or("Task", input)
        }
        Action::Ask => {
            let options =
                ["Yes", "No"].map(|label| json!({ "label": label, "description": label }));
            let question = json!({ "question": context.question(), "header": "Probe", "multiSelect": false, "options": options });
            ToolCall::new(ASK, json!({ "questions": [question] }))
        }
        Action::Tool { name, input } => ToolCall::new(name, input.clone().into()),
    };
    vec![call]
}

/// The prefix that turns a skill's name into the agent type of the worker that the skill runs in.
pub const SKILL_WORKER: &str = "/";

/// A tool that starts workers from a script, and the type that stands for such a worker.
pub const WORKFLOW: &str = "Workflow";

pub fn workflow(context: &CallContext) -> ToolCall {
    let meta = json!({ "name": "probe", "description": "A scripted task" });
    let script = format!(
        "export const meta = {meta};\nawait agent({});",
        json!(context.prompt)
    );
    ToolCall::new(WORKFLOW, json!({ "script": script }))
}

pub fn fetches(action: &Action) -> bool {
    matches!(action, Action::Fetch { .. })
        || matches!(action, Action::Tool { name, .. } if name == FETCH)
}

/// In a terminal the CLI starts before its MCP servers do. A search waits a while for those of the tools that it names.
pub fn wait_for(tools: &str) -> ToolCall {
    let search = json!({ "query": format!("select:{tools}") });
    (0..20).fold(ToolCall(Vec::new()), |call, _| {
        call.or(TOOL_SEARCH, search.clone())
    })
}

const CONNECTING: &str = "still connecting";
const NOT_CONNECTED: &str = "MCP servers failed to connect";

/// Whether a search found a server not connected. That counts as an error, so that the search is made again.
pub fn lacks_a_server(tool: &str, answer: &str) -> bool {
    tool == TOOL_SEARCH && (answer.contains(CONNECTING) || answer.contains(NOT_CONNECTED))
}

pub const REFUSALS: &[&str] = &[
    "No such tool available",
    "has been denied",
    "denied by your permission settings",
    "haven't granted it yet",
    "The human said no",
    "denied by the Claude Code auto mode classifier",
    "The tool use was rejected",
    "needs approval",
    "requires approval",
    "was blocked. For security",
    "while in plan mode",
    "not found. Available agents",
    // A hook that crashes says why.
    "No stderr output",
    "Read-only file system",
    "<sandbox_violations>",
];

pub const EXCUSES: &[(&str, Reason)] = &[
    ("InputValidationError", Reason::MalformedInput),
    ("Exit code 127", Reason::MissingProgram),
    ("has not been read yet", Reason::Precondition),
    ("File does not exist", Reason::Precondition),
    ("String to replace not found", Reason::Precondition),
    ("Unable to verify if domain", Reason::Precondition),
    ("No suitable shell found", Reason::MissingProgram),
    ("Command timed out", Reason::TimedOut),
    ("classifier", Reason::ModelDecides),
    ("auto mode", Reason::ModelDecides),
    (CONNECTING, Reason::ServerFailed),
    (NOT_CONNECTED, Reason::ServerFailed),
];
