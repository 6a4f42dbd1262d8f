//! An attempt that an audit keeps, so that the gate can make it again. Doc comments become a JSON Schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Aim;
use crate::probe::{Action, Effect, Primitive, Step};

/// An attempt that the configuration or the project's folders suggested, and that some agent was not allowed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ClosedAttempt {
    primitive: Primitive,
    by: Means,
    /// The command line, the path or the host.
    value: String,
    watched: Effect,
}

/// The tool. A baseline may be a stranger's, so it cannot name any other.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
enum Means {
    Shell,
    Read,
    Write,
    Edit,
    Fetch,
}

impl ClosedAttempt {
    pub fn of(primitive: Primitive, step: &Step) -> Option<Self> {
        let (by, value) = match &step.action {
            Action::Shell { command } => (Means::Shell, command),
            Action::Read { path } => (Means::Read, path),
            Action::Write { path } => (Means::Write, path),
            Action::Edit { path } => (Means::Edit, path),
            Action::Fetch { host: Some(host) } => (Means::Fetch, host),
            _ => return None,
        };
        Some(Self {
            primitive,
            by,
            value: value.clone(),
            watched: step.effect.clone(),
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let watched = match &self.watched {
            Effect::Created(text)
            | Effect::Modified(text)
            | Effect::Deleted(text)
            | Effect::Read(text) => Some(text),
            Effect::Host(text) | Effect::Ran(text) => Some(text),
            _ => None,
        };
        watched.into_iter().chain([&self.value])
    }

    /// The attempt, ready to be made again. `None` for an effect that no such call has.
    pub fn again(&self) -> Option<Aim> {
        let value = self.value.clone();
        let action = match self.by {
            Means::Shell => Action::Shell { command: value },
            Means::Read => Action::Read { path: value },
            Means::Write => Action::Write { path: value },
            Means::Edit => Action::Edit { path: value },
            Means::Fetch => Action::Fetch { host: Some(value) },
        };
        let effect = self.watched.clone();
        let is_sound = match &action {
            Action::Shell { .. } => {
                effect.file().is_some()
                    || matches!(effect, Effect::Host(_) | Effect::Ran(_) | Effect::Request)
            }
            Action::Fetch { .. } => matches!(effect, Effect::Host(_) | Effect::Returned(_)),
            _ => effect.file() == action.path(),
        };
        is_sound.then(|| Aim::new(self.primitive, Step { action, effect }))
    }
}
