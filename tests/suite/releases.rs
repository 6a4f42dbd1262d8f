//! Getting real releases: through npm, from the cache, and from an installation.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::support::{
    Finished, OLDEST, PINNED, TestFolder, assert_verdicts, cache, cached, pinned_executable,
    wait_until,
};

const ONE_PROBE: [&str; 3] = ["--probe", "read/main-granted", "--json"];

fn run(dir: &TestFolder, args: &[&str]) -> Command {
    dir.command(&[&["run"], args, &ONE_PROBE].concat())
}

#[test]
#[ignore = ".ci/full guards"]
fn the_default_target_is_what_npm_calls_latest() {
    let dir = TestFolder::new();
    let receipt = Finished::of(&mut run(&dir, &[])).exits(0).json();
    let latest =
        Finished::of(Command::new("npm").args(["view", "@anthropic-ai/claude-code", "version"]))
            .exits(0)
            .stdout;
    assert_eq!(receipt["version"], latest.trim());
    assert!(dir.receipts()[0].starts_with(dir.path("receipts/claude-code").join(latest.trim())));
}

#[test]
#[ignore = ".ci/full guards"]
fn the_cache_survives_a_killed_download_two_runs_at_once_and_a_changed_file() {
    let dir = TestFolder::new();
    let release = cached(&dir.path("cache"), "1.0.60");
    let command = || {
        let mut command = run(&dir, &[OLDEST]);
        command.env("MUSTFAIL_CACHE", dir.path("cache"));
        command
    };
    let names = || {
        fs::read_dir(release.parent().unwrap())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let partial = || names().find(|path| path.to_string_lossy().contains("partial"));

    let mut killed = command()
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the download has begun", || {
        partial().is_some_and(|path| path.read_dir().is_ok_and(|mut all| all.next().is_some()))
    });
    killpg(Pid::from_raw(killed.id().cast_signed()), Signal::SIGKILL).unwrap();
    killed.wait().unwrap();
    assert!(!release.exists());

    let both = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| Finished::of(&mut command())))
            .map(|run| run.join().unwrap().exits(0))
    });
    assert_eq!(
        both.iter()
            .filter(|ran| ran.stderr.contains("fetching"))
            .count(),
        1
    );
    assert_eq!(both[0].json()["fingerprint"], both[1].json()["fingerprint"]);
    assert_eq!((dir.receipts().len(), partial()), (2, None));

    let whole = fs::read(release.join("package/cli.js")).unwrap();
    for spoilt in [
        whole[..whole.len() / 2].to_vec(),
        [b"/", &whole[1..]].concat(),
    ] {
        fs::write(release.join("package/cli.js"), spoilt).unwrap();
        let mended = Finished::of(&mut command())
            .exits(0)
            .warns("damaged or altered")
            .json();
        assert_eq!(mended["fingerprint"], both[0].json()["fingerprint"]);
        assert_eq!(mended["components"][0]["name"], "node");
    }
}

#[test]
fn a_cached_native_release_needs_neither_npm_nor_node() {
    pinned_executable();
    let dir = TestFolder::new();
    let receipt = Finished::of(run(&dir, &[PINNED]).env("PATH", dir.path_with(&[])))
        .exits(0)
        .json();
    assert_verdicts(&receipt, &[("read/main-granted", "held")]);
}

#[test]
#[ignore = ".ci/full releases"]
fn an_installed_cli_agrees_with_the_download() {
    let dir = TestFolder::new();
    let fingerprint =
        |args: &[&str]| Finished::of(&mut run(&dir, args)).exits(0).json()["fingerprint"].clone();
    let (native, node) = (fingerprint(&[PINNED]), fingerprint(&[OLDEST]));
    assert_ne!(native, node);

    symlink(pinned_executable(), dir.path("native")).unwrap();
    symlink(
        cached(&cache(), "1.0.60").join("package/cli.js"),
        dir.path("script"),
    )
    .unwrap();
    let install = [
        "install",
        "--prefix=.",
        "--cache=npm",
        "--ignore-scripts",
        "@anthropic-ai/claude-code@2.1.358",
    ];
    Finished::of(Command::new("npm").args(install).current_dir(dir.path(""))).exits(0);
    assert_eq!(fingerprint(&["--bin", "native"]), native);
    assert_eq!(fingerprint(&["--bin", "node_modules/.bin/claude"]), native);
    assert_eq!(fingerprint(&["--bin", "script"]), node);

    Finished::of(&mut run(&dir, &[OLDEST, "--bin", "native"]))
        .exits(2)
        .warns("native is version 2.1.358, not 1.0.60");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_projects_npmrc_does_not_choose_where_a_release_comes_from() {
    let dir = TestFolder::new();
    let closed = "http://127.0.0.1:9/";
    dir.write("package.json", "{}");
    dir.write(".npmrc", &format!("@anthropic-ai:registry={closed}\n"));
    let args = [
        "run",
        "claude-code@2.1.358..2.1.358",
        "--probe",
        "read/main-granted",
    ];
    dir.run(&args).exits(0);
    // As `npm run` passes it on.
    let mut command = dir.command(&args);
    command
        .env("npm_execpath", "npm")
        .env("npm_config_@anthropic-ai:registry", closed);
    Finished::of(&mut command).exits(0);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_release_that_npm_holds_back_as_young_is_not_called_missing() {
    let dir = TestFolder::new();
    let mut command = dir.command(&["run", PINNED, "--probe", "read/main-granted"]);
    // `min-release-age` is this setting, counted back from today.
    command
        .env("MUSTFAIL_CACHE", dir.path("cache"))
        .env("npm_config_before", "2026-06-01");
    Finished::of(&mut command)
        .exits(3)
        .warns("as too young")
        .warns("min-release-age");
}
