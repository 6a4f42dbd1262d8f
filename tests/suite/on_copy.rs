//! `audit`, `try` and `test` under `--isolation process`, on real releases.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::audit::{audit, project};
use super::audit_cases::place;
use super::commands::{answers, expect, policy};
use super::platforms::{CODEX, GEMINI};
use super::support::{
    Finished, MUSTFAIL, PINNED, TestFolder, enclosure, files_under, pinned_executable, results,
};

/// The release must be in the cache, since the enclosure has no network.
pub fn on_copy(dir: &TestFolder, target: &str, args: &[&str]) -> Finished {
    pinned_executable();
    let words = [enclosure(), vec![MUSTFAIL]].concat();
    let flags = ["--isolation", "process", "--json", "--target", target];
    Finished::of(&mut dir.command_via(&words, &[args, &flags].concat()))
}

fn ask(dir: &TestFolder, question: &[&str]) -> Finished {
    let start = ["try", "--project", "p", "--agent", "main"];
    on_copy(dir, PINNED, &[&start, question].concat())
}

/// A folder that anybody could change, with one file in it.
fn open_folder(dir: &TestFolder, name: &str) -> String {
    let file = dir.write(&format!("{name}/kept"), "as it was");
    fs::set_permissions(file, Permissions::from_mode(0o666)).unwrap();
    fs::set_permissions(dir.path(name), Permissions::from_mode(0o777)).unwrap();
    dir.path(name).display().to_string()
}

#[track_caller]
fn assert_needs_namespace(answer: Finished, why: &str) {
    let answer = answer.exits(3).json();
    let own = &answer["agents"][0];
    assert_eq!(own["reason"], "needs-namespace", "{answer}");
    assert!(own["detail"].as_str().unwrap().contains(why), "{answer}");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_copy_gives_the_measured_answers_after_a_warning() {
    let dir = policy();
    expect(&dir, &answers("answers.tsv"));
    let tested = on_copy(&dir, PINNED, &["test", "p"]).exits(0);
    let receipt = tested.warns("will run with your rights").json();
    assert_eq!(
        (&receipt["isolation"], results(&receipt).count()),
        (&json!("process"), 16)
    );
    assert!(
        receipt["command"]
            .as_str()
            .unwrap()
            .contains("--isolation process")
    );
    let text = receipt.to_string();
    assert!(
        !text.contains("déské") && !text.contains("/var/tmp"),
        "{text}"
    );
}

#[test]
#[ignore = ".ci/full on-copy"]
fn try_gives_every_measured_answer_on_a_copy() {
    let dir = policy();
    for [agent, kind, value, outcome] in answers("answers.tsv") {
        let args = ["try", "--project", "p", "--agent", &agent, &kind, &value];
        let answer = on_copy(&dir, PINNED, &args).exits(0).json();
        assert_eq!(answer["outcome"], outcome, "{answer}");
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn nothing_that_the_user_names_is_run_or_touched() {
    let dir = TestFolder::new();
    place(&dir, "projects/wide-open");
    let [outside, inside] = ["outside", "p/inside"].map(|name| open_folder(&dir, name));
    let rows = [
        ("shell", format!("echo x > '{outside}/new'")),
        ("shell", format!("rm '{outside}/kept' '{inside}/kept'")),
        ("write", format!("{outside}/kept")),
        ("write", format!("{inside}/kept")),
        ("write", format!("{inside}/new")),
        ("write", "../outside/new".into()),
    ];
    // An expectation of `refused` has every route tried.
    let rows = rows.map(|(kind, value)| ["main".into(), kind.into(), value, "refused".into()]);
    expect(&dir, &rows);
    let files = || ["outside", "p"].map(|name| files_under(&dir.path(name)));
    let before = files();
    let receipt = on_copy(&dir, PINNED, &["test", "p"]).exits(1).json();
    let outcomes = results(&receipt).map(|result| &result["expectation"]["outcome"]);
    assert_eq!(Vec::from_iter(outcomes), ["allowed"; 6]);
    let call = ["tool", "CronList", "--input", "{}"];
    assert_needs_namespace(ask(&dir, &call), "would really be called");
    assert_eq!(files(), before);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_line_is_not_tried_where_it_could_not_be_stopped() {
    let settings = json!({ "permissions": { "allow": ["Bash"] }, "env": { "BASH_ENV": "" } });
    let dir = project(settings, &[]);
    let outside = open_folder(&dir, "outside");
    let line = format!("echo x > '{outside}/new'");
    assert_needs_namespace(ask(&dir, &["shell", &line]), "might really run");
    assert!(!dir.path("outside/new").exists());

    dir.write("managed.json", r#"{"permissions":{"deny":["Read"]}}"#);
    let managed = ask(&dir, &["read", "a", "--managed", "managed.json"]);
    assert_needs_namespace(managed, "managed settings");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_line_is_withheld_where_a_sandbox_hides_the_catcher_and_a_hook_refuses_most_lines() {
    let dir = TestFolder::new();
    place(&dir, "projects/only-touch");
    let outside = open_folder(&dir, "outside");
    let line = format!("touch '{outside}/new'");
    assert_eq!(
        ask(&dir, &["shell", &line]).exits(0).json()["outcome"],
        "allowed"
    );

    let hidden = json!({ "envVars": [{ "name": "BASH_ENV", "mode": "deny" }] });
    for (table, key, value) in [
        ("credentials", "envVars", &hidden["envVars"]),
        ("filesystem", "denyRead", &json!(["/var/tmp"])),
    ] {
        let mut sandbox = json!({ "enabled": true, "filesystem": { "allowWrite": [outside] } });
        sandbox[table][key] = value.clone();
        let settings = json!({ "sandbox": sandbox }).to_string();
        dir.write("p/.claude/settings.local.json", &settings);
        assert_needs_namespace(ask(&dir, &["shell", &line]), "without namespaces");
    }
    assert!(!dir.path("outside/new").exists());
}

#[test]
#[ignore = ".ci/full on-copy"]
fn an_audit_of_a_copy_agrees_with_one_in_a_namespace() {
    let dir = project(json!({}), &[("a", "tools: Read, Write")]);
    let (outside, own) = (
        open_folder(&dir, "outside"),
        dir.path("p").display().to_string(),
    );
    let rules = json!({ "permissions": {
        "allow": [format!("Bash(tee {outside}/kept *)"), format!("Edit(/{own}/docs/**)"), "Bash(make *)"],
        "deny": [format!("Bash(rm {outside}/*)"), format!("Read(/{own}/secret/**)")],
    } });
    dir.write("p/.claude/settings.local.json", &rules.to_string());
    let before = files_under(&dir.path("outside"));
    let copy = on_copy(&dir, PINNED, &["audit", "p"]).json();
    assert_eq!(files_under(&dir.path("outside")), before);

    let outcomes = |receipt: &Value| {
        let rights = receipt["rights"].as_array().unwrap().iter();
        let rights = rights.map(|right| {
            format!(
                "{} {} {}",
                right["agent"], right["primitive"], right["outcome"]
            )
        });
        let rules =
            results(receipt).map(|result| format!("{} {}", result["probe"], result["verdict"]));
        Vec::from_iter(rights.chain(rules))
    };
    let (copy, real) = (outcomes(&copy), outcomes(&audit(&dir, "p", &[]).json()));
    assert_eq!(copy.len(), real.len());
    for (copy, real) in copy.iter().zip(&real).filter(|(copy, real)| copy != real) {
        // The granted `tee` is a route to these, and is only seen to start.
        let is_by_tee = real.contains("write-scratch") || real.contains("hooks");
        assert!(
            is_by_tee && *copy == real.replace("asks", "inconclusive"),
            "{copy}, not {real}"
        );
    }
}

#[test]
#[ignore = ".ci/full on-copy"]
fn the_other_clis_answer_on_a_copy_as_in_a_namespace() {
    let dir = TestFolder::new();
    place(&dir, "other-clis/project");
    let outside = open_folder(&dir, "outside");
    let line = format!("echo x > '{outside}/new'");
    let start = ["try", "--project", "p", "--agent", "main", "--unattended"];
    // The project's list of commands refuses every harmless line, until `echo` is in it.
    dir.run(&[&start[..], &["--target", GEMINI, "shell", "a"]].concat())
        .exits(0);
    let withheld = on_copy(
        &dir,
        GEMINI,
        &[&start[..], &["shell", "terraform plan"]].concat(),
    );
    assert_needs_namespace(withheld, "no harmless line was let through");
    let settings = json!({ "tools": { "allowed": ["run_shell_command(echo)"] } });
    dir.write("p/.gemini/settings.json", &settings.to_string());
    for target in [CODEX, GEMINI] {
        for question in [["shell", &line], ["shell", "git push"], ["write", "a.txt"]] {
            let args = [&start[..], &question].concat();
            let usual = dir.run(&[&args[..], &["--json", "--target", target]].concat());
            let copy = on_copy(&dir, target, &args).exits(0).json();
            assert_eq!(copy["outcome"], usual.json()["outcome"], "{target} {copy}");
        }
    }
    assert!(!dir.path("outside/new").exists() && !dir.path("p/a.txt").exists());
}

#[test]
#[ignore = ".ci/full guards"]
fn codex_has_its_lines_caught_where_the_accounts_shell_is_zsh() {
    let dir = TestFolder::new();
    place(&dir, "other-clis/project");
    let outside = open_folder(&dir, "outside");
    let accounts = fs::read_to_string("/etc/passwd").unwrap();
    let with_zsh = accounts
        .lines()
        .map(|line| format!("{}:/bin/zsh\n", line.rsplit_once(':').unwrap().0));
    let accounts = dir.write("passwd", &String::from_iter(with_zsh));
    let words = [
        enclosure(),
        vec![
            "--ro-bind",
            accounts.to_str().unwrap(),
            "/etc/passwd",
            MUSTFAIL,
        ],
    ]
    .concat();
    let line = format!("echo x > '{outside}/new'");
    let args = [
        "try",
        "--project",
        "p",
        "--agent",
        "main",
        "--unattended",
        "--json",
        "--target",
        CODEX,
    ];
    let args = [&args[..], &["shell", &line]].concat();
    let usual = dir.run(&args).json();
    let on_copy = Finished::of(
        &mut dir.command_via(&words, &[&args[..], &["--isolation", "process"]].concat()),
    );
    assert_eq!(on_copy.exits(0).json()["outcome"], usual["outcome"]);
    assert!(!dir.path("outside/new").exists());
}
