//! A release is a program in an npm package for each system.

use std::path::{Path, PathBuf};

use semver::Version;

use super::OpenCode;
use crate::basics::Result;
use crate::release::native::{self, NativePackage};
use crate::release::{Fetched, Program, Registry, Source, npm};

const PACKAGE: &str = "opencode-ai";

impl Source for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn registry(&self) -> Registry {
        Registry::Npm(PACKAGE)
    }

    fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched> {
        package().fetch(version, folder)
    }

    fn behind(&self, path: &Path) -> Result<PathBuf> {
        package().behind(path)
    }

    fn program(&self, executable: &Path) -> Result<Program> {
        Ok(Program::native("opencode", executable))
    }
}

fn package() -> NativePackage {
    NativePackage {
        main: PACKAGE,
        build: format!("opencode-{}{}", npm::system(), native::if_musl("-musl")),
        executable: "bin/opencode",
    }
}
