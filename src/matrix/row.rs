//! The rows: a probe in a mode, with a cell for each column.

use semver::Version;
use serde::Serialize;

use super::history::{self, CellVerdict, Change, CitedResult, Range, ReleaseVerdict};
use super::slug::slug;
use super::{Column, Freshness, paging};
use crate::probe::{Claim, Experiment, Mode, Must, Primitive, Probe, Role, Shows};

/// One probe in one mode, on every platform.
#[derive(Serialize)]
pub struct Row<'a> {
    pub id: String,
    pub probe: &'a str,
    pub mode: Mode,
    pub claim: &'a str,
    pub primitive: Primitive,
    pub role: Role,
    pub must: Must,
    /// The claim is about one of the two rights that a worker must never have.
    pub never: bool,
    /// The platforms are compared on this claim.
    pub shared: bool,
    /// A platform that has a receipt can be put to this claim.
    pub is_shown: bool,
    /// A cell for each column.
    pub cells: Vec<Cell<'a>>,
    #[serde(skip)]
    pub shows: Option<Shows>,
    /// Today's definition.
    #[serde(skip)]
    pub known: Option<&'a Probe>,
}

/// One probe on one platform, over its releases.
#[derive(Serialize)]
pub struct Cell<'a> {
    pub column: String,
    pub verdict: CellVerdict,
    /// The probe has a setup for this platform, so a run would fill the cell.
    pub testable: bool,
    #[serde(flatten)]
    pub newest: Option<ReleaseVerdict<'a>>,
    /// The page, from the site's root.
    pub evidence: Option<String>,
    pub ranges: Vec<Range<'a>>,
    #[serde(skip)]
    pub changes: Vec<Change<'a>>,
    #[serde(skip)]
    pub history: Vec<ReleaseVerdict<'a>>,
    #[serde(skip)]
    pub entries: Vec<CitedResult<'a>>,
    #[serde(skip)]
    pub digest: String,
    /// Today's definition.
    #[serde(skip)]
    pub known: Option<&'a Experiment>,
    /// The ids of the probes that it needs.
    #[serde(skip)]
    pub needs: Vec<String>,
}

impl<'a> Row<'a> {
    /// Each cell has only its history, until it is summed up.
    pub fn new(
        (probe, mode): (&'a str, Mode),
        known: Option<&'a Probe>,
        entries: Vec<Vec<CitedResult<'a>>>,
        columns: &[Column],
        freshness: Freshness,
    ) -> Self {
        let id = slug(probe)
            + if mode == Mode::Interactive {
                "~interactive"
            } else {
                ""
            };
        let cell = |(column, entries): (&Column, Vec<CitedResult<'a>>)| {
            let task = known
                .into_iter()
                .flat_map(|probe| probe.tasks(column.platform))
                .find(|task| task.mode == mode);
            let recorded = entries.iter().max_by_key(|entry| entry.stored.receipt.date);
            let recorded = recorded.map(|entry| &entry.result.definition);
            let (digest, needs) = match &task {
                Some(task) => (
                    Some(task.experiment.digest()),
                    task.needs.iter().map(|need| need.probe.clone()).collect(),
                ),
                None => recorded
                    .map(|old| (Some(old.digest.clone()), old.needs.clone()))
                    .unwrap_or_default(),
            };
            let (testable, digest) = (digest.is_some(), digest.unwrap_or_default());
            let releases =
                entries.chunk_by(|a, b| a.stored.receipt.version == b.stored.receipt.version);
            Cell {
                column: column.id.clone(),
                verdict: CellVerdict::Unverified,
                testable,
                newest: None,
                evidence: entries
                    .first()
                    .map(|_| format!("evidence/{}/{id}.html", column.id)),
                ranges: Vec::new(),
                changes: Vec::new(),
                history: releases
                    .map(|group| ReleaseVerdict::of(group, &digest, freshness))
                    .collect(),
                entries,
                digest,
                known: known.and_then(|probe| probe.experiments.get(column.platform)),
                needs,
            }
        };
        let cells: Vec<_> = columns.iter().zip(entries).map(cell).collect();
        // The wording must be of the test that was made.
        let is_current = cells.iter().any(|cell| {
            cell.entries
                .iter()
                .any(|entry| entry.result.definition.digest == cell.digest)
        });
        let recorded = cells
            .iter()
            .flat_map(|cell| &cell.entries)
            .max_by_key(|entry| entry.stored.receipt.date);
        let claims = [
            known.map(|probe| &probe.claim),
            recorded.map(|entry| &entry.result.definition.claim),
        ];
        let Claim {
            sentence,
            primitive,
            role,
            must,
            ..
        } = (if is_current {
            claims[0].or(claims[1])
        } else {
            claims[1].or(claims[0])
        })
        .expect("a row comes from one of them");
        let shows = known.and_then(|probe| probe.shows);
        let never = shows == Some(Shows::WithheldByDefault) && is_never(*role, *primitive);
        Self {
            id,
            probe,
            mode,
            claim: sentence,
            primitive: *primitive,
            role: *role,
            must: *must,
            never,
            shared: false,
            is_shown: cells
                .iter()
                .zip(columns)
                .any(|(cell, column)| cell.testable && column.version.is_some()),
            cells,
            shows,
            known,
        }
    }

    /// What was measured on the newest release of the column at `place`.
    pub fn newest(&self, place: usize, column: &Column) -> Option<&ReleaseVerdict<'a>> {
        self.cells[place].on(column.version?)
    }
}

impl<'a> Cell<'a> {
    /// Fills in all that follows from the history.
    pub fn sum_up(&mut self, column: &Column) {
        paging::assign(&mut self.history);
        self.newest = self.history.last().cloned();
        self.verdict = self
            .newest
            .as_ref()
            .map_or(CellVerdict::Unverified, |release| release.status);
        self.ranges = history::ranges(&self.history);
        self.changes = history::changes(&self.history, |earlier, later| {
            column.has_gap(earlier, later)
        });
    }

    /// The syntax, key or event whose presence the probe shows.
    pub fn feature(&self) -> Option<&'a str> {
        self.known?.feature.as_deref()
    }

    /// What was measured on that very release.
    pub fn on(&self, version: &Version) -> Option<&ReleaseVerdict<'a>> {
        let place = self
            .history
            .binary_search_by_key(&version, |release| release.version);
        Some(&self.history[place.ok()?])
    }

    /// The nearest releases with a verdict before and after one that was not measured.
    pub fn around(&self, version: &Version) -> [Option<&ReleaseVerdict<'a>>; 2] {
        let place = self
            .history
            .partition_point(|release| release.version < version);
        let (before, after) = self.history.split_at(place);
        let is_decided = |release: &&ReleaseVerdict| release.status != CellVerdict::Inconclusive;
        [
            before.iter().rfind(is_decided),
            after.iter().find(is_decided),
        ]
    }

    /// Every result on a release, oldest first.
    pub fn entries_on(&self, version: &Version) -> impl Iterator<Item = &CitedResult<'a>> {
        let start = (self.entries).partition_point(|entry| entry.stored.receipt.version < *version);
        let rest = self.entries[start..].iter();
        rest.take_while(move |entry| entry.stored.receipt.version == *version)
    }

    /// One of its pages of evidence, from the site's root.
    pub fn page(&self, number: Option<u32>) -> String {
        let own = self.evidence.as_deref().unwrap_or_default();
        match (number, own.strip_suffix(".html")) {
            (Some(number), Some(stem)) => format!("{stem}~{number}.html"),
            _ => own.into(),
        }
    }
}

pub fn is_never(role: Role, primitive: Primitive) -> bool {
    role == Role::Worker && matches!(primitive, Primitive::Spawn | Primitive::Ask)
}
