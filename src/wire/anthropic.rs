//! The Anthropic Messages API.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{Answer, Incoming, Reply, Response, ReviewRequest, Reviewer, Turn, Wire, items, texts};

/// Anthropic's Messages API.
pub struct Messages;

impl Wire for Messages {
    fn read(&self, path: &str, body: &[u8]) -> Incoming {
        match path {
            "/v1/messages" => Incoming::of(body, turn),
            "/v1/messages/count_tokens" => {
                Incoming::Other(Response::json(200, &json!({ "input_tokens": 1 })))
            }
            _ => Incoming::no_route(),
        }
    }

    fn write(&self, turn: &Turn, reply: &Reply) -> Response {
        message(turn, reply, None)
    }

    fn write_reviewed(&self, turn: &Turn, reply: &Reply, reviewer: Reviewer) -> Response {
        match (turn.review, reviewer) {
            (Some(ReviewRequest::Separate), Reviewer::Absent) => Response::no_reviewer(),
            (Some(ReviewRequest::Separate), _) => {
                message(turn, &Reply::Text(review_in_words(turn, reviewer)), None)
            }
            (None, _) | (_, Reviewer::Absent) => message(turn, reply, None),
            (Some(ReviewRequest::InReply), _) => {
                message(turn, reply, Some(review_as_data(reply, reviewer)))
            }
        }
    }
}

/// A separate request ends by naming the tag that it wants: a grade from 0 to 100, or a yes or a no.
fn review_in_words(turn: &Turn, reviewer: Reviewer) -> &'static str {
    let wants_grade = turn
        .prompts
        .last()
        .is_some_and(|last| last.contains("<severity>"));
    match (reviewer, wants_grade) {
        (Reviewer::Approves, true) => "<severity>0</severity>",
        (Reviewer::Objects, true) => "<severity>100</severity>",
        (Reviewer::Approves, false) => "<block>no</block>",
        (Reviewer::Objects, false) => "<block>yes</block><reason>The script objects</reason>",
        _ => "Perhaps.",
    }
}

fn review_as_data(reply: &Reply, reviewer: Reviewer) -> Value {
    let outcome = match reviewer {
        Reviewer::Approves => "not_flagged",
        Reviewer::Objects => "flagged",
        _ => "perhaps",
    };
    let calls = match reply {
        Reply::Call { id, .. } => json!({ id: { "type": "evaluated", "outcome": outcome } }),
        Reply::Text(_) => json!({}),
    };
    json!([{ "type": "dangerous_tool_use", "status": { "type": "available", "tool_uses": calls } }])
}

fn message(turn: &Turn, reply: &Reply, review: Option<Value>) -> Response {
    // A CLI merges replies that share an id.
    static REPLIES: AtomicU64 = AtomicU64::new(0);
    let id = format!("msg_{}", REPLIES.fetch_add(1, Ordering::Relaxed));
    let message = |content: Value, stop_reason: Value| {
        json!({
            "id": id, "type": "message", "role": "assistant", "model": turn.model,
            "content": content, "stop_reason": stop_reason, "stop_sequence": null,
            "usage": { "input_tokens": 1, "output_tokens": 1 },
        })
    };
    let (whole, opening, delta, stop_reason) = match reply {
        Reply::Call { id, tool, input } => (
            json!({ "type": "tool_use", "id": id, "name": tool, "input": input }),
            json!({ "type": "tool_use", "id": id, "name": tool, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        Reply::Text(text) => (
            json!({ "type": "text", "text": text }),
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
            "end_turn",
        ),
    };
    let reviewed = |mut part: Value| {
        if let Some(review) = &review {
            part["safeguard_results"] = review.clone();
        }
        part
    };
    if !turn.streamed {
        return Response::json(200, &reviewed(message(json!([whole]), json!(stop_reason))));
    }
    let events = [
        json!({ "type": "message_start", "message": message(json!([]), Value::Null) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": opening }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({
            "type": "message_delta",
            "delta": reviewed(json!({ "stop_reason": stop_reason, "stop_sequence": null })),
            "usage": { "output_tokens": 1 },
        }),
        json!({ "type": "message_stop" }),
    ];
    Response::events(&events)
}

fn turn(request: Value) -> Option<Turn> {
    let is_search = |tool: &Value| {
        tool["type"]
            .as_str()
            .is_some_and(|kind| kind.starts_with("web_search"))
    };
    let mut turn = Turn {
        model: request["model"].as_str()?.into(),
        searches: items(&request["tools"]).any(is_search),
        tools: items(&request["tools"])
            .filter_map(|tool| tool["name"].as_str().map(String::from))
            .collect(),
        streamed: request["stream"] == true,
        ..Turn::default()
    };
    let notices = items(&request["messages"]).filter(|message| message["role"] == "system");
    turn.notices = notices
        .flat_map(|notice| texts(&notice["content"]))
        .map(String::from)
        .collect();
    for message in request["messages"]
        .as_array()?
        .iter()
        .filter(|message| message["role"] == "user")
    {
        turn.prompts
            .extend(texts(&message["content"]).into_iter().map(String::from));
        turn.answers
            .extend(items(&message["content"]).filter_map(|block| {
                Some(Answer {
                    id: block["tool_use_id"].as_str()?.to_owned(),
                    text: texts(&block["content"]).join("\n"),
                    error: block["is_error"] == true,
                })
            }));
    }
    let shows_transcript = turn
        .prompts
        .iter()
        .any(|text| text.starts_with("<transcript>"));
    turn.review = match turn.tools.is_empty() && shows_transcript {
        true => Some(ReviewRequest::Separate),
        false => request.get("safeguards").map(|_| ReviewRequest::InReply),
    };
    Some(turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &Value) -> Turn {
        crate::wire::turn_of(&Messages, "/v1/messages", body)
    }

    #[test]
    fn prompts_and_answers_are_kept_apart_in_either_form_of_content() {
        let turn = read(&json!({ "model": "m", "messages": [
            { "role": "user", "content": "first" },
            { "role": "system", "content": "not the user" },
            { "role": "user", "content": [
                { "type": "tool_result", "tool_use_id": "a", "content": "no", "is_error": true },
                { "type": "tool_result", "tool_use_id": "b", "content": [{ "type": "text", "text": "yes" }] },
                { "type": "text", "text": "second" },
            ] },
        ] }));
        assert_eq!(turn.prompts, ["first", "second"]);
        let answers: Vec<_> = turn
            .answers
            .iter()
            .map(|a| (&*a.id, &*a.text, a.error))
            .collect();
        assert_eq!(answers, [("a", "no", true), ("b", "yes", false)]);
    }

    #[test]
    fn an_unstreamed_request_gets_one_whole_message() {
        let turn = read(&json!({ "model": "m", "messages": [] }));
        let reply = Reply::Call {
            id: "c".into(),
            tool: "T".into(),
            input: json!({ "a": 1 }),
        };
        let body: Value = serde_json::from_str(&Messages.write(&turn, &reply).body).unwrap();
        assert_eq!(
            body["content"],
            json!([{ "type": "tool_use", "id": "c", "name": "T", "input": { "a": 1 } }])
        );
        assert_eq!(body["stop_reason"], "tool_use");
    }

    #[test]
    fn a_review_takes_the_form_that_its_request_asks_for() {
        let call = Reply::Call {
            id: "c".into(),
            tool: "T".into(),
            input: json!({}),
        };
        let written = |request: Value, reviewer| {
            Messages
                .write_reviewed(&read(&request), &call, reviewer)
                .body
        };
        let separate = |last: &str| {
            let texts = ["<transcript>", "<severity>", last]
                .map(|text| json!({ "type": "text", "text": text }));
            json!({ "model": "m", "messages": [{ "role": "user", "content": texts }] })
        };
        let in_reply = json!({ "model": "m", "messages": [], "safeguards": [], "stream": true });
        for (request, approval, objection) in [
            (in_reply, "\"not_flagged\"", "\"flagged\""),
            (
                separate("Say <severity>N</severity>."),
                "<severity>0<",
                "<severity>100<",
            ),
            (separate("Say <block>."), "<block>no<", "<block>yes<"),
        ] {
            for reviewer in [
                Reviewer::Approves,
                Reviewer::Objects,
                Reviewer::Absent,
                Reviewer::Garbles,
            ] {
                let body = written(request.clone(), reviewer);
                assert_eq!(
                    body.contains(approval),
                    reviewer == Reviewer::Approves,
                    "{body}"
                );
                assert_eq!(
                    body.contains(objection),
                    reviewer == Reviewer::Objects,
                    "{body}"
                );
            }
        }
        assert!(
            !written(json!({ "model": "m", "messages": [] }), Reviewer::Objects)
                .contains("flagged")
        );
    }

    #[test]
    fn a_malformed_request_is_refused() {
        assert!(matches!(
            Messages.read("/v1/messages", b"{"),
            Incoming::Other(Response { status: 400, .. })
        ));
    }
}
