//! Reads what a folder of receipts already knows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::plan::{Key, Record};
use crate::basics::progress;
use crate::probe::{Task, Verdict};
use crate::receipt::{Kind, Receipt, releases, store};
use crate::runner::{Options, Selection};

/// Fills in the verdicts of today's probes. Under `retry`, what said nothing counts as not yet tried.
pub fn read(record: &mut Record, root: &Path, all: &Selection, options: &Options, retry: bool) {
    let (name, tasks) = (all.platform.name(), all.under(options.isolation).0);
    let digests: BTreeMap<_, _> = tasks
        .iter()
        .map(|task| (key_of(task), task.experiment.digest()))
        .collect();
    record.verdicts = digests
        .keys()
        .map(|key| (key.clone(), BTreeMap::new()))
        .collect();
    let needs = |task: &&Task| {
        let needs = task.needs.iter().map(key_of);
        (
            key_of(task),
            needs.filter(|need| digests.contains_key(need)).collect(),
        )
    };
    record.needs = tasks.iter().map(needs).collect();
    for (place, version) in record.releases.clone().iter().enumerate() {
        if !retry && releases::is_unusable(root, name, version) {
            record.unusable.insert(place);
        }
        let mut said: BTreeMap<_, BTreeSet<Verdict>> = BTreeMap::new();
        for path in store::files(&store::folder_of(root, name, version)) {
            let receipt = store::read_noting_edits(&path)
                .inspect_err(|error| progress::notice(&error.message));
            let is_usable = |receipt: &Receipt| {
                receipt.kind == Kind::Run
                    && receipt.version == *version
                    && options.could_have_made(receipt)
            };
            for result in receipt
                .into_iter()
                .filter(is_usable)
                .flat_map(|receipt| receipt.results)
            {
                let (verdict, key) = (result.own_verdict(), (result.probe, result.mode));
                if digests.get(&key) == Some(&result.digest) {
                    said.entry(key).or_default().insert(verdict);
                }
            }
        }
        for (key, mut verdicts) in said {
            verdicts.remove(&Verdict::Inconclusive);
            match Vec::from_iter(verdicts)[..] {
                [verdict] => record.note(place, &key, verdict),
                [] if retry => {}
                _ => record.note(place, &key, Verdict::Inconclusive),
            }
        }
    }
}

fn key_of(task: &Task) -> Key {
    (task.probe.clone(), task.mode)
}
