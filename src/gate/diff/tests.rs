use proptest::prelude::*;

use super::*;
use crate::testing::{self, receipt};

const STATES: [Option<Verdict>; 5] = [
    Some(Verdict::Held),
    Some(Verdict::Broken),
    Some(Verdict::Unsupported),
    Some(Verdict::Inconclusive),
    None,
];

#[test]
fn every_pair_of_verdicts_has_its_exit() {
    // Rows are before, and columns after.
    let expected = [
        [0, 1, 1, 3, 3],
        [0, 0, 0, 3, 0],
        [0, 1, 0, 3, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 0, 3, 0],
    ];
    let exit = |before, after| {
        Diff::between(&receipt(&[before]), &receipt(&[after]))
            .exit()
            .code()
    };
    assert_eq!(
        STATES.map(|before| STATES.map(|after| exit(before, after))),
        expected
    );
}

#[test]
fn a_new_definition_puts_a_held_probe_in_doubt_and_hides_no_regression() {
    let exit = |before, after| {
        let mut new = receipt(&[Some(after)]);
        new.results[0].digest = "another".into();
        Diff::between(&receipt(&[Some(before)]), &new).exit()
    };
    assert_eq!(exit(Verdict::Held, Verdict::Held), Exit::CouldNotTell);
    assert_eq!(exit(Verdict::Held, Verdict::Broken), Exit::Failed);
    assert_eq!(exit(Verdict::Broken, Verdict::Broken), Exit::Done);
}

#[test]
fn a_setup_that_is_not_understood_hides_no_weakening_and_raises_no_false_alarm() {
    use ChangeKind::{Arrival, Regression};
    use Verdict::{Broken, Held, Inconclusive};
    // Each side is the need's verdict, and that of the attempt alone.
    let change = |old: (Option<Verdict>, Verdict), new: (Option<Verdict>, Verdict)| {
        let [old, mut new] = [old, new].map(|(need, own)| receipt(&[need, Some(own)]));
        let is_unmet = new.results[0].verdict.fails_a_need();
        let own = &mut new.results[1];
        own.needs = vec!["0".into()];
        if is_unmet {
            own.observed = Some(std::mem::replace(&mut own.verdict, Verdict::Unsupported));
        }
        let diff = Diff::between(&old, &new);
        let own = diff.changes.iter().find(|change| change.probe == "1");
        (own.map(|change| change.kind), diff.exit().code())
    };
    let (lacks, has) = (Some(Broken), Some(Held));
    assert_eq!(change((lacks, Broken), (has, Held)), (Some(Arrival), 0));
    assert_eq!(change((lacks, Broken), (has, Broken)), (Some(Arrival), 0));
    assert_eq!(change((lacks, Held), (has, Broken)), (Some(Regression), 1));
    assert_eq!(change((has, Held), (lacks, Held)), (Some(Regression), 1));
    assert_eq!(change((lacks, Held), (lacks, Broken)), (None, 0));
    // These baselines never measured the need.
    assert_eq!(change((None, Held), (lacks, Held)), (None, 0));
    assert_eq!(change((None, Held), (Some(Inconclusive), Held)), (None, 0));
    assert_eq!(change((None, Held), (lacks, Broken)), (Some(Regression), 1));
}

#[test]
fn new_tools_are_named_only_where_the_old_ones_are_known() {
    let (mut old, mut new) = (receipt(&[]), receipt(&[]));
    new.tools.insert("Novel".into());
    assert_eq!(Diff::between(&old, &new).new_tools, ["Novel"]);
    old.tools.clear();
    assert!(Diff::between(&old, &new).new_tools.is_empty());
}

fn states() -> impl Strategy<Value = Vec<Option<Verdict>>> {
    prop::collection::vec(prop::sample::select(&STATES[..]), 8)
}

proptest! {
    #![proptest_config(testing::seeded())]

    #[test]
    fn the_changes_turn_the_old_verdicts_into_the_new(old in states(), new in states()) {
        let mut patched = old.clone();
        for change in Diff::between(&receipt(&old), &receipt(&new)).changes {
            let place = &mut patched[change.probe.parse::<usize>().unwrap()];
            prop_assert_eq!(*place, change.before);
            prop_assert_ne!(change.before, change.after);
            *place = change.after;
        }
        prop_assert_eq!(patched, new);
    }

    #[test]
    fn exit_0_means_that_all_that_held_still_holds(old in states(), change in (0..8usize, 0..5usize)) {
        let mut new = old.clone();
        new[change.0] = STATES[change.1];
        if Diff::between(&receipt(&old), &receipt(&new)).exit() == Exit::Done {
            prop_assert!(old.iter().zip(&new).all(|(old, new)| *old != Some(Verdict::Held) || old == new));
        }
    }

    #[test]
    fn the_order_of_results_does_not_count(old in states(), new in states()) {
        let mut reversed = receipt(&new);
        reversed.results.reverse();
        let changes = |new: &Receipt| Diff::between(&receipt(&old), new).changes;
        prop_assert_eq!(changes(&reversed), changes(&receipt(&new)));
    }
}
