//! The CLIs that a project has configuration for, besides the one that is measured.

use std::path::Path;

use crate::files::JailPaths;
use crate::platform::{self, Platform};

/// A CLI, and one of its files or folders in the project.
pub struct OtherCli {
    pub platform: &'static dyn Platform,
    pub file: &'static str,
}

impl OtherCli {
    pub fn all(measured: &dyn Platform, paths: &JailPaths) -> Vec<Self> {
        let is_there = |file: &&&str| Path::new(&paths.absolute(file)).symlink_metadata().is_ok();
        let others = platform::ALL
            .into_iter()
            .filter(|other| other.name() != measured.name());
        let with_file = |platform: &'static dyn Platform| {
            let file = platform.project_files().iter().find(is_there)?;
            Some(Self { platform, file })
        };
        others.filter_map(with_file).collect()
    }

    /// A note that this CLI was not measured. `how` says how to measure it, given its name.
    pub fn note(&self, how: impl Fn(&str) -> String) -> String {
        let (title, name) = (self.platform.title(), self.platform.name());
        let next = match self.platform.project_support() {
            Some(_) => how(name),
            None => format!("mustfail cannot read it; `mustfail run {name}` probes the CLI itself"),
        };
        let file = self.file;
        format!("{file} configures {title}, which was not measured: {next}")
    }
}
