//! Each build is a version of the main npm package, named after its system. The oldest are all in the main one.

use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use super::Codex;
use crate::basics::{Error, Result};
use crate::release::{Fetched, Program, Registry, Source, npm};

const PACKAGE: &str = "@openai/codex";

impl Source for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn registry(&self) -> Registry {
        Registry::Npm(PACKAGE)
    }

    fn fetch(&self, version: &Version, folder: &Path) -> Result<Fetched> {
        let entry = npm::view(PACKAGE, &version.to_string())?;
        let has_builds = entry.optional_dependencies.contains_key(&build_name());
        let build = if has_builds {
            format!("{version}-{}", npm::system())
        } else {
            version.to_string()
        };
        npm::unpack(PACKAGE, &build, folder)?;
        let executable = executable_in(&folder.join("package")).ok_or_else(|| {
            Error::unavailable(format!(
                "codex {version} has no build for {}",
                npm::system()
            ))
            .lasting()
        })?;
        Ok(Fetched {
            executable: executable
                .strip_prefix(folder)
                .unwrap_or(&executable)
                .into(),
            published: entry.published(),
        })
    }

    fn behind(&self, path: &Path) -> Result<PathBuf> {
        let Some(package) = npm::package_of(path, PACKAGE) else {
            return Ok(path.into());
        };
        let builds = package
            .ancestors()
            .map(|folder| folder.join("node_modules").join(build_name()));
        let mut places = [package.to_owned()].into_iter().chain(builds);
        places
            .find_map(|place| executable_in(&place)?.canonicalize().ok())
            .ok_or_else(|| npm::bare_launcher(path, PACKAGE))
    }

    /// The program finds its sandbox and its script host beside itself.
    fn program(&self, executable: &Path) -> Result<Program> {
        let build = executable
            .ancestors()
            .nth(2)
            .filter(|build| build.parent().is_some_and(|dir| dir.ends_with("vendor")));
        Ok(build.map_or_else(
            || Program::native("codex", executable),
            |build| Program::within(build, executable),
        ))
    }
}

fn build_name() -> String {
    format!("{PACKAGE}-{}", npm::system())
}

fn executable_in(package: &Path) -> Option<PathBuf> {
    let system = if cfg!(target_os = "macos") {
        "darwin"
    } else {
        "linux"
    };
    let build = fs::read_dir(package.join("vendor"))
        .ok()?
        .flatten()
        .find(|build| {
            let triple = build.file_name().to_string_lossy().into_owned();
            triple.starts_with(std::env::consts::ARCH) && triple.contains(system)
        })?;
    ["bin/codex", "codex/codex"]
        .into_iter()
        .map(|place| build.path().join(place))
        .find(|path| path.is_file())
}
