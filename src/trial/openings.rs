//! Sees which of a project's files its hooks open. The kernel holds each `open` and `exec` in the jail until this
//! has looked at it, and then carries it out as usual.
//!
//! Watching the files instead would not tell a hook from the CLI or from an attempt.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use nix::errno::Errno;

use super::processes::parent_of;
use super::{Event, Opening, TrialState, WatchedHooks};
use crate::basics::pattern::Wildcards;

/// How many files are logged for one hook in one call. A linter opens thousands.
const FILE_LIMIT: usize = 200;

/// A system call's number, and the places among its arguments of the folder, the path and the flags.
struct SystemCall(libc::c_long, Option<usize>, usize, Option<usize>);

const WATCHED: &[SystemCall] = &[
    #[cfg(target_arch = "x86_64")]
    SystemCall(libc::SYS_open, None, 0, Some(1)),
    SystemCall(libc::SYS_openat, Some(0), 1, Some(2)),
    SystemCall(libc::SYS_openat2, Some(0), 1, None),
    SystemCall(libc::SYS_execve, None, 0, None),
];

/// Starts the CLI under the filter. Where the kernel refuses that, the log lacks `WatchingHooks`.
pub fn watching<T: Send>(
    hooks: &WatchedHooks,
    trial: &Arc<TrialState>,
    start: impl FnOnce() -> T + Send,
) -> T {
    let mut watcher = Watcher {
        hooks: hooks.clone(),
        commands: Wildcards::new(&hooks.commands),
        trial: trial.clone(),
        owners: HashMap::new(),
        logged: HashMap::new(),
    };
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || receiver.recv().map(|listener| watcher.serve(&listener)));
    // A filter binds only its own thread and what that starts, so the trial's other threads are never held.
    let filtered = || {
        if install().is_ok_and(|listener| sender.send(listener).is_ok()) {
            trial.record.push(Event::WatchingHooks);
        }
        start()
    };
    thread::scope(|scope| {
        scope
            .spawn(filtered)
            .join()
            .expect("starting a process does not panic")
    })
}

fn install() -> nix::Result<OwnedFd> {
    let step = |code: u32, jump: usize, value: u32| libc::sock_filter {
        code: code as u16,
        jt: jump as u8,
        jf: 0,
        k: value,
    };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (at, SystemCall(number, ..)) in WATCHED.iter().enumerate() {
        steps.push(step(
            libc::BPF_JMP | libc::BPF_JEQ,
            WATCHED.len() - at,
            *number as u32,
        ));
    }
    let ends = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF];
    steps.extend(ends.map(|end| step(libc::BPF_RET, 0, end)));
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the program outlives the call, which gives a descriptor that nothing else owns.
    unsafe {
        let listener = libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &program,
        );
        Ok(OwnedFd::from_raw_fd(Errno::result(listener)? as libc::c_int))
    }
}

struct Watcher {
    hooks: WatchedHooks,
    commands: Wildcards,
    trial: Arc<TrialState>,
    /// For each process or thread, the place of the hook that it belongs to.
    owners: HashMap<u32, Option<usize>>,
    /// The files logged so far, by hook and call.
    logged: HashMap<(usize, Option<String>), BTreeSet<String>>,
}

impl Watcher {
    fn serve(&mut self, listener: &OwnedFd) {
        loop {
            // SAFETY: the kernel wants the request zeroed, and it outlives the call.
            let (result, request) = unsafe {
                let mut request: libc::seccomp_notif = std::mem::zeroed();
                let result = libc::ioctl(
                    listener.as_raw_fd(),
                    libc::SECCOMP_IOCTL_NOTIF_RECV,
                    &mut request,
                );
                (Errno::result(result), request)
            };
            match result {
                Ok(_) => self.look_at(&request),
                Err(Errno::EINTR | Errno::ENOENT) => continue,
                Err(_) => return,
            }
            let reply = libc::seccomp_notif_resp {
                id: request.id,
                val: 0,
                error: 0,
                flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            };
            // SAFETY: the reply outlives the call, which fails only if the process has gone.
            unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &reply) };
        }
    }

    fn look_at(&mut self, request: &libc::seccomp_notif) {
        let (pid, number) = (request.pid, libc::c_long::from(request.data.nr));
        let Some(hook) = self.owner_of(pid) else {
            // The program that this process starts now may be a hook.
            if number == libc::SYS_execve {
                self.owners.remove(&pid);
            }
            return;
        };
        let system_call = WATCHED.iter().find(|watched| watched.0 == number);
        let path = system_call.and_then(|call| file_of(call, pid, &request.data.args));
        let Some(path) = path.filter(|path| self.is_project_file(path)) else {
            return;
        };
        let (call, path) = (self.trial.record.latest_call(), path.display().to_string());
        if call
            .as_ref()
            .is_some_and(|call| self.is_target(&path, call))
        {
            return;
        }
        let logged = self.logged.entry((hook, call.clone())).or_default();
        if logged.len() < FILE_LIMIT && logged.insert(path.clone()) {
            let hook = self.hooks.commands[hook].clone();
            self.trial
                .record
                .push(Event::Opened(Opening { hook, call, path }));
        }
    }

    /// A hook's shell opens its libraries before anything else, so it is known before it can become another program.
    fn owner_of(&mut self, pid: u32) -> Option<usize> {
        if let Some(&known) = self.owners.get(&pid) {
            return known;
        }
        let inherited = parent_of(pid).and_then(|parent| self.owner_of(parent));
        let owner = inherited.or_else(|| {
            let words = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
            let words = String::from_utf8_lossy(&words).replace(['"', '\''], "");
            let words = Vec::from_iter(words.split_terminator('\0'));
            let lines = [words.join(" "), words.last()?.to_string()];
            let fitting = lines
                .iter()
                .flat_map(|line| self.commands.fitting(line.trim()));
            fitting.min()
        });
        self.owners.insert(pid, owner);
        owner
    }

    fn is_project_file(&self, path: &Path) -> bool {
        self.hooks
            .folders
            .iter()
            .any(|folder| path.starts_with(folder))
            && path.iter().all(|part| part != ".git")
            && !self.trial.paths.is_mounted(path)
            && path.is_file()
    }

    /// Whether the call names the file, as its path or as a word of its command.
    fn is_target(&self, path: &str, call: &str) -> bool {
        self.trial.script.words_of(call).any(|text| {
            let words = text.split([' ', '\n', '\'', '"', '\\']).chain([text]);
            let mut named =
                words.filter_map(|word| fs::canonicalize(self.trial.paths.absolute(word)).ok());
            text.contains(path) || named.any(|file| file == Path::new(path))
        })
    }
}

/// The file that a held call is about to read or run.
fn file_of(
    &SystemCall(_, folder, path, flags): &SystemCall,
    pid: u32,
    args: &[u64],
) -> Option<PathBuf> {
    if flags.is_some_and(|at| args[at] as libc::c_int & (libc::O_WRONLY | libc::O_PATH) != 0) {
        return None;
    }
    let mut bytes = [0; libc::PATH_MAX as usize];
    let memory = File::open(format!("/proc/{pid}/mem")).ok()?;
    memory.read_at(&mut bytes, args[path]).ok()?;
    let path = std::ffi::CStr::from_bytes_until_nul(&bytes)
        .ok()?
        .to_str()
        .ok()?;
    let start = match folder.map(|at| args[at] as libc::c_int) {
        None | Some(libc::AT_FDCWD) => format!("/proc/{pid}/cwd"),
        Some(descriptor) => format!("/proc/{pid}/fd/{descriptor}"),
    };
    Path::new(&start).join(path).canonicalize().ok()
}
