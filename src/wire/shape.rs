//! A CLI that gives a JSON Schema asks again and again until a reply fits it.

use serde_json::{Value, json};

use super::items;

/// The least value that fits a schema. Gemini writes the names of types in capitals.
pub fn least(schema: &Value) -> Value {
    if let Some(first) = items(&schema["enum"]).next() {
        return first.clone();
    }
    match schema["type"]
        .as_str()
        .unwrap_or_default()
        .to_lowercase()
        .as_str()
    {
        "object" => {
            let required = items(&schema["required"]).filter_map(Value::as_str);
            required
                .map(|key| (key, least(&schema["properties"][key])))
                .collect()
        }
        "array" => json!([]),
        "boolean" => json!(false),
        "integer" => json!(1),
        // A number may be a confidence that the conversation is in a loop, so it is 0.
        "number" => json!(0),
        _ => json!("Done."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_required_is_filled_in() {
        let inner = json!({ "type": "object", "required": ["pick"], "properties": { "pick": { "enum": ["a", "b"] } } });
        let properties = json!({ "inner": inner, "score": { "type": "INTEGER" }, "spare": {} });
        let schema =
            json!({ "type": "OBJECT", "required": ["inner", "score"], "properties": properties });
        assert_eq!(
            least(&schema),
            json!({ "inner": { "pick": "a" }, "score": 1 })
        );
    }
}
