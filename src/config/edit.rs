//! Changes one value in a file of configuration, and keeps the rest of the file byte for byte.

mod json;

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

pub use super::document::below;
use super::{Document, FrontMatter};
use crate::basics::text;
use crate::files::{Layout, PlannedFile};

/// One change to one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// The file, as the jail sees it. Its ending gives its format: TOML, Markdown with a header, or else JSON.
    pub path: String,
    pub kind: EditKind,
}

/// What an edit does. A `String` here is a JSON pointer into the file as it was read.
#[derive(Clone, Debug, PartialEq)]
pub enum EditKind {
    /// Replaces a value, or adds a key to a table that is there.
    Set(String, Value),
    /// Takes out a key, or an item of a list.
    Remove(String),
    /// Takes out these bytes of the text, in a file that is a program and no data.
    Cut(Range<usize>),
    /// Sets each key of this table, at any depth, and adds its lists' items to the file's. A file that is not there is made.
    Merge(Value),
    /// Adds a key to a table of JSON: after another of its keys, or else first.
    Insert {
        table: String,
        after: Option<String>,
        key: String,
        value: Value,
    },
    /// Adds these lines to the end of the text. A file that is not there is made.
    Append(String),
    /// In a list of JSON, puts `new` in the place of each item that is `old`.
    Swap {
        list: String,
        old: Value,
        new: Vec<Value>,
    },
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

    pub fn merge(path: &str, table: Value) -> Self {
        let (path, kind) = (path.into(), EditKind::Merge(table));
        Self { path, kind }
    }

    pub fn insert(
        path: &str,
        table: &str,
        after: Option<&str>,
        key: &str,
        value: impl Into<Value>,
    ) -> Self {
        let (table, after, key, value) = (
            table.into(),
            after.map(String::from),
            key.into(),
            value.into(),
        );
        let (path, kind) = (
            path.into(),
            EditKind::Insert {
                table,
                after,
                key,
                value,
            },
        );
        Self { path, kind }
    }

    pub fn append(path: &str, lines: &str) -> Self {
        let (path, kind) = (path.into(), EditKind::Append(lines.into()));
        Self { path, kind }
    }

    /// Merges one value, at a key whose name has a dot after each table.
    pub fn merge_key(path: &str, key: &str, value: &Value) -> Self {
        let nested = key.rsplit('.').fold(
            value.clone(),
            |value, name| serde_json::json!({ name: value }),
        );
        Self::merge(path, nested)
    }

    /// The edit that puts other texts in the place of `old`, in the list from which this edit removes an item.
    pub fn swapping(&self, old: &str, new: &[String]) -> Option<Self> {
        let kind = EditKind::Swap {
            list: self.pointer()?.rsplit_once('/')?.0.into(),
            old: old.into(),
            new: new.iter().map(|text| Value::from(&**text)).collect(),
        };
        Some(Self {
            kind,
            ..self.clone()
        })
    }

    pub fn pointer(&self) -> Option<&str> {
        match &self.kind {
            EditKind::Set(pointer, _) | EditKind::Remove(pointer) => Some(pointer),
            _ => None,
        }
    }

    /// The edit's file and its place there, with the places in a list as numbers. `None` for one that finds its own place.
    fn position(&self) -> Option<(&str, Vec<Result<usize, String>>)> {
        let step = |key: String| key.parse().or(Err(key));
        let steps = match &self.kind {
            EditKind::Cut(span) => vec![Ok(span.start)],
            _ => keys(self.pointer()?).into_iter().map(step).collect(),
        };
        Some((&self.path, steps))
    }

    /// The file's new bytes, in its own encoding. `None` if it does not parse, or lacks the edit's place.
    pub fn applied_to(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let (mark, bytes) = bytes.split_at(length);
        // A byte that the encoding lacks becomes the replacement character, as it does for a CLI.
        let (text, _) = encoding.decode_without_bom_handling(bytes);
        let text = match &self.kind {
            EditKind::Set(pointer, value) => {
                self.at(pointer, std::slice::from_ref(value), &text)?
            }
            EditKind::Remove(pointer) => self.at(pointer, &[], &text)?,
            EditKind::Cut(span) => [text.get(..span.start)?, text.get(span.end..)?].concat(),
            EditKind::Merge(added) => {
                let text = if text.trim().is_empty() {
                    empty(&self.path).into()
                } else {
                    text
                };
                let steps = merging(&parsed(&self.path, &text)?, added, "", Wins::Added);
                let made = |text: String, (pointer, value): (String, _)| {
                    self.at(&pointer, &[value], &text)
                };
                steps.into_iter().try_fold(text.into(), made)?
            }
            EditKind::Insert {
                table,
                after,
                key,
                value,
            } => json::inserted(&text, &keys(table), after.as_deref(), key, value)?,
            EditKind::Append(lines) => {
                let end = text.lines().count();
                let lines = if end == 0 { lines.trim_start() } else { lines };
                with_lines(&text, end..end, &Vec::from_iter(lines.lines()))
            }
            EditKind::Swap { list, old, new } => {
                let own = parsed(&self.path, &text)?;
                let items = own.pointer(list)?.as_array()?.iter().enumerate();
                let places =
                    Vec::from_iter(items.filter(|(_, item)| *item == old).map(|(at, _)| at));
                let first = *places.first()?;
                let made = |text: String, &at: &usize| {
                    self.at(
                        &format!("{list}/{at}"),
                        if at == first { new } else { &[] },
                        &text,
                    )
                };
                places.iter().rev().try_fold(text.into(), made)?
            }
        };
        let bytes = match encoding {
            _ if encoding == UTF_8 => text.into_bytes(),
            _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => return None,
        };
        Some([mark, &bytes].concat())
    }

    /// The text with `values` at the pointer: none, one, or in a list of JSON several.
    fn at(&self, pointer: &str, values: &[Value], text: &str) -> Option<String> {
        let keys = keys(pointer);
        let (key, parents) = keys.split_last()?;
        match self.path.rsplit('.').next()? {
            "toml" => in_toml(text, parents, key, values.first()),
            "md" => in_header(text, parents, key, values),
            _ => json::spliced(text, parents, key, values),
        }
    }
}

/// Makes the edits in these files, and gives whether any could be made. Of several edits at one place, only the first is made.
pub fn apply<'a>(layout: &mut Layout, edits: impl IntoIterator<Item = &'a Edit>) -> bool {
    let (mut placed, others): (Vec<_>, Vec<_>) = edits
        .into_iter()
        .partition(|edit| edit.position().is_some());
    // The last edit in a file is made first, so that no edit moves the place of another.
    placed.sort_by_cached_key(|edit| edit.position());
    placed.dedup_by_key(|edit| edit.position());
    let made = placed.into_iter().rev().chain(others).filter_map(|edit| {
        if matches!(edit.kind, EditKind::Merge(_) | EditKind::Append(_)) {
            layout
                .files
                .entry(edit.path.clone())
                .or_insert_with(|| PlannedFile::text(""));
        }
        let file = layout.files.get_mut(&edit.path)?;
        file.bytes = edit.applied_to(&file.bytes)?;
        Some(())
    });
    made.count() > 0
}

/// Gives a file each key of `added` that it lacks, at any depth. A file that is not there is made.
pub fn fill_in(layout: &mut Layout, path: &str, added: &Value) {
    let file = layout
        .files
        .entry(path.into())
        .or_insert_with(|| PlannedFile::text(empty(path)));
    let own = parsed(path, &text::decoded(&file.bytes)).unwrap_or_default();
    let steps = merging(&own, added, "", Wins::Own).into_iter();
    apply(
        layout,
        &Vec::from_iter(steps.map(|(pointer, value)| Edit::set(path, &pointer, value))),
    );
}

/// Whose value a key gets, where both the file and what is added to it have one.
#[derive(Clone, Copy, PartialEq)]
enum Wins {
    Own,
    Added,
}

/// The values to set, each with its pointer, so that the table `own` has all that `added` has.
fn merging(own: &Value, added: &Value, pointer: &str, wins: Wins) -> Vec<(String, Value)> {
    let mut steps = Vec::new();
    for (key, value) in added
        .as_object()
        .filter(|_| own.is_object())
        .into_iter()
        .flatten()
    {
        let pointer = below(pointer, key);
        match (own.get(key), value) {
            (Some(own @ Value::Object(_)), Value::Object(_)) => {
                steps.extend(merging(own, value, &pointer, wins))
            }
            (Some(own), _) if own == value || wins == Wins::Own => {}
            (Some(Value::Array(own)), Value::Array(items)) => {
                let new = items.iter().filter(|item| !own.contains(item));
                steps.extend(new.map(|item| (below(&pointer, json::END), item.clone())));
            }
            _ => steps.push((pointer, value.clone())),
        }
    }
    steps
}

fn empty(path: &str) -> &'static str {
    if path.ends_with(".toml") { "" } else { "{}\n" }
}

/// A trailing comma is for the CLI to take or refuse, so it parses here.
fn parsed(path: &str, text: &str) -> Option<Value> {
    match path.ends_with(".toml") {
        true => toml::from_str(text).ok(),
        false => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok(),
    }
}

/// The pointer of the table or the list that holds a value, and the value's key there.
pub fn split(pointer: &str) -> (&str, String) {
    let holder = pointer.rsplit_once('/').map_or("", |(holder, _)| holder);
    (holder, keys(pointer).pop().unwrap_or_default())
}

fn keys(pointer: &str) -> Vec<String> {
    let plain = |key: &str| key.replace("~1", "/").replace("~0", "~");
    pointer.split('/').skip(1).map(plain).collect()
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
fn in_header(text: &str, parents: &[String], key: &str, values: &[Value]) -> Option<String> {
    let front = FrontMatter::of(text);
    let (document, top) = (front.parse().ok()?, parents.first().map_or(key, |top| top));
    let edited = json::spliced(&document.value.to_string(), parents, key, values)?;
    let edited = Document::json(&edited).ok()?.value;
    let end = front.first_line + front.yaml.lines().count();
    let start = document.root().get(top).line().unwrap_or(end);
    let root = document.root();
    let starts = root.fields().filter_map(|(_, field)| field.line());
    let next = starts.filter(|&line| line > start).min().unwrap_or(end);
    let line = |(key, value): (&String, &Value)| format!("{key}: {value}");
    let own = edited.as_object()?.get_key_value(top).map(line);
    let spliced = with_lines(text, start - 1..next - 1, own.as_deref().as_slice());
    // A removal leaves the other keys as they are written, in an order that may matter.
    let header = FrontMatter::of(&spliced);
    let new = if own.is_none() {
        header.parse()
    } else {
        Document::yaml(&header.yaml, 1)
    };
    if new.is_ok_and(|new| new.value == edited) {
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
