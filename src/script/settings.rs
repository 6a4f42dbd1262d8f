//! Adds the harness's settings to a file that a setup may have too.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

/// `None` leaves a file as it is: one that does not parse may be the point of the probe.
pub fn merged(path: &str, own: Option<&str>, added: &Value) -> Option<String> {
    let is_toml = path.ends_with(".toml");
    let mut settings = match own {
        None => json!({}),
        Some(text) if is_toml => toml::from_str(text).ok()?,
        Some(text) => match serde_json::from_str(text) {
            Ok(settings) => settings,
            Err(_) => return merged_in_place(text, added),
        },
    };
    fill_in(&mut settings, added);
    if is_toml {
        toml::to_string(&settings).ok()
    } else {
        Some(settings.to_string())
    }
}

/// Comments and trailing commas stay, since it is for the CLI to take or refuse them.
fn merged_in_place(text: &str, added: &Value) -> Option<String> {
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    append(&root.object_value()?, added);
    Some(root.to_string())
}

fn append(own: &CstObject, added: &Value) {
    for (key, value) in added.as_object().into_iter().flatten() {
        match own.get(key) {
            Some(known) => known.object_value().iter().for_each(|it| append(it, value)),
            None => drop(own.append(key, as_input(value))),
        }
    }
}

fn as_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(it) => CstInputValue::Bool(*it),
        Value::Number(it) => CstInputValue::Number(it.to_string()),
        Value::String(it) => CstInputValue::String(it.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(as_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, it)| (key.clone(), as_input(it)))
                .collect(),
        ),
    }
}

/// Adds the keys that `own` lacks, at any depth.
fn fill_in(own: &mut Value, added: &Value) {
    if let (Value::Object(own), Value::Object(added)) = (own, added) {
        for (key, value) in added {
            fill_in(own.entry(key).or_insert_with(|| value.clone()), value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setups_own_settings_win_over_added_ones() {
        let added = json!({ "a": { "kept": true, "added": 2 }, "b": { "c": 3 } });
        let merge = |path, own| merged(path, Some(own), &added);
        assert_eq!(
            merge("s.json", r#"{ "a": { "kept": false }, "b": 1 }"#).unwrap(),
            r#"{"a":{"added":2,"kept":false},"b":1}"#
        );
        assert_eq!(
            merge("s.toml", "b = 1\na.kept = false").unwrap(),
            "b = 1\n\n[a]\nadded = 2\nkept = false\n"
        );
        assert_eq!(merge("s.json", "{,}"), None);
        let commented = merge(
            "s.json",
            "{ // Mine.\n\"a\": { \"kept\": false }, \"b\": 1 }",
        )
        .unwrap();
        assert!(commented.contains("// Mine."), "{commented}");
        assert_eq!(
            serde_json::from_str::<Value>(&commented.replace("// Mine.", "")).unwrap(),
            json!({ "a": { "kept": false, "added": 2 }, "b": 1 })
        );
    }
}
