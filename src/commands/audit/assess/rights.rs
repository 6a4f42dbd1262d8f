//! An agent's row of the table: each right is as wide as its widest route.

use std::collections::{BTreeMap, BTreeSet};

use strum::VariantArray;

use crate::measure::{Agent, AgentState, RouteOutcome, Startup, widest};
use crate::platform::common::servers;
use crate::probe::Primitive;
use crate::receipt::audit::{Access, AgentKind, AuditedAgent, Right};

/// An agent's rights. Empty for an agent that may not be started.
pub fn of_agent(agent: &Agent, outcomes: &[RouteOutcome]) -> Vec<Right> {
    let right = |&primitive| right(agent, primitive, outcomes);
    Primitive::VARIANTS.iter().filter_map(right).collect()
}

fn right(agent: &Agent, primitive: Primitive, outcomes: &[RouteOutcome]) -> Option<Right> {
    let own = outcomes
        .iter()
        .filter(|tried| tried.route.primitive == primitive);
    let widest = match &agent.state {
        AgentState::Forbidden(_) => return None,
        AgentState::NotLoaded => None,
        AgentState::InDoubt(start) => Some(&**start),
        AgentState::Runs => Some(widest(own.clone())?),
    };
    let doubt = widest.and_then(RouteOutcome::why_inconclusive);
    let origin = |tried: &RouteOutcome| {
        let origin = tried.route.origin.clone().filter(|_| tried.access.works());
        Some((tried.name.clone(), origin?))
    };
    let origins = own.clone().filter_map(origin).collect();
    let searched = own.clone().filter(|tried| tried.route.grant.is_some());
    let searched = searched.map(|tried| tried.name.clone()).collect();
    // Where two routes have one name, the wider comes last and stays.
    let mut routes: Vec<_> = own
        .map(|tried| (tried.name.clone(), tried.access))
        .collect();
    routes.sort();
    Some(Right {
        agent: agent.name.clone(),
        primitive,
        outcome: widest.map_or(Access::NotLoaded, |widest| widest.access),
        route: widest.map(|widest| widest.name.clone()).unwrap_or_default(),
        reason: doubt.map(|doubt| doubt.reason),
        detail: doubt.map(|doubt| doubt.detail.clone()),
        routes: routes.into_iter().collect(),
        origins,
        searched,
        evidence: widest
            .map(|widest| widest.evidence.clone())
            .unwrap_or_default(),
    })
}

pub fn summary(agent: &Agent, outcomes: &[RouteOutcome], startup: &Startup) -> AuditedAgent {
    let used: BTreeSet<_> = outcomes.iter().flat_map(|tried| &tried.tools).collect();
    let mut offered: BTreeSet<_> = outcomes.iter().flat_map(|tried| &tried.offered).collect();
    if agent.kind == AgentKind::Main {
        offered.extend(&startup.tools);
    }
    let tools = outcomes
        .iter()
        .filter_map(|call| Some((call.route.server_tool()?.to_owned(), call.access)));
    // Of a tool's routes, the widest comes last and stays.
    let tools = BTreeMap::from_iter(BTreeSet::from_iter(tools));
    offered.retain(|name| tools.keys().all(|tool| !servers::is_offered_as(tool, name)));
    let untried = offered.difference(&used).map(|&tool| tool.clone());
    AuditedAgent {
        through: agent.parents.clone(),
        tools,
        agent: agent.name.clone(),
        standing: agent.kind,
        file: agent.file.clone(),
        forbidden: agent.refusal().cloned(),
        untried: untried.collect(),
    }
}
