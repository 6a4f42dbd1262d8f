//! How `fix` writes Gemini CLI's policies and settings.

use std::path::Path;

use serde_json::{Value, json};

use super::rules::SHELL;
use super::{GeminiCli, policies};
use crate::basics::shell;
use crate::config::{Decision, Edit, Entry, Rewriter, Snapshot};
use crate::manifest::QuestionKind;
use crate::platform::mender::{Calls, Mender, NewRule, OldGrant, Switch};

const SETTINGS: &str = ".gemini/settings.json";
const POLICY: &str = ".gemini/policies/mustfail.toml";
const MODE: &str = "general.defaultApprovalMode";

/// A deny rule outranks nearly every other, and a grant none.
const DENY_PRIORITY: u64 = 990;
const ALLOW_PRIORITY: u64 = 0;

impl Mender for GeminiCli {
    fn place(&self) -> &'static str {
        ".gemini/settings.json and .gemini/policies"
    }

    fn may_edit(&self, file: &str) -> bool {
        file == SETTINGS || file.starts_with(".gemini/policies/")
    }

    fn rule(&self, calls: &Calls, decision: Decision, _: &Snapshot) -> Option<String> {
        let tools = tools(calls).join(" and ");
        match calls.kind {
            QuestionKind::Shell => {
                shell::words(calls.command()).map(|_| format!("{SHELL}({})", calls.command()))
            }
            QuestionKind::Tool => Some(tools),
            // A pattern finds its text anywhere: in a path that then climbs, or beside a second address.
            _ if decision == Decision::Allow
                && (calls.kind == QuestionKind::Fetch || calls.pattern.ends_with("**")) =>
            {
                None
            }
            _ => Some(format!("{tools} for {}", calls.pattern)),
        }
    }

    fn add(
        &self,
        NewRule {
            calls, decision, ..
        }: &NewRule,
        to: &mut Rewriter,
    ) {
        let (word, priority) = match decision {
            Decision::Deny => ("deny", DENY_PRIORITY),
            Decision::Ask => ("ask_user", below_deny_rules(to.snapshot)),
            Decision::Allow => ("allow", ALLOW_PRIORITY),
        };
        let names = match &tools(calls)[..] {
            [one] => json!(one),
            several => json!(several),
        };
        let narrowing = match calls.kind {
            QuestionKind::Shell => Some(("commandPrefix", calls.command().to_owned())),
            QuestionKind::Read | QuestionKind::Write => {
                Some(("argsPattern", of_path(&calls.pattern, *decision)))
            }
            QuestionKind::Fetch => Some(("argsPattern", regex::escape(&calls.pattern))),
            QuestionKind::Tool => calls
                .server_tool()
                .map(|(server, _)| ("mcpName", server.into())),
        };
        let narrowing =
            narrowing.map(|(key, text)| format!("{key} = {}\n", toml::Value::from(text)));
        let table = format!(
            "\n[[rule]]\ntoolName = {names}\n{}decision = \"{word}\"\npriority = {priority}",
            narrowing.unwrap_or_default()
        );
        to.edit(&Edit::append(POLICY, &table));

        let settings = to.document(SETTINGS);
        let named = settings.root().get("policyPaths").texts();
        let holds_it = |path: &&str| {
            Path::new(&to.paths.resolved(POLICY)).starts_with(to.paths.resolved(path))
        };
        if !named.iter().any(holds_it) {
            to.edit(&policies::loading(SETTINGS, POLICY, named.is_empty()));
        }
    }

    fn side_effect(&self, rule: &NewRule) -> Option<&'static str> {
        let is_line =
            rule.calls.kind == QuestionKind::Shell && rule.calls.command() == rule.calls.pattern;
        match rule.calls.kind {
            QuestionKind::Read | QuestionKind::Write if rule.decision == Decision::Allow => {
                Some("the rule covers that path below any folder")
            }
            _ => is_line.then_some("the rule covers the command with any further words"),
        }
    }

    fn close(&self, grant: &OldGrant, kept: &[&NewRule], to: &mut Rewriter) {
        if grant.file == SETTINGS {
            return grant.swap(kept, to);
        }
        let edits = policies::closing(&grant.name, &grant.file, &to.document(&grant.file));
        edits.iter().for_each(|edit| to.edit(edit));
        kept.iter().for_each(|rule| self.add(rule, to));
    }

    fn keys(&self, switch: Switch, snapshot: &Snapshot) -> Vec<(&'static str, Value)> {
        let is_wide = self
            .wide_modes(snapshot)
            .iter()
            .any(|entry| entry.key == MODE);
        let has_switch = snapshot.skills.iter().any(|skill| skill.switch.is_some());
        match switch {
            Switch::StartManually if is_wide => vec![(MODE, json!("default"))],
            Switch::KeepModelOut if has_switch => vec![(super::plan_mode::KEY, json!(false))],
            _ => Vec::new(),
        }
    }

    fn set(&self, key: &str, value: &Value, to: &mut Rewriter) {
        to.edit(&Edit::merge_key(SETTINGS, key, value));
    }

    fn cost(&self, switch: Switch) -> &'static str {
        match switch {
            Switch::KeepModelOut => "nobody can use plan mode in this project",
            _ => "an edit that no rule allows will now prompt",
        }
    }

    fn wide_modes<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Entry> {
        let is_wide = |entry: &&Entry| {
            ["-y", "--yolo"].contains(&&*entry.key)
                || ["yolo", "auto_edit"].contains(&&*entry.value)
        };
        snapshot.inventory.iter().filter(is_wide).collect()
    }
}

fn tools(calls: &Calls) -> Vec<&str> {
    match calls.kind {
        QuestionKind::Shell => vec![SHELL],
        QuestionKind::Read => vec!["read_file"],
        QuestionKind::Write => vec!["write_file", "replace"],
        QuestionKind::Fetch => vec!["web_fetch"],
        QuestionKind::Tool => vec![calls.server_tool().map_or(&calls.pattern, |(_, tool)| tool)],
    }
}

/// A priority at which an ask rule takes the place of no deny rule.
fn below_deny_rules(snapshot: &Snapshot) -> u64 {
    let priority = |entry: &Entry| {
        entry
            .value
            .split_once("[priority: ")?
            .1
            .split(']')
            .next()?
            .parse::<u64>()
            .ok()
    };
    let denying = snapshot
        .inventory
        .iter()
        .filter(|entry| entry.key == "deny");
    denying
        .filter_map(priority)
        .fold(DENY_PRIORITY, u64::min)
        .saturating_sub(1)
}

/// A regular expression for the calls whose file a glob fits. A rule sees the path as the model wrote it, so a guard
/// lets anything stand between its parts, and a grant lets nothing.
fn of_path(glob: &str, decision: Decision) -> String {
    let path = glob.trim_start_matches(['~', '/']).trim_start_matches("./");
    let parts = path.split('/').filter(|part| *part != "**");
    let (any, gap) = match decision {
        Decision::Allow => (r#"[^"/]*"#, "/"),
        _ => (r#"[^"]*"#, r#"/(?:[^"]*/|)"#),
    };
    let parts = Vec::from_iter(parts.map(|part| regex::escape(part).replace(r"\*", any)));
    let end = if glob.ends_with("/**") { "/" } else { "\"" };
    format!(r#""file_path":"(?:[^"]*/|){}{end}"#, parts.join(gap))
}
