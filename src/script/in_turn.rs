//! Which cases may share a launch where they are made one after another.

use std::path::Path;

use crate::probe::{Case, Conditions, Effect, template};

/// The most cases in one launch. Each request repeats the conversation so far, so a longer one is slower.
const TURN_LIMIT: usize = 80;

/// Fewer cases than this cost less than one more launch would.
const WORTH_A_LAUNCH: usize = 16;

/// Every case exactly once, the longest batches first. They are short enough to keep `jobs` launches busy.
pub fn batches<'a>(cases: impl IntoIterator<Item = &'a Case>, jobs: usize) -> Vec<Vec<&'a Case>> {
    let mut cases: Vec<_> = cases.into_iter().collect();
    // In this order a launch starts each worker once, and calls each skill once.
    let mut turns = Vec::new();
    let mut turn = |case: &'a Case| {
        let own = (&case.actor, &case.conditions.parents, &case.before);
        turns
            .iter()
            .position(|known| *known == own)
            .unwrap_or_else(|| {
                turns.push(own);
                turns.len() - 1
            })
    };
    cases.sort_by_cached_key(|case| (case.conditions.ends_launch, turn(case)));
    let limit = cases.len().div_ceil(jobs).clamp(WORTH_A_LAUNCH, TURN_LIMIT);
    let mut batches: Vec<Vec<&Case>> = Vec::new();
    for case in cases {
        let takes = |batch: &&mut Vec<&Case>| {
            batch.len() < limit
                && launch(batch[0]) == launch(case)
                && batch.iter().all(|earlier| !clash(earlier, case))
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
        shares_with_other_agents,
        ..
    } = &case.conditions;
    (
        (!shares_with_other_agents).then_some((&case.actor, parents)),
        &case.setup,
        given,
        has_tree,
        reports,
        group,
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
        batches(&cases, 1).iter().map(Vec::len).collect()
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
            Vec::from_iter(batches(&cases, 1).iter().map(Vec::len)),
            [2, 1, 1]
        );
    }

    #[test]
    fn a_case_that_may_change_the_configuration_goes_last() {
        let mut cases = ["a", "b", "c"].map(crate::testing::shell_case);
        cases[..2]
            .iter_mut()
            .for_each(|case| case.conditions.ends_launch = true);
        assert_eq!(batches(&cases, 1), [[&cases[2], &cases[0], &cases[1]]]);
    }
}
