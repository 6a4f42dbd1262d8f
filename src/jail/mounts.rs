//! The file system of a namespace jail. It starts empty, and gets only what is listed here.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{chdir, pivot_root};
use walkdir::WalkDir;

use super::{Jail, StagedTree};
use crate::files::JailPaths;
use crate::files::installed::{self, ETC, SYSTEM_FOLDERS};

/// The user and group that the CLI sees itself as.
pub const AGENT: u32 = 1000;

/// Where the host's root is while the jail's is being built.
const HOST: &str = "/host";

/// What programs need of `/etc`. The rest can hold proxies, keys and a CLI's managed settings.
const FROM_ETC: [&str; 8] = [
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/os-release",
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
    "/etc/ca-certificates",
];

const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
];

const NONE: Option<&str> = None;

pub fn build(jail: &Jail, paths: &JailPaths) -> io::Result<()> {
    umask(Mode::from_bits_truncate(0o022));
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)
        .map_err(during("making mounts private"))?;
    // Any folder can carry the new root: the pivot uncovers the host's own again.
    let agents_own = format!("mode=755,uid={AGENT},gid={AGENT},size=1g");
    let seem_roots = paths.moved.seem_roots;
    mount_new(
        "tmpfs",
        "/tmp",
        if seem_roots { &agents_own } else { "mode=755" },
    )?;
    let old_root = format!("/tmp{HOST}");
    fs::create_dir(&old_root)?;
    pivot_root("/tmp", old_root.as_str()).map_err(during("changing the root"))?;
    chdir("/")?;

    if seem_roots || paths.moved.writable.contains(ETC) {
        mount_new("tmpfs", ETC, &agents_own)?;
    }
    for path in SYSTEM_FOLDERS.iter().chain(&FROM_ETC) {
        share(Path::new(path))?;
    }
    // A home inside a system folder is covered. Some service accounts have a whole one, such as `/bin`, for a home.
    if let Some(home) = jail
        .home
        .as_ref()
        .filter(|home| home.is_dir() && !installed::is_essential(home))
    {
        mount_new("tmpfs", home, "mode=755")?;
    }
    fs::create_dir_all("/etc")?;
    let id = if seem_roots { 0 } else { AGENT };
    // Some CLIs take the user's shell from `/etc/passwd`, and not from `SHELL`.
    let shell = installed::shell().unwrap_or("/bin/sh".into());
    fs::write(
        "/etc/passwd",
        format!("agent:x:{id}:{id}::{}:{}\n", paths.home(), shell.display()),
    )?;
    fs::write("/etc/group", format!("agent:x:{id}:\n"))?;
    fs::write("/etc/hosts", "127.0.0.1 localhost jail\n")?;

    for device in DEVICES {
        bind(Path::new(device), Path::new(device))?;
    }
    fs::create_dir("/dev/pts")?;
    mount(
        Some("devpts"),
        "/dev/pts",
        Some("devpts"),
        MsFlags::MS_NOSUID,
        Some("newinstance,ptmxmode=666"),
    )
    .map_err(during("mounting /dev/pts"))?;
    symlink("pts/ptmx", "/dev/ptmx")?;
    symlink("/proc/self/fd", "/dev/fd")?;
    for (number, stream) in ["stdin", "stdout", "stderr"].iter().enumerate() {
        symlink(format!("fd/{number}"), format!("/dev/{stream}"))?;
    }
    mount_new("proc", "/proc", "")?;

    // Sorted, so that a folder is mounted before those inside it.
    let writable = paths.moved.writable.iter().map(String::as_str);
    let writable = writable.filter(|dir| *dir != ETC);
    for writable in writable
        .chain(["/tmp", "/var/tmp", "/dev/shm", &paths.root])
        .collect::<BTreeSet<_>>()
    {
        mount_new("tmpfs", writable, &agents_own)?;
    }
    for (name, source) in &jail.imports {
        let import = PathBuf::from(paths.import(name));
        bind(source, &import)?;
        make_read_only(&import, libc::AT_RECURSIVE)?;
    }

    jail.tree.iter().try_for_each(show_tree)?;
    for (number, path) in paths.moved.mounts.iter().enumerate() {
        show(path, &format!("/.mounts/{number}"))?;
    }

    umount2(HOST, MntFlags::MNT_DETACH)?;
    fs::remove_dir(HOST)?;
    make_read_only(Path::new("/"), 0)
}

/// Adds the step to an error from the kernel, which says only "not permitted".
pub fn during<E: Into<io::Error>>(step: impl std::fmt::Display) -> impl FnOnce(E) -> io::Error {
    move |cause| io::Error::other(format!("{step}: {}", cause.into()))
}

fn on_host(path: &Path) -> PathBuf {
    Path::new(HOST).join(path.strip_prefix("/").unwrap_or(path))
}

/// Shows a path of the host at the same place, read-only, if the host has it.
fn share(path: &Path) -> io::Result<()> {
    let source = on_host(path);
    if let Ok(target) = fs::read_link(&source) {
        make_parent(path)?;
        symlink(target, path)
    } else if source.exists() {
        bind(path, path)?;
        make_read_only(path, libc::AT_RECURSIVE)
    } else {
        Ok(())
    }
}

/// Shows something of the user's at its own path. Writes go to `scratch`, or where that cannot be, fail.
fn show(path: &Path, scratch: &str) -> io::Result<()> {
    if SYSTEM_FOLDERS.iter().any(|dir| path.starts_with(dir)) && path.exists() {
        return Ok(());
    }
    make_agents_parent(path)?;
    bind(path, path)?;
    make_read_only(path, libc::AT_RECURSIVE)?;
    if overlay(path, path, scratch).is_ok() {
        // Root's files are not the agent's, and a tool writes to the top folders and the marker files of its cache.
        let entries = WalkDir::new(path).max_depth(2).into_iter().flatten();
        let is_roots = |entry: &walkdir::DirEntry| {
            entry.path().symlink_metadata().is_ok_and(|meta| {
                meta.uid() == 0 && (meta.is_dir() || meta.is_file() && meta.len() < 100)
            })
        };
        entries
            .filter(is_roots)
            .take(200)
            .for_each(|entry| drop(give_to_agent(entry.path())));
    }
    Ok(())
}

/// Shows a project's files in their own place.
fn show_tree(StagedTree { copy, root }: &StagedTree) -> io::Result<()> {
    make_agents_parent(root)?;
    fs::create_dir_all(root)?;
    let (copy, root) = (on_host(copy), root.clone());
    overlay(&copy, &root, "/.mounts/tree").or_else(|_| {
        mount_new("tmpfs", &root, "mode=755,size=2g")?;
        StagedTree {
            copy,
            root: root.clone(),
        }
        .copy_to(&root, Some(AGENT), |_| None)
    })
}

/// Shows `lower` at `target`, with its changes kept in `scratch`.
fn overlay(lower: &Path, target: &Path, scratch: &str) -> io::Result<()> {
    mount_new("tmpfs", scratch, "mode=755,size=1g")?;
    let [upper, work] = ["upper", "work"].map(|name| Path::new(scratch).join(name));
    fs::create_dir(&upper)
        .and(fs::create_dir(&work))
        .and(give_to_agent(&upper))?;
    let lower = lower
        .to_string_lossy()
        .replace('\\', "\\\\")
        .replace(',', "\\,")
        .replace(':', "\\:");
    let options = format!(
        "userxattr,lowerdir={lower},upperdir={},workdir={}",
        upper.display(),
        work.display()
    );
    let kind = Some("overlay");
    Ok(mount(
        kind,
        target,
        kind,
        MsFlags::MS_NOSUID,
        Some(&*options),
    )?)
}

fn give_to_agent(path: &Path) -> io::Result<()> {
    chown(path, Some(AGENT), Some(AGENT))
}

fn make_agents_parent(path: &Path) -> io::Result<()> {
    let missing = Vec::from_iter(path.ancestors().skip(1).take_while(|dir| !dir.exists()));
    make_parent(path)?;
    missing.into_iter().try_for_each(give_to_agent)
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn bind(source: &Path, target: &Path) -> io::Result<()> {
    let source = on_host(source);
    make_parent(target)?;
    if source.is_dir() {
        fs::create_dir_all(target)?
    } else {
        fs::write(target, "")?
    }
    mount(
        Some(&source),
        target,
        NONE,
        MsFlags::MS_BIND | MsFlags::MS_REC,
        NONE,
    )
    .map_err(during(format!("mounting {}", target.display())))
}

fn mount_new(kind: &str, target: impl AsRef<Path>, options: &str) -> io::Result<()> {
    let target = target.as_ref();
    fs::create_dir_all(target)?;
    let mut flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV;
    flags.set(MsFlags::MS_NOEXEC, kind == "proc");
    mount(Some(kind), target, Some(kind), flags, Some(options))
        .map_err(during(format!("mounting {}", target.display())))
}

/// Makes a mount read-only by `mount_setattr` (Linux 5.12), since a remount would leave the mounts below writable.
fn make_read_only(target: &Path, flags: libc::c_int) -> io::Result<()> {
    let path = CString::new(target.as_os_str().as_bytes())?;
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: both pointers outlive the call, and the size is the struct's.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            &attributes,
            size_of_val(&attributes),
        )
    };
    Errno::result(result)
        .map(drop)
        .map_err(during(format!("making {} read-only", target.display())))
}
