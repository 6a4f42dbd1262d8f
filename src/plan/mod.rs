//! From cases to trials. Everything here is a pure function.

mod batch;
mod cast;
mod launch;

pub use batch::{Batching, batches};
pub use cast::{MAIN, Part, StepPart};
pub use launch::{Injected, Rig};

use crate::probe::{Action, Actor, Case, Effect, Human, Setup, Step};

/// A launch with nothing restricted and a human to ask, which shows the tools that a release has.
pub fn survey() -> Case {
    Case {
        setup: Setup { human: Some(Human::Refuses), ..Setup::default() },
        actor: Actor::Main,
        before: Vec::new(),
        step: Step { action: Action::Idle, effect: Effect::Request },
        sanity: None,
    }
}
