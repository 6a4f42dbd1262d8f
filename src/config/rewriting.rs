//! Changes a value in a copied file, whatever its format.

use serde_json::Value;

use super::{Document, front_matter};

/// The file's new text. `None` if it does not parse, or if nothing changed.
pub fn changed(path: &str, bytes: &[u8], change: impl FnOnce(&mut Value)) -> Option<String> {
    let text = std::str::from_utf8(bytes)
        .ok()?
        .trim_start_matches('\u{feff}');
    if path.ends_with(".md") {
        return Some(front_matter::changed(text, change));
    }
    let is_toml = path.ends_with(".toml");
    let parse = if is_toml {
        Document::toml
    } else {
        Document::commented_json
    };
    let before = parse(text).ok()?.value;
    let mut after = before.clone();
    change(&mut after);
    match is_toml {
        _ if after == before => None,
        true => toml::to_string(&after).ok(),
        false => Some(after.to_string()),
    }
}
