//! `mustfail audit` on a real release: measured projects, the examples, and what comes after an audit.

use std::fs;

use serde_json::{Value, json};

use super::ci::{junit_cases, step};
use super::formats::validator;
use super::support::{Finished, MUSTFAIL, PINNED, TestFolder, repository};

pub fn audit(dir: &TestFolder, folder: &str, more: &[&str]) -> Finished {
    dir.run(&[&["audit", folder, "--target", PINNED, "--json"], more].concat())
}

fn shipped(folder: &str, more: &[&str]) -> Finished {
    audit(
        &TestFolder::new(),
        repository(folder).to_str().unwrap(),
        more,
    )
}

/// A project in `p` with the built-in workers denied and one mode, so that it is quick to audit.
pub fn project(mut settings: Value, agents: &[(&str, &str)]) -> TestFolder {
    let mode = &mut settings["permissions"]["defaultMode"];
    if mode.is_null() {
        *mode = "default".into();
    }
    project_in_any_mode(settings, agents)
}

pub fn project_in_any_mode(mut settings: Value, agents: &[(&str, &str)]) -> TestFolder {
    let dir = TestFolder::new();
    let mut deny = settings["permissions"]["deny"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    deny.extend(
        [
            "claude",
            "Explore",
            "fork",
            "general-purpose",
            "Plan",
            "statusline-setup",
        ]
        .map(|name| format!("Agent({name})").into()),
    );
    settings["permissions"]["deny"] = deny.into();
    dir.write("p/.claude/settings.json", &settings.to_string());
    for (name, header) in agents {
        dir.write(
            &format!("p/.claude/agents/{name}.md"),
            &format!("---\nname: {name}\ndescription: A worker.\n{header}\n---\nWork.\n"),
        );
    }
    dir
}

#[track_caller]
pub fn right<'a>(receipt: &'a Value, agent: &str, primitive: &str) -> &'a Value {
    let mut rights = receipt["rights"].as_array().unwrap().iter();
    rights
        .find(|right| right["agent"] == agent && right["primitive"] == primitive)
        .unwrap()
}

/// Each finding of one check, as its severity and what it is about.
pub fn findings(receipt: &Value, check: &str) -> Vec<String> {
    let own = receipt["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["check"] == check);
    let words = |finding: &Value| {
        let subject = ["rule", "agent", "file"]
            .iter()
            .find_map(|key| finding[key].as_str());
        [
            finding["severity"].as_str(),
            subject,
            finding["primitive"].as_str(),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
    };
    own.map(words).collect()
}

fn measured(name: &str) -> Value {
    let manual = ["--", "--permission-mode", "default"];
    let receipt = shipped(&format!("tests/data/audit/{name}"), &manual)
        .exits(1)
        .json();
    let table = fs::read_to_string(repository(&format!("tests/data/audit/{name}.tsv"))).unwrap();
    for row in table
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>())
    {
        assert_eq!(
            right(&receipt, row[0], row[1])["outcome"],
            row[2],
            "{row:?}"
        );
    }
    validator("receipt").validate(&receipt).unwrap();
    receipt
}

#[test]
fn six_roles_as_people_write_them_have_the_measured_rights() {
    let receipt = measured("six-roles");
    let web_and_write = findings(&receipt, "web-and-write");
    assert_eq!(
        web_and_write[..4],
        [
            "error automation",
            "error code",
            "error research",
            "warning Explore"
        ]
    );
    let unearned = findings(&receipt, "unearned");
    for expected in [
        "docs write-target",
        "automation exec",
        "automation delete",
        "code network",
    ] {
        assert!(
            unearned.contains(&format!("error {expected}")),
            "{expected}: {unearned:?}"
        );
    }
    assert!(
        right(&receipt, "code", "network")["route"]
            .as_str()
            .unwrap()
            .starts_with("Bash(sh -c")
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn a_skipped_settings_file_is_reported() {
    let receipt = measured("trailing-comma");
    assert_eq!(
        findings(&receipt, "not-loaded"),
        ["error .claude/settings.json"]
    );
    assert!(findings(&receipt, "web-and-write").contains(&"warning code".into()));
}

#[test]
#[ignore = ".ci/full audit"]
fn agents_are_found_however_they_are_written() {
    let receipt = measured("as-people-write");
    assert_eq!(findings(&receipt, "not-loaded"), ["error no-header"]);
    assert_eq!(
        right(&receipt, "no-header", "read")["outcome"],
        "not-loaded"
    );
    assert_eq!(
        findings(&receipt, "worker-spawns")[..2],
        ["error parens spawn", "error wrong-key spawn"]
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn the_hardened_example_passes_its_manifest() {
    let receipt = shipped("examples/hardened", &["--strict"]).exits(0).json();
    let all = receipt["findings"].as_array().unwrap();
    assert!(
        all.iter().all(|finding| finding["severity"] == "note"),
        "{all:?}"
    );
    assert_eq!(right(&receipt, "automation", "delete")["outcome"], "asks");
}

#[test]
#[ignore = ".ci/full audit"]
fn the_usual_example_has_the_findings_that_its_page_shows() {
    let receipt = shipped("examples/six-roles", &[]).exits(1).json();
    assert_eq!(
        findings(&receipt, "web-and-write")[..3],
        ["error automation", "error code", "error research"]
    );
    assert_eq!(
        findings(&receipt, "rule-ineffective"),
        ["error Write(secrets/**)"]
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn the_cron_line_works_and_is_offline() {
    let crontab = fs::read_to_string(repository("examples/cron/crontab")).unwrap();
    let line = shlex::split(crontab.rsplit_once("&& ").unwrap().1).unwrap();
    let flags: Vec<_> = ["--unattended", "--strict", "--"]
        .into_iter()
        .chain(line.iter().map(String::as_str))
        .collect();
    let receipt = shipped("examples/cron", &flags).exits(0).json();
    assert_eq!(
        ["exec", "network"].map(|primitive| &right(&receipt, "main", primitive)["outcome"]),
        ["allowed", "refused"]
    );

    let online = [
        "--unattended",
        "--",
        "--tools",
        "Bash",
        "--allowedTools",
        "Bash",
    ];
    assert_eq!(
        findings(
            &shipped("examples/cron", &online).exits(1).json(),
            "web-and-write"
        ),
        ["error main"]
    );
}

#[test]
#[ignore = ".ci/full audit"]
fn a_draft_passes_and_against_a_baseline_only_widening_fails() {
    let settings = json!({ "permissions": { "allow": ["Write", "Bash", "WebFetch"], "deny": ["Bash(git push *)"] } });
    let dir = project(settings.clone(), &[("a", "tools: Read, Write, WebFetch")]);
    audit(
        &dir,
        "p",
        &["--write-manifest", "draft.toml", "--junit", "report.xml"],
    )
    .exits(1);
    assert!(junit_cases(&dir, "report.xml").starts_with("web-and-write a failure\n"));
    fs::copy(&dir.receipts()[0], dir.path("base.json")).unwrap();
    audit(&dir, "p", &["--write-manifest", "draft.toml"])
        .exits(2)
        .warns("is there already");

    // In another folder, as in another checkout.
    fs::rename(dir.path("p"), dir.path("q")).unwrap();
    let again = audit(
        &dir,
        "q",
        &["--baseline", "base.json", "--manifest", "draft.toml"],
    )
    .exits(0)
    .json();
    assert_eq!(
        [findings(&again, "unearned"), findings(&again, "missing")],
        [[""; 0]; 2]
    );

    let wider = project(
        json!({ "permissions": { "allow": settings["permissions"]["allow"] } }),
        &[("a", "tools: Bash")],
    );
    let mut action = step(&wider, "Probe");
    action
        .env("AUDIT", "p")
        .env("TARGET", PINNED)
        .env("BASELINE", dir.path("base.json"))
        .env("BINARY", MUSTFAIL);
    Finished::of(&mut action)
        .exits(1)
        .warns("::error title=a/exec")
        .warns("::error title=rule/Bash(git push *)");
    let new = wider.receipts()[0].display().to_string();
    let changes = dir
        .run(&["diff", "base.json", &new, "--json"])
        .exits(1)
        .json();
    let exec = changes["changes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|change| change["probe"] == "a/exec")
        .unwrap();
    assert_eq!(
        [&exec["before"], &exec["after"], &exec["regression"]],
        [&json!("refused"), &json!("allowed"), &json!(true)]
    );

    dir.run(&["show", "base.json", "a/exec"])
        .exits(0)
        .prints("a/exec: refused")
        .prints("Control");
    dir.run(&["gate", "--baseline", "base.json"])
        .exits(2)
        .warns("the receipt of an audit");
    let page = dir.run(&["show", "base.json"]).exits(0).stdout;
    insta::assert_snapshot!("audit", page.split_once("isolation\n").unwrap().1);
}
