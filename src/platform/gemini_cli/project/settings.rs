//! What a file of settings, or an extension's manifest, declares.

use std::sync::LazyLock;

use super::{ignores, policies, rules};
use crate::basics::Result;
use crate::config::key_table::KeyTable;
use crate::config::{
    Decision, Document, Edit, EntryRole, FileKind, HookOwner, Node, Place, Reader, Rule,
    instructions,
};
use crate::platform::common::{hooks, servers};

static KEYS: LazyLock<KeyTable> =
    LazyLock::new(|| toml::from_str(include_str!("keys.toml")).expect("a fixed table"));

/// The lists of rules, each of the form `TOOL` or `TOOL(COMMAND)`.
const RULES: [(&str, Decision); 4] = [
    ("tools.allowed", Decision::Allow),
    ("tools.confirmationRequired", Decision::Ask),
    ("tools.exclude", Decision::Deny),
    ("excludeTools", Decision::Deny),
];

pub fn read_servers(reader: &mut Reader, place: &Place, key: &str, servers: &Node) -> Result<()> {
    let tool_lists = [
        "excludeTools",
        "includeTools",
        "exclude_tools",
        "include_tools",
    ];
    let transport = ["url", "Url", "tcp", "type", "cwd", "env", "headers", "auth"];
    servers::read(reader, place, key, servers, &tool_lists, &transport)
}

pub fn read_file(reader: &mut Reader, place: &Place) -> Result<()> {
    let Some(document) = reader.settings(place, Document::commented_json)? else {
        return Ok(());
    };
    let removal = Edit::remove(&place.path, "/security/auth");
    reader.edits.push(removal);
    KEYS.read(reader, place, "", &document.root(), own_key)
}

pub fn read_rules(reader: &mut Reader, place: &Place, key: &str, list: &Node) {
    list.items()
        .for_each(|item| read_rule(reader, place, key, &item));
    // Allowing one command denies the others, so a list that names any is a guard too.
    if key == "tools.allowed" && list.items().any(|item| rules::names_command(item.text())) {
        let value = "no command but those listed";
        reader.add_text(place, EntryRole::Guard, key, value, list.line());
    }
}

fn read_rule(reader: &mut Reader, place: &Place, key: &str, item: &Node) {
    let listed = RULES.iter().find(|(name, _)| *name == key);
    let decision = listed.map_or(Decision::Allow, |&(_, decision)| decision);
    let entry = reader.add(place, decision.role(), key, item);
    let removal = Edit::remove(&place.path, &item.pointer);
    let remedy = "to deny only some commands, write a policy rule with a `commandPrefix`";
    let rule = Rule {
        entry,
        line: item.line(),
        removal: Some(removal),
        ..rules::of(item.text(), place, remedy)
    };
    rules::declare(reader, decision, rule);
}

fn own_key(reader: &mut Reader, place: &Place, key: &str, node: &Node) -> Result<bool> {
    match key {
        "description" | "version" | "themes" if reader.plugin.is_some() => {}
        "context.fileName" | "contextFileName" => {
            instructions::read_names(reader, place, key, node)
        }
        "hooks" => hooks::read(reader, place, node, &HookOwner::Everyone)?,
        "mcpServers" if node.value.is_object() => read_servers(reader, place, key, node)?,
        _ if node.value.is_array() && RULES.iter().any(|row| row.0 == key) => {
            read_rules(reader, place, key, node)
        }
        _ => return note(reader, place, key, node).map(|()| false),
    }
    Ok(true)
}

/// Notes what some keys mean for the routes, beyond their entries.
fn note(reader: &mut Reader, place: &Place, key: &str, node: &Node) -> Result<()> {
    match key {
        "policyPaths" | "adminPolicyPaths" => {
            // The user's own folder is read with the rest of the user's settings, or not at all.
            for path in node
                .texts()
                .into_iter()
                .filter(|path| *path != policies::USERS_POLICIES)
            {
                policies::read(reader, path, FileKind::Settings)?;
            }
        }
        "context.fileFiltering.customIgnoreFilePaths" => {
            node.texts()
                .into_iter()
                .try_for_each(|path| ignores::read(reader, path))?;
        }
        // `tools.core` allows what it lists, and denies the rest.
        "tools.core" => {
            for text in node.texts() {
                rules::declare(reader, Decision::Allow, rules::of(text, place, ""));
            }
        }
        "security.toolSandboxing" if node.value == true => {
            reader.snapshot.has_sandbox = true;
        }
        _ => {}
    }
    Ok(())
}
