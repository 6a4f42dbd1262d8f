//! Releases from PyPI: fetched by the user's own `pip`, into a virtual environment of the system's Python.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use super::{Component, Fetched, Program, package_manager};
use crate::basics::{Error, Result, hash, text};
use crate::files::installed;

/// The wheel stands for the release, since what pip installs differs from machine to machine.
const WHEEL: &str = "release.whl";
const PYTHON: &str = "venv/bin/python";

/// The version and the path of a Python that a jail can see.
pub fn locate() -> Result<(String, PathBuf)> {
    let python = installed::find("python3")?;
    Ok((version_of(&python)?, python))
}

pub fn pip() -> Result<PathBuf> {
    which::which("pip3")
        .or_else(|_| which::which("pip"))
        .map_err(|_| {
            Error::unavailable("`pip` is not on PATH")
                .help("install python3-pip with the system's package manager")
        })
}

pub fn versions(package: &str) -> Result<Vec<Version>> {
    let said = run_pip(
        package,
        ["index", "versions", "--ignore-requires-python", package],
    )?;
    let listed = said
        .lines()
        .filter_map(|line| line.strip_prefix("Available versions:"));
    Ok(listed
        .flat_map(|list| list.split(','))
        .filter_map(|word| word.trim().parse().ok())
        .collect())
}

/// Only wheels are taken, so no package's own code runs outside a jail.
pub(super) fn install(package: &str, version: &Version, folder: &Path) -> Result<Fetched> {
    let spec = format!("{package}=={version}");
    let failed =
        |cause: std::io::Error| Error::unavailable(format!("cannot install {spec}: {cause}"));
    let venv = duct::cmd!(
        locate()?.1,
        "-I",
        "-m",
        "venv",
        "--without-pip",
        folder.join("venv")
    );
    venv.stdout_null().run().map_err(failed)?;

    let (python, work) = (
        folder.join(PYTHON),
        tempfile::tempdir_in(folder).map_err(failed)?,
    );
    let pip = |verb: &str, rest: &[&OsStr]| {
        let words = [
            "--python".as_ref(),
            python.as_os_str(),
            verb.as_ref(),
            "--only-binary=:all:".as_ref(),
        ];
        run_pip(&spec, words.iter().chain(rest))
    };
    pip(
        "download",
        &[
            "--no-deps".as_ref(),
            "--dest".as_ref(),
            work.path().as_ref(),
            spec.as_ref(),
        ],
    )?;
    let wheel = fs::read_dir(&work)
        .map_err(failed)?
        .flatten()
        .next()
        .map(|file| file.path())
        .unwrap_or_default();
    pip("install", &[wheel.as_ref()])?;
    fs::rename(wheel, folder.join(WHEEL))
        .and_then(|()| make_movable(&folder.join("venv/bin")))
        .map_err(failed)?;
    Ok(Fetched {
        executable: WHEEL.into(),
        published: None,
    })
}

/// pip writes the environment's path into each script, and a jail has it at another.
fn make_movable(scripts: &Path) -> std::io::Result<()> {
    const START: &str = "#!/bin/sh\n'''exec' \"${0%/*}/python\" \"$0\" \"$@\"\n' '''\n";
    for entry in fs::read_dir(scripts)? {
        let entry = entry?;
        let text = if entry.file_type()?.is_file() {
            fs::read_to_string(entry.path()).unwrap_or_default()
        } else {
            String::new()
        };
        // Under a long or spaced path, pip's own start takes three lines too.
        let body = text
            .split_once("\n' '''\n")
            .or(text.split_once("/python\n"))
            .filter(|_| text.starts_with("#!"));
        body.map_or(Ok(()), |(_, body)| {
            fs::write(entry.path(), format!("{START}{body}"))
        })?;
    }
    Ok(())
}

/// The Python of the environment beside a wheel.
pub(super) fn program(wheel: &Path) -> Result<Program> {
    let folder = wheel.parent().unwrap_or(wheel);
    let python = folder.join(PYTHON);
    let stale = || {
        Error::unavailable("the system's Python has changed since this release was fetched")
            .help("install python3 if it is gone, and run `mustfail cache prune`")
    };
    let version = version_of(&python).map_err(|_| stale())?;
    let series = version.rsplit_once('.').map_or("", |(series, _)| series);
    let sha256 = hash::of_file(&python)
        .ok()
        .filter(|_| folder.join(format!("venv/lib/python{series}")).is_dir());
    let component = Component {
        name: "python".into(),
        version,
        sha256: sha256.ok_or_else(stale)?,
    };
    Ok(Program {
        components: vec![component],
        ..Program::within(folder, &python)
    })
}

pub fn version_args(package: &str) -> Vec<String> {
    vec![
        "-Bc".into(),
        format!("import importlib.metadata as m; print(m.version('{package}'))"),
    ]
}

/// Asks Python its version without loading the environment's packages, whose start-up files would run here.
fn version_of(python: &Path) -> Result<String> {
    let said = duct::cmd!(python, "--version").stdin_null().read();
    let said =
        said.map_err(|cause| Error::unavailable(format!("`python3` does not work: {cause}")))?;
    Ok(said.trim_start_matches("Python ").into())
}

fn run_pip(spec: &str, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let options = [
        "--disable-pip-version-check",
        "--no-input",
        "--no-cache-dir",
        "--retries=2",
    ];
    let words = words
        .into_iter()
        .map(|word| word.as_ref().to_owned())
        .chain(options.map(Into::into));
    let output = package_manager::run(&pip()?, words)
        .map_err(|cause| Error::unavailable(format!("cannot run pip: {cause}")))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = text::clip(complaint.trim().lines().last().unwrap_or_default(), 300);
    Err(Error::unavailable(format!("pip could not get {spec}: {cause}"))
        .help("check the version, the network and `pip config list`; it takes pip 22.3 and Python 3.10, or later"))
}
