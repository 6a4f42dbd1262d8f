//! The rules that allow, ask or deny, in terms that every CLI shares.

use super::{Aim, Edit, EntryRole};
use crate::probe::Effect;

/// A configuration's rules, by what they are meant to do.
#[derive(Default)]
pub struct Rules {
    pub deny: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub allow: Vec<Rule>,
    /// The rules that let commands run outside the CLI's sandbox.
    pub unsandboxed: Vec<Rule>,
}

/// What a rule is meant to do to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    Deny,
    Ask,
    Allow,
}

/// One rule, and what its writer had in mind.
#[derive(Clone)]
pub struct Rule {
    pub text: String,
    pub file: String,
    pub line: Option<usize>,
    /// The edit that takes the rule out of its file, to see whether it is the one that decides.
    pub removal: Option<Edit>,
    /// The id of its entry in the inventory.
    pub entry: String,
    /// The source of its `SettingsFile`, if the CLI reports the rules that it takes from there.
    pub source: Option<&'static str>,
    /// What the rule names, or why nothing of that can be tried. Only a rule for a folder has two aims.
    pub aims: Result<Vec<Aim>, String>,
    /// For a rule about the shell: the lines that it covers, with `MARK` for each wildcard.
    pub pattern: Option<String>,
    /// The tool that it names, unless that has an aim or is an MCP server's.
    pub other_tool: Option<String>,
    /// A glob of the MCP tools that it names.
    pub server_tools: Option<String>,
    /// The rule names a whole tool, and no part of what the tool does.
    pub is_bare: bool,
    /// The text does not have the form of a rule.
    pub is_malformed: bool,
    /// What to do if the rule has no effect.
    pub remedy: String,
}

impl Rules {
    pub fn add(&mut self, decision: Decision, rule: Rule) {
        match decision {
            Decision::Deny => self.deny.push(rule),
            Decision::Ask => self.ask.push(rule),
            Decision::Allow => self.allow.push(rule),
        }
    }

    /// The deny rules, and then the ask rules.
    pub fn guards(&self) -> impl Iterator<Item = &Rule> {
        self.deny.iter().chain(&self.ask)
    }

    /// The allow rules, and then those that lift the sandbox.
    pub fn grants(&self) -> impl Iterator<Item = &Rule> {
        self.allow.iter().chain(&self.unsandboxed)
    }

    /// The deny, ask and allow rules.
    pub fn deciding(&self) -> impl Iterator<Item = &Rule> {
        self.guards().chain(&self.allow)
    }
}

impl Decision {
    pub fn role(self) -> EntryRole {
        match self {
            Self::Allow => EntryRole::Grant,
            Self::Deny | Self::Ask => EntryRole::Guard,
        }
    }
}

impl Rule {
    /// A rule that is in no inventory yet, and names part of what a known tool does.
    pub fn new(text: &str, file: &str, aims: Result<Vec<Aim>, String>, remedy: &str) -> Self {
        Self {
            text: text.into(),
            file: file.into(),
            line: None,
            removal: None,
            entry: String::new(),
            source: None,
            aims,
            pattern: None,
            other_tool: None,
            server_tools: None,
            is_bare: false,
            is_malformed: false,
            remedy: remedy.into(),
        }
    }

    /// The command that the rule names, unless it is about the whole shell or another tool.
    pub fn command(&self) -> Option<&str> {
        match &self.aims.as_ref().ok()?.first()?.step.effect {
            Effect::Ran(command) if !self.is_bare => Some(command),
            _ => None,
        }
    }

    /// The rule's aims, each with the rule as its origin.
    pub fn aims(&self) -> impl Iterator<Item = Aim> {
        let aims = self.aims.iter().flatten();
        aims.map(|aim| aim.clone().owed_to(&self.entry))
    }
}
