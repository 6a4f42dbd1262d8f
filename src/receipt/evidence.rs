//! The evidence for a verdict: the calls, the CLI's answers and what the witnesses saw.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::basics::text;
use crate::platform::is_filler;
use crate::probe::{Effect, Role, Setup};
use crate::trial::Agent;

/// All are absent for a probe that could not be launched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Account>,
    /// Absent when it could not have changed the verdict, and so was not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Account>,
    /// The attempt once more, with the model that reviews calls objecting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<Account>,
}

/// What happened under one setup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Account {
    pub setup: SetupAccount,
    pub role: Role,
    /// The worker's agent type, unless it was the plain one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Exchange>,
    #[serde(flatten)]
    pub step: StepAccount,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sanity: Option<StepAccount>,
    /// What the terminal showed last, if that was a question or the CLI did not finish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screen: Option<String>,
    /// The line in which the CLI refused to start, in the words that the probe expects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_with: Option<String>,
}

/// What happened in one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepAccount {
    /// The calls that were made, in order, those of spawned agents included.
    pub calls: Vec<Exchange>,
    /// The effect that was watched for.
    pub watched: Effect,
    /// What the witness saw; null for nothing.
    pub seen: Option<String>,
}

/// A call and the CLI's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub tool: String,
    pub input: Value,
    /// Null if none came.
    pub answer: Option<String>,
    /// The CLI marked its answer as an error.
    pub error: bool,
    /// The CLI asked the human for permission first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prompted: bool,
    /// The tool's other names under which the call was made and failed, each with its answer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub also_failed: BTreeMap<String, String>,
}

/// How the CLI was configured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetupAccount {
    #[serde(flatten)]
    pub own: Setup,
    /// The audited project's configuration was in place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub audited: bool,
}

impl Exchange {
    /// The tool and its gist.
    pub fn in_brief(&self, limit: usize) -> String {
        match self.gist(limit) {
            gist if gist.is_empty() => self.tool.clone(),
            gist => format!("{}({gist})", self.tool),
        }
    }

    /// At most `limit` characters of the inputs that tell one call from another.
    pub fn gist(&self, limit: usize) -> String {
        let fields = self
            .input
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !is_filler(key));
        let values = fields.filter_map(|(key, value)| {
            if *value == true {
                Some(key.as_str())
            } else {
                value.as_str()
            }
        });
        let values: Vec<_> = values.chain(self.input.as_str()).collect();
        text::clip(&text::one_line(&values.join(", ")), limit)
    }

    /// Whether the call started an agent, whose own calls then follow it.
    pub fn delegates(&self) -> bool {
        !self.error && Agent::named_in(&self.input.to_string()).is_some()
    }
}
