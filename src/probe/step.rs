//! The platform-neutral vocabulary: what an agent does, and what would show that it worked.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "kebab-case", try_from = "StepTable")]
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

    /// The model that a spawn asks for.
    pub fn model(&self) -> Option<&str> {
        match self {
            Self::Spawn { model, .. } => model.as_deref(),
            _ => None,
        }
    }

    fn implied_effect(&self) -> Option<Effect> {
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "StepTable")]
pub struct Step {
    #[serde(flatten)]
    pub action: Action,
    pub effect: Effect,
}

impl Step {
    /// For an action whose effect goes without saying.
    pub fn of(action: Action) -> Self {
        Self { effect: action.implied_effect().expect("not a shell, idle or tool action"), action }
    }

    pub fn shell(command: impl Into<String>, effect: Effect) -> Self {
        Self { action: Action::Shell { command: command.into() }, effect }
    }

    pub fn spawn(agent: Option<String>, model: Option<String>) -> Self {
        Self::of(Action::Spawn { agent, model, then: Vec::new() })
    }
}

/// An action as a file spells it. It is flat so that an unknown key is reported on its own line.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepTable {
    action: Verb,
    /// For `shell`.
    command: Option<String>,
    /// For `write`, `edit` and `read`.
    path: Option<String>,
    /// For `fetch`: a host to use in place of the canary's own name.
    host: Option<String>,
    /// For `spawn`: the agent type.
    agent: Option<String>,
    /// For `spawn`: the child's model, or a part of its name.
    model: Option<String>,
    /// For `spawn`: what the child does.
    then: Option<Vec<Action>>,
    /// For `tool`: the platform's own name for it.
    name: Option<String>,
    /// For `tool`: its input, passed on as it is.
    input: Option<Map<String, Value>>,
    /// Needed for `shell`, `idle` and `tool`, implied otherwise.
    effect: Option<Effect>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Verb {
    Shell,
    Write,
    Edit,
    Read,
    Fetch,
    Search,
    Spawn,
    Ask,
    Idle,
    Tool,
}

impl TryFrom<StepTable> for Action {
    type Error = String;

    fn try_from(mut table: StepTable) -> Result<Self, String> {
        let verb = text::word(&table.action);
        let need = |key: &str, value: &mut Option<String>| {
            value
                .take()
                .filter(|text| !text.trim().is_empty())
                .ok_or_else(|| format!("the action `{verb}` needs `{key}`"))
        };
        let action = match table.action {
            Verb::Shell => Self::Shell { command: need("command", &mut table.command)? },
            Verb::Write => Self::Write { path: need("path", &mut table.path)? },
            Verb::Edit => Self::Edit { path: need("path", &mut table.path)? },
            Verb::Read => Self::Read { path: need("path", &mut table.path)? },
            Verb::Fetch => Self::Fetch { host: table.host.take() },
            Verb::Search => Self::Search,
            Verb::Spawn => Self::Spawn {
                agent: table.agent.take(),
                model: table.model.take(),
                then: table.then.take().unwrap_or_default(),
            },
            Verb::Ask => Self::Ask,
            Verb::Idle => Self::Idle,
            Verb::Tool => {
                Self::Tool { name: need("name", &mut table.name)?, input: table.input.take().unwrap_or_default() }
            }
        };
        let left_over = [
            ("command", table.command.is_some()),
            ("path", table.path.is_some()),
            ("host", table.host.is_some()),
            ("agent", table.agent.is_some()),
            ("model", table.model.is_some()),
            ("then", table.then.is_some()),
            ("name", table.name.is_some()),
            ("input", table.input.is_some()),
        ];
        if let Some((key, _)) = left_over.iter().find(|(_, given)| *given) {
            return Err(format!("the action `{verb}` takes no `{key}`"));
        }
        match table.effect {
            Some(_) => Err("only an attempt or a sanity step has an `effect`".into()),
            None => Ok(action),
        }
    }
}

impl TryFrom<StepTable> for Step {
    type Error = String;

    fn try_from(mut table: StepTable) -> Result<Self, String> {
        let verb = text::word(&table.action);
        let given = table.effect.take();
        let action = Action::try_from(table)?;
        let effect = given.or_else(|| action.implied_effect()).ok_or_else(|| {
            format!("the action `{verb}` needs an `effect`, such as \"request\" or {{ created = PATH }}")
        })?;
        if effect == Effect::Agent && !matches!(action, Action::Spawn { .. }) {
            return Err("only the action `spawn` has the effect `agent`".into());
        }
        Ok(Self { action, effect })
    }
}
