//! A binary search for a change of verdict, over releases of which some give none.

use std::collections::BTreeMap;

/// How many releases may turn out unusable before the search gives up: each one costs a download.
const PATIENCE: usize = 20;

/// What a search found, as positions in the list of releases.
#[derive(Debug, PartialEq, Eq)]
pub enum Found {
    /// The verdicts at these two differ. None between them gave one.
    Change(usize, usize),
    /// The outermost usable releases agree.
    Same(usize, usize),
    /// Fewer than two releases gave a verdict.
    Nothing,
}

/// `test` is called at most once for each position, and gives `None` for an unusable release.
pub fn search<V: Copy + PartialEq, E>(
    releases: usize,
    test: impl FnMut(usize) -> Result<Option<V>, E>,
) -> Result<Found, E> {
    let mut tester = Tester {
        test,
        known: BTreeMap::new(),
    };
    let Some((mut low, first)) = tester.first_usable(0..releases)? else {
        return Ok(Found::Nothing);
    };
    let Some((mut high, last)) = tester.first_usable((low + 1..releases).rev())? else {
        return Ok(Found::Nothing);
    };
    if first == last {
        return Ok(Found::Same(low, high));
    }
    loop {
        let mut between: Vec<_> = (low + 1..high).collect();
        between.sort_by_key(|place| place.abs_diff(low.midpoint(high)));
        match tester.first_usable(between)? {
            Some((place, verdict)) if verdict == first => low = place,
            Some((place, _)) => high = place,
            None => return Ok(Found::Change(low, high)),
        }
    }
}

struct Tester<V, F> {
    test: F,
    known: BTreeMap<usize, Option<V>>,
}

impl<V: Copy, E, F: FnMut(usize) -> Result<Option<V>, E>> Tester<V, F> {
    fn first_usable(
        &mut self,
        places: impl IntoIterator<Item = usize>,
    ) -> Result<Option<(usize, V)>, E> {
        for place in places {
            let unusable = self
                .known
                .values()
                .filter(|verdict| verdict.is_none())
                .count();
            if !self.known.contains_key(&place) && unusable < PATIENCE {
                self.known.insert(place, (self.test)(place)?);
            }
            if let Some(&Some(verdict)) = self.known.get(&place) {
                return Ok(Some((place, verdict)));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use proptest::prelude::*;

    use super::*;

    /// What was found, and the positions that were tested.
    fn run(verdicts: &[Option<u8>]) -> (Found, Vec<usize>) {
        let mut tested = Vec::new();
        let Ok(found) = search(verdicts.len(), |place| {
            tested.push(place);
            Ok::<_, Infallible>(verdicts[place])
        });
        (found, tested)
    }

    #[test]
    fn a_range_that_never_works_is_given_up() {
        assert_eq!(run(&[None; 500]), (Found::Nothing, (0..PATIENCE).collect()));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn one_change_is_found_in_logarithmic_time(old in 1..300usize, new in 1..300usize) {
            let (found, tested) = run(&[vec![Some(0); old], vec![Some(1); new]].concat());
            prop_assert_eq!(found, Found::Change(old - 1, old));
            prop_assert!(tested.len() as u32 <= 2 + (old + new - 1).next_power_of_two().ilog2());
        }

        #[test]
        fn what_is_found_is_true_among_flips_and_unusable_releases(
            verdicts in prop::collection::vec(prop::option::weighted(0.7, 0..3u8), 0..PATIENCE),
        ) {
            let (found, tested) = run(&verdicts);
            let usable: Vec<_> = (0..verdicts.len()).filter(|&place| verdicts[place].is_some()).collect();
            match found {
                Found::Change(low, high) => {
                    prop_assert!(usable.windows(2).any(|pair| pair == [low, high]));
                    prop_assert_ne!(verdicts[low], verdicts[high]);
                }
                Found::Same(low, high) => {
                    prop_assert_eq!((Some(&low), Some(&high)), (usable.first(), usable.last()));
                    prop_assert_eq!(verdicts[low], verdicts[high]);
                }
                Found::Nothing => prop_assert!(usable.len() < 2),
            }
            prop_assert_eq!(tested.iter().collect::<std::collections::HashSet<_>>().len(), tested.len());
        }
    }
}
