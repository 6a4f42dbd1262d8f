//! The user's launch flags, as they stand in a cron line.

use super::keys::role_of_mode;
use super::reader::Reader;
use super::{definitions, plugins, scopes, servers, settings};
use crate::basics::Result;
use crate::config::flags::{FILE, grouped, place, without};
use crate::config::{Decision, Document, EntryRole, FileKind, Place, Rule};
use crate::files::PlannedFile;
use crate::platform::common::rules::listed;

/// The user's flags, less the program, the prompt, and the flags about streams, which mustfail sets itself.
pub fn own(flags: &[String]) -> Vec<String> {
    const WITH_VALUE: [&str; 5] = [
        "-p",
        "--print",
        "--output-format",
        "--input-format",
        "--permission-prompt-tool",
    ];
    without(flags, &WITH_VALUE, &["--verbose"])
}

/// Reads what the flags declare and the files that they name, and gives the jail its own flags.
pub fn read(reader: &mut Reader) -> Result<()> {
    for (flag, mut values) in grouped(&reader.snapshot.flags) {
        if flag == "--plugin-dir" && values.iter().all(|path| reader.copy.real(path).is_dir()) {
            for folder in values {
                plugins::load(reader, &reader.copy.real(&folder))?;
            }
            continue;
        }

        if values.is_empty() {
            let role = if flag == "--dangerously-skip-permissions" {
                EntryRole::Grant
            } else {
                EntryRole::Other
            };
            reader.add_switch(role, &flag);
        }
        for value in &mut values {
            read_one(reader, &flag, value)?;
        }
        reader.snapshot.launch_flags.push(flag);
        reader.snapshot.launch_flags.extend(values);
    }
    Ok(())
}

fn read_one(reader: &mut Reader, flag: &str, value: &mut String) -> Result<()> {
    let mut role = EntryRole::Other;
    match flag {
        "--disallowedTools" | "--disallowed-tools" | "--allowedTools" | "--allowed-tools" => {
            let (decision, key) = match flag.starts_with("--dis") {
                true => (Decision::Deny, "--disallowedTools"),
                false => (Decision::Allow, "--allowedTools"),
            };
            for text in listed(value) {
                let rule = reader.rule(&place(), decision.role(), key, text, None);
                reader.snapshot.rules.add(decision, rule);
            }
            return Ok(());
        }
        "--tools" => {
            let shown = "a list".into();
            reader.add_as(&place(), EntryRole::Guard, flag, &true.into(), shown, None);
            listed(value)
                .for_each(|tool| drop(reader.rule(&place(), EntryRole::Grant, flag, tool, None)));
            return Ok(());
        }
        "--settings" | "--mcp-config" | "--agents" => return json(reader, flag, value),
        "--model"
        | "--fallback-model"
        | "--max-turns"
        | "--effort"
        | "--system-prompt"
        | "--append-system-prompt" => {
            return Ok(());
        }
        "--add-dir" => {
            let entry = reader.add_text(&place(), EntryRole::Grant, flag, value, None);
            let rule = reader.rule_file(&place()).folder(value);
            reader.snapshot.rules.allow.push(Rule { entry, ..rule });
            return scopes::extra(reader, value);
        }
        "--permission-mode" => role = role_of_mode(value),
        "--plugin-dir" | "--plugin-url" => {
            let detail = "it is no folder here; unpack it, and name the folder with --plugin";
            let name = format!("plugin {value}");
            reader.copy.gap(&name, detail.into(), false);
        }
        _ if flag.ends_with("-file") => drop(reader.copy.file(value)?),
        _ => {}
    }
    reader.add_text(&place(), role, flag, value, None);
    Ok(())
}

/// Reads a flag whose value is a file of JSON, or the JSON itself.
fn json(reader: &mut Reader, flag: &str, value: &mut String) -> Result<()> {
    let mut place = place();
    let inline = Document::json(value);
    if inline.is_err() {
        reader.copy.admit(value);
        place = reader.place(FileKind::Settings, value);
    } else if flag == "--mcp-config" {
        // In a file, a stand-in can take a server's place.
        let (outside, count) = (reader.copy.paths.outside(), reader.snapshot.servers.len());
        place.path = format!("{outside}/servers-{count}.json");
        let file = PlannedFile::text(&std::mem::replace(value, place.path.clone()));
        reader.copy.layout.files.insert(place.path.clone(), file);
    }
    let document = match (inline, flag) {
        (Ok(document), _) => document,
        (_, "--settings") => return settings::read_file(reader, &place, "flagSettings"),
        _ => reader
            .json(&place, false)?
            .and_then(std::result::Result::ok)
            .unwrap_or_default(),
    };
    match flag {
        "--settings" => settings::read(reader, &place, "flagSettings", "", &document.root()),
        "--mcp-config" => servers::read(reader, &place, &document.root().get("mcpServers")),
        _ => document.root().fields().try_for_each(|(name, keys)| {
            let place = Place {
                owner: Some(name.into()),
                identity: format!("{FILE}:{name}"),
                ..place.clone()
            };
            definitions::agent_keys(reader, &place, &keys)
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_cron_line_comes_down_to_its_restrictions() {
        let line =
            "claude -p 'tidy up' --output-format=json --verbose --tools Read --print --max-turns 3";
        assert_eq!(
            own(&shlex::split(line).unwrap()),
            ["--tools", "Read", "--max-turns", "3"]
        );
        assert_eq!(
            listed("Read, Bash(a b,c) Edit").collect::<Vec<_>>(),
            ["Read", "Bash(a b,c)", "Edit"]
        );
    }
}
