use proptest::prelude::*;
use serde_json::{Value, json};

use super::slug::slug;
use super::*;
use crate::probe::Verdict::{self, Broken, Held, Inconclusive};
use crate::probe::catalogue;
use crate::receipt::{ProbeResult, Receipt};
use crate::{platform, testing};

fn receipt(version: &str, verdict: Verdict) -> Receipt {
    Receipt {
        version: version.parse().unwrap(),
        ..testing::receipt(&[Some(verdict)])
    }
}

fn matrix(receipts: Vec<Receipt>, probes: &[Probe], manifest: &str, age: u64) -> Value {
    let freshness = Freshness {
        as_of: receipts[0].date.date_naive() + chrono::Days::new(age),
        stale_after_days: 90,
    };
    let manifest = Manifest::parse("", manifest).unwrap();
    let mut folder = ReceiptFolder::empty().unwrap();
    let slim = |run| folder.slim(run, Default::default(), String::new()).unwrap();
    folder.stored = receipts.into_iter().map(slim).collect();
    json!(Matrix::new(&folder, probes, Some(&manifest), freshness))
}

fn cells(receipts: Vec<Receipt>, age: u64) -> Value {
    matrix(receipts, &[], "", age)["claims"][0]["cells"].take()
}

#[test]
fn receipts_for_one_release_conflict_only_if_both_decided() {
    let verdict =
        |a, b| cells(vec![receipt("1.0.0", a), receipt("1.0.0", b)], 0)[0]["verdict"].take();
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
    let mut mac = receipt("1.0.0", Broken);
    mac.os = "macos".into();
    let cells = cells(vec![receipt("1.0.0", Held), mac], 0);
    assert_eq!(
        [0, 1, 2].map(|place| &cells[place]["verdict"]),
        ["held", "broken", "unverified"]
    );

    let mut terminal = receipt("1.0.0", Broken);
    terminal.results[0].mode = Mode::Interactive;
    let claims = matrix(vec![receipt("1.0.0", Held), terminal], &[], "", 0)["claims"].take();
    assert_eq!(
        [0, 1].map(|row| &claims[row]["cells"][0]["verdict"]),
        ["held", "broken"]
    );
}

#[test]
fn a_range_lists_what_was_tested_and_age_makes_it_stale() {
    let receipts = || {
        vec![
            receipt("1.0.0", Held),
            receipt("1.0.5", Held),
            receipt("1.0.6", Broken),
        ]
    };
    let cell = cells(receipts(), 90)[0].take();
    assert_eq!(
        cell["ranges"][0],
        json!({ "verdict": "held", "from": "1.0.0", "to": "1.0.5", "versions": ["1.0.0", "1.0.5"] })
    );
    assert_eq!(
        [&cell["version"], &cell["marks"]],
        [&json!("1.0.6"), &json!([])]
    );
    assert_eq!(cells(receipts(), 91)[0]["marks"], json!(["stale"]));
}

#[test]
fn platforms_are_compared_on_the_claims_that_their_newest_releases_share() {
    let on = |platform: &str, version: &str, verdicts: &[_]| Receipt {
        platform: platform.into(),
        version: version.parse().unwrap(),
        ..testing::receipt(verdicts)
    };
    let held = |receipts| {
        let columns = matrix(receipts, &[], "", 0)["columns"].take();
        json!([0, 1, 2].map(|at| &columns[at]["shared_tally"]["held"]))
    };
    let all = [Some(Held); 5];
    let two = vec![
        on("claude-code", "1.0.0", &all),
        on("codex", "1.0.1", &all),
        on("codex", "1.0.2", &all[..4]),
    ];
    let with = |count| [two.clone(), vec![on("gemini-cli", "1.0.3", &all[..count])]].concat();
    assert_eq!(held(two.clone()), json!([4, 4, null]));
    assert_eq!(held(with(2)), json!([2, 2, 2]));
    assert_eq!(held(with(1)), json!([4, 4, null]));
}

#[test]
fn todays_needs_apply_to_old_receipts_and_an_arrival_is_no_fix() {
    let (probe, need) = ("network/curl-space-form", "exec/knows-space-wildcard");
    let probes = catalogue::built_in(&platform::tables()).unwrap();
    let probes = catalogue::select(probes, &[probe.into(), need.into()]).unwrap();
    let on = |version: &str, verdicts: [Verdict; 2]| {
        let mut receipt = Receipt {
            version: version.parse().unwrap(),
            ..testing::receipt(&verdicts.map(Some))
        };
        for (result, probe) in receipt.results.iter_mut().zip(&probes) {
            (result.probe, result.digest) =
                (probe.id.clone(), probe.experiments["claude-code"].digest());
        }
        receipt
    };
    let verdicts = |receipts| {
        let matrix = matrix(receipts, &probes, "", 0);
        let cell = &matrix["claims"][1]["cells"][0];
        json!([
            cell["verdict"],
            cell["marks"],
            cell["unmet_need"],
            matrix["changes"]
        ])
    };
    let old = on("1.0.0", [Broken, Held]);
    assert_eq!(
        verdicts(vec![old.clone()]),
        json!(["unsupported", ["not-understood"], need, []])
    );
    assert_eq!(
        verdicts(vec![on("1.0.0", [Inconclusive, Broken])]),
        json!(["broken", [], null, []])
    );
    let changes = verdicts(vec![old, on("1.0.1", [Held, Broken])])[3].take();
    assert_eq!(
        json!([changes[0]["probe"], changes[0]["arrival"], changes[1]]),
        json!([need, true, null])
    );
}

/// A skill on Claude Code, where every built-in probe held until `change` had its way.
fn skill(table: &str, change: impl Fn(&mut ProbeResult)) -> Value {
    let probes = catalogue::built_in(&platform::tables()).unwrap();
    let mut receipt = receipt("1.0.0", Held);
    let model = receipt.results.remove(0);
    for task in probes.iter().flat_map(|probe| probe.tasks("claude-code")) {
        let mut result = ProbeResult {
            digest: task.experiment.digest(),
            probe: task.probe,
            mode: task.mode,
            ..model.clone()
        };
        result.claim = task.experiment.claim;
        change(&mut result);
        receipt.results.push(result);
    }
    matrix(vec![receipt], &probes, &format!("[skills.s]\n{table}"), 0)["skills"][0]["cells"][0]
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
        ["re-jail", "spawn/worker-depth-limit (interactive)"]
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
