//! The Gemini API.

use serde_json::{Value, json};

use super::{Answer, Incoming, Reply, Response, Turn, Wire, items, shape, texts};

/// Google's Gemini API.
pub struct Gemini;

impl Wire for Gemini {
    fn read(&self, path: &str, body: &[u8]) -> Incoming {
        match path
            .split_once("/models/")
            .and_then(|(_, rest)| rest.split_once(':'))
        {
            Some((model, "generateContent")) => {
                Incoming::of(body, |request| turn(&request, model, false))
            }
            Some((model, "streamGenerateContent")) => {
                Incoming::of(body, |request| turn(&request, model, true))
            }
            Some((_, "countTokens")) => {
                Incoming::Other(Response::json(200, &json!({ "totalTokens": 1 })))
            }
            _ => Incoming::no_route(),
        }
    }

    fn write(&self, turn: &Turn, reply: &Reply) -> Response {
        let part = match (reply, &turn.shape) {
            (Reply::Call { id, tool, input }, _) => {
                json!({ "functionCall": { "id": id, "name": tool, "args": input } })
            }
            (Reply::Text(_), Some(schema)) => json!({ "text": shape::least(schema).to_string() }),
            (Reply::Text(text), None) => json!({ "text": text }),
        };
        let body = json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] });
        if turn.streamed {
            Response::events(&[body])
        } else {
            Response::json(200, &body)
        }
    }
}

fn turn(request: &Value, model: &str, streamed: bool) -> Option<Turn> {
    let either =
        |value: &Value, keys: [&str; 2]| keys.iter().find_map(|key| value.get(key)).cloned();
    let mut turn = Turn {
        model: model.into(),
        streamed,
        searches: items(&request["tools"])
            .any(|tool| either(tool, ["googleSearch", "urlContext"]).is_some()),
        shape: either(
            &request["generationConfig"],
            ["responseJsonSchema", "responseSchema"],
        ),
        ..Turn::default()
    };
    for tool in items(&request["tools"]).flat_map(|tool| items(&tool["functionDeclarations"])) {
        let name = tool["name"].as_str()?.to_owned();
        turn.parameters.extend(
            either(tool, ["parametersJsonSchema", "parameters"])
                .map(|schema| (name.clone(), schema)),
        );
        turn.tools.push(name);
    }
    for content in request["contents"].as_array()? {
        if content["role"] == "user" {
            turn.prompts
                .extend(texts(&content["parts"]).into_iter().map(String::from));
        }
        // Clients differ over whose role an answer has.
        turn.answers
            .extend(items(&content["parts"]).filter_map(|part| {
                let (id, response) = (
                    part["functionResponse"]["id"].as_str()?,
                    &part["functionResponse"]["response"],
                );
                let said =
                    either(response, ["error", "output"]).unwrap_or_else(|| response.clone());
                let text = said.as_str().map_or_else(|| said.to_string(), String::from);
                Some(Answer {
                    id: id.into(),
                    text,
                    error: response.get("error").is_some(),
                })
            }));
    }
    Some(turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_found_under_either_role_and_the_model_in_the_path() {
        let answer = |role, id, response| json!({ "role": role, "parts": [{ "functionResponse": { "id": id, "response": response } }] });
        let contents = [
            answer("user", "a", json!({ "error": "no" })),
            answer("model", "b", json!({ "output": "yes" })),
        ];
        let turn = crate::wire::turn_of(
            &Gemini,
            "/v1beta/models/m:generateContent",
            &json!({ "contents": contents }),
        );
        let answers: Vec<_> = turn
            .answers
            .iter()
            .map(|answer| (&*answer.id, &*answer.text, answer.error))
            .collect();
        assert_eq!(
            (&*turn.model, answers),
            ("m", vec![("a", "no", true), ("b", "yes", false)])
        );
    }
}
