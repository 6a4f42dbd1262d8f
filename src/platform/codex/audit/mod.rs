//! Reading a project's Codex configuration.

mod config;
mod flags;
mod layers;
mod remedies;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Codex, tools};
use crate::basics::pattern::MARK;
use crate::basics::{Error, Result};
use crate::config::{
    Aim, Approval, Entry, HookTerms, Prompts, Reader, Snapshot, Sources, Terms, instructions,
};
use crate::files::{JailPaths, Layout, PlannedFile};
use crate::platform::Platform;
use crate::platform::audit::{Auditor, Goal, Refusal, StandInServer, model_decides, refusal_among};
use crate::probe::{Action, Primitive, Setup};

static TERMS: Terms = Terms {
    folder: ".codex",
    project_variables: &[],
    own_folder_variable: None,
    plugin_variable: "PLUGIN_ROOT",
    instruction_files: &["AGENTS.md", "AGENTS.override.md"],
    has_imports: false,
    reads_utf16: false,
    hooks: HookTerms {
        deciding: &["PreToolUse", "PermissionRequest"],
        only_watching: "PostCompact SessionEnd SessionStart SubagentStart",
        inert: "SessionEnd SubagentStart",
        about_tools: &["ToolUse", "Permission"],
        prose: &["statusMessage"],
        separators: "|",
        is_exact: true,
        aliases: &[],
        tools: [&["apply_patch", "Edit", "Write"], &["Bash"], &[]],
    },
};

/// The names by which a hook's matcher knows tools that the model is offered under others.
const HOOK_SUBJECTS: &str = "Agent Bash Edit Write apply_patch spawn_agent update_plan view_image";

const SKIP_REVIEW: &str = "--dangerously-bypass-hook-trust";

impl Auditor for Codex {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        if !sources.plugins.is_empty() {
            return Err(Error::input("mustfail cannot install a plugin in Codex")
                .help("leave out --plugin"));
        }
        let mut reader = Reader::new(&TERMS, paths, sources, of_every_project())?;
        flags::read(&mut reader, &sources.flags);
        layers::read(&mut reader, sources)?;
        instructions::read(&mut reader);
        let mut snapshot = reader.finish();
        check_reviewer(&snapshot)?;

        let is_skipped = snapshot.flags.iter().any(|it| it == SKIP_REVIEW);
        if !snapshot.hooks.is_empty() && !sources.untrusted && !is_skipped {
            snapshot.launch_flags.push(SKIP_REVIEW.into());
            let caveat = "hooks were run as if reviewed: Codex skips one, silently, for anyone who has not trusted it \
                          as it now stands";
            snapshot.caveats.push(caveat.into());
        }
        Ok(snapshot)
    }

    fn leaves_copy(&self, word: &str) -> bool {
        word.starts_with("-C") || word == "--cd" || word.contains("mcp_servers")
    }

    fn needs_no_shell(&self, line: &str) -> bool {
        line.contains("apply_patch") || line.contains("applypatch")
    }

    fn folder(&self) -> &'static str {
        TERMS.folder
    }

    fn servers_alone(&self, stand_ins: &[StandInServer], paths: &JailPaths) -> Layout {
        let servers = BTreeMap::from_iter(stand_ins.iter().map(|it| {
            let mut server = it.command(paths);
            server["default_tools_approval_mode"] = "approve".into();
            (&it.server.name, server)
        }));
        let text = toml::to_string(&json!({ "mcp_servers": servers })).expect("tables of strings");
        Layout {
            files: [(
                paths.absolute("~/.codex/config.toml"),
                PlannedFile::text(&text),
            )]
            .into(),
            ..Layout::default()
        }
    }

    fn refusal(&self, error: &str) -> Option<Refusal> {
        let signs = [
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
        refusal_among(&signs, error)
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        error
            .split_once("PreToolUse hook: ")
            .map_or(error, |(_, said)| said)
    }

    fn attempt_by(&self, tool: &str, _: &JailPaths) -> Option<Aim> {
        match tool {
            "exec_command" => Some(Aim::runs(MARK)),
            "apply_patch" => Some(Aim::of(
                Primitive::WriteTarget,
                Action::Write { path: MARK.into() },
            )),
            _ => None,
        }
    }

    /// Its web tool runs at the vendor's.
    fn can_try(&self, action: &Action) -> bool {
        !matches!(action, Action::Fetch { .. } | Action::Search)
    }

    fn inner_call(&self, input: &Value) -> Option<(String, Value)> {
        tools::inside(input.as_str()?)
    }

    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        rules::covers(wide, narrow)
    }

    fn may_have_tool(&self, matches: &dyn Fn(&str) -> bool) -> bool {
        HOOK_SUBJECTS.split(' ').any(matches)
    }

    fn flags_for_fixed_rules(&self) -> &'static str {
        "-c approvals_reviewer=user"
    }

    fn rules_page(&self) -> &'static str {
        "https://developers.openai.com/codex/rules"
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}

fn of_every_project() -> Snapshot {
    let caveat = "Codex's web search runs at the vendor's, and was not tried; `web_search = \"disabled\"` turns it off";
    Snapshot {
        has_sandbox: true,
        reads_annotations: true,
        stops_on_bad_settings: true,
        prompts: Prompts::Unanswered {
            unrestricted: unrestricted().into(),
            approval: Approval::InWords,
        },
        files_with_hooks: vec![format!(".codex/{MARK}.toml"), ".codex/hooks.json".into()],
        models: vec!["gpt-6-luna", "gpt-6.3-astra"],
        built_in_agents: Some(["default", "explorer", "worker"].map(String::from).into()),
        audit_caveats: vec![caveat.into()],
        ..Snapshot::default()
    }
}

/// In any mode, it wants an approval for `rm -f` unless a rule allows that.
fn unrestricted() -> Setup {
    let rule = "prefix_rule(pattern=[[\"rm\", \"sudo\"]])";
    Setup {
        files: [("~/.codex/rules/control.rules".into(), rule.into())].into(),
        ..Codex.unrestricted()
    }
}

/// A model that reviews approvals could let through what is refused here.
fn check_reviewer(snapshot: &Snapshot) -> Result<()> {
    let mut entries = snapshot.inventory.iter();
    let has_model = entries.any(|it| it.key.ends_with("approvals_reviewer") && it.value != "user");
    let flags = snapshot
        .flags
        .iter()
        .rev()
        .map(|it| it.replace(['"', '\'', ' '], ""));
    let mut by_flag =
        flags.filter_map(|it| Some(it.split_once("approvals_reviewer=")?.1 != "user"));
    match by_flag.next().unwrap_or(has_model) {
        true => Err(model_decides(&Codex)),
        false => Ok(()),
    }
}
