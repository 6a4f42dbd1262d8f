//! What several pages show in the same way. Every address here is from the site's root.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use semver::Version;
use serde::Serialize;

use crate::matrix::history::{CellVerdict, Change, Mark, ReleaseVerdict};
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
    #[serde(skip)]
    pub column: &'a Column<'a>,
    /// The claims that can be put to this platform.
    #[serde(skip)]
    pub lines: Vec<(&'a Row<'a>, &'a Cell<'a>)>,
    /// The cells of `lines`, by probe and mode.
    #[serde(skip)]
    pub cells: BTreeMap<(&'a str, Mode), &'a Cell<'a>>,
    #[serde(skip)]
    pub freshness: Freshness,
}

impl<'a> ColumnView<'a> {
    pub fn all(matrix: &'a Matrix) -> Vec<Self> {
        let view = |(place, column): (usize, &'a Column)| {
            let lines = matrix.claims.iter().map(|row| (row, &row.cells[place]));
            let lines = Vec::from_iter(lines.filter(|(_, cell)| cell.testable));
            let keyed = lines
                .iter()
                .map(|&(row, cell)| ((row.probe, row.mode), cell));
            Some(Self {
                id: &column.id,
                platform: column.platform,
                title: column.title,
                system: column.system.as_deref()?,
                version: column.version?,
                column,
                cells: keyed.collect(),
                lines,
                freshness: matrix.freshness,
            })
        };
        matrix.columns.iter().enumerate().filter_map(view).collect()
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
    marks: &'a [Mark],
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
}

impl<'a> ShownChange<'a> {
    pub fn of(row: &'a Row, cell: &'a Cell, change: &Change) -> Self {
        let point = |version| Point::of(cell, cell.on(version).expect("a change has both sides"));
        Self {
            heading: Heading::of(row),
            before: point(change.last),
            after: point(change.at),
            adjacent: !change.gap,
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
