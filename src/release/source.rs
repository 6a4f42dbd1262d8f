//! Where releases come from.

use std::path::{Path, PathBuf};

use semver::Version;

use super::{Fetched, Program, npm, python};
use crate::basics::{Error, Result};

/// Where a platform's releases come from.
pub trait Source: Sync {
    /// The platform's name.
    fn name(&self) -> &'static str;

    fn registry(&self) -> Registry;

    /// Unpacks a release into an empty folder.
    fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched>;

    /// The executable behind a path that the user gave, which may be a launcher.
    fn behind(&self, path: &Path) -> Result<PathBuf> {
        Ok(path.into())
    }

    fn program(&self, executable: &Path) -> Result<Program>;
}

/// A registry, and the name of the package there.
#[derive(Clone, Copy)]
pub enum Registry {
    Npm(&'static str),
    PyPi(&'static str),
}

impl Registry {
    pub fn latest(self) -> Result<Version> {
        match self {
            Self::Npm(package) => Ok(npm::view(package, "latest")?.version),
            Self::PyPi(package) => {
                let newest = self.versions()?.into_iter().max();
                newest
                    .ok_or_else(|| Error::unavailable(format!("pip lists no release of {package}")))
            }
        }
    }

    /// The releases, oldest first and without pre-releases.
    pub fn releases(self) -> Result<Vec<Version>> {
        let mut versions = self.versions()?;
        versions.retain(|version| version.pre.is_empty());
        versions.sort();
        Ok(versions)
    }

    /// Every release, in any order.
    pub fn versions(self) -> Result<Vec<Version>> {
        match self {
            Self::Npm(package) => npm::versions(package),
            Self::PyPi(package) => python::versions(package),
        }
    }
}

/// A platform whose releases are those of one package.
pub trait PythonPackage: Sync {
    const PLATFORM: &str;
    const PACKAGE: &str;
}

impl<P: PythonPackage> Source for P {
    fn name(&self) -> &'static str {
        P::PLATFORM
    }

    fn registry(&self) -> Registry {
        Registry::PyPi(P::PACKAGE)
    }

    fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched> {
        python::install(P::PACKAGE, version, folder)
    }

    fn behind(&self, _: &Path) -> Result<PathBuf> {
        Err(Error::input(format!(
            "{} is a Python package, so --bin cannot name it",
            P::PLATFORM
        ))
        .help(format!(
            "name the version that you have, as in {}@1.2.3",
            P::PLATFORM
        )))
    }

    fn program(&self, wheel: &Path) -> Result<Program> {
        python::program(wheel)
    }
}
