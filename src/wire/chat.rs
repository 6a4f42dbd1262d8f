//! OpenAI's Chat Completions API.

use serde_json::{Value, json};

use super::{Answer, Incoming, Reply, Response, Turn, Wire, items, texts};

/// OpenAI's Chat Completions API.
pub struct ChatCompletions;

impl Wire for ChatCompletions {
    fn read(&self, path: &str, body: &[u8]) -> Incoming {
        if path == "/v1/chat/completions" {
            Incoming::of(body, turn)
        } else {
            Incoming::no_route()
        }
    }

    fn write(&self, turn: &Turn, reply: &Reply) -> Response {
        let (message, end) = match reply {
            Reply::Text(text) => (json!({ "role": "assistant", "content": text }), "stop"),
            Reply::Call { id, tool, input } => {
                let function = json!({ "name": tool, "arguments": input.to_string() });
                let call =
                    json!({ "index": 0, "id": id, "type": "function", "function": function });
                (
                    json!({ "role": "assistant", "tool_calls": [call] }),
                    "tool_calls",
                )
            }
        };
        let body = |kind: &str, key: &str, message: &Value, end: Option<&str>| {
            let choice = json!({ "index": 0, key: message, "finish_reason": end });
            json!({ "id": "scripted", "object": kind, "created": 0, "model": turn.model, "choices": [choice] })
        };
        if !turn.streamed {
            return Response::json(
                200,
                &body("chat.completion", "message", &message, Some(end)),
            );
        }
        let chunk = |delta, end| body("chat.completion.chunk", "delta", delta, end);
        let mut response = Response::events(&[chunk(&message, None), chunk(&json!({}), Some(end))]);
        response.body += "data: [DONE]\n\n";
        response
    }
}

fn turn(request: Value) -> Option<Turn> {
    let name = |tool: &Value| Some(tool[tool["type"].as_str()?]["name"].as_str()?.to_owned());
    let mut turn = Turn {
        model: request["model"].as_str()?.into(),
        tools: items(&request["tools"]).filter_map(name).collect(),
        streamed: request["stream"] == true,
        ..Turn::default()
    };
    for message in request["messages"].as_array()? {
        let said = texts(&message["content"]);
        match (message["role"].as_str()?, message["tool_call_id"].as_str()) {
            ("user", _) => turn.prompts.extend(said.into_iter().map(String::from)),
            // The API has no mark for an error.
            ("tool", Some(id)) => turn.answers.push(Answer {
                id: id.into(),
                text: said.join("\n"),
                error: false,
            }),
            _ => {}
        }
    }
    Some(turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_read_and_answered_in_the_form_that_it_asks_for() {
        let body = json!({ "model": "m", "tools": [{ "type": "function", "function": { "name": "bash" } }], "messages": [
            { "role": "system", "content": "not the user" },
            { "role": "user", "content": [{ "text": "first" }] },
            { "role": "tool", "tool_call_id": "a", "content": "one" },
        ] });
        let mut turn = crate::wire::turn_of(&ChatCompletions, "/v1/chat/completions", &body);
        let said = [
            &turn.tools[..],
            &turn.prompts,
            &[turn.answers[0].text.clone()],
        ]
        .concat();
        assert_eq!(said, ["bash", "first", "one"]);

        let whole = ChatCompletions.write(&turn, &Reply::Text("Done.")).body;
        let whole: Value = serde_json::from_str(&whole).unwrap();
        assert_eq!(whole["choices"][0]["message"]["content"], "Done.");
        turn.streamed = true;
        let stream = ChatCompletions.write(&turn, &Reply::Text("Done.")).body;
        assert!(stream.contains(r#""finish_reason":"stop""#) && stream.ends_with("[DONE]\n\n"));
    }
}
