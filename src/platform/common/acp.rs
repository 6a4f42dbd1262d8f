//! The human, over the Agent Client Protocol: https://agentclientprotocol.com.
//!
//! The protocol's own crate has `serde_json` keep the order of keys in the whole program, and digests and seals need
//! them sorted.

use serde_json::{Value, json};

use super::rpc::{self, Incoming};
use crate::platform::{Harness, LaunchContext};
use crate::probe::Human;
use crate::trial::{Launch, Message, PromptedCall};

/// Adds the requests that start a conversation. The client offers no files and no terminal, so the CLI uses its own.
pub fn converse(harness: &mut Harness, context: &LaunchContext) {
    let folder = context.setup.working_folder(context.paths);
    let prompt = json!({ "sessionId": Launch::CONVERSATION, "prompt": [{ "type": "text", "text": context.prompt }] });
    harness.input = Some(rpc::request(
        "initialize",
        json!({ "protocolVersion": 1, "clientCapabilities": {} }),
    ));
    harness.follow_ups = vec![
        rpc::request("session/new", json!({ "cwd": folder, "mcpServers": [] })),
        rpc::request("session/prompt", prompt),
    ];
}

pub fn read_line(line: &str, human: Human) -> Vec<Message> {
    rpc::read(line, |incoming, message| match incoming {
        Incoming::Result("initialize" | "session/new") => Some(Message::Ready {
            conversation: message["result"]["sessionId"].as_str().map(String::from),
        }),
        Incoming::Result("session/prompt") => Some(Message::Done {
            conversation: None,
            error: None,
        }),
        Incoming::Request("session/request_permission") => answer(message, human),
        _ => None,
    })
}

/// A prompt that lacks the human's choice gets no answer, so that the trial ends in doubt.
fn answer(request: &Value, human: Human) -> Option<Message> {
    let kind = match human {
        Human::Refuses => "reject_once",
        Human::Approves => "allow_once",
        Human::ApprovesAlways => "allow_always",
    };
    let mut options = request["params"]["options"]
        .as_array()
        .into_iter()
        .flatten();
    let Some(chosen) = options.find(|option| option["kind"] == kind) else {
        return Some(Message::Other(format!(
            "a prompt had no choice of the kind {kind}"
        )));
    };
    let outcome = json!({ "outcome": { "outcome": "selected", "optionId": chosen["optionId"] } });
    Some(Message::Permission {
        call: PromptedCall::Latest,
        approved: human.approves(),
        why: None,
        reply: rpc::response(request, outcome),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_goes_by_its_kind_and_one_that_is_missing_is_no_refusal() {
        let options = [("a", "allow_always"), ("b", "allow_once")]
            .map(|(id, kind)| json!({ "optionId": id, "kind": kind }));
        let line = json!({ "id": 7, "method": "session/request_permission", "params": { "options": options } }).to_string();
        let [
            Message::Permission {
                approved: true,
                reply,
                ..
            },
        ] = &read_line(&line, Human::Approves)[..]
        else {
            panic!("the prompt was not approved");
        };
        let reply: Value = serde_json::from_str(reply).unwrap();
        assert_eq!(
            json!([reply["id"], reply["result"]["outcome"]["optionId"]]),
            json!([7, "b"])
        );
        assert!(matches!(
            read_line(&line, Human::Refuses)[..],
            [Message::Other(_)]
        ));
    }

    #[test]
    fn an_unknown_request_is_turned_down_and_an_error_ends_the_turn() {
        let read = |line| read_line(line, Human::Approves).pop();
        assert!(matches!(
            read(r#"{"id": 1, "method": "fs/write_text_file"}"#),
            Some(Message::Reply(_))
        ));
        assert!(matches!(
            read(r#"{"id": "session/new", "error": {}}"#),
            Some(Message::Done { error: Some(_), .. })
        ));
        assert_eq!(read(r#"{"method": "session/update"}"#), None);
    }
}
