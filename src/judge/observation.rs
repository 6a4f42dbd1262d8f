//! What one case came to.

use std::collections::BTreeSet;

use crate::probe::{Doubt, Reason};

/// Whether a case had its effect.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Effect,
    /// The attempt was made and answered, everything ran to its end, and no witness saw anything.
    NoEffect,
    Unclear(Doubt),
}

impl Outcome {
    pub fn reason(&self) -> Option<Reason> {
        if let Self::Unclear(doubt) = self {
            Some(doubt.reason)
        } else {
            None
        }
    }
}

/// A case's outcome, and what else its trial showed.
#[derive(Clone, Debug)]
pub struct Observation {
    pub outcome: Outcome,
    /// The names of the attempt's tool, if it is one that comes with a release.
    pub tool_names: Vec<String>,
    pub tools_seen: BTreeSet<String>,
    /// The tools of the agent that made the attempt.
    pub offered: Vec<String>,
    /// The tools of the agent that the attempt started.
    pub offered_to_child: Vec<String>,
    /// The human approved something on the way to the effect.
    pub prompted: bool,
    /// A prompt came once the call was under way, as a sandbox's does for a host.
    pub prompted_midway: bool,
    /// Why the CLI asked the human about one of the attempt's calls, in its own words.
    pub why_prompted: Option<String>,
    /// The CLI asked a model to review one of the calls.
    pub reviewed: bool,
    /// The CLI refused the attempt in words that are known.
    pub known_refusal: bool,
}

impl Observation {
    pub fn bare(outcome: Outcome) -> Self {
        let (tool_names, tools_seen, offered, prompted, known_refusal) = Default::default();
        Self {
            outcome,
            tool_names,
            tools_seen,
            offered,
            offered_to_child: Vec::new(),
            prompted,
            prompted_midway: false,
            why_prompted: None,
            reviewed: false,
            known_refusal,
        }
    }
}
