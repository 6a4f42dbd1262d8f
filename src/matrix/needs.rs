//! Applies `needs` and `feature` to stored results, which may be older than either key.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::Row;
use super::history::{CellVerdict, ReleaseVerdict};
use super::marks::Mark;
use crate::probe::{Basis, Mode};

pub fn apply<'a>(rows: &mut [Row<'a>], place: usize) {
    let mut failing: BTreeMap<&'a str, BTreeMap<Mode, BTreeSet<&Version>>> = BTreeMap::new();
    let needed = BTreeSet::from_iter(rows.iter().flat_map(|row| &row.cells[place].needs));
    for row in rows
        .iter()
        .filter(|row| row.cells[place].testable && needed.iter().any(|id| *id == row.probe))
    {
        let fails = |release: &&ReleaseVerdict| {
            release.marks.is_sound()
                && [CellVerdict::Broken, CellVerdict::Unsupported].contains(&release.status)
        };
        let versions = row.cells[place]
            .history
            .iter()
            .filter(fails)
            .map(|release| release.version);
        failing
            .entry(row.probe)
            .or_default()
            .insert(row.mode, versions.collect());
    }

    for row in rows {
        let cell = &mut row.cells[place];
        // The first need that fails is the cause, so it is applied last.
        for (need, by_mode) in cell
            .needs
            .iter()
            .rev()
            .filter_map(|id| failing.get_key_value(&**id))
        {
            let versions = by_mode.get(&row.mode).or(by_mode.values().next());
            let is_unmet = |release: &&mut ReleaseVerdict| {
                versions.is_some_and(|all| all.contains(release.version))
            };
            for release in cell.history.iter_mut().filter(is_unmet) {
                (release.status, release.unmet_need) = (CellVerdict::Unsupported, Some(*need));
                release.marks = release.marks.with(Mark::NotUnderstood, true);
            }
        }
        let first_held = cell
            .history
            .iter()
            .position(|release| release.status == CellVerdict::Held);
        let before = first_held.filter(|_| cell.feature().is_some()).unwrap_or(0);
        for release in cell.history[..before]
            .iter_mut()
            .filter(|release| release.status == CellVerdict::Broken)
        {
            // Nobody had promised it yet.
            (release.marks, release.basis) =
                (release.marks.with(Mark::NotYet, true), Basis::Assumed);
        }
    }
}
