//! Which release to probe next, and with what. It depends on nothing but what is known, so a record that is stopped and
//! started again takes the same steps.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use semver::Version;

use super::spacing;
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
    /// For each probe that can run here, the verdict of its own attempt at each place. `Inconclusive` also stands for a conflict.
    pub verdicts: BTreeMap<Key, BTreeMap<usize, Verdict>>,
    /// The probes that each probe needs.
    pub needs: BTreeMap<Key, Vec<Key>>,
    /// Of this many wanted releases in a row, one gets the whole catalogue.
    pub whole_every: usize,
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

/// The probes that releases still lack, by place.
type Lacking<'a> = BTreeMap<usize, BTreeSet<&'a Key>>;

impl Record {
    pub fn next(&self) -> Option<Visit> {
        let (lacking, gaps) = (self.lacking(), self.gaps());
        let mut doubted = self.doubted_needs();
        let place = self
            .choose(&lacking, &gaps, None)
            .or(doubted.keys().next().copied())?;
        let inside = gaps
            .iter()
            .filter(|gap| gap.places.contains(&place))
            .map(|gap| gap.key);
        let own = lacking.get(&place).into_iter().flatten().copied();
        let probes = own
            .chain(inside)
            .chain(doubted.remove(&place).unwrap_or_default());
        Some(Visit {
            place,
            probes: probes.map(|(id, _)| id.clone()).collect(),
        })
    }

    /// A release that will most likely be needed whatever the one at `place` shows.
    pub fn after(&self, place: usize) -> Option<usize> {
        let mut gaps = self.gaps();
        gaps.retain(|gap| !gap.places.contains(&place));
        let doubted = || self.doubted_needs().into_keys().find(|&at| at != place);
        self.choose(&self.lacking(), &gaps, Some(place))
            .or_else(doubted)
    }

    /// How many releases lack a probe, and how many changes are not yet narrowed down.
    pub fn left(&self) -> (usize, usize) {
        let places = self
            .lacking()
            .into_keys()
            .chain(self.doubted_needs().into_keys());
        (BTreeSet::from_iter(places).len(), self.gaps().len())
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

    /// The ends of each range and the whole catalogues first, since they show what has changed. Then the gaps, so that a
    /// release in one is fetched only once.
    fn choose(&self, lacking: &Lacking, gaps: &[Gap], except: Option<usize>) -> Option<usize> {
        let mut incomplete = lacking
            .keys()
            .copied()
            .rev()
            .filter(|&at| Some(at) != except);
        let whole = self.whole();
        let is_first = |&place: &usize| {
            whole.contains(&place)
                || [place.saturating_sub(1), place + 1]
                    .iter()
                    .any(|at| !self.wanted.contains(at))
        };
        let widest = gaps
            .iter()
            .max_by_key(|gap| (gap.places.len(), gap.places[0]));
        let middle = widest.map(|gap| gap.places[gap.places.len() / 2]);
        incomplete
            .clone()
            .find(is_first)
            .or(middle)
            .or(incomplete.next())
    }

    /// The places that get the whole catalogue.
    fn whole(&self) -> Vec<usize> {
        let usable = Vec::from_iter(self.wanted.difference(&self.unusable).copied());
        // The steps are coarse, so that the few probes that a change brings to a release do not move the choice.
        let cost = |place: &usize| match self
            .verdicts
            .values()
            .filter(|known| !known.contains_key(place))
            .count()
        {
            0 => 0,
            lacking if lacking * 4 <= self.verdicts.len() => 1,
            _ => 4,
        };
        let chosen = spacing::cheapest(&Vec::from_iter(usable.iter().map(cost)), self.whole_every);
        chosen.into_iter().map(|at| usable[at]).collect()
    }

    /// What the wanted releases are due and do not have, whichever shard is to do it.
    fn due(&self) -> Lacking<'_> {
        let (whole, mut due) = (self.whole(), Lacking::new());
        for (key, known) in &self.verdicts {
            let places = self.wanted.difference(&self.unusable);
            let places = places.filter(|at| self.chosen.contains(&key.0) || whole.contains(at));
            for &place in places.filter(|at| !known.contains_key(at)) {
                due.entry(place).or_default().insert(key);
            }
        }
        due
    }

    fn lacking(&self) -> Lacking<'_> {
        let mut due = self.due();
        due.retain(|&place, _| self.is_own(place));
        due
    }

    fn is_own(&self, place: usize) -> bool {
        !self.unusable.contains(&place) && self.shard.is_none_or(|shard| shard.takes(place))
    }

    /// The needs that were not measured beside a probe's verdict, where they did not hold on the last release that tried them.
    fn doubted_needs(&self) -> Lacking<'_> {
        let mut doubted = Lacking::new();
        for (key, needs) in &self.needs {
            let decided = self.verdicts[key]
                .iter()
                .filter(|(_, verdict)| is_decided(verdict));
            for (&place, _) in decided.filter(|&(&place, _)| self.is_own(place)) {
                for need in needs.iter().filter(|need| self.is_doubted(need, place)) {
                    doubted.entry(place).or_default().insert(need);
                }
            }
        }
        doubted
    }

    fn is_doubted(&self, need: &Key, place: usize) -> bool {
        let known = &self.verdicts[need];
        let last = known
            .range(..place)
            .map(|(_, verdict)| verdict)
            .rfind(is_decided);
        !known.contains_key(&place) && last != Some(&Verdict::Held)
    }

    /// A probe's verdicts, where a release that may not understand its setup says nothing. The need's own change is sought.
    fn telling(&self, key: &Key) -> BTreeMap<usize, Verdict> {
        let mut known = self.verdicts[key].clone();
        for need in self.needs.get(key).into_iter().flatten() {
            let may_fail = |place: usize| match self.verdicts[need].get(&place) {
                Some(verdict) => verdict.fails_a_need(),
                None => self.is_doubted(need, place),
            };
            for (_, verdict) in known.iter_mut().filter(|(place, _)| may_fail(**place)) {
                *verdict = Verdict::Inconclusive;
            }
        }
        known
    }

    fn gaps(&self) -> Vec<Gap<'_>> {
        let (mut gaps, due) = (Vec::new(), self.due());
        for key in self.verdicts.keys() {
            // A probe stays with one shard as its gaps shrink.
            let number = || {
                usize::from_str_radix(&hash::of_bytes(key.0.as_bytes())[..4], 16)
                    .unwrap_or_default()
            };
            if self.shard.is_some_and(|shard| !shard.takes(number())) {
                continue;
            }
            for between in unexplained(&self.telling(key)) {
                let mut places = Vec::from_iter(between.filter(|at| !self.unusable.contains(at)));
                // A gap is left alone while another shard is still to try a release in it.
                let is_due = |at| due.get(at).is_some_and(|keys| keys.contains(key));
                if self.shard.is_some() && places.iter().any(is_due) {
                    places.clear();
                }
                gaps.extend((!places.is_empty()).then_some(Gap { key, places }));
            }
        }
        gaps
    }
}

fn is_decided(verdict: &&Verdict) -> bool {
    **verdict != Verdict::Inconclusive
}

/// The untried places in which a change may lie. Between two receipts that say nothing, the probe most likely does not
/// work on a whole run of releases, so only the ends of that run are sought.
fn unexplained(known: &BTreeMap<usize, Verdict>) -> Vec<Range<usize>> {
    let decided = Vec::from_iter(known.iter().filter(|(_, verdict)| is_decided(verdict)));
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
            needs: BTreeMap::new(),
            whole_every: 1000,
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

    #[test]
    fn a_verdict_that_flips_back_is_found_by_a_whole_catalogue() {
        let flips = |at| {
            if (40..55).contains(&at) {
                Verdict::Broken
            } else {
                Verdict::Held
            }
        };
        let truth = [
            vec![Verdict::Held; 100],
            Vec::from_iter((0..100).map(flips)),
        ];
        let mut record = Record {
            whole_every: 10,
            ..start(&truth, 0)
        };
        finish(&mut record, &truth);
        let known = &record.verdicts[&("1".into(), Mode::Headless)];
        assert!([39, 40, 54, 55].iter().all(|at| known.contains_key(at)));
        assert!(known.len() < 20, "{known:?}");
    }

    #[test]
    fn a_need_is_measured_beside_old_verdicts_until_it_holds() {
        let arrives = Vec::from_iter((0..64).map(|at| {
            if at < 20 {
                Verdict::Broken
            } else {
                Verdict::Held
            }
        }));
        let truth = [arrives.clone(), arrives];
        let [probe, need] = ["0", "1"].map(|id| (id.to_owned(), Mode::Headless));
        let mut record = start(&truth, 63);
        record.needs.insert(probe.clone(), vec![need.clone()]);
        for place in [3, 19, 20, 40] {
            record.note(place, &probe, truth[0][place]);
        }
        let visited = finish(&mut record, &truth);
        assert!(
            [3, 19]
                .iter()
                .all(|at| record.verdicts[&need].contains_key(at))
        );
        assert!(!visited.contains(&40));
        assert_eq!(record.verdicts[&probe].len(), 6);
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
