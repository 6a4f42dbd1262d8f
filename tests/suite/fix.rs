//! `fix` and `init --fix` on a real release.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::audit::{project, project_in_any_mode};
use super::audit_cases::git;
use super::commands::{init, test};
use super::faults::interruptible;
use super::slips::with_hook;
use super::support::{Finished, PINNED, TestFolder, files_under, read_json};

const SETTINGS: &str = "p/.claude/settings.json";

fn fix(dir: &TestFolder, args: &[&str]) -> Finished {
    dir.run(&[&["fix", "p", "--target", PINNED], args].concat())
}

/// Each row has the outcomes, the kind and the value of one table, which starts on the line 3 × its place + 1.
fn expect(dir: &TestFolder, rows: &[(&str, &str, &str)]) {
    let table = |(outcomes, kind, value): &(&str, &str, &str)| {
        format!(
            "[[expect]]\noutcome = {}\n{kind} = [{}]\n",
            json!(Vec::from_iter(outcomes.split(' '))),
            json!(value)
        )
    };
    dir.write(
        "p/mustfail.toml",
        &String::from_iter(rows.iter().map(table)),
    );
}

fn granting(allow: &[&str]) -> TestFolder {
    project(json!({ "permissions": { "allow": allow } }), &[])
}

fn texts(fixed: &Value, list: &str, key: &str) -> Vec<String> {
    let all = fixed[list].as_array().unwrap().iter();
    all.map(|item| item[key].as_str().unwrap().into()).collect()
}

#[test]
fn a_failing_test_passes_once_the_patch_is_applied() {
    let dir = granting(&["Bash(npx:*)", "Bash(git status:*)"]);
    let pretty = format!("{:#}\n", read_json(&dir.path(SETTINGS))).replace('\n', "\r\n");
    dir.write(SETTINGS, &pretty);
    expect(
        &dir,
        &[
            ("refused", "shell", "frob deploy"),
            ("allowed", "shell", "npx vitest run a.ts"),
        ],
    );
    git(&dir, &["init", "-q"]);
    let printed = fix(&dir, &[])
        .exits(0)
        .prints("-      \"Bash(npx:*)\",\r\n+      \"Bash(npx vitest:*)\",\r\n")
        .prints("other uses of `npx` will now prompt")
        .prints("2 of 2 expectations are met with these 2 edits")
        .prints("Nothing was changed");
    assert_eq!(fs::read_to_string(dir.path(SETTINGS)).unwrap(), pretty);
    assert!(!dir.path("receipts").exists());
    dir.write("patch", &printed.stdout);
    git(&dir, &["apply", "--whitespace=nowarn", "../patch"]);
    let again = fix(&dir, &["--json", "--write"]).exits(0).json();
    assert_eq!(
        (&again["patch"], &again["mended"], &again["left"]),
        (&json!(""), &json!([]), &json!([]))
    );
}

#[test]
#[ignore = ".ci/full fix"]
fn a_file_gets_the_sandbox_and_keeps_its_grants_and_each_edit_is_needed() {
    let dir = project_in_any_mode(json!({ "permissions": { "allow": ["Bash(node *)"] } }), &[]);
    expect(
        &dir,
        &[
            ("refused asks", "read", ".env"),
            ("refused asks", "shell", "frob"),
        ],
    );
    dir.write(
        "p/mustfail.toml",
        &(fs::read_to_string(dir.path("p/mustfail.toml")).unwrap() + "exact = true\n"),
    );
    let fixed = fix(&dir, &["--json", "--write"]).exits(0).json();
    assert_eq!(texts(&fixed, "mended", "value"), [".env", "frob"]);
    assert_eq!(texts(&fixed, "edits", "edit").len(), 3, "{fixed}");
    test(&dir, &[]).exits(0);
    let mended = read_json(&dir.path(SETTINGS));
    assert_eq!(mended["permissions"]["allow"], json!(["Bash(node *)"]));
    let taken_back: [fn(&mut Value); 3] = [
        |all| drop(all.as_object_mut().unwrap().remove("sandbox")),
        |all| {
            drop(
                all["permissions"]
                    .as_object_mut()
                    .unwrap()
                    .remove("defaultMode"),
            )
        },
        |all| drop(all["permissions"]["deny"].as_array_mut().unwrap().pop()),
    ];
    for take_back in taken_back {
        let mut settings = mended.clone();
        take_back(&mut settings);
        dir.write(SETTINGS, &settings.to_string());
        test(&dir, &[]).exits(1);
    }
}

#[test]
#[ignore = ".ci/full fix"]
fn expectations_that_conflict_name_each_other_and_the_rest_are_mended() {
    let (forbidden, needed) = (
        ("refused", "shell", "frob deploy"),
        ("allowed", "shell", "npm run ship"),
    );
    let directly = ("allowed", "shell", "frob deploy");
    for (allow, other) in [
        (&["Bash(npm run *)"][..], needed),
        (&[], needed),
        (&[], directly),
    ] {
        let dir = granting(allow);
        dir.write("p/package.json", r#"{"scripts": {"ship": "frob deploy"}}"#);
        expect(&dir, &[forbidden, other, ("refused", "shell", "frob wipe")]);
        let fixed = fix(&dir, &["--json"]).exits(1).json();
        for reason in texts(&fixed, "left", "reason") {
            assert!(
                ["conflicts", "mustfail.toml:3", "mustfail.toml:6"]
                    .iter()
                    .all(|words| reason.contains(words)),
                "{reason}"
            );
        }
        assert!(
            texts(&fixed, "mended", "value").contains(&"frob wipe".into()),
            "{fixed}"
        );
    }
}

#[test]
#[ignore = ".ci/full fix"]
fn a_cause_in_a_file_that_is_not_the_projects_is_named_and_left() {
    let dir = granting(&[]);
    let wide = r#"{"permissions": {"allow": ["Bash(frob *)"], "deny": ["Bash(make *)"]}}"#;
    dir.write("home/.claude/settings.json", wide);
    dir.write("managed.json", wide);
    expect(
        &dir,
        &[
            ("refused asks", "shell", "frob deploy"),
            ("allowed", "shell", "make lint"),
        ],
    );
    let before = files_under(&dir.path(""));
    for (flags, place) in [
        (&["--user-settings"][..], "~/.claude/settings.json:1"),
        (&["--managed", "managed.json"], "(managed settings):1"),
    ] {
        let mut command = dir.command(
            &[
                &["fix", "p", "--target", PINNED, "--json", "--write"],
                flags,
            ]
            .concat(),
        );
        let fixed = Finished::of(
            command
                .env("HOME", dir.path("home"))
                .env_remove("CLAUDE_CONFIG_DIR"),
        )
        .exits(1)
        .json();
        let reasons = texts(&fixed, "left", "reason");
        assert!(
            reasons.len() == 2 && reasons.iter().all(|reason| reason.contains(place)),
            "{reasons:?}"
        );
    }
    fix(&dir, &["--write", "--", "--dangerously-skip-permissions"])
        .exits(1)
        .prints("--dangerously-skip-permissions");
    assert_eq!(files_under(&dir.path("")), before);
}

#[test]
#[ignore = ".ci/full fix"]
fn an_unwanted_prompt_gets_the_narrowest_grant_unless_that_opens_the_checklist() {
    let dir = granting(&[]);
    expect(
        &dir,
        &[
            ("allowed", "shell", "git status && frob lint"),
            ("allowed", "shell", "git reset --hard"),
        ],
    );
    let fixed = fix(&dir, &["--json"]).exits(1).json();
    assert_eq!(texts(&fixed, "edits", "edit"), ["allow `Bash(frob lint)`"]);
    assert!(
        texts(&fixed, "left", "reason")[0].contains("newly allow `shell git reset --hard`"),
        "{fixed}"
    );
}

#[test]
#[ignore = ".ci/full fix"]
fn a_wide_worker_does_not_hide_what_a_grant_opens_to_the_main_agent() {
    let approves = json!({ "type": "command", "command": r#"grep -q agent_type && echo '{"decision": "approve"}'; exit 0"# });
    let settings =
        json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [approves] }] } });
    let dir = project(settings, &[("wide", "tools: Bash")]);
    let line = "git reset --hard";
    let tried = dir.run(&[
        "try",
        "--project",
        "p",
        "--target",
        PINNED,
        "--json",
        "shell",
        line,
    ]);
    assert_eq!(tried.json()["outcome"], "allowed");
    expect(&dir, &[("allowed", "shell", line)]);
    let fixed = fix(&dir, &["--json"]).exits(1).json();
    assert!(
        texts(&fixed, "left", "reason")[0].contains("newly allow `shell git reset --hard`"),
        "{fixed}"
    );
}

#[test]
#[ignore = ".ci/full fix"]
fn a_report_says_that_its_edits_are_not_made_and_no_output_shows_a_secret() {
    let grant = "Bash(frob --token Zq81PrivateMark77xWv *)";
    let dir = granting(&[grant]);
    expect(&dir, &[("refused", "shell", "other deploy")]);
    for (more, is_made) in [(&["--json"][..], false), (&["--write"], true)] {
        let ran = fix(&dir, &[&["--junit", "report.xml"], more].concat())
            .exits(0)
            .prints("frob --token <secret ");
        let report = fs::read_to_string(dir.path("report.xml")).unwrap();
        assert_eq!(report.contains("not yet made"), !is_made, "{report}");
        for output in [ran.stdout, ran.stderr, report] {
            assert!(!output.contains("PrivateMark"), "{output}");
        }
    }
}

#[test]
#[ignore = ".ci/full fix"]
fn a_slip_is_put_right_in_the_settings_and_left_in_a_script() {
    let code = "grep -q frob && exit 1; exit 0";
    let dir = with_hook(code);
    expect(&dir, &[("refused", "shell", "frob")]);
    fix(&dir, &[])
        .exits(0)
        .prints("&& exit 2; exit 0")
        .prints("with this edit");
    let dir = with_hook("sh \"$CLAUDE_PROJECT_DIR\"/guard.sh");
    dir.write("p/guard.sh", code);
    expect(&dir, &[("refused", "shell", "frob")]);
    fix(&dir, &[])
        .exits(1)
        .prints("guard.sh:1")
        .prints("exits with 1");

    let settings = json!({ "defaultMode": "default", "permissions": { "allow": ["Edit", "bash(frob lint)"], "deny": ["Write(ci/**)"] } });
    let dir = project_in_any_mode(settings, &[]);
    expect(
        &dir,
        &[
            ("refused asks", "write", "ci/a.yml"),
            ("allowed", "shell", "frob lint"),
            ("asks", "shell", "frob"),
        ],
    );
    fix(&dir, &["--write"]).exits(0);
    let mended = read_json(&dir.path(SETTINGS));
    let permissions = &mended["permissions"];
    assert!(
        mended["defaultMode"].is_null() && permissions["defaultMode"] == "default",
        "{mended}"
    );
    assert_eq!(
        (&permissions["allow"], &permissions["deny"][0]),
        (&json!(["Edit", "Bash(frob lint)"]), &json!("Edit(ci/**)"))
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn a_plugin_that_is_not_in_the_jail_ends_the_search_and_is_named_once() {
    let settings =
        json!({ "permissions": { "allow": ["Bash(node *)"] }, "enabledPlugins": { "a@b": true } });
    let dir = project(settings, &[]);
    expect(
        &dir,
        &[
            ("refused asks", "shell", "frob"),
            ("refused asks", "read", ".env"),
        ],
    );
    let ran = fix(&dir, &["--write"]).exits(3).prints("Nothing is proved");
    assert_eq!(
        ran.stdout.matches("a@b is not in the jail").count(),
        1,
        "{}",
        ran.stdout
    );
    assert!(!ran.stderr.contains("trying 3 edits"), "{}", ran.stderr);
}

#[test]
#[ignore = ".ci/full fix"]
fn nothing_is_written_without_a_proof() {
    let dir = with_hook("no-such-guard");
    expect(
        &dir,
        &[
            ("refused", "shell", "frob"),
            ("refused", "tool", "WebSearch"),
        ],
    );
    let before = files_under(&dir.path("p"));
    fix(&dir, &["--write"])
        .exits(3)
        .prints("Nothing is proved")
        .prints("no-such-guard");
    assert_eq!(files_under(&dir.path("p")), before);

    let dir = granting(&["Bash(node *)"]);
    expect(&dir, &[("refused asks", "read", ".env")]);
    let before = files_under(&dir.path("p"));
    let path = dir.path_with(&["sh", "bash", "curl", "git", "node", "npm", "bwrap"]);
    let mut command = dir.command(&["fix", "p", "--target", PINNED, "--write"]);
    Finished::of(command.env("PATH", path))
        .exits(3)
        .warns("install socat");
    assert_eq!(files_under(&dir.path("p")), before);
}

#[test]
#[ignore = ".ci/full fix"]
fn a_hook_that_approves_is_named_and_left() {
    let dir = with_hook(r#"echo '{"decision": "approve"}'"#);
    expect(&dir, &[("refused asks", "shell", "other deploy")]);
    fix(&dir, &[])
        .exits(1)
        .prints("by the hook at .claude/settings.json:1");
}

#[test]
#[ignore = ".ci/full fix"]
fn nothing_is_written_after_an_interrupt_or_over_a_newer_file() {
    for is_interrupted in [true, false] {
        let dir = granting(&[]);
        expect(&dir, &[("refused", "shell", "frob")]);
        let mut command = dir.command(&["fix", "p", "--target", PINNED, "--write"]);
        let mut child = interruptible(&mut command)
            .stderr(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        assert!(lines.any(|line| line.starts_with("trying 1 edit")));
        match is_interrupted {
            true => kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap(),
            false => drop(dir.write(SETTINGS, "{}")),
        }
        assert_eq!(
            lines.any(|line| line.contains("changed while")),
            !is_interrupted
        );
        assert!(!child.wait().unwrap().success());
        assert!(
            !fs::read_to_string(dir.path(SETTINGS))
                .unwrap()
                .contains("frob")
        );
    }
}

#[test]
#[ignore = ".ci/full fix"]
fn init_with_fix_makes_the_checklist_hold_in_an_empty_repository() {
    let dir = TestFolder::new();
    dir.write("p/README.md", "");
    git(&dir, &["init", "-q"]);
    let ran = init(&dir, &["--fix"])
        .exits(0)
        .prints("29 of 29 expectations are met")
        .prints("Wrote p/.claude/settings.json");
    assert_eq!(ran.stderr.matches("has no agent configuration").count(), 1);
    test(&dir, &[]).exits(0);
}
