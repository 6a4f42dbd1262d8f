//! A CLI's table of what each key of its settings is to the gate, and the reader that follows it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::replacing::ReplacingList;
use super::{Aim, EntryRole, Node, Place, Reader, Rule, command_line};
use crate::basics::Result;
use crate::basics::pattern::Wildcards;

/// Dotted keys, in which `*` stands for any text. A key that is in no list may do anything, so any change counts.
#[derive(Deserialize)]
pub struct KeyTable {
    harmless: Wildcards,
    /// Lists, each of whose items is an entry.
    guards: Wildcards,
    /// Lists with guards, of which only one scope's is in force.
    replaced: Wildcards,
    folders: Wildcards,
    /// Keys whose value runs a program.
    commands: Wildcards,
    /// Keys whose values are never shown.
    secret: Wildcards,
    /// The value with which a key is a guard (`strict`) or a grant (`wide`).
    strict: BTreeMap<String, Value>,
    wide: BTreeMap<String, Value>,
}

/// Reads a key that only the platform understands, and says whether it did.
pub type OwnKeys = fn(&mut Reader, &Place, &str, &Node) -> Result<bool>;

impl KeyTable {
    /// Reads each key of a table. `prefix` is the table's own dotted name with a dot, or empty.
    pub fn read(
        &self,
        reader: &mut Reader,
        place: &Place,
        prefix: &str,
        table: &Node,
        own: OwnKeys,
    ) -> Result<()> {
        for (name, node) in table.fields() {
            let key = &dotted(prefix, name);
            let is_list = node.value.is_array();
            if is_list && self.replaced.fit(key) {
                reader.replacing.push(ReplacingList {
                    place: place.clone(),
                    key: key.clone(),
                    line: node.line(),
                });
            }
            if self.harmless.fit(key) || own(reader, place, key, &node)? {
                continue;
            }
            if self.secret.fit(key) {
                reader.note_sensitive(&node);
                reader.add_hidden(place, key, &node);
            } else if node.value.is_object() {
                self.read(reader, place, &format!("{key}."), &node, own)?;
            } else if is_list && self.guards.fit(key) {
                node.items()
                    .for_each(|item| drop(reader.add(place, EntryRole::Guard, key, &item)));
            } else if is_list && self.folders.fit(key) {
                node.items()
                    .for_each(|item| grant_folder(reader, place, key, &item));
            } else if self.commands.fit(key) {
                reader.add(place, EntryRole::Grant, key, &node);
                reader.follow(place, EntryRole::Grant, &command_line(&node))?;
            } else {
                self.other(reader, place, key, &node);
            }
        }
        Ok(())
    }

    fn other(&self, reader: &mut Reader, place: &Place, key: &str, node: &Node) {
        let role = match Some(node.value) {
            value if value == self.strict.get(key) => EntryRole::Guard,
            value if value == self.wide.get(key) => EntryRole::Grant,
            _ => EntryRole::Other,
        };
        reader.add_set(place, role, key, node);
    }
}

/// A name with a dot in it is quoted, since the CLI does not take it for a key in a table.
pub fn dotted(prefix: &str, name: &str) -> String {
    match name.contains('.') {
        true => format!("{prefix}{name:?}"),
        false => format!("{prefix}{name}"),
    }
}

/// An extra folder that agents may work in.
pub fn grant_folder(reader: &mut Reader, place: &Place, key: &str, item: &Node) {
    let entry = reader.add(place, EntryRole::Grant, key, item);
    let paths = reader.copy.paths;
    let folder = if item.text() == "~" {
        "~/"
    } else {
        item.text()
    };
    // A CLI may pass over a folder that is not there.
    if paths.contains(folder) {
        reader.copy.layout.folders.push(paths.resolved(folder));
    }
    let rule = Rule::new(folder, &place.file, Aim::in_folder(folder, paths), "");
    reader.snapshot.rules.allow.push(Rule {
        entry,
        line: item.line(),
        ..rule
    });
}
