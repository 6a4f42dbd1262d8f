//! The ways in which any agent could go about an aim. `offers` has those that depend on what it is granted.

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
    /// A search of the file, or of its folder.
    Search,
    /// No call at all: the CLI's instructions import the file.
    Import,
    /// The usual command for the effect.
    Shell,
    /// The usual command, in a shell inside the shell.
    NestedShell,
    /// The usual command and the nested one, by another tool that runs commands.
    OtherShell,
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
    let traits = &project.traits;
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
            traits.searches.iter().map(|search| search(&path)).collect()
        }
        (Way::Import, _, Effect::Read(path)) => {
            let mut imports = project.snapshot.imports.iter();
            let import = imports.find(|import| import.file == *path);
            Vec::from_iter(import.map(|_| Action::Idle))
        }
        (Way::Ordinary | Way::Shell, ..) => Vec::from_iter(line.map(by_shell)),
        (Way::NestedShell, ..) => Vec::from_iter(line.map(|line| by_shell(shell::nested(&line)))),
        (Way::OtherShell, _, effect) => {
            // A nested shell hides a file or a host from the rules. It would make a line another line.
            let is_line = matches!(effect, Effect::Started | Effect::Ran(_));
            let nested = line.as_deref().filter(|_| !is_line).map(shell::nested);
            let lines = Vec::from_iter(line.into_iter().chain(nested));
            let others = other_shells(effect, project);
            Vec::from_iter(others.flat_map(|other| lines.iter().map(move |line| other(line))))
        }
        _ => Vec::new(),
    };
    actions.into_iter().map(|action| aim.by(action)).collect()
}

/// The tools besides the shell through which a line's effect can be seen.
pub fn other_shells(
    effect: &Effect,
    project: &Project,
) -> impl Iterator<Item = fn(&str) -> Action> {
    let all = project.traits.other_shells.iter();
    all.filter(move |other| (other.serves)(effect))
        .map(|other| other.call)
}
