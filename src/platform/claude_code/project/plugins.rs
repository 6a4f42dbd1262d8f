//! Plugins: the user's `--plugin`, and those that settings enable.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::keys::KEYS;
use super::reader::Reader;
use super::{definitions, servers};
use crate::basics::{Result, text};
use crate::config::{
    Document, Entry, EntryRole, FileKind, HookOwner, Node, Place, command_line, scripts,
};
use crate::platform::common::hooks;

const MANIFEST: &str = ".claude-plugin/plugin.json";
/// A plugin's files that start language servers and monitors.
const PROGRAM_FILES: [&str; 2] = [".lsp.json", "monitors/monitors.json"];
const JSON_LIMIT: u64 = 8 << 20;
/// In bytes: how much is copied of a plugin from outside the project, besides its configuration.
const COPY_LIMIT: u64 = 1 << 20;

/// Loads a real folder that the user named or installed, as if it were installed in the jail.
pub fn load(reader: &mut Reader, real: &Path) -> Result<()> {
    let name = name_of(real);
    let root = folder_in_jail(reader, &name);
    if reader.snapshot.launch_flags.contains(&root) {
        return Ok(());
    }
    let shown = format!("(plugin {name})");
    reader.copy.place_plugin(real, &root, shown);
    // A plugin's hooks may read any of its files.
    let copy = &mut reader.copy;
    match real.to_str().filter(|path| copy.tree.has_folder(path)) {
        Some(path) => drop(copy.layout.symlinks.insert(root.clone(), path.into())),
        None => copy_small_files(reader, &root)?,
    }
    let flags = ["--plugin-dir".into(), root.clone()];
    reader.snapshot.launch_flags.extend(flags);
    read(reader, &root, &name)
}

fn folder_in_jail(reader: &Reader, plugin: &str) -> String {
    let outside = reader.copy.paths.outside();
    format!("{outside}/plugins/{}", plugin.replace(['/', '.'], "-"))
}

/// Copies a plugin's smallest files, as many as fit. One with too many to list brings only what reading finds.
fn copy_small_files(reader: &mut Reader, root: &str) -> Result<()> {
    let mut files = reader.copy.walk(root, 8).unwrap_or_default();
    files.retain(|path| reader.copy.may_copy(path));
    let size = |path: &String| {
        let metadata = reader.copy.real(path).metadata();
        metadata.map_or(u64::MAX, |file| file.len())
    };
    let mut sized = Vec::from_iter(files.into_iter().map(|path| (size(&path), path)));
    sized.sort();
    let mut room = COPY_LIMIT;
    for (size, path) in sized {
        let Some(rest) = room.checked_sub(size) else {
            break;
        };
        room = rest;
        reader.copy.file(&path)?;
    }
    Ok(())
}

fn name_of(real: &Path) -> String {
    let manifest = parsed(&real.join(MANIFEST));
    let folder = real.file_name().unwrap_or_default().to_string_lossy();
    manifest["name"].as_str().unwrap_or(&folder).into()
}

/// A file's JSON. Null if the file is absent or does not parse.
pub fn parsed(file: &Path) -> Value {
    let text = text::read_file(file, JSON_LIMIT).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// The CLI takes a skill's folder for a plugin if it has a manifest.
pub fn among_skills(reader: &mut Reader, folder: &str) -> Result<()> {
    let skills = format!("{folder}/skills");
    let files = if reader.copy.may_copy(&skills) {
        reader.copy.walk(&skills, 3)?
    } else {
        Vec::new()
    };
    for manifest in files {
        if let Some(root) = manifest
            .strip_suffix(&format!("/{MANIFEST}"))
            .filter(|_| reader.copy.reaches(&manifest, false))
        {
            read(reader, root, &name_of(&reader.copy.real(root)))?;
        }
    }
    Ok(())
}

/// Each plugin that settings enable. One whose files cannot be had is a gap.
pub fn enabled(reader: &mut Reader, user_settings: bool) -> Result<()> {
    let installed = reader.copy.real("~/.claude/plugins/installed_plugins.json");
    let installed = if user_settings {
        parsed(&installed)
    } else {
        Value::Null
    };
    for id in reader.own.enabled_plugins.clone() {
        let (name, marketplace) = id.split_once('@').unwrap_or((&id, ""));
        let folder = folder_in_jail(reader, name);
        let is_given = reader.snapshot.launch_flags.contains(&folder);
        if is_given || ["builtin", "skills-dir"].contains(&marketplace) {
            continue;
        }
        let record = &installed["plugins"][&id];
        let own = record[0]["installPath"]
            .as_str()
            .or(record["installPath"].as_str());
        let own = own.and_then(|path| Path::new(path).canonicalize().ok());
        match own.or_else(|| in_marketplace(reader, name, marketplace)) {
            Some(real) => load(reader, &real)?,
            None => {
                let detail = "the settings enable it, and its files are not here; name its folder with --plugin";
                let plugin = format!("plugin {id}");
                reader.copy.gap(&plugin, detail.into(), false);
                // The missing plugin may have hooks, which no entry stands for.
                let keys = [
                    format!("enabledPlugins.{id}"),
                    format!("extraKnownMarketplaces.{marketplace}"),
                ];
                reader.reassign(EntryRole::GuardWithCode, |entry| keys.contains(&entry.key));
            }
        }
    }
    Ok(())
}

fn in_marketplace(reader: &mut Reader, name: &str, marketplace: &str) -> Option<PathBuf> {
    let mut marketplaces = reader.own.marketplaces.iter();
    let (_, folder) = marketplaces.rfind(|(known, _)| known == marketplace)?;
    let list = Some(format!("{folder}/.claude-plugin/marketplace.json"))
        .filter(|path| reader.copy.may_copy(path))?;
    let (folder, place) = (folder.clone(), reader.place(FileKind::PluginParts, &list));
    let list = parsed(&reader.copy.real(&list));
    let plugins = list["plugins"].as_array()?;
    let plugin = plugins.iter().find(|plugin| plugin["name"] == name)?;
    // The list can give a plugin parts of its own, which a launch flag would not load.
    let parts = ["hooks", "mcpServers", "agents", "skills", "commands"];
    if parts.iter().any(|key| plugin.get(key).is_some()) {
        return None;
    }
    for (key, node) in Document::of(plugin.clone()).root().fields() {
        if !KEYS.prose.contains(key) && !["name", "source", "category", "tags"].contains(&key) {
            reader.add(&place, EntryRole::Other, &format!("{name}.{key}"), &node);
        }
    }
    let root = Some(format!("{folder}/{}", plugin["source"].as_str()?))
        .filter(|path| reader.copy.may_copy(path))?;
    reader.copy.real(&root).canonicalize().ok()
}

fn read(reader: &mut Reader, root: &str, name: &str) -> Result<()> {
    reader.plugin = Some((name.into(), root.into()));
    let place = reader.place(FileKind::Plugins, &format!("{root}/{MANIFEST}"));
    reader.add_text(&place, EntryRole::Grant, "plugin", name, None);
    let parsed = reader.json(&place, false)?;
    let manifest = parsed.and_then(std::result::Result::ok).unwrap_or_default();
    definitions::read(reader, root, None)?;
    let (mut hook_files, mut server_files) = (vec!["hooks/hooks.json"], vec![".mcp.json"]);
    for (key, node) in manifest.root().fields() {
        let kind = match key {
            "hooks" if node.value.is_object() => {
                hooks::read(reader, &place, &table_of_hooks(&node), &HookOwner::Everyone)?;
                continue;
            }
            "mcpServers" if node.value.is_object() => {
                servers::read(reader, &place, &node)?;
                continue;
            }
            _ if key == "name" || KEYS.prose.contains(key) => continue,
            "agents" => Some(FileKind::Agents),
            "commands" => Some(FileKind::Commands),
            _ => None,
        };
        reader.add(&place, EntryRole::Other, key, &node);
        let items = node.items().chain([node.clone()]);
        let paths = items.map(|item| item.text().trim_start_matches("./"));
        for path in paths.filter(|path| !path.is_empty()) {
            match (key, kind) {
                (_, Some(kind)) => {
                    definitions::read_kind(reader, &format!("{root}/{path}"), kind, kind)?
                }
                ("hooks", _) if !hook_files.contains(&path) => hook_files.push(path),
                ("mcpServers", _) if !server_files.contains(&path) => server_files.push(path),
                _ => {}
            }
        }
    }
    for file in hook_files {
        hooks_file(reader, &format!("{root}/{file}"))?;
    }
    for file in server_files {
        let place = reader.place(FileKind::Plugins, &format!("{root}/{file}"));
        servers::read_file(reader, &place)?;
    }
    other_files(reader, root)?;
    let as_part = |entry: &mut Entry| entry.kind = FileKind::PluginParts;
    reader.changing(as_part, |reader| {
        further_parts(reader, &place, root, &manifest.root())
    })?;
    reader.plugin = None;
    Ok(())
}

/// Reads the parts of a plugin that are in none of its usual folders.
fn further_parts(reader: &mut Reader, place: &Place, root: &str, manifest: &Node) -> Result<()> {
    let within = |path: &str| format!("{root}/{path}");
    let skills = manifest.get("skills");
    let is_lone = skills.value.is_null() && !reader.copy.real(&within("skills")).exists();
    for folder in skills.texts().into_iter().chain(is_lone.then_some(".")) {
        if !definitions::lone_skill(reader, &within(folder))? && !is_lone {
            definitions::read_kind(reader, &within(folder), FileKind::Skills, FileKind::Skills)?;
        }
    }
    for (name, command) in manifest.get("commands").fields() {
        if let Some(source) = command.value["source"].as_str()
            && let Some(text) = reader.copy.configuration(&within(source), false)?
        {
            let place = reader.place(FileKind::Commands, &within(source));
            definitions::skill(reader, place, &text, name)?;
        }
        if !command.get("allowedTools").value.is_null() || !command.get("content").value.is_null() {
            let detail = "its plugin's manifest defines it, so its grants were not tried; give it a file of its own";
            let name = format!("command {}", reader.qualified(name));
            reader.copy.gap(&name, detail.into(), false);
        }
    }
    for path in manifest.get("workflows").texts() {
        let kind = FileKind::Workflows;
        definitions::read_kind(reader, &within(path), kind, kind)?;
    }
    let is_table = |item: &Node| item.value.is_object();
    for hooks in manifest.get("hooks").items().filter(is_table) {
        hooks::read(reader, place, &table_of_hooks(&hooks), &HookOwner::Everyone)?;
    }
    for table in manifest.get("mcpServers").items().filter(is_table) {
        servers::read(reader, place, &table)?;
    }
    let programs = [
        manifest.get("lspServers"),
        manifest.get("monitors"),
        manifest.get("experimental").get("monitors"),
    ];
    for path in programs.iter().flat_map(Node::texts).chain(PROGRAM_FILES) {
        let place = reader.place(FileKind::Plugins, &within(path));
        if let Some(text) = reader.copy.configuration(&place.path, false)? {
            reader.add_whole(&place, EntryRole::Grant, "file");
            let document = Document::json(&text).unwrap_or_default();
            follow_commands(reader, &place, &document.root())?;
        }
    }
    programs
        .iter()
        .try_for_each(|inline| follow_commands(reader, place, inline))
}

/// The scripts of each language server or monitor, at any depth.
fn follow_commands(reader: &mut Reader, place: &Place, node: &Node) -> Result<()> {
    if node.get("command").value.is_string() {
        return reader.follow(place, EntryRole::Grant, &command_line(node));
    }
    let mut inner = node.items().chain(node.fields().map(|(_, field)| field));
    inner.try_for_each(|child| follow_commands(reader, place, &child))
}

fn table_of_hooks<'a>(node: &Node<'a>) -> Node<'a> {
    Some(node.get("hooks"))
        .filter(|hooks| hooks.value.is_object())
        .unwrap_or(node.clone())
}

fn hooks_file(reader: &mut Reader, path: &str) -> Result<()> {
    let place = reader.place(FileKind::Plugins, path);
    let Some(Ok(document)) = reader.json(&place, false)? else {
        return Ok(());
    };
    let root = document.root();
    for (key, node) in root.fields().filter(|(key, _)| !KEYS.prose.contains(*key)) {
        if key == "hooks" {
            hooks::read(reader, &place, &node, &HookOwner::Everyone)?;
            continue;
        }
        reader.add(&place, EntryRole::Other, key, &node);
        // Modules that run inside the CLI.
        for module in node.items() {
            let line = format!("\"$CLAUDE_SKILL_DIR/{}\"", module.text());
            reader.follow(&place, EntryRole::GuardWithCode, &line)?;
        }
    }
    Ok(())
}

/// Reads a plugin's programs and settings, which are compared by their hashes.
fn other_files(reader: &mut Reader, root: &str) -> Result<()> {
    let bin = format!("{root}/bin");
    let mut files = if reader.copy.may_copy(&bin) {
        reader.copy.walk(&bin, 1)?
    } else {
        Vec::new()
    };
    files.retain(|path| scripts::is_small(path, &reader.copy));
    files.push(format!("{root}/settings.json"));
    for path in files {
        reader.copy.configuration(&path, false)?;
        let place = reader.place(FileKind::Plugins, &path);
        reader.add_whole(&place, EntryRole::Grant, "file");
    }
    // A plugin's settings can name the main agent, and so restrict it.
    let settings = reader.copy.shown(&format!("{root}/settings.json"));
    reader.reassign(EntryRole::Other, |entry| entry.file == settings);
    Ok(())
}
