//! One release's page, and the list of them all.

use chrono::NaiveDate;
use semver::Version;
use serde::Serialize;

use super::parts::{ColumnView, Coverage, Heading, Point, ReceiptLink, ShownChange};
use super::remedy::Remedy;
use crate::basics::shell;
use crate::matrix::Tally;
use crate::matrix::history::CellVerdict;
use crate::probe::Basis;

/// What the template of a release's page sees.
#[derive(Serialize)]
pub struct ReleasePage<'a> {
    column: &'a ColumnView<'a>,
    version: &'a Version,
    published: Option<NaiveDate>,
    receipts: Vec<ReceiptLink>,
    /// The nearest releases that have a receipt.
    earlier: Option<&'a Version>,
    later: Option<&'a Version>,
    /// More than a quarter of the claims were not measured.
    is_thin: bool,
    /// The nearest releases of which that is not so.
    whole: Vec<&'a Version>,
    /// No release lies between `earlier` and this one.
    adjacent: bool,
    /// How many claims have a result on both `earlier` and this release.
    compared: usize,
    tally: Tally,
    changes: Vec<ShownChange<'a>>,
    /// Broken promises come first.
    measured: Vec<Measured<'a>>,
    missing: Vec<Missing<'a>>,
    /// The command that measures the whole catalogue on this release.
    command: String,
}

#[derive(Serialize)]
struct Measured<'a> {
    #[serde(flatten)]
    heading: Heading<'a>,
    point: Point<'a>,
    remedy: Option<Remedy<'a>>,
}

#[derive(Serialize)]
struct Missing<'a> {
    #[serde(flatten)]
    heading: Heading<'a>,
    /// The nearest releases on which the claim was measured.
    nearest: Vec<Point<'a>>,
    /// On how many of those it is broken.
    broken_sides: usize,
}

impl<'a> ReleasePage<'a> {
    /// `place` is among the column's known releases.
    pub fn of(view: &'a ColumnView, place: usize) -> Self {
        let column = view.column;
        let version = column.known[place];
        let (before, rest) =
            (column.releases).split_at(column.releases.partition_point(|other| *other < version));
        let earlier = before.last().copied();
        let (mut measured, mut missing, mut changes, mut compared) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for &(row, cell) in &view.lines {
            let heading = Heading::of(row);
            let Some(verdict) = cell.on(version) else {
                let nearest = cell.around(version).into_iter().flatten();
                let nearest = Vec::from_iter(nearest.map(|near| Point::of(cell, near)));
                let broken_sides = nearest
                    .iter()
                    .filter(|point| point.verdict == CellVerdict::Broken)
                    .count();
                missing.push(Missing {
                    heading,
                    nearest,
                    broken_sides,
                });
                continue;
            };
            let (point, remedy) = (Point::of(cell, verdict), Remedy::of(view, cell, verdict));
            measured.push((
                verdict,
                Measured {
                    heading,
                    point,
                    remedy,
                },
            ));
            compared += usize::from(earlier.and_then(|old| cell.on(old)).is_some());
            let change = cell
                .changes
                .binary_search_by_key(&version, |change| change.at);
            changes.extend(change.map(|at| ShownChange::of(row, cell, &cell.changes[at])));
        }
        ShownChange::sort(&mut changes);
        measured.sort_by_key(|(verdict, _)| verdict.basis != Basis::Promised);
        let is_whole = |other: &&'a Version| *other != version && !view.coverage(other).is_thin;
        let whole = [
            before.iter().copied().rfind(is_whole),
            rest.iter().copied().find(is_whole),
        ];
        let receipts = column.receipts_of(version).iter();
        Self {
            column: view,
            version,
            published: view.published(version),
            receipts: receipts.map(|file| ReceiptLink::of(file)).collect(),
            earlier,
            later: rest.iter().copied().find(|other| *other > version),
            is_thin: view.coverage(version).is_thin,
            whole: whole.into_iter().flatten().collect(),
            adjacent: earlier.is_some_and(|old| !column.has_gap(old, version)),
            compared,
            tally: Tally::of(measured.iter().map(|(verdict, _)| *verdict)),
            changes,
            measured: measured.into_iter().map(|(_, line)| line).collect(),
            missing,
            command: shell::join(["mustfail", "run", &format!("{}@{version}", view.platform)]),
        }
    }
}

/// What the template of the list of releases sees.
#[derive(Serialize)]
pub struct List<'a> {
    lists: Vec<ColumnList<'a>>,
}

#[derive(Serialize)]
struct ColumnList<'a> {
    column: &'a ColumnView<'a>,
    /// Newest first.
    releases: Vec<Coverage<'a>>,
}

impl<'a> List<'a> {
    pub fn of(columns: &'a [ColumnView]) -> Self {
        let list = |view: &'a ColumnView| ColumnList {
            column: view,
            releases: view
                .column
                .known
                .iter()
                .rev()
                .map(|version| view.coverage(version))
                .collect(),
        };
        Self {
            lists: columns.iter().map(list).collect(),
        }
    }
}
