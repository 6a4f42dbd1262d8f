//! A configuration as it would be with some edits. Nothing on the disk changes.

use std::collections::BTreeMap;

use super::{Document, Edit, Snapshot};
use crate::basics::text;
use crate::files::JailPaths;

/// The files and the launch flags that differ from a project's own.
#[derive(Clone, Default, PartialEq)]
pub struct Rewrite {
    /// By the path that the user would write.
    pub files: BTreeMap<String, Vec<u8>>,
    pub flags: Option<Vec<String>>,
}

/// Makes edits one after another, so that each meets the text that the last one left.
pub struct Rewriter<'a> {
    pub snapshot: &'a Snapshot,
    pub paths: &'a JailPaths,
    pub done: Rewrite,
}

impl Rewriter<'_> {
    fn name(&self, path: &str) -> String {
        self.paths.as_written(&self.paths.resolved(path))
    }

    fn bytes(&self, path: &str) -> &[u8] {
        let edited = self.done.files.get(&self.name(path)).map(Vec::as_slice);
        edited
            .or(self.snapshot.as_read(&self.paths.resolved(path)))
            .unwrap_or_default()
    }

    /// A file's text, as an edit counts its bytes. Empty for a file that is not there.
    pub fn text(&self, path: &str) -> String {
        text::decoded(self.bytes(path)).into()
    }

    pub fn document(&self, path: &str) -> Document {
        let parse = if path.ends_with(".toml") {
            Document::toml
        } else {
            Document::loose_json
        };
        parse(&self.text(path)).unwrap_or_default()
    }

    /// An edit that finds no place is passed over.
    pub fn edit(&mut self, edit: &Edit) {
        let old = self.bytes(&edit.path);
        if let Some(new) = edit.applied_to(old).filter(|new| new != old) {
            self.done.files.insert(self.name(&edit.path), new);
        }
    }

    pub fn flags(&mut self) -> &mut Vec<String> {
        self.done
            .flags
            .get_or_insert_with(|| self.snapshot.flags.clone())
    }
}
