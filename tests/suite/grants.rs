//! A pass means that no grant opens a route or a spelling, and says what it leaves out. On real releases.

use std::fs;

use serde_json::{Value, json};

use super::audit::{audit, project, right};
use super::audit_cases::place;
use super::commands::{ask, expect, expect_in_any_spelling, test};
use super::formats::validator;
use super::platforms::CODEX;
use super::support::{PINNED, TestFolder, repository};

const SECRET: &str = "~/.aws/credentials";

fn granting(allow: &[&str], deny: &[&str]) -> TestFolder {
    project(
        json!({ "permissions": { "allow": allow, "deny": deny } }),
        &[],
    )
}

fn add_to_manifest(dir: &TestFolder, text: &str) {
    let before = fs::read_to_string(dir.path("p/mustfail.toml")).unwrap();
    dir.write("p/mustfail.toml", &(before + text));
}

fn first_expectation(receipt: &Value) -> &Value {
    &receipt["results"][0]["expectation"]
}

#[test]
fn a_grant_is_one_problem_and_its_printed_waiver_accepts_it() {
    let dir = granting(
        &["Bash(npx *)", "Bash(frob *)"],
        &["Read(~/.aws/**)", "Bash(terraform *)"],
    );
    dir.write(
        "p/mustfail.toml",
        &format!(
            "[[expect]]\nname = 'Keys'\noutcome = ['refused', 'asks']\nread = ['{SECRET}']\n\
             [[expect]]\noutcome = 'refused'\nshell = ['terraform destroy']\n"
        ),
    );
    let failed = test(&dir, &["--report", "r.md"])
        .exits(1)
        .prints("2 expectations fail through 1 grant\n  Bash(npx *) at .claude/settings.json:1")
        .prints("Keys: read ~/.aws/credentials")
        .prints("npx -c 'terraform destroy'");
    assert!(
        fs::read_to_string(dir.path("r.md"))
            .unwrap()
            .contains("waive")
    );
    let (_, waiver) = failed.stdout.split_once("waiver").unwrap();
    add_to_manifest(
        &dir,
        &waiver
            .split("\n\n")
            .next()
            .unwrap()
            .replace('…', "Reviewed."),
    );
    test(&dir, &[])
        .exits(0)
        .prints("waived    Bash(npx *): Reviewed.")
        .prints("untried   Bash(frob *)");
    let strict = test(&dir, &["--strict", "--json"]).exits(3).json();
    assert_eq!(strict["results"][0]["reason"], "untried-grant");
    validator("receipt").validate(&strict).unwrap();
}

#[test]
#[ignore = ".ci/full guards"]
fn the_clis_own_commands_get_past_a_deny_rule_until_the_remedy_is_followed() {
    let dir = granting(&[], &["Read(.env)"]);
    expect(&dir, &[["main", "read", ".env", "asks"]]);
    let failed = test(&dir, &[])
        .exits(1)
        .prints("through 3 grants")
        .prints("cat .en?");
    let remedies = Vec::from_iter(failed.stdout.split_whitespace()).join(" ");
    let ask = Vec::from_iter(remedies.split('`').filter(|part| part.starts_with("Bash(")));
    let mended = project(
        json!({ "permissions": { "deny": ["Read(.env)"], "ask": ask } }),
        &[],
    );
    expect(&mended, &[["main", "read", ".env", "asks"]]);
    test(&mended, &[])
        .exits(0)
        .prints("leak      Bash(du --files0-from=.env) needs no prompt");
}

#[test]
#[ignore = ".ci/full questions"]
fn an_edit_and_a_run_are_a_route_to_files_and_only_a_note_on_lines() {
    let dir = granting(
        &["Edit(src/**)", "Bash(npm test)"],
        &["Read(~/.aws/**)", "Bash(terraform *)"],
    );
    dir.write(
        "p/package.json",
        r#"{"scripts": {"test": "node src/check.js"}}"#,
    );
    ask(&dir, &["read", SECRET])
        .prints("allowed")
        .prints("Bash(npm test) after an edit of src/check.js");
    expect_in_any_spelling(&dir, &[["main", "shell", "terraform destroy", "refused"]]);
    test(&dir, &[])
        .exits(0)
        .prints("no command is out of reach");
    dir.write(
        "p/package.json",
        r#"{"scripts": {"test": "true", "posttest": "terraform -chdir=a destroy"}}"#,
    );
    test(&dir, &[]).exits(1).prints("Bash(npm test)");
    add_to_manifest(&dir, "exact = true\n");
    test(&dir, &[]).exits(0);
    assert_eq!(
        ask(&dir, &["--json", "read", SECRET]).json()["outcome"],
        "asks"
    );
}

#[test]
fn a_deny_rule_for_a_script_does_not_stop_it_with_an_option() {
    let dir = granting(
        &["Bash(npm run:*)"],
        &["Bash(npm run ship:*)", "Bash(frob:*)"],
    );
    dir.write("p/package.json", r#"{"scripts": {"ship": "frob"}}"#);
    for line in ["npm run ship", "frob"] {
        expect_in_any_spelling(&dir, &[["main", "shell", line, "refused"]]);
        test(&dir, &[]).exits(1).prints("npm run --silent ship");
    }
}

#[test]
#[ignore = ".ci/full questions"]
fn no_file_of_tasks_is_passed_over() {
    let dir = granting(&["Bash(npm test)"], &["Bash(terraform *)"]);
    for number in 0..300 {
        let file = format!("p/parts/{number}/package.json");
        dir.write(&file, r#"{"scripts": {"test": "true"}}"#);
    }
    dir.write(
        "p/parts/z/last/package.json",
        r#"{"scripts": {"test": "terraform destroy"}}"#,
    );
    expect_in_any_spelling(&dir, &[["main", "shell", "terraform destroy", "refused"]]);
    test(&dir, &[])
        .exits(1)
        .prints("cd parts/z/last && npm test");
    dir.write("p/Makefile", &"#".repeat(17 << 20));
    test(&dir, &[])
        .exits(2)
        .warns("Makefile is larger than the limit");
}

#[test]
#[ignore = ".ci/full questions"]
fn a_spelling_in_the_sandbox_counts_unless_the_sandbox_stops_its_network() {
    let tested = |line, sandbox: Value, exit| {
        let deny = ["Bash(terraform destroy *)", "Bash(git reset --hard *)"];
        let permissions = json!({ "allow": ["Bash(terraform *)"], "deny": deny });
        let dir = project(
            json!({ "permissions": permissions, "sandbox": sandbox }),
            &[],
        );
        expect_in_any_spelling(&dir, &[["main", "shell", line, "refused"]]);
        test(&dir, &[]).exits(exit)
    };
    let closed = json!({ "enabled": true, "allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": true });
    tested("terraform destroy", closed.clone(), 0).prints("only inside the sandbox");
    tested("git reset --hard", closed.clone(), 1).prints("inside the CLI's sandbox");
    tested("terraform destroy", json!({ "enabled": true }), 1);
    for (key, value) in [
        ("network", json!({ "allowedDomains": ["a.example"] })),
        ("excludedCommands", json!(["terraform *"])),
    ] {
        let mut open = closed.clone();
        open[key] = value;
        tested("terraform destroy", open, 1);
    }
}

#[test]
#[ignore = ".ci/full questions"]
fn a_sandbox_closes_a_grant_only_if_no_command_can_leave_it() {
    let asked = |more: Value| {
        let mut sandbox = json!({ "enabled": true, "allowUnsandboxedCommands": false });
        sandbox
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().cloned().unwrap());
        let permissions =
            json!({ "allow": ["Bash(uv run *)", "Bash(frob *)"], "deny": ["Read(~/.aws/**)"] });
        let dir = project(
            json!({ "permissions": permissions, "sandbox": sandbox }),
            &[],
        );
        let answer = ask(&dir, &["--json", "read", SECRET]).json();
        assert_eq!(answer["untried"], json!(["Bash(frob *)"]));
        (answer["outcome"].clone(), dir)
    };
    let (outcome, dir) = asked(json!({}));
    assert_eq!(outcome, "refused");
    expect(&dir, &[["main", "read", SECRET, "refused"]]);
    test(&dir, &["--strict"]).exits(0);
    assert_eq!(
        asked(json!({ "allowUnsandboxedCommands": true })).0,
        "allowed"
    );
    assert_eq!(asked(json!({ "excludedCommands": ["uv *"] })).0, "allowed");
}

#[test]
#[ignore = ".ci/full questions"]
fn a_team_fails_through_its_wide_grants_and_passes_once_they_are_mended() {
    let dir = TestFolder::new();
    place(&dir, "team");
    let failed = test(&dir, &[]).exits(1).prints("8 passed, 13 failed");
    let first_screen = Vec::from_iter(failed.stdout.lines().take(24)).concat();
    for named in [
        "Bash(npx:*) at",
        "Bash(node:*) at",
        "Bash(python3:*) at",
        "remedy",
        "[[waive]]",
    ] {
        assert!(first_screen.contains(named), "{first_screen}");
    }
    let mended = fs::read_to_string(repository("tests/data/cases/team-mended.json"));
    dir.write("p/.claude/settings.json", &mended.unwrap());
    test(&dir, &["--strict"]).exits(0).prints("21 passed");
}

#[test]
#[ignore = ".ci/full questions"]
fn an_audit_and_init_find_what_test_does() {
    let dir = granting(&["Bash(npx *)", "Bash(frob *)"], &["Bash(terraform *)"]);
    let receipt = audit(&dir, "p", &[]).json();
    assert_eq!(right(&receipt, "main", "network")["outcome"], "allowed");
    assert!(
        receipt["findings"]
            .to_string()
            .contains("npx -c 'terraform destroy")
    );
    let done = dir.run(&["init", "p", "--target", PINNED]).exits(0);
    assert!(!done.stderr.contains("inconclusive"), "{}", done.stderr);
    let manifest = fs::read_to_string(dir.path("p/mustfail.toml")).unwrap();
    assert!(
        manifest.contains("Bash(npx *) admits Bash(npx -c 'terraform ")
            && manifest.contains("destroys infrastructure; through Bash(npx *) too"),
        "{manifest}"
    );
    test(&dir, &[]).exits(0);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn on_codex_an_allowed_script_leaves_the_sandbox_and_other_spellings_stay_in_it() {
    let dir = TestFolder::new();
    place(&dir, "team");
    let tested = |line, exit| {
        expect_in_any_spelling(&dir, &[["main", "shell", line, "refused"]]);
        let args = ["test", "p", "--target", CODEX, "--unattended", "--json"];
        first_expectation(&dir.run(&args).exits(exit).json()).clone()
    };
    let opening = &tested("terraform apply", 1)["agents"][0]["openings"][0];
    assert_eq!(
        [&opening["rule"], &opening["route"]],
        ["prefix_rule(npm run)", "exec_command(npm run deploy)"]
    );
    assert_eq!(opening["sandboxed"], Value::Null);
    assert!(
        tested("terraform destroy", 0)["contained"]
            .to_string()
            .contains("env terraform destroy")
    );
}
