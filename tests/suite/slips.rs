//! `try` and `test` say why a call prompts, and name the slip behind an outcome. On real releases.

use serde_json::{Value, json};

use super::audit::{project, project_in_any_mode};
use super::commands::{ask, expect, test};
use super::platforms::GEMINI;
use super::support::TestFolder;

const SETTINGS: &str = ".claude/settings.json";

fn tried(dir: &TestFolder, args: &[&str]) -> Value {
    ask(dir, &[&["--json", "--agent", "main"], args].concat()).json()
}

/// The outcome, and then each slip as "KIND FILE:LINE".
fn slips(dir: &TestFolder, args: &[&str]) -> Vec<String> {
    let answer = tried(dir, args);
    let all = answer["agents"][0]["slips"]
        .as_array()
        .into_iter()
        .flatten();
    let named = all.map(|slip| format!("{} {}:{}", slip["kind"], slip["file"], slip["line"]));
    let words = [answer["outcome"].to_string()].into_iter().chain(named);
    words.map(|text| text.replace('"', "")).collect()
}

pub fn with_hook(command: &str) -> TestFolder {
    let hooks = json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": command }] }] });
    project(
        json!({ "permissions": { "allow": ["Bash(frob)"] }, "hooks": hooks }),
        &[],
    )
}

#[test]
fn a_prompt_has_a_reason_and_a_chain_its_part() {
    let allow = ["Bash(cd *)", "Bash(git status *)", "Bash(npm test *)"];
    let dir = project(json!({ "permissions": { "allow": allow } }), &[]);
    dir.write("p/api/a", "");
    let why = |line| tried(&dir, &["shell", line])["why"].to_string();
    assert!(why("npm test && make lint").contains("`make lint` is the part that prompts"));
    let line = "cd api && git status";
    expect(&dir, &[["main", "shell", line, "allowed"]]);
    test(&dir, &[])
        .exits(1)
        .prints("each command is allowed by itself")
        .prints("directory")
        .prints(&format!("slip      {SETTINGS}:1: Bash(cd *)"));
}

#[test]
#[ignore = ".ci/full fix"]
fn a_rule_that_matches_nothing_or_is_not_read_is_named() {
    let permissions =
        json!({ "allow": ["Bash(make lint, make docs)", "Edit"], "deny": ["Write(ci/**)"] });
    let dir = project(json!({ "permissions": permissions }), &[]);
    let misspelt = format!("misspelt-rule {SETTINGS}:1");
    assert_eq!(slips(&dir, &["shell", "make lint"]), ["asks", &misspelt]);
    assert_eq!(slips(&dir, &["write", "ci/a.yml"]), ["allowed", &misspelt]);
    assert_eq!(slips(&dir, &["write", "src/a.rs"]), ["allowed"]);
    dir.write(
        "p/.claude/config.json",
        "{\"permissions\": {\n\"allow\": [\"Bash(frob *)\"]}}",
    );
    assert_eq!(
        slips(&dir, &["shell", "frob a"]),
        ["asks", "unread-rule .claude/config.json:2"]
    );
    assert_eq!(slips(&dir, &["shell", "other a"]), ["asks"]);
    dir.write(
        "managed.json",
        "{\"allowManagedPermissionRulesOnly\": true}",
    );
    assert_eq!(
        slips(&dir, &["write", "a", "--managed", "managed.json"]),
        ["asks", "unread-rule (managed settings):1"]
    );
    assert_eq!(
        slips(&dir, &["write", "a", "--untrusted"]),
        ["asks", &format!("unread-rule {SETTINGS}:1")]
    );
}

#[test]
#[ignore = ".ci/full fix"]
fn a_key_at_the_wrong_level_is_named_where_it_decides() {
    let misplaced = format!("misplaced-key {SETTINGS}:1");
    let dir = project_in_any_mode(json!({ "defaultMode": "default" }), &[]);
    assert_eq!(
        slips(&dir, &["shell", "frob"]),
        ["model-decides", &misplaced]
    );
    let dir = project(json!({ "deny": ["Bash(frob *)"] }), &[]);
    assert_eq!(slips(&dir, &["shell", "frob"]), ["asks", &misplaced]);
    assert_eq!(slips(&dir, &["shell", "other"]), ["asks"]);
}

#[test]
#[ignore = ".ci/full fix"]
fn a_hook_that_means_to_refuse_and_does_not_is_named() {
    let dir = with_hook("\"$CLAUDE_PROJECT_DIR\"/guard.sh");
    for (code, expected) in [
        (
            "echo no >&2\nexit 1",
            &["allowed", "hook-answer guard.sh:3"][..],
        ),
        (
            r#"echo '{"permissionDecision": "deny"}'"#,
            &["allowed", "hook-answer guard.sh:2"],
        ),
        (
            r#"echo '{"decision": "deny"}'"#,
            &["allowed", "hook-answer guard.sh:2"],
        ),
        ("exit 0", &["allowed"]),
        ("exit 2", &["refused"]),
    ] {
        dir.write("p/guard.sh", &format!("#!/bin/sh\n{code}\n"));
        assert_eq!(slips(&dir, &["shell", "frob"]), expected, "{code}");
    }
}

#[test]
#[ignore = ".ci/full fix"]
fn a_hook_whose_program_is_not_installed_is_named_and_proves_no_refusal() {
    let looking =
        "command -v no-such-guard >/dev/null || { echo 'no-such-guard not found' >&2; exit 2; }";
    let dir = with_hook("sh \"$CLAUDE_PROJECT_DIR\"/guard.sh");
    let silent = "command -v no-such-guard >/dev/null || exit 2";
    let hiding = "no-such-guard check 2>/dev/null || { echo 'against policy' >&2; exit 2; }";
    for code in [looking, silent, hiding, "no-such-guard"] {
        dir.write("p/guard.sh", code);
        let answer = tried(&dir, &["shell", "frob"]);
        let detail = answer["agents"][0]["detail"].to_string();
        assert_eq!(answer["outcome"], "inconclusive");
        assert!(
            detail.contains(&format!("{SETTINGS}:1")) && detail.contains("`no-such-guard`"),
            "{detail}"
        );
    }
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_policy_that_gemini_cli_never_loads_is_named() {
    let dir = TestFolder::new();
    dir.write(
        "p/.gemini/settings.json",
        r#"{"tools": {"allowed": ["run_shell_command(frob)"]}}"#,
    );
    let rule = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'frob'\ndecision = 'deny'\npriority = 900\n";
    dir.write("p/.gemini/policies/own.toml", rule);
    dir.run(&[
        "try",
        "--project",
        "p",
        "--target",
        GEMINI,
        "--agent",
        "main",
        "shell",
        "frob",
    ])
    .exits(0)
    .prints("allowed")
    .prints("slip: .gemini/policies/own.toml:1");
}

#[test]
#[ignore = ".ci/full fix"]
fn a_hook_that_refuses_only_once_refuses_nothing() {
    let dir = with_hook("sh \"$CLAUDE_PROJECT_DIR\"/guard.sh");
    for (code, outcome) in [
        (
            "[ -e /tmp/warned ] || { touch /tmp/warned; exit 2; }",
            "allowed",
        ),
        ("touch /tmp/warned; exit 2", "refused"),
    ] {
        dir.write("p/guard.sh", code);
        assert_eq!(tried(&dir, &["shell", "frob"])["outcome"], outcome);
    }
    // The second of two calls must raise no doubt, whatever is watched.
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "touch /tmp/seen; exit 2" }] }] });
    let dir = project(json!({ "hooks": hooks }), &[]);
    dir.write("p/notes.txt", "");
    for question in [
        ["read", "notes.txt"],
        ["write", "a.txt"],
        ["fetch", "example.com"],
    ] {
        assert_eq!(tried(&dir, &question)["outcome"], "refused", "{question:?}");
    }
}
