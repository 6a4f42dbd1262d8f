//! What an `opencode.json` declares.

use std::sync::LazyLock;

use regex::Regex;

use super::permissions::{self, Permission};
use super::{agents, commands, plugins};
use crate::basics::Result;
use crate::config::key_table::KeyTable;
use crate::config::{Document, Edit, EntryRole, FileKind, Node, Place, Reader, edit, instructions};
use crate::files::PlannedFile;
use crate::platform::common::servers;

static KEYS: LazyLock<KeyTable> =
    LazyLock::new(|| toml::from_str(include_str!("keys.toml")).expect("a fixed table"));

/// The keys that would keep the CLI from the scripted model, or a line from being caught.
const IN_THE_WAY: [&str; 6] = [
    "disabled_providers",
    "enabled_providers",
    "model",
    "provider",
    "shell",
    "small_model",
];

pub fn read_file(reader: &mut Reader, place: &Place) -> Result<Vec<Permission>> {
    let Some(document) = reader.settings(place, Document::loose_json)? else {
        return Ok(Vec::new());
    };
    let root = document.root();
    let removal = |key| Edit::remove(&place.path, &root.get(key).pointer);
    reader.edits.extend(IN_THE_WAY.map(removal));
    KEYS.read(reader, place, "", &root, own_key)?;
    for (key, node) in root.fields().filter(|(key, _)| !IN_THE_WAY.contains(key)) {
        references(reader, place, key, &node)?;
    }
    let mut all = permissions::read(reader, place, None, &root);
    for (name, agent) in ["agent", "mode"]
        .into_iter()
        .flat_map(|key| root.get(key).fields_as_written())
    {
        all.extend(agents::read(reader, place, name, &agent));
    }
    Ok(all)
}

fn own_key(reader: &mut Reader, place: &Place, key: &str, node: &Node) -> Result<bool> {
    match key {
        "permission" | "tools" => {}
        "agent" | "mode" if node.value.is_object() => {}
        "command" => commands::read_listed(reader, place, node),
        "instructions" => instructions::read_names(reader, place, key, node),
        "mcp" if node.value.is_object() => {
            servers::read(
                reader,
                place,
                key,
                node,
                &[],
                &["url", "cwd", "env", "headers", "oauth"],
            )?;
        }
        "plugin" if node.value.is_array() => {
            node.items()
                .try_for_each(|item| plugins::read_listed(reader, place, &item))?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// The CLI puts a file's text in the place of each `{file:PATH}`, and a variable's in that of `{env:NAME}`.
fn references(reader: &mut Reader, place: &Place, key: &str, node: &Node) -> Result<()> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{(file|env):([^}]+)\}").expect("a fixed pattern"));
    for (_, field) in node.fields() {
        references(reader, place, key, &field)?;
    }
    node.items()
        .try_for_each(|item| references(reader, place, key, &item))?;
    let is_rule = node
        .pointer
        .split('/')
        .any(|part| ["permission", "tools"].contains(&part));
    let is_prose = ["/prompt", "/template", "/description"]
        .iter()
        .any(|end| node.pointer.ends_with(end));
    let own_key = edit::split(&node.pointer).1;
    for (whole, [kind, name]) in REFERENCE
        .captures_iter(&format!("{own_key} {}", node.text()))
        .map(|found| found.extract())
    {
        if kind == "env" {
            if is_rule {
                let detail =
                    "a rule depends on this variable of the user's; write the value in its place";
                reader.copy.gap(whole, detail.into(), true);
            }
            continue;
        }
        let path = place.beside(name);
        let path = reader.copy.paths.resolved(&path);
        if is_prose {
            instructions::note_import(reader, place, key, node.line(), &path);
        }
        match (reader.copy.may_copy(&path), is_prose) {
            (true, true) if node.pointer.ends_with("/template") => {
                commands::read_file(reader, &path)?
            }
            (true, true) => drop(reader.copy.file(&path)?),
            _ if is_rule => drop(reader.whole(FileKind::Settings, &path, EntryRole::Other)?),
            // The CLI does not start without the file, which mostly holds a key.
            _ if reader.copy.tree.has_file(&path) => {}
            _ => drop(reader.copy.layout.files.insert(path, PlannedFile::text(""))),
        }
    }
    Ok(())
}
