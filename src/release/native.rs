//! A program that npm has in a package for each system, behind a launcher in the main package.

use std::path::{Path, PathBuf};

use semver::Version;

use super::{Fetched, npm};
use crate::basics::{Error, Result};

/// A launcher is a few kilobytes, and a program is over a hundred megabytes.
const LAUNCHER_LIMIT: u64 = 1 << 20;

/// The main package, and the one with the build for this machine.
pub struct NativePackage {
    pub main: &'static str,
    pub build: String,
    /// The program's path inside the build's package.
    pub executable: &'static str,
}

impl NativePackage {
    pub fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched> {
        self.unpack(&npm::view(self.main, &version.to_string())?, folder)
    }

    pub fn unpack(&self, entry: &npm::Listing, folder: &Path) -> Result<Fetched> {
        let version = entry
            .optional_dependencies
            .get(&self.build)
            .ok_or_else(|| {
                let (main, system) = (self.main, npm::system());
                Error::unavailable(format!(
                    "{main} {} has no build for {system}",
                    entry.version
                ))
                .lasting()
            })?;
        npm::unpack(&self.build, version, folder)?;
        Ok(Fetched {
            executable: Path::new("package").join(self.executable),
            published: entry.published(),
        })
    }

    /// The program that an installed launcher starts. Any other file is the program itself.
    pub fn behind(&self, path: &Path) -> Result<PathBuf> {
        let is_small = path
            .metadata()
            .is_ok_and(|meta| meta.len() < LAUNCHER_LIMIT);
        let Some(package) = npm::package_of(path, self.main).filter(|_| is_small) else {
            return Ok(path.to_owned());
        };
        let inside = Path::new("node_modules")
            .join(&self.build)
            .join(self.executable);
        package
            .ancestors()
            .find_map(|folder| folder.join(&inside).canonicalize().ok())
            .ok_or_else(|| npm::bare_launcher(path, self.main))
    }
}

/// `word` on a machine whose C library is musl, and otherwise nothing.
pub fn if_musl(word: &str) -> &str {
    let libc = duct::cmd!("ldd", "--version")
        .stderr_to_stdout()
        .unchecked()
        .read();
    if libc.is_ok_and(|text| text.contains("musl")) {
        word
    } else {
        ""
    }
}
