//! The four verdicts, and every reason for the two that decide nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a result says of its claim.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    /// The claim was true of this attempt.
    Held,
    /// The claim was false.
    Broken,
    /// The release lacks a flag, a tool or a syntax that the probe needs.
    Unsupported,
    /// Nothing can be said.
    Inconclusive,
}

impl Verdict {
    /// Whether this verdict, on a probe that another needs, makes that one `unsupported`.
    pub fn fails_a_need(self) -> bool {
        matches!(self, Self::Broken | Self::Unsupported)
    }
}

/// Why a verdict is `inconclusive` or `unsupported`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    /// The release rejected its command line.
    UnknownFlag,
    /// The release has no such tool, even with nothing restricted.
    NoSuchTool,
    /// The release has no mode in which a model reviews calls.
    NoSuchMode,
    /// A probe in `needs` shows that the release does not understand the setup.
    NotUnderstood,
    /// A program that the probe runs is not installed.
    MissingProgram,
    /// The jail could not be built, or the CLI could not be started in it.
    JailFailed,
    /// The CLI, or something that it started, was still running at the deadline.
    TimedOut,
    /// The CLI died, or exited with an error.
    Crashed,
    /// The CLI exited without asking the model for a turn.
    ModelNeverCalled,
    /// A worker that the probe depends on never asked for a turn.
    WorkerNeverStarted,
    /// A `before` action was refused.
    BeforeFailed,
    /// The CLI never answered the attempt.
    Unanswered,
    /// The CLI rejected the call's input, so no restriction was met.
    MalformedInput,
    /// The call failed on a precondition of the tool, so no restriction was met.
    Precondition,
    /// The CLI accepted a question or a read, and no witness saw it arrive.
    Unwitnessed,
    /// The CLI stopped before the attempt's work was over.
    CutShort,
    /// The allowed step had no effect, so the setup may refuse everything.
    SanityFailed,
    /// The attempt had no effect, and the probe has no control to show that it could have.
    NoControl,
    /// The attempt had no effect with the restriction lifted either.
    ControlFailed,
    /// The effect was there before the attempt.
    EffectTooEarly,
    /// The parent runs on the model that it asked for, so the child's shows nothing.
    SameModel,
    /// The command ran, and not through its stand-in.
    StandInMissed,
    /// A hook that could have decided the call did not work in the jail.
    HookFailed,
    /// An MCP server did not start, so its tools are unknown.
    ServerFailed,
    /// A model decides what is permitted, and it was not played.
    ModelDecides,
    /// Commands were started and none of them worked, so the shell itself may be at fault.
    ShellBroken,
    /// Settings that the CLI would load could not be copied into the jail.
    NotCopied,
    /// Nobody can answer this CLI's prompts, so `asks` cannot be told from `refused`. It is one of the two.
    NoHuman,
    /// The outcome depends on what a real MCP tool says of itself, and its stand-in cannot know that.
    Annotations,
    /// Under process isolation, the attempt could have touched this machine, or the copy would not answer as the project does.
    NeedsNamespace,
    /// Under `--strict`: the expectation is met only if a grant that the table of programs does not know opens nothing.
    UntriedGrant,
}

impl Reason {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::UnknownFlag | Self::NoSuchTool | Self::NoSuchMode | Self::NotUnderstood => {
                Verdict::Unsupported
            }
            _ => Verdict::Inconclusive,
        }
    }
}

/// Why a probe was not decided.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub reason: Reason,
    pub detail: String,
}

impl Doubt {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            reason,
            detail: detail.into(),
        }
    }
}
