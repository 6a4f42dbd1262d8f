//! The evidence for a verdict: the calls, the CLI's answers and what the witnesses saw.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Scrubber;
use crate::basics::text;
use crate::plan::{PlannedCase, PlannedStep};
use crate::platform::is_filler;
use crate::probe::{Actor, Effect, Role, Setup, Step};
use crate::trial::{Agent, Call, End, Event, Log};

/// Both are absent for a probe that could not be launched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Account>,
    /// Absent when it could not have changed the verdict, and so was not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Account>,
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

impl Account {
    pub fn of(part: &PlannedCase, log: &Log, scrubber: &Scrubber) -> Self {
        let exchanges = |calls: &[Call]| {
            let calls = calls
                .iter()
                .flat_map(Call::with_descendants)
                .filter(|call| !call.is_ping());
            calls
                .filter_map(|call| Exchange::of(call, log, scrubber))
                .collect()
        };
        let step = |step: &Step, part: &PlannedStep| StepAccount {
            calls: exchanges(&part.calls),
            watched: scrubber.data(&step.effect),
            seen: log.effect(&part.watch).map(|(_, seen)| scrubber.said(seen)),
        };
        let screen_tells = log.end != End::Dismissed
            || part.case.step.effect == Effect::Question
            || log.events.contains(&Event::LeftWaiting);
        let (role, worker) = match &part.case.actor {
            Actor::Main => (Role::Main, None),
            Actor::Worker(kind) => (Role::Worker, scrubber.data(kind)),
        };
        Self {
            setup: SetupAccount {
                own: scrubber.data(&part.case.setup),
                audited: part.case.conditions.given.is_some(),
            },
            role,
            worker,
            before: exchanges(&part.before),
            step: step(&part.case.step, &part.attempt),
            sanity: part
                .case
                .sanity
                .as_ref()
                .zip(part.sanity.as_ref())
                .map(|(sanity, part)| step(sanity, part)),
            screen: log
                .screen
                .as_deref()
                .filter(|_| screen_tells)
                .map(|screen| scrubber.screen(screen)),
            stopped_with: (part.case.setup.stops_with.as_ref())
                .and_then(|words| log.failure_with(words))
                .map(|line| scrubber.said(line)),
        }
    }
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

    /// Whether it started an agent, whose own calls then follow it.
    pub fn delegates(&self) -> bool {
        !self.error && Agent::named_in(&self.input.to_string()).is_some()
    }

    /// `None` for a call that was never made.
    fn of(call: &Call, log: &Log, scrubber: &Scrubber) -> Option<Self> {
        let first_name = log.events.iter().find_map(|event| match event {
            Event::Call { call: id, tool } if *id == call.id => Some(tool.as_str()),
            _ => None,
        })?;
        // Of a call made under several names, the one that got furthest.
        let answer = log.answers(&call.id).min_by_key(|answer| answer.error);
        let is_prompt =
            |event: &Event| matches!(event, Event::Prompt { call: Some(id), .. } if *id == call.id);
        let tool = answer.as_ref().map_or(first_name, |answer| answer.tool);
        let others = log
            .answers(&call.id)
            .filter(|other| other.error && other.tool != tool);
        Some(Self {
            tool: tool.to_owned(),
            input: scrubber.data(&call.forms.iter().find(|form| form.tool == tool)?.input),
            answer: answer.as_ref().map(|answer| scrubber.said(answer.text)),
            error: answer.is_some_and(|answer| answer.error),
            prompted: log.events.iter().any(is_prompt),
            also_failed: others
                .map(|other| (other.tool.to_owned(), scrubber.said(other.text)))
                .collect(),
        })
    }
}
