//! What the files of agents declare.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::settings;
use crate::basics::{Result, hash};
use crate::config::{AgentFile, Document, EntryRole, FileKind, FrontMatter, Reader};
use crate::files::{JailPaths, Layout, PlannedFile};

const PROSE: [&str; 5] = [
    "description",
    "display_name",
    "model",
    "name",
    "temperature",
];

pub fn read(reader: &mut Reader, folder: &str) -> Result<()> {
    for path in reader.files(folder, ".md", 1)? {
        let Some(text) = reader.copy.configuration(&path, false)? else {
            continue;
        };
        let (front, mut place) = (
            FrontMatter::of(&text),
            reader.place(FileKind::Agents, &path),
        );
        let (name, scope) = (front.name(), reader.copy.shown(folder));
        // The CLI passes over the second kind, and people explain the folder in the first.
        if name.is_none() && path.to_lowercase().ends_with("/readme.md")
            || path
                .rsplit('/')
                .next()
                .is_some_and(|it| it.starts_with('_'))
        {
            continue;
        }
        let owner = name.clone().unwrap_or(place.file.clone());
        (place.identity, place.owner) = (format!("{scope}:{owner}"), Some(owner.clone()));
        reader.snapshot.agents.push(AgentFile {
            file: place.file.clone(),
            name,
            scope,
            has_own_copy: false,
            remedy: "start it with valid front matter that has a lower-case `name`, a `description`, and only tools \
                     and keys that the CLI knows".into(),
        });
        reader.add_as(
            &place,
            EntryRole::Definition,
            "agent",
            &Value::Null,
            owner,
            Some(1),
        );
        let Some(document) = Document::yaml(&front.yaml, front.first_line)
            .ok()
            .filter(|it| it.value.is_object())
        else {
            reader.add_whole(&place, EntryRole::Other, "unparsed file");
            continue;
        };
        if document.value["tools"].is_null() {
            reader.add_as(
                &place,
                EntryRole::EveryTool,
                "tools",
                &Value::Null,
                "every tool".into(),
                Some(1),
            );
        }
        for (key, node) in document.root().fields() {
            match key {
                _ if PROSE.contains(&key) => {}
                "tools" if node.value.is_array() => node
                    .items()
                    .for_each(|it| drop(reader.add(&place, EntryRole::Tool, key, &it))),
                "mcpServers" | "mcp_servers" => settings::read_servers(reader, &place, key, &node)?,
                _ => drop(reader.add(&place, EntryRole::Other, key, &node)),
            }
        }
    }
    Ok(())
}

/// Notes that the user has accepted each of the project's agents as it is in the jail. False if there are none.
pub fn acknowledge(layout: &mut Layout, paths: &JailPaths) -> bool {
    let folder = paths.absolute(".gemini/agents/");
    let files = layout
        .files
        .iter()
        .filter(|(path, _)| path.starts_with(&folder));
    let hashes = BTreeMap::from_iter(files.filter_map(|(_, file)| {
        let name = FrontMatter::of(&String::from_utf8_lossy(&file.bytes)).name()?;
        Some((name, hash::of_bytes(&file.bytes)))
    }));
    if !hashes.is_empty() {
        let text = json!({ paths.project(): hashes }).to_string();
        layout.files.insert(
            paths.absolute("~/.gemini/acknowledgments/agents.json"),
            PlannedFile::text(&text),
        );
    }
    !hashes.is_empty()
}
