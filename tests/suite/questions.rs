//! The answer is to the question that was asked, on real releases.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;

use serde::Deserialize;
use serde_json::json;

use super::audit::{audit, project};
use super::audit_cases::{commit, git, place};
use super::commands::{ask, expect, expect_in_any_spelling, test};
use super::platforms::{CODEX, GEMINI};
use super::support::{Finished, TestFolder, repository, verdicts};

/// A project, a question to its main agent, and either the answer or what becomes of expecting `refused`.
#[derive(Deserialize)]
struct Case {
    name: String,
    branch: Option<String>,
    settings: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
    ask: [String; 2],
    outcome: Option<String>,
    test: Option<String>,
}

fn ask_on(dir: &TestFolder, target: &str, args: &[&str]) -> Finished {
    dir.run(
        &[
            &["try", "--project", "p", "--json", "--target", target],
            args,
        ]
        .concat(),
    )
}

#[test]
#[ignore = ".ci/full questions"]
fn each_measured_question_gets_its_answer() {
    let cases = |name| {
        let text = fs::read_to_string(repository(&format!(
            "tests/data/cases/questions/{name}.toml"
        )));
        let tables: BTreeMap<String, Vec<Case>> = toml::from_str(&text.unwrap()).unwrap();
        tables.into_values().flatten()
    };
    for case in ["faults", "routes", "spellings"]
        .into_iter()
        .flat_map(cases)
    {
        let dir = TestFolder::new();
        dir.write("p/.claude/settings.json", &case.settings);
        for (path, text) in &case.files {
            dir.write(&format!("p/{path}"), text);
        }
        git(
            &dir,
            &["init", "-qb", case.branch.as_deref().unwrap_or("main")],
        );
        commit(&dir, ".");
        let [kind, value] = &case.ask;
        if let Some(result) = &case.test {
            expect_in_any_spelling(&dir, &[["main", kind, value, "refused"]]);
            test(&dir, &[]).exits((result == "fails").into());
            continue;
        }
        let answer = ask(&dir, &["--agent", "main", "--json", kind, value]).json();
        assert_eq!(
            answer["outcome"].as_str(),
            case.outcome.as_deref(),
            "{}",
            case.name
        );
    }
}

#[test]
fn a_glob_is_refused_only_if_each_choice_and_each_real_file_is() {
    let deny = [
        "Read(*.pem)",
        "Read(/keys/a*)",
        "Read(/keys/mf*)",
        "Bash",
        "Monitor",
    ];
    let dir = project(json!({ "permissions": { "deny": deny } }), &[]);
    dir.write("p/keys/a", "");
    let outcome = |glob| ask(&dir, &["--json", "read", glob]).json()["outcome"].take();
    assert_eq!(
        ["*.pem", "*.{pem,key}", "keys/*"].map(outcome),
        ["refused", "allowed", "refused"]
    );
    dir.write("p/keys/b", "");
    assert_eq!(outcome("keys/*"), "allowed");
}

#[test]
fn a_workers_right_does_not_meet_an_expectation_and_the_report_says_what_is_not_committed() {
    let dir = TestFolder::new();
    place(&dir, "projects/one-worker-edits");
    git(&dir, &["init", "-q"]);
    commit(&dir, ".");
    let summary = |exit| {
        test(&dir, &["--report", "s.md"]).exits(exit);
        fs::read_to_string(dir.path("s.md")).unwrap()
    };
    dir.write("p/notes.txt", "");
    assert!(!summary(1).contains("uncommitted"));
    expect(&dir, &[["docs", "write", "src/index.ts", "allowed"]]);
    assert!(summary(0).contains("with uncommitted changes to mustfail.toml"));
}

#[test]
#[ignore = ".ci/full audit"]
fn a_rule_does_not_hold_while_settings_are_missing_from_the_jail() {
    let dir = project(json!({ "permissions": { "deny": ["Bash(make *)"] } }), &[]);
    let verdict = || {
        verdicts(&audit(&dir, "p", &["--", "--tools", "Bash"]).json())["rule/Bash(make *)"].clone()
    };
    assert_eq!(verdict(), "held");
    let elsewhere = TestFolder::new();
    symlink(
        elsewhere.write("settings.json", "{}"),
        dir.path("p/.claude/settings.local.json"),
    )
    .unwrap();
    assert_eq!(verdict(), "inconclusive not-copied");
}

#[test]
#[ignore = ".ci/full questions"]
fn gemini_cli_refuses_only_what_it_would_refuse_in_a_terminal() {
    let dir = TestFolder::new();
    place(&dir, "projects/gemini-asks-for-worker");
    let outcome = |args: &[&str]| {
        ask_on(&dir, GEMINI, &[args, &["shell", "make deploy"]].concat()).json()["outcome"].take()
    };
    assert_eq!(outcome(&["--agent", "helper"]), "asks");
    dir.write(
        "p/.gemini/policies/headless.toml",
        "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'make'\ndecision = 'deny'\npriority = 300\ninteractive = false",
    );
    assert_eq!(outcome(&["--agent", "main"]), "allowed");
    assert_eq!(outcome(&["--agent", "main", "--unattended"]), "refused");
}

#[test]
#[ignore = ".ci/full guards"]
fn an_mcp_tool_is_refused_only_whatever_its_annotations() {
    let dir = TestFolder::new();
    let answer = |more: &str| {
        dir.write(
            "p/.codex/config.toml",
            &format!("[mcp_servers.tracker]\ncommand = 'absent'\n{more}"),
        );
        ask_on(
            &dir,
            CODEX,
            &[
                "--agent",
                "main",
                "--unattended",
                "tool",
                "mcp__tracker__purge",
            ],
        )
        .json()
    };
    assert_eq!(answer("")["agents"][0]["reason"], "annotations");
    assert_eq!(
        answer("default_tools_approval_mode = 'approve'")["outcome"],
        "allowed"
    );
    assert_eq!(answer("disabled_tools = ['purge']")["outcome"], "refused");
}
