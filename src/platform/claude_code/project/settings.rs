//! What a file of settings declares.

use serde_json::{Value, json};

use super::keys::{KEYS, role_of_mode};
use super::reader::Reader;
use super::slips;
use crate::basics::Result;
use crate::config::{
    Decision, Edit, EntryRole, HookOwner, Node, Place, Rule, SettingsFile, command_line, key_table,
};
use crate::platform::common::hooks;

/// Tables whose keys are entries of their own.
const TABLES: &str = "permissions sandbox sandbox.credentials sandbox.filesystem sandbox.network";

/// Reads a file of settings. `source` is the CLI's word for the file.
pub fn read_file(reader: &mut Reader, place: &Place, source: &'static str) -> Result<()> {
    let Some(parsed) = reader.json(place, true)? else {
        return Ok(());
    };
    // The CLI does not list a source that says nothing.
    if !parsed
        .as_ref()
        .is_ok_and(|document| document.value == json!({}))
    {
        let fault = parsed.as_ref().err().cloned();
        reader.snapshot.settings.push(SettingsFile {
            file: place.file.clone(),
            source,
            fault,
        });
    }
    parsed.map_or(Ok(()), |document| {
        read(reader, place, source, "", &document.root())
    })
}

/// The keys of a table. `prefix` is its own dotted name with a dot, or empty.
pub fn read(
    reader: &mut Reader,
    place: &Place,
    source: &'static str,
    prefix: &str,
    table: &Node,
) -> Result<()> {
    for (name, node) in table.fields() {
        let key = &key_table::dotted(prefix, name);
        let is_list = node.value.is_array();
        match key.as_str() {
            _ if KEYS.harmless.contains(key) => {}
            _ if TABLES.split(' ').any(|name| name == key) && node.value.is_object() => {
                read(reader, place, source, &format!("{key}."), &node)?;
            }
            "permissions.allow" | "permissions.ask" | "permissions.deny" if is_list => {
                rules(reader, place, source, key, &node);
            }
            "permissions.defaultMode" => {
                reader.add(place, role_of_mode(node.text()), key, &node);
            }
            "hooks" => hooks::read(reader, place, &node, &HookOwner::Everyone)?,
            "env" if node.value.is_object() => variables(reader, place, &node)?,
            "enabledPlugins" | "extraKnownMarketplaces" if node.value.is_object() => {
                plugins(reader, place, key, &node)
            }
            _ if is_list && (KEYS.guards.contains(key) || KEYS.grants.contains(key)) => {
                node.items()
                    .for_each(|item| list_item(reader, place, key, &item));
            }
            _ if KEYS.commands.contains(key) => {
                reader.add(place, EntryRole::Grant, key, &node);
                reader.follow(place, EntryRole::Grant, &command_line(&node))?;
            }
            _ => other(reader, place, key, &node),
        }
    }
    Ok(())
}

fn rules(reader: &mut Reader, place: &Place, source: &'static str, key: &str, list: &Node) {
    for item in list.items() {
        let Some(text) = item.value.as_str() else {
            reader.add(place, EntryRole::Other, key, &item);
            continue;
        };
        let decision = match key {
            "permissions.allow" => Decision::Allow,
            "permissions.ask" => Decision::Ask,
            _ => Decision::Deny,
        };
        let rule = Rule {
            source: Some(source),
            removal: Some(Edit::remove(&place.path, &item.pointer)),
            ..reader.rule(place, decision.role(), key, text, item.line())
        };
        reader.snapshot.rules.add(decision, rule);
    }
}

fn list_item(reader: &mut Reader, place: &Place, key: &str, item: &Node) {
    let role = if KEYS.guards.contains(key) {
        EntryRole::Guard
    } else {
        EntryRole::Grant
    };
    let entry = reader.add(place, role, key, item);
    let (file, text) = (reader.rule_file(place), item.text());
    let mut rule = match key.rsplit('.').next().unwrap_or_default() {
        "allowedDomains" | "deniedDomains" => file.domain(text),
        "additionalDirectories" | "allowWrite" | "denyWrite" | "allowRead" | "denyRead" => {
            file.folder(text)
        }
        "excludedCommands" => file.excluded(text),
        _ => return,
    };
    (rule.entry, rule.line) = (entry, item.line());
    rule.removal = key
        .ends_with("Commands")
        .then(|| Edit::remove(&place.path, &item.pointer));
    let snapshot = &mut reader.snapshot;
    match role {
        EntryRole::Guard => snapshot.mentioned.extend(rule.aims()),
        _ if key.ends_with("Commands") => snapshot.rules.unsandboxed.push(rule),
        _ => snapshot.rules.allow.push(rule),
    }
}

fn variables(reader: &mut Reader, place: &Place, table: &Node) -> Result<()> {
    reader.note_sensitive(table);
    for (name, node) in table.fields() {
        let key = format!("env.{name}");
        reader.add_hidden(place, &key, &node);
        reader.snapshot.has_own_proxy |= name.to_lowercase().ends_with("_proxy");
        // The file that one of these variables names runs before each command.
        if ["BASH_ENV", "CLAUDE_ENV_FILE", "CLAUDE_CODE_SHELL_PREFIX"].contains(&name) {
            reader.follow(place, EntryRole::GuardWithCode, node.text())?;
        }
    }
    Ok(())
}

pub fn plugins(reader: &mut Reader, place: &Place, key: &str, table: &Node) {
    for (name, node) in table.fields() {
        let role = if node.value == false {
            EntryRole::Other
        } else {
            EntryRole::Grant
        };
        reader.add(place, role, &format!("{key}.{name}"), &node);
        let source = node.get("source");
        if source.get("source").text() == "directory" {
            let folder = source.get("path").text();
            reader.own.marketplaces.push((name.into(), folder.into()));
        }
        // Scopes are read from the weakest to the strongest.
        if key == "enabledPlugins" {
            reader.own.enabled_plugins.retain(|id| id != name);
            if node.value != false {
                reader.own.enabled_plugins.push(name.into());
            }
        }
    }
}

fn other(reader: &mut Reader, place: &Place, key: &str, node: &Node) {
    slips::of_key(reader, place, key, node);
    let role = match KEYS.switches.get(key) {
        Some(strict) if strict == node.value => EntryRole::Guard,
        Some(Value::Bool(_)) if node.value.is_boolean() => EntryRole::Grant,
        _ => EntryRole::Other,
    };

    reader.snapshot.has_sandbox |= role == EntryRole::Guard && key == "sandbox.enabled";
    reader.add_set(place, role, key, node);
}
