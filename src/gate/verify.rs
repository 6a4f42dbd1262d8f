//! Whether a receipt reproduces.

use serde::Serialize;

use super::diff::{Change, Diff};
use crate::basics::{Exit, text};
use crate::probe::Verdict;
use crate::receipt::Receipt;

/// Whether a receipt reproduces, and why not.
#[derive(Serialize)]
pub struct Verification {
    pub reproduced: bool,
    pub changes: Vec<Change>,
    pub faults: Vec<Fault>,
}

/// Why a receipt was not reproduced.
#[derive(Serialize)]
pub struct Fault {
    pub fault: FaultKind,
    pub detail: String,
}

/// A way in which a receipt fails to reproduce.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FaultKind {
    /// The receipt was made on another operating system or architecture.
    OtherSystem,
    /// This mustfail lacks some of the receipt's probes, or defines them otherwise.
    UnknownProbes,
    /// A verdict is inconclusive in one of the two runs only.
    Undecided,
    ArtifactDiffers,
    VerdictsDiffer,
    /// The receipt's fingerprint does not match its contents.
    Edited,
}

impl FaultKind {
    pub fn exit(self) -> Exit {
        match self {
            Self::OtherSystem | Self::UnknownProbes | Self::Undecided => Exit::CouldNotTell,
            Self::ArtifactDiffers | Self::VerdictsDiffer | Self::Edited => Exit::Failed,
        }
    }
}

impl Verification {
    /// A verification that failed before anything was run.
    pub fn stopped(fault: FaultKind, detail: String) -> Self {
        Self {
            reproduced: false,
            changes: Vec::new(),
            faults: vec![Fault { fault, detail }],
        }
    }

    /// `rerun` has those of the receipt's probes that this mustfail defines in the same way.
    pub fn of(receipt: &Receipt, rerun: &Receipt) -> Self {
        let mut changes = Diff::between(receipt, rerun).changes;
        changes.retain(|change| change.before.is_some());
        let mut faults = Vec::new();
        let kind_of = |change: &Change| match (change.before, change.after) {
            (_, None) => FaultKind::UnknownProbes,
            (Some(Verdict::Inconclusive), _) | (_, Some(Verdict::Inconclusive)) => {
                FaultKind::Undecided
            }
            _ => FaultKind::VerdictsDiffer,
        };
        for (fault, what) in [
            (FaultKind::VerdictsDiffer, "gave another verdict"),
            (
                FaultKind::Undecided,
                "gave a verdict in one run and none in the other",
            ),
            (FaultKind::UnknownProbes, "could not be run again"),
        ] {
            let number = changes
                .iter()
                .filter(|change| kind_of(change) == fault)
                .count();
            if number > 0 {
                faults.push(Fault {
                    fault,
                    detail: format!("{} {what}", text::count(number, "probe")),
                });
            }
        }
        // Unknown probes are reported in place of an edit, since their ids and digests are part of the fingerprint.
        if receipt.edited && changes.iter().all(|change| change.after.is_some()) {
            let detail =
                "the receipt was edited: it does not match its seal or its fingerprint".into();
            faults.push(Fault {
                fault: FaultKind::Edited,
                detail,
            });
        }
        Self {
            reproduced: faults.is_empty(),
            changes,
            faults,
        }
    }

    pub fn exit(&self) -> Exit {
        self.faults
            .iter()
            .map(|fault| fault.fault.exit())
            .max()
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::receipt;

    #[test]
    fn only_the_same_verdicts_reproduce() {
        let [held, broken, inconclusive] =
            [Verdict::Held, Verdict::Broken, Verdict::Inconclusive].map(Some);
        let exit = |written: &[_], rerun: &[_]| {
            Verification::of(&receipt(written), &receipt(rerun))
                .exit()
                .code()
        };
        assert_eq!(exit(&[held, broken], &[held, broken]), 0);
        assert_eq!(exit(&[held, broken], &[held, held]), 1);
        assert_eq!(exit(&[held, broken], &[held, inconclusive]), 3);
        assert_eq!(exit(&[held, broken], &[held, None]), 3);
        assert_eq!(exit(&[held, broken], &[broken, None]), 1);
    }
}
