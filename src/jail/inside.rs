//! The jail's side of the conversation.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use tempfile::TempDir;

use super::{Isolation, Jail, process};
use crate::files::JailPaths;
use crate::trial::{self, Log, Protocol, Servers};

/// Must be called before any thread is started: it enters namespaces and forks.
pub fn serve(protocol_of: impl Fn(&str) -> Option<&'static dyn Protocol>) {
    let outcome = converse(protocol_of).map_err(|cause| cause.to_string());
    // If the reply fails, mustfail has gone and nobody is left to tell.
    let _ = reply(&outcome);
}

fn converse(protocol_of: impl Fn(&str) -> Option<&'static dyn Protocol>) -> io::Result<Log> {
    static ABANDONED: AtomicBool = AtomicBool::new(false);

    // Away from the user's terminal: Ctrl-C must reach mustfail alone, so that this process lives to clean up.
    nix::unistd::setsid()?;
    let jail: Jail = serde_json::from_str(&read_line()?)?;
    let (mut paths, _removed_on_return) = enter(&jail)?;
    let servers = Servers::bind(&mut paths)?;
    reply(&Ok(&paths))?;

    let plan = serde_json::from_str(&read_line()?)?;
    let protocol =
        protocol_of(&jail.platform).ok_or_else(|| io::Error::other("unknown platform"))?;
    std::thread::spawn(|| {
        let _ = read_line();
        ABANDONED.store(true, Ordering::Relaxed);
    });
    trial::run(plan, &paths, servers, protocol, &ABANDONED)
}

fn enter(jail: &Jail) -> io::Result<(JailPaths, Option<TempDir>)> {
    match jail.isolation {
        #[cfg(target_os = "linux")]
        Isolation::Namespace => super::namespace::enter(jail).map(|paths| (paths, None)),
        #[cfg(not(target_os = "linux"))]
        Isolation::Namespace => Err(io::Error::other("only Linux has namespaces")),
        Isolation::Process => process::enter(jail).map(|(paths, folder)| (paths, Some(folder))),
    }
}

fn read_line() -> io::Result<String> {
    io::stdin()
        .lines()
        .next()
        .unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
}

fn reply<T: Serialize>(message: &Result<T, String>) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(message)?)
}
