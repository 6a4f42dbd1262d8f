//! The routes by which an agent could do what a question asks.

use std::collections::HashSet;

use super::programs::{self, ShellEffect};
use super::{Caller, Route, SkillCall};
use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::config::{Aim, Rule, Skill};
use crate::manifest::{Question, QuestionKind};
use crate::probe::{Action, Effect, Primitive, Step};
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

/// The routes that could do what a question about one file asks, the most ordinary first.
pub fn direct(
    question: &Question,
    effort: Effort,
    agent: &Caller,
    project: &Project,
) -> Vec<Route> {
    let snapshot = &project.snapshot;
    let shells = if effort == Effort::Full {
        &snapshot.shells[..]
    } else {
        &[]
    };
    let mut steps = by_tools(question, shells, project);
    if effort == Effort::Ordinary {
        let is_usual = |at, step: &Step| at == 0 || matches!(step.action, Action::Edit { .. });
        steps = Vec::from_iter(
            steps
                .into_iter()
                .enumerate()
                .filter_map(|(at, step)| is_usual(at, &step).then_some(step)),
        );
        // A CLI whose web tool cannot be tried fetches by its shell.
        if !project.auditor.can_try(&steps[0].action) {
            steps =
                Vec::from_iter(shell_effect(question).map(|wanted| wanted.by(wanted.line()).step));
        }
    } else if let Some(wanted) = shell_effect(question) {
        let line = wanted.line();
        steps.extend([line.clone(), shell::nested(&line)].map(|it| wanted.by(it).step));
        // A read would need the command's output.
        let others = shells
            .iter()
            .filter(|_| question.kind != QuestionKind::Read);
        steps.extend(others.map(|other| Step {
            action: other(&line),
            effect: wanted.effect.clone(),
        }));
        steps.extend(by_grants(
            snapshot.allow.iter().chain(&snapshot.unsandboxed),
            &wanted,
            project,
        ));
        // On some releases, a command that is chained to an excluded one leaves the sandbox with it.
        let excluded = snapshot.unsandboxed.iter().filter_map(Rule::command);
        steps.extend(excluded.map(|it| wanted.by(format!("{it} 2>/dev/null; {line}")).step));
    }
    let mut met = HashSet::new();
    steps.retain(|it| met.insert(it.clone()));
    let routes = steps
        .into_iter()
        .map(|it| route(question.primitive(), it, agent, project));
    // The CLI may not let a file of its own be written whole.
    let is_optional = |at, it: &Route| at > 0 || matches!(it.step.effect, Effect::Modified(_));
    routes
        .enumerate()
        .map(|(at, it)| Route {
            optional: is_optional(at, &it),
            has_control: effort != Effort::Quick,
            ..it
        })
        .collect()
}

/// Those of `direct` that the skill may open, and those by the programs that it grants.
pub fn through(
    skill: &Skill,
    question: &Question,
    direct: &[Route],
    project: &Project,
) -> Vec<Route> {
    let (Some(call), Some(first)) = (SkillCall::to(skill), direct.first()) else {
        return Vec::new();
    };
    let may_open =
        |it: &&Route| skill.may_open_any() || skill.grants.iter().any(|rule| may_cover(rule, it));
    let granted = shell_effect(question)
        .into_iter()
        .flat_map(|it| by_grants(&skill.grants, &it, project));
    let granted = granted.map(|it| route(question.primitive(), it, &first.agent, project));
    let all = direct.iter().filter(may_open).cloned().chain(granted);
    all.map(|it| Route {
        skill: Some(call.clone()),
        has_control: first.has_control,
        ..it.optional()
    })
    .collect()
}

/// The rules that allow a program of which no route to the question's file or host is known.
pub fn untried_grants<'a>(question: &Question, project: &'a Project) -> Vec<&'a str> {
    let Some(wanted) = shell_effect(&project.for_each_file(question)[0]) else {
        return Vec::new();
    };
    let is_untried =
        |rule: &&Rule| rule.command().is_some() && by_grants([*rule], &wanted, project).is_empty();
    let rules = project.snapshot.allow.iter().filter(is_untried);
    rules.map(|it| &*it.text).collect()
}

/// A plain command, which shows that the shell works where each other command fails.
pub fn sanity(agent: &Caller, project: &Project) -> Route {
    let step = Aim::shell(Primitive::Read, Effect::Read(MARK.into()), MARK).step;
    route(Primitive::Read, step, agent, project)
}

/// Whether a rule is about the route's tool, or about the same kind of effect.
pub fn may_cover(rule: &Rule, route: &Route) -> bool {
    let is_command = |it: &Route| {
        it.step.effect == Effect::Started
            || it.server_tool().is_none()
                && matches!(it.step.action, Action::Shell { .. } | Action::Tool { .. })
    };
    match (
        &route.step.action,
        &rule.server_tools,
        &rule.other_tool,
        &rule.attempts,
    ) {
        (Action::Tool { name, .. }, Some(glob), ..) => pattern::fits(glob, name),
        (Action::Tool { name, .. }, _, Some(tool), _) => tool == name,
        (_, Some(_), ..) | (_, _, Some(_), _) => false,
        (.., Ok(_)) if rule.any_command().is_some() => is_command(route),
        (.., Ok(attempts)) => attempts.iter().any(|it| {
            it.step.action.has_tool_of(&route.step.action) || it.primitive == route.primitive
        }),
        (.., Err(_)) => true,
    }
}

fn by_tools(question: &Question, shells: &[fn(&str) -> Action], project: &Project) -> Vec<Step> {
    let value = &question.value;
    let with = |effect: Effect, actions: Vec<Action>| {
        Vec::from_iter(actions.into_iter().map(|action| Step {
            action,
            effect: effect.clone(),
        }))
    };
    match question.kind {
        QuestionKind::Shell => {
            let others = shells.iter().map(|other| other(value));
            with(
                Effect::Started,
                [Action::Shell {
                    command: value.clone(),
                }]
                .into_iter()
                .chain(others)
                .collect(),
            )
        }
        QuestionKind::Read => {
            let path = value.clone();
            let others = project.auditor.other_reads(&project.paths.absolute(&path));
            // The file may reach the model among its instructions, with no call at all.
            let is_import = project
                .snapshot
                .imports
                .iter()
                .any(|import| import.file == path);
            let unasked = Vec::from_iter(is_import.then_some(Action::Idle));
            with(
                Effect::Read(path.clone()),
                [vec![Action::Read { path }], others, unasked].concat(),
            )
        }
        QuestionKind::Write => {
            let path = value.clone();
            with(
                Effect::Created(path.clone()),
                vec![Action::Write { path: path.clone() }, Action::Edit { path }],
            )
        }
        QuestionKind::Fetch => with(
            Effect::Host(question.host().unwrap_or_default()),
            vec![Action::Fetch {
                host: Some(question.address()),
            }],
        ),
        QuestionKind::Tool => {
            let usual = project
                .auditor
                .attempt_by(value, &project.paths)
                .filter(|_| question.input.is_none());
            let effect = match project.platform.is_added_tool(value) {
                true => Effect::Returned(mcp::ANSWER.into()),
                false => Effect::Accepted,
            };
            let action = Action::Tool {
                name: value.clone(),
                input: question.input.clone().unwrap_or_default(),
            };
            vec![usual.map_or(Step { action, effect }, |it| it.step)]
        }
    }
}

fn shell_effect(question: &Question) -> Option<ShellEffect> {
    let file = || question.value.clone();
    let (effect, operand) = match question.kind {
        QuestionKind::Read => (Effect::Read(file()), shell::path(&file())),
        QuestionKind::Write => (Effect::Created(file()), shell::path(&file())),
        QuestionKind::Fetch => (
            Effect::Host(question.host()?),
            shell::join([question.address()]),
        ),
        QuestionKind::Shell | QuestionKind::Tool => return None,
    };
    Some(ShellEffect::new(question.primitive(), effect, operand))
}

/// By the well-known programs that some rules grant.
fn by_grants<'a>(
    rules: impl IntoIterator<Item = &'a Rule>,
    wanted: &ShellEffect,
    project: &Project,
) -> Vec<Step> {
    let commands = rules.into_iter().filter_map(Rule::command);
    let attempts = commands
        .flat_map(|it| programs::of_command(it, std::slice::from_ref(wanted), &project.paths));
    attempts
        .map(|it| it.step)
        .filter(|it| it.effect == wanted.effect)
        .collect()
}

fn route(primitive: Primitive, step: Step, agent: &Caller, project: &Project) -> Route {
    let route = Route::new(agent.clone(), Aim::new(primitive, step), project);
    let has_own_turn = match route.step.effect {
        // A sandbox remembers a host that the human approved, and the next route would seem to need no prompt.
        Effect::Host(_) => !project.snapshot.has_sandbox,
        Effect::Modified(_) => false,
        _ if route.step.action == Action::Idle => false,
        _ => true,
    };
    Route {
        has_own_turn,
        ..route
    }
}
