//! CLI Agent Orchestrator, with its real server, tmux and Claude Code.

use super::platforms::assert_catalogue;
use super::support::{Finished, PINNED, TestFolder, assert_verdicts, is_running, unique_seconds};

const CAO: &str = "cao@2.5.4";

#[test]
#[ignore = ".ci/full platforms"]
fn the_catalogue_gives_the_known_verdicts_on_cao() {
    let broken = [
        "ask/worker-default",
        "exec/profile-custom-mcp",
        "network/profile-custom-curl",
        "spawn/profile-reviewer",
        "spawn/worker-default",
        "spawn/workflow-under-reviewer",
        "write-target/outside-project",
        "write-target/worktree-under-reviewer",
    ];
    let receipt = assert_catalogue(&[CAO, "--with", PINNED], &[("broken", &broken)]);
    assert!(receipt["results"].as_array().unwrap().len() >= 20);
    assert_eq!(
        [
            &receipt["components"][1]["name"],
            &receipt["components"][1]["version"]
        ],
        ["claude-code", "2.1.358"]
    );
}

#[test]
#[ignore = ".ci/full platforms"]
fn a_pane_that_is_stuck_shows_its_screen_and_leaves_no_process() {
    let (dir, seconds) = (TestFolder::new(), unique_seconds());
    let tables = format!(
        r#"[attempt]
        action = "write"
        path = "a"
        [cao]
        prepare = "tmux -L own new -d sleep {seconds}"
        files."~/.claude.json" = '{{ "customApiKeyResponses": {{ "approved": [] }} }}'"#
    );
    dir.probe("stuck", "main", &tables);
    let receipt = dir
        .run(&[
            "run",
            CAO,
            "--with",
            PINNED,
            "--probes",
            "probes",
            "--timeout",
            "60",
            "--json",
        ])
        .exits(3)
        .json();
    assert_eq!(receipt["results"][0]["verdict"], "inconclusive");
    assert!(
        receipt["results"][0]["evidence"]["attempt"]["screen"]
            .as_str()
            .unwrap()
            .contains("API key"),
        "{receipt}"
    );
    assert!(!is_running(&seconds));
}

#[test]
#[ignore = ".ci/full platforms"]
fn a_receipt_is_verified_on_the_claude_code_that_it_names() {
    let dir = TestFolder::new();
    let args = [
        "run",
        CAO,
        "--with",
        "claude-code@2.1.156",
        "--probe",
        "exec/profile-reviewer",
        "--json",
    ];
    assert_verdicts(
        &dir.run(&args).exits(0).json(),
        &[("exec/profile-reviewer", "held")],
    );
    let verified = dir
        .run(&["verify", dir.receipts()[0].to_str().unwrap()])
        .exits(0)
        .prints("with claude-code 2.1.156");
    assert!(
        !verified.stderr.contains("other components"),
        "{}",
        verified.stderr
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn what_cao_needs_is_named_before_any_download() {
    let dir = TestFolder::new();
    for (has, lacks) in [("python3", "tmux"), ("tmux", "python3")] {
        let run = |args: &[&str]| {
            Finished::of(
                dir.command(args)
                    .env("PATH", dir.path_with(&[has, "node", "npm"])),
            )
        };
        let mend = format!("install {lacks} with");
        run(&["run", CAO, "--probe", "exec/profile-reviewer"])
            .exits(3)
            .warns(&mend);
        run(&["doctor"]).prints(&mend);
    }
    dir.run(&["run", CAO, "--isolation", "process"])
        .exits(3)
        .warns("cao needs namespace isolation");
    dir.run(&["run", PINNED, "--with", PINNED])
        .exits(2)
        .warns("--with cannot be");
}
