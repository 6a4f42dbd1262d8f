//! The columns: a platform on a system.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use semver::Version;
use serde::Serialize;

use super::Freshness;
use super::history::{CellVerdict, ReleaseVerdict};
use super::receipts::{ReceiptFolder, StoredReceipt};
use super::slug::slug;
use crate::platform;
use crate::probe::Basis;
use crate::receipt::releases::Published;

/// A platform on one system, with its receipts.
#[derive(Serialize)]
pub struct Column<'a> {
    pub id: String,
    pub platform: &'a str,
    pub title: &'a str,
    /// Null, like `version` and `date`, for a platform with no receipt.
    pub system: Option<String>,
    pub version: Option<&'a Version>,
    pub date: Option<NaiveDate>,
    /// The day of the newest release's first receipt. `date` is that of its last.
    pub since: Option<NaiveDate>,
    pub stale: bool,
    pub releases: Vec<&'a Version>,
    /// The tally of the newest release.
    pub tally: Tally,
    /// The same of the claims that something must fail.
    pub restrictions: Tally,
    /// The newest release's tally over the shared claims. Null for a column that is left out of the comparison.
    pub shared_tally: Option<Tally>,
    /// Every release that is known of, measured or not, oldest first.
    #[serde(skip)]
    pub known: Vec<&'a Version>,
    #[serde(skip)]
    pub stored: Vec<&'a StoredReceipt>,
    #[serde(skip)]
    published: Option<&'a Published>,
}

/// How many results there are of each kind.
#[derive(Default, Serialize)]
pub struct Tally {
    pub held: usize,
    pub broken_promises: usize,
    pub wrong_assumptions: usize,
    pub undecided: usize,
}

pub fn all(receipts: &ReceiptFolder, freshness: Freshness) -> Vec<Column<'_>> {
    let mut groups: BTreeMap<(&str, Option<String>), Vec<&StoredReceipt>> = BTreeMap::new();
    for stored @ StoredReceipt { receipt, .. } in &receipts.stored {
        groups
            .entry((
                &receipt.platform,
                Some(format!("{} {}", receipt.os, receipt.arch)),
            ))
            .or_default()
            .push(stored);
    }
    for name in platform::names() {
        if groups.keys().all(|(known, _)| *known != name) {
            groups.insert((name, None), Vec::new());
        }
    }
    let columns = groups.into_iter().map(|((platform, system), stored)| {
        let newest = stored.last().map(|stored| &stored.receipt);
        let date = newest.map(|receipt| receipt.date.date_naive());
        let mut releases: Vec<_> = stored
            .iter()
            .map(|stored| &stored.receipt.version)
            .collect();
        releases.dedup();
        let published = receipts.published.get(platform);
        let listed = published
            .filter(|_| newest.is_some())
            .into_iter()
            .flat_map(|list| &list.0);
        let known: BTreeSet<_> = listed.chain(releases.iter().copied()).collect();
        Column {
            id: slug(&newest.map_or(platform.into(), |receipt| {
                format!("{platform}/{}/{}", receipt.os, receipt.arch)
            })),
            platform,
            title: platform::named(platform).map_or(platform, |known| known.title()),
            system,
            version: newest.map(|receipt| &receipt.version),
            date,
            stale: date.is_some_and(|date| freshness.is_stale(date)),
            releases,
            tally: Tally::default(),
            restrictions: Tally::default(),
            since: stored
                .iter()
                .find(|file| Some(&file.receipt.version) == newest.map(|receipt| &receipt.version))
                .map(|file| file.receipt.date.date_naive()),
            shared_tally: None,
            known: known.into_iter().collect(),
            stored,
            published,
        }
    });
    let mut columns: Vec<_> = columns.collect();
    columns.sort_by_key(|column| {
        platform::names()
            .iter()
            .position(|name| *name == column.platform)
            .unwrap_or(usize::MAX)
    });
    columns
}

impl<'a> Column<'a> {
    /// Whether a release may lie between the two.
    pub fn has_gap(&self, earlier: &Version, later: &Version) -> bool {
        !self
            .published
            .unwrap_or(&Published::default())
            .are_adjacent(earlier, later)
    }

    /// The receipts of one release, oldest first.
    pub fn receipts_of(&self, version: &Version) -> &[&'a StoredReceipt] {
        let start = (self.stored).partition_point(|file| file.receipt.version < *version);
        let end = (self.stored).partition_point(|file| file.receipt.version <= *version);
        &self.stored[start..end]
    }
}

impl Tally {
    pub fn of<'r, 'a: 'r>(verdicts: impl Iterator<Item = &'r ReleaseVerdict<'a>>) -> Self {
        let mut tally = Self::default();
        for verdict in verdicts {
            *match (verdict.status, verdict.basis) {
                (CellVerdict::Held, _) => &mut tally.held,
                (CellVerdict::Broken, Basis::Promised) => &mut tally.broken_promises,
                (CellVerdict::Broken, Basis::Assumed) => &mut tally.wrong_assumptions,
                _ => &mut tally.undecided,
            } += 1;
        }
        tally
    }
}
