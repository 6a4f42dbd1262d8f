//! The tables `permission` and `tools`, as one list. Of the rules that fit a call, the last decides.

use serde_json::Value;

use crate::basics::pattern;
use crate::config::{Decision, EntryRole, Node, Place, Reader};

/// The CLI's word for each decision.
const DECISIONS: [(&str, Decision); 3] = [
    ("allow", Decision::Allow),
    ("ask", Decision::Ask),
    ("deny", Decision::Deny),
];

/// One rule as it is written. Its tool and its pattern may have wildcards.
#[derive(Clone)]
pub struct Permission {
    pub tool: String,
    pub pattern: String,
    pub decision: Decision,
    /// The agent whose own rule it is.
    pub agent: Option<String>,
    pub place: Place,
    pub line: Option<usize>,
    pub pointer: String,
}

pub fn word(decision: Decision) -> &'static str {
    DECISIONS
        .iter()
        .find(|(_, own)| *own == decision)
        .map_or("", |(word, _)| word)
}

pub fn decision(value: &Value) -> Option<Decision> {
    DECISIONS
        .iter()
        .find(|(word, _)| value == word)
        .map(|&(_, decision)| decision)
}

/// The name of a rule: `TOOL` or `TOOL(PATTERN)`.
pub fn name(tool: &str, pattern: &str) -> String {
    match pattern {
        "*" => tool.into(),
        _ => format!("{tool}({pattern})"),
    }
}

/// The rules in the two tables of `holder`, which is a whole file or an agent.
pub fn read(
    reader: &mut Reader,
    place: &Place,
    agent: Option<&str>,
    holder: &Node,
) -> Vec<Permission> {
    let mut written = Vec::new();
    let (tools, permission) = (holder.get("tools"), holder.get("permission"));
    for (tool, node) in tools.fields_as_written() {
        let tool = if ["write", "patch"].contains(&tool) {
            "edit"
        } else {
            tool
        };
        let decision = node.value.as_bool().map(|is_on| {
            if is_on {
                Decision::Allow
            } else {
                Decision::Deny
            }
        });
        written.push((tool, "*", decision, node));
    }
    for (tool, table) in rows(&permission) {
        written.extend(
            rows(&table)
                .into_iter()
                .map(|(pattern, node)| (tool, pattern, decision(node.value), node)),
        );
    }
    if !tools.value.is_object() && !tools.value.is_null() {
        written.push(("*", "*", None, tools));
    }
    let mut all = Vec::new();
    for (tool, pattern, decision, node) in written {
        let Some(decision) = decision else {
            reader.add(
                place,
                EntryRole::Other,
                &node.pointer[1..].replace('/', "."),
                &node,
            );
            continue;
        };
        let (tool, pattern, agent) = (tool.into(), pattern.into(), agent.map(String::from));
        all.push(Permission {
            tool,
            pattern,
            decision,
            agent,
            place: place.clone(),
            line: node.line(),
            pointer: node.pointer,
        });
    }
    all
}

/// A lone decision stands for a table whose only key is `*`.
fn rows<'a>(node: &Node<'a>) -> Vec<(&'a str, Node<'a>)> {
    match node.value {
        Value::Null => Vec::new(),
        Value::Object(_) => node.fields_as_written(),
        _ => vec![("*", node.clone())],
    }
}

impl Permission {
    pub fn name(&self) -> String {
        let own = name(&self.tool, &self.pattern);
        self.agent
            .as_ref()
            .map_or(own.clone(), |agent| format!("{own} for {agent}"))
    }

    /// Whether this later rule lets through some call that the earlier one holds back.
    pub fn may_outrank(&self, earlier: &Self) -> bool {
        self.decision > earlier.decision
            && (earlier.agent.is_none() || earlier.agent == self.agent)
            && pattern::may_overlap(&self.tool, &earlier.tool)
            && pattern::may_overlap(&self.pattern, &earlier.pattern)
    }
}
