//! Runs the user's package manager so that it, and all that it starts, ends when mustfail does.

use std::env;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::files::installed;

/// Where package managers and version managers run. They obey files in their folder and above it, and the current one
/// may be someone else's project.
pub const NO_PROJECT: &str = "/";

pub fn run(program: &Path, words: impl IntoIterator<Item = OsString>) -> io::Result<Output> {
    // The guard leads a process group, and kills it once its input closes, which even a SIGKILL here brings about.
    let mut guard =
        Command::new(installed::shell().map_err(|missing| io::Error::other(missing.cause()))?)
            .args(["-c", "read; kill -KILL 0"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
    let mut command = Command::new(program);
    command.args(words).current_dir(NO_PROJECT);
    // Under `npm run` and `npx`, these hold what the project's `.npmrc` says.
    if env::var_os("npm_execpath").is_some() {
        let names = env::vars_os().map(|(name, _)| name);
        for name in names.filter(|name| name.as_encoded_bytes().starts_with(b"npm_config_")) {
            command.env_remove(name);
        }
    }
    let output = command.process_group(guard.id().cast_signed()).output();
    guard.wait()?;
    output
}
