//! One platform's page: each probe over the releases that have a receipt.

use semver::Version;
use serde::Serialize;

use super::history::{Change, Mark, Status};
use super::{Cell, Column, Matrix, Row};
use crate::probe::{Basis, Mode, Primitive, Role};

/// What the template of a platform's page sees.
#[derive(Serialize)]
pub struct Timeline<'a> {
    column: &'a Column<'a>,
    releases: Vec<Release<'a>>,
    /// Those that changed come first.
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Release<'a> {
    version: &'a Version,
    /// Untested releases may come before it.
    gap: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    probe: &'a str,
    mode: Mode,
    claim: &'a str,
    primitive: Primitive,
    role: Role,
    basis: Basis,
    evidence: &'a str,
    /// One for each release.
    points: Vec<Point<'a>>,
    changes: Vec<Change<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    verdict: Status,
    marks: &'a [Mark],
    changed: bool,
}

impl<'a> Timeline<'a> {
    pub fn of(matrix: &'a Matrix, place: usize) -> Self {
        let column = &matrix.columns[place];
        let release = |(at, &version): (usize, &&'a Version)| Release {
            version,
            gap: at > 0 && column.has_gap(column.releases[at - 1], version),
        };
        let mut lines: Vec<_> = matrix
            .claims
            .iter()
            .filter_map(|row| Line::of(row, &row.cells[place], column))
            .collect();
        lines.sort_by_key(|line| line.changes.is_empty());
        Self {
            column,
            releases: column.releases.iter().enumerate().map(release).collect(),
            lines,
        }
    }
}

impl<'a> Line<'a> {
    fn of(row: &'a Row, cell: &'a Cell, column: &Column) -> Option<Self> {
        let changes = cell.changes.clone();
        let mut history = cell.history.iter().peekable();
        let points = column.releases.iter().map(|&version| {
            let verdict = history.next_if(|verdict| verdict.version == version);
            Point {
                verdict: verdict.map_or(Status::Unverified, |verdict| verdict.status),
                marks: verdict.map_or(&[], |verdict| &verdict.marks),
                changed: changes.iter().any(|change| change.at == version),
            }
        });
        let &Row {
            ref id,
            probe,
            mode,
            claim,
            primitive,
            role,
            ..
        } = row;
        let (evidence, basis) = (cell.evidence.as_ref()?, cell.newest.as_ref()?.basis);
        Some(Self {
            id,
            probe,
            mode,
            claim,
            primitive,
            role,
            basis,
            evidence,
            points: points.collect(),
            changes,
        })
    }
}
