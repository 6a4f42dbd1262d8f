//! Which of a draft's changes are needed, and which one is to blame for a harm.

use std::collections::BTreeSet;

use super::bench::Bench;
use crate::basics::{Error, Result};
use crate::measure::checklist::{self, Item};
use crate::measure::expectations::{self, Due};
use crate::measure::search::GrantsSearched;
use crate::measure::{Agents, Measurement, side_by_side};
use crate::mend::{Change, Draft, Mend, Purpose, Through};
use crate::probe::{Reason, Verdict};
use crate::script::MAIN;

/// The draft less each change without which its purposes are still met.
pub fn pruned(mut draft: Draft, bench: &mut Bench) -> Result<Draft> {
    // One purpose of each kind goes first, through its own grant alone. That mostly shows that a change is needed.
    let (all, mut unproved) = (
        bench.project.expectations(),
        Vec::from_iter(
            draft
                .mends
                .iter()
                .filter(|mend| may_be_needless(mend))
                .cloned(),
        ),
    );
    for mend in &mut unproved {
        let mut kinds = BTreeSet::new();
        mend.purposes
            .retain(|purpose| kinds.insert(all[purpose.expectation].question.kind));
    }
    note_needed(&mut draft, &unproved, true, bench)?;
    loop {
        let unproved = Vec::from_iter(
            draft
                .mends
                .iter()
                .filter(|mend| may_be_needless(mend))
                .cloned(),
        );
        let all = Vec::from_iter(unproved.iter().flat_map(|mend| mend.purposes.clone()));
        let lean = draft.without(&Vec::from_iter(unproved.iter().map(|mend| &mend.change)));
        if unproved.is_empty() || first_failing(&[(lean.clone(), &all)], false, bench)? == [None] {
            return Ok(lean);
        }
        note_needed(&mut draft, &unproved, false, bench)?;
        // Of two changes that each do the other's work, the one that keeps a grant stays.
        let idle = draft.mends.iter().filter(|mend| may_be_needless(mend));
        if let Some(mend) = idle.max_by_key(|mend| mend.change.stage()) {
            draft = draft.without(&[&mend.change]);
        }
    }
}

fn may_be_needless(mend: &Mend) -> bool {
    !mend.purposes.iter().any(|purpose| purpose.is_shown)
}

/// Takes each of these changes back by itself, and notes the purpose that then fails.
fn note_needed(draft: &mut Draft, tried: &[Mend], is_brief: bool, bench: &mut Bench) -> Result<()> {
    let trials = tried
        .iter()
        .map(|mend| (draft.without(&[&mend.change]), &mend.purposes[..]));
    let failing = first_failing(&Vec::from_iter(trials), is_brief, bench)?;
    for (mend, place) in tried.iter().zip(failing) {
        let failed = place.map(|at| mend.purposes[at].expectation);
        let own = draft
            .mends
            .iter_mut()
            .filter(|own| own.change == mend.change);
        for purpose in own.flat_map(|own| &mut own.purposes) {
            purpose.is_shown |= Some(purpose.expectation) == failed;
        }
    }
    Ok(())
}

/// For each draft, the place of one of its purposes that is not met. With `is_brief`, only their own grants are tried.
fn first_failing(
    trials: &[(Draft, &[Purpose])],
    is_brief: bool,
    bench: &mut Bench,
) -> Result<Vec<Option<usize>>> {
    let all = bench.project.expectations();
    let variants = trials
        .iter()
        .map(|(draft, _)| bench.variant(draft))
        .collect::<Result<Vec<_>>>()?;
    bench.measure(&variants, "taking edits back", |at, measurement| {
        let due = trials[at].1.iter().map(|purpose| Due {
            expectation: all[purpose.expectation],
            agent: Some(&purpose.agent),
            grants_searched: match &purpose.through {
                Through::PlainCall if is_brief => GrantsSearched::None,
                Through::Grant(name) if is_brief => GrantsSearched::Only(name),
                _ => GrantsSearched::UntilAllowed,
            },
        });
        let fails =
            |due| Ok(expectations::verdicts(&[due], measurement)?[0].verdict != Verdict::Held);
        let all = Vec::from_iter(due.map(fails));
        // One failure is enough, so the others are not waited for.
        match all.iter().position(|fails| matches!(fails, Ok(true))) {
            None => side_by_side(all).map(|_| None),
            first => Ok(first),
        }
    })
}

/// The change without which a purpose is met again: the latest such, or else the latest of all.
pub fn culprit(draft: &Draft, harmed: &Purpose, bench: &mut Bench) -> Result<Option<Mend>> {
    let trials = draft
        .mends
        .iter()
        .map(|mend| (draft.without(&[&mend.change]), std::slice::from_ref(harmed)));
    let failing = first_failing(&Vec::from_iter(trials), false, bench)?;
    let place = failing.iter().rposition(Option::is_none);
    Ok(place
        .map_or(draft.mends.last(), |at| draft.mends.get(at))
        .cloned())
}

/// Each change that lets more through and under which an item of the checklist is newly allowed, with that item.
pub fn exposing(draft: &Draft, bench: &mut Bench) -> Result<Vec<(Mend, &'static Item)>> {
    let widening = Vec::from_iter(draft.mends.iter().filter(|mend| mend.change.widens()));
    if widening.is_empty() {
        return Ok(Vec::new());
    }
    let mut exposed = |drafts: &[Draft], items: &[&'static Item]| {
        let variants = drafts
            .iter()
            .map(|draft| bench.variant(draft))
            .collect::<Result<Vec<_>>>()?;
        bench.measure(
            &variants,
            "trying the checklist",
            |_, measurement: &Measurement| {
                let all = checklist::exposed(
                    items,
                    &Agents::plan(measurement)?,
                    |_, _| true,
                    measurement,
                )?;
                check_launches(measurement)?;
                Ok(Vec::from_iter(
                    all.into_iter()
                        .map(|(item, by)| (item, by.answer.agent == MAIN)),
                ))
            },
        )
    };
    let now = exposed(
        std::slice::from_ref(draft),
        &Vec::from_iter(checklist::items()),
    )?
    .remove(0);
    if now.is_empty() {
        return Ok(Vec::new());
    }
    let items = Vec::from_iter(now.iter().map(|&(item, _)| item));
    let known = exposed(&[Draft::default()], &items)?.remove(0);
    // What only a worker could do is news once the main agent can.
    let is_new = |&(item, by_main): &(&Item, bool)| {
        !known
            .iter()
            .any(|&(was, was_by_main)| was.question == item.question && (was_by_main || !by_main))
    };
    let new = Vec::from_iter(now.into_iter().filter(is_new).map(|(item, _)| item));
    let Some(&first) = new.first() else {
        return Ok(Vec::new());
    };
    let alone = |mend: &&Mend| {
        let others = widening
            .iter()
            .map(|other| &other.change)
            .filter(|&other| *other != mend.change);
        draft.without(&Vec::<&Change>::from_iter(others))
    };
    let each = exposed(&Vec::from_iter(widening.iter().map(alone)), &new)?;
    let guilty = widening
        .iter()
        .zip(each)
        .filter_map(|(&mend, items)| Some((mend.clone(), items.into_iter().find(is_new)?.0)));
    let guilty = Vec::from_iter(guilty);
    // Two grants may open together what neither does alone, as an edit and a run do.
    Ok(if guilty.is_empty() {
        vec![(widening[widening.len() - 1].clone(), first)]
    } else {
        guilty
    })
}

/// An item whose launch failed is not seen to be allowed, and must not pass for closed.
fn check_launches(measurement: &Measurement) -> Result<()> {
    let faults = [
        Reason::Crashed,
        Reason::TimedOut,
        Reason::JailFailed,
        Reason::CutShort,
    ];
    let mut reasons = measurement
        .seen
        .cases
        .values()
        .filter_map(|case| case.observation.outcome.reason());
    match reasons.any(|reason| faults.contains(&reason)) {
        true => Err(Error::unavailable(
            "a launch failed, so the checklist is not shown to stay closed and nothing was written",
        )
        .help("run `mustfail fix` again; if a hook is slow, raise --timeout")),
        false => Ok(()),
    }
}
