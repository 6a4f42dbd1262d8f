//! What the files of agents declare.

use std::collections::BTreeMap;

use serde_json::json;

use super::settings;
use crate::basics::{Result, hash};
use crate::config::{Document, EntryRole, FileKind, FrontMatter, Reader};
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
        let front = FrontMatter::of(&text);
        let (name, scope) = (front.name(), reader.copy.shown(folder));
        // People explain the folder in a README, and the CLI passes over a file that starts with an underscore.
        let file = path.rsplit('/').next().unwrap_or_default().to_lowercase();
        if name.is_none() && file == "readme.md" || file.starts_with('_') {
            continue;
        }
        let remedy = "start it with valid front matter that has a lower-case `name`, a `description`, and only tools \
                      and keys that the CLI knows";
        let place = reader.agent_file(reader.place(FileKind::Agents, &path), name, &scope, remedy);
        reader.add_definition(&place, "agent", place.owner.as_deref().unwrap_or_default());
        let parsed = Document::yaml(&front.yaml, front.first_line).ok();
        let Some(document) = parsed.filter(|header| header.value.is_object()) else {
            reader.add_whole(&place, EntryRole::Other, "unparsed file");
            continue;
        };
        if document.value["tools"].is_null() {
            reader.add_every_tool(&place);
        }
        for (key, node) in document.root().fields() {
            match key {
                _ if PROSE.contains(&key) => {}
                "tools" if node.value.is_array() => node
                    .items()
                    .for_each(|tool| drop(reader.add(&place, EntryRole::Tool, key, &tool))),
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
    let files = layout.files.iter();
    let files = files.filter(|(path, _)| path.starts_with(&folder));
    let hashes = BTreeMap::from_iter(files.filter_map(|(_, file)| {
        let name = FrontMatter::of(&String::from_utf8_lossy(&file.bytes)).name()?;
        Some((name, hash::of_bytes(&file.bytes)))
    }));
    if !hashes.is_empty() {
        let text = json!({ paths.project(): hashes }).to_string();
        let path = paths.absolute("~/.gemini/acknowledgments/agents.json");
        layout.files.insert(path, PlannedFile::text(&text));
    }
    !hashes.is_empty()
}
