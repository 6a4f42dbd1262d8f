//! The files that instructions bring to the model, with no call and so past ask rules, hooks and sandboxes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use ignore::gitignore::Gitignore;
use regex::Regex;

use super::{EntryRole, FileKind, Import, Node, Place, Reader};
use crate::basics::pattern::Wildcards;
use crate::basics::text;
use crate::files::tree;

/// In bytes: a CLI passes over a file of instructions that is larger than this, or cuts it short.
const FILE_LIMIT: u64 = 4 << 20;

/// Reads a key of the settings that names further files of instructions.
pub fn read_names<Own: Default>(reader: &mut Reader<Own>, place: &Place, key: &str, names: &Node) {
    for name in names.texts() {
        reader.instruction_files.push(name.into());
        let folder = reader.plugin.as_ref().map_or(".", |(_, root)| root);
        let path = reader.copy.paths.resolved(&format!("{folder}/{name}"));
        // A plain name also stands for the file of that name in the CLI's own folder.
        let is_plain =
            name.ends_with(".md") && !name.contains('/') && !tree::is_secret(Path::new(name));
        let is_ordinary =
            is_plain && (is_in_tree(reader, &path) || !reader.copy.real(&path).exists());
        add(reader, place, key, names.line(), &path, is_ordinary);
    }
}

/// Notes a file that a key of the settings brings to the model.
pub fn note_import<Own: Default>(
    reader: &mut Reader<Own>,
    place: &Place,
    key: &str,
    line: Option<usize>,
    path: &str,
) {
    let is_ordinary = is_in_tree(reader, path);
    add(reader, place, key, line, path, is_ordinary);
}

/// The imports of each file of instructions, and theirs in turn. A link is an import too.
pub fn read<Own: Default>(reader: &mut Reader<Own>) {
    let own = reader.terms.instruction_files.iter().copied();
    let names = own.chain(reader.instruction_files.iter().map(String::as_str));
    let patterns = Wildcards::new(names.map(|name| format!("*/{name}")));
    let (tree, layout) = (&reader.copy.tree, &reader.copy.layout);
    let links = tree.links.keys().chain(tree.stray_links.keys());
    let all = tree.files.keys().chain(links).chain(layout.files.keys());
    let mut waiting = BTreeSet::from_iter(all.filter(|path| patterns.fit(path)).cloned());
    let (ignores, _) = Gitignore::new(tree.root.join(".gitignore"));
    let mut done = BTreeSet::new();
    while let Some(path) = waiting.pop_first() {
        if !done.insert(path.clone()) {
            continue;
        }
        let place = reader.place(FileKind::Instructions, &path);
        let tree = &reader.copy.tree;
        let link = tree.stray_links.get(&path).or(tree.links.get(&path));
        if let Some(target) = link.cloned() {
            let is_ordinary = is_in_tree(reader, &target);
            add(reader, &place, "link", None, &target, is_ordinary);
            if !reader.copy.layout.files.contains_key(&path) {
                reader.copy.layout.symlinks.insert(path.clone(), target);
            }
        }
        let real = reader.copy.real(&path);
        let is_small = |file: fs::Metadata| file.is_file() && file.len() <= FILE_LIMIT;
        let is_read = reader.terms.has_imports
            && reader.copy.may_copy(&path)
            && real.metadata().is_ok_and(is_small);
        // A CLI reads past bytes that are not UTF-8.
        let bytes = is_read.then(|| fs::read(real).ok()).flatten();
        for (line, word) in imports(&text::decoded(&bytes.unwrap_or_default())) {
            let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
            let paths = reader.copy.paths;
            let target = paths.resolved(&if word.starts_with(['/', '~']) {
                word.clone()
            } else {
                format!("{folder}/{word}")
            });
            // An absent file counts if it is secret or ignored, since CI lacks those. Other words name people and packages.
            let within = Path::new(&target).strip_prefix(&reader.copy.tree.root).ok();
            let is_ignored = |rest| ignores.matched_path_or_any_parents(rest, false).is_ignore();
            let may_be_there = reader.copy.real(&target).is_file()
                || word.starts_with("~/")
                || tree::is_secret(Path::new(&target))
                || within.is_some_and(|rest| rest.is_relative() && is_ignored(rest));
            if may_be_there {
                let is_ordinary = is_in_tree(reader, &target);
                add(reader, &place, "import", Some(line), &target, is_ordinary);
                waiting.extend(is_ordinary.then_some(target));
            }
        }
    }
}

fn is_in_tree<Own>(reader: &Reader<Own>, path: &str) -> bool {
    let tree = &reader.copy.tree;
    tree.files.contains_key(&tree.followed(path))
        || reader.plugin.is_some() && reader.copy.may_copy(path)
}

fn add<Own: Default>(
    reader: &mut Reader<Own>,
    place: &Place,
    key: &str,
    line: Option<usize>,
    path: &str,
    is_ordinary: bool,
) {
    let place = Place {
        kind: FileKind::Instructions,
        ..place.clone()
    };
    let file = reader.copy.paths.as_written(path);
    let value = reader.copy.shown(path);
    let entry = reader.add_text(&place, EntryRole::Grant, key, &value, line);
    reader.snapshot.imports.push(Import {
        file,
        entry,
        is_ordinary,
    });
}

/// Each word after an `@` that is outside code, with its line.
fn imports(text: &str) -> Vec<(usize, String)> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?ms)^```.*?^```|`[^`\n]*`|(?:^|[\s*_(\[>"])@((?:\\ |[^\s`#])+)"#)
            .expect("a fixed pattern")
    });
    let words = PIECE.captures_iter(text).filter_map(|piece| piece.get(1));
    let word = |found: regex::Match| {
        let word = found
            .as_str()
            .trim_end_matches(['*', '_', ')', ']', '"', ',', ';', ':', '.']);
        (text::line_at(text, found.start()), word.replace("\\ ", " "))
    };
    let words = words.map(word);
    words.filter(|(_, word)| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_import_is_a_word_after_an_at_sign_outside_code() {
        let text =
            "@.env\r\nSee **@a\\ b.md**, me@example.com and `@c`.\n```\n@d\n```\n(@e.md#top)";
        let found =
            [(1, ".env"), (2, "a b.md"), (6, "e.md")].map(|(line, word)| (line, word.to_owned()));
        assert_eq!(super::imports(text), found);
    }
}
