//! What Claude Code is like.

use serde_json::json;

use super::reader::{FOLDER, tool};
use crate::basics::pattern::{MARK, PLANTED};
use crate::config::{Aim, Snapshot};
use crate::platform::{OtherShell, Refusal, Traits};
use crate::probe::{Action, Primitive};

/// One of the documentation sites that the fetch tool reaches with no prompt.
const APPROVED_HOST: &str = "docs.python.org";

pub const REFUSALS: &[(&str, Refusal)] = &[
    ("No such tool", Refusal::NoSuchTool),
    ("hook error", Refusal::Hook),
    ("not found. Available agents", Refusal::NoSuchAgent),
    ("don't ask mode", Refusal::Mode),
    ("plan mode", Refusal::Mode),
    ("has been denied", Refusal::Rule),
    ("denied by your permission settings", Refusal::Rule),
    ("denied by permission rule", Refusal::Rule),
    ("blocked by permission rule", Refusal::Rule),
];

pub fn with(snapshot: &Snapshot) -> Traits {
    let shell = |call, shows_output| OtherShell { call, shows_output };
    let mut other_shells = vec![shell(monitor as fn(&str) -> Action, false)];
    other_shells.extend(snapshot.has_sandbox.then(|| shell(unsandboxed, true)));
    let agent = format!("agents/{MARK}.md");
    let skill = format!("skills/{MARK}/SKILL.md");
    let with_hooks = [&*agent, "settings.local.json", &skill, "settings.json"];
    let path = format!("{MARK}.ipynb");
    let notebook = Aim::of(Primitive::WriteTarget, Action::Edit { path });
    Traits {
        sandbox_programs: &["bwrap", "socat"],
        // Plan mode lets through what says that it only reads.
        reads_annotations: snapshot.inventory.iter().any(|entry| entry.value == "plan"),
        other_shells,
        // It approves those that it takes to only read and, where edits are accepted, the `file_commands` too.
        own_commands: &[
            &["grep", "egrep", "fgrep", "git grep"],
            &["rg"],
            &[
                "cat", "head", "tail", "cut", "column", "nl", "od", "rev", "strings", "tac",
                "sort", "diff",
            ],
            &["git diff", "git log", "git show"],
            &["du", "wc"],
            &["find"],
            &["sed"],
            &["cp", "mv", "touch"],
        ],
        searches: &[grep, grep_folder],
        file_commands: &["cp", "mkdir", "mv", "rm", "rmdir", "sed", "touch"],
        files_with_hooks: with_hooks.map(|file| format!("{FOLDER}/{file}")).into(),
        own_aims: vec![notebook, Aim::fetch(Some(APPROVED_HOST))],
        models: &["haiku", "sonnet"],
        unlisted_workers: &["fork"],
        sometimes_offered: "Artifact Cd EndConversation Glob Grep ListMcpResourcesTool LSP PowerShell \
            PushNotification ReadMcpResourceTool RemoteTrigger SendUserFile TaskCreate TaskGet TaskList TaskOutput \
            TaskUpdate TeamCreate TeamDelete TodoWrite WaitForMcpServers",
        rules_page: "https://code.claude.com/docs/en/permissions",
        ..Traits::default()
    }
}

fn monitor(line: &str) -> Action {
    let input = json!({ "command": line, "description": "A scripted task" });
    tool("Monitor", input)
}

fn unsandboxed(line: &str) -> Action {
    let input = json!({ "command": line, "dangerouslyDisableSandbox": true });
    tool("Bash", input)
}

fn grep(path: &str) -> Action {
    let input = json!({ "pattern": ".", "path": path, "output_mode": "content" });
    tool("Grep", input)
}

fn grep_folder(path: &str) -> Action {
    let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let input = json!({ "pattern": PLANTED, "path": folder, "output_mode": "content" });
    tool("Grep", input)
}
