//! How `fix` writes Claude Code's settings.

use serde_json::{Value, json};

use super::ClaudeCode;
use super::keys::is_mode;
use super::reader::SETTINGS;
use crate::basics::pattern::MARK;
use crate::config::{Decision, Edit, Entry, Rewriter, Snapshot};
use crate::manifest::QuestionKind;
use crate::platform::mender::{Calls, Mender, NewRule, OldGrant, Switch};

impl Mender for ClaudeCode {
    fn place(&self) -> &'static str {
        SETTINGS
    }

    fn may_edit(&self, file: &str) -> bool {
        file == SETTINGS
    }

    fn rule(
        &self,
        Calls { kind, pattern }: &Calls,
        _: Decision,
        snapshot: &Snapshot,
    ) -> Option<String> {
        let path = || match pattern.trim_start_matches("./") {
            path if path.starts_with('/') => format!("/{path}"),
            path if path.starts_with(['~', '*']) => path.into(),
            path => format!("./{path}"),
        };
        Some(match kind {
            QuestionKind::Shell => {
                let own = || {
                    snapshot
                        .rules
                        .deciding()
                        .filter(|rule| rule.file == SETTINGS)
                };
                let [colons, spaces] =
                    [":*)", " *)"].map(|end| own().filter(|rule| rule.text.ends_with(end)).count());
                let more = if colons > spaces && !pattern.contains('*') {
                    ":*"
                } else {
                    " *"
                };
                format!(
                    "Bash({})",
                    pattern
                        .replace('*', "\\*")
                        .replace(&format!(" {MARK}"), more)
                )
            }
            QuestionKind::Read => format!("Read({})", path()),
            QuestionKind::Write => format!("Edit({})", path()),
            QuestionKind::Fetch => format!("WebFetch(domain:{pattern})"),
            QuestionKind::Tool => pattern.into(),
        })
    }

    fn add(&self, rule: &NewRule, to: &mut Rewriter) {
        let list = match rule.decision {
            Decision::Deny => "deny",
            Decision::Ask => "ask",
            Decision::Allow => "allow",
        };
        to.edit(&Edit::merge(
            SETTINGS,
            json!({ "permissions": { list: [rule.name] } }),
        ));
    }

    fn close(&self, grant: &OldGrant, kept: &[&NewRule], to: &mut Rewriter) {
        grant.swap(kept, to);
    }

    fn set(&self, key: &str, value: &Value, to: &mut Rewriter) {
        to.edit(&Edit::merge_key(SETTINGS, key, value));
    }

    fn keys(&self, switch: Switch, snapshot: &Snapshot) -> Vec<(&'static str, Value)> {
        let asking = ("sandbox.autoAllowBashIfSandboxed", json!(false));
        let binding = ("sandbox.allowUnsandboxedCommands", json!(false));
        let mut keys = match switch {
            Switch::StartManually => vec![("permissions.defaultMode", json!("default"))],
            Switch::KeepModelOut => vec![("permissions.disableAutoMode", json!("disable"))],
            Switch::Contain if snapshot.has_sandbox => vec![binding],
            Switch::Contain => vec![("sandbox.enabled", json!(true)), asking, binding],
            Switch::AskInSandbox => vec![asking],
            Switch::CutOffNetwork | Switch::StayInSandbox => Vec::new(),
        };
        keys.retain(|(key, value)| {
            let is_so = |entry: &Entry| {
                entry.file == SETTINGS
                    && entry.key == *key
                    && entry.value == value.to_string().trim_matches('"')
            };
            !snapshot.inventory.iter().any(is_so)
        });
        keys
    }

    fn cost(&self, switch: Switch) -> &'static str {
        match switch {
            Switch::StartManually => "a call that no rule allows will now prompt",
            Switch::KeepModelOut => "nobody can switch to auto mode in this project",
            Switch::Contain | Switch::CutOffNetwork | Switch::StayInSandbox => {
                "commands can write only in the project, reach no socket such as Docker's, and prompt for each new host; \
                 on Linux, everyone needs bubblewrap and socat"
            }
            Switch::AskInSandbox => {
                "a command that no rule allows will now prompt, in the sandbox too"
            }
        }
    }

    fn wide_modes<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Entry> {
        let is_wide = |entry: &&Entry| {
            entry.key == "--dangerously-skip-permissions"
                || is_mode(&entry.key) && ["auto", "bypassPermissions"].contains(&&*entry.value)
        };
        snapshot.inventory.iter().filter(is_wide).collect()
    }
}
