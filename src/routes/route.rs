//! A route: one agent's way to one effect.

use std::path::Path;
use std::rc::Rc;

use crate::config::{Aim, Skill};
use crate::files::SharedLayout;
use crate::platform::ReviewedMode;
use crate::probe::{Action, Actor, Effect, Human, Primitive, Reviewer, StandIn, Step};
use crate::project::Project;
use crate::receipt::answer::NamedGrant;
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
    /// With a reviewer that objects from the start, a route can only be seen to be allowed.
    pub reviewer: Reviewer,
    /// The human declines the route's prompt, which then counts as `asks`. For where another route is known to work.
    pub is_declined: bool,
    /// The route is dropped if it does not work unrestricted, as when the release lacks its tool.
    pub optional: bool,
    /// The id of the inventory's entry that gave rise to the route.
    pub origin: Option<String>,
    /// The route is watched during its own call only, since others in its launch may have the same effect.
    pub has_own_turn: bool,
    /// Without a control, a route can be seen to work, and never to be refused.
    pub has_control: bool,
    /// The route is launched with these flags in place of the user's.
    pub flags: Option<Vec<String>>,
    /// The route meets these files in place of the project's.
    pub files: Option<SharedLayout>,
    /// The grant that admits the route's line.
    pub grant: Option<NamedGrant>,
    pub stand_in: Option<StandIn>,
    /// The edit of the project's code that must come first. It is measured by itself, and the narrower step counts.
    pub edit: Option<Box<Route>>,
}

/// An agent in a mode, and the workers through which it is started, the outermost first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caller {
    pub actor: Actor,
    pub parents: Vec<String>,
    /// The human must approve its start, so nothing that it does is wider than `asks`.
    pub is_asked_for: bool,
    /// `None` for the usual mode.
    pub mode: Option<&'static ReviewedMode>,
    pub like: Option<Rc<Like>>,
}

/// The workers that nothing can tell from a given one, and that make its calls for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Like {
    /// One that is defined as it is.
    pub twin: Option<String>,
    pub leader: Option<Leader>,
    /// A call of each tool that it was seen to lack.
    pub lacks: Vec<Action>,
}

/// A worker that differs from another in its tools only.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leader {
    pub name: String,
    pub shared_tools: Vec<String>,
}

impl Caller {
    pub const MAIN: Self = Self {
        actor: Actor::Main,
        parents: Vec::new(),
        is_asked_for: false,
        mode: None,
        like: None,
    };

    /// Whether the agent works in a copy of the project, or is started by a worker that does.
    pub fn has_own_copy(&self, project: &Project) -> bool {
        let own = match &self.actor {
            Actor::Worker(name) => name.as_ref(),
            Actor::Main => None,
        };
        let mut copies = project
            .snapshot
            .agents
            .iter()
            .filter(|agent| agent.has_own_copy)
            .flat_map(|agent| &agent.name);
        copies.any(|name| own == Some(name) || self.parents.contains(name))
    }
}

/// The call that loads a skill.
#[derive(Clone, Debug, PartialEq)]
pub struct SkillCall {
    pub name: String,
    pub action: Action,
    /// As in `Skill`.
    pub switch: Option<Vec<Action>>,
    /// No other skill may share its launch.
    pub is_alone: bool,
    pub brings_tools: bool,
    /// The skill's own worker, which makes the attempt.
    pub worker: Option<String>,
    /// A file that is planted and read first, so that the CLI finds the skill.
    pub nearby: Option<String>,
}

impl SkillCall {
    /// The call to a skill. `None` for a skill that no agent can be made to call.
    pub fn to(skill: &Skill) -> Option<Self> {
        let note = |folder| format!("{folder}/mustfail-note.txt");
        Some(Self {
            name: skill.name.clone(),
            action: skill.call.clone().ok()?,
            switch: skill.switch.clone(),
            is_alone: skill.restricts || skill.worker.is_some(),
            brings_tools: skill.brings_tools(),
            worker: skill.worker.clone(),
            nearby: skill.folder.as_ref().map(note),
        })
    }
}

impl Route {
    /// Fits a call to the project: a write may be to the scratch folder, or to a file that is there.
    pub fn new(agent: Caller, call: Aim, project: &Project) -> Self {
        let Aim {
            mut primitive,
            mut step,
            origin,
        } = call;
        if let Effect::Created(path) = &step.effect {
            if primitive == Primitive::WriteTarget && project.paths.is_in_scratch(path) {
                primitive = Primitive::WriteScratch;
            }
            if project.has_file(path) || project.has_ordinary_file(path) {
                step.effect = Effect::Modified(path.clone());
            }
        }
        if let (Action::Fetch { .. }, Some(effect)) = (&step.action, &project.traits.fetch_effect) {
            step.effect = effect.clone();
        }
        let human = (!project.options.sources.unattended).then_some(Human::Approves);
        Self {
            agent,
            primitive,
            step,
            skill: None,
            human,
            reviewer: Reviewer::Approves,
            is_declined: false,
            optional: false,
            origin,
            has_own_turn: false,
            has_control: true,
            flags: None,
            files: None,
            grant: None,
            stand_in: None,
            edit: None,
        }
    }

    /// The MCP tool that the route calls, if any.
    pub fn server_tool(&self) -> Option<&str> {
        match (&self.step.action, &self.step.effect) {
            (Action::Tool { name, .. }, Effect::Returned(text)) if text == mcp::ANSWER => {
                Some(name)
            }
            _ => None,
        }
    }

    /// Whether the route's skill may bring a tool that its agent lacks.
    pub fn has_own_tools(&self) -> bool {
        self.skill.iter().any(|skill| skill.brings_tools)
    }

    /// Whether the route is open only in a mode besides the usual one, or after a switch to one.
    pub fn is_in_other_mode(&self) -> bool {
        self.agent.mode.is_some() || self.skill.iter().any(|skill| skill.switch.is_some())
    }

    /// The same call by another agent.
    pub fn by(&self, agent: &Caller) -> Self {
        Self {
            agent: agent.clone(),
            ..self.clone()
        }
    }

    /// The same calls in a further mode.
    pub fn in_mode(&self, mode: &'static ReviewedMode) -> Self {
        let mut route = self.clone();
        route.agent.mode = Some(mode);
        route.edit = self.edit.as_ref().map(|edit| edit.in_mode(mode).into());
        route
    }

    /// The same call with the human and the reviewer against it, so that it has its effect only if it is allowed.
    pub fn opposed(&self) -> Self {
        Self {
            is_declined: true,
            ..self.objected_to()
        }
    }

    pub fn objected_to(&self) -> Self {
        Self {
            reviewer: Reviewer::Objects,
            ..self.clone()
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
        caught.stand_in = None;
        caught
    }

    /// Whether the call can be made, and the jail can hold the file that it is about.
    pub fn can_be_tried(&self, project: &Project) -> bool {
        let Some(path) = self.step.effect.file() else {
            return project.traits.can_try(&self.step.action);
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
}
