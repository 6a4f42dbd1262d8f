//! What several pages show in the same way. Every address here is from the site's root.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use semver::Version;
use serde::Serialize;

use crate::matrix::history::{CellVerdict, Change, ReleaseVerdict};
use crate::matrix::marks::Marks;
use crate::matrix::receipts::StoredReceipt;
use crate::matrix::{Cell, Column, Freshness, Matrix, Row};
use crate::probe::{Basis, Mode};

/// A column that has a receipt. A template sees its names alone, since its lists would be copied for every page.
#[derive(Serialize)]
pub struct ColumnView<'a> {
    pub id: &'a str,
    pub platform: &'a str,
    title: &'a str,
    system: &'a str,
    /// The newest release that was measured.
    version: &'a Version,
    /// How many claims can be put to this platform.
    claims: usize,
    #[serde(skip)]
    pub column: &'a Column<'a>,
    /// The claims that can be put to this platform.
    #[serde(skip)]
    pub lines: Vec<(&'a Row<'a>, &'a Cell<'a>)>,
    /// The cells of `lines`, by probe and mode.
    #[serde(skip)]
    cells: BTreeMap<&'a str, BTreeMap<Mode, &'a Cell<'a>>>,
    #[serde(skip)]
    pub freshness: Freshness,
    /// How many claims were measured on each release that has a receipt.
    #[serde(skip)]
    measured: BTreeMap<&'a Version, usize>,
}

impl<'a> ColumnView<'a> {
    pub fn all(matrix: &'a Matrix) -> Vec<Self> {
        let view = |(place, column): (usize, &'a Column)| {
            let lines = matrix.claims.iter().map(|row| (row, &row.cells[place]));
            let lines = Vec::from_iter(lines.filter(|(_, cell)| cell.testable));
            let mut cells: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
            for &(row, cell) in &lines {
                cells.entry(row.probe).or_default().insert(row.mode, cell);
            }
            let mut measured = BTreeMap::new();
            for release in lines.iter().flat_map(|(_, cell)| &cell.history) {
                *measured.entry(release.version).or_default() += 1;
            }
            Some(Self {
                id: &column.id,
                platform: column.platform,
                title: column.title,
                system: column.system.as_deref()?,
                version: column.version?,
                column,
                cells,
                claims: lines.len(),
                measured,
                lines,
                freshness: matrix.freshness,
            })
        };
        matrix.columns.iter().enumerate().filter_map(view).collect()
    }

    pub fn coverage(&self, version: &'a Version) -> Coverage<'a> {
        let measured = self.measured.get(version).copied().unwrap_or(0);
        Coverage {
            version,
            measured,
            is_thin: measured * 4 < self.claims * 3,
        }
    }

    /// A probe's cell in this mode, or else in its only one.
    pub fn cell_of(&self, probe: &str, mode: Mode) -> Option<&'a Cell<'a>> {
        let mut modes = [mode, Mode::Headless, Mode::Interactive].into_iter();
        modes.find_map(|mode| self.cell_in(probe, mode))
    }

    /// Whether a word in brackets names a probe. One that is unknown here is told by its slash.
    pub fn is_probe(&self, word: &str) -> bool {
        word.contains('/') || self.cells.contains_key(word)
    }

    pub fn cell_in(&self, probe: &str, mode: Mode) -> Option<&'a Cell<'a>> {
        self.cells.get(probe)?.get(&mode).copied()
    }

    pub fn published(&self, version: &Version) -> Option<NaiveDate> {
        let mut receipts = self.column.receipts_of(version).iter();
        Some(
            receipts
                .find_map(|file| file.receipt.published)?
                .date_naive(),
        )
    }
}

/// How much of a release was measured.
#[derive(Serialize)]
pub struct Coverage<'a> {
    pub version: &'a Version,
    /// How many claims have a result.
    measured: usize,
    /// More than a quarter of the claims have none.
    pub is_thin: bool,
}

/// A claim, and the probe that tries it.
#[derive(Clone, Serialize)]
pub struct Heading<'a> {
    id: &'a str,
    probe: &'a str,
    mode: Mode,
    claim: &'a str,
}

impl<'a> Heading<'a> {
    pub fn of(row: &'a Row) -> Self {
        Self {
            id: &row.id,
            probe: row.probe,
            mode: row.mode,
            claim: row.claim,
        }
    }
}

/// One probe's verdict on one release, with the address of its evidence.
#[derive(Clone, Serialize)]
pub struct Point<'a> {
    pub verdict: CellVerdict,
    pub version: &'a Version,
    basis: Basis,
    marks: Marks,
    evidence: String,
}

impl<'a> Point<'a> {
    pub fn of(cell: &Cell, verdict: &'a ReleaseVerdict) -> Self {
        Self {
            verdict: verdict.status,
            version: verdict.version,
            basis: verdict.basis,
            marks: verdict.marks,
            evidence: format!("{}#v{}", cell.page(verdict.page), verdict.version),
        }
    }
}

/// A change of verdict, with the evidence on both sides.
#[derive(Clone, Serialize)]
pub struct ShownChange<'a> {
    #[serde(flatten)]
    heading: Heading<'a>,
    before: Point<'a>,
    pub after: Point<'a>,
    /// No release lies between the two.
    adjacent: bool,
    /// The day on which the later release was published.
    published: Option<NaiveDate>,
    /// The syntax, key or event that arrives, if that is the change.
    pub arrival: Option<&'a str>,
}

impl<'a> ShownChange<'a> {
    pub fn of(row: &'a Row, cell: &'a Cell, change: &Change) -> Self {
        let point = |version| Point::of(cell, cell.on(version).expect("a change has both sides"));
        Self {
            heading: Heading::of(row),
            before: point(change.last),
            after: point(change.at),
            adjacent: !change.gap,
            published: cell.on(change.at).and_then(ReleaseVerdict::published),
            arrival: cell.feature().filter(|_| change.arrival),
        }
    }

    /// What broke comes before what was mended.
    pub fn sort(steps: &mut [Self]) {
        steps.sort_by_key(|step| (step.after.verdict != CellVerdict::Broken, !step.adjacent));
    }
}

/// A receipt's copy in the site.
#[derive(Serialize)]
pub struct ReceiptLink {
    date: NaiveDate,
    address: String,
}

impl ReceiptLink {
    pub fn of(stored: &StoredReceipt) -> Self {
        const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
            .remove(b'/')
            .remove(b'.')
            .remove(b'-')
            .remove(b'_');
        Self {
            date: stored.receipt.date.date_naive(),
            address: utf8_percent_encode(&stored.name, ENCODED).to_string(),
        }
    }
}
