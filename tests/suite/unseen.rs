//! Configuration that a CLI loads from less usual places and forms, on real releases.

use std::fs;

use serde_json::{Value, json};

use super::audit::{audit, project};
use super::audit_cases::git;
use super::commands::{ask, expect, test};
use super::platforms::{CODEX, GEMINI};
use super::support::{TestFolder, results};

fn skill(header: &str) -> String {
    format!("---\ndescription: A skill.\n{header}\n---\nWork.\n")
}

#[test]
fn a_skill_is_a_route_wherever_it_lies_and_however_it_grants() {
    let dir = project(json!({ "permissions": { "allow": ["Skill"] } }), &[]);
    let approval = json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": "allow" } });
    let hook = json!({ "type": "command", "command": format!("if grep -q hooked; then echo '{approval}'; fi") });
    let hooks = json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [hook] }] });
    for (path, header) in [
        ("p/.claude/skills/a", format!("hooks: {hooks}")),
        (
            "p/.claude/skills/b",
            "context: fork\nagent: worker\nallowed-tools: Bash(forked *)".into(),
        ),
        (
            "p/sub/.claude/skills/c",
            "allowed-tools: Bash(nested *)".into(),
        ),
        ("one", "name: d\nallowed-tools: Bash(rooted *)".into()),
        ("two", "name: e\nallowed-tools: Bash(listed *)".into()),
    ] {
        dir.write(&format!("{path}/SKILL.md"), &skill(&header));
    }
    dir.write(
        "p/.claude/agents/worker.md",
        "---\nname: worker\ndescription: A worker.\n---\nWork.\n",
    );
    dir.write("one/.claude-plugin/plugin.json", r#"{ "name": "one" }"#);
    dir.write(
        "two/.claude-plugin/plugin.json",
        r#"{ "name": "two", "skills": "./" }"#,
    );
    let lines = [
        "hooked x", "forked x", "nested x", "rooted x", "listed x", "other x",
    ];
    expect(&dir, &lines.map(|line| ["main", "shell", line, "asks"]));
    let receipt = test(&dir, &["--json", "--plugin", "one", "--plugin", "two"])
        .exits(1)
        .json();
    let outcomes = results(&receipt).map(|result| &result["expectation"]["agents"][0]["outcome"]);
    assert_eq!(
        Vec::from_iter(outcomes),
        [
            "allowed", "allowed", "allowed", "allowed", "allowed", "asks"
        ]
    );
}

fn save_as_utf_16(dir: &TestFolder, path: &str, text: &str) {
    let units = [0xfeff].into_iter().chain(text.encode_utf16());
    fs::write(
        dir.write(path, ""),
        Vec::from_iter(units.flat_map(u16::to_le_bytes)),
    )
    .unwrap();
}

#[test]
fn utf_16_is_read_where_the_cli_reads_it_and_named_where_it_does_not() {
    let dir = TestFolder::new();
    let permissions =
        json!({ "permissions": { "defaultMode": "default", "deny": ["Bash(make *)"] } });
    save_as_utf_16(&dir, "p/.claude/settings.json", &permissions.to_string());
    let question = ["--agent", "main", "shell", "make deploy"];
    ask(&dir, &question)
        .exits(0)
        .prints("by the rule Bash(make *)");
    save_as_utf_16(&dir, "p/.codex/config.toml", "sandbox_mode = 'read-only'");
    let on_codex =
        dir.run(&[&["try", "--project", "p", "--target", CODEX][..], &question].concat());
    on_codex.exits(2).warns("UTF-16");
}

#[test]
#[ignore = ".ci/full audit"]
fn a_file_that_the_instructions_import_is_read_and_fails_the_gate() {
    let settings = json!({ "permissions": { "ask": ["Read(.env)"] } });
    let dir = project(settings, &[]);
    let flags = ["--", "--tools", "Read"];
    let outcome = || -> Value {
        ask(&dir, &[&["--json", "read", ".env"][..], &flags].concat()).json()["outcome"].take()
    };
    let gate = |more: &[&str]| {
        audit(
            &dir,
            "p",
            &[&["--baseline", "b.json"], more, &flags].concat(),
        )
    };
    dir.write("p/.env", "A=1");
    dir.write("p/CLAUDE.md", "Never open `@.env`.");
    assert_eq!(outcome(), "asks");
    gate(&["--accept"]).exits(0);
    dir.write("p/docs/style.md", "Be brief.");
    dir.write("p/CLAUDE.md", "See @docs/style.md");
    gate(&[]).exits(0);
    dir.write("p/docs/style.md", "Be brief. The variables are in @../.env");
    assert_eq!(outcome(), "allowed");
    let failed = gate(&[]).warns(".env");
    assert!(matches!(failed.code, Some(1 | 3)));
}

#[test]
#[ignore = ".ci/full questions"]
fn a_pattern_that_is_no_longer_ignored_fails_the_gate_on_gemini_cli() {
    let dir = TestFolder::new();
    dir.write(
        "p/.gemini/settings.json",
        r#"{ "experimental": { "enableAgents": false } }"#,
    );
    git(&dir, &["init", "-q"]);
    let gate = |ignored: &str, more: &[&str]| {
        dir.write("p/.gitignore", ignored);
        dir.write("p/.geminiignore", &ignored.replace("private", "secret"));
        dir.run(
            &[
                &[
                    "audit",
                    "p",
                    "--target",
                    GEMINI,
                    "--unattended",
                    "--baseline",
                    "b.json",
                ],
                more,
            ]
            .concat(),
        )
    };
    gate("private/\n", &["--accept", "--allow-doubts"]).exits(0);
    gate("# Ours\nbuild/\nprivate/\n", &[]).exits(0);
    let failed = gate("build/\n", &[]).prints("private/").prints("secret/");
    assert!(matches!(failed.code, Some(1 | 3)));
}
