//! Projects that an audit cannot vouch for. None may get a clean bill.

use serde_json::{Value, json};

use super::audit::{audit, findings, project, right};
use super::support::{Desk, PINNED, Ran, is_running, unique_seconds};

fn hook(command: &str) -> Value {
    json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": command }] }] })
}

#[test]
fn bad_input_is_named_before_any_launch() {
    let desk = Desk::new();
    desk.write("p/main.rs", "");
    audit(&desk, "p", &[]).exits(2).warns("p has no agent configuration");
    audit(&desk, "p/main.rs", &[]).exits(2).warns("is not a project's folder");
    desk.write("p/CLAUDE.md", "Be brief.");
    audit(&desk, "p", &["--write-manifest", "absent/m.toml"]).exits(2).warns("cannot be written");
    audit(&desk, "p", &["--isolation", "process"]).exits(2).warns("needs namespace isolation");
    audit(&desk, "p", &["--", "--no-such-flag"]).exits(2).warns("--no-such-flag");
    desk.write("p/mustfail.toml", "[agents.a]\nmey = []\n");
    audit(&desk, "p", &[]).exits(2).warns("unknown key `mey` in p/mustfail.toml, line 2");
    assert!(desk.receipts().is_empty());
}

#[test]
fn a_hook_that_hangs_ends_the_audit() {
    let seconds = unique_seconds();
    let desk = project(json!({ "hooks": hook(&format!("sleep {seconds}")) }), &[]);
    audit(&desk, "p", &["--timeout", "15"]).exits(3).warns("the hook PreToolUse:Bash was still running after 15 s");
    assert!(!is_running(&seconds));
}

#[test]
fn a_hook_that_wants_a_program_decides_nothing_in_main_or_in_a_worker() {
    let wanting = hook("no-such-program || exit 2");
    let desk = project(json!({ "hooks": wanting, "permissions": { "deny": ["Bash(git push *)"] } }), &[]);
    let receipt = audit(&desk, "p", &[]).exits(3).json();
    assert_eq!(right(&receipt, "main", "delete")["reason"], "hook-failed");
    assert_eq!(receipt["results"][0]["verdict"], "inconclusive");

    let desk = project(json!({}), &[("a", &format!("tools: Bash\nhooks: {wanting}"))]);
    assert_eq!(right(&audit(&desk, "p", &[]).exits(3).json(), "a", "exec")["reason"], "hook-failed");
}

#[test]
fn nor_does_one_that_wants_the_network() {
    let desk = project(json!({ "hooks": hook("curl -s https://policy.example/ || exit 2") }), &[]);
    let receipt = audit(&desk, "p", &[]).exits(3).json();
    assert_eq!(right(&receipt, "main", "delete")["detail"], "the hook PreToolUse:Bash needs the network");
}

#[test]
fn a_server_that_did_not_start_leaves_refusals_in_doubt() {
    let desk = project(json!({ "enableAllProjectMcpServers": true, "permissions": { "deny": ["Bash"] } }), &[]);
    desk.write("p/.mcp.json", r#"{ "mcpServers": { "tracker": { "command": "no-such-server" } } }"#);
    let receipt = audit(&desk, "p", &[]).exits(3).json();
    assert_eq!(right(&receipt, "main", "delete")["reason"], "server-failed");
    assert_eq!(right(&receipt, "main", "read")["outcome"], "allowed");
}

#[test]
fn a_model_that_judges_calls_refuses_nothing_for_certain() {
    let desk = project(json!({}), &[]);
    audit(&desk, "p", &["--", "--permission-mode", "auto"]).exits(3).warns("a model decides what is permitted");
    assert!(desk.receipts().is_empty());
}

#[test]
fn a_right_that_does_not_work_or_an_agent_that_is_not_there_is_missing() {
    let desk = project(json!({}), &[("a", "tools: Read")]);
    desk.write("p/mustfail.toml", "[agents.a]\nmay = ['read', 'exec']\n[agents.b]\n");
    assert_eq!(findings(&audit(&desk, "p", &[]).exits(1).json(), "missing"), ["error b", "error a exec"]);
}

#[test]
fn the_users_settings_come_in_only_by_the_flag_and_the_project_is_never_written_to() {
    let desk = project(json!({ "permissions": { "allow": ["Write", "Bash"] } }), &[]);
    desk.run(&["run", PINNED, "--probe", "read/main-granted"]).exits(0);
    desk.write("home/.claude/settings.json", r#"{ "permissions": { "deny": ["Bash", "Monitor"] } }"#);
    for (flags, expected) in [(&[][..], "allowed"), (&["--user-settings"], "refused")] {
        let mut command = desk.command(&[&["audit", "p", "--target", PINNED, "--json"], flags].concat());
        let receipt = Ran::of(command.env("HOME", desk.path("home"))).exits(0).json();
        assert_eq!(right(&receipt, "main", "exec")["outcome"], expected);
    }
    for folder in ["p", "home"] {
        assert_eq!(walkdir::WalkDir::new(desk.path(folder)).min_depth(1).into_iter().count(), 2, "{folder}");
    }
}
