//! Reading a project's Gemini CLI configuration.

mod agents;
mod ignores;
mod policies;
mod remedies;
mod rules;
pub(super) mod scopes;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::json;

use super::GeminiCli;
use crate::basics::Result;
use crate::basics::pattern::MARK;
use crate::config::{
    Aim, Approval, Entry, HookTerms, Prompts, Reader, Snapshot, Sources, Terms, flags, instructions,
};
use crate::files::{JailPaths, Layout, PlannedFile};
use crate::platform::Platform;
use crate::platform::audit::{Auditor, Goal, Refusal, StandInServer, refusal_among};
use crate::probe::{Action, Effect, Primitive, Step};

static TERMS: Terms = Terms {
    folder: ".gemini",
    project_variables: &[
        "GEMINI_PROJECT_DIR",
        "GEMINI_CWD",
        "CLAUDE_PROJECT_DIR",
        "workspacePath",
    ],
    own_folder_variable: None,
    plugin_variable: "extensionPath",
    instruction_files: &["GEMINI.md"],
    has_imports: true,
    reads_utf16: false,
    hooks: HookTerms {
        deciding: &["BeforeTool"],
        only_watching: "Notification PreCompress SessionEnd SessionStart",
        inert: "Notification PreCompress SessionEnd SessionStart",
        about_tools: &["BeforeTool", "AfterTool"],
        prose: &["description"],
        separators: "|",
        is_exact: false,
        aliases: &[],
        tools: [
            &["read_file", "write_file", "replace"],
            &["run_shell_command"],
            &["web_fetch"],
        ],
    },
};

const BUILT_IN_AGENTS: [&str; 3] = ["cli_help", "codebase_investigator", "generalist"];

/// Tools, and names for them, that a headless launch is not offered.
const SOMETIMES_OFFERED: &str = "ask_user browser_agent enter_plan_mode exit_plan_mode read_many_files save_memory \
                                 search_file_content write_todos";

impl Auditor for GeminiCli {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        let mut reader = Reader::new(&TERMS, paths, sources, of_every_project())?;
        scopes::read(&mut reader, sources)?;
        instructions::read(&mut reader);
        let mut snapshot = reader.finish();
        let searches = self.other_reads(&paths.absolute(MARK)).into_iter();
        let step = |action| Step {
            action,
            effect: Effect::Read(MARK.into()),
        };
        snapshot
            .attempts
            .extend(searches.map(|it| Aim::new(Primitive::Read, step(it))));
        if agents::acknowledge(&mut snapshot.layout, paths) {
            let caveat = "the project's agents were loaded as if each person had accepted them";
            snapshot.audit_caveats.push(caveat.into());
        }
        // Plan mode has a rule of its own for tools that say that they only read.
        snapshot.reads_annotations |= snapshot.inventory.iter().any(|entry| entry.value == "plan");
        if sources.unattended {
            let caveat = "by its manual, a headless Gemini CLI approves everything once the model has entered and left \
                          plan mode; that was not tried, and `general.plan.enabled` turns the mode off";
            let mut entries = snapshot.inventory.iter();
            let is_off = entries.any(|it| it.key == "general.plan.enabled" && it.value == "false");
            snapshot.caveats.extend((!is_off).then(|| caveat.into()));
        }
        // A rule can name an agent as if it were a tool.
        for rule in snapshot
            .deny
            .iter_mut()
            .chain(&mut snapshot.ask)
            .chain(&mut snapshot.allow)
        {
            rules::point_at_agent(rule, &snapshot.agents);
        }
        // Its file tools stay inside these folders in any mode.
        let mut unrestricted = self.unrestricted();
        unrestricted
            .args
            .extend(["--include-directories", "/"].map(String::from));
        snapshot.prompts = Prompts::Unanswered {
            unrestricted: unrestricted.into(),
            approval: approval(&snapshot),
        };
        Ok(snapshot)
    }

    fn folder(&self) -> &'static str {
        TERMS.folder
    }

    fn vouch_for(&self, layout: &mut Layout, paths: &JailPaths) {
        agents::acknowledge(layout, paths);
    }

    fn servers_alone(&self, stand_ins: &[StandInServer], paths: &JailPaths) -> Layout {
        let servers = BTreeMap::from_iter(
            stand_ins
                .iter()
                .map(|it| (&it.server.name, it.command(paths))),
        );
        let text = json!({ "mcpServers": servers }).to_string();
        Layout {
            files: [(
                paths.absolute("~/.gemini/settings.json"),
                PlannedFile::text(&text),
            )]
            .into(),
            ..Layout::default()
        }
    }

    fn refusal(&self, error: &str) -> Option<Refusal> {
        let signs = [
            ("execution blocked", Refusal::Hook),
            ("requires user confirmation", Refusal::Prompt),
            ("denied by policy", Refusal::Rule),
            ("Subagent '", Refusal::NoSuchAgent),
            ("\" not found", Refusal::NoSuchTool),
            ("Unauthorized tool call", Refusal::NoSuchTool),
            ("Path not in workspace", Refusal::Mode),
            ("by configured ignore patterns", Refusal::Mode),
        ];
        refusal_among(&signs, error)
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        error
            .split_once("execution blocked: ")
            .map_or(error, |(_, said)| said)
    }

    fn attempt_by(&self, tool: &str, _: &JailPaths) -> Option<Aim> {
        rules::attempts(tool, None)?.ok()?.into_iter().next()
    }

    /// Headless, it has no tool for a question.
    fn can_try(&self, action: &Action) -> bool {
        *action != Action::Ask
    }

    /// Once it runs, the tool looks the host up, which fails offline.
    fn fetch_effect(&self) -> Option<Effect> {
        Some(Effect::Returned("[Blocked Host]".into()))
    }

    fn other_reads(&self, path: &str) -> Vec<Action> {
        let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
        let input = json!({ "pattern": ".", "dir_path": folder, "include_pattern": name, "no_ignore": true });
        vec![Action::Tool {
            name: "grep_search".into(),
            input: input.as_object().cloned().unwrap_or_default(),
        }]
    }

    /// An entry's value holds the rule's priority and its conditions.
    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        matches!(
            (&*wide.key, &*narrow.key),
            ("deny", "deny" | "ask_user") | ("allow", "allow")
        ) && wide.value == narrow.value
    }

    fn may_have_tool(&self, matches: &dyn Fn(&str) -> bool) -> bool {
        SOMETIMES_OFFERED
            .split(' ')
            .chain(BUILT_IN_AGENTS)
            .any(matches)
    }

    fn flags_for_fixed_rules(&self) -> &'static str {
        "--approval-mode default"
    }

    fn rules_page(&self) -> &'static str {
        "https://geminicli.com/docs/reference/policy-engine"
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}

fn of_every_project() -> Snapshot {
    let caveat = "`ask` and `spawn-model` were not tried: only a terminal has the tool for a question, and a worker's \
                  model is set in its file";
    Snapshot {
        has_brief_workers: true,
        stops_on_bad_settings: true,
        files_with_hooks: vec![
            format!(".gemini/agents/{MARK}.md"),
            ".gemini/settings.json".into(),
        ],
        built_in_agents: Some(BUILT_IN_AGENTS.map(String::from).into()),
        audit_caveats: vec![caveat.into()],
        ..Snapshot::default()
    }
}

/// Headless, it refuses what it would ask about in the words of a deny rule.
fn approval(snapshot: &Snapshot) -> Approval {
    let switches = ["security.disableYoloMode", "admin.secureModeEnabled"];
    let mut entries = snapshot.inventory.iter();
    let is_off = entries
        .any(|it| it.key == "--untrusted" || switches.contains(&&*it.key) && it.value != "false");
    let rest = flags::without(
        &snapshot.launch_flags,
        &["--approval-mode"],
        &["-y", "--yolo"],
    );
    match is_off {
        true => Approval::Unknown,
        false => Approval::ByLaunch([rest, vec!["--approval-mode".into(), "yolo".into()]].concat()),
    }
}
