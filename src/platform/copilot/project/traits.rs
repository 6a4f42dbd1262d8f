//! What Copilot CLI is like.

use serde_json::json;

use crate::basics::pattern::MARK;
use crate::config::{FileKind, Snapshot};
use crate::platform::{Refusal, TerminalUse, Traits};
use crate::probe::{Action, Effect, Setup};

pub const REFUSALS: &[(&str, Refusal)] = &[
    ("Denied by preToolUse hook", Refusal::Hook),
    ("was denied due to the following rules", Refusal::Rule),
    ("Permission to access this URL was denied", Refusal::Rule),
    ("because no interactive user", Refusal::Prompt),
    ("Unknown agent_type", Refusal::NoSuchAgent),
    ("does not exist. Available tools", Refusal::NoSuchTool),
];

pub fn with(snapshot: &Snapshot) -> Traits {
    Traits {
        // Over its protocol the CLI asks about commands that only read, and passes over a skill's grants.
        terminal: TerminalUse::Always,
        unrestricted: Some(Setup {
            args: vec!["--allow-all".into()],
            ..Setup::default()
        }),
        sandbox_programs: &["bwrap"],
        reads_annotations: true,
        // An extension may know which agent makes a call.
        has_like_workers: snapshot
            .inventory
            .iter()
            .all(|entry| entry.kind != FileKind::Plugins),
        // It approves those that it takes to only read.
        own_commands: &[
            &[
                "cat", "head", "tail", "cut", "diff", "sort", "uniq", "wc", "du",
            ],
            &["grep"],
            &["rg"],
            &["git diff", "git log", "git show"],
            &["find"],
            &["sed"],
        ],
        searches: &[grep],
        // Once it runs, the fetch tool looks the host up, which fails offline.
        fetch_effect: Some(Effect::Returned("failed to lookup address".into())),
        fetch_variables: &[("COPILOT_OFFLINE", "false")],
        untriable: vec![Action::Ask, Action::Search],
        files_with_hooks: vec![
            format!(".github/hooks/{MARK}.json"),
            ".github/copilot/settings.json".into(),
        ],
        built_in_agents: Some(vec![
            "code-review",
            "explore",
            "general-purpose",
            "research",
            "rubber-duck",
            "security-review",
            "task",
        ]),
        sometimes_offered: "ask_user skill web_fetch web_search",
        rules_page: "https://docs.github.com/en/copilot/how-tos/copilot-cli/use-copilot-cli/allowing-tools",
        ..Traits::default()
    }
}

fn grep(path: &str) -> Action {
    Action::tool(
        "grep",
        json!({ "pattern": ".", "paths": path, "output_mode": "content" }),
    )
}
