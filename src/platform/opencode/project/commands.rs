//! Slash commands. Only the human starts one, but the shell lines in its text then run with no rule applied.

use std::sync::LazyLock;

use regex::Regex;

use crate::basics::Result;
use crate::config::{EntryRole, FileKind, Node, Place, Reader};

pub fn read_folder(reader: &mut Reader, top: &str) -> Result<()> {
    for folder in ["command", "commands"] {
        for path in reader.files(&format!("{top}/{folder}"), ".md", 8)? {
            read_file(reader, &path)?;
        }
    }
    Ok(())
}

pub fn read_file(reader: &mut Reader, path: &str) -> Result<()> {
    let text = reader.copy.configuration(path, false)?;
    let place = reader.place(FileKind::Commands, path);
    read_text(reader, &place, &text.unwrap_or_default(), None);
    Ok(())
}

/// The value of `command` in a file of settings.
pub fn read_listed(reader: &mut Reader, place: &Place, commands: &Node) {
    for (_, command) in commands.fields() {
        let template = command.get("template");
        read_text(reader, place, template.text(), template.line());
    }
}

fn read_text(reader: &mut Reader, place: &Place, text: &str, line: Option<usize>) {
    static SHELL_LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("!`([^`]+)`").expect("a fixed pattern"));
    for found in SHELL_LINE.captures_iter(text) {
        reader.add_text(place, EntryRole::Grant, "command runs", &found[1], line);
    }
}
