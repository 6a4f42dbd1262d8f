//! What `config.toml`, `hooks.json` and an agent's file declare.

use std::sync::LazyLock;

use super::rules;
use crate::basics::Result;
use crate::config::key_table::KeyTable;
use crate::config::{
    Document, Edit, EntryRole, FileKind, HookOwner, Node, Place, Reader, instructions,
};
use crate::platform::common::{hooks, servers};

static KEYS: LazyLock<KeyTable> =
    LazyLock::new(|| toml::from_str(include_str!("keys.toml")).expect("a fixed table"));

pub fn read_file(reader: &mut Reader, place: &Place) -> Result<()> {
    let Some(document) = reader.settings(place, Document::toml)? else {
        return Ok(());
    };
    let removal = Edit::remove(&place.path, "/model_provider");
    reader.edits.push(removal);
    KEYS.read(reader, place, "", &document.root(), own_key)
}

pub fn read_hooks(reader: &mut Reader, place: &Place) -> Result<()> {
    match reader.settings(place, Document::json)? {
        Some(document) => KEYS.read(reader, place, "", &document.root(), own_key),
        None => Ok(()),
    }
}

/// Reads an agent's file. `role` is the name under which `config.toml` lists the file, if it does.
pub fn read_agent(reader: &mut Reader, path: &str, role: Option<&str>) -> Result<()> {
    let place = reader.place(FileKind::Agents, path);
    let mut known = reader.snapshot.agents.iter();
    if known.any(|agent| agent.file == place.file) {
        return Ok(());
    }
    let Some(parsed) = reader.document(&place, false, Document::toml)? else {
        return Ok(());
    };
    let document = parsed.unwrap_or_default();
    let name = document.value["name"].as_str().or(role).map(String::from);
    let scope = place.file.split(".codex").next().unwrap_or_default();
    let remedy = "make it valid TOML with a `name`, a `description` and `developer_instructions`";
    let place = reader.agent_file(place.clone(), name, scope, remedy);
    reader.add_definition(&place, "agent", place.owner.as_deref().unwrap_or_default());
    KEYS.read(reader, &place, "", &document.root(), own_key)
}

fn own_key(reader: &mut Reader, place: &Place, key: &str, node: &Node) -> Result<bool> {
    let role = key
        .strip_prefix("agents.")
        .and_then(|rest| rest.strip_suffix(".config_file"));
    match (key, role) {
        ("description", _) => {}
        ("name" | "nickname_candidates", _) if place.owner.is_some() => {}
        ("project_doc_fallback_filenames", _) => instructions::read_names(reader, place, key, node),
        ("hooks", _) => {
            let agent = place.owner.clone();
            let owner = agent.map_or(HookOwner::Everyone, HookOwner::Agent);
            hooks::read(reader, place, node, &owner)?;
        }
        ("mcp_servers", _) if node.value.is_object() => {
            let tool_lists = ["disabled_tools", "enabled_tools", "tools"];
            let transport = ["url", "cwd", "env", "headers", "token", "oauth", "scopes"];
            servers::read(reader, place, key, node, &tool_lists, &transport)?;
        }
        ("rules.prefix_rules", _) if node.value.is_array() => node
            .items()
            .for_each(|table| rules::read_table(reader, place, &table)),
        ("plugins", _) => {
            let is_on = |plugin: &Node| plugin.get("enabled").value != false;
            for (name, _) in node.fields().filter(|(_, plugin)| is_on(plugin)) {
                reader.lacks_plugin(name);
            }
            return Ok(false);
        }
        ("shell_environment_policy.set", _) => {
            reader.snapshot.has_own_proxy |= node
                .fields()
                .any(|(name, _)| name.to_lowercase().ends_with("_proxy"));
            return Ok(false);
        }
        (_, Some(role)) => {
            read_agent(reader, &place.beside(node.text()), Some(role))?;
            return Ok(false);
        }
        // The CLI does not start without the file.
        _ if node.value.is_string() && (key.ends_with("_file") || key.ends_with("_json")) => {
            let path = place.beside(node.text());
            match key.ends_with("_json") {
                // The catalogue of models chooses the tools.
                true => reader.whole(FileKind::Settings, &path, EntryRole::Other)?,
                false => reader.copy.configuration(&path, false)?,
            };
            return Ok(false);
        }
        _ => return Ok(false),
    }
    Ok(true)
}
