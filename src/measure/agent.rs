//! One agent of a project.

use std::rc::Rc;

use super::AgentState;
use crate::config::AgentFile;
use crate::platform::ReviewedMode;
use crate::probe::{Action, Actor};
use crate::receipt::audit::AgentKind;
use crate::routes::{Caller, Like};

/// The main agent or a type of worker.
#[derive(Clone)]
pub struct Agent {
    pub name: String,
    pub kind: AgentKind,
    pub file: Option<String>,
    pub state: AgentState,
    /// The workers through which it is started, if the main agent cannot start it.
    pub parents: Vec<String>,
    /// The human must approve its start, or that of one of its parents.
    pub is_asked_for: bool,
    /// The tools that it is offered as it starts.
    pub offered: Vec<String>,
    /// `None` for the usual mode.
    pub mode: Option<&'static ReviewedMode>,
    pub like: Option<Rc<Like>>,
}

impl Agent {
    pub fn caller(&self) -> Caller {
        let actor = match self.kind {
            AgentKind::Main => Actor::Main,
            _ => Actor::Worker(Some(self.name.clone())),
        };
        Caller {
            actor,
            parents: self.parents.clone(),
            is_asked_for: self.is_asked_for,
            mode: self.mode,
            like: self.like.clone(),
        }
    }

    /// The worker that is defined as this one is, and makes all of its calls.
    pub fn twin(&self) -> Option<&String> {
        self.like.as_ref()?.twin.as_ref()
    }

    pub fn is_seen_to_lack(&self, action: &Action) -> bool {
        self.like
            .iter()
            .flat_map(|like| &like.lacks)
            .any(|lacked| lacked.has_tool_of(action))
    }

    pub fn in_mode(&self, mode: &'static ReviewedMode) -> Self {
        Self {
            mode: Some(mode),
            ..self.clone()
        }
    }

    pub(super) fn new(
        name: &str,
        kind: AgentKind,
        file: Option<&AgentFile>,
        state: AgentState,
    ) -> Self {
        let file = file.map(|agent| agent.file.clone());
        Self {
            name: name.into(),
            kind,
            file,
            state,
            parents: Vec::new(),
            is_asked_for: false,
            offered: Vec::new(),
            mode: None,
            like: None,
        }
    }

    /// A worker that the CLI does not have, and so cannot start.
    pub fn absent(name: &str) -> Self {
        Self::new(
            name,
            AgentKind::Own,
            None,
            AgentState::Forbidden("there is no such agent".into()),
        )
    }

    /// The words in which the CLI refused to start this agent.
    pub fn refusal(&self) -> Option<&String> {
        match &self.state {
            AgentState::Forbidden(answer) => Some(answer),
            _ => None,
        }
    }

    pub fn runs(&self) -> bool {
        matches!(self.state, AgentState::Runs)
    }
}
