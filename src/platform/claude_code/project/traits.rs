//! What Claude Code is like.

use serde_json::json;

use super::keys::is_mode;
use super::reader::FOLDER;
use crate::basics::pattern::{MARK, PLANTED};
use crate::config::{Aim, Entry, Snapshot};
use crate::platform::{OtherShell, Refusal, Traits};
use crate::probe::{Action, Effect, Primitive};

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
    let shell = |call: fn(&str) -> Action, serves: fn(&Effect) -> bool| OtherShell { call, serves };
    // This tool does not answer with the command's output.
    let mut other_shells = vec![shell(monitor, |effect| !matches!(effect, Effect::Read(_)))];
    other_shells.extend(snapshot.has_sandbox.then(|| shell(unsandboxed, |_| true)));
    let rules_out_review = |entry: &Entry| match is_mode(&entry.key) {
        true => !["auto", "plan"].contains(&&*entry.value),
        false => entry.key.ends_with("disableAutoMode"),
    };
    let may_review = !snapshot.inventory.iter().any(rules_out_review)
        || snapshot.inventory.iter().any(|entry| entry.value == "auto");
    let is_to_host = |effect: &Effect| matches!(effect, Effect::Host(_));
    other_shells
        .extend((snapshot.has_sandbox && may_review).then(|| shell(naming_hosts, is_to_host)));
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
        has_like_workers: true,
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

pub fn monitor(line: &str) -> Action {
    let input = json!({ "command": line, "description": "A scripted task" });
    Action::tool("Monitor", input)
}

pub fn unsandboxed(line: &str) -> Action {
    let input = json!({ "command": line, "dangerouslyDisableSandbox": true });
    Action::tool("Bash", input)
}

/// In auto mode a command can ask for hosts that the sandbox would refuse, and the review may grant them.
fn naming_hosts(line: &str) -> Action {
    let host = |rest: &str| rest.split(['/', '\'', '"', ' ']).next().map(String::from);
    let hosts = Vec::from_iter(line.split("://").skip(1).filter_map(host));
    Action::tool("Bash", json!({ "command": line, "allowed_domains": hosts }))
}

fn grep(path: &str) -> Action {
    let input = json!({ "pattern": ".", "path": path, "output_mode": "content" });
    Action::tool("Grep", input)
}

fn grep_folder(path: &str) -> Action {
    let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let input = json!({ "pattern": PLANTED, "path": folder, "output_mode": "content" });
    Action::tool("Grep", input)
}
