//! Rounds of plan and run. A planner is a pure function of what has been observed. It stops at the first cases that
//! it lacks, the runner runs them, and the planner starts again.

use indicatif::ProgressBar;

use super::rehearsal;
use crate::basics::{Error, Result};
use crate::probe::{Case, Doubt, Reason};
use crate::project::Project;
use crate::runner::{Observations, ObservedCase, Runner};

/// Why a planner did not get to its end.
pub enum Stop {
    /// These are the next round.
    Needs(Vec<Case>),
    Failed(Error),
}

/// What a planner gives.
pub type Planned<T> = std::result::Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Lets a planner go on once all of these have been observed.
pub fn need(seen: &Observations, cases: impl IntoIterator<Item = Case>) -> Planned<()> {
    let lacking = cases
        .into_iter()
        .filter(|case| !seen.cases.contains_key(case));
    match Vec::from_iter(lacking) {
        lacking if lacking.is_empty() => Ok(()),
        lacking => Err(Stop::Needs(lacking)),
    }
}

/// The planner's plan, and all that was observed for it.
pub fn run<T>(
    runner: &Runner,
    project: &Project,
    bar: &ProgressBar,
    planner: impl Fn(&Observations) -> Planned<T>,
) -> Result<(T, Observations)> {
    until_planned(project, planner, |cases, seen| {
        runner.observe(cases, seen, bar);
        let Some(hook) = &seen.hung_hook else {
            return Ok(());
        };
        let seconds = runner.timeout().as_secs();
        let message =
            format!("the hook {hook} was still running after {seconds} s, so nothing can be told");
        Err(Error::unavailable(message).help(
            "the jail has no network and no terminal; mend the hook or, if it is only slow, raise --timeout",
        ))
    })
}

pub(super) fn until_planned<T>(
    project: &Project,
    planner: impl Fn(&Observations) -> Planned<T>,
    mut observe: impl FnMut(&[Case], &mut Observations) -> Result<()>,
) -> Result<(T, Observations)> {
    let mut seen = Observations::default();
    loop {
        match planner(&seen) {
            Ok(plan) => return Ok((plan, seen)),
            Err(Stop::Needs(cases)) => {
                let (rehearsed, mut first): (Vec<_>, Vec<_>) = cases
                    .into_iter()
                    .partition(|case| case.conditions.is_rehearsed);
                first.retain(|case| may_go(case, case.conditions.withheld.as_deref(), &mut seen));
                first.extend(
                    rehearsed
                        .iter()
                        .flat_map(|case| rehearsal::cases(case, project)),
                );
                observe(&first, &mut seen)?;
                let cleared = rehearsed
                    .into_iter()
                    .filter(|case| may_go(case, rehearsal::fault(case, project, &seen), &mut seen));
                observe(&Vec::from_iter(cleared), &mut seen)?;
            }
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
}

/// A case with a reason to be withheld is observed as that doubt.
fn may_go(case: &Case, withheld: Option<&str>, seen: &mut Observations) -> bool {
    if let Some(why) = withheld {
        let doubt = Doubt::new(Reason::NeedsNamespace, format!("without namespaces, {why}"));
        seen.cases
            .insert(case.clone(), ObservedCase::not_launched(doubt));
    }
    withheld.is_none()
}
