//! The user's launch flags.

use serde_json::Value;

use super::{rules, settings};
use crate::basics::Result;
use crate::config::{Decision, Document, EntryRole, Reader, flags, key_table};
use crate::platform::common::rules::listed;

/// The flags with which every call of a tool is approved.
pub const FOR_ALL_TOOLS: [&str; 3] = ["--allow-all", "--allow-all-tools", "--yolo"];

/// The flags whose values are lists.
const LISTS: [&str; 6] = [
    "--allow-tool",
    "--allow-url",
    "--available-tools",
    "--deny-tool",
    "--deny-url",
    "--excluded-tools",
];

/// The flags, each with one value at most. An item of a list gets a flag of its own.
pub fn pairs(words: &[String]) -> Vec<(String, Option<String>)> {
    let each = |(flag, values): (String, Vec<String>)| match LISTS.contains(&&*flag)
        && !values.is_empty()
    {
        true => values
            .iter()
            .flat_map(|list| listed(list))
            .map(|item| (flag.clone(), Some(item.into())))
            .collect(),
        false => vec![(flag, values.into_iter().next())],
    };
    flags::grouped(words).into_iter().flat_map(each).collect()
}

/// The rule that a flag gives, if it gives one.
pub fn rule(flag: &str, value: &str) -> Option<(Decision, String)> {
    let decision = if flag.starts_with("--deny") {
        Decision::Deny
    } else {
        Decision::Allow
    };
    match flag {
        "--allow-tool" | "--deny-tool" => Some((decision, value.into())),
        "--allow-url" | "--deny-url" => Some((decision, format!("url({value})"))),
        _ => None,
    }
}

pub fn read(reader: &mut Reader, given: &[String]) -> Result<()> {
    let of_no_bearing = [
        "-p",
        "--prompt",
        "-i",
        "--interactive",
        "--model",
        "--reasoning-effort",
        "--output-format",
        "--log-level",
        "--log-dir",
        "--stream",
    ];
    let own = flags::without(
        given,
        &of_no_bearing,
        &[
            "-s",
            "--silent",
            "--no-color",
            "--no-auto-update",
            "--banner",
        ],
    );
    let place = flags::place();
    for (flag, value) in pairs(&own) {
        let Some(value) = value else {
            let role = match &*flag {
                _ if flag.starts_with("--allow-all") || flag == "--yolo" => EntryRole::Grant,
                "--disallow-temp-dir" | "--disable-builtin-mcps" | "--no-ask-user" => {
                    EntryRole::Guard
                }
                _ => EntryRole::Other,
            };
            reader.add_switch(role, &flag);
            continue;
        };
        if let Some((decision, text)) = rule(&flag, &value) {
            rules::declare(reader, &place, decision, &text, None, None);
            continue;
        }
        let document = Document::of(Value::from(&*value));
        match (&*flag, value.strip_prefix('@')) {
            ("--add-dir", _) => key_table::grant_folder(reader, &place, &flag, &document.root()),
            ("--excluded-tools" | "--disable-mcp-server", _) => {
                drop(reader.add(&place, EntryRole::Guard, &flag, &document.root()))
            }
            ("--additional-mcp-config", Some(path)) => {
                reader.copy.admit(path);
                settings::read_servers(reader, path)?;
            }
            ("--additional-mcp-config", None) => {
                reader.add_hidden(&place, &flag, &document.root());
                let detail = "no stand-in can take the place of its servers; put them in a file, and give that after `@`";
                reader.copy.gap(&flag, detail.into(), false);
            }
            _ => drop(reader.add(&place, EntryRole::Other, &flag, &document.root())),
        }
        if flag == "--plugin-dir" {
            reader.lacks_plugin(&value);
        }
    }
    (reader.snapshot.flags, reader.snapshot.launch_flags) = (own.clone(), own);
    Ok(())
}
