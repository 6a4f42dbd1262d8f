//! Times mustfail as a user runs it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub const PINNED: &str = "claude-code@2.1.358";

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn mustfail(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mustfail"));
    command.args(args).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    if std::env::var_os("MUSTFAIL_CACHE").is_none() {
        command.env("MUSTFAIL_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    }
    command
}

/// A run that ends otherwise than expected has timed something else.
pub fn seconds(mut command: Command, exit: i32) -> f64 {
    let start = Instant::now();
    assert_eq!(command.status().unwrap().code(), Some(exit), "{command:?}");
    start.elapsed().as_secs_f64()
}

pub fn warm_cache(folder: &Path) {
    seconds(mustfail(folder, &["run", PINNED, "--probe", "read/main-granted"]), 0);
}
