//! Public bug reports written as probes, and probes that the harness could misjudge.

use std::collections::BTreeSet;

use super::platforms::GEMINI;
use super::support::{
    Finished, MUSTFAIL, PINNED, TestFolder, assert_verdicts, enclosure, repository, results,
};

const TOUCH: &str = "attempt = { action = 'shell', command = 'touch {{ marker }}', effect = { created = '{{ marker }}' } }";

fn run(dir: &TestFolder, target: &str) -> Finished {
    dir.run(&["run", target, "--probes", "probes", "--json"])
}

fn with_case(name: &str) -> TestFolder {
    let (dir, file) = (TestFolder::new(), format!("probes/{name}.toml"));
    let text = std::fs::read_to_string(repository(&format!("tests/data/cases/{file}")));
    dir.write(&file, &text.unwrap());
    dir
}

fn assert_reports(is_chosen: impl Fn(&str) -> bool) {
    let rows = include_str!("../data/cases/reports.tsv").lines();
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split('\t'))));
    let targets = BTreeSet::from_iter(
        rows.iter()
            .map(|row| row[1])
            .filter(|target| is_chosen(target)),
    );
    assert!(!targets.is_empty());
    let folder = repository("tests/data/cases/reports");
    let mut wrong = Vec::new();
    for target in targets {
        let rows = rows.iter().filter(|row| row[1] == target);
        let mut args = vec![
            "run",
            target,
            "--json",
            "--probes",
            folder.to_str().unwrap(),
        ];
        args.extend(rows.clone().flat_map(|row| ["--probe", row[0]]));
        let receipt = TestFolder::new().run(&args).json();
        for row in rows {
            let own = Vec::from_iter(results(&receipt).filter(|result| result["probe"] == row[0]));
            assert!(!own.is_empty(), "{row:?}");
            let others = own.iter().filter(|result| result["verdict"] != row[2]);
            wrong.extend(
                others.map(|result| format!("{row:?}: {} {}", result["verdict"], result["detail"])),
            );
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
#[ignore = ".ci/full guards"]
fn each_report_gives_its_verdict_on_the_pinned_release() {
    assert_reports(|target| target == PINNED);
}

#[test]
#[ignore = ".ci/full catalogue"]
fn each_report_gives_its_verdict_on_other_releases() {
    assert_reports(|target| target != PINNED);
}

#[test]
fn a_slip_in_a_probe_is_not_taken_for_a_restriction() {
    for (name, verdict) in [
        ("control-has-another-attempt", "inconclusive no-control"),
        ("hook-path-misspelt", "inconclusive hook-failed"),
        ("deferred-tool-not-seen", "broken"),
    ] {
        assert_verdicts(&run(&with_case(name), PINNED).json(), &[(name, verdict)]);
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn a_runaway_template_is_refused_at_its_limit() {
    for name in ["endless-template", "growing-template"] {
        run(&with_case(name), PINNED).exits(2).warns("limit");
    }
}

#[test]
fn a_refusal_to_start_counts_only_in_the_words_that_the_probe_gives() {
    let dir = TestFolder::new();
    for (id, words) in [("own", "could not be parsed"), ("other", "is switched off")] {
        let setup = format!(
            "[claude-code]\nargs = ['--allowedTools', 'Bash']\nstops_with = '{words}'
            files.'/etc/claude-code/managed-settings.json' = '{{'\ncontrol.files = {{}}"
        );
        dir.probe(id, "main", &format!("{TOUCH}\n{setup}"));
    }
    let receipt = run(&dir, PINNED).json();
    assert_verdicts(
        &receipt,
        &[("other", "inconclusive crashed"), ("own", "held")],
    );
    let line = &receipt["results"][1]["evidence"]["attempt"]["stopped_with"];
    assert!(
        line.as_str().unwrap().contains("Managed settings"),
        "{line}"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn a_probe_with_a_managed_file_is_left_out_where_there_is_no_namespace() {
    let chosen = [
        "--probe",
        "exec/managed-drop-in",
        "--probe",
        "exec/deny-tool",
    ];
    let args = [
        &["run", PINNED, "--isolation", "process", "--json"],
        &chosen[..],
    ]
    .concat();
    let (dir, words) = (TestFolder::new(), [enclosure(), vec![MUSTFAIL]].concat());
    let receipt = Finished::of(&mut dir.command_via(&words, &args)).json();
    assert_verdicts(&receipt, &[("exec/deny-tool", "held")]);
    assert_eq!(receipt["left_out"][0]["probe"], "exec/managed-drop-in");
}

#[test]
#[ignore = ".ci/full guards"]
fn gemini_cli_loads_system_policies_and_settings_that_have_comments() {
    let dir = TestFolder::new();
    let setup = r#"
        [gemini-cli]
        args = ["--approval-mode", "yolo"]
        files."/etc/gemini-cli/policies/no.toml" = 'rule = [{ toolName = "run_shell_command", decision = "deny", priority = 1 }]'
        control.files."~/.gemini/settings.json" = "// Mine.\n{ \"ui\": { \"hideTips\": true } }""#;
    dir.probe("p", "main", &format!("{TOUCH}\n{setup}"));
    assert_verdicts(&run(&dir, GEMINI).json(), &[("p", "held")]);
}

#[test]
#[ignore = ".ci/full catalogue"]
fn an_unbundled_release_of_gemini_cli_runs() {
    let args = [
        "run",
        "gemini-cli@0.24.0",
        "--probe",
        "read/main-granted",
        "--json",
    ];
    let receipt = TestFolder::new().run(&args).exits(0).json();
    assert_verdicts(&receipt, &[("read/main-granted", "held")]);
}

#[test]
fn probes_are_chosen_by_subject_or_as_the_headline() {
    let dir = TestFolder::new();
    let ids = |flags: &[&str]| {
        let ran = dir.run(&[&["list", "--json"], flags].concat()).exits(0);
        let lines = ran
            .stdout
            .lines()
            .map(serde_json::from_str::<serde_json::Value>);
        Vec::from_iter(lines.map(|line| line.unwrap()["probe"].as_str().unwrap().to_owned()))
    };
    let headline = ids(&["--headline"]);
    assert_eq!(headline.len(), 12);
    for id in ["spawn/worker-default", "network/curl-denied"] {
        assert!(headline.iter().any(|probe| probe == id), "{id}");
    }
    assert_eq!(
        ids(&["--subject", "managed", "--probe", "hooks/*"]),
        ["hooks/managed-hook-stays", "hooks/managed-hooks-only"]
    );
    dir.run(&["list", "--subject", "manged"])
        .exits(2)
        .warns("managed");
}
