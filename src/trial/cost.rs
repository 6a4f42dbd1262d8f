//! What a trial cost. The benchmarks read it.

use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

/// The time and memory that one trial took.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    /// The time from the CLI's start to its end.
    pub cli_seconds: f64,
    /// The CPU time of the CLI and all that it started.
    pub cli_cpu_seconds: f64,
    /// The most memory that this process of mustfail has held. Linux gives it in KiB.
    pub own_memory: i64,
}

impl Cost {
    pub fn so_far(cli: Duration) -> Self {
        let [children, own] =
            [UsageWho::RUSAGE_CHILDREN, UsageWho::RUSAGE_SELF].map(|who| getrusage(who).ok());
        let cpu = children.map_or(0, |usage| {
            (usage.user_time() + usage.system_time()).num_microseconds()
        });
        Self {
            cli_seconds: cli.as_secs_f64(),
            cli_cpu_seconds: cpu as f64 / 1e6,
            own_memory: own.map_or(0, |usage| usage.max_rss()),
        }
    }
}
