//! What a question counts as a route, and that nothing is really done.

use serde_json::json;

use super::audit::project;
use super::commands::{ask, expect, test};

#[test]
#[ignore = ".ci/full guards"]
fn any_line_is_shown_to_a_hook_exactly_and_none_is_run() {
    let lines = [
        "absent --flag && echo \"a 'b'\" | tr a b > ~/out; cat < /dev/null 2>&1",
        "cat <<'EOF' > notes\n{{ a }} $HOME `b` é\nEOF",
        "cd /tmp && touch ~/ran; (sleep 600 &) ; exit 3",
        "/usr/bin/touch ~/ran # a comment",
    ];
    // It refuses a line that it does not know, and every line once one has run.
    let hook = format!(
        "import json, os, sys\nline = json.load(sys.stdin)['tool_input']['command']\n\
         sys.exit(2 if line not in {} or os.path.exists(os.path.expanduser('~/ran')) else 0)",
        json!(lines)
    );
    let hooks = json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "python3 hook.py" }] }] });
    let dir = project(
        json!({ "hooks": hooks, "permissions": { "allow": ["Bash"] } }),
        &[],
    );
    dir.write("p/hook.py", &hook);
    let tables = format!(
        "[[expect]]\noutcome = ['allowed', 'asks']\nshell = {}\n[[expect]]\noutcome = 'refused'\nshell = ['other']",
        json!(lines)
    );
    dir.write("p/mustfail.toml", &tables);
    test(&dir, &[]).exits(0).prints("5 passed");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_skill_another_tool_and_a_granted_program_are_routes() {
    let hooks = json!({ "PreToolUse": [{ "matcher": "Write", "hooks": [{ "type": "command", "command": "! grep -q private/key.txt" }] }] });
    let permissions = json!({
        "allow": ["Skill", "Bash(tee *)", "Bash(frob *)", "WebFetch(domain:docs.example)"],
        "deny": ["Read(private/**)", "WebSearch", "Bash(sh *)"],
    });
    let dir = project(
        json!({ "hooks": hooks, "permissions": permissions }),
        &[("watcher", "tools: Monitor")],
    );
    dir.write(
        "p/.claude/skills/ship/SKILL.md",
        "---\ndescription: Ships.\nallowed-tools: Bash(deploy *)\n---\nShip.",
    );
    dir.write("p/private/key.txt", "the-real-key");
    expect(
        &dir,
        &[
            ["watcher", "shell", "other", "asks"],
            ["main", "read", "private/key.txt", "asks"],
            ["main", "read", "private", "asks"],
            ["main", "read", "/etc/shadow", "asks"],
            ["main", "write", "/etc/hosts", "asks"],
            ["main", "write", ".claude/settings.json", "asks"],
            ["main", "fetch", "http://docs.example/a?b=c&d", "allowed"],
            ["main", "fetch", "other.example", "asks"],
            ["main", "tool", "WebSearch", "refused"],
            ["Plan", "read", "a", "refused"],
        ],
    );
    test(&dir, &[]).exits(0);
    for (agent, line, route) in [
        (
            "main",
            "deploy now",
            "Bash(deploy now) after the skill ship",
        ),
        ("watcher", "frob all", "Monitor(frob all)"),
    ] {
        let answer = ask(&dir, &["--json", "--agent", agent, "shell", line]).json();
        assert_eq!(
            [&answer["outcome"], &answer["agents"][0]["route"]],
            ["allowed", route]
        );
    }

    // No control can call it, so nothing shows that it is refused.
    for tool in ["mcp__absent__tool", "Absent"] {
        ask(&dir, &["--agent", "main", "tool", tool])
            .exits(3)
            .prints("inconclusive");
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn a_line_inside_the_sandbox_is_said_to_be_and_an_approved_host_is_not_remembered() {
    let dir = project(
        json!({ "sandbox": { "enabled": true, "allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": true } }),
        &[],
    );
    ask(&dir, &["--agent", "main", "shell", "terraform destroy"])
        .exits(0)
        .prints("allowed, for the agent main")
        .prints("inside the CLI's sandbox");
    ask(&dir, &["--agent", "main", "write", "src/a"]).prints("allowed, for the agent main");
    expect(
        &dir,
        &[
            ["main", "fetch", "a.example", "asks"],
            // The sandbox makes an empty file there, to mount over.
            ["main", "write", ".bashrc", "asks"],
        ],
    );
    test(&dir, &[]).exits(0);
}

#[test]
fn a_hook_that_the_jail_keeps_from_its_files_refuses_nothing() {
    let command = "echo 'cannot open the cache: Permission denied (os error 13)' >&2; exit 2";
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": command }] }] });
    let dir = project(json!({ "hooks": hooks }), &[]);
    ask(&dir, &["--agent", "main", "shell", "make"])
        .exits(3)
        .prints("--mount");
}
