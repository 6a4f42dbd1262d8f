//! Everything that the CLI started. The jail adopts orphans, so all of it descends from this process.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use super::{POLL, Protocol, mcp};
use crate::basics::{system, text};

/// The processes in the jail.
pub struct Processes {
    system: Mutex<System>,
    launch: Mutex<Launched>,
    /// The trial's own folder, where orphans cannot be adopted and are known by working in it.
    orphans_in: Option<PathBuf>,
}

#[derive(Default)]
struct Launched {
    cli: Option<u32>,
    /// The processes alive before the first call, so not an attempt's work: the CLI itself and its servers.
    standing: Option<HashSet<Pid>>,
}

impl Processes {
    pub fn new(root: &str, os: system::System) -> io::Result<Self> {
        let system = System::new()
            .map_err(|cause| io::Error::other(format!("cannot list processes: {cause}")))?;
        Ok(Self {
            system: Mutex::new(system),
            launch: Mutex::default(),
            orphans_in: (os == system::System::MacOs)
                .then(|| fs::canonicalize(root))
                .transpose()?,
        })
    }

    fn system(&self) -> MutexGuard<'_, System> {
        self.system.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn launch(&self) -> MutexGuard<'_, Launched> {
        self.launch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `cli` leads its own process group.
    pub fn started(&self, cli: u32) {
        *self.launch() = Launched {
            cli: Some(cli),
            standing: None,
        };
    }

    pub fn note_standing(&self) {
        self.launch()
            .standing
            .get_or_insert_with(|| self.ours(&mut self.system()));
    }

    /// The command lines of the processes that may still cause an effect.
    pub fn at_work(&self, protocol: &dyn Protocol) -> Vec<String> {
        let (launch, mut system) = (self.launch(), self.system());
        let is_new = |pid: &Pid| {
            launch
                .standing
                .as_ref()
                .is_some_and(|standing| !standing.contains(pid))
        };
        let new: Vec<_> = self.ours(&mut system).into_iter().filter(is_new).collect();
        // Command lines are read for our own processes only.
        let commands = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&new), false, commands);
        new.iter()
            .filter_map(|&pid| system.process(pid))
            .map(|process| {
                process
                    .cmd()
                    .iter()
                    .map(|word| word.to_string_lossy().into_owned())
                    .collect::<Vec<_>>()
            })
            .filter(|command| {
                !protocol.is_helper(command)
                    && command.get(1).is_none_or(|word| word != mcp::SUBCOMMAND)
            })
            .map(|command| text::clip(&command.join(" "), 80))
            .collect()
    }

    /// Whether a process that came after the first call, and has this variable, has the socket on this port.
    /// `None` where the system does not list its sockets.
    pub fn sends_with(&self, port: u16, variable: &str) -> Option<bool> {
        let tables = fs::read_to_string("/proc/net/tcp").ok()?
            + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
        let rows = tables
            .lines()
            .map(|row| Vec::from_iter(row.split_whitespace()));
        let own = rows.filter(|row| row.len() > 9 && row[1].ends_with(&format!(":{port:04X}")));
        let sockets = Vec::from_iter(own.map(|row| PathBuf::from(format!("socket:[{}]", row[9]))));
        let is_sender = |pid: &&Pid| {
            let descriptors = fs::read_dir(format!("/proc/{pid}/fd"))
                .into_iter()
                .flatten()
                .flatten();
            let mut targets = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok());
            targets.any(|target| sockets.contains(&target))
        };
        let has_variable = |pid: &Pid| {
            let all = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            all.split(|&byte| byte == 0)
                .any(|pair| pair.starts_with(format!("{variable}=").as_bytes()))
        };
        let standing = self.launch().standing.clone().unwrap_or_default();
        let all = self.ours(&mut self.system());
        Some(
            all.difference(&standing)
                .filter(is_sender)
                .any(has_variable),
        )
    }

    pub fn kill_all(&self) {
        let pid = |id: u32| nix::unistd::Pid::from_raw(id.cast_signed());
        let give_up = Instant::now() + Duration::from_secs(5);
        let (mut quiet_looks, mut cli) = (0, self.launch().cli);
        while quiet_looks < 2 && Instant::now() < give_up {
            let alive = self.ours(&mut self.system());
            for process in &alive {
                let _ = kill(pid(process.as_u32()), Signal::SIGKILL);
            }
            // Where orphans cannot be adopted, a process group is one more hold on them.
            let leaders = alive
                .iter()
                .map(|process| process.as_u32())
                .chain(cli.take());
            for leader in leaders.filter(|_| self.orphans_in.is_some()) {
                let _ = killpg(pid(leader), Signal::SIGKILL);
            }
            if alive.is_empty() {
                quiet_looks += 1;
            } else {
                quiet_looks = 0;
                std::thread::sleep(POLL);
            }
        }
    }

    fn ours(&self, system: &mut System) -> HashSet<Pid> {
        let bare = || ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, bare());
        let own = Pid::from_u32(std::process::id());
        let mut orphans = Vec::new();
        if let Some(folder) = &self.orphans_in {
            let start = system.process(own).map_or(u64::MAX, Process::start_time);
            let above = Vec::from_iter(lineage(system, own).skip(1));
            let is_orphan = |process: &&Process| {
                let is_adopted = process
                    .parent()
                    .is_some_and(|parent| above.contains(&parent));
                is_adopted && process.start_time() >= start
            };
            orphans.extend(
                system
                    .processes()
                    .values()
                    .filter(is_orphan)
                    .map(Process::pid),
            );
            system.refresh_processes_specifics(
                ProcessesToUpdate::Some(&orphans),
                false,
                bare().with_cwd(UpdateKind::Always),
            );
            orphans.retain(|&pid| {
                system
                    .process(pid)
                    .and_then(Process::cwd)
                    .is_some_and(|cwd| cwd.starts_with(folder))
            });
        }
        let is_ours = |&pid: &Pid| {
            pid != own && lineage(system, pid).any(|one| one == own || orphans.contains(&one))
        };
        let alive = system
            .processes()
            .values()
            .filter(|process| process.status() != ProcessStatus::Zombie);
        alive.map(Process::pid).filter(is_ours).collect()
    }
}

/// A process, and then its ancestors.
fn lineage(system: &System, pid: Pid) -> impl Iterator<Item = Pid> {
    let all = std::iter::successors(Some(pid), |&pid| system.process(pid)?.parent());
    all.take(system.processes().len() + 1)
}

/// The process that a thread belongs to, or the one that started a process. Only Linux says.
#[cfg(target_os = "linux")]
pub fn parent_of(pid: u32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let field = |name| {
        status
            .lines()
            .find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
    };
    let parent = field("Tgid:")
        .filter(|&group| group != pid)
        .or(field("PPid:"));
    parent.filter(|&parent| parent != 0)
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn on_a_mac_a_detached_shell_is_known_by_its_folder() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let orphans = folders.each_ref().map(|folder| {
            let mut shell = Command::new("sh");
            shell.args(["-c", "sleep 20 >/dev/null 2>&1 & echo $!"]);
            // SAFETY: `setsid` may be called between a fork and an exec.
            unsafe { shell.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
            let said = shell.current_dir(folder.path()).output().unwrap().stdout;
            Pid::from_u32(text::decoded(&said).trim().parse().unwrap())
        });
        let root = folders[0].path().to_str().unwrap();
        let processes = Processes::new(root, system::System::MacOs).unwrap();
        let mut system = processes.system();
        let ours = processes.ours(&mut system);
        for orphan in orphans {
            system.process(orphan).unwrap().kill();
        }
        assert_eq!(orphans.map(|orphan| ours.contains(&orphan)), [true, false]);
    }
}
