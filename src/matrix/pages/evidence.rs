//! The page behind a cell. It shows one release at a time, and releases whose evidence is the same share it.

use std::collections::{BTreeSet, HashMap};

use chrono::NaiveDate;
use semver::Version;
use serde::Serialize;
use serde_json::Value;

use super::parts::{ColumnView, Heading, Point, ReceiptLink, ShownChange};
use super::remedy::{Caveat, Remedy};
use crate::basics::Result;
use crate::matrix::history::{CellVerdict, CitedResult, ReleaseVerdict};
use crate::matrix::marks::Marks;
use crate::matrix::proofs::Proofs;
use crate::matrix::{Cell, Row};
use crate::probe::Verdict;
use crate::receipt::Catalogue;

/// What the template of a cell's page sees.
#[derive(Serialize)]
pub struct EvidencePage<'a> {
    column: &'a ColumnView<'a>,
    #[serde(flatten)]
    heading: Heading<'a>,
    source: &'a str,
    /// The source is a web address, and so safe to link to.
    source_is_link: bool,
    /// The releases, grouped by their evidence. The newest is first in the first section.
    sections: Vec<Section<'a>>,
    /// On the cell's own page: every release, newest first, in runs of one verdict.
    history: Vec<Vec<Listed<'a>>>,
    /// On the cell's own page: each change, newest first.
    changes: Vec<ShownChange<'a>>,
    feature: Option<&'a str>,
    /// The programs that the probe needs.
    programs: BTreeSet<&'a str>,
    /// The probe's file is in mustfail's repository.
    is_built_in: bool,
}

#[derive(Serialize)]
struct Section<'a> {
    releases: Vec<Release<'a>>,
    /// The evidence: one proof, or two in a conflict.
    proofs: Vec<Value>,
}

#[derive(Serialize)]
struct Release<'a> {
    point: Point<'a>,
    published: Option<NaiveDate>,
    remedy: Option<Remedy<'a>>,
    /// Where the probe holds: what a visitor who copies its setup must know.
    caveats: Vec<Caveat<'a>>,
    unmet_need: Option<UnmetNeed<'a>>,
    command: String,
    receipts: Vec<Run>,
}

#[derive(Serialize)]
struct UnmetNeed<'a> {
    probe: &'a str,
    feature: Option<&'a str>,
    point: Point<'a>,
}

#[derive(Serialize)]
struct Run {
    receipt: ReceiptLink,
    verdict: Verdict,
    marks: Marks,
}

#[derive(Serialize)]
struct Listed<'a> {
    verdict: CellVerdict,
    version: &'a Version,
    /// The number of the page that has the release's evidence, if that is another page.
    page: Option<u32>,
}

impl<'a> EvidencePage<'a> {
    /// `releases` are those of one page, oldest first.
    pub fn of(
        column: &'a ColumnView,
        row: &'a Row,
        cell: &'a Cell,
        releases: &'a [ReleaseVerdict],
        proofs: &Proofs,
    ) -> Result<Self> {
        let (mut sections, mut places) = (Vec::new(), HashMap::new());
        for verdict in releases.iter().rev() {
            let ids = verdict.proofs();
            let place = *places.entry(ids.clone()).or_insert(sections.len());
            if place == sections.len() {
                sections.push(Section {
                    releases: Vec::new(),
                    proofs: ids
                        .iter()
                        .map(|id| proofs.get(*id))
                        .collect::<Result<_>>()?,
                });
            }
            sections[place]
                .releases
                .push(Release::of(column, cell, verdict));
        }
        let newest = &releases[releases.len() - 1];
        let listed = |release: &'a ReleaseVerdict| Listed {
            verdict: release.status,
            version: release.version,
            page: release.page,
        };
        let all = if newest.page.is_none() {
            &cell.history[..]
        } else {
            &[]
        };
        let runs = all.chunk_by(|a, b| a.status == b.status).rev();
        let changes = cell.changes.iter().rev().filter(|_| newest.page.is_none());
        let source = &newest.best.result.definition.claim.source;
        Ok(Self {
            column,
            heading: Heading::of(row),
            source,
            source_is_link: ["https://", "http://"]
                .iter()
                .any(|scheme| source.starts_with(scheme)),
            sections,
            changes: changes
                .map(|change| ShownChange::of(row, cell, change))
                .collect(),
            feature: cell.feature(),
            programs: cell
                .known
                .into_iter()
                .flat_map(|test| test.programs())
                .collect(),
            is_built_in: cell.known.is_some()
                && newest.best.stored.receipt.catalogue == Catalogue::BuiltIn,
            history: runs
                .map(|run| run.iter().rev().map(listed).collect())
                .collect(),
        })
    }
}

impl<'a> Release<'a> {
    fn of(column: &'a ColumnView, cell: &'a Cell, verdict: &'a ReleaseVerdict) -> Self {
        let run = |entry: &CitedResult| Run {
            receipt: ReceiptLink::of(entry.stored),
            verdict: entry.result.verdict,
            marks: entry.marks(&cell.digest, column.freshness),
        };
        let mode = verdict.best.result.definition.mode;
        let unmet_need = |probe| {
            let need = column.cell_of(probe, mode)?;
            Some(UnmetNeed {
                probe,
                feature: need.feature(),
                point: Point::of(need, need.on(verdict.version)?),
            })
        };
        let is_held = verdict.status == CellVerdict::Held;
        Self {
            point: Point::of(cell, verdict),
            unmet_need: verdict.unmet_need.and_then(unmet_need),
            caveats: Caveat::all(column, cell, verdict)
                .filter(|_| is_held)
                .collect(),
            published: column.published(verdict.version),
            remedy: Remedy::of(column, cell, verdict),
            command: verdict.best.stored.reproduce(verdict.best.result),
            receipts: cell.entries_on(verdict.version).map(run).collect(),
        }
    }
}
