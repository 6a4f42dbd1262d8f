//! Questions to git. A repository's own configuration can name programs, so only commands that start none are run.

use std::path::Path;

/// What the command prints, if it succeeds.
pub fn ask(folder: &Path, args: &[&str]) -> Option<Vec<u8>> {
    ask_with(folder, args, Vec::new())
}

/// What a git command prints when it is fed `input`, if it succeeds.
pub fn ask_with(folder: &Path, args: &[&str], input: Vec<u8>) -> Option<Vec<u8>> {
    // In a container, the checkout often belongs to another user.
    let options = ["-c", "core.fsmonitor=false", "-c", "safe.directory=*"];
    let command = duct::cmd("git", [&options, args].concat())
        .dir(folder)
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin_bytes(input);
    Some(command.stdout_capture().stderr_null().run().ok()?.stdout)
}

/// The paths in the output of a command that was given `-z`.
pub fn paths(output: Option<Vec<u8>>) -> Vec<String> {
    let output = output.unwrap_or_default();
    let text = String::from_utf8_lossy(&output);
    text.split_terminator('\0').map(String::from).collect()
}
