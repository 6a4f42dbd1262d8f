//! The changes of every platform, release by release and newest first: as pages, and as a feed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, Utc};
use semver::Version;
use serde::Serialize;

use super::parts::{ColumnView, ShownChange};
use crate::matrix::history::CellVerdict;

/// How many changes go in one file: about half a megabyte.
const STEPS_PER_FILE: usize = 800;
const FEED_ENTRIES: usize = 100;
/// How many changes the overview shows of one release.
const BRIEF: usize = 3;

/// What changed in one release.
#[derive(Clone, Serialize)]
pub struct ChangedRelease<'a> {
    column: &'a ColumnView<'a>,
    version: &'a Version,
    published: Option<NaiveDate>,
    /// When the release was published, or else first measured.
    updated: String,
    /// How many claims are now broken, how many features arrive, and how many claims changed otherwise.
    broke: usize,
    arrived: usize,
    others: usize,
    changes: Vec<ShownChange<'a>>,
}

pub fn by_release<'a>(columns: &'a [ColumnView]) -> Vec<ChangedRelease<'a>> {
    let mut all = Vec::new();
    for view in columns {
        let mut steps: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &(row, cell) in &view.lines {
            for change in &cell.changes {
                steps
                    .entry(change.at)
                    .or_default()
                    .push(ShownChange::of(row, cell, change));
            }
        }
        for (version, mut changes) in steps {
            ShownChange::sort(&mut changes);
            let receipts = view.column.receipts_of(version);
            let published = receipts.iter().find_map(|file| file.receipt.published);
            let broke = changes
                .iter()
                .filter(|change| change.after.verdict == CellVerdict::Broken)
                .count();
            let arrived = changes
                .iter()
                .filter(|change| change.arrival.is_some())
                .count();
            all.push(ChangedRelease {
                column: view,
                version,
                published: view.published(version),
                updated: instant(published.unwrap_or(receipts[0].receipt.date)),
                broke,
                arrived,
                others: changes.len() - broke - arrived,
                changes,
            });
        }
    }
    all.sort_by_cached_key(|release| Reverse((release.updated.clone(), release.version)));
    all
}

pub fn in_brief<'a>(all: &[ChangedRelease<'a>], count: usize) -> Vec<ChangedRelease<'a>> {
    let mut latest = Vec::from_iter(all.iter().take(count).cloned());
    latest
        .iter_mut()
        .for_each(|release| release.changes.truncate(BRIEF));
    latest
}

/// What the template of a page of changes sees.
#[derive(Serialize)]
pub struct ChangesPage<'a> {
    releases: &'a [ChangedRelease<'a>],
    number: usize,
    has_older: bool,
}

impl ChangesPage<'_> {
    pub fn path(&self) -> String {
        match self.number {
            1 => "changes.html".into(),
            number => format!("changes-{number}.html"),
        }
    }
}

/// Splits the changes into pages. There is always at least one.
pub fn pages<'a>(mut all: &'a [ChangedRelease<'a>]) -> Vec<ChangesPage<'a>> {
    let mut pages = Vec::new();
    while pages.is_empty() || !all.is_empty() {
        let (releases, rest) = all.split_at(fitting(all));
        pages.push(ChangesPage {
            releases,
            number: pages.len() + 1,
            has_older: !rest.is_empty(),
        });
        all = rest;
    }
    pages
}

/// What the template of the feed sees.
#[derive(Serialize)]
pub struct Feed<'a> {
    updated: String,
    releases: &'a [ChangedRelease<'a>],
}

impl<'a> Feed<'a> {
    pub fn of(all: &'a [ChangedRelease<'a>], as_of: NaiveDate) -> Self {
        let otherwise = || instant(as_of.and_time(NaiveTime::MIN).and_utc());
        Self {
            updated: all
                .first()
                .map_or_else(otherwise, |release| release.updated.clone()),
            releases: &all[..fitting(all).min(FEED_ENTRIES)],
        }
    }
}

/// How many of the first releases fit in one file.
fn fitting(all: &[ChangedRelease]) -> usize {
    let mut used = 0;
    let fits = |release: &&ChangedRelease| {
        let is_first = used == 0;
        used += release.changes.len() + 1;
        is_first || used <= STEPS_PER_FILE
    };
    all.iter().take_while(fits).count()
}

fn instant(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}
