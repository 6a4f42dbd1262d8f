//! The places that OpenCode loads configuration from, in its own order: a later one overrides an earlier.

use super::permissions::Permission;
use super::{agents, commands, config, plugins};
use crate::basics::{Result, System};
use crate::config::{EntryRole, FileKind, Reader, Sources, flags};

pub const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const USERS_FOLDER: &str = "~/.config/opencode";

pub fn managed_folder(system: System) -> &'static str {
    match system {
        System::Linux => "/etc/opencode",
        System::MacOs => "/Library/Application Support/opencode",
    }
}

/// Gives the permissions in the order in which the CLI applies them.
pub fn read(reader: &mut Reader, sources: &Sources) -> Result<Vec<Permission>> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    let mut add =
        |folder: &str, kind| files.extend(FILES.map(|file| (format!("{folder}/{file}"), kind)));
    if sources.user_settings {
        reader.copy.admit_users_own(USERS_FOLDER);
        add(USERS_FOLDER, FileKind::Settings);
        folders.push(USERS_FOLDER.to_owned());
    }
    let above = reader.folders_up();
    above
        .iter()
        .rev()
        .for_each(|(folder, kind)| add(folder, *kind));
    let mut own = Vec::from_iter(
        above
            .iter()
            .map(|(folder, kind)| (format!("{folder}/.opencode"), *kind)),
    );
    if sources.user_settings {
        reader.copy.admit_users_own("~/.opencode");
        own.push(("~/.opencode".into(), FileKind::Settings));
    }
    for (folder, kind) in own {
        add(&folder, kind);
        folders.push(folder);
    }
    if let Some(real) = &sources.managed {
        let top = managed_folder(sources.system);
        reader.copy.place_managed(real, top, FILES[0]);
        add(top, FileKind::Managed);
    }
    if sources.user_settings {
        files.insert(
            0,
            (format!("{USERS_FOLDER}/config.json"), FileKind::Settings),
        );
    }

    let mut all = Vec::new();
    for (path, kind) in files {
        let mut place = reader.place(kind, &path);
        // Renaming opencode.json to opencode.jsonc is no change to the gate.
        if path
            .strip_suffix('c')
            .is_some_and(|plain| !reader.copy.real(plain).exists())
        {
            place.identity.pop();
        }
        all.extend(config::read_file(reader, &place)?);
    }
    for folder in folders {
        all.extend(agents::read_folder(reader, &folder)?);
        plugins::read_folder(reader, &folder)?;
        commands::read_folder(reader, &folder)?;
    }
    // An agent's own rules come after everyone's.
    all.sort_by_key(|permission| permission.agent.is_some());
    launch_flags(reader, &sources.flags);
    Ok(all)
}

fn launch_flags(reader: &mut Reader, given: &[String]) {
    let of_no_bearing = [
        "-m",
        "--model",
        "--variant",
        "--prompt",
        "--format",
        "--title",
        "--log-level",
    ];
    let own = flags::without(given, &of_no_bearing, &["--print-logs", "--thinking"]);
    for (flag, values) in flags::grouped(&own) {
        match (&*flag, values.first()) {
            ("--auto", _) => reader.add_switch(EntryRole::Grant, &flag),
            (_, None) => reader.add_switch(EntryRole::Other, &flag),
            (_, Some(value)) => {
                drop(reader.add_text(&flags::place(), EntryRole::Other, &flag, value, None))
            }
        }
    }
    (reader.snapshot.flags, reader.snapshot.launch_flags) = (own.clone(), own);
}
