//! From cases to trials. Everything here is a pure function.

mod batch;
mod builder;
pub mod catcher;
mod files;
mod in_turn;
mod launch;
mod stand_in;

pub use batch::{Batching, batches, joining_controls};
pub use builder::{MAIN, PlannedCase, PlannedStep};
pub use launch::TrialPlanner;

use crate::platform::Platform;
use crate::probe::{Action, Actor, Case, Effect, Human, Reviewer, Setup, Step};

/// A launch with nothing restricted, which shows the tools that a release has.
pub fn survey(platform: &dyn Platform) -> Case {
    let setup = Setup {
        human: platform.needs_human_for_tools().then_some(Human::Refuses),
        ..platform.unrestricted()
    };
    let (action, effect) = (Action::Idle, Effect::Request);
    Case::new(setup, Actor::Main, Step { action, effect })
}

/// A launch that shows whether a release can be put in the mode where a model reviews calls.
pub fn review_survey(platform: &dyn Platform) -> Option<Case> {
    let mut case = survey(platform);
    case.setup.args.extend(
        platform
            .reviewed_mode()?
            .flags
            .iter()
            .map(|&flag| flag.into()),
    );
    case.setup.reviewer = Some(Reviewer::Approves);
    Some(case)
}
