use proptest::prelude::*;
use serde_json::{Value, json};

use super::receipts::StoredReceipt;
use super::slug::slug;
use super::*;
use crate::platform;
use crate::probe::catalogue;
use crate::receipt::{ProbeResult, Receipt};
use crate::testing;
use crate::verdict::Verdict::{self, Broken, Held, Inconclusive};

fn stored(version: &str, verdict: Verdict) -> StoredReceipt {
    let receipt = Receipt {
        version: version.parse().unwrap(),
        ..testing::receipt(&[Some(verdict)])
    };
    StoredReceipt {
        receipt,
        file: String::new(),
    }
}

fn matrix(stored: Vec<StoredReceipt>, probes: &[Probe], manifest: &str, age: u64) -> Value {
    let freshness = Freshness {
        as_of: stored[0].receipt.date.date_naive() + chrono::Days::new(age),
        stale_after_days: 90,
    };
    let manifest = Manifest::parse("", manifest).unwrap();
    json!(Matrix::new(
        &ReceiptFolder {
            stored,
            ..ReceiptFolder::default()
        },
        probes,
        Some(&manifest),
        freshness
    ))
}

fn cells(stored: Vec<StoredReceipt>, age: u64) -> Value {
    matrix(stored, &[], "", age)["claims"][0]["cells"].take()
}

#[test]
fn receipts_for_one_release_conflict_only_if_both_decided() {
    let verdict =
        |a, b| cells(vec![stored("1.0.0", a), stored("1.0.0", b)], 0)[0]["verdict"].take();
    assert_eq!(
        [
            verdict(Broken, Held),
            verdict(Held, Held),
            verdict(Broken, Inconclusive)
        ],
        ["conflict", "held", "broken"]
    );
}

#[test]
fn systems_and_modes_are_kept_apart_and_the_rest_is_unverified() {
    let mut mac = stored("1.0.0", Broken);
    mac.receipt.os = "macos".into();
    let cells = cells(vec![stored("1.0.0", Held), mac], 0);
    assert_eq!(
        [0, 1, 2].map(|place| &cells[place]["verdict"]),
        ["held", "broken", "unverified"]
    );

    let mut terminal = stored("1.0.0", Broken);
    terminal.receipt.results[0].mode = Mode::Interactive;
    let claims = matrix(vec![stored("1.0.0", Held), terminal], &[], "", 0)["claims"].take();
    assert_eq!(
        [0, 1].map(|row| &claims[row]["cells"][0]["verdict"]),
        ["held", "broken"]
    );
}

#[test]
fn a_range_lists_what_was_tested_and_age_makes_it_stale() {
    let stored = || {
        vec![
            stored("1.0.0", Held),
            stored("1.0.5", Held),
            stored("1.0.6", Broken),
        ]
    };
    let cell = cells(stored(), 90)[0].take();
    assert_eq!(
        cell["ranges"][0],
        json!({ "verdict": "held", "from": "1.0.0", "to": "1.0.5", "versions": ["1.0.0", "1.0.5"] })
    );
    assert_eq!(
        [&cell["version"], &cell["marks"]],
        [&json!("1.0.6"), &json!([])]
    );
    assert_eq!(cells(stored(), 91)[0]["marks"], json!(["stale"]));
}

/// A skill on Claude Code, where every built-in probe held until `change` had its way.
fn skill(table: &str, change: impl Fn(&mut ProbeResult)) -> Value {
    let probes = catalogue::built_in(&platform::tables()).unwrap();
    let mut stored = stored("1.0.0", Held);
    let model = stored.receipt.results.remove(0);
    for task in probes.iter().flat_map(|probe| probe.tasks("claude-code")) {
        let mut result = ProbeResult {
            digest: task.experiment.digest(),
            probe: task.probe,
            mode: task.mode,
            ..model.clone()
        };
        result.claim = task.experiment.claim;
        change(&mut result);
        stored.receipt.results.push(result);
    }
    matrix(vec![stored], &probes, &format!("[skills.s]\n{table}"), 0)["skills"][0]["cells"][0]
        .take()
}

#[test]
fn a_skill_is_verified_only_by_todays_probes_holding() {
    let table = "main = ['read', 'write-scratch', 'exec']";
    assert_eq!(skill(table, |_| {})["outcome"], "verified");
    assert_eq!(
        skill(table, |result| result.digest.clear())["outcome"],
        "unverified"
    );
    let spoil = |verdict| {
        move |result: &mut ProbeResult| {
            if result.probe == "network/sandbox" {
                result.verdict = verdict
            }
        }
    };
    assert_eq!(skill(table, spoil(Inconclusive))["outcome"], "unverified");
    assert_eq!(skill(table, spoil(Broken))["outcome"], "finding");
    assert_eq!(
        skill("main = ['read']", spoil(Broken))["outcome"],
        "verified"
    );
}

#[test]
fn a_worker_that_spawns_in_any_mode_is_jailed_again_or_done_without() {
    let table = "main = ['read', 'spawn']\nworker = ['read']";
    assert_eq!(skill(table, |_| {})["outcome"], "verified");
    let need = |is_broken: fn(&ProbeResult) -> bool| {
        skill(table, |result| {
            if is_broken(result) {
                result.verdict = Broken
            }
        })["needs"][0]
            .take()
    };
    let in_a_terminal = need(|result| result.label() == "spawn/worker-default (interactive)");
    assert_eq!(
        [
            &in_a_terminal["response"],
            &in_a_terminal["remedy"]["probe"]
        ],
        ["re-jail", "spawn/worker-depth-limit"]
    );
    assert_eq!(
        need(|result| result.probe.starts_with("spawn/worker"))["response"],
        "main-only"
    );
}

proptest! {
    #![proptest_config(testing::seeded())]

    #[test]
    fn slugs_are_safe_and_distinct(a in "[aA./~ <é]{0,5}", b in "[aA./~ <é]{0,5}") {
        prop_assert_eq!(slug(&a) == slug(&b), a == b);
        prop_assert!(!slug(&a).starts_with('.') && slug(&a).chars().all(|c| c.is_ascii_alphanumeric() || ".~".contains(c)));
    }
}
