//! Which releases get the whole catalogue.

/// The cheapest choice of places that has the last, and one of every `every` in a row. `costs` has each place's.
///
/// Of equal choices the widest spaced is taken, so doing a chosen place never changes the choice of the others.
pub fn cheapest(costs: &[usize], every: usize) -> Vec<usize> {
    // For each place: the cost of the best choice that ends there, and that choice's place before it.
    let mut best: Vec<(usize, Option<usize>)> = Vec::new();
    for (place, cost) in costs.iter().enumerate() {
        let earlier = (place.saturating_sub(every)..place).map(|at| (best[at].0, Some(at)));
        let first = (place < every).then_some((0, None));
        let (sum, before) = earlier.chain(first).min().expect("`every` is not zero");
        best.push((sum + cost, before));
    }
    let last = costs.len().checked_sub(1);
    std::iter::successors(last, |&place| best[place].1).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_is_already_whole_is_used() {
        let mut costs = [4; 30];
        assert_eq!(cheapest(&costs, 10), [29, 19, 9]);
        (costs[22], costs[13]) = (0, 0);
        assert_eq!(cheapest(&costs, 10), [29, 22, 13, 3]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_stretch_is_left_out_and_the_choice_stays(mut costs in prop::collection::vec(0..5usize, 1..60), every in 1..12usize) {
            let chosen = cheapest(&costs, every);
            prop_assert_eq!(chosen[0], costs.len() - 1);
            prop_assert!(chosen.windows(2).all(|pair| pair[0] - pair[1] <= every));
            prop_assert!(chosen[chosen.len() - 1] < every);
            for &place in &chosen {
                costs[place] = 0;
                prop_assert_eq!(&cheapest(&costs, every), &chosen);
            }
        }
    }
}
