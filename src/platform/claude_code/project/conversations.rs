//! Claude Code's conversations on the disk. The vendor calls the format internal, so few keys are relied on.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{ClaudeCode, plugins, traits};
use crate::manifest::{Question, QuestionKind};
use crate::platform::claude_code::tools::PLAIN_WORKER;
use crate::platform::conversations::{Conversations, RecordedCall, Row, Subject};
use crate::probe::Action;

/// The kinds of row that hold no call, between spaces.
const WITHOUT_CALLS: &str = "agent-color agent-name agent-setting ai-title api-request api-request-blob \
    api-request-route api-request-shape atis-latch attachment call-started custom-title file-history-delta \
    file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation summary system tag \
    tools-used user";

/// What stands for the tool of a command that asked to leave the sandbox.
const UNSANDBOXED: &str = "Bash, outside the sandbox";

#[derive(Deserialize)]
struct Kind {
    r#type: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    #[serde(default)]
    cwd: String,
    #[serde(default)]
    session_id: String,
    #[serde(default)]
    is_sidechain: bool,
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Block>,
}

#[derive(Deserialize)]
struct Block {
    r#type: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    input: Value,
}

impl Conversations for ClaudeCode {
    fn top(&self) -> Option<PathBuf> {
        let moved = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|value| !value.is_empty());
        Some(
            moved
                .map(PathBuf::from)
                .or_else(|| Some(dirs::home_dir()?.join(".claude")))?
                .join("projects"),
        )
    }

    fn worker_of(&self, file: &Path) -> Option<String> {
        let about = plugins::parsed(&file.with_extension("meta.json"));
        about["agentType"].as_str().map(String::from)
    }

    fn row(&self, line: &[u8]) -> Option<Row> {
        if is_only_results(line) {
            return Some(Row::default());
        }
        let Kind { r#type } = serde_json::from_slice(line).ok()?;
        if r#type != "assistant" {
            return WITHOUT_CALLS
                .split(' ')
                .any(|known| known == r#type)
                .then(Row::default);
        }
        let reply: Reply = serde_json::from_slice(line).ok()?;
        let blocks = reply.message.content.into_iter();
        Some(Row {
            calls: blocks
                .filter(|block| block.r#type == "tool_use")
                .map(call)
                .collect(),
            folder: reply.cwd,
            conversation: reply.session_id,
            is_workers: reply.is_sidechain,
        })
    }

    fn copy_around<'a>(&self, folder: &'a str) -> Option<&'a str> {
        let (_, within) = folder.split_once("/.claude/worktrees/")?;
        let below = within.find('/').map_or(0, |at| within.len() - at);
        Some(&folder[..folder.len() - below])
    }

    fn action(&self, tool: &str, Question { value, .. }: &Question) -> Option<Action> {
        match tool {
            "Edit" | "MultiEdit" | "NotebookEdit" => Some(Action::Edit {
                path: value.clone(),
            }),
            "Monitor" => Some(traits::monitor(value)),
            UNSANDBOXED => Some(traits::unsandboxed(value)),
            _ => None,
        }
    }
}

/// Results are most of a conversation's bytes, and a search is many times quicker than parsing them.
fn is_only_results(line: &[u8]) -> bool {
    str::from_utf8(line).is_ok_and(|row| {
        let is_whole = row.ends_with('\n') && row.trim_end().ends_with('}');
        is_whole && row.contains("\"tool_result\"") && !row.contains("\"tool_use\"")
    })
}

fn call(Block { name, input, .. }: Block) -> RecordedCall {
    let about = |kind, key: &str| {
        input[key].as_str().map_or(Subject::Other, |value| {
            Subject::Question(Question::new(kind, value))
        })
    };
    let subject = match &*name {
        "Bash" | "Monitor" => about(QuestionKind::Shell, "command"),
        "Read" => about(QuestionKind::Read, "file_path"),
        "Write" | "Edit" | "MultiEdit" => about(QuestionKind::Write, "file_path"),
        "NotebookEdit" => about(QuestionKind::Write, "notebook_path"),
        "WebFetch" => about(QuestionKind::Fetch, "url"),
        "Agent" | "Task" => Subject::Worker(
            input["subagent_type"]
                .as_str()
                .unwrap_or(PLAIN_WORKER)
                .into(),
        ),
        tool if tool.starts_with("mcp__") => {
            Subject::Question(Question::new(QuestionKind::Tool, tool))
        }
        _ => Subject::Other,
    };
    let is_unsandboxed = name == "Bash" && input["dangerouslyDisableSandbox"] == true;
    RecordedCall {
        tool: if is_unsandboxed {
            UNSANDBOXED.into()
        } else {
            name
        },
        subject,
    }
}
