//! What the files of settings, of hooks and of servers declare.

use std::path::Path;
use std::sync::LazyLock;

use super::rules;
use crate::basics::Result;
use crate::config::key_table::KeyTable;
use crate::config::{
    Decision, Document, Edit, EntryRole, FileKind, HookOwner, Node, Place, Reader, key_table,
};
use crate::platform::common::{hooks, servers};

static KEYS: LazyLock<KeyTable> =
    LazyLock::new(|| toml::from_str(include_str!("keys.toml")).expect("a fixed table"));

pub fn read_file(reader: &mut Reader, kind: FileKind, path: &str) -> Result<()> {
    let place = reader.place(kind, path);
    let Some(document) = reader.settings(&place, Document::loose_json)? else {
        return Ok(());
    };
    reader.edits.push(Edit::remove(&place.path, "/model"));
    KEYS.read(reader, &place, "", &document.root(), own_key)
}

/// Of Claude Code's settings, the CLI takes the hooks and the plugins, and no rule.
pub fn read_claude_settings(reader: &mut Reader, kind: FileKind, path: &str) -> Result<()> {
    let place = reader.place(kind, path);
    let Some(document) = reader.settings(&place, Document::loose_json)? else {
        return Ok(());
    };
    KEYS.read(
        reader,
        &place,
        "",
        &document.root(),
        |reader, place, key, node| {
            let is_taken = [
                "disableAllHooks",
                "enabledPlugins",
                "extraKnownMarketplaces",
                "hooks",
            ]
            .iter()
            .any(|taken| key.starts_with(taken));
            Ok(!is_taken || own_key(reader, place, key, node)?)
        },
    )
}

/// A file of servers may leave out the key `mcpServers`.
pub fn read_servers(reader: &mut Reader, path: &str) -> Result<()> {
    let place = reader.place(FileKind::Servers, path);
    let Some(Ok(document)) = reader.document(&place, false, Document::loose_json)? else {
        return Ok(());
    };
    let (root, key) = (document.root(), "mcpServers");
    let table = Some(root.get(key)).filter(|table| table.value.is_object());
    read_server_table(reader, &place, key, &table.unwrap_or(root))
}

pub fn read_server_table(
    reader: &mut Reader,
    place: &Place,
    key: &str,
    table: &Node,
) -> Result<()> {
    let transport = ["url", "type", "cwd", "env", "headers", "oauth", "oidc"];
    servers::read(reader, place, key, table, &["tools"], &transport)
}

fn own_key(reader: &mut Reader, place: &Place, key: &str, node: &Node) -> Result<bool> {
    match key {
        "hooks" if node.value.is_object() => read_hooks(reader, place, node, &HookOwner::Everyone)?,
        "mcpServers" if node.value.is_object() => read_server_table(reader, place, key, node)?,
        "allowedUrls" | "deniedUrls" if node.value.is_array() => {
            let decision = if key == "deniedUrls" {
                Decision::Deny
            } else {
                Decision::Allow
            };
            for item in node.items() {
                let removal = Edit::remove(&place.path, &item.pointer);
                rules::declare(
                    reader,
                    place,
                    decision,
                    &format!("url({})", item.text()),
                    item.line(),
                    Some(removal),
                );
            }
        }
        "locations" => node
            .fields()
            .for_each(|(folder, saved)| read_approvals(reader, place, folder, &saved)),
        "enabledPlugins" => {
            let enabled = node.fields().filter(|(_, plugin)| plugin.value == true);
            enabled.for_each(|(name, _)| reader.lacks_plugin(name));
            return Ok(false);
        }
        "proxyUrl" => {
            reader.snapshot.has_own_proxy = true;
            return Ok(false);
        }
        "sandbox.enabled" => {
            reader.snapshot.has_sandbox |= node.value == true;
            return Ok(false);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// An event's list holds hooks, each with its own matcher, or Claude Code's groups of them.
pub fn read_hooks(
    reader: &mut Reader,
    place: &Place,
    table: &Node,
    owner: &HookOwner,
) -> Result<()> {
    for (event, list) in table.fields() {
        if !list.value.is_array() {
            reader.add(place, EntryRole::Other, &format!("hooks.{event}"), &list);
        }
        for item in list.items() {
            let handlers = match item.value["hooks"].is_array() {
                true => item.get("hooks").items().collect(),
                false => vec![item.clone()],
            };
            for handler in handlers {
                hooks::read_one(
                    reader,
                    place,
                    event,
                    (&item.get("matcher"), &handler),
                    owner,
                )?;
            }
        }
    }
    Ok(())
}

/// What the user has approved for good, if it is for this project.
fn read_approvals(reader: &mut Reader, place: &Place, folder: &str, saved: &Node) {
    if !Path::new(&reader.copy.paths.project()).starts_with(folder) {
        return;
    }
    for approval in saved.get("tool_approvals").items() {
        let commands = approval.get("commandIdentifiers").texts();
        for command in &commands {
            rules::declare(
                reader,
                place,
                Decision::Allow,
                &format!("shell({command})"),
                approval.line(),
                None,
            );
        }
        if commands.is_empty() {
            reader.add(place, EntryRole::Grant, "tool_approvals", &approval);
        }
    }
    for item in saved.get("allowed_directories").items() {
        key_table::grant_folder(reader, place, "allowed_directories", &item);
    }
}
