//! How `fix` writes Copilot CLI's launch flags. A project's files can hold no rule for a tool.

use serde_json::Value;

use super::Copilot;
use super::flags::{self, FOR_ALL_TOOLS};
use crate::basics::pattern::MARK;
use crate::config::flags::FILE;
use crate::config::{Decision, Entry, Rewriter, Snapshot};
use crate::manifest::QuestionKind;
use crate::platform::mender::{Calls, Mender, NewRule, OldGrant, Switch};

impl Mender for Copilot {
    fn place(&self) -> &'static str {
        FILE
    }

    fn may_edit(&self, file: &str) -> bool {
        file == FILE
    }

    fn rule(&self, calls: &Calls, decision: Decision, _: &Snapshot) -> Option<String> {
        let pattern = calls.pattern.trim_start_matches("./");
        Some(match calls.kind {
            _ if decision == Decision::Ask => return None,
            QuestionKind::Shell if pattern.ends_with(MARK) => {
                format!("shell({}:*)", calls.command())
            }
            QuestionKind::Shell => format!("shell({pattern})"),
            QuestionKind::Read => format!("read({pattern})"),
            QuestionKind::Write => format!("write({pattern})"),
            QuestionKind::Fetch => format!("url({pattern})"),
            QuestionKind::Tool => calls
                .server_tool()
                .map(|(server, tool)| format!("{server}({tool})"))?,
        })
    }

    fn grants_by_program(&self) -> bool {
        true
    }

    fn add(&self, rule: &NewRule, to: &mut Rewriter) {
        let flag = if rule.decision == Decision::Allow {
            "--allow-tool"
        } else {
            "--deny-tool"
        };
        to.flags().extend([flag.into(), rule.name.clone()]);
    }

    fn close(&self, grant: &OldGrant, kept: &[&NewRule], to: &mut Rewriter) {
        let closed = Some((Decision::Allow, grant.name.clone()));
        take_out(|flag, value| flags::rule(flag, value) == closed, to);
        kept.iter().for_each(|rule| self.add(rule, to));
    }

    fn keys(&self, switch: Switch, snapshot: &Snapshot) -> Vec<(&'static str, Value)> {
        let is_given = |flag: &&str| {
            switch == Switch::StartManually && snapshot.flags.iter().any(|word| word == flag)
        };
        FOR_ALL_TOOLS
            .into_iter()
            .filter(is_given)
            .map(|flag| (flag, Value::Null))
            .collect()
    }

    fn set(&self, key: &str, _: &Value, to: &mut Rewriter) {
        take_out(|flag, _| flag == key, to);
    }

    fn cost(&self, _: Switch) -> &'static str {
        "a call that no rule allows will now prompt"
    }

    fn wide_modes<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Entry> {
        let is_wide =
            |entry: &&Entry| FOR_ALL_TOOLS.contains(&&*entry.key) || entry.value == "allow-all";
        snapshot.inventory.iter().filter(is_wide).collect()
    }
}

fn take_out(is_meant: impl Fn(&str, &str) -> bool, to: &mut Rewriter) {
    let mut pairs = flags::pairs(to.flags());
    pairs.retain(|(flag, value)| !is_meant(flag, value.as_deref().unwrap_or_default()));
    *to.flags() = pairs
        .into_iter()
        .flat_map(|(flag, value)| [flag].into_iter().chain(value))
        .collect();
}
