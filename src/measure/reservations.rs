//! What the answers to a question leave out: untried grants, waivers, and code that can be edited.

use itertools::Itertools;

use super::rounds::Planned;
use super::search::{self, GrantsSearched, Search};
use super::{Agent, Agents, Measurement, RouteOutcome, RoutedAnswer, answer};
use crate::receipt::answer::{Opening, Reservations};
use crate::receipt::audit::Access;
use crate::routes::Sought;

/// The reservations of some agents' answers, but for `open_to_code`.
pub fn of<'a>(answers: impl IntoIterator<Item = &'a RoutedAnswer>) -> Reservations {
    let all = Vec::from_iter(answers.into_iter().flat_map(|answer| &answer.found));
    let untried = all.iter().flat_map(|found| &found.at_large);
    let contained = all.iter().flat_map(|found| &found.contained);
    let name = |outcome: &RouteOutcome| answer::as_written(&outcome.name.to_string());
    Reservations {
        untried: untried.map(|grant| grant.rule.clone()).unique().collect(),
        waived: all
            .iter()
            .flat_map(|found| found.waived.clone())
            .unique()
            .collect(),
        contained: contained.map(name).unique().collect(),
        quoting: all
            .iter()
            .flat_map(|found| &found.quoting)
            .map(name)
            .unique()
            .collect(),
        open_to_code: Vec::new(),
    }
}

/// The grants through which one of these agents can run any command with no prompt.
pub fn open_to_code(
    some: &[&Agent],
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<Vec<Opening>> {
    let search = |&agent| Search {
        sought: Sought::AnyCommand,
        agent,
        known: Vec::new(),
        heeds_waivers: true,
        grants_searched: GrantsSearched::Each,
        keeps_prompts: false,
    };
    let searches = Vec::from_iter(
        some.iter()
            .filter(|agent| {
                agent.runs()
                    && agent
                        .twin()
                        .is_none_or(|twin| some.iter().all(|other| other.name != *twin))
            })
            .map(search),
    );
    let found = search::plan(&searches, agents, measurement)?.into_iter();
    let mut outcomes = Vec::from_iter(found.flat_map(|found| found.outcomes));
    outcomes.retain(|outcome| outcome.access == Access::Allowed);
    let mut all = answer::openings(&outcomes, measurement.project);
    all.sort_by_key(|opening| opening.route.len());
    Ok(all)
}
