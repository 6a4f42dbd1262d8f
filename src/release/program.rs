//! A release once it is unpacked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a download left in its folder.
pub struct Fetched {
    /// The program's path, relative to the folder.
    pub executable: PathBuf,
    pub published: Option<DateTime<Utc>>,
}

/// How to start a release in a jail.
#[derive(Default)]
pub struct Program {
    /// What the jail needs of the host, by name.
    pub imports: BTreeMap<String, PathBuf>,
    /// The first words of the command line, each a path among the imports.
    pub command: Vec<String>,
    pub components: Vec<Component>,
}

impl Program {
    pub fn native(name: &str, executable: &Path) -> Self {
        Self {
            imports: [(name.into(), executable.into())].into(),
            command: vec![name.into()],
            components: Vec::new(),
        }
    }

    /// Takes in a program that this one starts, and gives the command that starts it.
    pub fn adopt(&mut self, component: &Component, other: &Self) -> Vec<String> {
        let apart = |name: &String| format!("{}/{name}", component.name);
        self.imports.extend(
            other
                .imports
                .iter()
                .map(|(name, path)| (apart(name), path.clone())),
        );
        self.components
            .extend([component].into_iter().chain(&other.components).cloned());
        other.command.iter().map(apart).collect()
    }

    /// An executable that needs the folder that it is in, at any depth.
    pub fn within(folder: &Path, executable: &Path) -> Self {
        let entry =
            Path::new("release").join(executable.strip_prefix(folder).unwrap_or(executable));
        Self {
            command: vec![entry.display().to_string()],
            ..Self::native("release", folder)
        }
    }
}

/// Something other than the release that took part in a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Component {
    pub name: String,
    pub version: String,
    pub sha256: String,
}
