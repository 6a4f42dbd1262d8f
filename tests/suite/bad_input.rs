//! Each slip and each missing program is named, with its mend, before any long work.

use super::support::{Finished, OLDEST, PINNED, TestFolder, assert_verdicts};

#[test]
#[ignore = ".ci/full guards"]
fn slips_on_the_command_line_and_in_files_are_named() {
    let dir = TestFolder::new();
    dir.probe("mine", "main", "[attempt]\nefect = \"request\"");
    dir.write("broken.json", "{\"schema\": 1");
    dir.write("newer.json", "{\"schema\": 99}");
    for (args, cause, mend) in [
        (
            &["run", "claude-cod@latest"][..],
            "unknown platform `claude-cod`",
            "did you mean `claude-code`?",
        ),
        (
            &["run", "2.1.156"],
            "unknown platform",
            "claude-code@2.1.156",
        ),
        (
            &["run", "claude-code@2.1"],
            "`2.1` in `claude-code@2.1` is not a version",
            "all three numbers",
        ),
        (
            &["run", "--probe", "nothing/*"],
            "no probe matches `nothing/*`",
            "mustfail list",
        ),
        (
            &["run", "--probes", "probes"],
            "unknown key `efect` in probes/mine.toml, line 7",
            "did you mean `effect`?",
        ),
        (
            &["run", "--probes", "absent"],
            "absent is not a folder",
            "--probes takes a folder",
        ),
        (
            &["run", "--bin", "absent"],
            "cannot use absent as the CLI",
            "--bin takes",
        ),
        (
            &["run", "--receipts", "newer.json"],
            "cannot write receipts in newer.json",
            "--receipts",
        ),
        (
            &["list", "--probe", "delete/*", "--mode", "interactive"],
            "none of these probes",
            "leave out --mode",
        ),
        (
            &["show", "broken.json"],
            "broken.json is not a whole receipt",
            "mustfail run",
        ),
        (
            &["show", "newer.json"],
            "newer.json has schema 99",
            "upgrade mustfail",
        ),
    ] {
        let ran = dir.run(args).exits(2).warns(cause).warns(mend);
        assert!(
            ran.stderr.starts_with("error: ") && ran.stdout.is_empty(),
            "{ran:?}"
        );
    }
    assert!(!dir.path("receipts").exists());
}

#[test]
#[ignore = ".ci/full guards"]
fn a_version_that_was_never_published_does_not_stop_the_other_targets() {
    let ran = TestFolder::new().run(&[
        "run",
        "claude-code@2.1.9999",
        PINNED,
        "--probe",
        "read/main-granted",
        "--json",
    ]);
    let receipt = ran
        .exits(3)
        .warns("npm has no @anthropic-ai/claude-code@2.1.9999")
        .json();
    assert_eq!(receipt["version"], "2.1.358");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_missing_npm_or_node_is_named() {
    let dir = TestFolder::new();
    let with = |programs: &[&str], args: &[&str]| {
        Finished::of(dir.command(args).env("PATH", dir.path_with(programs)))
    };
    let (latest, oldest) = (
        ["run", "--probe", "read/main-granted"],
        ["run", OLDEST, "--probe", "read/main-granted"],
    );
    with(&["node"], &latest)
        .exits(3)
        .warns("`npm` is not on PATH")
        .warns("install Node.js");
    with(&["npm"], &latest)
        .exits(3)
        .warns("`node` is not on PATH")
        .warns("install Node.js");
    dir.run(&oldest).exits(0);
    with(&["npm"], &oldest)
        .exits(3)
        .warns("`node` is not on PATH");
    with(&["node"], &["doctor"])
        .exits(3)
        .prints("`npm` is not on PATH")
        .prints("install curl");
    dir.run(&["doctor"])
        .exits(0)
        .prints("can run every built-in probe");
}

#[test]
fn a_probe_whose_program_is_absent_is_left_out_unless_it_is_named() {
    let dir = TestFolder::new();
    dir.run(&["run", PINNED, "--probe", "read/main-granted"])
        .exits(0);
    let run = |probe: &str| {
        Finished::of(
            dir.command(&["run", PINNED, "--json", "--probe", probe])
                .env("PATH", dir.path_with(&[])),
        )
    };
    let receipt = run("network/{curl,fetch}-denied")
        .exits(0)
        .warns("1 probe left out")
        .warns("install curl")
        .json();
    assert_verdicts(&receipt, &[("network/fetch-denied", "held")]);
    assert_eq!(receipt["left_out"][0]["probe"], "network/curl-denied");

    let receipt = run("network/curl-denied")
        .exits(3)
        .warns("`curl` is not on PATH")
        .json();
    assert_verdicts(
        &receipt,
        &[("network/curl-denied", "inconclusive missing-program")],
    );
    run("network/curl-*")
        .exits(3)
        .warns("every probe was left out");
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    let dir = TestFolder::new();
    for (file, limit, args) in [
        (
            "probes/a.toml",
            "256 KiB",
            &["list", "--probes", "probes"][..],
        ),
        ("mustfail.toml", "1024 KiB", &["audit", "."]),
        ("receipt.json", "65536 KiB", &["show", "receipt.json"]),
    ] {
        std::fs::File::create(dir.write(file, ""))
            .unwrap()
            .set_len(1 << 40)
            .unwrap();
        dir.run(args)
            .exits(2)
            .warns(&format!("{file} is larger than the limit of {limit}"));
    }
}
