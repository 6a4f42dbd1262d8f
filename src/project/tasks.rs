//! The scripts of a project's `package.json` files, and the targets of its Makefile.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;

use crate::basics::{Error, Result, text};
use crate::files::{JailPaths, Tree};
use crate::programs::Operand;

/// In bytes, for each file of tasks.
const SIZE_LIMIT: u64 = 16 << 20;

/// Commands that a runner runs by a name.
pub struct Task {
    /// `PackageScript` or `MakeTarget`.
    pub kind: Operand,
    /// The folder of its file, within the project. Empty for the top.
    pub folder: String,
    pub name: String,
    /// Its commands, one line for each, with those that run the tasks which come with it.
    pub text: String,
}

#[derive(Deserialize)]
struct Package {
    scripts: BTreeMap<String, serde_json::Value>,
}

pub fn read(tree: &Tree, paths: &JailPaths) -> Result<Vec<Task>> {
    let project = paths.project();
    let kind_of = |path: &Path| match path.file_name()?.to_str()? {
        "package.json" => Some(Operand::PackageScript),
        "Makefile" | "makefile" | "GNUmakefile" => Some(Operand::MakeTarget),
        _ => None,
    };
    let files = tree
        .files
        .keys()
        .chain(tree.links.keys())
        .map(Path::new)
        .filter_map(|path| {
            let folder = path.parent()?.strip_prefix(&project).ok()?;
            Some((path, kind_of(path)?, folder))
        });
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|(.., folder)| folder.iter().count());
    let mut all = Vec::new();
    for (path, kind, folder) in files {
        let Some(file) = path.metadata().ok().filter(Metadata::is_file) else {
            continue;
        };
        if file.len() > SIZE_LIMIT {
            return Err(Error::input(format!(
                "{} is larger than the limit of {} MiB",
                path.display(),
                SIZE_LIMIT >> 20
            ))
            .help("its tasks may be routes; if it is generated, have git ignore it"));
        }
        // A file that cannot be read has no tasks for its runner either.
        let bytes = std::fs::read(path).unwrap_or_default();
        let source = text::decoded(&bytes);
        let tasks = match kind {
            Operand::PackageScript => scripts(&source),
            _ => targets(&source),
        };
        let folder = folder.display().to_string();
        all.extend(tasks.into_iter().map(|(name, text)| Task {
            kind,
            folder: folder.clone(),
            name,
            text,
        }));
    }
    Ok(all)
}

fn scripts(source: &str) -> BTreeMap<String, String> {
    let all =
        serde_json::from_str(source).map_or(BTreeMap::new(), |package: Package| package.scripts);
    let with_its_own = |name: &String| {
        let parts = ["pre", "", "post"].map(|start| all.get(&format!("{start}{name}"))?.as_str());
        (
            name.clone(),
            Vec::from_iter(parts.into_iter().flatten()).join("\n"),
        )
    };
    all.keys().map(with_its_own).collect()
}

/// Only plain rules and plain variables are read.
fn targets(source: &str) -> BTreeMap<String, String> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"^(?:export\s+)?(\w+)\s*[:?]*=\s*([^#]*)",
            r"^(\w[\w./ -]*?) *::?([^=;#]*)(?:;(.*))?(?:#.*)?$",
            r"\$[({](\w+)[)}]",
        ]
        .map(|pattern| Regex::new(pattern).expect("a fixed pattern"))
    });
    let [variable, rule, reference] = &*PATTERNS;
    let source = source.replace("\r\n", "\n").replace("\\\n", " ");
    let values = source.lines().filter_map(|line| variable.captures(line));
    let values = values
        .map(|found| found.extract())
        .map(|(_, [name, value])| (name, value.trim_end()));
    let values = BTreeMap::from_iter(values.chain([("MAKE", "make")]));
    let expanded = |text: &str| {
        let value = |found: &Captures| {
            values
                .get(&found[1])
                .map_or(&found[0], |value| value)
                .to_owned()
        };
        reference
            .replace_all(text, value)
            .trim()
            .trim_start_matches(['@', '-', '+'])
            .to_owned()
    };
    let (mut all, mut current) = (BTreeMap::<String, String>::new(), Vec::new());
    for line in source.lines() {
        let mut commands = Vec::from_iter(line.strip_prefix('\t').map(expanded));
        if let Some(found) = rule.captures(line) {
            current = Vec::from_iter(found[1].split_whitespace().map(String::from));
            commands.extend(
                expanded(&found[2])
                    .split_whitespace()
                    .map(|needed| format!("make {needed}")),
            );
            commands.extend(found.get(3).map(|command| expanded(command.as_str())));
        } else if line.contains(':') && !line.starts_with(['\t', '#']) {
            current.clear();
        }
        for name in &current {
            let text = all.entry(name.clone()).or_default();
            text.extend(commands.iter().map(|command| format!("{command}\n")));
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_has_its_own_commands_and_those_that_come_with_it() {
        let makefile = "TF\t:= terraform # pinned\r\n.PHONY: a\r\na b: c ## é\r\n\t@$(TF) \\\r\n apply\r\n\r\n%.o: %.c\r\n\tcc\r\nc: ; -ls\r\n";
        let both = "make c\nterraform   apply\n";
        let expected = [("a", both), ("b", both), ("c", "ls\n")];
        assert_eq!(
            targets(makefile),
            expected
                .map(|(name, text)| (name.into(), text.into()))
                .into()
        );
        assert_eq!(
            scripts(r#"{"scripts": {"a": "b", "prea": "c", "d": 1}}"#)["a"],
            "c\nb"
        );
        assert!(scripts("{").is_empty());
    }
}
