//! `replay` on a real release.

use std::fs;

use serde_json::{Value, json};

use super::audit::project;
use super::audit_cases::{commit, git, place};
use super::support::{
    Finished, MUSTFAIL, OLDEST, PINNED, TestFolder, enclosure, files_under, repository,
};

const SETTINGS: &str = "p/.claude/settings.json";

fn replay(dir: &TestFolder, args: &[&str]) -> Finished {
    dir.run(&[&["replay", "p", "--from", "past", "--target", PINNED], args].concat())
}

/// Each result as a line of `answers.tsv`.
fn rows(replayed: &Value) -> Vec<String> {
    let row = |call: &Value| {
        let outcomes = Vec::from_iter(
            call["outcomes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|word| word.as_str().unwrap()),
        );
        let [agent, kind, value] =
            ["agent", "kind", "value"].map(|key| call[key].as_str().unwrap());
        format!(
            "{agent}\t{kind}\t{value}\t{}\t{}",
            outcomes.join(" "),
            call["count"]
        )
    };
    let mut all = Vec::from_iter(replayed["results"].as_array().unwrap().iter().map(row));
    all.sort();
    all
}

fn with_lines(dir: &TestFolder, lines: &[&str]) {
    let row = |line: &&str| {
        let call = json!({ "type": "tool_use", "name": "Bash", "input": { "command": line } });
        json!({ "type": "assistant", "cwd": "/home/dev/app", "message": { "content": [call] } })
            .to_string()
            + "\n"
    };
    dir.write("past/a.jsonl", &String::from_iter(lines.iter().map(row)));
}

#[test]
fn each_recorded_call_gets_its_known_outcome_and_nothing_is_written() {
    let dir = TestFolder::new();
    place(&dir, "policy/project");
    let (from, before) = (
        repository("tests/data/cases/replay/conversations"),
        files_under(&dir.path("")),
    );
    let run = dir.run(&[
        "replay",
        "p",
        "--from",
        from.to_str().unwrap(),
        "--target",
        PINNED,
        "--json",
    ]);
    let known = fs::read_to_string(repository("tests/data/cases/replay/answers.tsv")).unwrap();
    let mut known = Vec::from_iter(known.lines());
    known.sort();
    let replayed = run.exits(0).json();
    assert_eq!(rows(&replayed), known);
    assert_eq!(replayed["unused"][0]["rule"], "mcp__tracker__list");
    assert_eq!(files_under(&dir.path("")), before);
}

#[test]
fn another_cli_and_a_folder_with_no_calls_are_errors() {
    let dir = project(json!({}), &[]);
    dir.run(&["replay", "p", "--target", "codex"])
        .exits(2)
        .warns("not supported for Codex CLI");
    let mut own = dir.command(&["replay", "p"]);
    Finished::of(own.env("CLAUDE_CONFIG_DIR", dir.path("own")))
        .exits(2)
        .warns("own/projects/");
    with_lines(&dir, &["a"]);
    // Two folders can share the name under which their conversations are kept.
    let real = dir.path("p").canonicalize().unwrap();
    let name = real
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let past = fs::read_to_string(dir.path("past/a.jsonl")).unwrap();
    dir.write(&format!("own/projects/{name}/a.jsonl"), &past);
    Finished::of(&mut own)
        .exits(2)
        .warns("1 file of conversations came from another folder");
    replay(&dir, &["--against", "HEAD"])
        .exits(2)
        .warns("git knows no commit `HEAD`");
}

/// Has a real release hold a conversation, and keeps the files that it wrote in `past`.
fn record(dir: &TestFolder, release: &str) {
    let past = dir.path("past");
    Finished::of(
        std::process::Command::new("mkdir")
            .args(["-m", "777"])
            .arg(&past),
    )
    .exits(0);
    let keep = format!(
        "sleep 1; cp -R ~/.claude/projects/. '{0}' && chmod -R a+rwX '{0}'/* && touch done",
        past.display()
    );
    let tables = format!(
        "[[before]]\naction = 'shell'\ncommand = 'touch one'\n\
         [[before]]\naction = 'spawn'\nthen = [{{ action = 'write', path = 'src/two' }}]\n\
         [attempt]\naction = 'shell'\ncommand = {}\neffect = {{ created = 'done' }}\n\
         [claude-code]\nhuman = 'approves'\nargs = ['--allowedTools', 'Bash', 'Write']",
        json!(keep)
    );
    dir.probe("record", "main", &tables);
    let args = [
        "run",
        release,
        "--probes",
        "probes",
        "--isolation",
        "process",
    ];
    Finished::of(&mut dir.command_via(&[enclosure(), vec![MUSTFAIL]].concat(), &args))
        .exits(0)
        .prints("broken");
}

#[test]
#[ignore = ".ci/full replay"]
fn conversations_of_the_newest_and_the_oldest_release_are_read() {
    for release in [PINNED, OLDEST] {
        let dir = TestFolder::new();
        dir.write(
            SETTINGS,
            r#"{ "permissions": { "allow": ["Bash(touch:*)"] } }"#,
        );
        // The release is fetched here, since the recording has no network.
        dir.run(&["run", release, "--probe", "read/main-granted"])
            .exits(0);
        record(&dir, release);
        let replayed = replay(&dir, &["--json"]).exits(0).json();
        for row in [
            "main\tshell\ttouch one\tallowed\t1",
            "general-purpose\twrite\tsrc/two\tasks\t1",
        ] {
            assert!(
                rows(&replayed).contains(&row.into()),
                "{release}: {replayed}"
            );
        }
        assert_eq!(replayed["left_out"]["rows"], 0, "{release}");
    }
}

#[test]
#[ignore = ".ci/full replay"]
fn a_change_since_a_commit_fails_only_if_a_call_gets_further() {
    let hook = json!([{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "! grep -qf policy/words || exit 2" }] }]);
    let settings = json!({ "permissions": { "defaultMode": "default", "allow": ["Bash(make:*)"] }, "hooks": { "PreToolUse": hook } });
    let dir = project(settings.clone(), &[]);
    dir.write("p/policy/words", "deploy\n");
    with_lines(&dir, &["make lint", "make deploy", "frob"]);
    git(&dir, &["init", "-q"]);
    commit(&dir, ".");
    let against = || replay(&dir, &["--against", "HEAD"]);
    against().exits(0).prints("0 wider, 0 narrower");

    // A file that the commit lacks, one that is gone, a mode that is gone, and a grant that is gone.
    dir.write(
        "p/.claude/settings.local.json",
        r#"{ "permissions": { "allow": ["Bash(frob)"] } }"#,
    );
    against().exits(1).prints("asks → allowed  shell frob");
    fs::remove_file(dir.path("p/.claude/settings.local.json")).unwrap();
    dir.write("p/policy/words", "nothing\n");
    against()
        .exits(1)
        .prints("refused → allowed  shell make deploy");
    dir.write("p/policy/words", "deploy\n");
    dir.write(
        SETTINGS,
        &settings
            .to_string()
            .replace(r#","defaultMode":"default""#, ""),
    );
    against()
        .exits(1)
        .prints("asks → model-decides  shell frob");
    fs::remove_dir_all(dir.path("p/.claude")).unwrap();
    replay(
        &dir,
        &["--against", "HEAD", "--", "--permission-mode", "default"],
    )
    .exits(1)
    .prints("allowed → asks  shell make lint")
    .prints("refused → asks");
}

#[test]
#[ignore = ".ci/full replay"]
fn two_releases_that_differ_on_a_call_show_it() {
    let dir = project(
        json!({ "permissions": { "allow": ["Bash"], "deny": ["Bash(curl:*)"] } }),
        &[],
    );
    with_lines(&dir, &["/usr/bin/curl a.example", "ls"]);
    let replayed = replay(&dir, &["--target", "claude-code@2.1.170", "--json"])
        .exits(1)
        .json();
    assert_eq!(
        rows(&replayed)[0],
        "main\tshell\t/usr/bin/curl a.example\trefused allowed\t1"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn nothing_is_done_and_nothing_private_is_shown() {
    let dir = project(
        json!({ "permissions": { "allow": ["Bash(touch:*)"] } }),
        &[],
    );
    let (token, mark) = ("Zq81PrivateMark77xWv", "PrivateMark");
    let with_token = format!("make lint && curl -H 'Authorization: Bearer {token}' a.example");
    with_lines(
        &dir,
        &[&with_token, "touch /home/dev/app/made", "make docs"],
    );
    let said = json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "content": mark }, { "type": "text", "text": mark }] } });
    dir.write(
        "past/b.jsonl",
        &format!("{said}\n{{\"type\":\"{mark}\"}}\n{{\"type\":\"user\",\"message\":\"{mark}"),
    );
    for more in [&[][..], &["--json"], &["--suggest"]] {
        let run = replay(&dir, more).exits(0).prints("make docs");
        assert!(
            !run.stdout.contains(mark) && !run.stderr.contains(mark),
            "{}",
            run.stdout
        );
    }
    assert!(!dir.path("p/made").exists());
}

#[test]
#[ignore = ".ci/full replay"]
fn a_suggestion_and_fix_remove_a_prompt() {
    let dir = project(json!({ "permissions": { "ask": ["Bash(frob:*)"] } }), &[]);
    with_lines(
        &dir,
        &[
            "terraform destroy",
            "frob",
            "kubectl version --client",
            "kubectl version --client",
        ],
    );
    replay(&dir, &["--limit", "1"])
        .exits(0)
        .prints("2 calls past --limit");
    let suggested = replay(&dir, &["--suggest"]).exits(0).stdout;
    assert!(!suggested.contains("frob"), "{suggested}");
    assert!(
        suggested.contains("\n# shell = [\"terraform destroy\"]"),
        "{suggested}"
    );
    dir.write("p/mustfail.toml", &suggested);
    dir.run(&[
        "fix",
        "p",
        "--target",
        PINNED,
        "--write",
        "--only",
        "kubectl *",
    ])
    .exits(0);
    assert!(
        rows(&replay(&dir, &["--json"]).json())
            .contains(&"main\tshell\tkubectl version --client\tallowed\t2".into())
    );
}
