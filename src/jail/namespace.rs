//! The stronger isolation: new user, mount, pid, network, IPC and host-name namespaces.

use std::fs;
use std::io::{self, Read, Write};
use std::net::UdpSocket;
use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork, getegid, geteuid, getpid, sethostname};

use super::Jail;
use super::mounts::{self, AGENT, during};
use super::user::{self, NOBODY};
use crate::files::JailPaths;

/// Returns in a new process, the first of the new pid namespace. When that one ends, the kernel ends the rest.
pub fn enter(jail: &Jail) -> io::Result<JailPaths> {
    // SAFETY: nothing in this process has opened a descriptor yet; these are the caller's, and would be a way out.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    let leaving_root = user::can_become_nobody();
    if geteuid().is_root() && !leaving_root && user::outer_id(0) == Some(0) {
        return Err(io::Error::other(
            "root is the only user in this user namespace, and the CLI must not run as root",
        ));
    }
    if leaving_root {
        unshare_as_root()?
    } else {
        unshare_as_user()?
    }

    // SAFETY: this process has one thread.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        std::process::exit(i32::from(
            waitpid(child, None) != Ok(WaitStatus::Exited(child, 0)),
        ));
    }
    let paths = JailPaths {
        moved: jail.moved.clone(),
        ..JailPaths::standard()
    };
    mounts::build(jail, &paths)?;
    sethostname("jail")?;
    raise_loopback().map_err(during("raising loopback"))?;
    if leaving_root {
        user::become_user(AGENT)?;
    }
    if paths.moved.seem_roots {
        seem_root().map_err(during("calling the user root"))?;
    }
    prctl::set_no_new_privs()?;
    // Keeps the CLI, which is the same user, away from this process's memory and pipes.
    prctl::set_dumpable(false)?;
    // The death signal is set last, because a change of user clears it.
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    Ok(paths)
}

/// Becomes the root of a further user namespace, who has no say over the jail's mounts or its network.
fn seem_root() -> io::Result<()> {
    // A change of user gives this process's files in `/proc` to root.
    prctl::set_dumpable(true)?;
    unshare(CloneFlags::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("0 {AGENT} 1"))?;
    fs::write("/proc/self/gid_map", format!("0 {AGENT} 1"))?;
    // With no capabilities after `exec`, the CLI cannot trace this process either.
    let no_root = libc::SECBIT_NOROOT | libc::SECBIT_NOROOT_LOCKED;
    // SAFETY: the call takes only numbers.
    nix::errno::Errno::result(unsafe {
        libc::prctl(libc::PR_SET_SECUREBITS, no_root as libc::c_ulong)
    })?;
    Ok(())
}

fn unshare_all() -> io::Result<()> {
    let all = CloneFlags::CLONE_NEWUSER
        | CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWPID
        | CloneFlags::CLONE_NEWNET
        | CloneFlags::CLONE_NEWIPC
        | CloneFlags::CLONE_NEWUTS;
    unshare(all).map_err(during("creating namespaces"))
}

fn unshare_as_user() -> io::Result<()> {
    let (uid, gid) = (geteuid(), getegid());
    unshare_all()?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{AGENT} {uid} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{AGENT} {gid} 1")))
        .map_err(during("mapping the user"))
}

/// Root stays root until the mounts are made, since the release may be in a folder that only root can enter.
/// A map of two ids must be written from outside the namespace, so a helper stays behind to do that.
fn unshare_as_root() -> io::Result<()> {
    let (mut wait, mut go) = io::pipe()?;
    let pid = getpid();
    // SAFETY: this process has one thread.
    match unsafe { fork() }? {
        ForkResult::Child => {
            drop(go);
            let map = |name| {
                fs::write(
                    format!("/proc/{pid}/{name}"),
                    format!("0 0 1\n{AGENT} {NOBODY} 1"),
                )
            };
            let mapped = wait
                .read_exact(&mut [0])
                .and_then(|()| map("uid_map"))
                .and_then(|()| map("gid_map"));
            std::process::exit(i32::from(mapped.is_err()))
        }
        ForkResult::Parent { child } => {
            let unshared = unshare_all().and_then(|()| go.write_all(&[0]));
            drop(go);
            let mapped = waitpid(child, None)? == WaitStatus::Exited(child, 0);
            unshared?;
            if mapped {
                Ok(())
            } else {
                Err(io::Error::other("mapping the user was refused"))
            }
        }
    }
}

fn raise_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    // SAFETY: all zeros is a valid `ifreq`, and it outlives the call.
    Errno::result(unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    })?;
    Ok(())
}
