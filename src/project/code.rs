//! Which of a project's files the table of programs takes for its code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use crate::basics::pattern::MARK;
use crate::basics::shell;
use crate::config::Snapshot;
use crate::files::{JailPaths, Tree};
use crate::programs::TABLE;

/// How many files stand for one glob. Each is in another top folder, since rules for edits mostly go by those.
const SAMPLE_LIMIT: usize = 3;

/// For each glob under `code`, the first files that it fits.
pub fn samples(tree: &Tree, paths: &JailPaths) -> BTreeMap<&'static str, Vec<String>> {
    let all = TABLE.all().flat_map(|(_, entry)| &entry.code);
    let globs = all.filter(|name| name.contains(['*', '{']));
    let mut samples = BTreeMap::from_iter(globs.map(|glob| (&**glob, Vec::<String>::new())));
    let names = Vec::from_iter(samples.keys().copied());
    let globs = names
        .iter()
        .flat_map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
    let (globs, top) = (
        GlobSet::new(globs).unwrap_or_default(),
        paths.project() + "/",
    );
    for file in tree.files.keys().filter_map(|path| path.strip_prefix(&top)) {
        for at in globs.matches(file) {
            let own = samples.entry(names[at]).or_default();
            let folder = |file: &str| file.split_once('/').map(|(top, _)| top.to_owned());
            if own.len() < SAMPLE_LIMIT && own.iter().all(|other| folder(other) != folder(file)) {
                own.push(file.into());
            }
        }
    }
    samples
}

/// The files that a grant's words name and that are on the disk, although the tree may lack them.
pub fn granted_files(snapshot: &Snapshot, paths: &JailPaths) -> BTreeSet<String> {
    let patterns = snapshot.all_grants().flat_map(|rule| &rule.pattern);
    let words = patterns.flat_map(|pattern| shell::tokens(pattern.trim_end_matches(MARK)));
    let files = words
        .filter(|word| word.contains('/'))
        .map(|word| paths.resolved(&word));
    files.filter(|path| Path::new(path).is_file()).collect()
}
