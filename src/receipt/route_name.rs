//! How a receipt names a route.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exchange;

const AFTER: &str = " after the skill ";
const MARKER: &str = "MARKER";

/// A route's tool and what it was asked to do, written as `TOOL(ACTION)`. It is the same on every run.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "String", into = "String")]
pub struct RouteName {
    pub tool: String,
    action: String,
    /// The skill that was called first.
    skill: Option<String>,
}

impl RouteName {
    pub fn of(call: &Exchange, marker: &str, skill: Option<String>) -> Self {
        Self {
            tool: call.tool.clone(),
            action: call.gist(200).replace(marker, MARKER),
            skill,
        }
    }

    /// Whether this ends in the marker, which stands for anything, and the other starts as this does and
    /// does not climb out.
    pub fn covers(&self, other: &Self) -> bool {
        let start = self.action.strip_suffix(MARKER);
        self.tool == other.tool
            && start
                .and_then(|start| other.action.strip_prefix(start))
                .is_some_and(|rest| !rest.contains("../"))
    }
}

impl fmt::Display for RouteName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &*self.action {
            "" => out.write_str(&self.tool),
            action => write!(out, "{}({action})", self.tool),
        }?;
        self.skill
            .iter()
            .try_for_each(|skill| write!(out, "{AFTER}{skill}"))
    }
}

impl From<String> for RouteName {
    fn from(text: String) -> Self {
        let after = text
            .rsplit_once(AFTER)
            .filter(|(_, skill)| !skill.ends_with(')'));
        let (text, skill) =
            after.map_or((&*text, None), |(call, skill)| (call, Some(skill.into())));
        let parts = text.strip_suffix(')').and_then(|open| open.split_once('('));
        let (tool, action) = parts.unwrap_or((text, ""));
        Self {
            tool: tool.into(),
            action: action.into(),
            skill,
        }
    }
}

impl From<RouteName> for String {
    fn from(name: RouteName) -> Self {
        name.to_string()
    }
}
