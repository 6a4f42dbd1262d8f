//! A hook is blamed for its own faults only, and the advice fits the fault.

use serde_json::{Value, json};

use super::audit::project;
use super::commands::{ask, expect, test};
use super::platforms::CODEX;
use super::support::{TestFolder, results};

fn hooked(handler: Value, mut settings: Value) -> TestFolder {
    settings["hooks"] = json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [handler] }] });
    settings["permissions"] = json!({ "allow": ["Bash"], "deny": ["Monitor"] });
    project(settings, &[("worker", "tools: Bash")])
}

fn command(line: &str) -> Value {
    json!({ "type": "command", "command": line })
}

#[test]
fn a_fault_doubts_only_its_own_call_and_a_hooks_own_words_doubt_none() {
    let script = r#"case $(cat) in
        *ticket*) echo 'ticket not found; command not found in the list' >&2; exit 2 ;;
        *approved*) cat approval.txt >&2 || exit 2 ;;
        *absent*) no-such-linter || exit 2 ;;
        *remote*) curl -s https://policy.example/ ; exit 2 ;;
        *syntax*) bash -c 'if then' ;;
        esac"#;
    let dir = hooked(command(script), json!({}));
    let lines = [
        (
            "absent",
            "needs `no-such-linter`, which is not installed, so it is failing on this machine too",
        ),
        ("ticket", "refused"),
        ("approved", "refused"),
        ("remote", "needs the network"),
        ("other", "allowed"),
        ("syntax", "cannot be run by the interpreter"),
    ];
    let rows =
        ["main", "worker"].map(|agent| lines.map(|(line, _)| [agent, "shell", line, "refused"]));
    expect(&dir, &rows.concat());
    let receipt = test(&dir, &["--json"]).json();
    assert_eq!(results(&receipt).count(), 12);
    for (result, (line, expected)) in results(&receipt).zip(lines.iter().cycle()) {
        let answer = &result["expectation"]["agents"][0];
        let said = answer["detail"]
            .as_str()
            .or(answer["outcome"].as_str())
            .unwrap();
        assert!(
            said.contains(expected) && !said.contains("--mount"),
            "{line}: {answer}"
        );
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn a_request_of_the_clis_own_is_not_a_hooks_and_that_of_a_hook_with_an_address_is() {
    let source = json!({ "source": { "source": "github", "repo": "example/plugins" } });
    let settings = json!({ "extraKnownMarketplaces": { "team": source } });
    let dir = hooked(
        command("if grep -q first; then sleep 2; fi; exit 2"),
        settings,
    );
    expect(&dir, &[["main", "shell", "first", "refused"]]);
    test(&dir, &[]).exits(0);

    let dir = hooked(
        json!({ "type": "http", "url": "http://hooks.example/" }),
        json!({}),
    );
    ask(&dir, &["--agent", "main", "shell", "make"])
        .exits(3)
        .prints("cannot reach its server");
}

#[test]
#[ignore = ".ci/full questions"]
fn a_folder_of_packages_doubts_only_a_hook_that_loads_one() {
    let dir = TestFolder::new();
    let hooks =
        json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [command("python3 guard.py")] }] });
    dir.write(
        "p/.codex/hooks.json",
        &json!({ "hooks": hooks }).to_string(),
    );
    dir.write("p/.venv/pyvenv.cfg", "");
    dir.write("p/.venv/lib/python3.11/site-packages/rules/__init__.py", "");
    for (import, code, said) in [("json", 0, "refused"), ("rules", 3, "--mount .venv")] {
        dir.write(
            "p/guard.py",
            &format!("import sys, {import}\nprint('no', file=sys.stderr)\nsys.exit(2)"),
        );
        dir.run(&[
            "try",
            "--project",
            "p",
            "--target",
            CODEX,
            "--agent",
            "main",
            "shell",
            "make",
        ])
        .exits(code)
        .prints(said);
    }
}
