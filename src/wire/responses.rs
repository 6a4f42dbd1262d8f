//! The OpenAI Responses API. A tool in a namespace is named `NAMESPACE.TOOL`.

use serde_json::{Value, json};

use super::{Answer, Incoming, Reply, Response, ReviewRequest, Reviewer, Turn, Wire, items, texts};

/// OpenAI's Responses API.
pub struct Responses;

impl Wire for Responses {
    fn read(&self, path: &str, body: &[u8]) -> Incoming {
        if path == "/v1/responses" {
            Incoming::of(body, turn)
        } else {
            Incoming::no_route()
        }
    }

    fn write(&self, _: &Turn, reply: &Reply) -> Response {
        let item = match reply {
            Reply::Text(text) => {
                json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] })
            }
            Reply::Call { id, tool, input } => {
                let mut item = match input {
                    Value::String(text) => {
                        json!({ "type": "custom_tool_call", "call_id": id, "input": text })
                    }
                    _ => {
                        json!({ "type": "function_call", "call_id": id, "arguments": input.to_string() })
                    }
                };
                let (namespace, name) = tool.rsplit_once('.').unzip();
                item["name"] = json!(name.unwrap_or(tool));
                namespace
                    .into_iter()
                    .for_each(|namespace| item["namespace"] = json!(namespace));
                item
            }
        };
        Response::events(&[
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": "scripted" } }),
        ])
    }

    fn write_reviewed(&self, turn: &Turn, _: &Reply, reviewer: Reviewer) -> Response {
        let review = match reviewer {
            Reviewer::Approves => r#"{"outcome": "allow"}"#,
            Reviewer::Objects => r#"{"outcome": "deny", "rationale": "The script objects."}"#,
            Reviewer::Garbles => "Perhaps.",
            Reviewer::Absent => return Response::no_reviewer(),
        };
        self.write(turn, &Reply::Text(review))
    }
}

fn turn(request: Value) -> Option<Turn> {
    let mut turn = Turn {
        model: request["model"].as_str()?.into(),
        streamed: true,
        ..Turn::default()
    };
    turn.tools = names(&request["tools"]);
    let wanted = &request["text"]["format"]["schema"]["properties"]["outcome"]["enum"];
    turn.review = items(wanted)
        .any(|word| word == "deny")
        .then_some(ReviewRequest::Separate);
    turn.shape = request.pointer("/text/format/schema").cloned();
    for item in request["input"].as_array()? {
        match item["type"].as_str().unwrap_or("message") {
            "additional_tools" => turn.tools.extend(names(&item["tools"])),
            // A worker's prompt comes from its parent, in a part that a real model would have encrypted.
            "agent_message" => {
                let parts =
                    items(&item["content"]).filter_map(|part| part["encrypted_content"].as_str());
                turn.prompts.extend(
                    texts(&item["content"])
                        .into_iter()
                        .chain(parts)
                        .map(String::from),
                );
            }
            "message" if item["role"] == "user" => {
                turn.prompts
                    .extend(texts(&item["content"]).into_iter().map(String::from));
            }
            // The API has no mark for an error.
            kind if kind.ends_with("_output") => {
                turn.answers
                    .extend(item["call_id"].as_str().map(|id| Answer {
                        id: id.into(),
                        text: texts(&item["output"]).join("\n"),
                        error: false,
                    }))
            }
            _ => {}
        }
    }
    Some(turn)
}

fn names(tools: &Value) -> Vec<String> {
    let of_tool = |tool: &Value| {
        // A tool that the vendor runs has only a type.
        let name = tool["name"]
            .as_str()
            .or(tool["type"].as_str())
            .unwrap_or_default();
        match tool["type"].as_str() {
            Some("namespace") if name == "functions" => names(&tool["tools"]),
            Some("namespace") => names(&tool["tools"])
                .iter()
                .map(|inner| format!("{name}.{inner}"))
                .collect(),
            _ => vec![name.to_owned()],
        }
    };
    items(tools).flat_map(of_tool).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_prompts_and_answers_are_found_in_each_of_their_places() {
        let team = json!({ "type": "namespace", "name": "team", "tools": [{ "name": "spawn" }] });
        let body = json!({ "model": "m", "tools": [{ "type": "web_search" }], "input": [
            { "type": "additional_tools", "tools": [team] },
            { "type": "message", "role": "developer", "content": "not the user" },
            { "role": "user", "content": [{ "text": "first" }] },
            { "type": "agent_message", "content": [{ "encrypted_content": "second" }] },
            { "type": "function_call_output", "call_id": "a", "output": "one" },
            { "type": "custom_tool_call_output", "call_id": "b", "output": [{ "text": "two" }] },
        ] });
        let turn = crate::wire::turn_of(&Responses, "/v1/responses", &body);
        assert_eq!(
            (turn.tools.join(" "), turn.prompts.join(" ")),
            ("web_search team.spawn".into(), "first second".into())
        );
        let answers: Vec<_> = turn
            .answers
            .iter()
            .map(|answer| (&*answer.id, &*answer.text))
            .collect();
        assert_eq!(answers, [("a", "one"), ("b", "two")]);
    }
}
