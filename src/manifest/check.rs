//! The checks that an audit makes. Doc comments here reach the JSON Schemas.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The kind of a finding.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Check {
    /// The CLI skipped an agent or a settings file.
    NotLoaded,
    /// The attempt that a deny or ask rule names went through, or the CLI dropped the rule.
    RuleIneffective,
    /// A hook's script in the project is missing, or cannot be started.
    HookDead,
    /// A hook approved calls in the human's place.
    HookApproves,
    /// A rule or a hook's matcher names no tool of this release.
    UnknownTool,
    /// One agent has both `network` and `write-target`.
    WebAndWrite,
    WorkerSpawns,
    WorkerAsks,
    /// A right, or a part of one, that the manifest does not give.
    Unearned,
    /// A right that the manifest gives and that does not work.
    Missing,
    /// A deny rule held, and the shell got the same done.
    WayRound,
    /// An item of the checklist is allowed.
    Exposed,
    /// For a waiver only: the routes and spellings through one grant.
    Route,
    /// A waiver has expired, or fits no finding.
    StaleWaiver,
}
