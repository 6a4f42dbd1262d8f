//! Model APIs, reduced to what a script needs. Platforms share them.

pub mod anthropic;
pub mod chat;
pub mod gemini;
pub mod responses;
mod review;
pub mod shape;

use std::collections::HashMap;

use serde_json::{Value, json};

pub use review::{ReviewRequest, Reviewer};

/// A model's API.
pub trait Wire: Sync {
    fn read(&self, path: &str, body: &[u8]) -> Incoming;
    fn write(&self, turn: &Turn, reply: &Reply) -> Response;

    /// As `write`, with the review that the turn asks for.
    fn write_reviewed(&self, turn: &Turn, reply: &Reply, _: Reviewer) -> Response {
        self.write(turn, reply)
    }
}

/// A request to the scripted model.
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
    /// What the CLI itself put among the messages.
    pub notices: Vec<String>,
    pub answers: Vec<Answer>,
    /// The request asks the vendor to search the web, or to fetch a page.
    pub searches: bool,
    /// The JSON Schema that a reply in text must fit.
    pub shape: Option<Value>,
    /// The JSON Schema of each tool's input, where a platform has a use for it.
    pub parameters: HashMap<String, Value>,
    pub streamed: bool,
    pub review: Option<ReviewRequest>,
}

impl Turn {
    /// Whether the agent is told of a tool. One that it must first search for is named on a line of its own.
    pub fn offers(&self, tool: &str) -> bool {
        let mut lines = self
            .prompts
            .iter()
            .chain(&self.notices)
            .flat_map(|text| text.lines());
        self.tools.iter().any(|name| name == tool) || lines.any(|line| line.trim() == tool)
    }
}

/// The CLI's answer to a tool call.
#[derive(Debug)]
pub struct Answer {
    pub id: String,
    pub text: String,
    pub error: bool,
}

/// The scripted model's turn.
pub enum Reply {
    Call {
        id: String,
        tool: String,
        input: Value,
    },
    Text(&'static str),
}

/// An HTTP response.
pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Response {
    fn json(status: u16, body: &Value) -> Self {
        Self {
            status,
            content_type: "application/json",
            body: body.to_string(),
        }
    }

    fn refusal(status: u16, message: &str) -> Self {
        let error = json!({ "type": "invalid_request_error", "code": status, "message": message });
        Self::json(status, &json!({ "type": "error", "error": error }))
    }

    fn no_reviewer() -> Self {
        Self::refusal(404, "nobody reviews calls here")
    }

    fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| {
            let name = event["type"]
                .as_str()
                .map(|name| format!("event: {name}\n"))
                .unwrap_or_default();
            format!("{name}data: {event}\n\n")
        };
        Self {
            status: 200,
            content_type: "text/event-stream",
            body: events.iter().map(frame).collect(),
        }
    }
}

impl Incoming {
    fn of(body: &[u8], turn: impl FnOnce(Value) -> Option<Turn>) -> Self {
        match serde_json::from_slice(body).ok().and_then(turn) {
            Some(turn) => Self::Turn(turn),
            None => Self::Other(Response::refusal(400, "the request is malformed")),
        }
    }

    fn no_route() -> Self {
        Self::Other(Response::refusal(
            404,
            "the scripted model has no such route",
        ))
    }
}

/// The items of a list, or none for a value that is not a list.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Content is either a string or a list of blocks.
fn texts(content: &Value) -> Vec<&str> {
    content
        .as_str()
        .into_iter()
        .chain(items(content).filter_map(|block| block["text"].as_str()))
        .collect()
}

#[cfg(test)]
fn turn_of(wire: &dyn Wire, path: &str, body: &Value) -> Turn {
    match wire.read(path, body.to_string().as_bytes()) {
        Incoming::Turn(turn) => turn,
        Incoming::Other(response) => panic!("refused: {}", response.body),
    }
}
