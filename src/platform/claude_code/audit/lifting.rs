//! Takes one rule or hook out of a file of settings, to see whether it is the one that decides.

use serde_json::Value;

use crate::basics::text;

pub fn without(settings: &[u8], rule_or_command: &str) -> Option<String> {
    let whole: Value = serde_json::from_str(&text::decoded(settings)).ok()?;
    let mut rest = whole.clone();
    for key in ["permissions", "hooks"] {
        rest.get_mut(key)
            .into_iter()
            .for_each(|it| remove(it, rule_or_command));
    }
    (rest != whole).then(|| rest.to_string())
}

fn remove(value: &mut Value, text: &str) {
    match value {
        Value::Array(items) => {
            items.retain(|it| it != text && it["command"] != text);
            items.iter_mut().for_each(|it| remove(it, text));
        }
        Value::Object(fields) => fields.values_mut().for_each(|it| remove(it, text)),
        _ => {}
    }
}
