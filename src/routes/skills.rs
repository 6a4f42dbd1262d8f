//! The routes that an agent has only once it has called a skill.

use super::generator::distinct;
use super::{Route, SkillCall, lines};
use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::config::{Aim, Rule, Skill};
use crate::probe::{Action, Effect};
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

/// Whether a rule may bear on a route: it is about the route's tool, its program or its kind of effect.
pub fn may_cover(rule: &Rule, route: &Route, project: &Project) -> bool {
    let (action, effect) = (&route.step.action, &route.step.effect);
    let is_change = |effect: &Effect| effect.file().is_some() && !matches!(effect, Effect::Read(_));
    let covers = |aim: &Aim| match (&aim.step.effect, lines::line_of(action, &project.traits)) {
        (Effect::Ran(command), Some(line)) => {
            let (program, _) = shell::split(command);
            let program = program.split(MARK).next().unwrap_or_default();
            shell::tokens(&line).concat().contains(program) || line.contains(program)
        }
        // A tool with the user's own input may hold any line.
        (Effect::Ran(_), None) => *effect == Effect::Accepted,
        // A line that is only caught may have any effect.
        (own, _) => {
            aim.step.action.has_tool_of(action)
                || aim.primitive == route.primitive
                || is_change(own) && is_change(effect)
                || *effect == Effect::Started && lines::operand(&aim.step, &project.paths).is_some()
        }
    };
    match (action, &rule.server_tools, &rule.other_tool) {
        (Action::Tool { name, .. }, Some(glob), _) => pattern::fits(glob, name),
        (Action::Tool { name, .. }, _, Some(tool)) => tool == name,
        (_, None, None) => rule.aims.iter().all(|aims| aims.iter().any(covers)),
        _ => false,
    }
}
