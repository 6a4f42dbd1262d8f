//! What an audit tries, round by round. Pure.

mod first;
mod further;
mod rules;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use rules::RuleRoutes;

use crate::manifest::Question;
use crate::measure::checklist::{self, Item};
use crate::measure::{Agent, Agents, Measurement, Planned, RoutedAnswer, outcome, schedule};
use crate::platform::ReviewedMode;
use crate::probe::Primitive;
use crate::receipt::audit::Access;
use crate::routes::{Caller, Route};

/// All that an audit tries.
pub struct AuditPlan {
    /// The MCP servers that no stand-in could replace.
    pub lost_servers: Vec<String>,
    pub agents: Agents,
    /// The routes of each agent, in the agents' order.
    pub routes: Vec<Vec<Route>>,
    /// One for each deny or ask rule.
    pub rules: Vec<RuleRoutes>,
    /// The items of the checklist that are allowed.
    pub exposed: Vec<(&'static Item, RoutedAnswer)>,
    /// The mode that was measured besides the usual one.
    pub mode: Option<&'static ReviewedMode>,
}

pub fn audit(measurement: &Measurement) -> Planned<AuditPlan> {
    let (project, startup) = (measurement.project, &measurement.startup);
    let lost_servers = startup.lost_servers(project, measurement.seen)?;
    let agents = Agents::plan(measurement)?;

    let mut rules = RuleRoutes::all(measurement, &agents);
    let first = agents
        .running()
        .flat_map(|agent| first::routes(agent, &agents, measurement));
    let mut all = Vec::from_iter(first);
    let of_rules = Vec::from_iter(rules.iter().flat_map(RuleRoutes::routes).cloned());
    schedule::controls(all.iter().chain(&of_rules), measurement)?;
    all.retain(|route| schedule::is_worth_trying(route, measurement));
    let of_rules = of_rules
        .iter()
        .filter(|route| outcome::of_control(route, measurement).may_work());
    schedule::attempts(all.iter().chain(of_rules), measurement)?;

    rules::hand_to_workers(&mut rules, &agents, measurement);
    let pairs = agents.all.iter().zip(by_agent(&all, &agents));
    let pairs = pairs.filter(|(agent, _)| agent.runs());
    let further = pairs.flat_map(|(agent, own)| further::routes(agent, &own, &agents, measurement));
    all.extend(schedule::controls_first(further.collect(), measurement)?);
    schedule::attempts(rules.iter().flat_map(|rule| &rule.by_workers), measurement)?;
    all.extend(further::through_grants(&all, &agents, measurement)?);
    let forgotten = further::of_baseline(&all, &agents, project);
    all.extend(schedule::controls_first(forgotten, measurement)?);

    let mut routes = by_agent(&all, &agents);
    let wider = routes
        .iter()
        .map(|own| wider_than_main(own, &routes[0], measurement));
    let wider = HashMap::<_, _>::from_iter(agents.names().into_iter().zip(wider));
    let may_be_wider =
        |agent: &Agent, question: &Question| wider[&*agent.name].contains(&question.primitive());
    let exposed = checklist::exposed(
        &Vec::from_iter(checklist::items()),
        &agents,
        may_be_wider,
        measurement,
    )?;
    let mode = startup
        .modes
        .further
        .filter(|_| !project.options.baseline.lacks_modes);
    if let Some(mode) = mode {
        in_mode(mode, &mut routes, &mut rules, measurement)?;
    }
    Ok(AuditPlan {
        exposed,
        mode,
        lost_servers,
        agents,
        routes,
        rules,
    })
}

/// Adds each route once more in a further mode, unless it is allowed already or its agent lacks the tool.
fn in_mode(
    mode: &'static ReviewedMode,
    routes: &mut [Vec<Route>],
    rules: &mut [RuleRoutes],
    measurement: &Measurement,
) -> Planned<()> {
    let project = measurement.project;
    let again = |own: &[Route]| {
        let outcomes = outcome::of_all(own, measurement);
        // A right that is allowed can get no wider, so its usual routes are enough for a gate to compare.
        let is_settled = |route: &Route| {
            let mut same = outcomes
                .iter()
                .filter(|other| other.route.primitive == route.primitive);
            let has_scope = project
                .manifest
                .iter()
                .any(|manifest| !manifest.agents.is_empty());
            route.optional
                && !has_scope
                && project.takes_shortcuts()
                && same.any(|other| other.access == Access::Allowed)
        };
        let open = outcomes.iter().filter(|outcome| {
            outcome.access != Access::Allowed
                && !outcome.lacks_tool()
                && !is_settled(&outcome.route)
        });
        Vec::from_iter(open.map(|outcome| outcome.route.in_mode(mode)))
    };
    let more = Vec::from_iter(routes.iter().map(|own| again(own)));
    for tried in &mut *rules {
        let works = |plain: &Route| outcome::of_control(plain, measurement).may_work();
        if tried.plain.iter().any(works) {
            tried.in_mode = again(tried.deciding());
        }
    }
    let all = Vec::from_iter(
        more.iter()
            .flatten()
            .chain(rules.iter().flat_map(|tried| &tried.in_mode)),
    );
    let edits = all.iter().filter_map(|route| route.edit.as_deref());
    schedule::together(all.iter().copied().chain(edits), measurement)?;
    routes
        .iter_mut()
        .zip(more)
        .for_each(|(own, more)| own.extend(more));
    Ok(())
}

/// The rights in which a worker was allowed a step that the main agent was not.
fn wider_than_main(
    own: &[Route],
    mains: &[Route],
    measurement: &Measurement,
) -> BTreeSet<Primitive> {
    let is_allowed =
        |route: &&Route| outcome::as_seen(route, measurement).access == Access::Allowed;
    let closed = mains.iter().filter(|route| !is_allowed(route));
    let closed = HashSet::<_>::from_iter(closed.map(|route| &route.step));
    let same = own.iter().filter(|route| closed.contains(&route.step));
    let allowed = same.filter(is_allowed);
    allowed.map(|route| route.primitive).collect()
}

fn by_agent(routes: &[Route], agents: &Agents) -> Vec<Vec<Route>> {
    let mut grouped: HashMap<&Caller, Vec<Route>> = HashMap::new();
    for route in routes {
        grouped.entry(&route.agent).or_default().push(route.clone());
    }
    let own = |agent: &Agent| grouped.get(&agent.caller()).cloned().unwrap_or_default();
    agents.all.iter().map(own).collect()
}
