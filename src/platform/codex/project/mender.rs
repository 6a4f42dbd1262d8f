//! How `fix` writes Codex's rules and its `config.toml`.

use std::path::Path;

use serde_json::{Value, json};

use super::{Codex, rules};
use crate::basics::shell;
use crate::config::{Decision, Edit, Entry, Rewriter, Snapshot};
use crate::files::tree;
use crate::manifest::QuestionKind;
use crate::platform::mender::{Calls, Mender, NewRule, OldGrant, Switch};

const CONFIG: &str = ".codex/config.toml";
const RULES: &str = ".codex/rules/default.rules";

/// The name of the permission profile that is made, where the project has none.
const PROFILE: &str = "project";

impl Mender for Codex {
    fn place(&self) -> &'static str {
        ".codex/config.toml and .codex/rules"
    }

    fn may_edit(&self, file: &str) -> bool {
        file == CONFIG || file.starts_with(".codex/rules/")
    }

    fn rule(&self, calls: &Calls, decision: Decision, snapshot: &Snapshot) -> Option<String> {
        let path = calls.pattern.trim_end_matches("/**");
        match (calls.kind, decision) {
            (QuestionKind::Shell, _) => {
                shell::words(calls.command()).map(|_| rules::name(&shell::tokens(calls.command())))
            }
            (QuestionKind::Read, Decision::Deny) => Some(format!("reading {path}")),
            // A profile takes a glob only where it denies reading.
            (QuestionKind::Write, _) if !path.contains('*') => Some(format!("writing {path}")),
            (QuestionKind::Tool, _) => {
                let (name, _) = calls.server_tool()?;
                let mut own = snapshot
                    .inventory
                    .iter()
                    .filter(|entry| entry.file == CONFIG);
                own.any(|entry| entry.key == format!("mcp_servers.{name}"))
                    .then(|| calls.pattern.clone())
            }
            _ => None,
        }
    }

    fn add(
        &self,
        NewRule {
            calls, decision, ..
        }: &NewRule,
        to: &mut Rewriter,
    ) {
        match (calls.kind, calls.server_tool()) {
            (QuestionKind::Shell, _) => {
                let mut files = to.snapshot.rules.deciding().map(|rule| &*rule.file);
                let file = files
                    .find(|file| file.ends_with(".rules") && self.may_edit(file))
                    .unwrap_or(RULES);
                let words = shell::tokens(calls.command());
                to.edit(&Edit::append(file, &rules::written(&words, *decision)));
            }
            (QuestionKind::Tool, Some((server, tool))) => {
                let keys = match decision {
                    Decision::Deny => json!({ "disabled_tools": [tool] }),
                    Decision::Ask => json!({ "tools": { tool: { "approval_mode": "prompt" } } }),
                    Decision::Allow => json!({ "tools": { tool: { "approval_mode": "approve" } } }),
                };
                to.edit(&Edit::merge(
                    CONFIG,
                    json!({ "mcp_servers": { server: keys } }),
                ));
            }
            (QuestionKind::Read, _) => give_access(&calls.pattern, "deny", to),
            _ if *decision == Decision::Allow => give_access(&calls.pattern, "write", to),
            _ => give_access(&calls.pattern, "read", to),
        }
    }

    fn side_effect(&self, rule: &NewRule) -> Option<&'static str> {
        match (rule.calls.kind, rule.decision) {
            (QuestionKind::Read, _) => Some(
                "Codex then keeps every command in its sandbox and off the network, even if the human approves",
            ),
            (QuestionKind::Write, Decision::Deny) => {
                Some("the agent can still ask the human to let it out of the sandbox")
            }
            (QuestionKind::Shell, Decision::Allow) => {
                Some("it may take further words, and runs outside the sandbox")
            }
            _ => None,
        }
    }

    fn close(&self, grant: &OldGrant, kept: &[&NewRule], to: &mut Rewriter) {
        let edits = rules::closing(&grant.name, &grant.file, &to.text(&grant.file));
        edits.iter().for_each(|edit| to.edit(edit));
        kept.iter().for_each(|rule| self.add(rule, to));
    }

    fn keys(&self, switch: Switch, snapshot: &Snapshot) -> Vec<(&'static str, Value)> {
        let value = |key: &str| {
            snapshot
                .inventory
                .iter()
                .find(|entry| entry.key == key)
                .map(|entry| &*entry.value)
        };
        let network = "sandbox_workspace_write.network_access";
        let binding = json!({ "granular": { "sandbox_approval": false, "rules": true, "mcp_elicitations": true } });
        let (key, new) = match switch {
            Switch::StartManually if value("sandbox_mode") == Some("danger-full-access") => {
                ("sandbox_mode", json!("workspace-write"))
            }
            Switch::KeepModelOut => ("approvals_reviewer", json!("user")),
            Switch::AskInSandbox => ("approval_policy", json!("untrusted")),
            Switch::CutOffNetwork if value(network) == Some("true") => (network, json!(false)),
            Switch::StayInSandbox
                if value("approval_policy").is_none_or(|policy| policy == "on-request") =>
            {
                ("approval_policy", binding)
            }
            _ => return Vec::new(),
        };
        Vec::from_iter((value(key).is_none_or(|old| new != old)).then_some((key, new)))
    }

    fn set(&self, key: &str, value: &Value, to: &mut Rewriter) {
        to.edit(&Edit::merge_key(CONFIG, key, value));
    }

    fn cost(&self, switch: Switch) -> &'static str {
        match switch {
            Switch::StartManually | Switch::Contain => {
                "commands will now run in the sandbox, and prompt to leave it"
            }
            Switch::KeepModelOut => "prompts will now go to the human",
            Switch::AskInSandbox => {
                "a command that no rule allows will now prompt, in the sandbox too"
            }
            Switch::CutOffNetwork => "a command that needs the network will now prompt",
            Switch::StayInSandbox => {
                "no command can leave the sandbox, even if the human would approve, unless a rule allows it"
            }
        }
    }

    fn wide_modes<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Entry> {
        let is_wide = |entry: &&Entry| {
            entry.value == "danger-full-access"
                || ["--yolo", "--dangerously-bypass-approvals-and-sandbox"].contains(&&*entry.key)
        };
        snapshot.inventory.iter().filter(is_wide).collect()
    }
}

/// Sets a path's access in the project's permission profile.
fn give_access(pattern: &str, access: &str, to: &mut Rewriter) {
    let profile = own_profile(to);
    let path = pattern.trim_start_matches("./").trim_end_matches("/**");
    let mut keys = vec!["permissions", &profile, "filesystem"];
    let path = match path.starts_with(['/', '~']) {
        true => path.into(),
        false => {
            keys.push(":workspace_roots");
            in_project(path, access, to)
        }
    };
    let table = keys
        .iter()
        .try_fold(to.document(CONFIG).value, |table, key| {
            table.get(key).cloned()
        });
    if table.is_none() {
        let names = Vec::from_iter(keys.iter().map(|&key| toml_edit::Key::new(key).to_string()));
        to.edit(&Edit::append(CONFIG, &format!("\n[{}]", names.join("."))));
    }
    // What may not be read may not be written either.
    if table.is_none_or(|table| table[&path] != "deny") {
        let nested = keys
            .iter()
            .rfold(json!({ path: access }), |inner, &key| json!({ key: inner }));
        to.edit(&Edit::merge(CONFIG, nested));
    }
}

/// The sandbox makes a placeholder for a path that is missing, and then fails to start: now and then for a file, and
/// always for a file in a missing folder. A glob gets no placeholder, but only a denial of reading can be one.
fn in_project(path: &str, access: &str, to: &Rewriter) -> String {
    let is_missing =
        |part: &&Path| !Path::new(&to.paths.absolute(&part.to_string_lossy())).exists();
    let missing = Path::new(path).ancestors().take_while(is_missing).last();
    let may_be_missing = missing.is_some() || tree::is_secret(Path::new(path));
    match path.char_indices().next_back() {
        _ if path.contains('*') => path.into(),
        Some((at, last)) if access == "deny" && may_be_missing => {
            format!("{}[{last}]", &path[..at])
        }
        _ => missing.and_then(Path::to_str).unwrap_or(path).into(),
    }
}

/// The name of the project's own profile. If it has none, this makes one from the profile or the mode in force.
fn own_profile(to: &mut Rewriter) -> String {
    let config = to.document(CONFIG).value;
    let base = match config["default_permissions"].as_str() {
        Some(name) if config["permissions"][name].is_object() => return name.into(),
        Some(name) => name,
        None if config["sandbox_mode"] == "read-only" => ":read-only",
        None => ":workspace",
    };
    to.edit(&Edit::merge(
        CONFIG,
        json!({ "default_permissions": PROFILE }),
    ));
    to.edit(&Edit::append(
        CONFIG,
        &format!("\n[permissions.{PROFILE}]\nextends = {}", json!(base)),
    ));
    PROFILE.into()
}
