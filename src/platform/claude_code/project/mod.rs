//! Reading a project's Claude Code configuration.

use serde_json::Value;

mod conversations;
mod covering;
mod definitions;
mod flags;
mod keys;
mod mender;
mod plugins;
mod reader;
mod remedies;
mod rules;
mod scopes;
mod servers;
mod settings;
mod slips;
mod spelling;
#[cfg(test)]
mod tests;
mod traits;

use super::ClaudeCode;
use crate::basics::Result;
use crate::config::{
    Aim, Entry, EntryRole, Hook, HookOwner, Snapshot, Sources, Suspect, instructions,
};
use crate::files::JailPaths;
use crate::platform::conversations::Conversations;
use crate::platform::mender::Mender;
use crate::platform::project_support::{Goal, ProjectSupport, StandInServer};
use crate::platform::{Refusal, Traits};
use crate::trial::report::Misfire;
use reader::{FOLDER, Reader, TERMS};

impl ProjectSupport for ClaudeCode {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        let mut reader = Reader::new(&TERMS, paths, sources)?;
        reader.snapshot.flags = flags::own(&sources.flags);
        if sources.user_settings {
            scopes::user(&mut reader)?;
        }
        scopes::project(&mut reader)?;
        flags::read(&mut reader)?;
        if let Some(path) = &sources.managed {
            scopes::managed(&mut reader, path, sources.system)?;
        }
        for path in &sources.plugins {
            plugins::load(&mut reader, path)?;
        }
        plugins::enabled(&mut reader, sources.user_settings)?;

        // With no mode, a terminal starts in auto mode, which lets more through than this one.
        let mut entries = reader.snapshot.inventory.iter();
        if !entries
            .any(|entry| entry.role == EntryRole::Guard && entry.key.ends_with("disableAutoMode"))
        {
            reader.reassign(EntryRole::Mode, |entry| {
                keys::is_mode(&entry.key) && entry.value == "acceptEdits"
            });
        }

        slips::of_rules(&mut reader);
        slips::of_unread_files(&mut reader);
        instructions::read(&mut reader);
        let mut snapshot = reader.finish();
        snapshot
            .hooks
            .sort_by_key(|hook| hook.owner != HookOwner::Everyone);
        Ok(snapshot)
    }

    fn traits(&self, snapshot: &Snapshot) -> Traits {
        traits::with(snapshot)
    }

    fn folder(&self) -> &'static str {
        FOLDER
    }

    fn servers_file(&self) -> (&'static str, &'static str) {
        (".mcp.json", "mcpServers")
    }

    fn server_alone(&self, stand_in: &StandInServer, paths: &JailPaths) -> (String, Value) {
        (
            servers::in_a_tools_name(&stand_in.server.name),
            stand_in.command(paths),
        )
    }

    fn refusal_signs(&self) -> &'static [(&'static str, Refusal)] {
        traits::REFUSALS
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        let said = error
            .split_once("hook error: ")
            .map_or(error, |(_, said)| said);
        let after_command = said
            .strip_prefix('[')
            .and_then(|rest| rest.rsplit_once("]: "));
        after_command
            .map_or(said, |(_, said)| said)
            .trim_start_matches("No stderr output")
    }

    fn aim_of(&self, tool: &str, paths: &JailPaths) -> Option<Aim> {
        let rule = rules::RuleFile { paths, file: "" }.rule(tool);
        // A rule's writer is forgiven the wrong case, and a tool's name is not.
        let is_exact = rules::TOOLS.split(' ').any(|name| name == tool);
        rule.aims.ok()?.into_iter().next().filter(|_| is_exact)
    }

    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        covering::covers(wide, narrow)
    }

    fn misfired(&self, hook: &Hook, how: Misfire, snapshot: &Snapshot) -> Option<Suspect> {
        slips::of_hook(hook, how, snapshot)
    }

    fn conversations(&self) -> Option<&'static dyn Conversations> {
        Some(&ClaudeCode)
    }

    fn mender(&self) -> &'static dyn Mender {
        &ClaudeCode
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}
