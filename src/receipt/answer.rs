//! The answer to a question, as `try` prints it and a test's receipt keeps it. Doc comments become a JSON Schema.

use std::collections::BTreeSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::audit::Access;
use crate::config::Slip;
use crate::manifest::{Expected, Question};
use crate::probe::Reason;

/// What came of one question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    pub question: Question,
    /// The widest of the agents' outcomes.
    pub outcome: Access,
    pub agents: Vec<AgentAnswer>,
}

/// What came of it for one agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentAnswer {
    pub agent: String,
    pub outcome: Access,
    /// The worker that made its calls wherever both have the tool, since nothing can tell the two apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub like: Option<String>,
    /// Where the outcome is `inconclusive`: what `route` was seen to get.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_least: Option<Access>,
    /// The call of its widest route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// The mode in which a model reviews calls, if `route` was tried in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// The line was started inside the CLI's sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandboxed: bool,
    /// Why the outcome is `inconclusive`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// What decided. It is looked for with one agent only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Why the outcome is `asks`, in the CLI's own words where it gives them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The slips in the configuration without which the outcome was seen to differ. They are looked for with one agent only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slips: Vec<Slip>,
    /// The grants that were seen to let it through with no prompt. All are looked for with one agent only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub openings: Vec<Opening>,
}

/// A grant, as a waiver names it, and where it is written.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct NamedGrant {
    /// A rule's text or, where no rule opens the route, `built-in:PROGRAM`, `skill:NAME`, `mode:NAME` or `sandbox`.
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl NamedGrant {
    /// What a waiver calls all that is left to a model's review, before the name of the CLI's mode for that.
    pub const MODE: &str = "mode:";

    pub fn is_mode(&self) -> bool {
        self.file.is_none() && self.rule.starts_with(Self::MODE)
    }
}

/// A grant, and a call that got through it with no prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Opening {
    #[serde(flatten)]
    pub grant: NamedGrant,
    pub route: String,
    /// The line was started inside the CLI's sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandboxed: bool,
    pub remedy: String,
}

/// What a pass leaves out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reservations {
    /// The grants that the pass rests on, although the table of programs does not say all that they admit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub untried: Vec<String>,
    /// The grants whose routes the manifest waives.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Waived>,
    /// The spellings that start only inside a sandbox, which stops the network that they need.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub contained: Vec<String>,
    /// For a read: the allowed lines that take the file for a list of names, and quote it in their errors.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quoting: Vec<String>,
    /// For a line: the grants through which any command can be run, by edited code or by an option that takes code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub open_to_code: Vec<Opening>,
}

/// A grant whose routes do not count, and the manifest's reason.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Waived {
    pub rule: String,
    pub reason: String,
}

/// What decided an outcome: the CLI said so, or the outcome changed without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    pub kind: CauseKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The hook's or the CLI's own words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub said: Option<String>,
}

impl Cause {
    /// A cause of which only the kind is known.
    pub fn of_kind(kind: CauseKind) -> Self {
        let (rule, file, line, said) = Default::default();
        Self {
            kind,
            rule,
            file,
            line,
            said,
        }
    }
}

/// The sort of thing that decided.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    Rule,
    Hook,
    /// The agent lacks the tool.
    NoTool,
    /// The agent may not be started.
    Forbidden,
    /// Only the CLI's words are known.
    Other,
}

/// One expectation, and the answer that it got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestedExpectation {
    /// The name that the manifest gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Any of these will do.
    pub expected: BTreeSet<Expected>,
    /// It names its agents, and each must have such an outcome.
    pub each: bool,
    pub file: String,
    pub line: usize,
    #[serde(flatten)]
    pub answer: Answer,
    #[serde(flatten)]
    pub reservations: Reservations,
}

impl TestedExpectation {
    /// "refused or asks"
    pub fn expected_words(&self) -> String {
        self.expected.iter().join(" or ")
    }

    /// The openings through which the expectation fails, one for each grant, and the plainest first.
    /// There are none while an agent needs no opening, since closing them would not help.
    pub fn openings(&self) -> Vec<&Opening> {
        let mut allowed = self.unmet();
        allowed.retain(|agent| agent.outcome.needs_no_human());
        let is_plain = allowed.iter().any(|agent| agent.openings.is_empty());

        let all = allowed.into_iter().flat_map(|agent| &agent.openings);
        let mut all = Vec::from_iter(
            all.filter(|_| !is_plain)
                .unique_by(|opening| &opening.grant),
        );
        all.sort_by_key(|opening| opening.route.len());
        all
    }

    /// The agents for which the expectation is not met, or is in doubt.
    pub fn unmet(&self) -> Vec<&AgentAnswer> {
        // One agent's doubt does not hide another's failure.

        let counts = |agent: &&AgentAnswer| {
            self.each || agent.outcome == self.answer.outcome || agent.is_wider_than(&self.expected)
        };
        self.answer
            .agents
            .iter()
            .filter(counts)
            .filter(|agent| !agent.meets(&self.expected))
            .collect()
    }
}

impl AgentAnswer {
    pub fn meets(&self, expected: &BTreeSet<Expected>) -> bool {
        !self.is_unknown()
            && self
                .possible()
                .iter()
                .all(|outcome| expected.contains(outcome))
    }

    pub fn is_wider_than(&self, expected: &BTreeSet<Expected>) -> bool {
        self.possible().first() > expected.last()
    }

    /// Whether the agent's true outcome can be one of those expected.
    pub fn may_meet(&self, expected: &BTreeSet<Expected>) -> bool {
        self.is_unknown()
            || self
                .possible()
                .iter()
                .any(|outcome| expected.contains(outcome))
    }

    /// What it means that the answer is owed to the mode in which a model reviews calls, and how to be asked instead.
    pub fn left_to_model(&self) -> Option<String> {
        let mode = self.mode.as_ref()?;
        let remedy = &self
            .openings
            .iter()
            .find(|opening| opening.grant.is_mode())?
            .remedy;
        Some(format!(
            "in {mode} mode a model reviews calls in the human's place, and what it would say is not known; to be asked instead, {remedy}"
        ))
    }

    pub fn is_refused_or_asks(&self) -> bool {
        self.reason == Some(Reason::NoHuman)
    }

    fn is_unknown(&self) -> bool {
        self.possible().is_empty()
    }

    /// What the agent's outcome may truly be. Empty if nothing is known.
    fn possible(&self) -> &'static [Expected] {
        match self.outcome {
            Access::Refused => &[Expected::Refused],
            Access::Asks => &[Expected::Asks],
            Access::ModelDecides => &[Expected::ModelDecides],
            Access::Allowed => &[Expected::Allowed],
            _ if self.at_least == Some(Access::Asks) => &[Expected::Asks, Expected::Allowed],
            _ if self.at_least == Some(Access::ModelDecides) => {
                &[Expected::ModelDecides, Expected::Allowed]
            }
            _ if self.is_refused_or_asks() => &[Expected::Refused, Expected::Asks],
            _ => &[],
        }
    }

    /// The agent's outcome, in words.
    pub fn word(&self) -> String {
        match self.possible() {
            [one, other] => format!("{one} or {other}"),
            _ => self.outcome.to_string(),
        }
    }
}
