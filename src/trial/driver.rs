//! Starts the CLI, on its standard streams or in a terminal, and learns how it ends.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::wait::{WaitStatus, wait};

use super::child::{Started, command};
use super::{End, Launch, POLL, Stage, TrialState, streams, terminal};

/// The running CLI.
pub struct Cli {
    end: Arc<OnceLock<End>>,
    outputs: Vec<mpsc::Receiver<String>>,
    reaper: thread::JoinHandle<()>,
    /// The keyboard of its terminal.
    pub keys: Option<Box<dyn Write + Send>>,
}

impl Cli {
    pub fn start(stage: &Stage, trial: &Arc<TrialState>) -> io::Result<Self> {
        let launch = &stage.launch;
        let started = if launch.terminal {
            terminal::start(launch, trial)
        } else {
            streams::start(stage, trial)
        };
        let Started { pid, outputs, keys } = started.map_err(|cause| {
            io::Error::other(format!("cannot start {}: {cause}", launch.program))
        })?;
        trial.processes.started(pid);
        let end = Arc::new(OnceLock::new());
        let shared = end.clone();
        let reaper = thread::spawn(move || reap(pid, &shared));
        Ok(Self {
            end,
            outputs,
            reaper,
            keys,
        })
    }

    pub async fn exit(&self) -> End {
        loop {
            match self.end.get() {
                Some(end) => return end.clone(),
                None => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// Whether every child has been collected, so that none of another launch can be.
    pub fn is_gone(&self) -> bool {
        self.reaper.is_finished()
    }

    /// Call once the processes are dead. It also waits for the last lines to reach the log.
    pub fn output(self) -> String {
        self.outputs
            .iter()
            .filter_map(|output| output.recv_timeout(Duration::from_secs(2)).ok())
            .collect()
    }
}

/// Runs the setup's own command, if it has one.
pub async fn prepare(launch: &Launch) -> io::Result<()> {
    let Some(script) = &launch.prepare else {
        return Ok(());
    };
    let mut shell = command("sh", launch);
    shell
        .args(["-c", script])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    match tokio::process::Command::from(shell).status().await? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!(
            "the `prepare` command failed, with {status}"
        ))),
    }
}

/// Collects every child, adopted orphans too, and notes how the CLI ended.
fn reap(cli: u32, end: &OnceLock<End>) {
    loop {
        let (pid, how) = match wait() {
            Ok(WaitStatus::Exited(pid, code)) => (pid, End::Exited(code)),
            Ok(WaitStatus::Signaled(pid, signal, _)) => (pid, End::Signalled(signal.to_string())),
            Err(Errno::ECHILD) => return,
            _ => continue,
        };
        if pid.as_raw() == cli.cast_signed() {
            end.get_or_init(|| how);
        }
    }
}
