//! What each case of a run has come to so far.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Scrubber, accounts, wants};
use crate::judge::{self, Observation, Outcome};
use crate::platform::Platform;
use crate::probe::{Actor, Case, Doubt, Reason};
use crate::receipt::Account;
use crate::script::{MAIN, PlannedCase};
use crate::trial::report::HookResult;
use crate::trial::status::Status;
use crate::trial::want::Want;
use crate::trial::{Injected, Log};

/// What one case came to.
pub struct ObservedCase {
    pub observation: Observation,
    /// Absent if there was no launch.
    pub account: Option<Account>,
    /// The main agent's model.
    pub model: Option<String>,
    pub status: Arc<Status>,
    /// The ids of the attempt's calls in `status`.
    pub calls: Vec<String>,
}

impl ObservedCase {
    pub fn not_launched(doubt: Doubt) -> Self {
        Self {
            observation: Observation::bare(Outcome::Unclear(doubt)),
            account: None,
            model: None,
            status: Arc::default(),
            calls: Vec::new(),
        }
    }

    pub(super) fn may_have_had_effect(&self) -> bool {
        self.account
            .iter()
            .any(|account| account.step.seen.is_some())
            || self.observation.outcome.reason() == Some(Reason::EffectTooEarly)
    }

    /// Whether its launch said that a model approves calls.
    pub(super) fn model_decides(&self, platform: &dyn Platform) -> bool {
        let modes = self.status.loaded.as_ref().zip(platform.reviewed_mode());
        modes.is_some_and(|(loaded, reviewed)| loaded.mode == reviewed.name)
    }

    /// Each case of one trial, with nothing of this machine left in what the CLI said.
    pub fn all(
        cases: &[PlannedCase],
        log: &Log,
        platform: &dyn Platform,
        scrubber: &Scrubber,
    ) -> Vec<Self> {
        let examine = |want: &Want| wants::examine(want, &scrubber.paths);
        let mut status = Status::of(log, &examine);
        for result in status.hooks.iter_mut().flat_map(|runs| &mut runs.results) {
            if let HookResult::Fault(cause) | HookResult::Lacks { cause, .. } = result {
                *cause = scrubber.said(cause);
            }
        }
        let status = Arc::new(status);
        let observed = |case: &PlannedCase| {
            let mut observation = judge::observe(case, log, &status, platform, &examine);
            if let Outcome::Unclear(doubt) = &mut observation.outcome {
                doubt.detail = scrubber.said(&doubt.detail);
            }
            observation.why_prompted = observation.why_prompted.map(|why| scrubber.said(&why));
            Self {
                observation,
                account: Some(accounts::of_case(case, log, scrubber)),
                model: log.model_of(MAIN).map(|model| scrubber.said(model)),
                status: status.clone(),
                calls: case
                    .attempt
                    .calls
                    .iter()
                    .map(|call| call.id.clone())
                    .collect(),
            }
        };
        cases.iter().map(observed).collect()
    }
}

/// All that the trials on one release have shown so far.
#[derive(Default)]
pub struct Observations {
    pub cases: HashMap<Case, ObservedCase>,
    pub injected: Injected,
    /// The agent and the reports of a launch in which a project's hook hung. It would hang the rest too, so they are not made.
    pub hung: Option<(Actor, Arc<Status>)>,
}

impl Observations {
    /// Panics for a case that was not observed.
    pub fn of(&self, case: &Case) -> &ObservedCase {
        &self.cases[case]
    }

    /// Whether a case was observed, and with this result.
    pub(super) fn is(&self, case: &Case, test: fn(&Observation) -> bool) -> bool {
        self.cases
            .get(case)
            .is_some_and(|observed| test(&observed.observation))
    }
}
