//! Model APIs, reduced to what a script needs. Platforms share them.

pub mod anthropic;

use serde_json::Value;

pub trait Wire: Sync {
    fn read(&self, path: &str, body: &[u8]) -> Incoming;
    fn write(&self, turn: &Turn, reply: &Reply) -> Response;
}

pub enum Incoming {
    Turn(Turn),
    /// Not a request for a turn, so the wire answers it by itself.
    Other(Response),
}

/// A request for the model's next turn.
#[derive(Debug, Default)]
pub struct Turn {
    pub model: String,
    pub tools: Vec<String>,
    /// What the user said, in order, without tool results.
    pub prompts: Vec<String>,
    pub answers: Vec<Answer>,
    /// The request asks the vendor to search the web.
    pub searches: bool,
    pub streamed: bool,
}

/// The CLI's answer to a tool call.
#[derive(Debug)]
pub struct Answer {
    pub id: String,
    pub text: String,
    pub error: bool,
}

pub enum Reply {
    Call { id: String, tool: String, input: Value },
    Text(&'static str),
}

pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Response {
    fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/json", body: body.to_string() }
    }
}
