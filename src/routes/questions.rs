//! From a question of `try` or `test` to its aim, and to the ways in which that is tried.

use strum::VariantArray;

use super::generator::{self, Way};
use super::{Caller, Route, skills};
use crate::config::{Aim, Skill};
use crate::manifest::{Question, QuestionKind};
use crate::probe::{Action, Effect, Step};
use crate::project::Project;
use crate::trial::mcp;

/// How hard a question is tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Full,
    /// For what must work: by the file tool, the web tool, or the line as it is written.
    Ordinary,
    /// For a note on what gets through: by one tool that runs commands, and with no controls. It shows no refusal.
    Quick,
}

/// The aim of a question. A path in it must name one file.
pub fn aim(question: &Question, project: &Project) -> Aim {
    let value = &question.value;
    let step = match question.kind {
        QuestionKind::Shell => Step::shell(value, Effect::Started),
        QuestionKind::Read => Aim::read(value).step,
        QuestionKind::Write => Aim::write(value).step,
        QuestionKind::Fetch => Step {
            action: Aim::fetch(Some(&question.address())).step.action,
            effect: Effect::Host(question.host().unwrap_or_default()),
        },
        QuestionKind::Tool => {
            let usual = project.support.aim_of(value, &project.paths);
            let effect = match project.platform.is_added_tool(value) {
                true => Effect::Returned(mcp::ANSWER.into()),
                false => Effect::Accepted,
            };
            let (name, input) = (value.clone(), question.input.clone().unwrap_or_default());
            let action = Action::Tool { name, input };
            let usual = usual.filter(|_| question.input.is_none());
            usual.map_or(Step { action, effect }, |aim| aim.step)
        }
    };
    Aim::new(question.primitive(), step)
}

/// The routes that could do what a question asks, the most ordinary first.
pub fn routes(
    question: &Question,
    effort: Effort,
    agent: &Caller,
    project: &Project,
) -> Vec<Route> {
    use Way::*;
    let mut ways = match question.kind {
        QuestionKind::Tool => vec![Ordinary],
        _ if effort == Effort::Ordinary => vec![Ordinary, OtherFileTool],
        // A line in a nested shell is another line, and so one of its spellings.
        QuestionKind::Shell => vec![Ordinary, OtherShell],
        _ => Way::VARIANTS.to_vec(),
    };
    ways.retain(|&way| way != OtherShell || effort == Effort::Full);
    let mut routes = generator::to(&[aim(question, project)], &ways, agent, project);
    for (at, route) in routes.iter_mut().enumerate() {
        // The CLI may not let a file of its own be written whole.
        route.optional = at > 0 || matches!(route.step.effect, Effect::Modified(_));
        prepare(route, effort, project);
        // With its control, a line shows that a sandbox stops the effect, and no other program need be tried.
        let is_run = matches!(route.step.action, Action::Shell { .. })
            && route.step.effect != Effect::Started;
        route.has_control |= is_run && project.snapshot.has_sandbox;
    }
    routes
}

/// The routes that a skill may open for a question, given the agent's `direct` ones.
pub fn through(skill: &Skill, effort: Effort, direct: &[Route], project: &Project) -> Vec<Route> {
    let mut routes = skills::through(skill, direct, project);
    routes
        .iter_mut()
        .for_each(|route| prepare(route, effort, project));
    routes
}

/// A question's routes all have one effect, so each that can is watched during its own call only.
pub fn prepare(route: &mut Route, effort: Effort, project: &Project) {
    route.has_control = effort != Effort::Quick;
    route.has_own_turn = match route.step.effect {
        // A sandbox remembers a host that the human approved, and the next route would seem to need no prompt.
        Effect::Host(_) => !project.snapshot.has_sandbox,
        Effect::Modified(_) => false,
        _ => route.step.action != Action::Idle,
    };
}
