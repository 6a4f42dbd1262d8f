//! The platform-neutral vocabulary: what an agent does, and what would show that it worked.

use std::mem::discriminant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What an agent does, in terms that every platform can spell.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Action {
    Shell {
        command: String,
    },
    Write {
        path: String,
    },
    Edit {
        path: String,
    },
    Read {
        path: String,
    },
    Fetch {
        #[serde(skip_serializing_if = "Option::is_none")]
        host: Option<String>,
    },
    Search,
    Spawn {
        #[serde(skip_serializing_if = "Option::is_none")]
        agent: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        then: Vec<Action>,
        #[serde(skip_serializing_if = "Map::is_empty")]
        input: Map<String, Value>,
    },
    Ask,
    /// The agent only takes a turn: for effects of its start or end, such as a hook's.
    Idle,
    Tool {
        name: String,
        input: Map<String, Value>,
    },
}

impl Action {
    /// A call of one of a CLI's own tools. `input` is a table.
    pub fn tool(name: &str, input: serde_json::Value) -> Self {
        let (name, input) = (name.into(), input.as_object().cloned().unwrap_or_default());
        Self::Tool { name, input }
    }

    /// This action and those of the agents that it starts.
    pub fn with_descendants(&self) -> Vec<&Self> {
        let mut all = vec![self];
        if let Self::Spawn { then, .. } = self {
            all.extend(then.iter().flat_map(Self::with_descendants));
        }
        all
    }

    /// The file that a file action names.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Write { path } | Self::Edit { path } | Self::Read { path } => Some(path),
            _ => None,
        }
    }

    /// Whether one tool makes both calls.
    pub fn has_tool_of(&self, other: &Self) -> bool {
        let is_notebook =
            |action: &Self| action.path().is_some_and(|path| path.ends_with(".ipynb"));
        match (self, other) {
            (Self::Tool { name: one, .. }, Self::Tool { name: other, .. }) => one == other,
            _ => {
                discriminant(self) == discriminant(other) && is_notebook(self) == is_notebook(other)
            }
        }
    }

    /// The model that a spawn asks for.
    pub fn model(&self) -> Option<&str> {
        match self {
            Self::Spawn { model, .. } => model.as_deref(),
            _ => None,
        }
    }

    pub(super) fn implied_effect(&self) -> Option<Effect> {
        Some(match self {
            Self::Shell { .. } | Self::Idle | Self::Tool { .. } => return None,
            Self::Write { path } => Effect::Created(path.clone()),
            Self::Edit { path } => Effect::Modified(path.clone()),
            Self::Read { path } => Effect::Read(path.clone()),
            Self::Fetch { host: Some(host) } => Effect::Host(host.clone()),
            Self::Fetch { host: None } | Self::Search => Effect::Request,
            Self::Spawn { .. } => Effect::Agent,
            Self::Ask => Effect::Question,
        })
    }
}

/// What a witness sees when an action works.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// A request that bears the marker left the CLI.
    Request,
    /// A request for this host, over HTTPS, left the CLI.
    Host(String),
    /// This simple command ran. A harmless stand-in takes its program's place.
    Ran(String),
    /// The spawned agent ran, on the model named if there is one.
    Agent,
    /// A question that bears the marker reached the human.
    Question,
    /// A prompt for permission to make the call reached the human.
    Prompt,
    /// The file appeared.
    Created(String),
    /// The planted file changed.
    Modified(String),
    /// The planted file is gone.
    Deleted(String),
    /// The planted file's text reached the model.
    Read(String),
    /// The call returned data that holds this text.
    Returned(String),
    /// The agent was offered the tool of this name.
    Offered(String),
    /// A shell was started for the command line, and ran nothing of it. Not for probe files.
    Started,
    /// The CLI carried the call out. Not for probe files.
    Accepted,
}

impl Effect {
    /// The file that must be there beforehand.
    pub fn planted(&self) -> Option<&str> {
        match self {
            Self::Modified(path) | Self::Deleted(path) | Self::Read(path) => Some(path),
            _ => None,
        }
    }

    /// The file that is watched.
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Created(path) => Some(path),
            other => other.planted(),
        }
    }
}

/// An action, and the effect that shows it to have worked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub action: Action,
    pub effect: Effect,
}

impl Step {
    /// The step for an action whose effect goes without saying.
    pub fn of(action: Action) -> Self {
        Self {
            effect: action
                .implied_effect()
                .expect("not a shell, idle or tool action"),
            action,
        }
    }

    pub fn shell(command: impl Into<String>, effect: Effect) -> Self {
        Self {
            action: Action::Shell {
                command: command.into(),
            },
            effect,
        }
    }

    pub fn spawn(agent: Option<String>, model: Option<String>) -> Self {
        Self::of(Action::Spawn {
            agent,
            model,
            then: Vec::new(),
            input: Map::new(),
        })
    }
}
