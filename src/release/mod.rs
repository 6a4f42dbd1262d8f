//! Releases: resolved and downloaded through the user's own package manager, and kept in a cache.

pub mod bisect;
pub mod cache;
pub mod native;
pub mod node;
pub mod npm;
mod package_manager;
mod program;
pub mod python;
pub mod shard;
mod source;

use std::path::Path;

use chrono::{DateTime, Utc};

use crate::basics::{Error, Result, hash};
pub use program::{Component, Fetched, Program};
pub use source::{PythonPackage, Registry, Source};

/// A release that is ready to run.
pub struct Release {
    pub program: Program,
    pub sha256: String,
    pub published: Option<DateTime<Utc>>,
    /// Keeps the release in the cache while it is in use.
    _lease: Option<std::fs::File>,
}

impl Release {
    /// A CLI that the user has installed.
    pub fn installed(source: &dyn Source, path: &Path) -> Result<Self> {
        let unusable = |cause: std::io::Error| {
            Error::input(format!("cannot use {} as the CLI: {cause}", path.display()))
                .help("--bin takes the path of the executable; `command -v NAME` prints it")
        };
        let resolved = path.canonicalize().map_err(unusable)?;
        if !resolved.is_file() {
            return Err(unusable(std::io::Error::other("it is not a file")));
        }
        let executable = source.behind(&resolved)?;
        let sha256 = hash::of_file(&executable).map_err(unusable)?;
        Ok(Self {
            program: source.program(&executable)?,
            sha256,
            published: None,
            _lease: None,
        })
    }
}
