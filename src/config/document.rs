//! A file of JSON or TOML, or a header of YAML, with the line of each value.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use serde_json::value::RawValue;
use toml::de::{DeTable, DeValue};

use crate::basics::text;

/// Parsed configuration.
#[derive(Default)]
pub struct Document {
    pub value: Value,
    /// By JSON pointer.
    lines: BTreeMap<String, usize>,
}

/// A value in a document. One that is absent is null.
#[derive(Clone)]
pub struct Node<'a> {
    document: &'a Document,
    pub pointer: String,
    pub value: &'a Value,
}

impl Document {
    /// One that is in no file, and so has no lines.
    pub fn of(value: Value) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }

    pub fn json(text: &str) -> Result<Self, String> {
        let text = if text.trim().is_empty() { "{}" } else { text };
        let value = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
        let mut document = Self::of(value);
        let starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line = |raw: &RawValue| {
            let offset = raw.get().as_ptr().addr() - text.as_ptr().addr();
            starts.partition_point(|&start| start < offset) + 1
        };
        let mut waiting =
            Vec::from_iter(serde_json::from_str(text).map(|raw| (String::new(), raw)));
        while let Some((pointer, raw)) = waiting.pop() {
            let fields: BTreeMap<String, &RawValue> =
                serde_json::from_str(RawValue::get(raw)).unwrap_or_default();
            let items: Vec<&RawValue> = serde_json::from_str(raw.get()).unwrap_or_default();
            let items = items
                .into_iter()
                .enumerate()
                .map(|(at, it)| (at.to_string(), it));
            waiting.extend(
                fields
                    .into_iter()
                    .chain(items)
                    .map(|(key, it)| (below(&pointer, &key), it)),
            );
            document.lines.insert(pointer, line(raw));
        }
        Ok(document)
    }

    /// JSON that may have comments, and nothing else that JSON lacks.
    pub fn commented_json(text: &str) -> Result<Self, String> {
        static PIECE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/"#).expect("a fixed pattern")
        });
        let kept = |found: &Captures| match found.get(1) {
            Some(string) => string.as_str().to_owned(),
            None => found[0].replace(|c| c != '\n', " "),
        };
        Self::json(&PIECE.replace_all(text, kept))
    }

    pub fn toml(text: &str) -> Result<Self, String> {
        let fault = |cause: toml::de::Error| {
            let line = cause
                .span()
                .map(|it| format!(" at line {}", text::line_at(text, it.start)));
            format!(
                "{}{}",
                text::one_line(cause.message()),
                line.unwrap_or_default()
            )
        };
        let mut document = Self::of(toml::from_str(text).map_err(fault)?);
        let starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let root = DeValue::Table(DeTable::parse(text).map_err(fault)?.into_inner());
        let mut waiting = vec![(String::new(), &root)];
        while let Some((pointer, value)) = waiting.pop() {
            let fields = value
                .as_table()
                .into_iter()
                .flatten()
                .map(|(key, it)| (key.get_ref().to_string(), it));
            let items = value
                .as_array()
                .into_iter()
                .flatten()
                .enumerate()
                .map(|(at, it)| (at.to_string(), it));
            for (key, own) in fields.chain(items) {
                let line = starts.partition_point(|&start| start < own.span().start) + 1;
                document.lines.insert(below(&pointer, &key), line);
                waiting.push((below(&pointer, &key), own.get_ref()));
            }
        }
        Ok(document)
    }

    /// `first_line` is the line of the file on which the YAML starts.
    pub fn yaml(yaml: &str, first_line: usize) -> Result<Self, String> {
        let parsed = serde_saphyr::from_str::<Option<Value>>(yaml)
            .map_err(|cause| text::one_line(&cause.to_string()));
        let mut document = Self::of(parsed?.unwrap_or_default());
        let lines: Vec<_> = yaml.lines().collect();
        let mut found = BTreeMap::new();
        let mut waiting = vec![(document.root(), 0)];
        // Near enough: each key or string is looked for from its parent's line on.
        while let Some((node, from)) = waiting.pop() {
            let find = |is_it: &dyn Fn(&str) -> bool| {
                (from..lines.len())
                    .find(|&at| is_it(lines[at]))
                    .unwrap_or(from)
            };
            for (key, field) in node.fields() {
                let start = format!("{key}:");
                let is_key = |line: &str| {
                    line.starts_with(&start) || !node.pointer.is_empty() && line.contains(&start)
                };
                waiting.push((field, find(&is_key)));
            }
            for item in node.items() {
                let words = longest_string(item.value)
                    .lines()
                    .next()
                    .unwrap_or_default();
                let at = if item.value.is_string()
                    || item.fields().all(|(_, it)| it.items().next().is_none())
                {
                    find(&|line| line.contains(words))
                } else {
                    from
                };
                waiting.push((item, at));
            }
            found.insert(node.pointer, from + first_line);
        }
        document.lines = found;
        Ok(document)
    }

    pub fn root(&self) -> Node<'_> {
        Node {
            document: self,
            pointer: String::new(),
            value: &self.value,
        }
    }
}

impl<'a> Node<'a> {
    pub fn get(&self, key: &str) -> Self {
        self.child(key, &self.value[key])
    }

    pub fn fields(&self) -> impl Iterator<Item = (&'a str, Self)> {
        let fields = self.value.as_object().into_iter().flatten();
        fields.map(|(key, value)| (key.as_str(), self.child(key, value)))
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(at, value)| self.child(&at.to_string(), value))
    }

    /// The strings of a list, or the one string.
    pub fn texts(&self) -> Vec<&'a str> {
        Vec::from_iter(
            self.items()
                .filter_map(|it| it.value.as_str())
                .chain(self.value.as_str()),
        )
    }

    /// Empty for a value that is no string.
    pub fn text(&self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    pub fn line(&self) -> Option<usize> {
        self.document.lines.get(&self.pointer).copied()
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        Self {
            document: self.document,
            pointer: below(&self.pointer, key),
            value,
        }
    }
}

fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn longest_string(value: &Value) -> &str {
    let fields = value.as_object().into_iter().flat_map(|it| it.values());
    fields
        .chain([value])
        .filter_map(Value::as_str)
        .max_by_key(|it| it.len())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_has_its_line() {
        let json =
            Document::json("{\r\n \"x\": \"b\",\r\n \"a/\": [\r\n  1,\r\n  \"b\"]}").unwrap();
        let yaml = Document::yaml("x: b\na/:\n  - 1\n  - b\n", 2).unwrap();
        let toml = Document::toml("\r\nx = 'b'\r\n'a/' = [\r\n  1,\r\n  'b']").unwrap();
        let commented =
            Document::commented_json("{ /* é\n */ \"x\": \"//\", // y\n \"a/\": [\n 1,\n \"b\"]}")
                .unwrap();
        for document in [json, yaml, toml, commented] {
            let list = document.root().get("a/");
            assert_eq!(
                [list.line(), list.items().nth(1).unwrap().line()],
                [Some(3), Some(5)]
            );
        }
    }
}
