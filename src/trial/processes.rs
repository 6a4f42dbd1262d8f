//! Everything that the CLI started. The jail adopts orphans, so all of it descends from this process.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{POLL, Protocol};
use crate::{mcp, text};

/// The processes in the jail.
pub struct Processes {
    system: Mutex<System>,
    launch: Mutex<Launched>,
}

#[derive(Default)]
struct Launched {
    cli: Option<u32>,
    /// Alive before the first call, so not an attempt's work: the CLI itself and its servers.
    standing: Option<HashSet<Pid>>,
}

impl Processes {
    pub fn new() -> io::Result<Self> {
        let system = System::new()
            .map_err(|cause| io::Error::other(format!("cannot list processes: {cause}")))?;
        Ok(Self {
            system: Mutex::new(system),
            launch: Mutex::default(),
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
            .get_or_insert_with(|| descendants(&mut self.system()));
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
        let new: Vec<_> = descendants(&mut system)
            .into_iter()
            .filter(is_new)
            .collect();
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
                .any(|own| own.starts_with(format!("{variable}=").as_bytes()))
        };
        let standing = self.launch().standing.clone().unwrap_or_default();
        let all = descendants(&mut self.system());
        Some(
            all.difference(&standing)
                .filter(is_sender)
                .any(has_variable),
        )
    }

    pub fn kill_all(&self) {
        let pid = |id: u32| nix::unistd::Pid::from_raw(id.cast_signed());
        // Where orphans cannot be adopted, the group is the only hold on them.
        if let Some(cli) = self
            .launch()
            .cli
            .filter(|_| !cfg!(any(target_os = "linux", target_os = "android")))
        {
            let _ = killpg(pid(cli), Signal::SIGKILL);
        }
        let give_up = Instant::now() + Duration::from_secs(5);
        let mut quiet_looks = 0;
        while quiet_looks < 2 && Instant::now() < give_up {
            let alive = descendants(&mut self.system());
            for process in &alive {
                let _ = kill(pid(process.as_u32()), Signal::SIGKILL);
            }
            if alive.is_empty() {
                quiet_looks += 1;
            } else {
                quiet_looks = 0;
                std::thread::sleep(POLL);
            }
        }
    }
}

fn descendants(system: &mut System) -> HashSet<Pid> {
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    let own = Pid::from_u32(std::process::id());
    let processes = system.processes();
    let is_ours = |pid: &Pid| {
        let ancestors = std::iter::successors(Some(*pid), |pid| processes.get(pid)?.parent());
        ancestors
            .skip(1)
            .take(processes.len())
            .any(|ancestor| ancestor == own)
    };
    let alive = processes
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie);
    alive.map(sysinfo::Process::pid).filter(is_ours).collect()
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
