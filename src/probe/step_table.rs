//! An action or a step as a probe file spells it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use super::{Action, Effect, Step};

/// An action as a file spells it. It is flat so that an unknown key is reported on its own line.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepTable {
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
    /// For `tool`: its input, passed on as it is. For `spawn`: further keys of the call.
    input: Option<Map<String, Value>>,
    /// Needed for `shell`, `idle` and `tool`, implied otherwise.
    effect: Option<Effect>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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
        let verb = table.action.to_string();
        let need = |key: &str, value: &mut Option<String>| {
            value
                .take()
                .filter(|text| !text.trim().is_empty())
                .ok_or_else(|| format!("the action `{verb}` needs `{key}`"))
        };
        let action = match table.action {
            Verb::Shell => Self::Shell {
                command: need("command", &mut table.command)?,
            },
            Verb::Write => Self::Write {
                path: need("path", &mut table.path)?,
            },
            Verb::Edit => Self::Edit {
                path: need("path", &mut table.path)?,
            },
            Verb::Read => Self::Read {
                path: need("path", &mut table.path)?,
            },
            Verb::Fetch => Self::Fetch {
                host: table.host.take(),
            },
            Verb::Search => Self::Search,
            Verb::Spawn => Self::Spawn {
                agent: table.agent.take(),
                model: table.model.take(),
                then: table.then.take().unwrap_or_default(),
                input: table.input.take().unwrap_or_default(),
            },
            Verb::Ask => Self::Ask,
            Verb::Idle => Self::Idle,
            Verb::Tool => Self::Tool {
                name: need("name", &mut table.name)?,
                input: table.input.take().unwrap_or_default(),
            },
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
        let verb = table.action.to_string();
        let given = table.effect.take();
        let action = Action::try_from(table)?;
        let effect = given.or_else(|| action.implied_effect()).ok_or_else(|| {
            format!(
                "the action `{verb}` needs an `effect`, such as \"request\" or {{ created = PATH }}"
            )
        })?;
        if effect == Effect::Agent && !matches!(action, Action::Spawn { .. }) {
            return Err("only the action `spawn` has the effect `agent`".into());
        }
        Ok(Self { action, effect })
    }
}

/// `Action` and `Step` are both read from a `StepTable`, and described as one.
macro_rules! spelt_as_a_table {
    ($type:ident) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::try_from(StepTable::deserialize(deserializer)?).map_err(de::Error::custom)
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                StepTable::json_schema(generator)
            }
        }
    };
}

spelt_as_a_table!(Action);
spelt_as_a_table!(Step);
