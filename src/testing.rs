//! Builders that unit tests share.

use proptest::test_runner::{Config, RngSeed};
use std::fs;

use crate::config::{Entry, Snapshot, Sources};
use crate::files::JailPaths;
use crate::gate::configuration::ConfigurationDiff;
use crate::platform::project_support::ProjectSupport;
use crate::platform::{self, Platform};
use crate::probe::{Actor, Case, Effect, Setup, Step, Verdict};
use crate::receipt::{ProbeResult, Receipt};
use crate::script::TrialPlanner;

/// A proptest configuration that gives the same cases on every run.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 128,
        ..Config::default()
    }
}

pub fn platform() -> &'static dyn Platform {
    platform::ALL[0]
}

/// The main agent runs a command under the default setup, and a request is watched for.
pub fn shell_case(command: &str) -> Case {
    Case::new(
        Setup::default(),
        Actor::Main,
        Step::shell(command, Effect::Request),
    )
}

/// A receipt whose probes are named after their place in the list. `None` leaves one out.
pub fn receipt(verdicts: &[Option<Verdict>]) -> Receipt {
    let mut receipt: Receipt =
        serde_json::from_str(include_str!("../tests/data/format-1-receipts/run.json"))
            .expect("a real receipt");
    let model = receipt.results[0].clone();
    let result = |(place, verdict): (usize, &Option<Verdict>)| {
        Some(ProbeResult {
            needs: Vec::new(),
            observed: None,
            probe: place.to_string(),
            verdict: (*verdict)?,
            ..model.clone()
        })
    };
    receipt.results = verdicts.iter().enumerate().filter_map(result).collect();
    receipt.fingerprint = receipt.true_fingerprint();
    receipt
}

/// Plans trials that are never run.
pub fn planner() -> TrialPlanner {
    let (command, companion, search_path, shell, timeout) = Default::default();
    TrialPlanner {
        platform: platform(),
        command,
        companion,
        search_path,
        shell,
        timeout,
        hooks: None,
    }
}

/// What the gate makes of a change to a project's one file, going by the inventories alone.
pub fn gate(support: &dyn ProjectSupport, file: &str, before: &str, after: &str) -> u8 {
    gate_of(support, &[(file, before)], &[(file, after)])
}

/// The gate's exit code, by these two inventories alone.
pub fn gate_between(support: &dyn ProjectSupport, old: &[Entry], new: &[Entry]) -> u8 {
    let changes = ConfigurationDiff::of_entries(old, new, &[], support).changes;
    changes
        .iter()
        .map(|change| change.kind.exit().code())
        .max()
        .unwrap_or_default()
}

/// The same text as a Windows editor may save it.
pub fn resaved(text: &str) -> String {
    format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n"))
}

/// A snapshot of a project with this one file, in a folder whose name a CLI might pass over.
pub fn snapshot(
    support: &dyn ProjectSupport,
    file: &str,
    text: &str,
    flags: &[&str],
) -> crate::basics::Result<Snapshot> {
    snapshot_of(support, &[(file, text)], flags)
}

/// What the gate makes of a change from some files to others, going by the inventories alone.
pub fn gate_of(
    support: &dyn ProjectSupport,
    before: &[(&str, &str)],
    after: &[(&str, &str)],
) -> u8 {
    let [old, new] =
        [before, after].map(|files| snapshot_of(support, files, &[]).unwrap().inventory);
    gate_between(support, &old, &new)
}

fn snapshot_of(
    support: &dyn ProjectSupport,
    files: &[(&str, &str)],
    flags: &[&str],
) -> crate::basics::Result<Snapshot> {
    let (top, mut paths) = (tempfile::tempdir().unwrap(), JailPaths::standard());
    let folder = top.path().canonicalize().unwrap().join("agents/_work");
    for (file, text) in files {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    paths.moved.project = Some(folder.display().to_string());
    let flags = flags.iter().map(|&flag| flag.into()).collect();
    support.snapshot(
        &paths,
        &Sources {
            flags,
            ..Sources::default()
        },
    )
}
