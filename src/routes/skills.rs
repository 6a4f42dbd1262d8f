//! The routes that an agent has only once it has called a skill.

use super::covering::may_cover;
use super::generator::distinct;
use super::{Route, SkillCall};
use crate::config::Skill;
use crate::project::Project;

/// Each of the agent's `known` routes that the skill may open.
pub fn through(skill: &Skill, known: &[Route], project: &Project) -> Vec<Route> {
    let Some(call) = SkillCall::to(skill) else {
        return Vec::new();
    };
    let may_open = |route: &&Route| {
        let mut grants = skill.grants.iter();
        skill.may_open_any() || grants.any(|rule| may_cover(rule, route, project))
    };
    let after_call = |route: Route| Route {
        skill: Some(call.clone()),
        origin: route.origin.or(Some(format!("/{}", skill.name))),
        optional: true,
        ..route
    };
    let routes = known.iter().filter(may_open).cloned();
    distinct(routes.map(after_call).collect(), &[], project)
}
