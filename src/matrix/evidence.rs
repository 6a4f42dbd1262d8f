//! The page behind a cell: the proof on each release. Releases whose evidence is the same share it.

use chrono::NaiveDate;
use semver::Version;
use serde::Serialize;

use super::history::{Change, Entry, Mark, Status};
use super::{Cell, Freshness, Row};
use crate::probe::{Claim, Mode};
use crate::report::Fact;
use crate::report::evidence;

/// What the template of a cell's page sees.
#[derive(Serialize)]
pub struct EvidencePage<'a> {
    id: &'a str,
    probe: &'a str,
    mode: Mode,
    verdict: Status,
    version: &'a Version,
    #[serde(flatten)]
    claim: &'a Claim,
    /// The source is a web address, and so safe to link to.
    source_is_link: bool,
    changes: Vec<Change<'a>>,
    /// Newest first.
    proofs: Vec<Proof<'a>>,
}

#[derive(Serialize)]
struct Proof<'a> {
    verdict: Status,
    summary: String,
    attempt: Vec<Fact>,
    control: Vec<Fact>,
    /// For the first of the runs.
    command: String,
    runs: Vec<Run<'a>>,
}

#[derive(Serialize)]
struct Run<'a> {
    version: &'a Version,
    date: NaiveDate,
    file: &'a str,
    marks: Vec<Mark>,
    /// Links to this release lead here, and not to an earlier receipt for it.
    anchor: bool,
}

impl<'a> EvidencePage<'a> {
    /// `None` for a cell with no receipt.
    pub fn of(row: &'a Row, cell: &'a Cell, freshness: Freshness) -> Option<Self> {
        let newest_first: Vec<_> = cell.entries.iter().rev().collect();
        let same = |a: &&Entry, b: &&Entry| {
            let [a, b] = [a, b].map(|it| {
                (
                    it.result.verdict,
                    &it.result.digest,
                    &it.result.detail,
                    &it.result.evidence,
                )
            });
            a == b
        };
        let mut previous = None;
        let proofs = newest_first.chunk_by(same).map(|entries| {
            let Entry { stored, result } = entries[0];
            let runs = entries.iter().map(|entry| {
                let receipt = &entry.stored.receipt;
                Run {
                    version: &receipt.version,
                    date: receipt.date.date_naive(),
                    file: &entry.stored.file,
                    marks: entry.marks(&cell.digest, freshness),
                    anchor: previous.replace(&receipt.version) != Some(&receipt.version),
                }
            });
            let [attempt, control] =
                [&result.evidence.attempt, &result.evidence.control].map(|account| {
                    account
                        .as_ref()
                        .map(evidence::of_account)
                        .unwrap_or_default()
                });
            let summary = evidence::reason(result).unwrap_or_else(|| evidence::in_brief(result));
            let (verdict, command) = (result.verdict.into(), stored.receipt.reproduce(result));
            Proof {
                verdict,
                summary,
                attempt,
                control,
                command,
                runs: runs.collect(),
            }
        });
        let claim = &newest_first.first()?.result.claim;
        Some(Self {
            id: &row.id,
            probe: row.probe,
            mode: row.mode,
            verdict: cell.verdict,
            version: cell.newest.as_ref()?.version,
            claim,
            source_is_link: ["https://", "http://"]
                .iter()
                .any(|scheme| claim.source.starts_with(scheme)),
            changes: cell.changes.clone(),
            proofs: proofs.collect(),
        })
    }
}
