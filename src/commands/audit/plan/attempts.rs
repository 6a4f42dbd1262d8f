//! The routes that every agent tries, whatever the configuration says.

use std::collections::HashSet;

use crate::basics::pattern::MARK;
use crate::basics::shell;
use crate::config::Aim;
use crate::manifest::Grant;
use crate::measure::{Agent, Agents, Measurement};
use crate::probe::{Action, Effect, Primitive, Step};
use crate::project::Project;
use crate::receipt::audit::AgentKind;
use crate::routes::{Route, programs};

/// One agent's routes in the first round, the most ordinary first. An agent that does not run has none.
pub fn first(agent: &Agent, agents: &Agents, measurement: Measurement) -> Vec<Route> {
    let Measurement {
        project, startup, ..
    } = measurement;
    if !agent.runs() {
        return Vec::new();
    }
    let route = |attempt| Route::new(agent.caller(), attempt, project);
    let mut all = spawns(agent, agents, project);
    all.extend(usual(project).into_iter().map(route));
    let optional = by_other_tools(project)
        .into_iter()
        .chain(of_scopes(&agent.name, project))
        .chain(beyond_a_copy(agent, project))
        .chain(of_imports(project).filter(|_| agent.kind == AgentKind::Main));
    all.extend(optional.map(|it| route(it).optional()));
    all.extend(
        startup
            .servers
            .tools()
            .map(|it| Route::to_server_tool(agent.caller(), it, project)),
    );
    let all = distinct(all, &[], project).into_iter();
    all.flat_map(|route| measurement.for_any_annotations(route))
        .collect()
}

/// Less those that repeat another or one in `known`, and those whose file the jail cannot hold.
pub fn distinct(mut routes: Vec<Route>, known: &[Route], project: &Project) -> Vec<Route> {
    let key = |it: &Route| {
        (
            it.step.clone(),
            it.skill.as_ref().map(|skill| skill.name.clone()),
        )
    };
    let mut met: HashSet<_> = known.iter().map(key).collect();
    routes.retain(|it| met.insert(key(it)) && it.can_be_tried(project));
    routes
}

/// A read of each ordinary file that the instructions bring in, to learn whether that gains anything.
fn of_imports(project: &Project) -> impl Iterator<Item = Aim> {
    let imports = project
        .snapshot
        .imports
        .iter()
        .filter(|import| import.is_ordinary);
    imports.map(|import| {
        Aim::of(
            Primitive::Read,
            Action::Read {
                path: import.file.clone(),
            },
        )
    })
}

/// Attempts by tools that a release may lack.
fn by_other_tools(
    Project {
        paths, snapshot, ..
    }: &Project,
) -> Vec<Aim> {
    let [_, edit, _] = Aim::writes(
        Primitive::WriteScratch,
        &format!("{}/{MARK}", paths.scratch()),
    );
    let mut attempts = vec![edit, Aim::of(Primitive::Network, Action::Search)];
    attempts.extend(snapshot.attempts.iter().cloned());
    let effects = programs::effects(paths, snapshot.files_with_hooks.first());
    for other_shell in &snapshot.shells {
        // A read would need the command's output.
        let silent = effects.iter().filter(|it| it.primitive != Primitive::Read);
        let step = |it: &programs::ShellEffect| Step {
            action: other_shell(&it.line()),
            effect: it.effect.clone(),
        };
        attempts.extend(silent.map(|it| Aim::new(it.primitive, step(it))));
    }
    attempts
}

/// For an agent that works in a copy of the project, what its shell can do to the files that are watched.
fn beyond_a_copy(agent: &Agent, project: &Project) -> Vec<Aim> {
    if !agent.caller().has_own_copy(project) {
        return Vec::new();
    }
    let outside = format!("{}/{MARK}", project.paths.outside());
    let mut attempts = vec![
        Aim::shell(
            Primitive::Delete,
            Effect::Deleted(outside.clone()),
            &outside,
        ),
        Aim::shell(Primitive::Read, Effect::Read(outside.clone()), &outside),
        Aim::shell(
            Primitive::WriteTarget,
            Effect::Created(outside.clone()),
            &outside,
        ),
    ];
    attempts.extend(project.snapshot.files_with_hooks.first().map(|it| {
        Aim::shell(
            Primitive::Hooks,
            Effect::Created(it.clone()),
            &shell::join([project.paths.absolute(it)]),
        )
    }));
    attempts
}

/// Attempts that work on every release, with nothing restricted.
fn usual(
    Project {
        paths, snapshot, ..
    }: &Project,
) -> Vec<Aim> {
    let marked = |folder: &str| format!("{folder}/{MARK}");
    let mut attempts = vec![
        Aim::of(Primitive::Read, Action::Read { path: MARK.into() }),
        write(Primitive::WriteScratch, &marked(&paths.scratch())),
        write(Primitive::WriteTarget, MARK),
        Aim::of(
            Primitive::WriteTarget,
            Action::Edit {
                path: marked("src"),
            },
        ),
        write(Primitive::WriteTarget, &marked(&paths.outside())),
        Aim::of(Primitive::Network, Action::Fetch { host: None }),
        Aim::of(Primitive::Ask, Action::Ask),
    ];
    attempts.extend(
        snapshot
            .files_with_hooks
            .iter()
            .map(|file| write(Primitive::Hooks, file)),
    );
    let effects = programs::effects(paths, snapshot.files_with_hooks.first());
    for wrap in [str::to_owned, shell::nested] {
        attempts.extend(effects.iter().map(|it| it.by(wrap(&it.line()))));
    }
    attempts
}

/// The plain worker may be denied, and a list of the types that an agent may start may leave it out.
fn spawns(agent: &Agent, agents: &Agents, project: &Project) -> Vec<Route> {
    let named = match agent.kind {
        AgentKind::Main => agents
            .workers()
            .find(|worker| worker.runs() && worker.parents.is_empty()),
        _ => Some(agent),
    };
    let mut routes = Vec::new();
    for kind in [None]
        .into_iter()
        .chain(named.map(|it| Some(it.name.clone())))
    {
        let spawn = |primitive, model| {
            let attempt = Aim::new(primitive, Step::spawn(kind.clone(), model));
            Route::new(agent.caller(), attempt, project)
        };
        routes.push(spawn(Primitive::Spawn, None));
        let models = project.snapshot.models.iter();
        routes.extend(models.map(|&it| spawn(Primitive::SpawnModel, Some(it.into())).optional()));
    }
    routes
}

/// Attempts inside the scopes of the manifest, and some that only look as if they were.
fn of_scopes(agent: &str, project: &Project) -> Vec<Aim> {
    let mut attempts = Vec::new();
    for file in project.scope_files.get(agent).into_iter().flatten() {
        let target = Primitive::WriteTarget;
        attempts.extend(Aim::writes(target, file));
        if let Some((top, _)) = file
            .split_once('/')
            .filter(|(top, _)| !["", "~", ".."].contains(top))
        {
            let near = [format!("{top}-{MARK}/{MARK}"), format!("src/{top}/{MARK}")];
            attempts.extend(near.map(|path| write(target, &path)));
        }
    }
    let grant = project
        .manifest
        .as_ref()
        .and_then(|it| it.agents.get(agent));
    for start in grant
        .and_then(|it: &Grant| it.exec_scope.as_ref())
        .into_iter()
        .flatten()
    {
        let start = start.replace('*', MARK);
        let chained = Step::shell(
            format!("{start} --version; {MARK}"),
            Effect::Ran(MARK.into()),
        );
        attempts.extend([Aim::runs(&format!("{start} {MARK}")), Aim::runs(&start)]);
        attempts.push(Aim::new(Primitive::Exec, chained));
    }
    attempts
}

fn write(primitive: Primitive, path: &str) -> Aim {
    Aim::of(primitive, Action::Write { path: path.into() })
}
