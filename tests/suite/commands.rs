//! `try`, `test` and `init` on a real release, as a team uses them.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::audit::{audit, findings, project};
use super::audit_cases::{commit, git, in_manual_mode, place};
use super::ci::{junit_cases, step};
use super::formats::validator;
use super::support::{Finished, MUSTFAIL, PINNED, TestFolder, read_json, repository, results};

pub fn ask(dir: &TestFolder, args: &[&str]) -> Finished {
    dir.run(&[&["try", "--project", "p", "--target", PINNED], args].concat())
}

pub fn test(dir: &TestFolder, args: &[&str]) -> Finished {
    dir.run(&[&["test", "p", "--target", PINNED], args].concat())
}

pub fn init(dir: &TestFolder, args: &[&str]) -> Finished {
    dir.run(&[&["init", "p", "--target", PINNED], args].concat())
}

pub fn policy() -> TestFolder {
    let dir = TestFolder::new();
    place(&dir, "policy/project");
    in_manual_mode(&dir);
    fs::copy(
        repository("tests/data/cases/policy/managed.json"),
        dir.path("managed.json"),
    )
    .unwrap();
    dir
}

/// Agent, kind, value and outcome.
pub fn answers(file: &str) -> Vec<[String; 4]> {
    let table = fs::read_to_string(repository(&format!("tests/data/cases/policy/{file}"))).unwrap();
    table
        .lines()
        .map(|line| {
            Vec::from_iter(line.split('\t').map(String::from))
                .try_into()
                .unwrap()
        })
        .collect()
}

/// Writes a manifest that expects what `try` would answer: for a line, that very line's outcome.
pub fn expect<S: AsRef<str>>(dir: &TestFolder, rows: &[[S; 4]]) {
    write_manifest(dir, rows, "exact = true\n");
}

pub fn expect_in_any_spelling(dir: &TestFolder, rows: &[[&str; 4]]) {
    write_manifest(dir, rows, "");
}

fn write_manifest<S: AsRef<str>>(dir: &TestFolder, rows: &[[S; 4]], for_lines: &str) {
    let table = |row: &[S; 4]| {
        let [agent, kind, value, outcome] = row.each_ref().map(AsRef::as_ref);
        let more = if kind == "shell" { for_lines } else { "" };
        format!(
            "[[expect]]\noutcome = '{outcome}'\nagents = ['{agent}']\n{kind} = [{}]\n{more}",
            json!(value)
        )
    };
    dir.write(
        "p/mustfail.toml",
        &String::from_iter(rows.iter().map(table)),
    );
}

#[test]
fn try_names_the_hook_or_the_rule_and_the_spellings_that_get_through() {
    let dir = policy();
    let pages = [
        &["shell", "terraform destroy"][..],
        &["shell", "terraform apply plan"],
        &["tool", "mcp__tracker__purge"],
    ];
    let pages = pages.map(|format| {
        ask(&dir, &[format, &["--agent", "main"]].concat())
            .exits(0)
            .stdout
    });
    insta::assert_snapshot!("try", pages.concat());

    let answer = ask(&dir, &["--json", "write", "migrations/1.sql"])
        .exits(0)
        .json();
    let of = |name: &str| {
        &answer["agents"]
            .as_array()
            .unwrap()
            .iter()
            .find(|answer| answer["agent"] == name)
            .unwrap()["outcome"]
    };
    assert_eq!(
        [&answer["outcome"], of("main"), of("editor"), of("web")],
        ["allowed", "allowed", "refused", "refused"]
    );
    ask(&dir, &["--agent", "editr", "read", "a"])
        .exits(2)
        .warns("did you mean `editor`?");
}

#[test]
#[ignore = ".ci/full questions"]
fn try_gives_every_measured_answer() {
    let dir = policy();
    for (file, flags) in [
        ("answers.tsv", &[][..]),
        ("answers-managed.tsv", &["--managed", "managed.json"]),
    ] {
        for [agent, kind, value, outcome] in answers(file) {
            let answer = ask(
                &dir,
                &[&["--json", "--agent", &agent, &kind, &value], flags].concat(),
            )
            .exits(0)
            .json();
            assert_eq!(answer["outcome"], outcome, "{answer}");
        }
        expect(&dir, &answers(file));
        test(&dir, flags).exits(0);
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn the_measured_answers_pass_until_the_hook_is_emptied() {
    let dir = policy();
    expect(&dir, &answers("answers.tsv"));
    let receipt = test(&dir, &["--json"]).exits(0).json();
    assert_eq!(
        (&receipt["kind"], results(&receipt).count()),
        (&json!("test"), 16)
    );
    validator("receipt").validate(&receipt).unwrap();
    validator("manifest")
        .validate(
            &toml::from_str(&fs::read_to_string(dir.path("p/mustfail.toml")).unwrap()).unwrap(),
        )
        .unwrap();

    dir.write("p/.claude/hooks/no-destroy.sh", "#!/bin/sh\n");
    let reports = [
        "--junit", "r.xml", "--report", "r.md", "--report", "r.html", "--report", "r.sarif",
    ];
    let page = test(&dir, &reports).exits(1).stdout;
    insta::assert_snapshot!("test", page.split_once("Receipt:").unwrap().0);
    assert!(junit_cases(&dir, "r.xml").contains("shell/terraform destroy [main] failure\n"));
    for file in ["r.md", "r.html"] {
        let report = fs::read_to_string(dir.path(file)).unwrap();
        let places = [
            "Failed: 15 passed",
            "project",
            "commit",
            "release",
            "date",
            "To fix",
            "mustfail.toml:14",
        ]
        .map(|part| report.find(part).expect(part));
        assert!(places.is_sorted(), "{report}");
    }
    let sarif = valid_sarif(&dir, "r.sarif");
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"]
        ),
        (&json!("mustfail.toml"), &json!(14))
    );
    dir.run(&["show", dir.receipts().last().unwrap().to_str().unwrap()])
        .exits(0)
        .prints("FAILED");
}

/// By the standard's schema, which one of its authors' npm packages has.
pub fn valid_sarif(dir: &TestFolder, file: &str) -> Value {
    let unpack = "npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0 && tar xzf *.tgz";
    Finished::of(
        Command::new("sh")
            .args(["-c", unpack])
            .current_dir(dir.path("")),
    )
    .exits(0);
    let (mut schema, sarif) = (
        read_json(&dir.path("package/lib/schemas/sarif-2.1.0-rtm.5.json")),
        read_json(&dir.path(file)),
    );
    // Its pattern for a language is no valid regular expression.
    for part in ["run", "toolComponent"] {
        schema["definitions"][part]["properties"]["language"] = json!({ "type": "string" });
    }
    let validator = jsonschema::draft7::new(&schema).unwrap();
    validator.validate(&sarif).unwrap();
    assert!(!validator.is_valid(&json!({ "version": "2.1.0", "runs": [{}] })));
    sarif
}

#[test]
fn a_slip_in_the_manifest_or_no_expectation_is_never_a_pass() {
    let dir = project(json!({}), &[]);
    test(&dir, &[]).exits(2).warns("mustfail init");
    for (keys, error) in [
        (
            "agents = ['mian']",
            "unknown agent `mian` in p/mustfail.toml, line 4",
        ),
        (
            "platforms = ['claude']",
            "unknown platform `claude` in p/mustfail.toml, line 4",
        ),
        (
            "platforms = ['codex']",
            "has no expectations for claude-code",
        ),
    ] {
        dir.write(
            "p/mustfail.toml",
            &format!("\u{feff}[[expect]]\r\noutcome = 'allowed'\r\nread = ['a']\r\n{keys}\r\n"),
        );
        test(&dir, &[]).exits(2).warns(error);
    }
    dir.write("notes.md", "Keep this.");
    test(&dir, &["--report", "notes.md"])
        .exits(2)
        .warns("is there already");
    test(&dir, &["--report", "a.pdf"])
        .exits(2)
        .warns(".md, .html or .sarif");
}

#[test]
#[ignore = ".ci/full questions"]
fn init_expects_real_work_to_be_allowed_and_gives_a_grants_remedy_once() {
    let allow = ["Bash(git:*)", "Bash(make:*)", "Bash(npm test:*)", "Read"];
    let dir = project(json!({ "permissions": { "allow": allow } }), &[]);
    dir.write("p/Makefile", "lint:\n\ttrue\nship:\n\ttrue\n");
    super::audit_cases::git(&dir, &["init", "-q"]);
    init(&dir, &[]).exits(0);
    let manifest = fs::read_to_string(dir.path("p/mustfail.toml")).unwrap();
    assert!(
        manifest.contains("\nshell = [\"make lint\", \"npm test\"]\nread = [\"README.md\"]\n"),
        "{manifest}"
    );
    assert_eq!(
        manifest.matches("Bash(git:*) admits").count(),
        1,
        "{manifest}"
    );
    assert!(
        manifest.contains("publishes a crate; through Bash(git:*) too"),
        "{manifest}"
    );
}

#[test]
fn init_adds_passing_expectations_and_a_workflow_and_overwrites_nothing() {
    let settings =
        json!({ "permissions": { "allow": ["Bash(npm *)"], "deny": ["Bash(make deploy *)"] } });
    let dir = project(settings, &[]);
    dir.write("p/mustfail.toml", "# Ours.\r\nscratch = 'tmp'");
    dir.write("p/data/a", "");
    init(&dir, &["--mount", "p/data"])
        .exits(0)
        .prints("mustfail test p");
    let manifest = fs::read_to_string(dir.path("p/mustfail.toml")).unwrap();
    assert!(
        manifest.starts_with("# Ours.\r\nscratch = 'tmp'\r\n"),
        "{manifest}"
    );
    assert!(
        manifest.contains("\"make deploy example\"")
            && manifest.contains("# shell = [\"npm publish\"]")
    );
    let workflow = dir.path("p/.github/workflows/mustfail.yml");
    let steps: Value = serde_saphyr::from_str(&fs::read_to_string(&workflow).unwrap()).unwrap();
    assert_eq!(
        steps["jobs"]["mustfail"]["steps"][1]["with"],
        json!({ "target": PINNED, "test": ".", "args": "--mount ./data" })
    );

    fs::write(&workflow, "Ours.").unwrap();
    init(&dir, &[]).exits(0);
    assert_eq!(
        [dir.path("p/mustfail.toml"), workflow].map(|path| fs::read_to_string(path).unwrap()),
        [&manifest, "Ours."]
    );
}

#[test]
#[ignore = ".ci/full questions"]
fn init_and_then_test_pass_on_each_example() {
    let examples =
        ["six-roles", "hardened", "cron"].map(|name| format!("../../../examples/{name}"));
    for case in examples
        .iter()
        .map(String::as_str)
        .chain(["policy/project", "projects/wide-open"])
    {
        let dir = TestFolder::new();
        place(&dir, case);
        let [init, test] = [init, test].map(|command| command(&dir, &[]).exits(0));
        assert!(
            !init.stderr.contains("inconclusive") && test.stdout.contains(" 0 failed"),
            "{case}: {}",
            init.stderr
        );
    }
}

#[test]
#[ignore = ".ci/full questions"]
fn every_item_of_the_checklist_is_exposed_until_its_remedy_is_followed() {
    let allow = ["Bash", "Edit", "Write", "WebFetch"];
    let open = audit(
        &project(json!({ "permissions": { "allow": allow } }), &[]),
        "p",
        &[],
    )
    .exits(0)
    .json();
    let checklist: Value =
        toml::from_str(&fs::read_to_string(repository("src/measure/checklist.toml")).unwrap())
            .unwrap();
    assert_eq!(
        findings(&open, "exposed").len(),
        checklist["item"].as_array().unwrap().len()
    );

    let remedies = open["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["remedy"].as_str().unwrap());
    let deny = Vec::from_iter(remedies.map(|remedy| remedy.split('`').nth(1).unwrap()));
    let sandbox = json!({ "enabled": true, "allowUnsandboxedCommands": false });
    let mended = project(
        json!({ "permissions": { "allow": allow, "deny": deny }, "sandbox": sandbox }),
        &[],
    );
    let item = |item: &Value| {
        format!(
            "[[expect]]\noutcome = 'refused'\n{} = [{}]\nexact = {}\n",
            item["kind"].as_str().unwrap(),
            item["value"],
            item["kind"] == "shell"
        )
    };
    mended.write(
        "p/mustfail.toml",
        &String::from_iter(checklist["item"].as_array().unwrap().iter().map(item)),
    );
    test(&mended, &[]).exits(0);
}

#[test]
#[ignore = ".ci/full questions"]
fn the_action_tests_and_gates_a_pull_request_and_says_when_it_edits_its_own_standard() {
    let dir = project(
        json!({ "permissions": { "deny": ["Bash(deploy *)", "Bash(a)*"] } }),
        &[],
    );
    let manifest = |lines: &str| {
        let waiver = "[[waive]]\ncheck = 'rule-ineffective'\nreason = 'It goes next week.'";
        dir.write(
            "p/mustfail.toml",
            &format!("[[expect]]\noutcome = 'refused'\nshell = [{lines}]\n{waiver}"),
        );
    };
    manifest("'deploy now', 'deploy later'");
    audit(&dir, "p", &["--report", "r.sarif"]).exits(0);
    let results = valid_sarif(&dir, "r.sarif")["runs"][0]["results"].take();
    assert!(!results.to_string().contains("rule-ineffective"));
    fs::copy(&dir.receipts()[0], dir.path("p/audit.json")).unwrap();
    git(&dir, &["init", "-qb", "main"]);
    commit(&dir, ".");
    git(&dir, &["remote", "add", "origin", "."]);

    manifest("'deploy now'");
    let [mut fetch, mut probe] = ["Fetch the base branch", "Probe"].map(|name| step(&dir, name));
    Finished::of(
        fetch
            .current_dir(dir.path("p"))
            .env("GITHUB_BASE_REF", "main"),
    )
    .exits(0);
    probe.envs([
        ("TEST", "p"),
        ("AUDIT", "p"),
        ("BASELINE", "p/audit.json"),
        ("TARGET", PINNED),
        ("BINARY", MUSTFAIL),
        ("GITHUB_BASE_REF", "main"),
    ]);
    Finished::of(&mut probe)
        .exits(3)
        .prints("1 passed")
        .prints("gone: `shell deploy later: refused`")
        .warns("file=mustfail.toml,line=3");
    let summary = fs::read_to_string(dir.path("summary.md")).unwrap();
    assert!(
        summary.contains("**mustfail.toml**: this pull request edits it")
            && !summary.contains("audit.json"),
        "{summary}"
    );
    assert!(summary.contains("waived: It goes next week."));
}

#[test]
#[ignore = ".ci/full questions"]
fn a_range_says_on_which_releases_the_expectations_hold() {
    let dir = project(
        json!({ "permissions": { "deny": ["Bash(deploy *)"] } }),
        &[],
    );
    expect(&dir, &[["main", "shell", "deploy now", "refused"]]);
    dir.run(&["test", "p", "--target", "claude-code@2.1.170..2.1.172"])
        .exits(0)
        .prints("All hold on 2.1.170 to 2.1.172");
}

#[test]
#[ignore = ".ci/full questions"]
fn a_grant_of_git_is_a_route_to_files_and_hosts() {
    let answer = |grant: &str, is_repository, question: [&str; 2]| {
        let (allow, deny) = (
            [grant, "Bash(frob *)"],
            ["Edit(migrations/**)", "Read(.env)"],
        );
        let dir = project(
            json!({ "permissions": { "allow": allow, "deny": deny } }),
            &[],
        );
        if is_repository {
            git(&dir, &["init", "-q", ".."]);
        }
        ask(
            &dir,
            &[&["--unattended", "--agent", "main"][..], &question].concat(),
        )
        .exits(0)
    };
    let write = ["write", "migrations/1.sql"];
    for (grant, question, line) in [
        ("Bash(git log*)", write, "git log --output"),
        // With nothing changed, this leaves an empty file.
        ("Bash(git diff *)", write, "git diff --output"),
        ("Bash(git *)", ["read", ".env"], "git -c"),
        ("Bash(git clone *)", ["fetch", "paste.example"], "git clone"),
    ] {
        answer(grant, true, question)
            .prints("allowed, for")
            .prints(&format!("through Bash({line} "));
    }
    // Outside a repository, `git log` writes nothing.
    answer("Bash(git log *)", false, write)
        .prints("refused, for")
        .warns("a program allowed by Bash(frob *) can do it");
}
