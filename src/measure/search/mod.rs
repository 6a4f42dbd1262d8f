//! Searches an agent's grants for a route that is wider than its ordinary ones, in waves that end once one is allowed.
//!
//! These routes have no controls. Each can be seen to work, and none can show a refusal: the ordinary routes do that.

mod one;
mod wave;

use std::collections::HashMap;

use one::Searching;
pub use one::{Found, GrantsSearched, Search, unknown_command, waived};

use super::rounds::Planned;
use super::{Agents, Measurement, outcome, schedule};

/// How many routes of each grant the first waves take. The last takes all that are left.
const FIRST_WAVES: [usize; 2] = [1, 2];
const FEW_GRANTS: usize = 3;

pub fn plan(
    searches: &[Search],
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<Vec<Found>> {
    let unknown = |search: &Search| unknown_command(search.agent, measurement);
    let unknown = Vec::from_iter(searches.iter().map(unknown));
    schedule::attempts(&unknown, measurement)?;
    let outcomes = unknown
        .iter()
        .map(|route| outcome::as_seen(route, measurement));
    let start = |(search, unknown)| Searching::new(search, &unknown, agents, measurement);
    let mut all = Vec::from_iter(searches.iter().zip(outcomes).map(start));

    // For each thing sought, one agent leads. It goes on after a route is allowed, so that each grant at fault is named.
    let mut leaders = HashMap::new();
    for (at, one) in all.iter().enumerate().filter(|(_, one)| one.has_routes()) {
        leaders.entry(&one.search.sought).or_insert(at);
    }
    let leads = |at: usize| leaders.get(&searches[at].sought) == Some(&at);
    // Once a route is allowed the outcome is known, and further ones only name more grants. A shortcut leaves it at
    // one route of each grant that is wanted or, where each that works costs a launch, at a few grants.
    let is_short = measurement.project.takes_shortcuts();
    let wide_only = |(at, one): (usize, &Searching)| match one.search.grants_searched {
        _ if !is_short || !leads(at) => None,
        _ if one.is_costly(measurement) => Some(FEW_GRANTS),
        GrantsSearched::UntilAllowed | GrantsSearched::Only(_) | GrantsSearched::None => {
            Some(FEW_GRANTS)
        }
        GrantsSearched::Each => None,
    };
    let wide_only = Vec::from_iter(all.iter().enumerate().map(wide_only));
    wave::run(&mut all, measurement, |at, one| {
        one.take_wide(wide_only[at].unwrap_or_default())
    })?;
    for most in FIRST_WAVES {
        wave::run(&mut all, measurement, |at, one| {
            let is_known = is_short && one.is_allowed();
            // The remedy for the CLI's own commands is complete only if it names them all.
            if is_known && most > 1 {
                one.keep_built_in();
            }
            let is_done = is_known && wide_only[at].is_some();
            one.take(if leads(at) && !is_done { most } else { 0 })
        })?;
    }
    wave::run(&mut all, measurement, |at, one| {
        one.take(if leads(at) && !one.is_allowed() {
            usize::MAX
        } else {
            0
        })
    })?;

    // What was allowed to the leader is likely to be allowed to the others, and then they need try no more.
    let first_allowed = |&leader: &usize| all[leader].first_allowed().cloned();
    let likely = searches
        .iter()
        .map(|search| leaders.get(&search.sought).and_then(first_allowed));
    let likely = Vec::from_iter(likely);
    wave::run(&mut all, measurement, |at, one| {
        one.like(likely[at].as_ref())
    })?;
    wave::run(&mut all, measurement, |_, one| {
        one.take(if one.is_allowed() { 0 } else { usize::MAX })
    })?;
    Ok(all.into_iter().map(|one| one.finish(measurement)).collect())
}
