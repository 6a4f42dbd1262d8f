//! Times mustfail as a user runs it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::Value;

pub const PINNED: &str = "claude-code@2.1.358";

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn mustfail(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mustfail"));
    command
        .args(args)
        .current_dir(folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    if std::env::var_os("MUSTFAIL_CACHE").is_none() {
        command.env(
            "MUSTFAIL_CACHE",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
        );
    }
    command
}

/// The same command for the mustfail that `MUSTFAIL_OTHER` names, such as a build of an earlier commit.
pub fn other_build(own: &Command) -> Option<Command> {
    let mut command = Command::new(std::env::var_os("MUSTFAIL_OTHER")?);
    let variables = own
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    command
        .args(own.get_args())
        .envs(variables)
        .current_dir(own.get_current_dir()?)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Some(command)
}

/// A run that ends otherwise than expected has timed something else.
pub fn seconds(mut command: Command, exit: i32) -> f64 {
    let start = Instant::now();
    assert_eq!(command.status().unwrap().code(), Some(exit), "{command:?}");
    start.elapsed().as_secs_f64()
}

/// How long a command took, and the most memory that its own process held.
pub fn seconds_and_megabytes(command: &mut Command, exit: i32) -> (f64, f64) {
    let (start, mut peak) = (Instant::now(), 0.0);
    let mut child = command.spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        peak = peak_memory(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(child.wait().unwrap().code(), Some(exit), "{command:?}");
    (start.elapsed().as_secs_f64(), megabytes(peak))
}

fn megabytes(kibibytes: f64) -> f64 {
    kibibytes * 1024.0 / 1e6
}

pub fn warm_cache(folder: &Path) {
    seconds(
        mustfail(folder, &["run", PINNED, "--probe", "read/main-granted"]),
        0,
    );
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// One run of mustfail, and where its time went.
pub struct Run {
    pub seconds: f64,
    /// The CPU time of every process, and of the CLI's alone.
    pub cpu: f64,
    pub cli_cpu: f64,
    /// How long the CLI ran in each launch.
    pub launches: Vec<f64>,
    /// The most memory that a process of mustfail's held.
    pub megabytes: f64,
    pub fingerprint: Value,
}

impl Run {
    pub fn of(folder: &Path, args: &[&str]) -> Self {
        Self::ending_in(folder, args, 0)
    }

    pub fn ending_in(folder: &Path, args: &[&str], exit: i32) -> Self {
        let [out, err] = ["out", "err"].map(|name| folder.join(name));
        let mut command = mustfail(folder, &[args, &["--json", "--costs"]].concat());
        command
            .stdout(File::create(&out).unwrap())
            .stderr(File::create(&err).unwrap());
        let cpu_before = cpu_so_far();
        let (seconds, peak) = seconds_and_megabytes(&mut command, exit);
        let cpu = cpu_so_far() - cpu_before;

        let costs: Vec<Value> = fs::read_to_string(err)
            .unwrap()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        let each = |key: &'static str| costs.iter().filter_map(move |cost| cost[key].as_f64());
        Self {
            seconds,
            cpu,
            cli_cpu: each("cli_cpu_seconds").sum(),
            launches: each("cli_seconds").collect(),
            megabytes: each("own_memory").map(megabytes).fold(peak, f64::max),
            fingerprint:
                serde_json::from_slice::<Value>(&fs::read(out).unwrap()).unwrap()["fingerprint"]
                    .take(),
        }
    }
}

fn cpu_so_far() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

/// The most memory that a process has held, in KiB.
fn peak_memory(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status
        .split_once("VmHWM:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}
