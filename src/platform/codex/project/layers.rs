//! The folders that Codex loads configuration from.

use std::path::Path;

use super::{config, rules};
use crate::basics::Result;
use crate::config::{FileKind, Reader, Sources};

const MANAGED: &str = "/etc/codex";
const MANAGED_FILES: [&str; 3] = ["requirements.toml", "managed_config.toml", "config.toml"];

pub fn read(reader: &mut Reader, sources: &Sources) -> Result<()> {
    if sources.user_settings {
        let moved = std::env::var_os("CODEX_HOME").filter(|value| !value.is_empty());
        if let Some(folder) = moved.and_then(|folder| std::path::absolute(folder).ok()) {
            reader.copy.place(&folder, "~/.codex", "~/.codex");
        }
        reader.copy.admit_users_own("~/.codex");
        layer(reader, "~/.codex", FileKind::Settings)?;
        let profiles = reader.files("~/.codex", "", 1)?.into_iter();
        for path in profiles.filter(|path| path.ends_with(".config.toml")) {
            config::read_file(reader, &reader.place(FileKind::Settings, &path))?;
        }
    }
    for (folder, kind) in reader.folders_up() {
        layer(reader, &format!("{folder}/.codex"), kind)?;
    }
    let given = sources.managed.as_ref();
    given.map_or(Ok(()), |path| managed(reader, path))
}

fn layer(reader: &mut Reader, folder: &str, kind: FileKind) -> Result<()> {
    let place = reader.place(kind, &format!("{folder}/config.toml"));
    config::read_file(reader, &place)?;
    config::read_hooks(reader, &reader.place(kind, &format!("{folder}/hooks.json")))?;
    for path in reader.files(&format!("{folder}/rules"), ".rules", 1)? {
        rules::read_file(reader, &reader.place(kind, &path))?;
    }
    for path in reader.files(&format!("{folder}/agents"), ".toml", 8)? {
        config::read_agent(reader, &path, None)?;
    }
    Ok(())
}

/// Reads the managed folder, or one file of it. A file with an unknown name is taken for the requirements.
fn managed(reader: &mut Reader, real: &Path) -> Result<()> {
    let own = MANAGED_FILES.into_iter().find(|file| real.ends_with(file));
    let lone = [own.unwrap_or(MANAGED_FILES[0])];
    reader.copy.place_managed(real, MANAGED, lone[0]);
    for file in if real.is_dir() {
        &MANAGED_FILES[..2]
    } else {
        &lone
    } {
        let place = reader.place(FileKind::Managed, &format!("{MANAGED}/{file}"));
        config::read_file(reader, &place)?;
    }
    if !real.is_dir() {
        return Ok(());
    }
    layer(reader, MANAGED, FileKind::Managed)
}
