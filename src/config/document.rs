//! A file of JSON or TOML, or a header of YAML, with the line of each value.

use std::collections::{BTreeMap, VecDeque};

use jsonc_parser::ParseOptions;
use jsonc_parser::common::Ranged;
use serde_json::{Value, json};
use serde_saphyr::granit_parser::{Event, Parser};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::basics::text;

const ONLY_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Parsed configuration.
#[derive(Default)]
pub struct Document {
    pub value: Value,
    /// Where each value is, by JSON pointer.
    positions: BTreeMap<String, Position>,
}

#[derive(Clone, Copy)]
struct Position {
    line: usize,
    /// Orders the keys of a table. A key that is written twice keeps its first place, as it does in JavaScript.
    rank: usize,
}

/// A value in a document. One that is absent is null.
#[derive(Clone)]
pub struct Node<'a> {
    document: &'a Document,
    pub pointer: String,
    pub value: &'a Value,
}

impl Document {
    /// A document that is in no file, and so has no lines.
    pub fn of(value: Value) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }

    pub fn json(text: &str) -> Result<Self, String> {
        let text = if text.trim().is_empty() { "{}" } else { text };
        serde_json::from_str::<Value>(text).map_err(|cause| cause.to_string())?;
        Self::commented_json(text)
    }

    /// JSON that may have comments, and nothing else that JSON lacks.
    pub fn commented_json(text: &str) -> Result<Self, String> {
        Self::json_with(text, &ONLY_COMMENTS)
    }

    /// JSON that may have comments and trailing commas.
    pub fn loose_json(text: &str) -> Result<Self, String> {
        Self::json_with(
            text,
            &ParseOptions {
                allow_trailing_commas: true,
                ..ONLY_COMMENTS
            },
        )
    }

    fn json_with(text: &str, options: &ParseOptions) -> Result<Self, String> {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), options);
        let Some(root) = parsed.map_err(|cause| cause.to_string())?.value else {
            return Ok(Self::of(json!({})));
        };
        let positions = positions(text, &root, |value| {
            let object = value.as_object().into_iter();
            let fields = object.flat_map(|object| &object.properties);
            let fields = fields.map(|field| (field.name.as_str().to_owned(), &field.value));
            let items = value
                .as_array()
                .into_iter()
                .flat_map(|array| &array.elements);
            (value.start(), fields.chain(numbered(items)).collect())
        });
        Ok(Self {
            value: root.into(),
            positions,
        })
    }

    pub fn toml(text: &str) -> Result<Self, String> {
        let fault = |cause: toml::de::Error| {
            let line = cause.span().map(|span| text::line_at(text, span.start));
            let line = line.map(|line| format!(" at line {line}"));
            text::one_line(cause.message()) + &line.unwrap_or_default()
        };
        let value = toml::from_str(text).map_err(fault)?;
        let root = DeValue::Table(DeTable::parse(text).map_err(fault)?.into_inner());
        let positions = positions(text, &Spanned::new(0..0, root), |value| {
            let fields = value.get_ref().as_table().into_iter().flatten();
            let fields = fields.map(|(key, field)| (key.get_ref().to_string(), field));
            let items = value.get_ref().as_array().into_iter().flatten();
            (value.span().start, fields.chain(numbered(items)).collect())
        });
        Ok(Self { value, positions })
    }

    /// `first_line` is the line of the file on which the YAML starts. A field has the line of its key.
    pub fn yaml(yaml: &str, first_line: usize) -> Result<Self, String> {
        let parsed = serde_saphyr::from_str::<Option<Value>>(yaml)
            .map_err(|cause| text::one_line(&cause.to_string()));
        let mut document = Self::of(parsed?.unwrap_or_default());
        // Each open list or mapping: its pointer, whether it is a list, and how many nodes it has had.
        let (mut open, mut pointer) = (Vec::<(String, bool, usize)>::new(), String::new());
        for (event, span) in Parser::new_from_str(yaml).map_while(Result::ok) {
            let (key, opens_list) = match &event {
                Event::Scalar { value, .. } => (&**value, None),
                Event::Alias { .. } => ("", None),
                Event::SequenceStart { .. } => ("", Some(true)),
                Event::MappingStart { .. } => ("", Some(false)),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    open.pop();
                    continue;
                }
                _ => continue,
            };
            if let Some((parent, is_list, count)) = open.last_mut() {
                match is_list {
                    true => pointer = below(parent, &count.to_string()),
                    false if *count % 2 == 0 => pointer = below(parent, key),
                    false => {}
                }
                *count += 1;
            }
            let line = span.start.line() + first_line - 1;
            let rank = document.positions.len();
            document
                .positions
                .entry(pointer.clone())
                .or_insert(Position { line, rank });
            open.extend(opens_list.map(|is_list| (pointer.clone(), is_list, 0)));
        }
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

    /// The fields in the order in which the file has them.
    pub fn fields_as_written(&self) -> Vec<(&'a str, Self)> {
        let mut fields = Vec::from_iter(self.fields());
        fields.sort_by_key(|(_, field)| {
            self.document
                .positions
                .get(&field.pointer)
                .map(|at| at.rank)
        });
        fields
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(at, value)| self.child(&at.to_string(), value))
    }

    /// The strings of a list, or the one string.
    pub fn texts(&self) -> Vec<&'a str> {
        let items = self.items().filter_map(|item| item.value.as_str());
        items.chain(self.value.as_str()).collect()
    }

    /// The value's string. Empty for a value that is no string.
    pub fn text(&self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    pub fn line(&self) -> Option<usize> {
        Some(self.document.positions.get(&self.pointer)?.line)
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        Self {
            document: self.document,
            pointer: below(&self.pointer, key),
            value,
        }
    }
}

pub fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The position of each value in a syntax tree, by pointer. `open` gives a value's offset, and the values in it by key.
fn positions<'t, T>(
    text: &str,
    root: &'t T,
    open: impl Fn(&'t T) -> (usize, Vec<(String, &'t T)>),
) -> BTreeMap<String, Position> {
    let breaks = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
    let (mut all, mut waiting) = (BTreeMap::new(), VecDeque::from([(String::new(), root)]));
    while let Some((pointer, value)) = waiting.pop_front() {
        let (offset, inner) = open(value);
        for (key, child) in inner {
            waiting.push_back((below(&pointer, &key), child));
        }
        let (line, rank) = (breaks.partition_point(|&at| at < offset) + 1, offset);
        all.entry(pointer).or_insert(Position { line, rank }).line = line;
    }
    all
}

fn numbered<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = (String, T)> {
    items.enumerate().map(|(at, item)| (at.to_string(), item))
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
            let lines = [list.line(), list.items().nth(1).unwrap().line()];
            assert_eq!(lines, [Some(3), Some(5)]);
        }
    }
}
