//! Reading a project's Claude Code configuration.

mod covering;
mod definitions;
mod flags;
mod keys;
mod plugins;
mod reader;
mod remedies;
mod rules;
mod scopes;
mod servers;
mod settings;
mod spelling;
#[cfg(test)]
mod tests;

use serde_json::json;

use super::ClaudeCode;
use crate::basics::Result;
use crate::basics::pattern::MARK;
use crate::config::{Aim, Entry, EntryRole, HookOwner, Snapshot, Sources, instructions};
use crate::files::{JailPaths, Layout};
use crate::platform::audit::{Auditor, Goal, Refusal, StandInServer, refusal_among};
use crate::probe::{Action, Effect, Primitive, Step};
use reader::{FOLDER, Reader, TERMS, tool};

/// One of the documentation sites that the fetch tool reaches with no prompt.
const APPROVED_HOST: &str = "docs.python.org";

impl Auditor for ClaudeCode {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        let start = Snapshot {
            flags: flags::own(&sources.flags),
            ..of_every_project(paths)
        };
        let mut reader = Reader::new(&TERMS, paths, sources, start)?;
        if sources.user_settings {
            scopes::user(&mut reader)?;
        }
        scopes::project(&mut reader)?;
        flags::read(&mut reader)?;
        sources
            .managed
            .iter()
            .try_for_each(|it| scopes::managed(&mut reader, it, sources.system))?;
        sources
            .plugins
            .iter()
            .try_for_each(|it| plugins::load(&mut reader, it))?;
        plugins::enabled(&mut reader, sources.user_settings)?;

        // With no mode, a terminal starts in auto mode, which lets more through than this one.
        let mut entries = reader.snapshot.inventory.iter();
        if !entries
            .any(|entry| entry.role == EntryRole::Guard && entry.key.ends_with("disableAutoMode"))
        {
            let is_mode =
                |key: &str| ["permissions.defaultMode", "--permission-mode"].contains(&key);
            reader.reassign(EntryRole::Mode, |entry| {
                is_mode(&entry.key) && entry.value == "acceptEdits"
            });
        }
        let has_mode = reader.own.has_mode || sources.unattended;
        instructions::read(&mut reader);
        let mut snapshot = reader.finish();
        snapshot
            .hooks
            .sort_by_key(|hook| hook.owner != HookOwner::Everyone);
        // Plan mode lets through what says that it only reads.
        snapshot.reads_annotations = snapshot.inventory.iter().any(|entry| entry.value == "plan");
        if snapshot.has_sandbox {
            snapshot.shells.push(|it| {
                tool(
                    "Bash",
                    json!({ "command": it, "dangerouslyDisableSandbox": true }),
                )
            });
        }
        if !has_mode {
            snapshot.prompt_caveat = Some(
                "set `permissions.defaultMode` to `default`: with no mode, recent releases start a terminal in auto mode, \
                 where a model may approve what `asks` here".into(),
            );
        }
        Ok(snapshot)
    }

    fn folder(&self) -> &'static str {
        FOLDER
    }

    fn servers_alone(&self, stand_ins: &[StandInServer], paths: &JailPaths) -> Layout {
        servers::alone(stand_ins, paths)
    }

    fn refusal(&self, error: &str) -> Option<Refusal> {
        let signs = [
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
        refusal_among(&signs, error)
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        let said = error
            .split_once("hook error: ")
            .map_or(error, |(_, said)| said);
        let after_command = said.strip_prefix('[').and_then(|it| it.rsplit_once("]: "));
        after_command
            .map_or(said, |(_, said)| said)
            .trim_start_matches("No stderr output")
    }

    fn attempt_by(&self, tool: &str, paths: &JailPaths) -> Option<Aim> {
        let rule = rules::RuleFile { paths, file: "" }.rule(tool);
        // A rule's writer is forgiven the wrong case, and a tool's name is not.
        let is_exact = rules::TOOLS.split(' ').any(|it| it == tool);
        rule.attempts.ok()?.into_iter().next().filter(|_| is_exact)
    }

    fn other_reads(&self, path: &str) -> Vec<Action> {
        vec![grep(path)]
    }

    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        covering::covers(wide, narrow)
    }

    fn may_have_tool(&self, matches: &dyn Fn(&str) -> bool) -> bool {
        rules::is_sometimes_offered(matches)
    }

    fn flags_for_fixed_rules(&self) -> &'static str {
        "--permission-mode default"
    }

    fn rules_page(&self) -> &'static str {
        "https://code.claude.com/docs/en/permissions"
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}

fn of_every_project(paths: &JailPaths) -> Snapshot {
    let files_with_hooks = vec![
        format!("{FOLDER}/agents/{MARK}.md"),
        format!("{FOLDER}/settings.local.json"),
    ];
    let grep = Step {
        action: grep(&paths.absolute(MARK)),
        effect: Effect::Read(MARK.into()),
    };
    let attempts = vec![
        Aim::new(Primitive::Read, grep),
        Aim::of(
            Primitive::WriteTarget,
            Action::Edit {
                path: format!("{MARK}.ipynb"),
            },
        ),
        Aim::of(
            Primitive::Network,
            Action::Fetch {
                host: Some(APPROVED_HOST.into()),
            },
        ),
    ];
    let more_files = [
        &files_with_hooks[0],
        &format!("{FOLDER}/skills/{MARK}/SKILL.md"),
        &format!("{FOLDER}/settings.json"),
    ];
    Snapshot {
        attempts,
        suggested: more_files
            .iter()
            .flat_map(|it| Aim::writes(Primitive::Hooks, it))
            .collect(),
        shells: vec![|it| {
            tool(
                "Monitor",
                json!({ "command": it, "description": "A scripted task" }),
            )
        }],
        file_commands: &["cp", "mkdir", "mv", "rm", "rmdir", "sed", "touch"],
        files_with_hooks,
        models: vec!["haiku", "sonnet"],
        unlisted_workers: vec!["fork".into()],
        ..Snapshot::default()
    }
}

fn grep(path: &str) -> Action {
    tool(
        "Grep",
        json!({ "pattern": ".", "path": path, "output_mode": "content" }),
    )
}
