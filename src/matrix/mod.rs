//! The compatibility matrix: a shelf of receipts → claims by platforms → files. This part is a pure function.

mod badges;
mod evidence;
mod folder;
mod reading;
mod render;
mod shelf;
mod skills;
mod timeline;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
pub use folder::Folder;
use reading::{Entry, Range, Reading, Status};
pub use render::Templates;
use semver::Version;
use serde::Serialize;
use shelf::Sheet;
pub use shelf::Shelf;

use crate::manifest::Manifest;
use crate::probe::{Basis, Claim, Mode, Must, Primitive, Probe, Role, Shows};
use crate::{hash, platform};

#[derive(Clone, Copy, Serialize)]
pub struct Terms {
    pub as_of: NaiveDate,
    pub stale_after_days: u16,
}

impl Terms {
    fn is_stale(self, date: NaiveDate) -> bool {
        (self.as_of - date).num_days() > self.stale_after_days.into()
    }
}

/// It is `matrix.json`, and what the overview's templates see.
#[derive(Serialize)]
pub struct Matrix<'a> {
    schema: u32,
    #[serde(flatten)]
    terms: Terms,
    receipts: usize,
    /// Files that are damaged, or of a newer format.
    unreadable: Vec<&'a str>,
    columns: Vec<Column<'a>>,
    claims: Vec<Row<'a>>,
    skills: Vec<skills::Row<'a>>,
}

/// One platform on one system.
#[derive(Serialize)]
struct Column<'a> {
    id: String,
    platform: &'a str,
    title: &'a str,
    /// Null, like `version` and `date`, for a platform with no receipt.
    system: Option<String>,
    version: Option<&'a Version>,
    date: Option<NaiveDate>,
    stale: bool,
    releases: Vec<&'a Version>,
    /// Of the newest release.
    tally: Tally,
    #[serde(skip)]
    sheets: Vec<&'a Sheet>,
}

#[derive(Default, Serialize)]
struct Tally {
    held: usize,
    broken_promises: usize,
    wrong_assumptions: usize,
    undecided: usize,
}

/// One probe in one mode.
#[derive(Serialize)]
struct Row<'a> {
    id: String,
    probe: &'a str,
    mode: Mode,
    claim: &'a str,
    primitive: Primitive,
    role: Role,
    must: Must,
    /// It is about one of the two rights that a worker must never have.
    never: bool,
    /// One for each column.
    cells: Vec<Cell<'a>>,
    #[serde(skip)]
    shows: Option<Shows>,
}

#[derive(Serialize)]
struct Cell<'a> {
    column: String,
    verdict: Status,
    /// The probe has a setup for this platform, so a run would fill the cell.
    testable: bool,
    #[serde(flatten)]
    newest: Option<Reading<'a>>,
    /// The page, from the site's root.
    evidence: Option<String>,
    ranges: Vec<Range<'a>>,
    #[serde(skip)]
    readings: Vec<Reading<'a>>,
    #[serde(skip)]
    entries: Vec<Entry<'a>>,
    #[serde(skip)]
    digest: String,
}

impl<'a> Matrix<'a> {
    /// `probes` are today's definitions.
    pub fn new(shelf: &'a Shelf, probes: &'a [Probe], manifest: Option<&'a Manifest>, terms: Terms) -> Self {
        let mut columns = columns(shelf, terms);
        let mut entries: BTreeMap<(&str, Mode), Vec<Vec<Entry>>> = BTreeMap::new();
        let blank = || vec![Vec::new(); columns.len()];
        for probe in probes {
            let modes = probe.experiments.values().flat_map(|experiment| &experiment.modes);
            entries.extend(modes.map(|&mode| ((&*probe.id, mode), blank())));
        }
        for (place, column) in columns.iter().enumerate() {
            for (sheet, result) in
                column.sheets.iter().flat_map(|&it| it.receipt.results.iter().map(move |own| (it, own)))
            {
                entries.entry((&result.probe, result.mode)).or_insert_with(blank)[place].push(Entry { sheet, result });
            }
        }

        let row = |(key, entries): ((&'a str, Mode), _)| {
            Row::new(key, probes.iter().find(|it| it.id == key.0), entries, &columns, terms)
        };
        let mut claims: Vec<_> = entries.into_iter().map(row).collect();
        // What more platforms can be compared on comes first.
        claims
            .sort_by_key(|row| (!row.never, row.primitive, Reverse(row.cells.iter().filter(|it| it.testable).count())));
        for (place, column) in columns.iter_mut().enumerate() {
            column.count(claims.iter().filter_map(|row| row.cells[place].newest.as_ref()));
        }
        Self {
            schema: 1,
            terms,
            receipts: shelf.sheets.len(),
            unreadable: shelf.unreadable.iter().map(|(file, _)| &**file).collect(),
            skills: manifest.map(|manifest| skills::table(manifest, &columns, &claims)).unwrap_or_default(),
            columns,
            claims,
        }
    }
}

fn columns(shelf: &Shelf, terms: Terms) -> Vec<Column<'_>> {
    let mut groups: BTreeMap<(&str, Option<String>), Vec<&Sheet>> = BTreeMap::new();
    for sheet @ Sheet { receipt, .. } in &shelf.sheets {
        groups.entry((&receipt.platform, Some(format!("{} {}", receipt.os, receipt.arch)))).or_default().push(sheet);
    }
    for name in platform::names() {
        if groups.keys().all(|(known, _)| *known != name) {
            groups.insert((name, None), Vec::new());
        }
    }
    let columns = groups.into_iter().map(|((platform, system), sheets)| {
        let newest = sheets.last().map(|sheet| &sheet.receipt);
        let date = newest.map(|receipt| receipt.date.date_naive());
        let mut releases: Vec<_> = sheets.iter().map(|sheet| &sheet.receipt.version).collect();
        releases.dedup();
        Column {
            id: slug(&newest.map_or(platform.into(), |it| format!("{platform}/{}/{}", it.os, it.arch))),
            platform,
            title: platform::named(platform).map_or(platform, |known| known.title()),
            system,
            version: newest.map(|receipt| &receipt.version),
            date,
            stale: date.is_some_and(|date| terms.is_stale(date)),
            releases,
            tally: Tally::default(),
            sheets,
        }
    });
    let mut columns: Vec<_> = columns.collect();
    columns
        .sort_by_key(|column| platform::names().iter().position(|name| *name == column.platform).unwrap_or(usize::MAX));
    columns
}

impl<'a> Column<'a> {
    fn count<'r>(&mut self, readings: impl Iterator<Item = &'r Reading<'a>>)
    where
        'a: 'r,
    {
        for reading in readings.filter(|reading| Some(reading.version) == self.version) {
            *match (reading.status, reading.basis) {
                (Status::Held, _) => &mut self.tally.held,
                (Status::Broken, Basis::Promised) => &mut self.tally.broken_promises,
                (Status::Broken, Basis::Assumed) => &mut self.tally.wrong_assumptions,
                _ => &mut self.tally.undecided,
            } += 1;
        }
    }
}

impl<'a> Row<'a> {
    fn new(
        (probe, mode): (&'a str, Mode),
        known: Option<&'a Probe>,
        entries: Vec<Vec<Entry<'a>>>,
        columns: &[Column],
        terms: Terms,
    ) -> Self {
        let id = slug(probe) + if mode == Mode::Interactive { "~interactive" } else { "" };
        let cell = |(column, entries): (&Column, Vec<Entry<'a>>)| {
            let task = known.into_iter().flat_map(|probe| probe.tasks(column.platform)).find(|task| task.mode == mode);
            let newest_digest =
                || entries.iter().max_by_key(|it| it.sheet.receipt.date).map(|it| it.result.digest.clone());
            let digest = task.map(|task| task.experiment.digest()).or_else(newest_digest);
            let (testable, digest) = (digest.is_some(), digest.unwrap_or_default());
            let releases = entries.chunk_by(|a, b| a.sheet.receipt.version == b.sheet.receipt.version);
            let readings: Vec<_> = releases.map(|own| Reading::of(own, &digest, terms)).collect();
            Cell {
                column: column.id.clone(),
                verdict: readings.last().map_or(Status::Unverified, |reading| reading.status),
                testable,
                newest: readings.last().cloned(),
                evidence: readings.last().map(|_| format!("evidence/{}/{id}.html", column.id)),
                ranges: reading::ranges(&readings),
                readings,
                entries,
                digest,
            }
        };
        let cells: Vec<_> = columns.iter().zip(entries).map(cell).collect();
        // The wording must be of the test that was made.
        let is_current = cells.iter().any(|cell| cell.entries.iter().any(|it| it.result.digest == cell.digest));
        let recorded = cells.iter().flat_map(|cell| &cell.entries).max_by_key(|entry| entry.sheet.receipt.date);
        let claims = [known.map(|probe| &probe.claim), recorded.map(|entry| &entry.result.claim)];
        let Claim { sentence, primitive, role, must, .. } =
            (if is_current { claims[0].or(claims[1]) } else { claims[1].or(claims[0]) })
                .expect("a row comes from one of them");
        let shows = known.and_then(|probe| probe.shows);
        let never = shows == Some(Shows::WithheldByDefault) && skills::is_never(*role, *primitive);
        Self { id, probe, mode, claim: sentence, primitive: *primitive, role: *role, must: *must, never, cells, shows }
    }
}

/// A name for a file or an anchor that is safe anywhere, and that no other text gets.
fn slug(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    if text.len() <= 100 && text.split('/').all(|part| !part.is_empty() && part.chars().all(is_plain)) {
        return text.replace('/', ".");
    }
    let kept: String = text.chars().filter(|&c| is_plain(c)).take(40).collect();
    format!("{kept}~{:.12}", hash::of_bytes(text.as_bytes()))
}

#[cfg(test)]
mod tests;
