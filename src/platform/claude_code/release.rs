//! Older releases are a script in the main npm package. Newer ones are a program in a package per system.

use std::path::{Path, PathBuf};

use semver::Version;

use super::ClaudeCode;
use crate::basics::Result;
use crate::release::native::{self, NativePackage};
use crate::release::{Fetched, Program, Registry, Source, node, npm};

const PACKAGE: &str = "@anthropic-ai/claude-code";
const SCRIPT: &str = "cli.js";
const NATIVE: &str = "claude";

impl Source for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn registry(&self) -> Registry {
        Registry::Npm(PACKAGE)
    }

    fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched> {
        let entry = npm::view(PACKAGE, &version.to_string())?;
        let mut builds = entry.optional_dependencies.keys();
        if builds.any(|name| name.starts_with(PACKAGE)) {
            return native_package().unpack(&entry, folder);
        }
        npm::unpack(PACKAGE, &version.to_string(), folder)?;
        Ok(Fetched {
            executable: Path::new("package").join(SCRIPT),
            published: entry.published(),
        })
    }

    fn behind(&self, path: &Path) -> Result<PathBuf> {
        match path.ends_with(SCRIPT) {
            true => Ok(path.to_owned()),
            false => native_package().behind(path),
        }
    }

    fn program(&self, executable: &Path) -> Result<Program> {
        if executable
            .extension()
            .is_some_and(|ending| ["js", "mjs", "cjs"].iter().any(|known| ending == *known))
        {
            return node::program(
                npm::package_of(executable, PACKAGE).unwrap_or(executable),
                executable,
            );
        }
        Ok(Program::native(NATIVE, executable))
    }
}

fn native_package() -> NativePackage {
    NativePackage {
        main: PACKAGE,
        build: format!("{PACKAGE}-{}{}", npm::system(), native::if_musl("-musl")),
        executable: NATIVE,
    }
}
