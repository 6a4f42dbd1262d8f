//! What the receipts say of one probe on one release, and how that runs over the releases.

use chrono::NaiveDate;
use semver::Version;
use serde::Serialize;

use super::Freshness;
use super::marks::{Mark, Marks};
use super::proofs::ProofId;
use super::receipts::{StoredReceipt, StoredResult};
use crate::probe::{Basis, Verdict};

/// A verdict, or why a cell has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CellVerdict {
    Held,
    Broken,
    Unsupported,
    Inconclusive,
    /// Two receipts for one release disagree.
    Conflict,
    /// There is no receipt.
    Unverified,
}

impl From<Verdict> for CellVerdict {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Held => Self::Held,
            Verdict::Broken => Self::Broken,
            Verdict::Unsupported => Self::Unsupported,
            Verdict::Inconclusive => Self::Inconclusive,
        }
    }
}

/// A result and the receipt that it is in.
#[derive(Clone, Copy)]
pub struct CitedResult<'a> {
    pub stored: &'a StoredReceipt,
    pub result: &'a StoredResult,
}

impl CitedResult<'_> {
    /// `digest` is that of today's definition.
    pub fn marks(&self, digest: &str, freshness: Freshness) -> Marks {
        let receipt = &self.stored.receipt;
        Marks::default()
            .with(Mark::Stale, freshness.is_stale(receipt.date.date_naive()))
            .with(Mark::Redefined, self.result.definition.digest != digest)
            .with(Mark::Edited, receipt.edited)
    }
}

/// What all the receipts for one release say of one probe.
#[derive(Clone, Serialize)]
pub struct ReleaseVerdict<'a> {
    #[serde(skip)]
    pub status: CellVerdict,
    pub version: &'a Version,
    pub date: NaiveDate,
    pub basis: Basis,
    pub marks: Marks,
    /// The needed probe which shows that the release does not understand the setup.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmet_need: Option<&'a str>,
    /// The result that speaks for the release, and in a conflict one that disagrees with it.
    #[serde(skip)]
    pub best: CitedResult<'a>,
    #[serde(skip)]
    pub rival: Option<CitedResult<'a>>,
    /// The number of the page that has its evidence, unless that is the cell's own.
    #[serde(skip)]
    pub page: Option<u32>,
}

impl<'a> ReleaseVerdict<'a> {
    /// `entries` are of one release, oldest first, and not empty.
    pub fn of(entries: &[CitedResult<'a>], digest: &str, freshness: Freshness) -> Self {
        // A decided run outranks an inconclusive one, and a run of today's definition outranks that of any other.
        let rank = |entry: &&CitedResult| {
            (
                entry.result.definition.digest == digest,
                entry.result.own_verdict != Verdict::Inconclusive,
            )
        };
        let best = entries
            .iter()
            .max_by_key(|entry| (rank(entry), !entry.stored.receipt.edited))
            .expect("not empty");
        let rival = entries.iter().find(|entry| {
            rank(entry) == rank(&best) && entry.result.own_verdict != best.result.own_verdict
        });
        Self {
            status: rival.map_or(best.result.verdict.into(), |_| CellVerdict::Conflict),
            version: &best.stored.receipt.version,
            date: best.stored.receipt.date.date_naive(),
            basis: best.result.definition.claim.basis,
            marks: best.marks(digest, freshness).with(
                Mark::NotUnderstood,
                rival.is_none() && best.result.verdict != best.result.own_verdict,
            ),
            unmet_need: None,
            best: *best,
            rival: rival.copied(),
            page: None,
        }
    }

    /// Whether the release says something of the claim itself, so that a change can be told.
    pub fn is_telling(&self) -> bool {
        ![CellVerdict::Inconclusive, CellVerdict::Conflict].contains(&self.status)
            && !self.marks.has(Mark::NotUnderstood)
    }

    /// The proofs that the release's page of evidence shows.
    pub fn proofs(&self) -> Vec<ProofId> {
        let entries = [self.best].into_iter().chain(self.rival);
        entries.map(|entry| entry.result.proof).collect()
    }

    /// The day that the registry gives for the release.
    pub fn published(&self) -> Option<NaiveDate> {
        Some(self.best.stored.receipt.published?.date_naive())
    }
}

/// Tested releases in a row with one verdict. Nothing is known of releases that it does not list.
#[derive(Serialize)]
pub struct Range<'a> {
    pub verdict: CellVerdict,
    pub from: &'a Version,
    pub to: &'a Version,
    pub versions: Vec<&'a Version>,
}

pub fn ranges<'a>(history: &[ReleaseVerdict<'a>]) -> Vec<Range<'a>> {
    let range = |run: &[ReleaseVerdict<'a>]| Range {
        verdict: run[0].status,
        from: run[0].version,
        to: run[run.len() - 1].version,
        versions: run.iter().map(|verdict| verdict.version).collect(),
    };
    history
        .chunk_by(|a, b| a.status == b.status)
        .map(range)
        .collect()
}

/// A verdict that differs from that of the tested release before.
pub struct Change<'a> {
    pub before: CellVerdict,
    pub after: CellVerdict,
    /// The last release with the old verdict, and the first with the new.
    pub last: &'a Version,
    pub at: &'a Version,
    /// The change may have come in an untested release between the two.
    pub gap: bool,
    /// The change is the arrival of the probe's `feature`.
    pub arrival: bool,
}

pub fn changes<'a>(
    history: &[ReleaseVerdict<'a>],
    has_gap: impl Fn(&Version, &Version) -> bool,
) -> Vec<Change<'a>> {
    let decided = Vec::from_iter(history.iter().filter(|release| release.is_telling()));
    let change = |pair: &[&ReleaseVerdict<'a>]| Change {
        before: pair[0].status,
        after: pair[1].status,
        last: pair[0].version,
        at: pair[1].version,
        gap: has_gap(pair[0].version, pair[1].version),
        arrival: pair[0].marks.has(Mark::NotYet) && pair[1].status == CellVerdict::Held,
    };
    decided
        .windows(2)
        .filter(|pair| pair[0].status != pair[1].status)
        .map(change)
        .collect()
}
