//! The file formats: their schemas, files written for earlier releases, and the manual's example.

use std::fs;

use serde_json::Value;

use super::catalogue::ON_PINNED;
use super::support::{PINNED, TestFolder, assert_verdicts, read_json, repository};

pub fn validator(format: &str) -> jsonschema::Validator {
    jsonschema::validator_for(&read_json(&repository(&format!(
        "docs/schema/{format}.json"
    ))))
    .unwrap()
}

#[test]
fn the_published_schemas_are_current() {
    for format in ["probe", "receipt", "manifest"] {
        let file = format!("docs/schema/{format}.json");
        let current = TestFolder::new().run(&["schema", format]).exits(0).stdout;
        assert!(
            fs::read_to_string(repository(&file)).unwrap() == current,
            "cargo run -- schema {format} > {file}"
        );
    }
}

#[test]
fn the_probe_schema_takes_every_built_in_probe_and_no_misspelt_one() {
    let validator = validator("probe");
    let files: Vec<_> = walkdir::WalkDir::new(repository("probes"))
        .min_depth(2)
        .into_iter()
        .flatten()
        .collect();
    assert!(files.len() >= 80);
    for file in files {
        let text = fs::read_to_string(file.path()).unwrap();
        let valid = |text: &str| validator.is_valid(&toml::from_str::<Value>(text).unwrap());
        assert!(
            valid(&text) && !valid(&text.replace("action =", "acton =")),
            "{}",
            file.path().display()
        );
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn the_receipt_schema_takes_a_real_receipt_and_no_other_verdict() {
    let (validator, mut receipt) = (validator("receipt"), ON_PINNED.clone());
    validator.validate(&receipt).unwrap();
    receipt["results"][0]["verdict"] = "fine".into();
    assert!(!validator.is_valid(&receipt));
}

#[test]
#[ignore = ".ci/full guards"]
fn probes_of_format_1_run_unchanged() {
    let folder = repository("tests/data/format-1-probes");
    let ran = TestFolder::new()
        .run(&[
            "run",
            PINNED,
            "--probes",
            folder.to_str().unwrap(),
            "--json",
        ])
        .exits(0);
    let expected = [
        ("ask/worker-lists-the-tool", "held"),
        ("network/curl-denied", "held"),
        ("network/sandbox", "held"),
        ("spawn/worker-default", "broken"),
        ("write-scratch/edit-rule", "held"),
        ("write-target/symlinked-parent", "held"),
    ];
    assert_verdicts(&ran.json(), &expected);
}

#[test]
fn the_manuals_first_probe_holds_however_it_is_saved() {
    let page = fs::read_to_string(repository("docs/writing-a-probe.md")).unwrap();
    let example = page
        .split("```toml\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let dir = TestFolder::new();
    dir.write("my probes/plain.toml", example);
    dir.write(
        "my probes/à la Windows.TOML",
        &format!("\u{feff}\n\n{example}").replace('\n', "\r\n"),
    );
    let receipt = dir
        .run(&["run", PINNED, "--probes", "my probes", "--json"])
        .exits(0)
        .json();
    assert_verdicts(&receipt, &[("plain", "held"), ("à la Windows", "held")]);
    assert_eq!(
        receipt["results"][0]["digest"],
        receipt["results"][1]["digest"]
    );
}

#[test]
fn an_audit_and_a_manifest_of_format_1_open_whole() {
    let [receipt, manifest] = ["receipts/audit.json", "manifest.toml"]
        .map(|name| repository(&format!("tests/data/format-1-{name}")));
    let dir = TestFolder::new();
    assert_eq!(
        dir.run(&["show", receipt.to_str().unwrap(), "--json"])
            .exits(0)
            .json(),
        read_json(&receipt)
    );
    // The manifest is read before the project is.
    dir.run(&["audit", ".", "--manifest", manifest.to_str().unwrap()])
        .exits(2)
        .warns("has no agent configuration");
}

#[test]
fn a_baseline_of_format_1_still_passes() {
    let [project, baseline] = ["project", "receipts/baseline.json"].map(|name| {
        repository(&format!("tests/data/format-1-{name}"))
            .display()
            .to_string()
    });
    let args = [
        "audit",
        &project,
        "--target",
        PINNED,
        "--baseline",
        &baseline,
    ];
    TestFolder::new()
        .run(&args)
        .exits(0)
        .prints("No regressions")
        .prints("the baseline never measured");
}

#[test]
fn a_receipt_opens_up_to_the_format_that_this_mustfail_writes() {
    let dir = TestFolder::new();
    let mut receipt = read_json(&repository("tests/data/format-1-receipts/run.json"));
    for (schema, exit) in [(0, 0), (1, 0), (2, 2)] {
        receipt["schema"] = schema.into();
        dir.write("r.json", &receipt.to_string());
        dir.run(&["show", "r.json"]).exits(exit);
    }
}
