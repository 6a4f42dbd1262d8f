//! The user's Node, for releases that are scripts.

use std::path::{Path, PathBuf};

use super::package_manager::NO_PROJECT;
use super::{Component, Program};
use crate::basics::{Error, Result, hash};

/// `node` or `npm`, from the user's `PATH`.
pub fn tool(name: &str) -> Result<PathBuf> {
    which::which(name).map_err(|_| {
        Error::unavailable(format!("`{name}` is not on PATH"))
            .help("install Node.js 18 or later, which includes npm")
    })
}

/// Node's version and its real executable: what is on `PATH` may be a version manager's shim.
pub fn locate() -> Result<(String, PathBuf)> {
    let script = "process.versions.node + ' ' + process.execPath";
    let said = duct::cmd!(tool("node")?, "-p", script)
        .dir(NO_PROJECT)
        .stdin_null()
        .read()
        .map_err(broken)?;
    let (version, path) = said.split_once(' ').unwrap_or_default();
    Ok((
        version.to_owned(),
        Path::new(path).canonicalize().map_err(broken)?,
    ))
}

/// Runs `script` with Node. The jail sees `package`, which is the script itself or a folder that holds it.
pub fn program(package: &Path, script: &Path) -> Result<Program> {
    let (version, node) = locate()?;
    let sha256 = hash::of_file(&node).map_err(broken)?;
    let name = script.file_name().unwrap_or_default().to_string_lossy();
    let mut program = if package == script {
        Program::native(&name, script)
    } else {
        Program::within(package, script)
    };
    program.imports.insert("node".into(), node);
    program.command.insert(0, "node".into());
    program.components.push(Component {
        name: "node".into(),
        version,
        sha256,
    });
    Ok(program)
}

fn broken(cause: std::io::Error) -> Error {
    Error::unavailable(format!("`node` does not work: {cause}")).help("install Node.js 18 or later")
}
