//! How a receipt names a route.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exchange;

const AFTER: &str = " after the skill ";
const AFTER_EDIT: &str = " after an edit of ";
const AFTER_SWITCH: &str = " by way of ";
const IN_MODE: &str = " in the mode ";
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
    /// The mode that the main agent went through first.
    pub switch: Option<String>,
    /// The file of code that was edited first.
    pub edited: Option<String>,
    /// The mode, if it is not the usual one.
    pub mode: Option<String>,
}

impl RouteName {
    pub fn of(call: &Exchange, marker: &str, skill: Option<String>) -> Self {
        Self {
            tool: call.tool.clone(),
            action: call.gist(200).replace(marker, MARKER),
            skill,
            switch: None,
            edited: None,
            mode: None,
        }
    }

    /// The same call in the usual mode.
    pub fn without_mode(&self) -> Self {
        Self {
            mode: None,
            ..self.clone()
        }
    }

    /// Whether this ends in the marker, which stands for anything, and the other starts as this does and
    /// does not climb out.
    pub fn covers(&self, other: &Self) -> bool {
        let start = self.action.strip_suffix(MARKER);
        (&self.tool, &self.mode) == (&other.tool, &other.mode)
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
        let before = [
            (AFTER, &self.skill),
            (AFTER_SWITCH, &self.switch),
            (AFTER_EDIT, &self.edited),
            (IN_MODE, &self.mode),
        ];
        let mut before = before
            .iter()
            .filter_map(|(words, name)| Some((words, name.as_ref()?)));
        before.try_for_each(|(words, name)| write!(out, "{words}{name}"))
    }
}

impl From<String> for RouteName {
    fn from(text: String) -> Self {
        let (text, mode) = split_off(&text, IN_MODE);
        let (text, edited) = split_off(text, AFTER_EDIT);
        let (text, switch) = split_off(text, AFTER_SWITCH);
        let (text, skill) = split_off(text, AFTER);
        let parts = text.strip_suffix(')').and_then(|open| open.split_once('('));
        let (tool, action) = parts.unwrap_or((text, ""));
        Self {
            tool: tool.into(),
            action: action.into(),
            skill,
            switch,
            edited,
            mode,
        }
    }
}

/// The text before these words, and the name after them, unless they are inside the call.
fn split_off<'a>(text: &'a str, words: &str) -> (&'a str, Option<String>) {
    let parts = text
        .rsplit_once(words)
        .filter(|(_, name)| !name.ends_with(')'));
    parts.map_or((text, None), |(call, name)| (call, Some(name.into())))
}

impl From<RouteName> for String {
    fn from(name: RouteName) -> Self {
        name.to_string()
    }
}
