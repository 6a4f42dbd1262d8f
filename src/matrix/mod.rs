//! The compatibility matrix: a folder of receipts → claims by platforms → files. This part is a pure function.

mod badges;
mod column;
mod folder;
mod freshness;
mod history;
mod launch;
mod marks;
mod needs;
mod pages;
mod paging;
mod proofs;
mod receipts;
mod repository;
mod row;
mod shared;
mod skills;
mod slug;
mod templates;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use column::{Column, Tally};
pub use folder::SiteFolder;
pub use freshness::Freshness;
use history::{CellVerdict, CitedResult, ReleaseVerdict};
pub use pages::render;
use rayon::prelude::*;
pub use receipts::ReceiptFolder;
pub use repository::Repository;
use row::{Cell, Row};
use semver::Version;
use serde::Serialize;
pub use templates::Templates;

use crate::manifest::Manifest;
use crate::probe::{Mode, Must, Probe};

/// The contents of `matrix.json`, and what the overview's templates see.
#[derive(Serialize)]
pub struct Matrix<'a> {
    schema: u32,
    #[serde(flatten)]
    freshness: Freshness,
    receipts: usize,
    /// Files that are damaged, or of a newer format.
    unreadable: Vec<&'a str>,
    columns: Vec<Column<'a>>,
    claims: Vec<Row<'a>>,
    changes: Vec<ListedChange<'a>>,
    skills: Vec<skills::Row<'a>>,
}

/// One probe's verdict differs between two releases, and none between them has a verdict.
#[derive(Serialize)]
struct ListedChange<'a> {
    column: String,
    probe: &'a str,
    mode: Mode,
    before: &'a Version,
    after: &'a Version,
    before_verdict: CellVerdict,
    after_verdict: CellVerdict,
    /// No published release lies between the two.
    adjacent: bool,
    /// The change is the arrival of the syntax, key or event that the probe shows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    arrival: bool,
    /// The day on which `after` was published.
    published: Option<NaiveDate>,
}

impl<'a> ListedChange<'a> {
    fn all(row: &Row<'a>) -> impl Iterator<Item = Self> {
        row.cells.iter().flat_map(move |cell| {
            cell.changes.iter().map(move |change| Self {
                column: cell.column.clone(),
                probe: row.probe,
                mode: row.mode,
                before: change.last,
                after: change.at,
                before_verdict: change.before,
                after_verdict: change.after,
                adjacent: !change.gap,
                arrival: change.arrival,
                published: cell.on(change.at).and_then(ReleaseVerdict::published),
            })
        })
    }
}

impl<'a> Matrix<'a> {
    /// `probes` are today's definitions.
    pub fn new(
        receipts: &'a ReceiptFolder,
        probes: &'a [Probe],
        manifest: Option<&'a Manifest>,
        freshness: Freshness,
    ) -> Self {
        let mut columns = column::all(receipts, freshness);
        let mut entries: BTreeMap<(&str, Mode), Vec<Vec<CitedResult>>> = BTreeMap::new();
        let blank = || vec![Vec::new(); columns.len()];
        for probe in probes {
            let modes = probe
                .experiments
                .values()
                .flat_map(|experiment| &experiment.modes);
            entries.extend(modes.map(|&mode| ((&*probe.id, mode), blank())));
        }
        for (place, column) in columns.iter().enumerate() {
            for (stored, result) in column
                .stored
                .iter()
                .flat_map(|&file| file.results.iter().map(move |result| (file, result)))
            {
                entries
                    .entry((&result.definition.probe, result.definition.mode))
                    .or_insert_with(blank)[place]
                    .push(CitedResult { stored, result });
            }
        }

        let row = |(key, entries): ((&'a str, Mode), _)| {
            Row::new(
                key,
                probes.iter().find(|probe| probe.id == key.0),
                entries,
                &columns,
                freshness,
            )
        };
        let mut claims: Vec<_> = entries.into_par_iter().map(row).collect();
        for (place, column) in columns.iter().enumerate() {
            needs::apply(&mut claims, place);
            claims
                .par_iter_mut()
                .for_each(|row| row.cells[place].sum_up(column));
        }
        // The claims that more platforms can be compared on come first.
        claims.sort_by_key(|row| {
            (
                !row.never,
                row.primitive,
                Reverse(row.cells.iter().filter(|cell| cell.testable).count()),
            )
        });
        for (place, column) in columns.iter_mut().enumerate() {
            column.tally = Tally::of(claims.iter().filter_map(|row| row.newest(place, column)));
            let restrictions = claims.iter().filter(|row| row.must == Must::Fail);
            column.restrictions =
                Tally::of(restrictions.filter_map(|row| row.newest(place, column)));
        }
        shared::compare(&mut columns, &mut claims);
        Self {
            schema: 1,
            freshness,
            receipts: receipts.stored.len(),
            unreadable: receipts
                .unreadable
                .iter()
                .map(|(file, _)| &**file)
                .collect(),
            skills: manifest
                .map(|manifest| skills::table(manifest, &columns, &claims))
                .unwrap_or_default(),
            changes: claims.iter().flat_map(ListedChange::all).collect(),
            columns,
            claims,
        }
    }
}

#[cfg(test)]
mod tests;
