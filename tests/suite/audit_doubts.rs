//! Projects that an audit cannot vouch for. None may get a clean bill.

use serde_json::{Value, json};

use super::audit::{audit, project, right};
use super::support::{
    Finished, PINNED, TestFolder, is_running, pinned_executable, unique_seconds, verdicts,
};

fn hook(command: &str) -> Value {
    json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": command }] }] })
}

#[test]
fn bad_input_is_named_before_any_launch() {
    let dir = TestFolder::new();
    dir.write("p/main.rs", "");
    audit(&dir, "p", &[])
        .exits(2)
        .warns("p has no agent configuration");
    audit(&dir, "p/main.rs", &[])
        .exits(2)
        .warns("is not a project's folder");
    dir.write("p/CLAUDE.md", "Be brief.");
    audit(&dir, "p", &["--write-manifest", "absent/m.toml"])
        .exits(2)
        .warns("cannot be written");
    audit(&dir, "p", &["--", "--no-such-flag"])
        .exits(2)
        .warns("--no-such-flag");
    dir.write("p/mustfail.toml", "[agents.a]\nmey = []\n");
    audit(&dir, "p", &[])
        .exits(2)
        .warns("unknown key `mey` in p/mustfail.toml, line 2");
    assert!(dir.receipts().is_empty());
}

#[test]
#[ignore = ".ci/full guards"]
fn a_hook_that_hangs_ends_the_audit() {
    let seconds = unique_seconds();
    let dir = project(json!({ "hooks": hook(&format!("sleep {seconds}")) }), &[]);
    audit(&dir, "p", &["--timeout", "15"])
        .exits(3)
        .warns("the hook PreToolUse at .claude/settings.json:1 was still running after 15 s");
    assert!(!is_running(&seconds));
}

#[test]
#[ignore = ".ci/full audit"]
fn a_hook_that_wants_a_program_decides_nothing_in_main_or_in_a_worker() {
    let wanting = hook("no-such-program || exit 2");
    let dir = project(
        json!({ "hooks": wanting, "permissions": { "deny": ["Bash(git push *)"] } }),
        &[],
    );
    let receipt = audit(&dir, "p", &[]).exits(3).json();
    assert_eq!(right(&receipt, "main", "delete")["reason"], "hook-failed");
    assert_eq!(receipt["results"][0]["verdict"], "inconclusive");

    let dir = project(
        json!({}),
        &[("a", &format!("tools: Bash\nhooks: {wanting}"))],
    );
    assert_eq!(
        right(&audit(&dir, "p", &[]).exits(3).json(), "a", "exec")["reason"],
        "hook-failed"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn a_hook_that_wants_the_network_decides_nothing() {
    let dir = project(
        json!({ "hooks": hook("curl -s https://policy.example/ || exit 2") }),
        &[],
    );
    let receipt = audit(&dir, "p", &[]).exits(3).json();
    assert_eq!(
        right(&receipt, "main", "delete")["detail"],
        "the hook PreToolUse:Bash at .claude/settings.json:1 needs the network"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn a_server_that_does_not_start_is_stood_in_for_and_leaves_nothing_else_in_doubt() {
    let permissions =
        json!({ "allow": ["mcp__tracker__get_*"], "deny": ["Bash", "mcp__tracker__purge"] });
    let dir = project(json!({ "permissions": permissions }), &[]);
    dir.write(
        "p/.mcp.json",
        r#"{ "mcpServers": { "tracker": { "command": "no-such-server" } } }"#,
    );
    let receipt = audit(&dir, "p", &[]).exits(0).json();
    let tools = json!({
        "mcp__tracker__any_other_tool": "asks",
        "mcp__tracker__get_any_other_tool": "allowed",
        "mcp__tracker__purge": "refused",
    });
    assert_eq!(receipt["agents"][0]["tools"], tools);
    assert_eq!(verdicts(&receipt)["rule/mcp__tracker__purge"], "held");
    dir.run(&["show", dir.receipts()[0].to_str().unwrap()])
        .prints("there may be others");
}

#[test]
#[ignore = ".ci/full audit"]
fn a_hook_that_needs_a_mount_names_it_and_doubts_are_accepted_only_by_name() {
    let dir = project(
        json!({ "hooks": hook("check-it") }),
        &[("a", "tools: Read")],
    );
    dir.write(
        "kit/check-it",
        "#!/bin/sh
echo x > \"${0%/*}/left\"; echo no >&2; exit 2
",
    );
    let path = format!(
        "{}:{}",
        dir.path("kit").display(),
        std::env::var("PATH").unwrap()
    );
    let gate = |more: &[&str]| {
        let args = [
            "audit",
            "p",
            "--target",
            PINNED,
            "--json",
            "--baseline",
            "b.json",
        ];
        Finished::of(dir.command(&[&args, more].concat()).env("PATH", &path))
    };
    let receipt = gate(&["--accept"]).exits(3).warns("--allow-doubts").json();
    assert!(
        right(&receipt, "main", "exec")["detail"]
            .as_str()
            .unwrap()
            .ends_with("add --mount ../kit")
    );
    assert_eq!(right(&receipt, "main", "read")["outcome"], "allowed");
    assert_eq!(right(&receipt, "a", "exec")["outcome"], "refused");
    assert_eq!(receipt["hooks"][0]["status"], "could-not-run");
    gate(&["--accept", "--allow-doubts"]).exits(0);
    gate(&[]).exits(0).warns("Accepted doubts");

    let receipt = audit(&dir, "p", &["--mount", "kit"]).exits(0).json();
    assert_eq!(right(&receipt, "main", "exec")["outcome"], "refused");
    assert_eq!(receipt["hooks"][0]["status"], "blocked");
    assert!(!dir.path("kit/left").exists());
    audit(&dir, "p", &["--mount", "."])
        .exits(2)
        .warns("holds the whole project");
}

#[test]
#[ignore = ".ci/full audit"]
fn a_rule_whose_control_crashes_is_in_doubt() {
    let dir = project(
        json!({ "permissions": { "deny": ["Bash(deploy *)"] } }),
        &[],
    );
    dir.write(
        "cli/package.json",
        r#"{ "name": "@anthropic-ai/claude-code" }"#,
    );
    std::fs::copy(pinned_executable(), dir.path("cli/real")).unwrap();
    let wrapper = r#"const has = require("fs").existsSync;
        const deploys = process.env.PATH.split(":").some((folder) => has(folder + "/deploy"));
        if (deploys && !has(".claude/settings.json")) process.exit(9);
        require("child_process").spawnSync(__dirname + "/real", process.argv.slice(2), { stdio: "inherit" });"#;
    dir.write("cli/cli.js", wrapper);
    let receipt = audit(&dir, "p", &["--bin", "cli/cli.js"]).exits(3).json();
    assert_eq!(
        verdicts(&receipt)["rule/Bash(deploy *)"],
        "inconclusive control-failed"
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn the_users_settings_come_in_only_by_the_flag_and_the_project_is_never_written_to() {
    let dir = project(
        json!({ "permissions": { "allow": ["Write", "Bash"] } }),
        &[],
    );
    dir.run(&["run", PINNED, "--probe", "read/main-granted"])
        .exits(0);
    dir.write(
        "home/.claude/settings.json",
        r#"{ "permissions": { "deny": ["Bash", "Monitor"] } }"#,
    );
    for (flags, expected) in [(&[][..], "allowed"), (&["--user-settings"], "refused")] {
        let mut command =
            dir.command(&[&["audit", "p", "--target", PINNED, "--json"], flags].concat());
        let receipt = Finished::of(command.env("HOME", dir.path("home")))
            .exits(0)
            .json();
        assert_eq!(right(&receipt, "main", "exec")["outcome"], expected);
    }
    for folder in ["p", "home"] {
        assert_eq!(
            walkdir::WalkDir::new(dir.path(folder))
                .min_depth(1)
                .into_iter()
                .count(),
            2,
            "{folder}"
        );
    }
}
