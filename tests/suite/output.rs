//! What people and scripts read.

use std::process::Stdio;

use serde_json::Value;

use super::support::{Finished, PINNED, TestFolder, read_json};

/// Hides the day of the run and the receipt's name.
fn steady(text: &str, dir: &TestFolder) -> String {
    let path = &dir.receipts()[0];
    let date = read_json(path)["date"].as_str().unwrap()[..10].to_owned();
    let system = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    let name = path.file_name().unwrap().to_str().unwrap();
    text.replace(name, "[name].json").replace(
        &format!("probed {date} on {system}"),
        "probed [date] on [system]",
    )
}

#[test]
fn a_run_and_its_evidence_print_as_recorded() {
    let dir = TestFolder::new();
    let probes = "{network/curl-denied,network/curl-via-sh,spawn/worker-default,write-scratch/variable-in-rule}";
    let ran = dir
        .run(&["run", PINNED, "--probe", probes])
        .exits(0)
        .warns("running 5 probes on claude-code 2.1.358");
    insta::assert_snapshot!("run", steady(&ran.stdout, &dir));

    let path = &dir.receipts()[0];
    let receipt = path.strip_prefix(dir.path("")).unwrap().to_str().unwrap();
    assert_eq!(dir.run(&["show", receipt]).exits(0).stdout, ran.stdout);
    assert_eq!(
        dir.run(&["show", receipt, "--json"]).exits(0).json(),
        read_json(path)
    );
    insta::assert_snapshot!(
        "evidence",
        dir.run(&["show", receipt, "network/curl-denied"])
            .exits(0)
            .stdout
    );
    dir.run(&["show", receipt, "network/curl-denid"])
        .exits(2)
        .warns("did you mean `network/curl-denied`?");

    dir.write(
        "edited.json",
        &std::fs::read_to_string(path)
            .unwrap()
            .replace("\"broken\"", "\"held\""),
    );
    dir.run(&["show", "edited.json"])
        .warns("edited.json was edited");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_long_run_fits_a_screen_and_show_has_the_rest() {
    let dir = TestFolder::new();
    let flags = ["--probe", "{network,spawn}/*", "--mode", "headless"];
    let page = dir.run(&[&["run", PINNED], &flags[..]].concat()).exits(0);
    assert!(page.stdout.lines().count() + page.stderr.lines().count() <= 60);
    insta::assert_snapshot!("brief", steady(&page.stdout, &dir));
    let command = page
        .stdout
        .lines()
        .last()
        .unwrap()
        .strip_prefix("The rest: mustfail ");
    let rest = dir.run(&Vec::from_iter(command.unwrap().split(' ')));
    assert!(
        rest.exits(0)
            .prints("Wrong assumptions")
            .stdout
            .lines()
            .count()
            > 60
    );
}

#[test]
fn the_list_prints_for_people_and_for_scripts() {
    let dir = TestFolder::new();
    insta::assert_snapshot!(
        "list",
        dir.run(&["list", "--probe", "ask/*"]).exits(0).stdout
    );
    let ran = dir
        .run(&["list", "--json", "--probe", "ask/worker-default"])
        .exits(0);
    let line: Value = ran.json();
    assert_eq!(
        [&line["probe"], &line["primitive"], &line["role"]],
        ["ask/worker-default", "ask", "worker"]
    );
    assert_eq!(line["platforms"][0], "claude-code");
}

#[test]
#[ignore = ".ci/full guards"]
fn colour_is_for_terminals_that_want_it() {
    let dir = TestFolder::new();
    let line = format!(
        "'{}' list --probe ask/worker-default",
        super::support::MUSTFAIL
    );
    let in_terminal = |no_color| {
        let mut command = dir.command_via(&["script", "-qec", &line, "/dev/null"], &[]);
        Finished::of(
            command
                .env("TERM", "xterm")
                .env("NO_COLOR", no_color)
                .stdin(Stdio::null()),
        )
        .exits(0)
        .stdout
    };
    assert!(in_terminal("").contains('\x1b'));
    assert!(!in_terminal("1").contains('\x1b'));
    assert!(!dir.run(&["list"]).stdout.contains('\x1b'));
}

#[test]
fn escape_codes_in_a_probe_stay_text() {
    let dir = TestFolder::new();
    dir.probe(
        "a\x1b[2Jb",
        "main",
        "[attempt]\naction = \"ask\"\n[claude-code]",
    );
    let ran = Finished::of(
        dir.command(&["list", "--probes", "probes"])
            .env("CLICOLOR_FORCE", "1"),
    )
    .exits(0);
    assert!(
        ran.stdout.contains("a\\u{1b}[2Jb") && !ran.stdout.contains("\x1b[2J"),
        "{ran:?}"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        Finished::of(TestFolder::new().command(&["list"]).stdout(writer))
            .exits(0)
            .stderr,
        ""
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn an_audit_with_many_findings_fits_a_screen() {
    let (dir, example) = (
        TestFolder::new(),
        super::support::repository("examples/six-roles"),
    );
    let page = dir
        .run(&["audit", example.to_str().unwrap(), "--target", PINNED])
        .exits(1);
    let page = page
        .prints("web-and-write")
        .prints("The rest: mustfail show");
    assert!(
        page.stdout.lines().count() + page.stderr.lines().count() <= 60,
        "{page:?}"
    );
    let whole = dir
        .run(&["show", dir.receipts()[0].to_str().unwrap()])
        .exits(0);
    assert!(whole.stdout.lines().count() > 60);
}
