//! Plugins and custom tools: code that the CLI loads. A plugin can refuse or approve any call.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::basics::{Result, shell};
use crate::config::{EntryRole, FileKind, Node, Place, Plugin, Reader, needs};
use crate::files::PlannedFile;

pub fn read_folder(reader: &mut Reader, top: &str) -> Result<()> {
    for (folder, role) in [
        ("plugin", EntryRole::GuardWithCode),
        ("plugins", EntryRole::GuardWithCode),
        ("tool", EntryRole::Grant),
        ("tools", EntryRole::Grant),
    ] {
        for ending in [".js", ".ts"] {
            for path in reader.files(&format!("{top}/{folder}"), ending, 1)? {
                read_code(reader, &path, role)?;
            }
        }
    }
    Ok(())
}

/// An item of `plugin`: a package or a file, perhaps with its options.
pub fn read_listed(reader: &mut Reader, place: &Place, item: &Node) -> Result<()> {
    reader.add(place, EntryRole::GuardWithCode, "plugin", item);
    let name = item
        .texts()
        .first()
        .copied()
        .unwrap_or_default()
        .trim_start_matches("file://");
    if !name.starts_with(['.', '/']) {
        reader.lacks_plugin(name);
        return Ok(());
    }
    for path in reader.files(&place.beside(name), "", 4)? {
        read_code(reader, &path, EntryRole::GuardWithCode)?;
    }
    Ok(())
}

fn read_code(reader: &mut Reader, path: &str, role: EntryRole) -> Result<()> {
    let Some(code) = reader.whole(FileKind::Plugins, path, role)? else {
        return Ok(());
    };
    let place = reader.place(FileKind::Plugins, path);
    let line = shell::join(["bun", path]);
    let hidden_needs = reader.follow_and(&place, role, &line, |_, found, copy| {
        needs::hidden(&format!("{code}\n{}", found.code), &[], copy)
    })?;
    if role != EntryRole::Grant {
        let file = place.file.clone();
        reader.snapshot.plugins.push(Plugin { file, hidden_needs });
    }
    let package = needed_package(&code);
    if role == EntryRole::Grant {
        let caveat = format!(
            "the tool in {} was not tried: it is the project's own code",
            place.file
        );
        reader.snapshot.caveats.always.push(caveat);
        // A tool that cannot be loaded would stop each request.
        if package.is_some() {
            reader
                .copy
                .layout
                .files
                .insert(place.path, PlannedFile::text(""));
        }
    } else if let Some(package) = package.filter(|_| !has_packages(reader, path)) {
        let detail = format!(
            "it imports the package `{package}`; install that, and bring in its node_modules with --mount"
        );
        reader
            .copy
            .gap(&format!("the plugin {}", place.file), detail, false);
    }
    Ok(())
}

fn has_packages(reader: &Reader, path: &str) -> bool {
    let mut mounts = reader
        .sources
        .mounts
        .iter()
        .filter(|mount| mount.ends_with("node_modules"));
    mounts.any(|mount| {
        mount
            .parent()
            .is_some_and(|folder| Path::new(path).starts_with(folder))
    })
}

/// The first package that the code imports for more than its types, and that the runtime lacks.
fn needed_package(code: &str) -> Option<&str> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^\s*import\s+(type\s)?(?:[^'";]*?from\s*)?['"]([^'"./][^'"]*)['"]"#)
            .expect("a fixed pattern")
    });
    const BUILT_IN: &str = "assert buffer bun child_process crypto events fs http https net os path process readline stream url util";
    let names = IMPORT
        .captures_iter(code)
        .filter(|found| found.get(1).is_none());
    names
        .filter_map(|found| Some(found.get(2)?.as_str()))
        .find(|name| {
            !name.contains(':')
                && !BUILT_IN
                    .split(' ')
                    .any(|own| name.split('/').next() == Some(own))
        })
}
