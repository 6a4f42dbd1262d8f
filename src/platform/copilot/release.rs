//! A release is a program in an npm package for each system, with an archive of its scripts inside it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use semver::Version;

use super::Copilot;
use crate::basics::{Error, Result};
use crate::release::native::{self, NativePackage};
use crate::release::{Fetched, Program, Registry, Source, npm};

const PACKAGE: &str = "@github/copilot";

/// The folder beside a downloaded program that holds that archive's files, and its name among a jail's imports.
pub const UNPACKED: &str = "copilot-unpacked";

impl Source for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn registry(&self) -> Registry {
        Registry::Npm(PACKAGE)
    }

    fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched> {
        let fetched = package().fetch(version, folder)?;
        unpack_scripts(&folder.join(&fetched.executable)).map_err(|cause| {
            Error::unavailable(format!("cannot unpack copilot {version}: {cause}"))
        })?;
        Ok(fetched)
    }

    fn behind(&self, path: &Path) -> Result<PathBuf> {
        package().behind(path)
    }

    fn program(&self, executable: &Path) -> Result<Program> {
        let mut program = Program::native("copilot", executable);
        let unpacked = Some(executable.with_file_name(UNPACKED)).filter(|dir| dir.is_dir());
        program
            .imports
            .extend(unpacked.map(|dir| (UNPACKED.into(), dir)));
        Ok(program)
    }
}

fn package() -> NativePackage {
    let system = npm::system().replacen('-', &format!("{}-", native::if_musl("musl")), 1);
    NativePackage {
        main: PACKAGE,
        build: format!("{PACKAGE}-{system}"),
        executable: "copilot",
    }
}

/// Without this, the program would take seconds to unpack 230 MB into each trial's home.
fn unpack_scripts(executable: &Path) -> io::Result<()> {
    // Node puts an asset into a program as its name and its bytes, each after its length.
    let asset =
        regex::bytes::Regex::new(r"(?s-u)\x0b\x00{7}copilot\.tgz.{8}").expect("a fixed pattern");
    let bytes = fs::read(executable)?;
    let Some(found) = asset.find(&bytes) else {
        return Ok(());
    };
    npm::unpack_archive(&bytes[found.end()..], &executable.with_file_name(UNPACKED))
}
