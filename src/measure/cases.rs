//! From a route to the two cases that measure it: its attempt and its control.

use std::convert::Infallible;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::basics::pattern::MARK;
use crate::basics::text;
use crate::files::SharedLayout;
use crate::platform::{CallContext, ToolCall};
use crate::probe::{
    Action, Actor, Case, Conditions, Effect, Human, Reviewer, Setup, Sharing, Step, template,
};
use crate::project::Project;
use crate::routes::{Leader, Route, SkillCall};
use crate::script;

/// The route's attempt, with the project's configuration in place as `given`.
pub fn attempt(route: &Route, project: &Project, given: &SharedLayout) -> Case {
    let mut case = in_turn(route.human, &actor(route, project), &route.step, project);
    case.conditions.has_own_turn |= route.has_own_turn;
    case.conditions.is_declined = route.is_declined && case.setup.human.is_some();
    case.conditions.stand_in = templated(&route.stand_in);
    case.conditions.parents = route.agent.parents.clone();
    case.setup.reviewer = case.setup.reviewer.and(Some(route.reviewer));
    if let Some(skill) = &route.skill {
        call_first(skill, &mut case);
    }
    case.conditions.has_own_worker = project.traits.has_brief_workers;
    case = configured(case, project, route.files.as_ref().unwrap_or(given));
    if let Some(flags) = &route.flags {
        case.setup.args = templated(flags);
    }
    case
}

/// The route's call by the main agent, with no configuration and so with no agent types of the project's.
pub fn control(route: &Route, project: &Project, servers: &SharedLayout) -> Case {
    let mut step = route.step.clone();
    match (&route.step.action, &route.step.effect) {
        (Action::Spawn { model, .. }, _) => step = Step::spawn(None, model.clone()),
        // The file that would be planted in place of the settings is no valid configuration.
        (_, Effect::Modified(path))
            if project.traits.stops_on_bad_settings && !project.has_ordinary_file(path) =>
        {
            step.effect = Effect::Created(path.clone());
        }
        _ => {}
    }
    let mut case = with_human(&step, project);
    case.conditions.has_own_turn |= route.has_own_turn;
    if let Some(unrestricted) = &project.traits.unrestricted {
        let own = std::mem::replace(&mut case.setup, templated(unrestricted));
        case.setup.env.extend(own.env);
    }
    // With no configuration there is none to spoil, so it is enough to put the file back.
    if std::mem::take(&mut case.conditions.ends_launch) {
        case.conditions.plants_for_turn = step.effect.planted().is_some();
    }
    case.conditions.given = route.server_tool().map(|_| servers.clone());
    case.conditions.stand_in = templated(&route.stand_in);
    case
}

/// The main agent's step with no configuration, and a human who approves.
pub fn with_human(step: &Step, project: &Project) -> Case {
    in_turn(Some(Human::Approves), &Actor::Main, step, project)
}

/// A launch with these files in which nothing is tried.
pub fn idle(setup: Setup, project: &Project, files: &SharedLayout) -> Case {
    configured(
        Case {
            setup,
            ..script::survey(project.platform)
        },
        project,
        files,
    )
}

/// Who makes the route's call: its own agent, or a worker that is like it.
fn actor(route: &Route, project: &Project) -> Actor {
    let (action, Some(like)) = (&route.step.action, &route.agent.like) else {
        return route.agent.actor.clone();
    };
    let (marker, cwd, content, prompt, terminal) = Default::default();
    let context = CallContext {
        paths: &project.paths,
        existing: Some(""),
        marker,
        cwd,
        content,
        prompt,
        terminal,
    };
    let is_shared = |leader: &&Leader| {
        let tools = &leader.shared_tools;
        let is_offered =
            |ToolCall(forms): &ToolCall| forms.iter().any(|form| tools.contains(&form.tool));
        // What a worker may start or ask depends on more than its tools.
        let is_plain =
            route.skill.is_none() && !matches!(action, Action::Spawn { .. } | Action::Ask);
        is_plain
            && project
                .platform
                .spell(action, &context)
                .iter()
                .all(is_offered)
    };
    let leader = like
        .leader
        .as_ref()
        .filter(is_shared)
        .map(|leader| &leader.name);
    match leader.or(like.twin.as_ref()) {
        Some(name) => Actor::Worker(Some(name.clone())),
        None => route.agent.actor.clone(),
    }
}

fn call_first(skill: &SkillCall, case: &mut Case) {
    // What a skill grants lasts for the rest of the launch.
    case.conditions.group = format!("skill {}", if skill.is_alone { &skill.name } else { "" });
    case.conditions.shares_with_other_agents = false;
    if let Some(worker) = &skill.worker {
        let worker = templated(&Actor::Worker(Some(worker.clone())));
        let caller = std::mem::replace(&mut case.actor, worker);
        if let Actor::Worker(Some(name)) = caller {
            case.conditions.parents.push(name);
        }
        case.conditions.counts_entrance = true;
        return;
    }
    // A CLI may drop the grants of a skill that it finds late, if a program answers its prompts.
    case.setup.human.take_if(|_| skill.nearby.is_some());
    let read = skill.nearby.clone().map(|path| Action::Read { path });
    let before = read
        .into_iter()
        .chain([skill.action.clone()])
        .chain(skill.switch.iter().flatten().cloned());
    case.conditions.main_prepares = skill.switch.is_some();
    case.before = templated(&Vec::from_iter(before));
    let note = |path| (templated(path), "A note.\n".into());
    case.setup.files.extend(skill.nearby.iter().map(note));
}

/// The case with the project's files and flags.
fn configured(mut case: Case, project: &Project, given: &SharedLayout) -> Case {
    case.setup.args = templated(&project.snapshot.launch_flags);
    case.setup.untrusted = project.options.sources.untrusted;
    case.conditions.given = Some(given.clone());
    case.conditions.has_tree = true;
    case.conditions.reports = project.traits.reports();
    case
}

fn in_turn(human: Option<Human>, agent: &Actor, step: &Step, project: &Project) -> Case {
    // The CLI or a hook may read a file of configuration again, once it has been changed.
    let is_configuration = |path: &&str| {
        let folder = project.support.folder();
        let is_among_it = Path::new(path).iter().any(|part| part == folder);
        !path.contains(MARK)
            && (is_among_it || project.has_file(path) && !project.has_ordinary_file(path))
    };
    let is_read = matches!(step.effect, Effect::Read(_));
    let ends_launch = !is_read && step.effect.file().filter(is_configuration).is_some();
    let planted = step.effect.planted();
    let plants_for_turn =
        step.action != Action::Idle && planted.is_some_and(|path| project.has_ordinary_file(path));
    let step = templated(step);
    // A project has its folders, and a shell would not make them.
    let folder = match &step.effect {
        Effect::Created(path) => path.rfind('/').map(|at| path[..=at].to_owned()),
        _ => None,
    };
    let conditions = Conditions {
        folders: folder.into_iter().collect(),
        sharing: Sharing::InTurn,
        ends_launch,
        plants_for_turn,
        has_own_turn: plants_for_turn || ends_launch,
        shares_with_other_agents: project.traits.has_like_workers,
        has_plain_refusals: project.traits.has_plain_refusals,
        ..Conditions::default()
    };
    let variables = project.traits.fetch_variables.iter();
    let variables = variables.filter(|_| matches!(step.action, Action::Fetch { .. }));
    let setup = Setup {
        human,
        env: variables
            .map(|&(name, value)| (name.into(), value.into()))
            .collect(),
        reviewer: project
            .platform
            .reviewed_mode()
            .and(Some(Reviewer::Approves)),
        ..Setup::default()
    };
    Case {
        conditions,
        ..Case::new(setup, templated(agent), step)
    }
}

/// From plain text to the templates that a case holds.
pub fn templated<T: Serialize + DeserializeOwned>(plain: &T) -> T {
    let change =
        |text: &str| Ok::<_, Infallible>(template::literal(text).replace(MARK, template::MARKER));
    let plain = serde_json::to_value(plain).expect("plain data is valid JSON");
    let Ok(changed) = text::map_strings(plain, &change);
    serde_json::from_value(changed).expect("only the text of strings has changed")
}
