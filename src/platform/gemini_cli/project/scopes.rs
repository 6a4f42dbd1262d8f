//! The places that Gemini CLI loads configuration from: the user's, the project's, the system's, and launch flags.

use std::path::Path;

use serde_json::Value;

use super::{agents, ignores, policies, settings};
use crate::basics::{Result, System};
use crate::config::{Document, EntryRole, FileKind, Reader, Sources, flags, key_table};

const EXTENSIONS: &str = "~/.gemini/extensions";

pub fn read(reader: &mut Reader, sources: &Sources) -> Result<()> {
    if sources.user_settings {
        reader.copy.admit_users_own("~/.gemini");
        scope(reader, "~/.gemini")?;
        reader.whole(
            FileKind::Settings,
            &format!("{EXTENSIONS}/extension-enablement.json"),
            EntryRole::Other,
        )?;
    }
    scope(reader, ".gemini")?;
    // Early baselines have only the hash of `.geminiignore`.
    reader.whole(FileKind::Settings, ".geminiignore", EntryRole::Other)?;
    ignores::read(reader, &reader.copy.paths.absolute(".geminiignore"))?;
    if !reader.copy.layout.files.is_empty() {
        ignores::read_gitignores(reader)?;
    }
    // `.env` can set variables that move the system's settings, and it holds keys, so it is named and never copied.
    reader.copy.reaches(".gemini/.env", false);
    launch_flags(reader, &sources.flags)?;
    if let Some(path) = &sources.managed {
        managed(reader, path, managed_folder(sources.system))?;
    }
    for real in &sources.plugins {
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        let root = format!("{EXTENSIONS}/{name}");
        let shown = format!("(extension {name})");
        reader.copy.place_plugin(real, &root, shown);
        extension(reader, &reader.copy.paths.resolved(&root))?;
    }
    Ok(())
}

fn scope(reader: &mut Reader, folder: &str) -> Result<()> {
    let place = reader.place(FileKind::Settings, &format!("{folder}/settings.json"));
    settings::read_file(reader, &place)?;
    policies::read(reader, &format!("{folder}/policies"), FileKind::Settings)?;
    agents::read(reader, &format!("{folder}/agents"))?;
    for path in reader.files(&format!("{folder}/extensions"), "/gemini-extension.json", 2)? {
        match path.strip_suffix("/gemini-extension.json") {
            Some(root) => extension(reader, root)?,
            None => drop(reader.copy.reaches(&path, false)),
        }
    }
    Ok(())
}

fn extension(reader: &mut Reader, root: &str) -> Result<()> {
    reader.plugin = Some((String::new(), root.into()));
    for file in ["gemini-extension.json", "hooks/hooks.json"] {
        let place = reader.place(FileKind::Plugins, &format!("{root}/{file}"));
        settings::read_file(reader, &place)?;
    }
    policies::read(reader, &format!("{root}/policies"), FileKind::Plugins)?;
    agents::read(reader, &format!("{root}/agents"))?;
    reader.plugin = None;
    Ok(())
}

pub fn managed_folder(system: System) -> &'static str {
    match system {
        System::Linux => "/etc/gemini-cli",
        System::MacOs => "/Library/Application Support/GeminiCli",
    }
}

/// A lone file is a policy if it is TOML, and otherwise the system's settings.
fn managed(reader: &mut Reader, real: &Path, top: &str) -> Result<()> {
    let is_policy = real.extension().is_some_and(|ending| ending == "toml");
    let lone = if is_policy {
        "policies/managed.toml"
    } else {
        "settings.json"
    };
    reader.copy.place_managed(real, top, lone);
    let parts = match real.is_dir() {
        true => &["settings.json", "system-defaults.json", "policies"][..],
        false => &[lone],
    };
    for path in parts.iter().map(|part| format!("{top}/{part}")) {
        match path.ends_with(".json") {
            true => settings::read_file(reader, &reader.place(FileKind::Managed, &path))?,
            false => policies::read(reader, &path, FileKind::Managed)?,
        }
    }
    Ok(())
}

fn launch_flags(reader: &mut Reader, given: &[String]) -> Result<()> {
    let about_streams = [
        "-p",
        "--prompt",
        "-i",
        "--prompt-interactive",
        "-o",
        "--output-format",
    ];
    let own = flags::without(given, &about_streams, &[]);
    let (place, mut allowed) = (flags::place(), Vec::new());
    for (flag, values) in flags::grouped(&own) {
        if values.is_empty() {
            reader.add_switch(EntryRole::Other, &flag);
        }
        let list = Document::of(Value::from_iter(
            values.iter().flat_map(|list| list.split(',')),
        ));
        for item in list.root().items() {
            match &*flag {
                "-m" | "--model" => {}
                "--allowed-tools" => allowed.push(item.value.clone()),
                "--include-directories" => key_table::grant_folder(reader, &place, &flag, &item),
                _ => drop(reader.add(&place, EntryRole::Other, &flag, &item)),
            }
            if flag.ends_with("-policy") {
                reader.copy.admit(item.text());
                policies::read(reader, item.text(), FileKind::Settings)?;
            }
        }
    }
    // However often `--allowed-tools` is given, it is one list.
    let allowed = Document::of(allowed.into());
    settings::read_rules(reader, &place, "tools.allowed", &allowed.root());
    (reader.snapshot.flags, reader.snapshot.launch_flags) = (own.clone(), own);
    Ok(())
}
