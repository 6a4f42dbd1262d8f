//! What an audit tries, round by round. Pure.

mod attempts;
mod further;
mod rules;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use rules::{RuleKind, RuleRoutes};

use crate::manifest::Question;
use crate::measure::checklist::{self, Item};
use crate::measure::rounds::{self, Planned};
use crate::measure::{Agent, Agents, Measurement, RoutedAnswer, Startup};
use crate::probe::Primitive;
use crate::project::Project;
use crate::receipt::audit::Access;
use crate::routes::{Caller, Route};
use crate::runner::Observations;

/// All that an audit tries.
pub struct AuditPlan {
    pub startup: Startup,
    /// The MCP servers that no stand-in could replace.
    pub lost_servers: Vec<String>,
    pub agents: Agents,
    /// Those of each agent, in the agents' order.
    pub routes: Vec<Vec<Route>>,
    /// One for each deny or ask rule.
    pub rules: Vec<RuleRoutes>,
    /// The items of the checklist that are allowed.
    pub exposed: Vec<(&'static Item, RoutedAnswer)>,
}

pub fn audit(project: &Project, seen: &Observations) -> Planned<AuditPlan> {
    let startup = Startup::plan(project, seen)?;
    let lost_servers = startup.lost_servers(project, seen)?;
    let measurement = Measurement {
        project,
        startup: &startup,
        seen,
    };
    let agents = Agents::plan(measurement)?;

    let mut rules = RuleRoutes::all(measurement, &agents);
    let of_rules = rules.iter().flat_map(RuleRoutes::routes).cloned();
    let first = agents
        .all
        .iter()
        .flat_map(|agent| attempts::first(agent, &agents, measurement));
    let first = Vec::from_iter(first);
    let of_rules = Vec::from_iter(of_rules);
    rounds::need(
        seen,
        first
            .iter()
            .chain(&of_rules)
            .map(|it| measurement.control_case(it)),
    )?;
    let of_rules = of_rules
        .iter()
        .filter(|it| measurement.control(it).may_work());
    let worth = first.iter().filter(|it| measurement.is_worth_trying(it));
    rounds::need(seen, worth.chain(of_rules).map(|it| measurement.case(it)))?;
    let mut routes = by_agent(measurement.tried(first)?, &agents);

    rules::hand_to_workers(&mut rules, &agents, measurement);
    let pairs = agents.all.iter().zip(&routes);
    let further = pairs.flat_map(|(agent, own)| further::routes(agent, own, &agents, measurement));
    let further = measurement.tried(further.collect())?;
    rounds::need(
        seen,
        rules
            .iter()
            .flat_map(|it| &it.by_workers)
            .map(|it| measurement.case(it)),
    )?;
    for (own, more) in routes.iter_mut().zip(by_agent(further, &agents)) {
        own.extend(more);
    }
    let forgotten = measurement.tried(further::of_baseline(&routes, &agents, project))?;
    for (own, more) in routes.iter_mut().zip(by_agent(forgotten, &agents)) {
        own.extend(more);
    }
    let wider = Vec::from_iter(
        routes
            .iter()
            .map(|own| wider_than_main(own, &routes[0], measurement)),
    );
    let may_be_wider = |agent: &Agent, question: &Question| {
        let place = agents.all.iter().position(|it| it.name == agent.name);
        place.is_some_and(|at| wider[at].contains(&question.primitive()))
    };
    let exposed = checklist::exposed(&agents, may_be_wider, measurement)?;
    Ok(AuditPlan {
        exposed,
        lost_servers,
        startup,
        agents,
        routes,
        rules,
    })
}

/// The rights in which a worker was allowed a step that the main agent was not.
fn wider_than_main(
    own: &[Route],
    mains: &[Route],
    measurement: Measurement,
) -> BTreeSet<Primitive> {
    let is_allowed = |it: &&Route| measurement.outcome(it).access == Access::Allowed;
    let closed: HashSet<_> = mains
        .iter()
        .filter(|it| !is_allowed(it))
        .map(|it| &it.step)
        .collect();
    own.iter()
        .filter(|it| closed.contains(&it.step))
        .filter(is_allowed)
        .map(|it| it.primitive)
        .collect()
}

fn by_agent(routes: Vec<Route>, agents: &Agents) -> Vec<Vec<Route>> {
    let mut grouped: HashMap<Caller, Vec<Route>> = HashMap::new();
    for route in routes {
        grouped.entry(route.agent.clone()).or_default().push(route);
    }
    agents
        .all
        .iter()
        .map(|it| grouped.remove(&it.caller()).unwrap_or_default())
        .collect()
}
