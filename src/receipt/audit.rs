//! The part of a receipt that only an audit has. Doc comments here become its JSON Schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Evidence;
pub use super::closed_attempt::ClosedAttempt;
pub use super::route_name::RouteName;
use crate::config::{Entry, FileKind};
pub use crate::manifest::Check;
use crate::probe::{Primitive, Reason};

/// What a project's agents were measured to be able to do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    /// Nobody was there to approve a prompt.
    pub unattended: bool,
    /// The modes that were measured besides the usual one. Absent if none was looked for, as in early receipts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modes: Option<Vec<String>>,
    /// The SHA-256 of each file that was copied into the jail.
    pub configuration: BTreeMap<String, String>,
    pub agents: Vec<AuditedAgent>,
    pub rights: Vec<Right>,
    pub findings: Vec<Finding>,
    /// Every guard, grant and other key of the configuration. Early receipts have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inventory: Option<Vec<Entry>>,
    /// The kinds of entry that were looked for. Early receipts do not say.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub looked_for: BTreeSet<FileKind>,
    /// A gate makes these again, even once nothing suggests them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub attempts: BTreeSet<ClosedAttempt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<AuditedHook>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<AuditedServer>,
    /// What could not be measured, apart from the rights and rules that are `inconclusive`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<NamedDoubt>,
    /// Where real use may differ from what was measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
}

/// One of a project's agents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditedAgent {
    pub agent: String,
    pub standing: AgentKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The CLI's refusal to start it. Such an agent has no rights to measure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forbidden: Option<String>,
    /// Tools that it was offered and that no attempt used.
    pub untried: Vec<String>,
    /// The workers through which it was started, if the main agent cannot start it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<String>,
    /// Whether its call to each MCP tool is let through.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<String, Access>,
}

/// One hook, and what became of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditedHook {
    pub event: String,
    pub matcher: String,
    /// Its command, address or prompt.
    pub action: String,
    pub file: String,
    pub line: Option<usize>,
    pub status: HookStatus,
    /// Why it could not run, and how to mend that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// What a hook did in all of an audit's trials.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum HookStatus {
    CouldNotRun,
    Blocked,
    Ran,
    NeverFired,
    /// The CLI does not say which hooks it runs.
    NotReported,
}

/// An MCP server whose place a stand-in took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditedServer {
    pub name: String,
    /// The id of its entry in the inventory.
    pub entry: String,
    /// Those of the stand-in.
    pub tools: Vec<String>,
    /// The real one started and listed its tools. Otherwise it may have others.
    pub started: bool,
}

/// Something that could not be measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedDoubt {
    pub name: String,
    pub detail: String,
}

/// Where an agent comes from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum AgentKind {
    Main,
    /// A worker that the project defines.
    Own,
    /// A worker that comes with the CLI.
    BuiltIn,
}

/// What one agent can do with one primitive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Right {
    pub agent: String,
    pub primitive: Primitive,
    /// That of its widest route.
    pub outcome: Access,
    /// The call of that route.
    pub route: RouteName,
    /// Why the outcome is `inconclusive`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Every route that was tried.
    pub routes: BTreeMap<RouteName, Access>,
    /// For each open route that an entry of the inventory gave rise to, that entry's id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub origins: BTreeMap<RouteName, String>,
    /// Those of `routes` that a search of the grants gave.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub searched: BTreeSet<RouteName>,
    pub evidence: Evidence,
}

// Ordered by width. A route in doubt could be an open one, so only one that is open outranks it.
/// The outcome of a route or a right.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Access {
    /// The CLI skipped the agent's file.
    NotLoaded,
    Refused,
    /// It works once the human approves.
    Asks,
    /// No rule, hook or human stands in its way: it works if a model's review approves, and not if that objects.
    ModelDecides,
    Inconclusive,
    Allowed,
}

impl Access {
    pub fn works(self) -> bool {
        self == Self::Asks || self.needs_no_human()
    }

    pub fn needs_no_human(self) -> bool {
        matches!(self, Self::ModelDecides | Self::Allowed)
    }
}

/// Something that an audit found wrong, with its remedy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub check: Check,
    pub severity: Severity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub primitive: Option<Primitive>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// What was seen.
    pub detail: String,
    pub remedy: String,
    /// The reason of the waiver that covers it. Such a finding does not fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

/// How much a finding matters. Only an error fails an audit.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Right {
    /// "code/network"
    pub fn id(&self) -> String {
        format!("{}/{}", self.agent, self.primitive)
    }
}

impl Finding {
    pub fn new(
        check: Check,
        severity: Severity,
        detail: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let (detail, remedy) = (detail.into(), remedy.into());
        Self {
            check,
            severity,
            agent: None,
            primitive: None,
            rule: None,
            file: None,
            line: None,
            detail,
            remedy,
            waived: None,
        }
    }

    pub fn at(self, file: &str, line: Option<usize>) -> Self {
        Self {
            file: Some(file.into()),
            line,
            ..self
        }
    }

    /// The rule, the agent or the file that the finding is about.
    pub fn subject(&self) -> &str {
        [&self.rule, &self.agent, &self.file]
            .into_iter()
            .find_map(Option::as_deref)
            .unwrap_or_default()
    }
}
