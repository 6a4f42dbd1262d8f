//! The CLI's process.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc;

use super::Launch;

/// A process that has just been started.
pub struct Started {
    /// The process's id. It leads its own process group.
    pub pid: u32,
    /// Each stream's reader sends what it kept, once the stream has closed.
    pub outputs: Vec<mpsc::Receiver<String>>,
    /// The keyboard of its terminal.
    pub keys: Option<Box<dyn Write + Send>>,
}

pub fn command(program: &str, launch: &Launch) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(&launch.env)
        .current_dir(&launch.cwd)
        .process_group(0);
    command
}
