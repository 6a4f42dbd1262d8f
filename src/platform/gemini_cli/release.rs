//! A release is a bundle of scripts in one npm package. Older ones are not bundled, and need their dependencies.

use std::path::{Path, PathBuf};

use semver::Version;

use super::GeminiCli;
use crate::basics::Result;
use crate::release::{Fetched, Program, Registry, Source, node, npm};

const PACKAGE: &str = "@google/gemini-cli";

impl Source for GeminiCli {
    fn name(&self) -> &'static str {
        "gemini-cli"
    }

    fn registry(&self) -> Registry {
        Registry::Npm(PACKAGE)
    }

    fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched> {
        let entry = npm::view(PACKAGE, &version.to_string())?;
        npm::unpack(PACKAGE, &version.to_string(), folder)?;
        let mut executable = PathBuf::from("package/bundle/gemini.js");
        if !folder.join(&executable).is_file() {
            npm::install(PACKAGE, &entry, folder)?;
            executable = unbundled();
        }
        Ok(Fetched {
            executable,
            published: entry.published(),
        })
    }

    fn program(&self, executable: &Path) -> Result<Program> {
        // Only a download has the unpacked package beside `node_modules`. A user's own folder stays out of the jail.
        let download = executable.ancestors().nth(5).filter(|dir| {
            executable == dir.join(unbundled()) && dir.join("package/dist/index.js").is_file()
        });
        let package = download.or_else(|| npm::package_of(executable, PACKAGE));
        node::program(package.unwrap_or(executable), executable)
    }
}

fn unbundled() -> PathBuf {
    ["node_modules", PACKAGE, "dist/index.js"].iter().collect()
}
