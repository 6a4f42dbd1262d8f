//! The files of patterns by which the read tool refuses a file.

use crate::basics::Result;
use crate::config::{EntryRole, FileKind, Place, Reader};

/// Reads each `.gitignore`. Outside git, the CLI passes over them.
pub fn read_gitignores(reader: &mut Reader) -> Result<()> {
    let mut entries = reader.snapshot.inventory.iter();
    let is_off =
        entries.any(|entry| entry.key.ends_with(".respectGitIgnore") && entry.value == "false");
    if is_off || reader.copy.repository.is_none() {
        return Ok(());
    }
    let files = reader.copy.tree.files.keys();
    let files = Vec::from_iter(files.filter(|path| path.ends_with("/.gitignore")).cloned());
    files.iter().try_for_each(|path| read(reader, path))
}

/// Each pattern is a guard, and one that takes another back is a grant.
pub fn read(reader: &mut Reader, path: &str) -> Result<()> {
    let Some(text) = reader.copy.configuration(path, false)? else {
        return Ok(());
    };
    let place = Place {
        kind: FileKind::Ignores,
        ..reader.place(FileKind::Ignores, path)
    };
    reader.snapshot.parsed.insert(place.path.clone());
    let mut taken_back = Vec::new();
    for (line, pattern) in (1..).zip(text.lines().map(str::trim_end)) {
        let mut add =
            |role, value: String| reader.add_text(&place, role, "pattern", &value, Some(line));
        if let Some(rest) = pattern.strip_prefix('!') {
            add(EntryRole::Grant, pattern.into());
            taken_back.push(rest);
        } else if !pattern.is_empty() && !pattern.starts_with('#') {
            add(EntryRole::Guard, pattern.into());
            // The last pattern that fits decides, and any two may fit one file, so the order is a guard too.
            for earlier in &taken_back {
                add(EntryRole::Guard, format!("{pattern}, after !{earlier}"));
            }
        }
    }
    Ok(())
}
