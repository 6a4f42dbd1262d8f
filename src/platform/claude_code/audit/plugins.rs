//! Plugins: the user's `--plugin`, and those that settings enable.

use std::path::Path;

use serde_json::Value;

use super::keys::KEYS;
use super::reader::Reader;
use super::{definitions, servers};
use crate::error::Result;
use crate::snapshot::{EntryRole, FileKind, HookOwner, Node, hook_table, scripts};
use crate::text;

const MANIFEST: &str = ".claude-plugin/plugin.json";
const JSON_LIMIT: u64 = 8 << 20;

/// Loads a real folder that the user named or installed, as if it were installed in the jail.
pub fn load(reader: &mut Reader, real: &Path) -> Result<()> {
    let name = name_of(real);
    let root = format!(
        "{}/plugins/{}",
        reader.copy.paths.outside(),
        name.replace(['/', '.'], "-")
    );
    if reader.snapshot.launch_flags.contains(&root) {
        return Ok(());
    }
    // One in the repository keeps its own name in messages, so that they point at its files.
    let own = real.to_str().filter(|it| reader.copy.may_copy(it));
    let shown = own.map_or(format!("(plugin {name})"), |it| reader.copy.shown(it));
    reader.copy.place(real, &root, &shown);
    reader.copy.admit(&root);
    reader
        .snapshot
        .launch_flags
        .extend(["--plugin-dir".into(), root.clone()]);
    read(reader, &root, &name)
}

fn name_of(real: &Path) -> String {
    let manifest = parsed(&real.join(MANIFEST));
    manifest["name"].as_str().map_or(
        real.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        String::from,
    )
}

/// Null if it is absent or does not parse.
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
        let is_given = reader
            .snapshot
            .launch_flags
            .iter()
            .any(|it| it.ends_with(&format!("/plugins/{name}")));
        if is_given || ["builtin", "skills-dir"].contains(&marketplace) {
            continue;
        }
        let record = &installed["plugins"][&id];
        let own = record[0]["installPath"]
            .as_str()
            .or(record["installPath"].as_str());
        let own = own.and_then(|it| Path::new(it).canonicalize().ok());
        match own.or_else(|| in_marketplace(reader, name, marketplace)) {
            Some(real) => load(reader, &real)?,
            None => {
                let detail = "the settings enable it, and its files are not here; name its folder with --plugin";
                reader
                    .copy
                    .gap(&format!("plugin {id}"), detail.into(), false);
            }
        }
    }
    Ok(())
}

fn in_marketplace(reader: &Reader, name: &str, marketplace: &str) -> Option<std::path::PathBuf> {
    let (_, folder) = reader
        .own
        .marketplaces
        .iter()
        .rfind(|(it, _)| it == marketplace)?;
    let list = Some(format!("{folder}/.claude-plugin/marketplace.json"))
        .filter(|it| reader.copy.may_copy(it))?;
    let list = parsed(&reader.copy.real(&list));
    let plugin = list["plugins"]
        .as_array()?
        .iter()
        .find(|it| it["name"] == name)?;
    // The list can give a plugin parts of its own, which a launch flag would not load.
    if ["hooks", "mcpServers", "agents", "skills", "commands"]
        .iter()
        .any(|it| plugin.get(it).is_some())
    {
        return None;
    }
    let root = Some(format!("{folder}/{}", plugin["source"].as_str()?))
        .filter(|it| reader.copy.may_copy(it))?;
    reader.copy.real(&root).canonicalize().ok()
}

fn read(reader: &mut Reader, root: &str, name: &str) -> Result<()> {
    reader.plugin = Some((name.into(), root.into()));
    let place = reader.place(FileKind::Plugins, &format!("{root}/{MANIFEST}"));
    reader.add_as(
        &place,
        EntryRole::Grant,
        "plugin",
        &name.into(),
        name.into(),
        None,
    );
    let manifest = reader
        .json(&place, false)?
        .and_then(std::result::Result::ok)
        .unwrap_or_default();
    definitions::read(reader, root, None)?;
    let (mut hook_files, mut server_files) = (vec!["hooks/hooks.json"], vec![".mcp.json"]);
    for (key, node) in manifest.root().fields() {
        let kind = match key {
            "hooks" if node.value.is_object() => {
                hook_table::read(reader, &place, &table_of_hooks(&node), &HookOwner::Everyone)?;
                continue;
            }
            "mcpServers" if node.value.is_object() => {
                servers::read(reader, &place, &node)?;
                continue;
            }
            _ if key == "name" || KEYS.prose.contains(key) => continue,
            "agents" => Some(FileKind::Agents),
            "skills" => Some(FileKind::Skills),
            "commands" => Some(FileKind::Commands),
            _ => None,
        };
        reader.add(&place, EntryRole::Other, key, &node);
        let paths = node
            .items()
            .chain([node.clone()])
            .map(|it| it.text().trim_start_matches("./"));
        for path in paths.filter(|it| {
            !it.is_empty() && it.split('/').next() != Some(key) || key == "hooks" && !it.is_empty()
        }) {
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
        servers::read_file(
            reader,
            &reader.place(FileKind::Plugins, &format!("{root}/{file}")),
        )?;
    }
    other_files(reader, root)?;
    reader.plugin = None;
    Ok(())
}

fn table_of_hooks<'a>(node: &Node<'a>) -> Node<'a> {
    Some(node.get("hooks"))
        .filter(|it| it.value.is_object())
        .unwrap_or(node.clone())
}

fn hooks_file(reader: &mut Reader, path: &str) -> Result<()> {
    let place = reader.place(FileKind::Plugins, path);
    let Some(Ok(document)) = reader.json(&place, false)? else {
        return Ok(());
    };
    for (key, node) in document
        .root()
        .fields()
        .filter(|(key, _)| !KEYS.prose.contains(*key))
    {
        if key == "hooks" {
            hook_table::read(reader, &place, &node, &HookOwner::Everyone)?;
            continue;
        }
        reader.add(&place, EntryRole::Other, key, &node);
        // Modules that run inside the CLI.
        for module in node.items() {
            let line = format!("\"$CLAUDE_SKILL_DIR/{}\"", module.text());
            reader.follow(&place, EntryRole::GuardWithCode, &line, |_, _, _| ())?;
        }
    }
    Ok(())
}

/// Programs, language servers, monitors and settings, which are compared by their hashes.
fn other_files(reader: &mut Reader, root: &str) -> Result<()> {
    let bin = format!("{root}/bin");
    let programs = if reader.copy.may_copy(&bin) {
        reader.copy.walk(&bin, 1)?
    } else {
        Vec::new()
    };
    let programs = Vec::from_iter(
        programs
            .into_iter()
            .filter(|it| scripts::is_small(it, &reader.copy)),
    );
    let named =
        [".lsp.json", "monitors/monitors.json", "settings.json"].map(|it| format!("{root}/{it}"));
    for path in programs.into_iter().chain(named) {
        reader.copy.configuration(&path, false)?;
        reader.add_whole(
            &reader.place(FileKind::Plugins, &path),
            EntryRole::Grant,
            "file",
        );
    }
    Ok(())
}
