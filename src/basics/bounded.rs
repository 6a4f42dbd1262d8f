//! Limits on work that a user's template decides. The template engine has none of its own.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Error, Result};

const TIME_LIMIT: Duration = Duration::from_secs(5);
/// How many bytes this process may grow by during the work.
const MEMORY_LIMIT: u64 = 200 << 20;

/// Work that passes a limit cannot be stopped, so the error must end the command. `what` is for its message.
pub fn run<T: Send + 'static>(
    what: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let (start, mut before) = (Instant::now(), None);
    let worker = thread::Builder::new()
        .stack_size(64 << 20)
        .spawn(move || sender.send(work()));
    worker.map_err(|cause| Error::unavailable(format!("cannot start a thread: {cause}")))?;
    let limit = loop {
        match receiver.recv_timeout(Duration::from_millis(10)) {
            Ok(done) => return done,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::input(format!("{what} cannot be rendered")));
            }
            Err(RecvTimeoutError::Timeout) if start.elapsed() > TIME_LIMIT => {
                break format!("{} s", TIME_LIMIT.as_secs());
            }
            Err(RecvTimeoutError::Timeout) => {
                let now = memory().unwrap_or_default();
                if now > *before.get_or_insert(now) + MEMORY_LIMIT {
                    break format!("{} MiB of memory", MEMORY_LIMIT >> 20);
                }
            }
        }
    };
    Err(
        Error::input(format!("{what} takes more than the limit of {limit}"))
            .help("look for a loop, or a value that keeps growing"),
    )
}

fn memory() -> Option<u64> {
    let (own, mut system) = (sysinfo::get_current_pid().ok()?, System::new().ok()?);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    Some(system.process(own)?.memory())
}
