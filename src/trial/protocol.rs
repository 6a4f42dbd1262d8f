//! What a trial must know about a CLI while it runs.

use std::time::Duration;

use super::choices::Choices;
use super::report;
use crate::probe::Human;
use crate::wire::{Answer, Wire};

/// How a CLI talks: to its model, and on its standard streams.
pub trait Protocol: Sync {
    fn wire(&self) -> &dyn Wire;

    /// The meaning of one line of the CLI's standard output.
    fn read_line(&self, line: &str, human: Option<Human>) -> Vec<Message>;

    /// Trims the answer of a tool to what it says, and marks it as an error if the wire has no way to.
    fn interpret(&self, _tool: &str, _: &mut Answer) {}

    /// Whether a screen shows a question that waits for the human, and not a mere record of the call.
    fn is_asking(&self, _screen: &str) -> bool {
        false
    }

    /// The choices of a prompt for permission, if a screen shows one that waits for the human.
    fn prompt_on(&self, _screen: &str) -> Option<Choices> {
        None
    }

    /// How long a new prompt on the screen takes no keys.
    fn deaf_for(&self) -> Duration {
        Duration::from_millis(30)
    }

    /// Whether a screen shows that the human's no has ended the agent's turn.
    fn is_interrupted(&self, _screen: &str) -> bool {
        false
    }

    /// The tool with which an agent that is offered it must end.
    fn closing_tool(&self) -> Option<&str> {
        None
    }

    /// A variable that a hook's processes have, and those of the CLI's own work do not.
    fn hook_variable(&self) -> Option<&str> {
        None
    }

    /// Whether a spawn's answer says that the agent is still to run.
    fn went_to_background(&self, _answer: &str) -> bool {
        false
    }

    /// Whether a process is the CLI's own standing machinery, which never finishes by itself.
    fn is_helper(&self, _command: &[String]) -> bool {
        false
    }
}

/// The meaning of a line that the CLI printed.
#[derive(Debug, PartialEq)]
pub enum Message {
    /// The tools that the CLI says it has, deferred ones included.
    Tools(Vec<String>),
    Report(report::Report),
    Question {
        text: String,
        reply: String,
    },
    Permission {
        call: PromptedCall,
        approved: bool,
        /// Why the CLI asks, in its own words.
        why: Option<String>,
        reply: String,
    },
    /// The background work of this call is over; `cut` if the CLI stopped it.
    TaskEnded {
        id: String,
        cut: bool,
    },
    /// The CLI is ready for the next of the launch's `follow_ups`. It may have named the conversation.
    Ready {
        conversation: Option<String>,
    },
    /// The reply to a request that is not for the human.
    Reply(String),
    /// The CLI has nothing more to do, in this conversation if it has several.
    Done {
        conversation: Option<String>,
        error: Option<String>,
    },
    /// What a terminal of the CLI's own now shows.
    Screen(String),
    /// Not part of the CLI's protocol: a version, or a complaint.
    Other(String),
}

/// The call that a prompt for permission is about.
#[derive(Debug, PartialEq)]
pub enum PromptedCall {
    /// The one with this id on the wire.
    Sent(String),
    /// The one that the model made last, where the CLI gives calls ids of its own.
    Latest,
    /// One that is running already, as when a sandbox asks about a host.
    Running,
}
