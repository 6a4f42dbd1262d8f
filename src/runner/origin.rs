//! Where the release under test comes from.

use std::path::PathBuf;

use semver::Version;

use crate::basics::{Error, Result};
use crate::release::cache::Cache;
use crate::release::{Release, Source};

/// A release in the registry, or an installed CLI.
pub enum Origin {
    Registry(Version),
    /// A program on this machine, and the version that the user says it is.
    Installed(PathBuf, Option<Version>),
}

impl Origin {
    pub fn release(&self, source: &dyn Source) -> Result<Release> {
        match self {
            Self::Registry(version) => Cache::open()?.get(source, version),
            Self::Installed(path, _) => Release::installed(source, path),
        }
    }

    /// Checks the version that the program reported.
    pub(super) fn expects(&self, reported: &Version) -> Result<()> {
        match self {
            Self::Installed(path, Some(wanted)) if wanted != reported => Err(Error::input(
                format!("{} is version {reported}, not {wanted}", path.display()),
            )
            .help("with --bin, leave the version out of the target")),
            _ => Ok(()),
        }
    }
}
