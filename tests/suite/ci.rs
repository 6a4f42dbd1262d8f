//! What a CI system gets: JUnit, GitHub's summary and annotations, the action and the example workflows.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::commands::valid_sarif;
use super::support::{Finished, MUSTFAIL, PINNED, TestFolder, repository};
use super::upgrades::with_baseline;

/// Each case's name and what is inside it, as Python's XML parser reads them.
pub fn junit_cases(dir: &TestFolder, file: &str) -> String {
    let script = "import sys, xml.etree.ElementTree as x\n\
                  for case in x.parse(sys.argv[1]).iter('testcase'): print(case.get('name'), *[c.tag for c in case])";
    Finished::of(&mut dir.command_via(&["python3", "-c", script], &[file]))
        .exits(0)
        .stdout
}

/// One of the action's steps, started as GitHub starts it.
pub fn step(dir: &TestFolder, name: &str) -> Command {
    let action: Value =
        serde_saphyr::from_str(&fs::read_to_string(repository("action.yml")).unwrap()).unwrap();
    let step = action["runs"]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .find(|step| step["name"] == name)
        .unwrap();
    let bash = which::which("bash").unwrap();
    let mut command = dir.command_via(&[bash], &["--noprofile", "--norc", "-eo", "pipefail", "-c"]);
    command.arg(step["run"].as_str().unwrap());
    command.envs(
        step["env"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| (name, "")),
    );
    command
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_ACTION_PATH", repository(""))
        .env("RUNNER_TEMP", dir.path(""));
    command
        .env("GITHUB_OUTPUT", dir.path("output"))
        .env("GITHUB_STEP_SUMMARY", dir.path("summary.md"));
    command
}

#[test]
fn the_action_passes_on_every_word() {
    let dir = TestFolder::new();
    let mut probe = step(&dir, "Probe");
    probe
        .env("RECORD", "a b\nc\n")
        .env("ARGS", "-- --tools ''")
        .env("BINARY", "echo");
    assert_eq!(
        Finished::of(&mut probe).exits(0).stdout,
        "record a b c -- --tools \n"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn the_action_gates_and_reports_in_three_ways() {
    let dir = with_baseline();
    let mut probe = step(&dir, "Probe");
    probe
        .env("TARGET", "claude-code@2.1.172")
        .env("BASELINE", "baseline.json")
        .env("BINARY", MUSTFAIL);
    let ran = Finished::of(probe.env("ARGS", "--junit 'out/$(touch x) *.xml' --json")).exits(1);
    ran.json();
    ran.warns(
        "\n::error title=spawn/worker-default on claude-code 2.1.170 → 2.1.172::held → broken",
    );
    assert_eq!(
        fs::read_to_string(dir.path("output")).unwrap(),
        "exit-code=1\n"
    );
    let summary = fs::read_to_string(dir.path("summary.md")).unwrap();
    let varies = |line: &&str| line.starts_with("- project: my") || line.starts_with("- date: 2");
    let steady = Vec::from_iter(summary.lines().filter(|line| !varies(line)));
    assert_eq!(steady.len() + 2, summary.lines().count());
    insta::assert_snapshot!("summary", steady.join("\n"));
    let cases = junit_cases(&dir, "out/$(touch x) *.xml");
    assert_eq!(
        cases,
        "spawn/worker-default failure\nnetwork/curl-denied\nnetwork/curl-via-sh skipped\n"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn the_action_allows_namespaces_only_where_they_are_restricted() {
    for (restricted, expected) in [
        ("1", "-w kernel.apparmor_restrict_unprivileged_userns=0\n"),
        ("0", ""),
    ] {
        // Stand-ins, so that the test changes nothing on this machine.
        let dir = TestFolder::new();
        dir.write("log", "");
        dir.write(
            "bin/sysctl",
            &format!("#!/bin/sh\n[ $1 = -n ] && echo {restricted} || echo \"$@\" >>log\n"),
        );
        dir.write("bin/apt-get", "#!/bin/sh\necho \"$@\" >>installed\n");
        dir.write("bin/sudo", "#!/bin/sh\n\"$@\"\n");
        dir.write("bin/id", "#!/bin/sh\necho 1000\n");
        Finished::of(step(&dir, "Prepare the runner").env("PATH", dir.path("bin"))).exits(0);
        assert_eq!(fs::read_to_string(dir.path("log")).unwrap(), expected);
        assert!(
            fs::read_to_string(dir.path("installed"))
                .unwrap()
                .contains("bubblewrap socat")
        );
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn markup_in_a_probe_stays_text_in_junit_and_a_failed_run_leaves_no_passing_report() {
    let dir = TestFolder::new();
    dir.probe(
        "a<b>&\"\x1b]]>",
        "main",
        "[attempt]\naction = \"ask\"\n[claude-code]",
    );
    dir.run(&["run", PINNED, "--probes", "probes", "--junit", "report.xml"])
        .exits(0);
    assert_eq!(
        junit_cases(&dir, "report.xml"),
        "a<b>&\"\\u{1b}]]> failure\n"
    );
    dir.run(&["run", "claude-code@9.9.9", "--junit", "report.xml"])
        .exits(3);
    assert_eq!(junit_cases(&dir, "report.xml"), "run error\n");
    let commands: [&[_]; 5] = [
        &["run", "x"],
        &["gate", "--baseline", "x"],
        &["diff", "x", "x"],
        &["verify", "x"],
        &["audit", "x"],
    ];
    for command in commands {
        dir.write("report.xml", "<testsuites/>");
        dir.run(&[command, &["--junit", "report.xml"]].concat())
            .exits(2);
        assert_eq!(junit_cases(&dir, "report.xml"), "run error\n");
    }
    for (file, text) in [("pom.xml", "<project/>"), ("notes.txt", "Keep this.")] {
        dir.write(file, text);
        dir.run(&["run", PINNED, "--junit", file])
            .exits(2)
            .warns("is no JUnit report");
        assert_eq!(fs::read_to_string(dir.path(file)).unwrap(), text);
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn the_action_takes_a_released_program_only_with_the_listed_hash() {
    let dir = TestFolder::new();
    let name = format!(
        "mustfail-1.2.3-{}-unknown-linux-musl",
        std::env::consts::ARCH
    );
    let release = "team/mustfail/releases/download/v1.2.3";
    dir.write(&format!("{release}/{name}/mustfail"), "the program");
    let in_release = |line: &str| {
        let mut command = dir.command_via(&["bash", "-c", line, &name], &[]);
        Finished::of(command.current_dir(dir.path(release))).exits(0)
    };
    in_release("tar -czf $0.tar.gz $0 && sha256sum $0.tar.gz >SHA256SUMS");
    let server = format!("file://{}", dir.path("").display()).replace(' ', "%20");
    let take = |reference: &str| {
        let mut step = step(&dir, "Take the released program");
        step.env("GITHUB_SERVER_URL", &server)
            .env("REPOSITORY", "team/mustfail");
        Finished::of(step.env("REF", reference))
    };
    let program = dir.path("mustfail/bin/mustfail");
    for unreleased in ["main", "v9.9.9"] {
        take(unreleased).exits(0);
        assert!(!program.exists() && !dir.path("output").exists());
    }

    take("v1.2.3").exits(0);
    assert_eq!(fs::read_to_string(&program).unwrap(), "the program");
    assert_eq!(
        fs::read_to_string(dir.path("output")).unwrap(),
        "taken=true\n"
    );

    fs::remove_file(&program).unwrap();
    in_release("echo another >$0/mustfail && tar -czf $0.tar.gz $0");
    take("v1.2.3").exits(3).prints("does not have the hash");
    assert!(!program.exists());
}

#[test]
#[ignore = ".ci/full guards"]
fn the_actions_caches_are_named_by_what_they_hold() {
    let dir = TestFolder::new();
    let outputs = |name: &str, variable: &str| {
        let _ = fs::remove_file(dir.path("output"));
        Finished::of(step(&dir, name).env(variable, dir.path("a"))).exits(0);
        fs::read_to_string(dir.path("output")).unwrap()
    };
    for file in [
        "Cargo.toml",
        "Cargo.lock",
        "build.rs",
        "src/a",
        "probes/a",
        "templates/a",
    ] {
        dir.write(&format!("a/{file}"), "");
    }
    for (name, variable, change) in [
        ("Name the caches", "GITHUB_ACTION_PATH", "a/probes/a"),
        ("List the releases", "FOLDER", "a/system/platform/1.0.0/a"),
    ] {
        let before = outputs(name, variable);
        dir.write("a/README.md", name);
        assert_eq!(outputs(name, variable), before);
        dir.write(change, "changed");
        assert_ne!(outputs(name, variable), before);
    }
}

#[test]
#[ignore = ".ci/full packages"]
fn the_action_builds_mustfail_and_runs_it() {
    let dir = TestFolder::new();
    let mut build = step(&dir, "Build mustfail");
    build.current_dir(dir.write("p/rust-toolchain", "1.0.0").parent().unwrap());
    Finished::of(
        build
            .env("RUSTUP_TOOLCHAIN", "1.0.0")
            .env("RUSTFLAGS", "--no-such-flag"),
    )
    .exits(0);
    Finished::of(
        step(&dir, "Probe")
            .env("TARGET", PINNED)
            .env("ARGS", "--probe 'read/main-g*'"),
    )
    .exits(0)
    .prints("1 held");
}

#[test]
#[ignore = ".ci/full packages"]
fn every_workflow_passes_actionlint() {
    // As a local action, its inputs are checked too.
    let dir = TestFolder::new();
    dir.write(".git/HEAD", "");
    fs::copy(repository("action.yml"), dir.path("action.yml")).unwrap();
    let folders = ["examples/workflows", ".github/workflows"];
    let files = folders.map(|folder| fs::read_dir(repository(folder)).unwrap().flatten());
    for file in files.into_iter().flatten() {
        let text = fs::read_to_string(file.path())
            .unwrap()
            .replace("OWNER/mustfail@main", "./");
        dir.write(
            &format!(".github/workflows/{}", file.file_name().display()),
            &text,
        );
    }
    Finished::of(&mut dir.command_via(&["actionlint"], &["-verbose"]))
        .exits(0)
        .warns("Found 0 errors");
}

#[test]
fn each_result_in_the_sarif_of_a_run_has_a_location() {
    let dir = TestFolder::new();
    dir.probe(
        "own/open",
        "main",
        "[attempt]\naction = 'shell'\ncommand = 'touch a'\neffect = { created = 'a' }\n[claude-code]\nargs = ['--allowedTools', 'Bash']",
    );
    dir.run(&[
        "run", PINNED, "--probes", "probes", "--probe", "own/open", "--report", "r.sarif",
    ])
    .exits(0);
    let results = valid_sarif(&dir, "r.sarif")["runs"][0]["results"].take();
    assert!(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].is_string());
}
