//! One platform's claims over its releases, for the timeline and for comparing two releases.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use semver::Version;
use serde::Serialize;

use super::parts::{ColumnView, Coverage, Heading, Point};
use super::search;
use super::strip::Legend;
use crate::matrix::history::ReleaseVerdict;
use crate::matrix::marks::Mark;
use crate::matrix::{Cell, Row};
use crate::probe::{Basis, Primitive, Role};

/// How many bars a page has room for. Past that, each line's oldest are left to its page of evidence.
const BARS: usize = 1500;
const LABELS: usize = 5;

/// What the templates of a platform's page and of its comparison see.
#[derive(Serialize)]
pub struct Timeline<'a> {
    column: &'a ColumnView<'a>,
    /// Every known release, oldest first. A line's strip has a letter for each.
    releases: Vec<Release<'a>>,
    legend: Legend,
    /// The width of the axis, in slots.
    width: usize,
    labels: Vec<Label<'a>>,
    /// The claims' lines. Those that changed come first, the latest change foremost.
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Release<'a> {
    #[serde(flatten)]
    coverage: Coverage<'a>,
    /// The release's place on the axis. None before the first release that was measured.
    slot: Option<usize>,
}

#[derive(Serialize)]
struct Label<'a> {
    version: &'a Version,
    published: Option<NaiveDate>,
    slot: usize,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    heading: Heading<'a>,
    primitive: Primitive,
    role: Role,
    basis: Basis,
    words: String,
    evidence: String,
    strip: String,
    /// The verdict on the column's newest release.
    newest: Option<Point<'a>>,
    changes: usize,
    /// One of its receipts was edited.
    has_edited: bool,
    bars: Vec<Bar<'a>>,
    /// How many slots the bars that were left out would reach over.
    left_out: usize,
    /// The lengths of the stretches of the axis that were not measured and that were, by turns.
    dashes: String,
}

/// Measured releases in a row with one verdict.
#[derive(Serialize)]
struct Bar<'a> {
    first: Point<'a>,
    published: Option<NaiveDate>,
    last: &'a Version,
    slot: usize,
    width: usize,
}

/// A slot for each release from the first that was measured, and a blank one wherever more may lie between two.
struct Axis<'a> {
    slots: BTreeMap<&'a Version, usize>,
    width: usize,
}

impl<'a> Timeline<'a> {
    pub fn of(view: &'a ColumnView) -> Self {
        let (column, axis, mut legend) = (view.column, Axis::of(view), Legend::default());
        let mut measured = view.lines.clone();
        measured.sort_by_key(|(_, cell)| {
            std::cmp::Reverse(cell.changes.last().map(|change| change.at))
        });
        let most_bars = most_bars(&Vec::from_iter(
            measured.iter().map(|(_, cell)| cell.ranges.len()),
        ));
        let line = |&(row, cell): &(&'a Row, &'a Cell)| {
            let runs = Vec::from_iter(cell.history.chunk_by(|a, b| a.status == b.status));
            let (left_out, shown) = runs.split_at(runs.len().saturating_sub(most_bars));
            let bars = Vec::from_iter(shown.iter().map(|run| axis.bar(cell, run)));
            // Both lists are in order.
            let mut history = cell.history.iter().peekable();
            let on = |&version: &&Version| history.next_if(|next| next.version == version);
            Line {
                heading: Heading::of(row),
                primitive: row.primitive,
                role: row.role,
                basis: cell
                    .newest
                    .as_ref()
                    .map(|release| release.basis)
                    .or(cell.known.map(|test| test.claim.basis))
                    .unwrap_or_default(),
                words: search::words(row, Some(view.platform)),
                evidence: cell.page(None),
                strip: legend.strip(column.known.iter().map(on)),
                newest: column
                    .version
                    .and_then(|version| cell.on(version))
                    .map(|verdict| Point::of(cell, verdict)),
                changes: cell.changes.len(),
                has_edited: cell
                    .history
                    .iter()
                    .any(|release| release.marks.has(Mark::Edited)),
                left_out: left_out.first().map_or(0, |_| bars[0].slot),
                bars,
                dashes: axis.dashes(&cell.history),
            }
        };
        let lines = measured.iter().map(line).collect();
        let release = |&version: &&'a Version| Release {
            coverage: view.coverage(version),
            slot: axis.slots.get(version).copied(),
        };
        Self {
            column: view,
            releases: column.known.iter().map(release).collect(),
            legend,
            width: axis.width,
            labels: axis.labels(view),
            lines,
        }
    }
}

/// The most bars that any one line may have, given how many each would like.
fn most_bars(wanted: &[usize]) -> usize {
    let fits = |most: &usize| wanted.iter().map(|bars| bars.min(most)).sum::<usize>() <= BARS;
    let longest = wanted.iter().copied().max().unwrap_or(1);
    (1..=longest).take_while(fits).last().unwrap_or(1)
}

impl<'a> Axis<'a> {
    fn of(view: &'a ColumnView) -> Self {
        let column = view.column;
        let (mut slots, mut width, mut previous) = (BTreeMap::new(), 0, None);
        for &version in column
            .known
            .iter()
            .filter(|known| **known >= column.releases[0])
        {
            let has_gap = previous
                .replace(version)
                .is_some_and(|last| column.has_gap(last, version));
            width += usize::from(has_gap);
            slots.insert(version, width);
            width += 1;
        }
        Self { slots, width }
    }

    fn bar(&self, cell: &Cell, run: &'a [ReleaseVerdict]) -> Bar<'a> {
        let (slot, last) = (self.slots[run[0].version], run[run.len() - 1].version);
        Bar {
            first: Point::of(cell, &run[0]),
            published: run[0].published(),
            last,
            slot,
            width: self.slots[last] + 1 - slot,
        }
    }

    fn dashes(&self, history: &[ReleaseVerdict]) -> String {
        let measured = Vec::from_iter(history.iter().map(|release| self.slots[release.version]));
        let (mut dashes, mut done) = (String::new(), 0);
        for run in measured.chunk_by(|a, b| a + 1 == *b) {
            dashes += &format!("{} {} ", run[0] - done, run.len());
            done = run[0] + run.len();
        }
        format!("{dashes}{}", self.width)
    }

    /// The measured release at or after the start of each fifth of the axis.
    fn labels(&self, view: &'a ColumnView) -> Vec<Label<'a>> {
        let mut labels: Vec<Label> = Vec::new();
        for &version in &view.column.releases {
            let slot = self.slots[version];
            let has_room = |label: &Label| (slot - label.slot) * LABELS >= self.width;
            if labels.last().is_none_or(has_room)
                && slot * LABELS <= self.width * (LABELS - 1) + self.width / 4
            {
                let published = view.published(version);
                labels.push(Label {
                    version,
                    published,
                    slot,
                });
            }
        }
        labels
    }
}
