//! Files and folders as plain data.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::basics::hash;

/// What is on disk before the launch, by absolute path.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub folders: Vec<String>,
    pub symlinks: BTreeMap<String, String>,
    pub files: BTreeMap<String, PlannedFile>,
}

/// A file's bytes and permissions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedFile {
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    pub mode: u32,
}

impl PlannedFile {
    pub fn text(text: &str) -> Self {
        Self {
            bytes: text.into(),
            mode: if text.starts_with("#!") { 0o755 } else { 0o644 },
        }
    }
}

/// A layout that many cases hold. It is compared by its hash.
#[derive(Clone, Debug)]
pub struct SharedLayout {
    layout: Arc<Layout>,
    hash: Arc<str>,
}

impl Default for SharedLayout {
    fn default() -> Self {
        Layout::default().into()
    }
}

impl From<Layout> for SharedLayout {
    fn from(layout: Layout) -> Self {
        Self {
            hash: hash::of_value(&layout).into(),
            layout: layout.into(),
        }
    }
}

impl Deref for SharedLayout {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl PartialEq for SharedLayout {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Eq for SharedLayout {}

impl Hash for SharedLayout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}
