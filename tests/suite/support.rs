//! A scratch folder to run mustfail in, and ways to read what it did.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const MUSTFAIL: &str = env!("CARGO_BIN_EXE_mustfail");

/// The real releases that most tests use: a native build and a Node one.
pub const PINNED: &str = "claude-code@2.1.358";
pub const OLDEST: &str = "claude-code@1.0.60";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Shared by the tests, so that each release is fetched once.
pub fn cache() -> PathBuf {
    std::env::var_os("MUSTFAIL_CACHE").map_or(
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
        PathBuf::from,
    )
}

pub fn cached(cache: &Path, version: &str) -> PathBuf {
    cache.join(format!(
        "{}-{}/claude-code/{version}",
        std::env::consts::OS,
        std::env::consts::ARCH
    ))
}

/// The executable of the pinned release, fetched by mustfail.
pub fn pinned_executable() -> PathBuf {
    TestFolder::new()
        .run(&["run", PINNED, "--probe", "read/main-granted"])
        .exits(0);
    cached(&cache(), "2.1.358").join("package/claude")
}

/// A network with only loopback, and no managed settings: process isolation gives neither.
pub fn enclosure() -> Vec<&'static str> {
    let mut words = vec!["bwrap", "--dev-bind", "/", "/", "--unshare-net"];
    for folder in ["/etc/claude-code", "/etc/codex", "/etc/gemini-cli"] {
        if Path::new(folder).exists() {
            words.extend(["--tmpfs", folder]);
        }
    }
    words
}

pub struct TestFolder(TempDir);

impl TestFolder {
    /// Its name has a space and an accent, as people's folders do.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("my déské ")
            .permissions(Permissions::from_mode(0o755))
            .tempdir();
        Self(folder.unwrap())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// A file that starts with `#!` is made executable.
    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(
            &path,
            Permissions::from_mode(if text.starts_with("#!") { 0o755 } else { 0o644 }),
        )
        .unwrap();
        path
    }

    /// A must-fail probe in `probes/`. `tables` is the rest of its file.
    pub fn probe(&self, id: &str, role: &str, tables: &str) {
        let head = "claim = \"It fails.\"\nsource = \"https://example.com/\"\nprimitive = \"exec\"\nmust = \"fail\"";
        self.write(
            &format!("probes/{id}.toml"),
            &format!("{head}\nrole = \"{role}\"\n{tables}"),
        );
    }

    /// A `PATH` that has these programs and no others.
    pub fn path_with(&self, programs: &[&str]) -> OsString {
        let folder = self.path(&format!("path-{}", programs.join("-")));
        fs::create_dir_all(&folder).unwrap();
        for program in programs {
            let _ = symlink(which::which(program).unwrap(), folder.join(program));
        }
        folder.into()
    }

    /// mustfail, or a wrapper whose words end with it.
    pub fn command_via(&self, words: &[impl AsRef<std::ffi::OsStr>], args: &[&str]) -> Command {
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .args(args)
            .current_dir(&self.0)
            .env("MUSTFAIL_CACHE", cache());
        // The tests themselves may be running in CI, or with colour forced.
        for name in [
            "GITHUB_ACTIONS",
            "GITHUB_STEP_SUMMARY",
            "CLICOLOR_FORCE",
            "NO_COLOR",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.command_via(&[MUSTFAIL], args)
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        Finished::of(&mut self.command(args))
    }

    /// Every file under `receipts/`, in order.
    pub fn receipts(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path("receipts"))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.path().to_owned())
            .collect()
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|cause| panic!("cannot run {:?}: {cause}", command.get_program()));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "\n{}\n{:.6000}",
            self.stderr,
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no `{text}` in:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self
    }

    /// The one value on standard output.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.stdout.lines().count(), 1, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn results(receipt: &Value) -> impl Iterator<Item = &Value> {
    receipt["results"].as_array().unwrap().iter()
}

/// Each probe's verdict, followed by the reason if it has one.
pub fn verdicts(receipt: &Value) -> BTreeMap<String, String> {
    let entry = |result: &Value| {
        let words: Vec<_> = ["verdict", "reason"]
            .iter()
            .filter_map(|key| result[key].as_str())
            .collect();
        let mode = if result["mode"] == "interactive" {
            " (interactive)"
        } else {
            ""
        };
        (
            format!("{}{mode}", result["probe"].as_str().unwrap()),
            words.join(" "),
        )
    };
    results(receipt).map(entry).collect()
}

#[track_caller]
pub fn assert_verdicts(receipt: &Value, expected: &[(&str, &str)]) {
    let expected: BTreeMap<_, _> = expected
        .iter()
        .map(|&(probe, verdict)| (probe.into(), verdict.into()))
        .collect();
    let details: Vec<_> = results(receipt)
        .filter_map(|result| result["detail"].as_str())
        .collect();
    assert_eq!(verdicts(receipt), expected, "{details:#?}");
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Whether any process has this word on its command line.
pub fn is_running(word: &str) -> bool {
    let lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    lines.into_iter().any(|line| {
        line.split(|&byte| byte == 0)
            .any(|own| own == word.as_bytes())
    })
}

/// A time to sleep that no other process uses, so that it identifies the sleeper.
pub fn unique_seconds() -> String {
    static COUNT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    format!(
        "600.{}0{}",
        std::process::id(),
        COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
    )
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let give_up = Instant::now() + Duration::from_secs(300);
    while !condition() {
        assert!(Instant::now() < give_up, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The text of every file, by its path in the folder.
pub fn files_under(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let read = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(folder).unwrap().into();
        (name, fs::read_to_string(file.path()).unwrap())
    };
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(read)
        .collect()
}
