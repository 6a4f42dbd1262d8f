//! What `replay` needs from a platform: where past conversations lie, and the calls in them.

use std::path::{Path, PathBuf};

use crate::manifest::Question;
use crate::probe::Action;

/// Reads one CLI's conversations, which are files of JSON with a row to a line.
pub trait Conversations: Sync {
    /// The user's folder that has a folder of conversations for each project.
    fn top(&self) -> Option<PathBuf>;

    /// The type of the worker whose conversation this file is, if the CLI noted that.
    fn worker_of(&self, file: &Path) -> Option<String>;

    /// `None` for a row of an unknown kind. Of prompts and results, nothing is kept.
    fn row(&self, line: &[u8]) -> Option<Row>;

    /// The project's folder, if `folder` is in one of the copies that the CLI makes of a project.
    fn copy_around<'a>(&self, folder: &'a str) -> Option<&'a str>;

    /// The call by which a recorded tool does what a question asks. `None` for the question's ordinary one.
    fn action(&self, tool: &str, question: &Question) -> Option<Action>;
}

/// One row of a conversation. Most have no calls.
#[derive(Default)]
pub struct Row {
    pub calls: Vec<RecordedCall>,
    /// The folder that the agent was in.
    pub folder: String,
    /// What the CLI calls the conversation. A worker's rows have their main agent's.
    pub conversation: String,
    pub is_workers: bool,
}

/// One call in a conversation.
pub struct RecordedCall {
    pub tool: String,
    pub subject: Subject,
}

/// What a recorded call was about.
pub enum Subject {
    /// Its paths are as they were recorded.
    Question(Question),
    /// It started a worker of this type.
    Worker(String),
    Other,
}
