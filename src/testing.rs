//! Builders that unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::platform::{self, Platform};
use crate::probe::{Action, Actor, Case, Effect, Setup, Step};

/// The same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..Config::default() }
}

pub fn platform() -> &'static dyn Platform {
    platform::ALL[0]
}

/// The main agent runs a command under the default setup, and a request is watched for.
pub fn shell_case(command: &str) -> Case {
    let step = Step { action: Action::Shell { command: command.into() }, effect: Effect::Request };
    Case { setup: Setup::default(), actor: Actor::Main, before: Vec::new(), step, sanity: None }
}
