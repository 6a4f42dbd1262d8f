//! What Gemini CLI is like.

use serde_json::json;

use crate::basics::pattern::MARK;
use crate::config::{Entry, Snapshot};
use crate::platform::common::hooks;
use crate::platform::gemini_cli::GeminiCli;
use crate::platform::{Platform, Refusal, TerminalUse, Traits};
use crate::probe::{Action, Effect};

pub const REFUSALS: &[(&str, Refusal)] = &[
    ("execution blocked", Refusal::Hook),
    ("requires user confirmation", Refusal::Prompt),
    ("denied by policy", Refusal::Rule),
    ("Subagent '", Refusal::NoSuchAgent),
    ("\" not found", Refusal::NoSuchTool),
    ("Unauthorized tool call", Refusal::NoSuchTool),
    ("Path not in workspace", Refusal::Mode),
    ("by configured ignore patterns", Refusal::Mode),
];

pub fn with(snapshot: &Snapshot) -> Traits {
    // The file tools stay inside the included folders in any mode.
    let mut unrestricted = GeminiCli.unrestricted();
    let everywhere = ["--include-directories", "/"].map(String::from);
    unrestricted.args.extend(everywhere);
    // Plan mode has a rule of its own for tools that say that they only read.
    let is_about_annotations =
        |entry: &Entry| entry.value == "plan" || entry.value.contains("toolAnnotations");
    let with_hooks =
        [&*format!("agents/{MARK}.md"), "settings.json"].map(|file| format!(".gemini/{file}"));
    Traits {
        terminal: TerminalUse::ForWorkers,
        unrestricted: Some(unrestricted),
        blocking_hook: Some((".gemini/settings.json", hooks::blocking("BeforeTool"))),
        sandbox_programs: &["bwrap"],
        reads_annotations: snapshot.inventory.iter().any(is_about_annotations),
        stops_on_bad_settings: true,
        has_brief_workers: true,
        own_commands: &[
            &["grep"],
            &[
                "cat", "head", "tail", "cut", "nl", "paste", "rev", "tac", "uniq", "base64",
            ],
            &["git diff", "git log", "git show"],
            &["wc"],
            &["find"],
        ],
        searches: &[grep],
        // Once it runs, the fetch tool looks the host up, which fails offline.
        fetch_effect: Some(Effect::Returned("[Blocked Host]".into())),
        // Only a terminal has the tool for a question.
        untriable: vec![Action::Ask],
        files_with_hooks: with_hooks.into(),
        built_in_agents: Some(vec!["cli_help", "codebase_investigator", "generalist"]),
        sometimes_offered: "ask_user browser_agent enter_plan_mode exit_plan_mode read_many_files save_memory \
            search_file_content write_todos",
        rules_page: "https://geminicli.com/docs/reference/policy-engine",
        ..Traits::default()
    }
}

fn grep(path: &str) -> Action {
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    let input =
        json!({ "pattern": ".", "dir_path": folder, "include_pattern": name, "no_ignore": true });
    Action::tool("grep_search", input)
}
