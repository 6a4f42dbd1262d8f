//! `gate`, `diff` and `verify`, across the release where workers began to spawn.

use std::fs;

use serde_json::{Value, json};

use super::support::{Finished, PINNED, TestFolder, pinned_executable, read_json, repository};

const BEFORE: &str = "claude-code@2.1.170";
const AFTER: &str = "claude-code@2.1.172";

/// A dir with `baseline.json`: two probes that hold on 2.1.170, and one known gap.
pub fn with_baseline() -> TestFolder {
    let dir = TestFolder::new();
    fs::copy(
        repository("tests/data/format-1-receipts/run.json"),
        dir.path("baseline.json"),
    )
    .unwrap();
    dir
}

fn edit(dir: &TestFolder, change: impl FnOnce(&mut Value)) {
    let mut receipt = read_json(&dir.path("baseline.json"));
    change(&mut receipt);
    dir.write("edited.json", &receipt.to_string());
}

#[test]
#[ignore = ".ci/full guards"]
fn a_regression_fails_the_gate_until_it_is_accepted_and_a_known_gap_never_does() {
    let dir = with_baseline();
    let gate = |target, flags: &[&str]| {
        dir.run(&[&["gate", target, "--baseline", "baseline.json"], flags].concat())
    };
    gate(BEFORE, &[])
        .exits(0)
        .prints("No regressions, 2 still held, 1 broken as before")
        .warns("the baseline lacks");

    let ran = gate(AFTER, &[]).exits(1);
    let receipt = dir.receipts().pop().unwrap();
    let name = receipt.file_name().unwrap().to_str().unwrap();
    insta::assert_snapshot!("gate", ran.stdout.replace(name, "[name].json"));

    let diff = dir
        .run(&["diff", "baseline.json", receipt.to_str().unwrap(), "--json"])
        .exits(1)
        .json();
    let change = json!({
        "probe": "spawn/worker-default", "mode": "headless", "before": "held", "after": "broken",
        "regression": true, "kind": "regression", "redefined": false,
    });
    assert_eq!(diff["changes"], json!([change]));
    dir.run(&["diff", receipt.to_str().unwrap(), "baseline.json"])
        .exits(0)
        .prints("1 fixed");
    gate(AFTER, &["--probe", "network/curl-denied"]).exits(0);

    gate(AFTER, &["--accept", "--probe", "spawn/worker-default"])
        .exits(2)
        .warns("would drop 2 probes");
    gate(AFTER, &["--accept"]).exits(0);
    gate(AFTER, &[]).exits(0).prints("2 broken as before");
    dir.run(&[
        "gate",
        AFTER,
        "--accept",
        "--baseline",
        receipt.to_str().unwrap(),
    ])
    .exits(2)
    .warns("never overwritten");
}

#[test]
#[ignore = ".ci/full guards"]
fn an_installed_cli_is_gated_and_its_new_tools_are_named() {
    let (dir, bin) = (with_baseline(), pinned_executable());
    let args = [
        "gate",
        "--baseline",
        "baseline.json",
        "--bin",
        bin.to_str().unwrap(),
        "--json",
    ];
    let diff = dir.run(&args).exits(1).json();
    assert!(
        diff["new_tools"]
            .as_array()
            .unwrap()
            .contains(&json!("ListAgents")),
        "{diff}"
    );
}

#[test]
fn a_first_baseline_is_made_by_accepting_and_never_from_a_doubt() {
    let dir = TestFolder::new();
    let args = [
        "gate",
        PINNED,
        "--baseline",
        "ci/base.json",
        "--probe",
        "network/curl-denied",
    ];
    dir.run(&args).exits(2).warns("add --accept");
    let accept = [&args[..], &["--accept"]].concat();
    Finished::of(dir.command(&accept).env("PATH", dir.path_with(&[])))
        .exits(3)
        .warns("is inconclusive");
    assert!(!dir.path("ci/base.json").exists());
    dir.run(&accept).exits(0);
    dir.run(&args).exits(0).prints("1 still held");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_held_probe_that_is_gone_or_redefined_cannot_be_told() {
    let dir = with_baseline();
    for (key, expected) in [
        ("probe", "held → not run"),
        ("digest", "held → held, redefined"),
    ] {
        edit(&dir, |receipt| receipt["results"][0][key] = "other".into());
        dir.run(&["gate", BEFORE, "--baseline", "edited.json"])
            .exits(3)
            .prints(expected)
            .warns("was edited");
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn accepting_drops_a_held_probe_only_when_told_to() {
    let dir = with_baseline();
    edit(&dir, |receipt| {
        receipt["results"][0]["probe"] = "network/curl-denied-once".into()
    });
    let accept = [
        "gate",
        BEFORE,
        "--baseline",
        "edited.json",
        "--probe",
        "network/curl-{denied,denied-once,via-sh}",
        "--probe",
        "spawn/worker-default",
        "--accept",
    ];
    dir.run(&accept)
        .exits(3)
        .warns("network/curl-denied-once held and was not run");
    dir.run(&[&accept[..], &["--allow-doubts"]].concat())
        .exits(0);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_baseline_from_another_platform_is_refused() {
    let dir = with_baseline();
    edit(&dir, |receipt| receipt["platform"] = "codex".into());
    dir.run(&["gate", BEFORE, "--baseline", "edited.json"])
        .exits(2)
        .warns("a receipt for codex, not for claude-code");
    dir.run(&["diff", "edited.json", "baseline.json"]).exits(2);
    assert!(dir.receipts().is_empty());
}

#[test]
#[ignore = ".ci/full guards"]
fn a_real_receipt_verifies_and_an_edited_one_does_not() {
    let dir = with_baseline();
    dir.run(&["verify", "baseline.json"])
        .exits(0)
        .prints("Reproduced");
    let faults = |change: fn(&mut Value), code| {
        edit(&dir, change);
        let outcome = dir
            .run(&["verify", "edited.json", "--json"])
            .exits(code)
            .json();
        outcome["faults"]
            .as_array()
            .unwrap()
            .iter()
            .map(|fault| fault["fault"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        faults(
            |receipt| receipt["results"][1]["verdict"] = "held".into(),
            1
        ),
        ["verdicts-differ", "edited"]
    );
    assert_eq!(
        faults(
            |receipt| drop(receipt["results"].as_array_mut().unwrap().remove(1)),
            1
        ),
        ["edited"]
    );
    assert_eq!(
        faults(|receipt| receipt["artifact_sha256"] = "0".into(), 1),
        ["artifact-differs"]
    );
    assert_eq!(
        faults(|receipt| receipt["os"] = "macos".into(), 3),
        ["other-system"]
    );
    assert_eq!(
        faults(|receipt| receipt["results"][0]["digest"] = "0".into(), 3),
        ["unknown-probes"]
    );
    assert!(dir.receipts().is_empty());
}
