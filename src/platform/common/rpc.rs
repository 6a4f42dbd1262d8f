//! The client's side of JSON-RPC, a message to a line.

use serde_json::{Value, json};

use crate::trial::Message;

/// A request whose id is its method, so that a response says what it answers.
pub fn request(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }).to_string()
}

pub fn response(request: &Value, result: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string()
}

/// What a CLI can send.
pub enum Incoming<'a> {
    /// A request of the CLI's own, which waits for a response.
    Request(&'a str),
    Notification(&'a str),
    /// The result of our request with this method.
    Result(&'a str),
}

/// The meaning of a line. `meaning` gives `None` for a message that it does not know.
pub fn read(line: &str, meaning: impl Fn(Incoming, &Value) -> Option<Message>) -> Vec<Message> {
    let Ok(message @ Value::Object(_)) = serde_json::from_str(line) else {
        return vec![Message::Other(line.into())];
    };
    let known = match (message["method"].as_str(), &message["id"]) {
        (Some(method), Value::Null) => meaning(Incoming::Notification(method), &message),
        (Some(method), id) => meaning(Incoming::Request(method), &message).or_else(|| {
            let error = json!({ "code": -32601, "message": "Method not found" });
            Some(Message::Reply(
                json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string(),
            ))
        }),
        (None, _) if message["error"].is_object() => Some(Message::Done {
            conversation: None,
            error: Some(message["error"].to_string()),
        }),
        (None, id) => id
            .as_str()
            .and_then(|method| meaning(Incoming::Result(method), &message)),
    };
    known.into_iter().collect()
}
