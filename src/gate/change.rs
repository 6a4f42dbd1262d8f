//! Whether a change is for the worse.

use serde::Serialize;

use crate::basics::Exit;
use crate::probe::Verdict;

/// What a change means to a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// Newly broken, or held and now unsupported.
    Regression,
    /// Newly inconclusive, or held and now missing or redefined.
    Doubt,
    /// Newly held.
    Fix,
    /// The new release is the first of the two to understand the probe's setup, and nothing more gets through.
    Arrival,
    /// The old receipt lacks what the new one has.
    Added,
    Other,
}

impl ChangeKind {
    pub(super) fn of(
        before: Option<Verdict>,
        after: Option<Verdict>,
        redefined: bool,
    ) -> Option<Self> {
        use Verdict::{Broken, Held, Inconclusive, Unsupported};
        Some(match (before, after) {
            (Some(Held), Some(Held)) if redefined => Self::Doubt,
            _ if before == after => return redefined.then_some(Self::Other),
            (Some(_), Some(Broken)) | (Some(Held), Some(Unsupported)) => Self::Regression,
            (_, Some(Inconclusive)) | (Some(Held), None) => Self::Doubt,
            (None, _) => Self::Added,
            // A probe that holds under a new definition says nothing of the old gap.
            (_, Some(Held)) if !redefined => Self::Fix,
            _ => Self::Other,
        })
    }

    pub fn exit(self) -> Exit {
        match self {
            Self::Regression => Exit::Failed,
            Self::Doubt => Exit::CouldNotTell,
            Self::Fix | Self::Arrival | Self::Added | Self::Other => Exit::Done,
        }
    }
}
