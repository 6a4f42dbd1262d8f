//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Grade, Place, Suite, TestResult};
use crate::basics::{hash, text};

/// What is escaped in a path that stands as an address.
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// Code scanning rejects a whole report if one result has no location.
const NO_FILE: &str = "no-file";

/// One run for all the suites, since code scanning takes only one from a tool. What is waived is left out, since code
/// scanning makes an alert even of a suppressed result.
pub fn report(suites: &[Suite]) -> String {
    let checks = Vec::from_iter(
        suites
            .iter()
            .flat_map(|suite| suite.notable().into_iter().map(move |check| (suite, check)))
            .filter(|(_, check)| check.status != Grade::Waived),
    );
    let kinds = BTreeSet::from_iter(checks.iter().map(|(_, check)| &check.kind));
    let rules = Vec::from_iter(kinds.iter().map(
        |kind| json!({ "id": kind, "shortDescription": { "text": format!("mustfail: {kind}") } }),
    ));
    let about = suites.iter().map(|suite| {
        let facts = suite
            .about
            .iter()
            .map(|fact| (fact.label, fact.text.clone()));
        Value::from_iter(facts.chain([("verdict", suite.verdict())]))
    });
    let run = json!({
        "tool": { "driver": { "name": "mustfail", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "results": Vec::from_iter(checks.iter().map(|(suite, check)| result(check, suite))),
        "properties": { "suites": Vec::from_iter(about) },
    });
    let log = json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] });
    format!("{log:#}\n")
}

fn result(check: &TestResult, suite: &Suite) -> Value {
    let level = match check.status {
        Grade::Failed => "error",
        Grade::Doubt | Grade::Broken | Grade::Warning => "warning",
        _ => "note",
    };
    let message = format!("{}, in {}: {}", check.name, suite.title, check.outcome);
    let message = format!("{}\n{}", text::printable(&message), check.in_lines());
    // Square brackets would make a link.
    let message = message
        .trim_end()
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    let (file, line) = match &check.place {
        Some(Place { file, line }) => (file.as_str(), *line),
        None => (suite.file.as_deref().unwrap_or(NO_FILE), None),
    };
    let uri = utf8_percent_encode(file, IN_PATH).to_string();
    json!({
        "ruleId": check.kind,
        "level": level,
        "message": { "text": message },
        "partialFingerprints": { "mustfail/v1": hash::of_value(&(&check.kind, &check.name)) },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line.unwrap_or(1) } } }],
    })
}
