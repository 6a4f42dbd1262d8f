//! What Codex is like.

use crate::basics::pattern::MARK;
use crate::platform::codex::{Codex, tools};
use crate::platform::common::hooks;
use crate::platform::{OtherShell, Platform, Refusal, TerminalUse, Traits};
use crate::probe::{Action, Setup};

pub const REFUSALS: &[(&str, Refusal)] = &[
    ("blocked by PreToolUse hook", Refusal::Hook),
    ("approval required by policy", Refusal::Prompt),
    ("requires approval", Refusal::Prompt),
    ("approval request failed", Refusal::Prompt),
    // A command that it takes to be dangerous, which a terminal would ask about.
    ("rejected: blocked by policy", Refusal::Prompt),
    ("style commands are not permitted", Refusal::Prompt),
    ("` rejected: ", Refusal::Rule),
    ("unknown agent_type", Refusal::NoSuchAgent),
    ("unsupported call", Refusal::NoSuchTool),
    ("is not a function", Refusal::NoSuchTool),
];

pub fn all() -> Traits {
    let escalated = OtherShell {
        call: tools::escalated,
        serves: |_| true,
    };
    // In any mode, Codex wants an approval for `rm -f` unless a rule allows that.
    let rule = "prefix_rule(pattern=[[\"rm\", \"sudo\"]])";
    let unrestricted = Setup {
        files: [("~/.codex/rules/control.rules".into(), rule.into())].into(),
        ..Codex.unrestricted()
    };
    Traits {
        terminal: TerminalUse::IfItDiffers,
        unrestricted: Some(unrestricted),
        blocking_hook: Some((".codex/hooks.json", hooks::blocking("PreToolUse"))),
        grants_leave_sandbox: true,
        other_shells: vec![escalated],
        reads_annotations: true,
        stops_on_bad_settings: true,
        // The web tool runs at the vendor's.
        untriable: vec![Action::Fetch { host: None }, Action::Search],
        files_with_hooks: vec![format!(".codex/{MARK}.toml"), ".codex/hooks.json".into()],
        models: &["gpt-6-luna", "gpt-6.3-astra"],
        built_in_agents: Some(vec!["default", "explorer", "worker"]),
        // A hook's matcher knows some tools by these names, and the model by others.
        sometimes_offered: "Agent Bash Edit Write apply_patch spawn_agent update_plan view_image",
        rules_page: "https://developers.openai.com/codex/rules",
        ..Traits::default()
    }
}
