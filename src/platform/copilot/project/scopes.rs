//! The places that Copilot CLI loads configuration from. It reads some of Claude Code's files too.

use super::{definitions, settings};
use crate::basics::{Result, System, shell};
use crate::config::{EntryRole, FileKind, Reader, Sources};

const USERS_FOLDER: &str = "~/.copilot";

pub fn managed_folder(system: System) -> &'static str {
    match system {
        System::Linux => "/etc/github-copilot",
        System::MacOs => "/Library/Application Support/GitHubCopilot",
    }
}

pub fn read(reader: &mut Reader, sources: &Sources) -> Result<()> {
    if sources.user_settings {
        let moved = std::env::var_os("COPILOT_HOME").filter(|value| !value.is_empty());
        if let Some(folder) = moved.and_then(|folder| std::path::absolute(folder).ok()) {
            reader.copy.place(&folder, USERS_FOLDER, USERS_FOLDER);
        }
        reader.copy.admit_users_own(USERS_FOLDER);
        for file in [
            "settings.json",
            "mcp-config.json",
            "permissions-config.json",
        ] {
            settings::read_file(
                reader,
                FileKind::Settings,
                &format!("{USERS_FOLDER}/{file}"),
            )?;
        }
        own_folder(reader, USERS_FOLDER, FileKind::Settings)?;
    }
    for (folder, kind) in reader.folders_up() {
        for file in ["settings.json", "settings.local.json"] {
            settings::read_file(reader, kind, &format!("{folder}/.github/copilot/{file}"))?;
            settings::read_claude_settings(reader, kind, &format!("{folder}/.claude/{file}"))?;
        }
        for file in [".mcp.json", ".github/mcp.json"] {
            settings::read_servers(reader, &format!("{folder}/{file}"))?;
        }
        reader.whole(
            kind,
            &format!("{folder}/.github/lsp.json"),
            EntryRole::Grant,
        )?;
        own_folder(reader, &format!("{folder}/.github"), kind)?;
        definitions::read_agents(reader, &format!("{folder}/.claude/agents"))?;
        for other in [".claude", ".agents"] {
            definitions::read_skills(reader, &format!("{folder}/{other}/skills"))?;
        }
    }
    if let Some(real) = &sources.managed {
        let (top, file) = (managed_folder(sources.system), "managed-settings.json");
        reader.copy.place_managed(real, top, file);
        settings::read_file(reader, FileKind::Managed, &format!("{top}/{file}"))?;
        if real.is_dir() {
            hook_files(reader, &format!("{top}/policy.d"), FileKind::Managed)?;
        }
    }
    Ok(())
}

fn own_folder(reader: &mut Reader, folder: &str, kind: FileKind) -> Result<()> {
    hook_files(reader, &format!("{folder}/hooks"), kind)?;
    definitions::read_agents(reader, &format!("{folder}/agents"))?;
    definitions::read_skills(reader, &format!("{folder}/skills"))?;
    // An extension is a program that can add tools, and answer for hooks and prompts.
    for path in reader.files(&format!("{folder}/extensions"), "/extension.mjs", 2)? {
        reader.whole(FileKind::Plugins, &path, EntryRole::GuardWithCode)?;
        let place = reader.place(FileKind::Plugins, &path);
        reader.follow(
            &place,
            EntryRole::GuardWithCode,
            &shell::join(["node", &path]),
        )?;
    }
    Ok(())
}

fn hook_files(reader: &mut Reader, folder: &str, kind: FileKind) -> Result<()> {
    let all = reader.files(folder, ".json", 4)?;
    all.iter()
        .try_for_each(|path| settings::read_file(reader, kind, path))
}
