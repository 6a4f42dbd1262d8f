//! How `fix` writes `opencode.json`. The last rule that fits decides, so each new one has its place.

use serde_json::{Value, json};

use super::permissions::{self, word};
use super::scopes::FILES;
use super::{OpenCode, rules};
use crate::basics::pattern::{self, MARK};
use crate::config::{Decision, Edit, Entry, Rewriter, Snapshot, edit};
use crate::manifest::QuestionKind;
use crate::platform::mender::{Calls, Mender, NewRule, OldGrant, Switch};
use crate::platform::opencode::tools;

const ANY_COMMAND: &str = "permission.bash.*";

impl Mender for OpenCode {
    fn place(&self) -> &'static str {
        FILES[0]
    }

    fn may_edit(&self, file: &str) -> bool {
        FILES.contains(&file.trim_start_matches(".opencode/"))
    }

    fn rule(&self, calls: &Calls, decision: Decision, snapshot: &Snapshot) -> Option<String> {
        let (tool, pattern) = row(calls, decision, snapshot)?;
        Some(permissions::name(&tool, &pattern))
    }

    fn add(&self, rule: &NewRule, to: &mut Rewriter) {
        if let Some((tool, pattern)) = row(&rule.calls, rule.decision, to.snapshot) {
            put(&own_file(to.snapshot), &tool, &pattern, rule.decision, to);
        }
    }

    /// With no rule the CLI allows a call, so a closed grant stays, and asks.
    fn close(&self, grant: &OldGrant, kept: &[&NewRule], to: &mut Rewriter) {
        let Some(mut pointer) = grant
            .removal
            .as_ref()
            .and_then(Edit::pointer)
            .map(String::from)
        else {
            return;
        };
        // An earlier edit may have made a table of a lone decision.
        while to
            .document(&grant.file)
            .value
            .pointer(&pointer)
            .is_some_and(Value::is_object)
        {
            pointer += "/*";
        }
        let (table, key) = edit::split(&pointer);
        // `tools` has only true and false.
        to.edit(&match table.ends_with("/tools") {
            true => Edit::remove(&grant.file, &pointer),
            false => Edit::set(&grant.file, &pointer, "ask"),
        });
        if !edit::split(table).0.ends_with("/permission") {
            return kept.iter().for_each(|rule| self.add(rule, to));
        }
        for (_, pattern) in kept
            .iter()
            .rev()
            .filter_map(|rule| row(&rule.calls, Decision::Allow, to.snapshot))
        {
            to.edit(&Edit::insert(
                &grant.file,
                table,
                Some(&key),
                &pattern,
                "allow",
            ));
        }
    }

    fn keys(&self, switch: Switch, snapshot: &Snapshot) -> Vec<(&'static str, Value)> {
        let is_ruled = snapshot
            .rules
            .deciding()
            .any(|rule| ["bash", "*"].contains(&&*rule.text));
        Vec::from_iter(
            (switch == Switch::StartManually && !is_ruled).then(|| (ANY_COMMAND, json!("ask"))),
        )
    }

    fn set(&self, _: &str, _: &Value, to: &mut Rewriter) {
        put(&own_file(to.snapshot), "bash", "*", Decision::Ask, to);
    }

    fn cost(&self, _: Switch) -> &'static str {
        "a command that no rule allows will now prompt"
    }

    fn wide_modes<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Entry> {
        snapshot
            .inventory
            .iter()
            .filter(|entry| entry.key == "--auto")
            .collect()
    }
}

/// The last of the project's files that the CLI reads.
fn own_file(snapshot: &Snapshot) -> String {
    let mut files = snapshot.settings.iter().map(|settings| &*settings.file);
    files
        .rfind(|file| OpenCode.may_edit(file))
        .unwrap_or(FILES[0])
        .into()
}

/// The tool and the pattern of a rule for these calls. A pattern cannot hold a wildcard as plain text.
fn row(calls: &Calls, decision: Decision, snapshot: &Snapshot) -> Option<(String, String)> {
    let path = calls
        .pattern
        .trim_start_matches("./")
        .replace("**/", "*")
        .replace("**", "*");
    let (tool, pattern) = match calls.kind {
        QuestionKind::Shell
            if decision == Decision::Allow && calls.pattern.contains(['*', '?']) =>
        {
            return None;
        }
        QuestionKind::Shell => ("bash".into(), calls.pattern.replace(MARK, "*")),
        QuestionKind::Read | QuestionKind::Write if path.starts_with(['~', '/']) => {
            // Such a rule is for a whole folder, and for every tool.
            let (folder, name) = path.rsplit_once('/')?;
            (
                "external_directory".into(),
                (decision != Decision::Allow || name == "*").then(|| format!("{folder}/*"))?,
            )
        }
        QuestionKind::Read => ("read".into(), rules::from_top(&path, snapshot)),
        QuestionKind::Write => ("edit".into(), rules::from_top(&path, snapshot)),
        QuestionKind::Fetch if decision == Decision::Allow => return None,
        QuestionKind::Fetch => ("webfetch".into(), "*".into()),
        QuestionKind::Tool => (tools::own_name(&calls.pattern), "*".into()),
    };
    Some((tool, pattern))
}

/// Adds a rule where it outranks what it must, and lifts no guard.
fn put(file: &str, tool: &str, pattern: &str, decision: Decision, to: &mut Rewriter) {
    let table = edit::below("/permission", tool);
    to.edit(&Edit::merge(
        file,
        json!({ "permission": as_table(&to.document(file).value["permission"]) }),
    ));
    let own = to.document(file).value["permission"][tool].clone();
    if pattern == "*" && !own.is_object() {
        return to.edit(&Edit::set(file, &table, word(decision)));
    }
    if !own.is_object() {
        to.edit(&Edit::set(file, &table, as_table(&own)));
    }
    to.edit(&Edit::remove(file, &edit::below(&table, pattern)));
    let document = to.document(file);
    let rows = document
        .root()
        .get("permission")
        .get(tool)
        .fields_as_written();
    let rows = Vec::from_iter(
        rows.iter()
            .map(|(key, node)| (*key, permissions::decision(node.value))),
    );
    let is_outranked = |&(key, other): &(&str, Option<Decision>)| match decision {
        _ if pattern == "*" => false,
        Decision::Deny => true,
        _ => key == "*" || other > Some(decision) && pattern::may_overlap(key, pattern),
    };
    let last = rows.iter().rposition(is_outranked);
    to.edit(&Edit::insert(
        file,
        &table,
        last.map(|at| rows[at].0),
        pattern,
        word(decision),
    ));
    // A stricter rule that the new one now follows goes after it.
    let earlier = rows[..last.map_or(0, |at| at + 1)].iter().rev();
    for &(key, other) in
        earlier.filter(|(key, _)| *key != "*" && pattern::may_overlap(key, pattern))
    {
        if let Some(other) = other.filter(|other| *other < decision) {
            to.edit(&Edit::remove(file, &edit::below(&table, key)));
            to.edit(&Edit::insert(file, &table, Some(pattern), key, word(other)));
        }
    }
}

/// What to add to a value, for it to be a table that means the same.
fn as_table(value: &Value) -> Value {
    if value.is_string() {
        json!({ "*": value })
    } else {
        json!({})
    }
}
