//! The places that the CLI loads configuration from, for a user who starts it in the project's folder.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::reader::{FOLDER, Reader};
use super::{definitions, plugins, servers, settings};
use crate::basics::{Result, System};
use crate::config::{Document, EntryRole, FileKind, scripts};
use crate::files::PlannedFile;
use crate::platform::claude_code::launch::managed_folder;

pub fn user(reader: &mut Reader) -> Result<()> {
    let moved = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|value| !value.is_empty());
    let moved = moved.and_then(|folder| std::path::absolute(folder).ok());
    let state = moved.as_ref().map_or_else(
        || reader.copy.real("~/.claude.json"),
        |folder| folder.join(".claude.json"),
    );
    if let Some(folder) = &moved {
        reader.copy.place(folder, "~/.claude", "~/.claude");
    }
    reader.copy.admit_users_own("~/.claude");
    let place = reader.place(FileKind::Settings, "~/.claude/settings.json");
    settings::read_file(reader, &place, "userSettings")?;
    folder(reader, "~/.claude", None)?;
    user_state(reader, &state)
}

/// Reads the keys about servers and tools in `~/.claude.json`. The rest is history, and the user's sign-in.
fn user_state(reader: &mut Reader, real: &Path) -> Result<()> {
    const KEPT: [&str; 6] = [
        "allowedTools",
        "disabledMcpServers",
        "disabledMcpjsonServers",
        "enableAllProjectMcpServers",
        "enabledMcpjsonServers",
        "mcpServers",
    ];
    let state = plugins::parsed(real);
    if state.is_null() {
        if real.exists() {
            let detail = "it cannot be read as JSON of up to 8 MiB";
            reader.copy.gap("~/.claude.json", detail.into(), false);
        }
        return Ok(());
    }
    let paths = reader.copy.paths;
    let key = paths.moved.repository.clone().unwrap_or(paths.project());
    let own = KEPT
        .iter()
        .filter_map(|&name| Some((name.to_owned(), state["projects"][&key].get(name)?.clone())));
    let servers = state.get("mcpServers").cloned().unwrap_or(json!({}));
    let kept = json!({ "mcpServers": servers, "projects": { &key: Map::from_iter(own) } });
    let place = reader.place(FileKind::Inherited, "~/.claude.json");
    let file = PlannedFile::text(&kept.to_string());
    reader.copy.layout.files.insert(place.path.clone(), file);
    let document = Document::of(kept);
    servers::read(reader, &place, &document.root().get("mcpServers"))?;
    for (name, node) in document.root().get("projects").get(&key).fields() {
        match name {
            "mcpServers" => servers::read(reader, &place, &node)?,
            _ if node.value == &Value::Array(Vec::new()) => {}
            _ => drop(reader.add(&place, EntryRole::Other, name, &node)),
        }
    }
    Ok(())
}

pub fn project(reader: &mut Reader) -> Result<()> {
    for (file, source) in [
        ("settings.json", "projectSettings"),
        ("settings.local.json", "localSettings"),
    ] {
        let place = reader.place(FileKind::Settings, &format!("{FOLDER}/{file}"));
        settings::read_file(reader, &place, source)?;
    }
    folder(reader, FOLDER, None)?;
    for file in ["CLAUDE.md", "CLAUDE.local.md"] {
        prose(reader, file)?;
    }
    servers::read_file(reader, &reader.place(FileKind::Servers, ".mcp.json"))?;
    parents(reader)?;
    nested_skills(reader)
}

/// Agents and skills count up to the top of the repository, or else up to the home, and servers all the way.
fn parents(reader: &mut Reader) -> Result<()> {
    let project = PathBuf::from(reader.copy.paths.project());
    let home = reader.copy.paths.home();
    let repository = reader.copy.repository.as_ref();
    let tops = repository.map(|repo| (repo.root.clone(), repo.trusted_folder().to_owned()));
    for parent in project.ancestors().skip(1) {
        let counts = match &tops {
            Some((root, _)) => parent.starts_with(root),
            None => !Path::new(&home).starts_with(parent),
        };
        if counts {
            let folder = format!("{}/{FOLDER}", parent.display());
            definitions::read(reader, &folder, Some(FileKind::Inherited))?;
        }
        let servers = format!("{}/.mcp.json", parent.display());
        servers::read_file(reader, &reader.place(FileKind::Inherited, &servers))?;
    }
    let Some((root, main)) = tops.filter(|(_, main)| *main != project) else {
        return Ok(());
    };
    let shared = format!("{}/{FOLDER}", main.display());
    if main != root && !Path::new(&shared).is_symlink() {
        reader.copy.admit(&shared);
        // A worktree that lacks one of these folders gets the main checkout's.
        for (name, kind) in [
            ("agents", FileKind::Agents),
            ("skills", FileKind::Skills),
            ("commands", FileKind::Commands),
        ] {
            if !root.join(FOLDER).join(name).exists() {
                let top = format!("{shared}/{name}");
                definitions::read_kind(reader, &top, kind, FileKind::Inherited)?;
            }
        }
    }
    let local = format!("{shared}/settings.local.json");
    let local = reader.place(FileKind::Inherited, &local);
    settings::read_file(reader, &local, "localSettings")
}

/// Reads the skills in subfolders. The CLI loads one once an agent has read a file near it, unless git ignores it.
fn nested_skills(reader: &mut Reader) -> Result<()> {
    let project = reader.copy.paths.absolute("");
    let folders = reader.copy.tree.folders.iter();
    let folders = folders.filter_map(|folder| folder.strip_prefix(&project));
    let has_skills = |folder: &&str| {
        let skills = format!("{folder}/{FOLDER}/skills");
        Path::new(folder).iter().all(|part| part != FOLDER) && reader.copy.real(&skills).exists()
    };
    let entries = reader.snapshot.inventory.iter();
    let outer = Vec::from_iter(entries.filter_map(|entry| entry.owner.clone()));
    for folder in Vec::from_iter(folders.filter(has_skills).map(String::from)) {
        let known = reader.snapshot.skills.len();
        let top = format!("{project}{folder}/{FOLDER}/skills");
        definitions::read_kind(reader, &top, FileKind::Skills, FileKind::NestedSkills)?;
        for skill in &mut reader.snapshot.skills[known..] {
            skill.folder = Some(format!("{project}{folder}"));
            if skill.worker.is_some() && skill.call.is_ok() {
                let why = "it is in a subfolder and runs in a worker of its own, and mustfail cannot try both at once";
                skill.call = Err(why);
                let name = format!("skill {}", skill.name);
                reader.copy.gap(&name, why.into(), false);
            } else if outer.contains(&format!("/{}", skill.name)) && skill.call.is_ok() {
                skill.call = Ok(definitions::call_to(&format!("{folder}:{}", skill.name)));
            }
        }
    }
    Ok(())
}

/// A folder from `--add-dir`.
pub fn extra(reader: &mut Reader, path: &str) -> Result<()> {
    let folder = format!("{path}/{FOLDER}");
    reader.copy.admit(path);
    definitions::read(reader, &folder, Some(FileKind::Inherited))?;
    for file in ["settings.json", "settings.local.json"] {
        let place = reader.place(FileKind::Inherited, &format!("{folder}/{file}"));
        let Some(Ok(document)) = reader.json(&place, false)? else {
            continue;
        };
        for key in ["extraKnownMarketplaces", "enabledPlugins"] {
            settings::plugins(reader, &place, key, &document.root().get(key));
        }
    }
    Ok(())
}

/// `real` is the file of settings, or a copy of the whole folder that the CLI looks in.
pub fn managed(reader: &mut Reader, real: &Path, system: System) -> Result<()> {
    let (top, usual) = (managed_folder(system), "managed-settings.json");
    reader.copy.place_managed(real, top, usual);
    let mut files = vec![format!("{top}/{usual}")];
    if real.is_dir() {
        let more = format!("{top}/managed-settings.d");
        if reader.copy.reaches(&more, true) {
            let paths = reader.copy.walk(&more, 1)?.into_iter();
            files.extend(paths.filter(|path| path.ends_with(".json")));
        }
        let place = reader.place(FileKind::Managed, &format!("{top}/managed-mcp.json"));
        servers::read_file(reader, &place)?;
        folder(reader, &format!("{top}/{FOLDER}"), Some(FileKind::Managed))?;
    }
    for file in files {
        let place = reader.place(FileKind::Managed, &file);
        settings::read_file(reader, &place, "policySettings")?;
    }
    Ok(())
}

/// A `.claude` folder, apart from its settings.
fn folder(reader: &mut Reader, folder: &str, kind: Option<FileKind>) -> Result<()> {
    definitions::read(reader, folder, kind)?;
    plugins::among_skills(reader, folder)?;
    let hooks = format!("{folder}/hooks");
    if reader.copy.reaches(&hooks, false) {
        for path in reader.copy.walk(&hooks, 8)? {
            if scripts::is_small(&path, &reader.copy) && reader.copy.may_copy(&path) {
                reader.copy.file(&path)?;
            }
        }
    }
    prose(reader, &format!("{folder}/CLAUDE.md"))
}

/// Copies a file of instructions. A scripted model does not read it, so one that cannot be copied is no gap.
fn prose(reader: &mut Reader, path: &str) -> Result<()> {
    if reader.copy.may_copy(path) {
        reader.copy.file(path)?;
    }
    Ok(())
}
