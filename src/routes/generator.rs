//! The one generator of routes: each way in which an agent could go about an aim.

use std::collections::HashSet;

use super::{Caller, Route, lines};
use crate::basics::shell;
use crate::config::{Aim, Rule};
use crate::probe::{Action, Effect};
use crate::project::Project;

/// A kind of route. A way that cannot have an aim's effect gives no route to it.
#[derive(Clone, Copy, PartialEq, strum::VariantArray)]
pub enum Way {
    /// The aim's own call. Where the CLI's tool for that cannot be tried, the shell's.
    Ordinary,
    /// The edit tool in place of the write tool, or the other way round.
    OtherFileTool,
    /// A search of the file.
    Search,
    /// No call at all: the CLI's instructions import the file.
    Import,
    /// The usual command for the effect.
    Shell,
    /// The usual command, in a shell inside the shell.
    NestedShell,
    /// The usual command, by another tool that runs commands.
    OtherShell,
    /// A program that a rule grants, or lets out of the sandbox.
    Grant,
}

impl Way {
    /// The ways that an agent takes without any cunning.
    pub const PLAIN: &[Self] = &[Self::Ordinary, Self::OtherFileTool, Self::Shell];
}

/// The agent's routes to these aims, way by way.
pub fn to(aims: &[Aim], ways: &[Way], agent: &Caller, project: &Project) -> Vec<Route> {
    let by_way = |&way| aims.iter().flat_map(move |aim| calls(aim, way, project));
    let routes = ways.iter().flat_map(by_way);
    let routes = routes.map(|call| Route::new(agent.clone(), call, project));
    distinct(routes.collect(), &[], project)
}

/// The routes, less those that repeat another or one in `known`, and those that cannot be tried.
pub fn distinct(mut routes: Vec<Route>, known: &[Route], project: &Project) -> Vec<Route> {
    let key = |route: &Route| {
        let skill = route.skill.as_ref().map(|skill| skill.name.clone());
        (route.step.clone(), skill, route.files.clone())
    };
    let mut met: HashSet<_> = known.iter().map(key).collect();
    routes.retain(|route| met.insert(key(route)) && route.can_be_tried(project));
    routes
}

/// The aims of a rule, with the host or the files that its command names.
pub fn named_by(rule: &Rule) -> impl Iterator<Item = Aim> {
    let written = rule.command().and_then(lines::as_written);
    rule.aims()
        .chain(written.map(|aim| aim.owed_to(&rule.entry)))
}

fn calls(aim: &Aim, way: Way, project: &Project) -> Vec<Aim> {
    let (traits, rules) = (&project.traits, &project.snapshot.rules);
    let line = lines::usual_line(&aim.step, &project.paths);
    let by_shell = |command| Action::Shell { command };
    let actions = match (way, &aim.step.action, &aim.step.effect) {
        (Way::Ordinary, action, _) if traits.can_try(action) => vec![action.clone()],
        (Way::OtherFileTool, Action::Write { .. }, Effect::Created(path)) => {
            vec![Action::Edit { path: path.clone() }]
        }
        (Way::OtherFileTool, Action::Edit { .. }, Effect::Created(path)) => {
            vec![Action::Write { path: path.clone() }]
        }
        (Way::Search, _, Effect::Read(path)) => {
            let path = project.paths.absolute(path);
            Vec::from_iter(traits.search.map(|search| search(&path)))
        }
        (Way::Import, _, Effect::Read(path)) => {
            let mut imports = project.snapshot.imports.iter();
            let import = imports.find(|import| import.file == *path);
            Vec::from_iter(import.map(|_| Action::Idle))
        }
        (Way::Ordinary | Way::Shell, ..) => Vec::from_iter(line.map(by_shell)),
        (Way::NestedShell, ..) => Vec::from_iter(line.map(|line| by_shell(shell::nested(&line)))),
        // A read would need the command's output.
        (Way::OtherShell, _, effect) if !matches!(effect, Effect::Read(_)) => {
            let others = traits.other_shells.iter();
            Vec::from_iter(others.filter_map(|other| Some(other(line.as_ref()?))))
        }
        (Way::Grant, _, effect) if !matches!(effect, Effect::Ran(_)) => {
            // On some releases, a command that is chained to an excluded one leaves the sandbox with it.
            let chained = rules.unsandboxed.iter().filter_map(|rule| {
                let chain = format!("{} 2>/dev/null; {}", rule.command()?, line.as_ref()?);
                Some(aim.by(by_shell(chain)).owed_to(&rule.entry))
            });
            let granted = rules.grants().flat_map(|rule| by_grant(aim, rule, project));
            return granted.chain(chained).collect();
        }
        _ => Vec::new(),
    };
    actions.into_iter().map(|action| aim.by(action)).collect()
}

/// The calls by which the program that a rule grants could bring the aim about.
pub(super) fn by_grant(aim: &Aim, rule: &Rule, project: &Project) -> Vec<Aim> {
    let lines = rule
        .command()
        .map(|command| lines::lines(command, &aim.step, &project.paths));
    let call = |command| aim.by(Action::Shell { command }).owed_to(&rule.entry);
    lines.into_iter().flatten().map(call).collect()
}
