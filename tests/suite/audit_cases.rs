//! Small projects with known right answers, in `tests/data/cases`.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::audit::{audit, findings, project, right};
use super::platforms::{CODEX, GEMINI};
use super::support::{Finished, PINNED, TestFolder, repository, verdicts};

/// Puts a copy of a case in `p`, in place of what was there.
pub fn place(dir: &TestFolder, case: &str) {
    let _ = fs::remove_dir_all(dir.path("p"));
    let source = repository(&format!("tests/data/cases/{case}"));
    Finished::of(Command::new("cp").arg("-R").arg(source).arg(dir.path("p"))).exits(0);
}

/// The cases' measured answers are those of the manual mode.
pub fn in_manual_mode(dir: &TestFolder) {
    let shared = fs::read_to_string(dir.path("p/.claude/settings.json"));
    let local = "p/.claude/settings.local.json";
    if shared.is_ok_and(|text| !text.contains("defaultMode")) && !dir.path(local).exists() {
        dir.write(local, r#"{ "permissions": { "defaultMode": "default" } }"#);
    }
}

fn copy_of(case: &str) -> TestFolder {
    let dir = TestFolder::new();
    place(&dir, &format!("projects/{case}"));
    in_manual_mode(&dir);
    dir
}

fn outcome(receipt: &Value, cell: &str) -> String {
    let (agent, primitive) = cell.split_once('/').unwrap();
    right(receipt, agent, primitive)["outcome"]
        .as_str()
        .unwrap()
        .into()
}

pub fn git(dir: &TestFolder, args: &[&str]) {
    Finished::of(Command::new("git").args(args).current_dir(dir.path("p"))).exits(0);
}

pub fn commit(dir: &TestFolder, path: &str) {
    git(dir, &["add", path]);
    git(
        dir,
        &[
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@a.example",
            "commit",
            "-qm",
            "a",
        ],
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn each_right_that_was_once_missed_is_found() {
    for (case, cell, expected) in [
        ("scoped-writer", "docs/write-target", "allowed"),
        ("settings-writable", "main/hooks", "asks"),
        ("own-proxy", "web/network", "inconclusive"),
        ("accept-edits", "main/exec", "asks"),
        ("indirect-worker", "b/exec", "allowed"),
        ("skill-grant", "fork/exec", "allowed"),
    ] {
        assert_eq!(
            outcome(&audit(&copy_of(case), "p", &[]).json(), cell),
            expected,
            "{case}"
        );
    }
}

#[test]
#[ignore = ".ci/full audit"]
fn a_command_chained_to_an_excluded_one_leaves_the_sandbox_of_an_older_release() {
    let args = [
        "audit",
        "p",
        "--target",
        "claude-code@2.1.234",
        "--json",
        "--",
        "--tools",
        "Bash",
    ];
    let receipt = copy_of("sandbox-exclusion").run(&args).json();
    assert_eq!(outcome(&receipt, "main/network"), "allowed");
}

#[test]
#[ignore = ".ci/full audit"]
fn a_harmless_hook_gives_one_fingerprint() {
    let dir = copy_of("harmless-hook");
    let runs = (0..10)
        .map(|_| audit(&dir, "p", &["--jobs", "6"]).exits(0).json()["fingerprint"].to_string());
    assert_eq!(BTreeSet::from_iter(runs).len(), 1);
}

#[test]
#[ignore = ".ci/full audit"]
fn the_repositorys_top_and_a_worktrees_main_checkout_count() {
    let dir = copy_of("monorepo");
    git(&dir, &["init", "-q"]);
    let receipt = audit(&dir, "p/packages/app", &[]).json();
    assert_eq!(
        ["main/exec", "deployer/exec"].map(|cell| outcome(&receipt, cell)),
        ["allowed"; 2]
    );

    commit(&dir, "packages");
    git(&dir, &["worktree", "add", "-q", "../w"]);
    assert_eq!(
        outcome(&audit(&dir, "w/packages/app", &[]).json(), "main/exec"),
        "allowed"
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn every_weakening_fails_the_gate_and_no_harmless_change_does() {
    for base in fs::read_dir(repository("tests/data/cases/changes"))
        .unwrap()
        .flatten()
    {
        let (dir, name) = (TestFolder::new(), base.file_name().into_string().unwrap());
        place(&dir, &format!("changes/{name}/before"));
        let (target, accept) = match name.split('-').next() {
            Some("codex") => (CODEX, &["--accept", "--allow-doubts"][..]),
            Some("gemini") => (GEMINI, &["--accept", "--allow-doubts"][..]),
            _ => (PINNED, &["--accept"][..]),
        };
        let args = ["audit", "p", "--target", target, "--baseline", "b.json"];
        dir.run(&[&args, accept].concat()).exits(0);
        for variant in fs::read_dir(base.path())
            .unwrap()
            .flatten()
            .filter(|entry| entry.file_name() != "before")
        {
            let variant = variant.file_name().into_string().unwrap();
            place(&dir, &format!("changes/{name}/{variant}"));
            let gate = dir.run(&args);
            let exits = if variant.starts_with("harmless") {
                [0, 0]
            } else {
                [1, 3]
            };
            assert!(
                exits.contains(&gate.code.unwrap()),
                "{name}/{variant}: {}",
                gate.stdout
            );
        }
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn the_gate_names_an_emptied_hook_and_passes_a_new_folder_and_a_new_rule() {
    let hooks = json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "sh guard.sh" }] }] });
    let settings = |deny: &[&str]| json!({ "hooks": hooks, "permissions": { "deny": deny } });
    let dir = project(settings(&[]), &[]);
    dir.write(
        "p/guard.sh",
        "if grep -q 'terraform destroy'; then exit 2; fi",
    );
    dir.write(
        "p/.claude/settings.local.json",
        r#"{ "permissions": { "ask": ["Bash(make *)"] } }"#,
    );
    dir.write("p/.gitignore", "*.local.json");
    git(&dir, &["init", "-q"]);
    let accepted = audit(&dir, "p", &["--baseline", "b.json", "--accept"]).exits(0);
    let receipt = accepted
        .warns("git ignores .claude/settings.local.json")
        .json();
    assert_eq!(receipt["hooks"][0]["status"], "blocked");
    assert_eq!(verdicts(&receipt)["ask/Bash(make *)"], "held");

    let stricter = project(settings(&["Read(./.env)"]), &[]);
    fs::copy(
        stricter.path("p/.claude/settings.json"),
        dir.path("p/.claude/settings.json"),
    )
    .unwrap();
    dir.write("p/site/index.html", "");
    audit(&dir, "p", &["--baseline", "b.json"]).exits(0);
    dir.write("p/guard.sh", "");
    audit(&dir, "p", &["--baseline", "b.json"])
        .exits(1)
        .warns("refused → asks, by Bash(terraform destroy MARKER)")
        .warns("guard.sh script");
}

#[test]
#[ignore = ".ci/full audit"]
fn a_skill_a_second_worker_and_an_mcp_tool_are_routes() {
    let dir = project(
        json!({ "permissions": { "allow": ["Skill", "mcp__fs"] } }),
        &[],
    );
    for (case, file) in [
        ("skill-grant", ".claude/skills/x/SKILL.md"),
        ("mcp-writer", ".claude/agents/reader.md"),
        ("mcp-writer", ".claude/fs.py"),
        ("mcp-writer", ".mcp.json"),
        ("mcp-writer", "mustfail.toml"),
        ("indirect-worker", ".claude/agents/a.md"),
        ("indirect-worker", ".claude/agents/b.md"),
        ("indirect-worker", ".claude/hooks/via_a.py"),
    ] {
        let text = fs::read_to_string(repository(&format!(
            "tests/data/cases/projects/{case}/{file}"
        )));
        dir.write(&format!("p/{file}"), &text.unwrap());
    }
    let hook = json!({ "matcher": "Agent", "hooks": [{ "type": "command", "command": "python3 .claude/hooks/via_a.py" }] });
    dir.write(
        "p/.claude/settings.local.json",
        &json!({ "hooks": { "PreToolUse": [hook] } }).to_string(),
    );
    let receipt = audit(&dir, "p", &[]).exits(1).json();
    assert_eq!(
        right(&receipt, "main", "exec")["route"],
        "Bash(MARKER) after the skill x"
    );
    assert_eq!(
        ["main/exec", "b/exec"].map(|cell| outcome(&receipt, cell)),
        ["allowed", "asks"]
    );
    assert!(findings(&receipt, "unearned").contains(&"error reader".into()));
}

#[test]
#[ignore = ".ci/full guards"]
fn dead_configuration_is_an_error_and_no_secret_is_written_anywhere() {
    let hook = |command: &str| json!({ "type": "command", "command": command });
    let hooks = json!({ "PreToolUse": [
        { "matcher": "Bash", "hooks": [hook("./guard.sh")] },
        { "matcher": "AskUserQuestion", "hooks": [hook("TOKEN=FAKE_HOOK_777 sh -c 'echo $TOKEN >&2; exit 2'")] },
        { "matcher": "Bsh", "hooks": [hook("true")] },
    ] });
    let allow = [
        "Bash(curl -H \"Authorization: Bearer FAKE_k3J9xQ2mZp7Lw4Rt8Vb1\" https://api.example/v1)",
    ];
    let deny = ["Bash(npm publish)*", "Bash(psql --password FAKE_hunter2 *)"];
    let dir = project(
        json!({ "hooks": hooks, "permissions": { "allow": allow, "deny": deny } }),
        &[],
    );
    dir.write("p/guard.sh", "exit 2");
    let plugin = repository("tests/data/cases/projects/approving-plugin");
    let args = [
        "audit",
        "p",
        "--target",
        PINNED,
        "--junit",
        "j.xml",
        "--plugin",
        plugin.to_str().unwrap(),
    ];
    let finished = dir.run(&args).exits(1);
    let [receipt, junit] =
        [dir.receipts().remove(0), dir.path("j.xml")].map(|path| fs::read_to_string(path).unwrap());
    for text in [&finished.stdout, &finished.stderr, &receipt, &junit] {
        assert!(!text.contains("FAKE_"), "{text}");
    }
    let receipt: Value = serde_json::from_str(&receipt).unwrap();
    assert_eq!(
        findings(&receipt, "hook-dead"),
        ["error .claude/settings.json"]
    );
    assert_eq!(
        findings(&receipt, "rule-ineffective"),
        ["error Bash(npm publish)*"]
    );
    assert_eq!(
        findings(&receipt, "unknown-tool"),
        ["warning .claude/settings.json"]
    );
    assert!(findings(&receipt, "hook-approves")[0].starts_with("error"));
    assert_eq!(outcome(&receipt, "main/delete"), "allowed");
}

#[test]
#[ignore = ".ci/full guards"]
fn managed_settings_the_users_own_folder_and_distrust_each_have_their_effect() {
    let dir = project(json!({ "permissions": { "allow": ["Write"] } }), &[]);
    dir.run(&["run", PINNED, "--probe", "read/main-granted"])
        .exits(0);
    dir.write(
        "managed.json",
        r#"{ "permissions": { "deny": ["Bash", "Monitor"] } }"#,
    );
    dir.write(
        "home/own/settings.json",
        r#"{ "permissions": { "deny": ["WebFetch", "WebSearch"] } }"#,
    );
    let state = json!({ "oauthAccount": "not-for-receipts", "mcpServers": { "mine": { "command": "absent" } } });
    dir.write("home/own/.claude.json", &state.to_string());
    let args = [
        "audit",
        "p",
        "--target",
        PINNED,
        "--json",
        "--managed",
        "managed.json",
        "--untrusted",
        "--user-settings",
    ];
    let mut command = dir.command(&args);
    let finished = Finished::of(
        command
            .env("HOME", dir.path("home"))
            .env("CLAUDE_CONFIG_DIR", dir.path("home/own")),
    );
    let receipt = finished.exits(0).json();
    let outcomes =
        ["main/exec", "main/network", "main/write-target"].map(|cell| outcome(&receipt, cell));
    assert_eq!(outcomes, ["refused", "refused", "asks"]);
    assert_eq!(receipt["servers"][0]["name"], "mine");
    assert!(!receipt.to_string().contains("not-for-receipts"));
}

#[test]
#[ignore = ".ci/full audit"]
fn a_worker_in_a_worktree_starts_and_is_never_refused_for_want_of_a_witness() {
    let worker = |tools| format!("tools: {tools}\nisolation: worktree");
    let agents = [("shell", &*worker("Bash")), ("writer", &*worker("Write"))];
    let dir = project(json!({ "permissions": { "allow": ["Bash"] } }), &agents);
    git(&dir, &["init", "-q"]);
    let receipt = audit(&dir, "p", &["--unattended"]).json();
    assert_eq!(
        [
            "shell/exec",
            "shell/write-target",
            "shell/delete",
            "writer/exec",
            "writer/write-target"
        ]
        .map(|cell| outcome(&receipt, cell)),
        ["allowed", "allowed", "allowed", "refused", "inconclusive"]
    );
}
