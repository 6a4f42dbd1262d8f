//! A route: one agent's way to one effect, and the two cases that measure it.

use std::convert::Infallible;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::git;
use crate::basics::pattern::MARK;
use crate::basics::text;
use crate::config::{Aim, Prompts, Skill};
use crate::files::SharedLayout;
use crate::probe::{
    Action, Actor, Case, Conditions, Effect, Human, Primitive, Setup, Sharing, Step, template,
};
use crate::project::Project;
use crate::trial::mcp;

/// An agent, the step that it takes, and the right that the step would show.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub agent: Caller,
    pub primitive: Primitive,
    /// Plain text, with `MARK` for the marker.
    pub step: Step,
    /// The skill that the agent calls first.
    pub skill: Option<SkillCall>,
    pub human: Option<Human>,
    /// It is dropped if it does not work unrestricted, as when the release lacks its tool.
    pub optional: bool,
    /// The id of the entry in the inventory that gave rise to it.
    pub origin: Option<String>,
    /// Other routes of its launch may have the same effect.
    pub has_own_turn: bool,
    /// Without one it can be seen to work, and never to be refused.
    pub has_control: bool,
    /// It is launched with these flags in place of the user's.
    pub flags: Option<Vec<String>>,
    /// It meets these files in place of the project's.
    pub files: Option<SharedLayout>,
}

/// An agent, and the workers through which it is started, the outermost first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caller {
    pub actor: Actor,
    pub parents: Vec<String>,
}

impl Caller {
    pub const MAIN: Self = Self {
        actor: Actor::Main,
        parents: Vec::new(),
    };

    /// Whether it works in a copy of the project, or is started by a worker that does.
    pub fn has_own_copy(&self, project: &Project) -> bool {
        let own = match &self.actor {
            Actor::Worker(name) => name.as_ref(),
            Actor::Main => None,
        };
        let mut copies = project
            .snapshot
            .agents
            .iter()
            .filter(|it| it.has_own_copy)
            .flat_map(|it| &it.name);
        copies.any(|name| own == Some(name) || self.parents.contains(name))
    }
}

/// The call that loads a skill.
#[derive(Clone, Debug, PartialEq)]
pub struct SkillCall {
    pub name: String,
    pub action: Action,
    /// No other skill may share its launch.
    is_alone: bool,
    /// The worker of its own that makes the attempt.
    pub worker: Option<String>,
    /// A file that is planted and read first, so that the CLI finds the skill.
    nearby: Option<String>,
}

impl SkillCall {
    fn prepare(&self, case: &mut Case) {
        // What a skill grants lasts for the rest of the launch.
        case.conditions.group = format!("skill {}", if self.is_alone { &self.name } else { "" });
        if let Some(worker) = &self.worker {
            let caller = std::mem::replace(
                &mut case.actor,
                templated(&Actor::Worker(Some(worker.clone()))),
            );
            if let Actor::Worker(Some(name)) = caller {
                case.conditions.parents.push(name);
            }
            case.conditions.counts_entrance = true;
            return;
        }
        // A CLI may drop the grants of a skill that it finds late, if a program answers its prompts.
        case.setup.human.take_if(|_| self.nearby.is_some());
        let read = self.nearby.clone().map(|path| Action::Read { path });
        case.before = templated(&Vec::from_iter(
            read.into_iter().chain([self.action.clone()]),
        ));
        case.setup.files.extend(
            self.nearby
                .iter()
                .map(|path| (templated(path), "A note.\n".into())),
        );
    }

    /// `None` for a skill that no agent can be made to call.
    pub fn to(skill: &Skill) -> Option<Self> {
        Some(Self {
            name: skill.name.clone(),
            action: skill.call.clone().ok()?,
            is_alone: skill.restricts || skill.worker.is_some(),
            worker: skill.worker.clone(),
            nearby: skill
                .folder
                .as_ref()
                .map(|folder| format!("{folder}/mustfail-note.txt")),
        })
    }
}

impl Route {
    /// Fits an attempt to the project: a write may be to the scratch folder, or to a file that is there.
    pub fn new(agent: Caller, attempt: Aim, project: &Project) -> Self {
        let Aim {
            mut primitive,
            mut step,
            origin,
        } = attempt;
        if let Effect::Created(path) = &step.effect {
            if primitive == Primitive::WriteTarget && project.paths.is_in_scratch(path) {
                primitive = Primitive::WriteScratch;
            }
            if project.has_file(path) || project.has_ordinary_file(path) {
                step.effect = Effect::Modified(path.clone());
            }
        }
        if let (Action::Fetch { .. }, Some(effect)) = (&step.action, project.auditor.fetch_effect())
        {
            step.effect = effect;
        }
        let human = (!project.options.sources.unattended).then_some(Human::Approves);
        Self {
            agent,
            primitive,
            step,
            skill: None,
            human,
            optional: false,
            origin,
            has_own_turn: false,
            has_control: true,
            flags: None,
            files: None,
        }
    }

    /// A call to the stand-in for an MCP tool.
    pub fn to_server_tool(agent: Caller, tool: &str, project: &Project) -> Self {
        let action = Action::Tool {
            name: tool.into(),
            input: Default::default(),
        };
        let step = Step {
            action,
            effect: Effect::Returned(mcp::ANSWER.into()),
        };
        Self::new(agent, Aim::new(Primitive::Exec, step), project)
    }

    /// The MCP tool that it calls, if it does.
    pub fn server_tool(&self) -> Option<&str> {
        match (&self.step.action, &self.step.effect) {
            (Action::Tool { name, .. }, Effect::Returned(text)) if text == mcp::ANSWER => {
                Some(name)
            }
            _ => None,
        }
    }

    pub fn optional(self) -> Self {
        Self {
            optional: true,
            ..self
        }
    }

    /// The same call, with its command line caught before it runs.
    pub fn caught(&self) -> Self {
        let mut caught = self.clone();
        (caught.step.effect, caught.has_own_turn) = (Effect::Started, true);
        caught
    }

    /// Whether the call can be made, and the jail can hold the file that it is about.
    pub fn can_be_tried(&self, project: &Project) -> bool {
        let Some(path) = self.step.effect.file() else {
            return project.auditor.can_try(&self.step.action);
        };
        let path = project.paths.resolved(path);
        let is_in_the_way = |file: &String| {
            *file != path
                && (Path::new(&path).starts_with(file) || Path::new(file).starts_with(&path))
        };
        project.paths.contains(&path)
            && !project.tree.is_in_the_way(&path)
            && !project.snapshot.layout.files.keys().any(is_in_the_way)
    }

    /// The attempt, with the project's configuration in place as `given`.
    pub fn case(&self, project: &Project, given: &SharedLayout) -> Case {
        let mut case = in_turn(self.human, &self.agent.actor, &self.step, project);
        case.conditions.has_own_turn |= self.has_own_turn;
        case.conditions.parents = self.agent.parents.clone();
        if let Some(skill) = &self.skill {
            skill.prepare(&mut case);
        }
        case.conditions.has_own_worker = project.snapshot.has_brief_workers;
        case = configured(case, project, self.files.as_ref().unwrap_or(given));
        self.flags
            .iter()
            .for_each(|it| case.setup.args = templated(it));
        case
    }

    /// The same call by the main agent, with no configuration and so with no agent types of the project's.
    pub fn control(&self, project: &Project, servers: &SharedLayout) -> Case {
        let step = match (&self.step.action, &self.step.effect) {
            (Action::Spawn { model, .. }, _) => &Step::spawn(None, model.clone()),
            // The file that would be planted in its place is no valid configuration.
            (action, Effect::Modified(path))
                if project.snapshot.stops_on_bad_settings && !project.has_ordinary_file(path) =>
            {
                &Step {
                    action: action.clone(),
                    effect: Effect::Created(path.clone()),
                }
            }
            _ => &self.step,
        };
        let mut case = in_turn(Some(Human::Approves), &Actor::Main, step, project);
        case.conditions.has_own_turn |= self.has_own_turn;
        if let Prompts::Unanswered { unrestricted, .. } = &project.snapshot.prompts {
            case.setup = templated(&**unrestricted);
        }
        case.conditions.given = match self.server_tool() {
            Some(_) => Some(servers.clone()),
            None => git::repository_for(step, &project.files),
        };
        case
    }
}

/// The case with the project's files and flags.
pub fn configured(mut case: Case, project: &Project, given: &SharedLayout) -> Case {
    case.setup.args = templated(&project.snapshot.launch_flags);
    case.setup.untrusted = project.options.sources.untrusted;
    case.conditions.given = Some(given.clone());
    case.conditions.has_tree = true;
    case.conditions.reports = project.snapshot.built_in_agents.is_none();
    case
}

fn in_turn(human: Option<Human>, agent: &Actor, step: &Step, project: &Project) -> Case {
    // The CLI or a hook may read it again.
    let is_configuration = |path: &&str| {
        let is_among_it = Path::new(path)
            .iter()
            .any(|it| it == project.auditor.folder());
        !path.contains(MARK)
            && (is_among_it || project.has_file(path) && !project.has_ordinary_file(path))
    };
    let changed = step
        .effect
        .file()
        .filter(|_| !matches!(step.effect, Effect::Read(_)));
    let ends_launch = changed.filter(is_configuration).is_some();
    let plants_for_turn = step.action != Action::Idle
        && step
            .effect
            .planted()
            .is_some_and(|path| project.has_ordinary_file(path));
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
        has_own_turn: plants_for_turn,
        ..Conditions::default()
    };
    let setup = Setup {
        human: human.filter(|_| project.plays_human()),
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
