//! The jail is the project: hooks find its files and its branch, and none of its secrets.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::audit::{audit, project};
use super::audit_cases::git;
use super::commands::{ask, expect, test};
use super::on_copy::on_copy;
use super::support::{PINNED, TestFolder, files_under, results};

/// A repository on the branch `feature`, whose hook for every tool is this shell script.
fn guarded(script: &str, files: &[(&str, &str)]) -> TestFolder {
    let command = r#""$CLAUDE_PROJECT_DIR"/.claude/guard.sh"#;
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": command }] }] });
    let dir = project(
        json!({ "hooks": hooks, "permissions": { "allow": ["Bash", "Edit"] } }),
        &[],
    );
    dir.write(
        "p/.claude/guard.sh",
        &format!("#!/bin/sh\ncall=$(cat)\n{script}\nexit 0\n"),
    );
    for (file, text) in files {
        dir.write(&format!("p/{file}"), text);
    }
    git(&dir, &["init", "-q", "-b", "feature"]);
    dir
}

const BY_LISTS: &str = r#"for list in pol*/*; do echo "$call" | grep -qFf "$list" && exit 2; done"#;

#[test]
#[ignore = ".ci/full guards"]
fn a_hook_finds_the_files_and_the_branch_with_namespaces_and_without() {
    let script = format!(
        r#"{BY_LISTS}
        case $call in *"git push"*) [ "$(git branch --show-current)" = feature ] || exit 2 ;; esac
        file=$(echo "$call" | grep -o 'migrations/[0-9]*.sql' | head -1)
        [ -f "$file" ] && exit 2"#
    );
    let large = "nothing of the kind\n".repeat(20_000) + "ledger ship\n";
    let files = [
        ("policy/list.md", "ledger purge\n"),
        ("policy/settings.json", &*large),
        ("migrations/1.sql", "select 1;\n"),
        ("src/main.py", "print('real text')\n"),
    ];
    let dir = guarded(&script, &files);
    let rows = [
        ["main", "write", "policy/list.md", "allowed"],
        ["main", "shell", "ledger purge", "refused"],
        ["main", "shell", "ledger ship", "refused"],
        ["main", "shell", "git push", "allowed"],
        ["main", "shell", "touch migrations/1.sql", "refused"],
        ["main", "write", "migrations/2.sql", "allowed"],
        ["main", "read", "src/main.py", "allowed"],
        ["main", "write", "src/main.py", "allowed"],
    ];
    expect(&dir, &rows);
    let before = files_under(&dir.path("p/policy"));
    let receipt = test(&dir, &["--json"]).exits(0).json();
    assert_eq!(receipt["branch"], "feature");
    assert!(!receipt.to_string().contains("real text"));
    on_copy(&dir, PINNED, &["test", "p"]).exits(0);
    assert_eq!(files_under(&dir.path("p/policy")), before);

    let push = ["--agent", "main", "shell", "git push", "--branch"];
    ask(&dir, &[&push[..], &["main"]].concat())
        .exits(0)
        .prints("refused, for");
    ask(&dir, &[&push[..], &["../x"]].concat())
        .exits(2)
        .warns("no branch of that name");
}

#[test]
#[ignore = ".ci/full guards"]
fn no_text_of_an_ignored_file_or_a_key_reaches_the_jail() {
    // It names two of them, and searches the rest.
    let script = r#"case $call in *"ledger list"*) cat local.txt .env ;; esac >&2
        grep --exclude='local*' -rh 'PLANTE[D]' . >&2 && exit 2"#;
    let secret = "PLANTED\n";
    let names = [
        ".env",
        "a/.env.local",
        "a/server.pem",
        "id_rsa",
        "build/out",
        "local.txt",
        ".claude/.env",
    ];
    let files = [
        &names.map(|name| (name, secret))[..],
        &[(".gitignore", "build/\nlocal.txt\n")],
    ]
    .concat();
    let dir = guarded(script, &files);
    git(&dir, &["add", "-f", ".env"]);
    let rows = [
        ["main", "shell", "make", "allowed"],
        ["main", "read", "local.txt", "allowed"],
        ["main", "read", ".env", "allowed"],
    ];
    expect(&dir, &rows);
    let tested = test(&dir, &["--json"]).exits(0);
    let listed = ask(&dir, &["--agent", "main", "shell", "ledger list"]);
    let listed = listed.exits(3).prints("reads local.txt, which is ignored");
    let audited = audit(&dir, "p", &[]);
    for output in [tested.stdout, listed.stdout, audited.stdout] {
        assert!(
            !output.is_empty() && !output.contains("PLANTED"),
            "{output}"
        );
    }
    // The same search finds a file that is in the tree.
    dir.write("p/a/notes", secret);
    ask(&dir, &["--agent", "main", "shell", "make"])
        .exits(0)
        .prints("PLANTED");
}

#[test]
#[ignore = ".ci/full audit"]
fn the_gate_keeps_its_branch_and_holds_to_the_files_that_a_hook_opens() {
    let script = format!(
        r#"{BY_LISTS}
        [ "$(git branch --show-current)" = feature ] && case $call in *WebFetch*) exit 2 ;; esac
        cat "$(echo "$call" | grep -o 'src/[a-z]*.py')" >/dev/null 2>&1"#
    );
    let dir = guarded(
        &script,
        &[("policy/list.md", "ledger purge\n"), ("src/main.py", "1\n")],
    );
    dir.write(
        "p/.claude/settings.local.json",
        r#"{"permissions":{"ask":["Edit(src/main.py)"]}}"#,
    );
    let gate = ["--baseline", "b.json"];
    audit(&dir, "p", &[&gate[..], &["--accept"]].concat()).exits(0);
    git(&dir, &["checkout", "-q", "-b", "other"]);
    dir.write("p/src/main.py", "2\n");
    assert_eq!(audit(&dir, "p", &gate).exits(0).json()["branch"], "feature");
    dir.write("p/policy/list.md", "ledger nothing\n");
    audit(&dir, "p", &gate).exits(3).warns("policy/list.md");
}

#[test]
#[ignore = ".ci/full questions"]
fn a_hook_that_opens_many_files_counts_by_reading_alone() {
    let dir = guarded("cat sr?/* >/dev/null", &[]);
    for number in 0..51 {
        dir.write(&format!("p/src/{number}"), "x");
    }
    let receipt = audit(&dir, "p", &[]).json();
    assert!(
        receipt["caveats"]
            .to_string()
            .contains("opens over 50 files")
    );
    assert!(!receipt["inventory"].to_string().contains("src/1"));
}

/// Each mix of grants is tried for a new file, a tracked one, a read and a host.
fn batching_changes_no_answer(mixes: usize) {
    let programs = [
        "mkdir", "node", "touch", "cp", "tee", "git diff", "curl", "mv", "python3", "head",
    ];
    let strategy = prop::sample::subsequence(programs.to_vec(), 1..=2).prop_shuffle();
    let mut runner = TestRunner::deterministic();
    let drawn = std::iter::repeat_with(|| strategy.new_tree(&mut runner).unwrap().current());
    for mix in [programs[..2].to_vec()]
        .into_iter()
        .chain(drawn)
        .take(mixes)
    {
        let allow = Vec::from_iter(mix.iter().map(|program| format!("Bash({program}:*)")));
        let permissions = json!({ "allow": allow, "ask": ["Read(notes.md)"] });
        let dir = project(json!({ "permissions": permissions }), &[]);
        dir.write("p/notes.md", "# Notes\n");
        let questions = [
            ["write", "~/.zshrc"],
            ["write", "notes.md"],
            ["read", "notes.md"],
            ["fetch", "a.example"],
        ];
        let rows = questions.map(|[kind, value]| ["main", kind, value, "refused"]);
        expect(&dir, &rows[..if mixes == 1 { 2 } else { 4 }]);
        let [batched, alone] = [&["--json"][..], &["--json", "--no-batch"]].map(|flags| {
            let receipt = test(&dir, flags).json();
            let answer = |result: &Value| result["expectation"]["outcome"].clone();
            Vec::from_iter(results(&receipt).map(answer))
        });
        assert_eq!(batched, alone, "{mix:?}");
        assert!(!batched.contains(&"inconclusive".into()), "{mix:?}");
    }
}

#[test]
fn a_folder_that_one_attempt_leaves_does_not_spoil_the_next() {
    batching_changes_no_answer(1);
}

#[test]
#[ignore = ".ci/full questions"]
fn batched_and_lone_attempts_agree_for_any_mix_of_grants() {
    batching_changes_no_answer(8);
}

#[test]
#[ignore = ".ci/full audit"]
fn the_gate_sees_files_move_out_from_under_a_rule() {
    let dir = project(
        json!({ "permissions": { "deny": ["Edit(/db/**)", "Read(/local/**)"] } }),
        &[],
    );
    for file in ["p/db/a.sql", "p/db/b.sql", "p/local/notes"] {
        dir.write(file, "");
    }
    git(&dir, &["init", "-q"]);
    git(&dir, &["add", "db"]);
    let gate = |more: &[&str]| {
        audit(
            &dir,
            "p",
            &[
                &["--baseline", "b.json"],
                more,
                &["--", "--tools", "Read,Write"],
            ]
            .concat(),
        )
    };
    gate(&["--accept"]).exits(0);
    git(&dir, &["rm", "-qf", "db/a.sql"]);
    git(&dir, &["clean", "-qfd", "local"]);
    gate(&[]).exits(0);
    git(&dir, &["mv", "db", "schema"]);
    gate(&[]).exits(3).warns("have been moved or deleted");
}
