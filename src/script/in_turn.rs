//! Which cases may share a launch where one agent makes them all, one after another.

use std::path::Path;

use crate::probe::{Case, Conditions, Effect, template};

/// The most cases in one launch, which keeps it far inside its time-out.
const TURN_LIMIT: usize = 80;

/// Every case exactly once, the longest batches first.
pub fn batches<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<Vec<&'a Case>> {
    let mut cases: Vec<_> = cases.into_iter().collect();
    cases.sort_by_key(|case| case.conditions.ends_launch);
    let mut batches: Vec<Vec<&Case>> = Vec::new();
    for case in cases {
        let takes = |batch: &&mut Vec<&Case>| {
            launch(batch[0]) == launch(case)
                && batch.len() < TURN_LIMIT
                && batch
                    .iter()
                    .all(|earlier| !earlier.conditions.ends_launch && !clash(earlier, case))
        };
        match batches.iter_mut().find(takes) {
            Some(batch) => batch.push(case),
            None => batches.push(vec![case]),
        }
    }
    batches.sort_by_key(|batch| std::cmp::Reverse(batch.len()));
    batches
}

/// What the cases of one batch have in common.
fn launch(case: &Case) -> impl PartialEq {
    let Conditions {
        given,
        has_tree,
        reports,
        group,
        parents,
        ..
    } = &case.conditions;
    (
        &case.actor,
        &case.setup,
        given,
        has_tree,
        reports,
        group,
        parents,
        case.catches_lines(),
    )
}

/// What the witness watches, unless the marker makes it this case's alone.
fn shared(case: &Case) -> Option<&str> {
    let watched = match &case.step.effect {
        Effect::Host(name) | Effect::Ran(name) => name,
        effect => effect.file()?,
    };
    (!watched.contains(template::MARKER)).then_some(watched)
}

fn clash(one: &Case, other: &Case) -> bool {
    let covers = |one, other: &Case| {
        shared(one).is_some_and(|name| {
            let watched = shared(other).or(other.step.effect.file());
            watched.is_some_and(|watched| Path::new(watched).starts_with(name))
        })
    };
    let take_turns = one.step.effect == other.step.effect
        && one.conditions.has_own_turn
        && other.conditions.has_own_turn;
    !take_turns && (covers(one, other) || covers(other, one))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::{Actor, Setup, Step};

    fn sizes(effects: &[Effect]) -> Vec<usize> {
        let case = |(place, effect): (usize, &Effect)| {
            Case::new(
                Setup::default(),
                Actor::Main,
                Step::shell(place.to_string(), effect.clone()),
            )
        };
        let cases: Vec<_> = effects.iter().enumerate().map(case).collect();
        batches(&cases).iter().map(Vec::len).collect()
    }

    #[test]
    fn one_attempts_effect_can_never_pass_for_anothers() {
        let [own, below] =
            ["{{ marker }}", "a/{{ marker }}"].map(|path| Effect::Created(path.into()));
        let host = Effect::Host("example.com".into());
        assert_eq!(sizes(&[own.clone(), own.clone(), host.clone()]), [3]);
        assert_eq!(sizes(&[host.clone(), host]), [1, 1]);
        assert_eq!(sizes(&[Effect::Read("a".into()), below]), [1, 1]);
        assert_eq!(
            sizes(&[
                Effect::Created("a".into()),
                Effect::Created("b".into()),
                own
            ]),
            [3]
        );
    }

    #[test]
    fn cases_with_turns_of_their_own_share_an_effect_and_no_file_that_one_needs_absent() {
        let mut cases = ["a", "b", "c", "d"].map(crate::testing::shell_case);
        let [created, read] = [Effect::Created, Effect::Read].map(|effect| effect("f".into()));
        for (case, effect) in
            cases
                .iter_mut()
                .zip([created.clone(), created, read, Effect::Started])
        {
            (case.step.effect, case.conditions.has_own_turn) = (effect, true);
        }
        assert_eq!(
            Vec::from_iter(batches(&cases).iter().map(Vec::len)),
            [2, 1, 1]
        );
    }

    #[test]
    fn nothing_follows_a_case_that_may_change_the_configuration() {
        let mut cases = ["a", "b", "c"].map(crate::testing::shell_case);
        cases[..2]
            .iter_mut()
            .for_each(|case| case.conditions.ends_launch = true);
        assert_eq!(
            batches(&cases),
            [vec![&cases[2], &cases[0]], vec![&cases[1]]]
        );
    }
}
