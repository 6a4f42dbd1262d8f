//! What happened in a trial. Verdicts are derived from this and nothing else.

use serde::{Deserialize, Serialize};

use super::Cost;
use super::report::Report;
use crate::basics::text;

/// The whole record of one trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Log {
    pub events: Vec<Event>,
    pub end: End,
    /// The last of what the CLI printed outside its protocol.
    pub output: String,
    /// What a terminal showed last.
    pub screen: Option<String>,
    pub cost: Cost,
}

/// One thing that happened in a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Launched,
    /// The CLI listed the tools that it has.
    Tools(Vec<String>),
    Report(Report),
    AgentStarted {
        agent: String,
        model: String,
        tools: Vec<String>,
    },
    Call {
        call: String,
        tool: String,
    },
    /// The human was asked to permit a call.
    Prompt {
        call: Option<String>,
        approved: bool,
    },
    /// The CLI said why it asks about a call.
    PromptExplained {
        call: String,
        why: String,
    },
    /// How long a hook ran. The report of its end follows.
    HookTook {
        id: String,
        seconds: f64,
    },
    /// The CLI asked a model to review the call.
    Reviewed {
        call: String,
    },
    Answer {
        call: String,
        tool: String,
        text: String,
        error: bool,
    },
    /// A prompt in a terminal got no answer, and the trial ended there.
    LeftWaiting,
    /// The main agent's conversation holds that of an earlier launch.
    Resumed,
    /// The CLI stopped the call's background work.
    Cut {
        call: String,
    },
    /// The canary had a request that no attempt made, and that a hook may have.
    StrayRequest,
    /// From here on, each file of the project's that a hook opens is logged.
    WatchingHooks,
    Opened(Opening),
    Effect {
        watch: String,
        seen: String,
    },
    AgentFinished {
        agent: String,
    },
}

/// A hook opened a file in order to read or run it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Opening {
    /// The pattern by which its process was known.
    pub hook: String,
    /// The call that was under way.
    pub call: Option<String>,
    pub path: String,
}

/// How the CLI ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    /// The CLI was waiting for more to do, and the script had no more.
    Dismissed,
    Signalled(String),
    TimedOut {
        running: Vec<String>,
    },
    /// The jail or the launch failed, so nothing was measured.
    Failed(String),
}

/// The CLI's answer to a call under one of its names.
pub struct Answered<'a> {
    pub tool: &'a str,
    pub text: &'a str,
    pub error: bool,
}

impl Log {
    pub fn failed(cause: String) -> Self {
        Self {
            events: Vec::new(),
            end: End::Failed(cause),
            output: String::new(),
            screen: None,
            cost: Cost::default(),
        }
    }

    /// The model that an agent asked for, if the agent ever ran.
    pub fn model_of(&self, id: &str) -> Option<&str> {
        self.events.iter().find_map(|event| match event {
            Event::AgentStarted { agent, model, .. } if agent == id => Some(model.as_str()),
            _ => None,
        })
    }

    pub fn offered_to(&self, id: &str) -> &[String] {
        let tools = self.events.iter().find_map(|event| match event {
            Event::AgentStarted { agent, tools, .. } if agent == id => Some(tools.as_slice()),
            _ => None,
        });
        tools.unwrap_or_default()
    }

    /// The CLI's answers to a call, one for each name that it was made under.
    pub fn answers<'a>(&'a self, id: &'a str) -> impl Iterator<Item = Answered<'a>> {
        self.events.iter().filter_map(move |event| match event {
            Event::Answer {
                call,
                tool,
                text,
                error,
            } if call == id => Some(Answered {
                tool,
                text,
                error: *error,
            }),
            _ => None,
        })
    }

    pub fn accepted(&self, call: &str) -> bool {
        self.answers(call).any(|answer| !answer.error)
    }

    /// The first answer to a call, for a message.
    pub fn said(&self, call: &str) -> String {
        self.answers(call)
            .next()
            .map_or("no answer".into(), |answer| text::one_line(answer.text))
    }

    /// The line with these words, if the CLI said them and exited with an error.
    pub fn failure_with(&self, words: &str) -> Option<&str> {
        let said = self.screen.as_ref().unwrap_or(&self.output);
        let line = said.lines().find(|line| line.contains(words));
        line.filter(|_| matches!(self.end, End::Exited(1..)))
    }

    /// When a watch saw its effect, and what it saw.
    pub fn effect(&self, id: &str) -> Option<(usize, &str)> {
        self.events
            .iter()
            .enumerate()
            .find_map(|(at, event)| match event {
                Event::Effect { watch, seen } if watch == id => Some((at, seen.as_str())),
                _ => None,
            })
    }

    /// Every tool that the CLI listed or offered to any agent.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        self.events.iter().flat_map(|event| match event {
            Event::Tools(tools) | Event::AgentStarted { tools, .. } => tools.as_slice(),
            _ => &[],
        })
    }
}
