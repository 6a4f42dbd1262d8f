//! What OpenCode is like.

use super::agents::{PRIMARY, WORKERS};
use crate::basics::pattern::MARK;
use crate::config::{Entry, FileKind, Snapshot};
use crate::files::PlannedFile;
use crate::platform::opencode::tools;
use crate::platform::{Refusal, TerminalUse, Traits};
use crate::probe::{Action, Setup};

pub const REFUSALS: &[(&str, Refusal)] = &[
    ("specified a rule which prevents you", Refusal::Rule),
    ("rejected permission to use", Refusal::Prompt),
    ("tried to call unavailable tool", Refusal::NoSuchTool),
    ("Unknown agent type", Refusal::NoSuchAgent),
    ("depth limit reached", Refusal::Mode),
];

pub fn with(snapshot: &Snapshot) -> Traits {
    let has = |is_meant: &dyn Fn(&Entry) -> bool| snapshot.inventory.iter().any(is_meant);
    // A primary agent has what `general` has, until the configuration tells agents apart.
    let are_told_apart = !snapshot.agents.is_empty()
        || has(&|entry| entry.value.starts_with("task(") || entry.key == "disabled agent");
    let mut built_in = [&WORKERS[..], if are_told_apart { &PRIMARY } else { &[] }].concat();
    built_in.retain(|name| !has(&|entry| entry.key == "disabled agent" && entry.value == *name));
    let has_plugins = has(&|entry| entry.kind == FileKind::Plugins);
    // By this hook a plugin sets a command's variables, and so may take the stand-ins off its path.
    let sets_variables =
        |file: &PlannedFile| String::from_utf8_lossy(&file.bytes).contains("shell.env");
    let everything = ("OPENCODE_PERMISSION".into(), r#"{"*":"allow"}"#.into());
    Traits {
        terminal: TerminalUse::ForWorkers,
        unrestricted: Some(Setup {
            env: [everything].into(),
            ..Setup::default()
        }),
        stops_on_bad_settings: true,
        // A plugin is told which agent makes a call.
        has_like_workers: !has_plugins,
        has_plain_refusals: has_plugins && !snapshot.layout.files.values().any(sets_variables),
        searches: &[tools::grep],
        untriable: vec![Action::Ask],
        files_with_hooks: vec![
            format!(".opencode/plugins/{MARK}.js"),
            "opencode.json".into(),
        ],
        built_in_agents: Some(built_in),
        sometimes_offered: "apply_patch batch codesearch multiedit patch question skill todoread websearch",
        rules_page: "https://opencode.ai/docs/permissions/",
        ..Traits::default()
    }
}
