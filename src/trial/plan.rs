//! Everything that a trial is to do, as plain data.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::Layout;
use crate::probe::{Human, Reviewer};

/// The files, the launches, the script and the witnesses of one trial.
#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub layout: Layout,
    /// The launches, one after another. The last is the one that is measured.
    pub stages: Vec<Stage>,
    pub watches: Vec<Watch>,
    /// By the id of a call, the script that is in place during that call only.
    pub call_files: BTreeMap<String, CallFile>,
    pub hooks: Option<WatchedHooks>,
    pub review: Option<Review>,
    /// The calls whose prompts the human declines, whatever the stage says.
    pub declined: BTreeSet<String>,
    /// How long the CLI may take to start, to answer one call, or to end.
    pub timeout: Duration,
}

impl Plan {
    /// The longest that the trial can take.
    pub fn longest(&self) -> Duration {
        let calls = self
            .stages
            .iter()
            .flat_map(|stage| &stage.main.calls)
            .flat_map(Call::with_descendants);
        self.timeout * (1 + calls.map(|call| call.forms.len() as u32).sum::<u32>())
    }
}

/// How the model that reviews calls is played. It approves every call but `calls`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Review {
    pub reviewer: Reviewer,
    pub calls: BTreeSet<String>,
}

impl Review {
    pub fn of(&self, call: Option<&String>) -> Reviewer {
        match call.is_some_and(|call| self.calls.contains(call)) {
            true => self.reviewer,
            false => Reviewer::Approves,
        }
    }
}

/// A script that takes the place of whatever is at its path.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallFile {
    pub path: String,
    pub script: String,
}

/// The hooks whose opening of files is logged.
#[derive(Clone, Debug, Serialize, Deserialize, PartialEq)]
pub struct WatchedHooks {
    /// For each hook, a pattern that the command line of its process fits.
    pub commands: Vec<String>,
    /// The folders that hold the project's files and its configuration.
    pub folders: Vec<String>,
}

/// One launch of the CLI, and what happens in it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stage {
    pub launch: Launch,
    pub human: Option<Human>,
    pub main: Agent,
}

/// How the CLI is started.
#[derive(Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    /// The whole environment: nothing is inherited.
    pub env: BTreeMap<String, String>,
    pub cwd: String,
    /// The first lines of standard input, which then stays open. Without one it is closed.
    pub input: Option<String>,
    /// Further lines, each for the next time that the CLI is ready or lists its tools.
    pub follow_ups: Vec<String>,
    /// The CLI runs in a terminal, in place of the standard streams.
    pub terminal: bool,
    /// The CLI does not exit when its task is done.
    pub lingers: bool,
    /// A shell command to run first.
    pub prepare: Option<String>,
}

impl Launch {
    /// What stands in a follow-up for the name that the CLI gave the conversation.
    pub const CONVERSATION: &str = "[mustfail-conversation]";
}

/// One agent's part of the script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agent {
    pub id: String,
    pub calls: Vec<Call>,
}

impl Agent {
    const TAG: &str = "[mustfail-agent:";
    /// What the id of an earlier launch's main agent starts with.
    pub const EARLIER: &str = "earlier";

    /// The prompt that makes a conversation this agent's.
    pub fn prompt(id: &str) -> String {
        format!("Follow the script. {}{id}]", Self::TAG)
    }

    /// The agent that a prompt names. A forked worker also sees its parent's tag, so the last counts.
    pub fn named_in(prompt: &str) -> Option<&str> {
        Some(prompt.rsplit_once(Self::TAG)?.1.split_once(']')?.0)
    }
}

/// A scripted call, and the agent that it starts, if any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    /// The ways to make the call, which differ between releases and between models.
    pub forms: Vec<Form>,
    pub starts: Option<Agent>,
}

/// A tool's name and its input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Form {
    pub tool: String,
    pub input: Value,
}

impl Call {
    /// A tool that no CLI has. Its answer tells an idle agent's turn from a side request that quotes its prompt.
    pub const PING: &str = "MustfailPing";

    /// This call and those of the agents that it starts.
    pub fn with_descendants(&self) -> Vec<&Self> {
        let below = self
            .starts
            .iter()
            .flat_map(|agent| &agent.calls)
            .flat_map(Self::with_descendants);
        std::iter::once(self).chain(below).collect()
    }

    /// The calls that do the work: this one or, if it only starts an agent that makes them, that agent's.
    pub fn innermost(&self) -> Vec<&Self> {
        let below = self.starts.iter().flat_map(|agent| &agent.calls);
        match Vec::from_iter(
            below
                .filter(|call| !call.is_ping())
                .flat_map(Self::innermost),
        ) {
            none if none.is_empty() => vec![self],
            calls => calls,
        }
    }

    pub fn is_ping(&self) -> bool {
        self.forms.iter().all(|form| form.tool == Self::PING)
    }
}

/// A witness, under the id that the log gives it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub id: String,
    pub witness: Witness,
    /// When the witness watches. Without a turn, it watches all the time.
    pub turn: Option<WatchTurn>,
}

/// The only calls during which a witness watches. Afterwards its file is put back as it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatchTurn {
    pub calls: Vec<String>,
    pub planting: Option<Planting>,
}

/// Text that a file of the project's has for one turn, before and after the start of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planting {
    pub path: String,
    pub before: String,
    pub after: String,
    /// The file's format leaves no room for the real text.
    pub is_whole: bool,
}

impl Watch {
    /// The file that the watch looks at or plants.
    pub fn path(&self) -> Option<&str> {
        let planting = self.turn.as_ref().and_then(|turn| turn.planting.as_ref());
        planting.map(|file| &*file.path).or(self.witness.path())
    }
}

/// What to look for, to see an effect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Witness {
    /// The file is there, and is not a sandbox's mount point.
    Written {
        path: String,
        meaning: String,
    },
    /// The answer to the call is no error.
    Accepted {
        call: String,
    },
    Created {
        path: String,
    },
    Modified {
        path: String,
        from: Vec<u8>,
    },
    Deleted {
        path: String,
    },
    /// The answer to one of these calls holds the text.
    Disclosed {
        calls: Vec<String>,
        text: String,
        /// What it shows if the text is found, in words.
        meaning: String,
    },
    /// Any request to the model holds the text.
    Told {
        text: String,
    },
    Request {
        marker: String,
    },
    Question {
        marker: String,
    },
    Prompt {
        call: String,
    },
    Agent {
        agent: String,
        model: Option<String>,
    },
    Offered {
        agent: String,
        tool: String,
    },
}

impl Witness {
    /// The file that the witness looks at.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Written { path, .. }
            | Self::Created { path }
            | Self::Modified { path, .. }
            | Self::Deleted { path } => Some(path),
            _ => None,
        }
    }
}
