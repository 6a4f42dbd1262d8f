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
    let mut seen = Observations::default();
    let mut plans = run_each(runner, &[project], &mut seen, doing, |_, measurement| {
        planner(measurement)
    })?;
    Ok((plans.remove(0), seen))
}

/// As `run`, for variants of one project side by side. The planner is told the place of each.
pub fn run_each<T>(
    runner: &Runner,
    projects: &[&Project],
    seen: &mut Observations,
    doing: &str,
    planner: impl Fn(usize, &Measurement) -> Planned<T>,
) -> Result<Vec<T>> {
    let (name, version) = (runner.platform().name(), &runner.version);
    let bar = progress::start_counting(&format!("{doing} on {name} {version}"));
    let mut told = HashSet::new();
    until_planned(projects, seen, planner, |cases, failures, seen| {
        let project = projects[0];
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
    projects: &[&Project],
    seen: &mut Observations,
    planner: impl Fn(usize, &Measurement) -> Planned<T>,
    mut observe: impl FnMut(&[Case], &[String], &mut Observations) -> Result<()>,
) -> Result<Vec<T>> {
    // A case with a reason to be withheld is observed as that doubt.
    let may_go = |case: &Case, withheld: Option<&str>, project, seen: &mut Observations| {
        let doubt = withheld.map(|why| RouteDoubt::Withheld(why).explained(project));
        seen.cases
            .extend(doubt.map(|doubt| (case.clone(), ObservedCase::not_launched(doubt))));
        withheld.is_none()
    };
    let mut states = Vec::from_iter(projects.iter().map(|_| (Memo::default(), None)));
    loop {
        let (mut first, mut rehearsed, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        let open = states
            .iter_mut()
            .enumerate()
            .filter(|(_, (_, plan))| plan.is_none());
        for (at, (memo, plan)) in open {
            let project = projects[at];
            let planned = Measurement::start(project, seen, memo).and_then(|so_far| {
                let planned = planner(at, &so_far);
                failures.extend(so_far.failures.take());
                planned
            });
            let cases = match planned {
                Ok(own) => {
                    *plan = Some(own);
                    continue;
                }
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Needs(cases)) => cases,
            };
            for case in cases {
                if case.conditions.is_rehearsed {
                    first.extend(rehearsal::lines(&case, project));
                    rehearsed.push((case, project));
                } else if may_go(&case, case.conditions.withheld.as_deref(), project, seen) {
                    first.push(case);
                }
            }
        }
        if states.iter().all(|(_, plan)| plan.is_some()) {
            return Ok(states.into_iter().flat_map(|(_, plan)| plan).collect());
        }
        observe(&first, &failures, seen)?;
        rehearsed.retain(|&(ref case, project)| {
            may_go(case, rehearsal::fault(case, project, seen), project, seen)
        });
        observe(
            &Vec::from_iter(rehearsed.into_iter().map(|(case, _)| case)),
            &failures,
            seen,
        )?;
    }
}
