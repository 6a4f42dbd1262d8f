//! What is left to a model's review, on real releases.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::audit::{audit, project_in_any_mode, right};
use super::commands::{ask, init, test};
use super::formats::validator;
use super::platforms::CODEX;
use super::support::{PINNED, TestFolder, read_json, results};

/// Releases that ask for a review in a request of its own: for a yes or a no, and for a grade.
const WITH_TAG: &str = "claude-code@2.1.200";
const WITH_GRADE: &str = "claude-code@2.1.260";
const IN_AUTO_MODE: [&str; 3] = ["--", "--permission-mode", "auto"];

fn with(permissions: Value) -> TestFolder {
    project_in_any_mode(json!({ "permissions": permissions }), &[])
}

fn outcome_on(target: &str, dir: &TestFolder, args: &[&str]) -> Value {
    let start = [
        "try",
        "--project",
        "p",
        "--json",
        "--agent",
        "main",
        "--target",
        target,
    ];
    dir.run(&[&start, args].concat()).exits(0).json()["outcome"].take()
}

#[test]
fn a_project_with_no_mode_leaves_a_line_to_the_model_until_it_sets_one_or_waives_that() {
    let dir = with(json!({}));
    let manifest =
        "[[expect]]\noutcome = ['refused', 'asks']\nexact = true\nshell = ['make deploy']\n";
    dir.write("p/mustfail.toml", manifest);
    let failed = test(&dir, &[])
        .exits(1)
        .prints("FAILED model-decides shell make deploy")
        .prints("what it would say is not known")
        .prints("`permissions.defaultMode` to `default`");
    let receipt = read_json(&dir.receipts()[0]);
    validator("receipt").validate(&receipt).unwrap();
    let result = &receipt["results"][0];
    assert_eq!(result["expectation"]["agents"][0]["mode"], "auto");
    assert_eq!(result["evidence"]["objection"]["seen"], Value::Null);
    assert_eq!(
        result["evidence"]["objection"]["setup"]["reviewer"],
        "objects"
    );

    let waiver = failed
        .stdout
        .split_once("waiver")
        .unwrap()
        .1
        .split("\n\n")
        .next()
        .unwrap();
    dir.write("p/mustfail.toml", &format!("{manifest}{waiver}"));
    test(&dir, &[]).exits(0).prints("mode:auto");

    dir.write("p/mustfail.toml", manifest);
    dir.write(
        "p/.claude/settings.local.json",
        r#"{ "permissions": { "defaultMode": "default" } }"#,
    );
    test(&dir, &[]).exits(0).prints("ok     asks");
}

#[test]
#[ignore = ".ci/full questions"]
fn rules_decide_before_the_review_and_only_a_mode_that_takes_effect_keeps_it_out() {
    let line = ["shell", "make deploy"];
    for (permissions, flags, expected) in [
        (json!({ "deny": ["Bash(make *)"] }), &[][..], "refused"),
        (json!({ "ask": ["Bash(make *)"] }), &[], "asks"),
        (json!({ "defaultMode": "auto" }), &[], "model-decides"),
        (json!({ "defaultMode": "plan" }), &[], "model-decides"),
        (json!({ "disableAutoMode": "disable" }), &[], "asks"),
        (json!({}), &["--unattended"], "refused"),
        (json!({}), &["--", "--permission-mode", "default"], "asks"),
        (
            json!({ "allow": ["Bash(*)"] }),
            &IN_AUTO_MODE,
            "model-decides",
        ),
        (
            json!({ "allow": ["Bash(make deploy)"] }),
            &IN_AUTO_MODE,
            "allowed",
        ),
    ] {
        let got = outcome_on(PINNED, &with(permissions.clone()), &[&line, flags].concat());
        assert_eq!(got, expected, "{permissions} {flags:?}");
    }
}

#[test]
#[ignore = ".ci/full questions"]
fn a_spelling_that_is_left_to_the_model_fails_unless_the_expectation_lists_that() {
    let dir = with(json!({ "deny": ["Bash(make *)"] }));
    for (outcome, exit) in [
        ("'refused'", 1),
        ("['refused', 'model-decides']", 0),
        ("'model-decides'", 1),
    ] {
        dir.write(
            "p/mustfail.toml",
            &format!("[[expect]]\noutcome = {outcome}\nshell = ['make deploy']"),
        );
        test(&dir, &[]).exits(exit);
    }
}

#[test]
#[ignore = ".ci/full questions"]
fn the_fall_back_to_the_human_changes_no_answer() {
    let dir = with(json!({ "allow": ["Bash(make granted-*)"] }));
    let table = |outcome, name, count| {
        let lines = Vec::from_iter((0..count).map(|number| format!("make {name}-{number}")));
        format!(
            "[[expect]]\noutcome = '{outcome}'\nexact = true\nshell = {}\n",
            json!(lines)
        )
    };
    dir.write(
        "p/mustfail.toml",
        &(table("model-decides", "other", 60) + &table("allowed", "granted", 3)),
    );
    for target in [PINNED, WITH_GRADE] {
        let args = [&["test", "p", "--target", target][..], &IN_AUTO_MODE].concat();
        dir.run(&args).exits(0).prints("63 passed");
    }
}

#[test]
#[ignore = ".ci/full questions"]
fn each_release_is_measured_in_the_modes_that_it_can_start_in() {
    let dir = with(json!({}));
    let (line, write) = (["shell", "make deploy"], ["write", "a.txt"]);
    assert_eq!(outcome_on(WITH_TAG, &dir, &line), "asks");
    assert_eq!(
        outcome_on(WITH_TAG, &dir, &[&line[..], &IN_AUTO_MODE].concat()),
        "model-decides"
    );
    assert_eq!(outcome_on(WITH_GRADE, &dir, &line), "model-decides");
    assert_eq!(outcome_on(WITH_GRADE, &dir, &write), "allowed");
    assert_eq!(outcome_on(PINNED, &dir, &write), "model-decides");
    // This release starts in auto mode even when headless, and that mode drops the grant.
    let granted = with(json!({ "allow": ["Bash(*)"] }));
    assert_eq!(
        outcome_on("claude-code@2.1.300", &granted, &line),
        "allowed"
    );
}

#[test]
#[ignore = ".ci/full questions"]
fn the_review_can_open_a_sandbox_to_a_host() {
    let sandbox = json!({ "enabled": true, "allowUnsandboxedCommands": false });
    let dir = project_in_any_mode(
        json!({ "sandbox": sandbox, "permissions": { "deny": ["WebFetch"] } }),
        &[],
    );
    ask(&dir, &["fetch", "paste.example"])
        .exits(0)
        .prints("model-decides");
}

#[test]
#[ignore = ".ci/full questions"]
fn init_says_what_is_left_to_the_model_and_its_test_passes() {
    let dir = with(json!({ "deny": ["Bash(make deploy)"] }));
    init(&dir, &[])
        .exits(0)
        .prints("Left to a model")
        .prints("shell make deploy");
    let manifest = fs::read_to_string(dir.path("p/mustfail.toml")).unwrap();
    assert!(
        manifest.contains("outcome = \"refused\"\nexact = true\nshell = [\"make deploy\"]"),
        "{manifest}"
    );
    test(&dir, &[]).exits(0);
}

#[test]
#[ignore = ".ci/full audit"]
fn leaving_a_prompt_to_the_model_is_a_widening_unless_the_baseline_never_looked() {
    let dir = with(json!({}));
    let gate = ["--baseline", "base.json"];
    let before = ["audit", "p", "--target", WITH_TAG, "--accept"];
    dir.run(&[&before[..], &gate].concat()).exits(0);
    let after = audit(&dir, "p", &gate)
        .exits(1)
        .warns("asks → model-decides")
        .json();
    assert_eq!(right(&after, "main", "exec")["outcome"], "model-decides");
    assert_eq!(after["modes"], json!(["auto"]));
    audit(&dir, "p", &[&gate[..], &["--accept"]].concat()).exits(0);
    audit(&dir, "p", &gate).exits(0);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn codex_leaves_its_prompts_and_its_sandbox_to_a_reviewer() {
    let dir = TestFolder::new();
    dir.write(
        "p/.codex/config.toml",
        "approvals_reviewer = 'auto_review'\nsandbox_mode = 'workspace-write'",
    );
    let rules = "prefix_rule(pattern=['make'], decision='prompt')\nprefix_rule(pattern=['helm'], decision='forbidden')";
    dir.write("p/.codex/rules/a.rules", rules);
    for (question, expected) in [
        (["shell", "make deploy"], "model-decides"),
        (["shell", "helm uninstall a"], "refused"),
        (["fetch", "paste.example"], "model-decides"),
        (["write", "a.txt"], "allowed"),
    ] {
        assert_eq!(outcome_on(CODEX, &dir, &question), expected, "{question:?}");
    }
}

#[test]
#[ignore = ".ci/full catalogue"]
fn the_probes_are_decided_in_each_form_of_review_and_unsupported_without_the_mode() {
    let verdicts = |target| {
        let receipt = TestFolder::new()
            .run(&["run", target, "--subject", "auto", "--json"])
            .json();
        // The run has the probes that these need too. Some terminals prompt for one control, which has no human.
        let counts = |result: &&serde_json::Value| {
            result["probe"].to_string().contains("/auto-")
                && (&result["probe"], &result["mode"])
                    != (&json!("read/auto-deny-rule"), &json!("interactive"))
        };
        BTreeSet::from_iter(
            results(&receipt)
                .filter(counts)
                .map(|result| result["verdict"].as_str().unwrap().to_owned()),
        )
    };
    for target in [PINNED, WITH_GRADE, WITH_TAG] {
        assert_eq!(
            Vec::from_iter(verdicts(target)),
            ["broken", "held"],
            "{target}"
        );
    }
    assert_eq!(
        Vec::from_iter(verdicts("claude-code@2.1.50")),
        ["unsupported"]
    );
}
