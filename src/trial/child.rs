//! The CLI's process.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, mpsc};

use super::{Launch, TrialState};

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

/// Calls `start` so that the trial sees which files the hooks of the new process open, if it is to.
pub fn watched<T: Send>(trial: &Arc<TrialState>, start: impl FnOnce() -> T + Send) -> T {
    match &trial.hooks {
        #[cfg(target_os = "linux")]
        Some(hooks) => super::openings::watching(hooks, trial, start),
        _ => start(),
    }
}
