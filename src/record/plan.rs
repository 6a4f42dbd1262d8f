//! Which release to probe next, and with what. It depends on nothing but what is known, so a record that is stopped and
//! started again takes the same steps.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use semver::Version;

use crate::basics::hash;
use crate::probe::{Mode, Verdict};
use crate::release::shard::Shard;

/// A probe's id and a mode.
pub type Key = (String, Mode);

/// What one platform's record has, and what it is to have.
pub struct Record {
    /// Every published release, oldest first.
    pub releases: Vec<Version>,
    /// The places in `releases` of the releases that were asked for.
    pub wanted: BTreeSet<usize>,
    /// The places of the releases that cannot be had, or do not start.
    pub unusable: BTreeSet<usize>,
    /// For each probe that can run here, its verdict at each place. `Inconclusive` also stands for a conflict.
    pub verdicts: BTreeMap<Key, BTreeMap<usize, Verdict>>,
    /// The ids of the probes that each wanted release gets.
    pub chosen: BTreeSet<String>,
    pub shard: Option<Shard>,
}

/// One visit to one release.
#[derive(Debug, PartialEq)]
pub struct Visit {
    pub place: usize,
    /// The ids of all the probes that the record needs from it.
    pub probes: BTreeSet<String>,
}

/// The releases still to try between two on which a probe's verdicts differ.
struct Gap<'a> {
    key: &'a Key,
    places: Vec<usize>,
}

impl Record {
    pub fn next(&self) -> Option<Visit> {
        let gaps = self.gaps();
        let place = self.choose(&gaps, None)?;
        let inside = gaps
            .iter()
            .filter(|gap| gap.places.contains(&place))
            .map(|gap| gap.key);
        let probes = self
            .lacking(place)
            .chain(inside)
            .map(|(id, _)| id.clone())
            .collect();
        Some(Visit { place, probes })
    }

    /// A release that will be needed whatever the one at `place` shows.
    pub fn after(&self, place: usize) -> Option<usize> {
        let mut gaps = self.gaps();
        gaps.retain(|gap| !gap.places.contains(&place));
        self.choose(&gaps, Some(place))
    }

    /// How many wanted releases lack a probe, and how many changes are not yet narrowed down.
    pub fn left(&self) -> (usize, usize) {
        (self.incomplete().count(), self.gaps().len())
    }

    /// Notes a verdict. An inconclusive one does not replace an earlier one.
    pub fn note(&mut self, place: usize, key: &Key, verdict: Verdict) {
        if let Some(known) = self.verdicts.get_mut(key) {
            let noted = known.entry(place).or_insert(verdict);
            *noted = if verdict == Verdict::Inconclusive {
                *noted
            } else {
                verdict
            };
        }
    }

    /// The ends of each range first, since they show what has changed. Then the gaps, so that a release in one is
    /// fetched only once.
    fn choose(&self, gaps: &[Gap], except: Option<usize>) -> Option<usize> {
        let incomplete = Vec::from_iter(self.incomplete().rev().filter(|&at| Some(at) != except));
        let is_end = |&place: &usize| {
            Some(place) == self.newest()
                || [place.saturating_sub(1), place + 1]
                    .iter()
                    .any(|at| !self.wanted.contains(at))
        };
        let widest = gaps
            .iter()
            .max_by_key(|gap| (gap.places.len(), gap.places[0]));
        let middle = widest.map(|gap| gap.places[gap.places.len() / 2]);
        incomplete
            .iter()
            .copied()
            .find(is_end)
            .or(middle)
            .or(incomplete.first().copied())
    }

    fn newest(&self) -> Option<usize> {
        self.wanted
            .iter()
            .copied()
            .rfind(|at| !self.unusable.contains(at))
    }

    fn incomplete(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.wanted
            .iter()
            .copied()
            .filter(|&at| self.lacking(at).next().is_some())
    }

    fn lacking(&self, place: usize) -> impl Iterator<Item = &Key> {
        let is_own =
            !self.unusable.contains(&place) && self.shard.is_none_or(|shard| shard.takes(place));
        let all = self.verdicts.iter().filter(move |_| is_own);
        all.filter(move |(key, known)| self.is_due(key, place) && !known.contains_key(&place))
            .map(|(key, _)| key)
    }

    fn is_due(&self, key: &Key, place: usize) -> bool {
        self.wanted.contains(&place)
            && (self.chosen.contains(&key.0) || Some(place) == self.newest())
    }

    fn gaps(&self) -> Vec<Gap<'_>> {
        let mut gaps = Vec::new();
        for (key, known) in &self.verdicts {
            // A probe stays with one shard as its gaps shrink.
            let number = || {
                usize::from_str_radix(&hash::of_bytes(key.0.as_bytes())[..4], 16)
                    .unwrap_or_default()
            };
            if self.shard.is_some_and(|shard| !shard.takes(number())) {
                continue;
            }
            for between in unexplained(known) {
                let mut places = Vec::from_iter(between.filter(|at| !self.unusable.contains(at)));
                // A gap is left alone while another shard is still to try a release in it.
                if self.shard.is_some() && places.iter().any(|&at| self.is_due(key, at)) {
                    places.clear();
                }
                gaps.extend((!places.is_empty()).then_some(Gap { key, places }));
            }
        }
        gaps
    }
}

/// The untried places in which a change may lie. Between two receipts that say nothing, the probe most likely does not
/// work on a whole run of releases, so only the ends of that run are sought.
fn unexplained(known: &BTreeMap<usize, Verdict>) -> Vec<Range<usize>> {
    let decided = Vec::from_iter(
        known
            .iter()
            .filter(|(_, verdict)| **verdict != Verdict::Inconclusive),
    );
    let mut ranges = Vec::new();
    for change in decided.windows(2).filter(|pair| pair[0].1 != pair[1].1) {
        let tried = Vec::from_iter(known.range(change[0].0..=change[1].0));
        let steps = tried.windows(2).filter(|pair| pair[0].1 != pair[1].1);
        ranges.extend(steps.map(|pair| pair[0].0 + 1..*pair[1].0));
    }
    ranges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// `truth` has each probe's verdict on each release. The first probe is the chosen one, and release 0 is known.
    fn start(truth: &[Vec<Verdict>], from: usize) -> Record {
        let key = |at: usize| (at.to_string(), Mode::Headless);
        let count = truth[0].len();
        Record {
            releases: (0..count as u64).map(|n| Version::new(1, 0, n)).collect(),
            wanted: (from.min(count - 1)..count).collect(),
            unusable: BTreeSet::new(),
            verdicts: truth
                .iter()
                .enumerate()
                .map(|(at, row)| (key(at), [(0, row[0])].into()))
                .collect(),
            chosen: [key(0).0].into(),
            shard: None,
        }
    }

    /// The places that were visited.
    fn finish(record: &mut Record, truth: &[Vec<Verdict>]) -> Vec<usize> {
        let mut visited = Vec::new();
        while let Some(Visit { place, probes }) = record.next() {
            assert_ne!(record.after(place), Some(place));
            for id in probes {
                let verdict = truth[id.parse::<usize>().unwrap()][place];
                record.note(place, &(id, Mode::Headless), verdict);
            }
            visited.push(place);
        }
        visited
    }

    fn truths() -> impl Strategy<Value = Vec<Vec<Verdict>>> {
        let verdict = prop_oneof![4 => Just(Verdict::Held), 4 => Just(Verdict::Broken), 1 => Just(Verdict::Inconclusive)];
        (2..30usize).prop_flat_map(move |count| {
            prop::collection::vec(prop::collection::vec(verdict.clone(), count), 1..5)
        })
    }

    #[test]
    fn changes_in_one_gap_share_their_visits() {
        let flips_at = |at| {
            Vec::from_iter((0..256).map(|place| {
                if place < at {
                    Verdict::Held
                } else {
                    Verdict::Broken
                }
            }))
        };
        let truth = [flips_at(0), flips_at(100), flips_at(100)];
        let mut record = start(&truth, 255);
        assert_eq!(finish(&mut record, &truth).len(), 1 + 8);
        assert!([99, 100].iter().all(|at| {
            record
                .verdicts
                .values()
                .skip(1)
                .all(|known| known.contains_key(at))
        }));
    }

    #[test]
    fn only_the_ends_of_a_run_of_inconclusive_releases_are_sought() {
        let truth = [Vec::from_iter((0..256).map(|at| match at {
            ..50 => Verdict::Held,
            50..200 => Verdict::Inconclusive,
            _ => Verdict::Broken,
        }))];
        let visited = finish(&mut start(&truth, 255), &truth);
        assert!([49, 50, 199, 200].iter().all(|at| visited.contains(at)));
        assert!(visited.len() < 20, "{visited:?}");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn each_change_ends_between_neighbours_and_no_release_is_visited_twice(truth in truths(), from in 1..30usize) {
            let mut record = start(&truth, from);
            let visited = finish(&mut record, &truth);
            prop_assert_eq!(record.left(), (0, 0));
            // An inconclusive end of the range hides a gap until later.
            if truth[0].iter().all(|verdict| *verdict != Verdict::Inconclusive) {
                prop_assert_eq!(BTreeSet::from_iter(&visited).len(), visited.len());
            }
            prop_assert!(record.wanted.iter().all(|at| visited.contains(at)));
            for known in record.verdicts.values() {
                let decided = Vec::from_iter(known.iter().filter(|(_, verdict)| **verdict != Verdict::Inconclusive));
                for pair in decided.windows(2).filter(|pair| pair[0].1 != pair[1].1) {
                    prop_assert!(known.contains_key(&(pair[0].0 + 1)) && known.contains_key(&(pair[1].0 - 1)));
                }
            }
        }

        #[test]
        fn shards_share_out_the_wanted_releases(truth in truths(), of in 1..4usize) {
            let mut visited = Vec::new();
            for index in 1..=of {
                let mut record = Record { shard: format!("{index}/{of}").parse().ok(), ..start(&truth[..1], 1) };
                visited.extend(finish(&mut record, &truth));
            }
            visited.sort();
            prop_assert_eq!(visited, Vec::from_iter(1..truth[0].len()));
        }
    }
}
