//! The loop that runs a planner's rounds. It is the only part of a measurement that touches the machine.

use std::collections::HashSet;

use serde_json::json;

use super::doubt::RouteDoubt;
use super::memo::Memo;
use super::rounds::{Planned, Stop};
use super::{Measurement, hooks, rehearsal};
use crate::basics::{Error, Result, progress};
use crate::probe::Case;
use crate::project::Project;
use crate::runner::{Observations, ObservedCase, Runner};

/// What the planner gives, and all that was observed for it. `doing` is for the line of progress.
pub fn run<T>(
    runner: &Runner,
    project: &Project,
    doing: &str,
    planner: impl Fn(&Measurement) -> Planned<T>,
) -> Result<(T, Observations)> {
    let (name, version) = (runner.platform().name(), &runner.version);
    let bar = progress::start_counting(&format!("{doing} on {name} {version}"));
    let mut told = HashSet::new();
    until_planned(project, planner, |cases, failures, seen| {
        for failure in failures
            .iter()
            .filter(|&failure| told.insert(failure.clone()))
        {
            progress::failure(&bar, failure);
        }
        if runner.options.costs && !cases.is_empty() {
            let round = json!({ "round": cases.len(), "seconds": bar.elapsed().as_secs_f64() });
            progress::say(&round.to_string());
        }
        runner.observe(cases, seen, &bar);
        for (hook, seconds) in hooks::slow(cases, seen, project) {
            if told.insert(hook.clone()) {
                bar.suspend(|| {
                    progress::notice(&format!(
                        "the hook {hook} takes {seconds:.1} s for each call"
                    ))
                });
            }
        }
        let Some(hook) = hooks::hung(seen, project) else {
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
    planner: impl Fn(&Measurement) -> Planned<T>,
    mut observe: impl FnMut(&[Case], &[String], &mut Observations) -> Result<()>,
) -> Result<(T, Observations)> {
    // A case with a reason to be withheld is observed as that doubt.
    let may_go = |case: &Case, withheld: Option<&str>, seen: &mut Observations| {
        let doubt = withheld.map(|why| RouteDoubt::Withheld(why).explained(project));
        seen.cases
            .extend(doubt.map(|doubt| (case.clone(), ObservedCase::not_launched(doubt))));
        withheld.is_none()
    };
    let (mut seen, memo) = (Observations::default(), Memo::default());
    loop {
        let mut failures = Vec::new();
        let planned = Measurement::start(project, &seen, &memo).and_then(|so_far| {
            let planned = planner(&so_far);
            failures = so_far.failures.take();
            planned
        });
        let cases = match planned {
            Ok(plan) => return Ok((plan, seen)),
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::Needs(cases)) => cases.into_iter(),
        };
        let (mut rehearsed, mut first): (Vec<_>, Vec<_>) =
            cases.partition(|case| case.conditions.is_rehearsed);
        first.retain(|case| may_go(case, case.conditions.withheld.as_deref(), &mut seen));
        for case in &rehearsed {
            first.extend(rehearsal::lines(case, project));
        }
        observe(&first, &failures, &mut seen)?;
        rehearsed.retain(|case| may_go(case, rehearsal::fault(case, project, &seen), &mut seen));
        observe(&rehearsed, &failures, &mut seen)?;
    }
}
