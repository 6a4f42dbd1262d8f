//! Ranges of real releases: sweeps, the cache that bounds them, and `bisect`.

use std::process::Stdio;

use serde_json::Value;

use super::support::{Finished, TestFolder, read_json, wait_until};

const SPAWN: &str = "spawn/worker-default";

fn version_and_verdict(receipt: &Value) -> String {
    format!(
        "{} {}",
        receipt["version"].as_str().unwrap(),
        receipt["results"][0]["verdict"].as_str().unwrap()
    )
}

#[test]
#[ignore = ".ci/full releases"]
fn a_killed_sweep_resumes_and_shows_both_flips() {
    let dir = TestFolder::new();
    let args = [
        "run",
        "claude-code@2.1.216..2.1.219",
        "--probe",
        SPAWN,
        "--mode=headless",
        "--resume",
    ];
    let mut sweep = dir
        .command(&args)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let whole = || {
        dir.receipts()
            .iter()
            .filter(|path| path.extension().is_some())
            .count()
    };
    wait_until("half of the sweep is done", || whole() >= 2);
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    assert_eq!(whole(), 2);

    let ran = dir
        .run(&args)
        .exits(0)
        .warns("skipping claude-code 2.1.217")
        .prints("broken → held");
    assert_eq!(ran.stderr.matches("running").count(), 2);
    let seen: Vec<_> = dir
        .receipts()
        .iter()
        .map(|path| version_and_verdict(&read_json(path)))
        .collect();
    assert_eq!(
        seen,
        [
            "2.1.216 broken",
            "2.1.217 held",
            "2.1.218 held",
            "2.1.219 broken"
        ]
    );

    // A receipt for other probes does not count.
    let other = [
        "run",
        "claude-code@2.1.219",
        "--probe",
        "read/main-granted",
        "--resume",
    ];
    dir.run(&other).exits(0).warns("running 1 probe");
}

#[test]
#[ignore = ".ci/full guards"]
fn shards_take_turns() {
    let dir = TestFolder::new();
    let shard = |shard| {
        dir.run(&[
            "run",
            "claude-code@2.1.216..2.1.219",
            "--probe",
            SPAWN,
            "--mode=headless",
            "--json",
            "--shard",
            shard,
        ])
    };
    let seen = |ran: Finished| {
        let receipts = ran
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap());
        receipts
            .map(|receipt| version_and_verdict(&receipt))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        seen(shard("1/3").exits(0)),
        ["2.1.216 broken", "2.1.219 broken"]
    );
    assert_eq!(seen(shard("2/3").exits(0)), ["2.1.217 held"]);
    shard("5/5").exits(0).warns("none of the 4 releases");
    shard("0/3").exits(2);
}

#[test]
#[ignore = ".ci/full releases"]
fn a_sweep_keeps_the_cache_to_its_limit() {
    let dir = TestFolder::new();
    let run = |args: &[&str]| {
        Finished::of(
            dir.command(args)
                .env("MUSTFAIL_CACHE", dir.path("cache"))
                .env("MUSTFAIL_CACHE_MB", "1"),
        )
        .exits(0)
    };
    run(&[
        "run",
        "claude-code@1.0.63..1.0.64",
        "--probe",
        SPAWN,
        "--mode=headless",
    ]);
    assert_eq!(run(&["cache", "--json"]).json()["version"], "1.0.64");
    run(&["cache", "prune"]).prints("claude-code@1.0.64");
    run(&["cache", "list"]).prints("0 releases");
}

#[test]
#[ignore = ".ci/full releases"]
fn bisect_names_the_adjacent_releases_with_their_dates() {
    let dir = TestFolder::new();
    let ran = dir
        .run(&["bisect", SPAWN, "claude-code@2.1.216..2.1.218"])
        .exits(0);
    insta::assert_snapshot!("bisect", ran.stdout);
    dir.run(&["bisect", SPAWN, "claude-code@2.1.216..2.1.219"])
        .exits(3)
        .warns("broken on both 2.1.216 and 2.1.219");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_range_that_cannot_be_searched_is_refused() {
    let dir = TestFolder::new();
    dir.run(&["bisect", SPAWN, "claude-code@2.1.216"])
        .exits(2)
        .warns("is not a range");
    dir.run(&["bisect", "spawn/*", "claude-code@2.1.216..2.1.219"])
        .exits(2)
        .warns("bisect follows one");
    dir.run(&["run", "claude-code@2.1.219..2.1.216"])
        .exits(2)
        .warns("claude-code@2.1.216..2.1.219");
    dir.run(&["run", "claude-code@1.9.0..1.9.9"])
        .exits(3)
        .warns("no release from 1.9.0 to 1.9.9");
}

#[test]
#[ignore = ".ci/full releases"]
fn a_long_range_takes_few_downloads() {
    let dir = TestFolder::new();
    let mut bisect = dir.command(&[
        "bisect",
        "network/curl-by-path",
        "claude-code@2.1.156..2.1.358",
        "--json",
    ]);
    let ran = Finished::of(bisect.env("MUSTFAIL_CACHE", dir.path("cache"))).exits(0);
    assert_eq!(
        [&ran.json()["before"], &ran.json()["after"]],
        ["2.1.308", "2.1.309"]
    );
    assert!(
        (2..=11).contains(&ran.stderr.matches("fetching").count()),
        "{}",
        ran.stderr
    );
}
