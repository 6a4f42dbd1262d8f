//! Changes one value in a file of configuration, and keeps the rest of the file byte for byte.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::document::below;
use super::{Document, FrontMatter};
use crate::basics::text;
use crate::files::{Layout, PlannedFile};

/// One change to one file.
#[derive(Clone, Debug)]
pub struct Edit {
    /// The file, as the jail sees it. Its ending gives its format: TOML, Markdown with a header, or else JSON.
    pub path: String,
    pub kind: EditKind,
}

/// What an edit does. A `String` here is a JSON pointer into the file as it was read.
#[derive(Clone, Debug)]
pub enum EditKind {
    /// Replaces a value, or adds a key to a table that is there.
    Set(String, Value),
    /// Takes out a key, or an item of a list.
    Remove(String),
    /// Takes out these bytes of the text, in a file that is a program and no data.
    Cut(Range<usize>),
}

impl Edit {
    pub fn set(path: &str, pointer: &str, value: impl Into<Value>) -> Self {
        let (path, kind) = (path.into(), EditKind::Set(pointer.into(), value.into()));
        Self { path, kind }
    }

    pub fn remove(path: &str, pointer: &str) -> Self {
        let (path, kind) = (path.into(), EditKind::Remove(pointer.into()));
        Self { path, kind }
    }

    /// The edit's file and its place there, with the places in a list as numbers.
    fn position(&self) -> (&str, Vec<Result<usize, String>>) {
        let step = |key: String| key.parse().or(Err(key));
        let steps = match &self.kind {
            EditKind::Set(pointer, _) | EditKind::Remove(pointer) => {
                keys(pointer).into_iter().map(step).collect()
            }
            EditKind::Cut(span) => vec![Ok(span.start)],
        };
        (&self.path, steps)
    }

    /// The file's new bytes, in its own encoding. `None` if it does not parse, or lacks the edit's place.
    fn applied_to(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let (mark, bytes) = bytes.split_at(length);
        // A byte that the encoding lacks becomes the replacement character, as it does for a CLI.
        let (text, _) = encoding.decode_without_bom_handling(bytes);
        let text = match &self.kind {
            EditKind::Set(pointer, value) => self.at(pointer, Some(value), &text)?,
            EditKind::Remove(pointer) => self.at(pointer, None, &text)?,
            EditKind::Cut(span) => [text.get(..span.start)?, text.get(span.end..)?].concat(),
        };
        let bytes = match encoding {
            _ if encoding == UTF_8 => text.into_bytes(),
            _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => return None,
        };
        Some([mark, &bytes].concat())
    }

    /// The text with `value` at the pointer, or with nothing there.
    fn at(&self, pointer: &str, value: Option<&Value>, text: &str) -> Option<String> {
        let keys = keys(pointer);
        let (key, parents) = keys.split_last()?;
        match self.path.rsplit('.').next()? {
            "toml" => in_toml(text, parents, key, value),
            "md" => in_header(text, parents, key, value),
            _ => in_json(text, parents, key, value),
        }
    }
}

/// Makes the edits in these files, and gives whether any could be made. Of several edits at one place, only the first is made.
pub fn apply<'a>(layout: &mut Layout, edits: impl IntoIterator<Item = &'a Edit>) -> bool {
    // The last edit in a file is made first, so that no edit moves the place of another.
    let mut edits = Vec::from_iter(edits);
    edits.sort_by_cached_key(|edit| edit.position());
    edits.dedup_by_key(|edit| edit.position());
    let made = edits.into_iter().rev().filter_map(|edit| {
        let file = layout.files.get_mut(&edit.path)?;
        file.bytes = edit.applied_to(&file.bytes)?;
        Some(())
    });
    made.count() > 0
}

/// Gives a file each key of `added` that it lacks, at any depth. A file that is not there is made.
pub fn fill_in(layout: &mut Layout, path: &str, added: &Value) {
    let is_toml = path.ends_with(".toml");
    let empty = || PlannedFile::text(if is_toml { "" } else { "{}" });
    let text = text::decoded(&layout.files.entry(path.into()).or_insert_with(empty).bytes);
    // A trailing comma is for the CLI to take or refuse.
    let own = match is_toml {
        true => toml::from_str(&text).ok(),
        false => jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok(),
    };
    let (own, mut edits): (Value, _) = (own.unwrap_or_default(), Vec::new());
    let mut waiting = vec![(String::new(), &own, added)];
    while let Some((pointer, own, added)) = waiting.pop() {
        let tables = added.as_object().filter(|_| own.is_object());
        for (key, value) in tables.into_iter().flatten() {
            match own.get(key) {
                Some(known) => waiting.push((below(&pointer, key), known, value)),
                None => edits.push(Edit::set(path, &below(&pointer, key), value.clone())),
            }
        }
    }
    apply(layout, &edits);
}

fn keys(pointer: &str) -> Vec<String> {
    let plain = |key: &str| key.replace("~1", "/").replace("~0", "~");
    pointer.split('/').skip(1).map(plain).collect()
}

fn in_json(text: &str, parents: &[String], key: &str, value: Option<&Value>) -> Option<String> {
    // Of two keys with one name, a CLI takes the last.
    let field = |node: &CstNode, key: &str| {
        let mut fields = node.as_object()?.properties().into_iter();
        fields.rfind(|field| field.decoded_name().as_deref() == Some(key))
    };
    let child = |node: CstNode, key: &str| match node.as_array() {
        Some(list) => list.elements().into_iter().nth(key.parse().ok()?),
        None => field(&node, key)?.value(),
    };
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    let parent = parents
        .iter()
        .try_fold(root.value()?, |node, key| child(node, key))?;
    match (field(&parent, key), value.map(as_input), parent.as_array()) {
        (Some(field), Some(value), _) => field.set_value(value),
        (Some(field), None, _) => field.remove(),
        (None, Some(value), None) => drop(parent.as_object()?.append(key, value)),
        (None, value, list) => {
            let old = child(parent, key)?;
            if let Some(value) = value {
                list?.insert(key.parse().ok()?, value);
            }
            old.remove();
        }
    }
    Some(root.to_string())
}

fn as_input(value: &Value) -> CstInputValue {
    let field = |(key, value): (&String, _)| (key.clone(), as_input(value));
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(as_input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.iter().map(field).collect()),
    }
}

fn in_toml(text: &str, parents: &[String], key: &str, value: Option<&Value>) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let unedited = document.to_string();
    let mut parent = document.as_item_mut();
    for key in parents {
        parent = match parent.is_table_like() {
            true => parent.as_table_like_mut()?.get_mut(key)?,
            false => parent.get_mut(key.parse::<usize>().ok()?)?,
        };
    }
    let place = key.parse::<usize>().ok();
    let place = place.filter(|&at| parent.get(at).is_some());
    let serialized = |value: &Value| value.serialize(toml_edit::ser::ValueSerializer::new());
    match (parent, place, value.map(serialized).transpose().ok()?) {
        (Item::ArrayOfTables(tables), Some(at), None) => drop(tables.remove(at)),
        (list, Some(at), None) => drop(list.as_array_mut()?.remove(at)),
        (list, Some(at), Some(value)) => drop(list.as_array_mut()?.replace(at, value)),
        (table, None, None) => drop(table.as_table_like_mut()?.remove(key)?),
        (table, None, Some(mut value)) => {
            let old = table.as_table_like_mut()?.entry(key).or_insert(Item::None);
            let decor = old.as_value().map(|old| old.decor().clone());
            *value.decor_mut() = decor.unwrap_or_default();
            *old = value.into();
        }
    }
    // The library drops carriage returns and gathers dotted keys, so only the lines that it changed are taken.
    let edited = document.to_string();
    let [old, new] = [&unedited, &edited].map(|text| Vec::from_iter(text.lines()));
    let is_same = |(old, new): &(&&str, &&str)| old == new;
    let head = old.iter().zip(&new).take_while(is_same).count();
    let (old_rest, new_rest) = (old[head..].iter().rev(), new[head..].iter().rev());
    let tail = old_rest.zip(new_rest).take_while(is_same).count();
    let spliced = with_lines(text, head..old.len() - tail, &new[head..new.len() - tail]);
    let is_right = spliced.parse::<toml::Table>().ok() == edited.parse().ok();
    Some(if is_right { spliced } else { edited })
}

/// YAML has no editor that keeps its layout, so the one top key that changes is written again, as JSON.
fn in_header(text: &str, parents: &[String], key: &str, value: Option<&Value>) -> Option<String> {
    let front = FrontMatter::of(text);
    let (document, top) = (front.parse().ok()?, parents.first().map_or(key, |top| top));
    let edited = in_json(&document.value.to_string(), parents, key, value)?;
    let edited = Document::json(&edited).ok()?.value;
    let end = front.first_line + front.yaml.lines().count();
    let start = document.root().get(top).line().unwrap_or(end);
    let root = document.root();
    let starts = root.fields().filter_map(|(_, field)| field.line());
    let next = starts.filter(|&line| line > start).min().unwrap_or(end);
    let line = |(key, value): (&String, &Value)| format!("{key}: {value}");
    let own = edited.as_object()?.get_key_value(top).map(line);
    let spliced = with_lines(text, start - 1..next - 1, own.as_deref().as_slice());
    if Document::yaml(&FrontMatter::of(&spliced).yaml, 1).is_ok_and(|new| new.value == edited) {
        return Some(spliced);
    }
    // A CLI reads JSON as a string in a header that is not valid YAML, so there every key is written again.
    let all = Vec::from_iter(edited.as_object()?.iter().map(line)).join("\n");
    Some(with_lines(
        text,
        front.first_line - 1..end - 1,
        &Vec::from_iter(all.lines()),
    ))
}

/// The text with some of its lines, counted from 0, replaced by others that end as its own do.
fn with_lines(text: &str, replaced: Range<usize>, lines: &[&str]) -> String {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let old = text.split_inclusive('\n');
    let mut new = String::from_iter(old.clone().take(replaced.start));
    if !lines.is_empty() && !new.is_empty() && !new.ends_with('\n') {
        new += ending;
    }
    new.extend(lines.iter().flat_map(|&line| [line, ending]));
    new.extend(old.skip(replaced.end));
    new
}

#[cfg(test)]
mod tests;
