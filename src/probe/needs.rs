//! Joins each probe to those that it names in `needs`.

use std::collections::BTreeMap;

use super::Probe;
use crate::basics::{Error, Result};

/// The most probes that one may rest on, directly or not.
const LIMIT: usize = 12;

/// Fills in `needed`. `file_of` gives a probe's file, as errors should name it.
pub fn link(probes: &mut [Probe], file_of: impl Fn(&str) -> String) -> Result<()> {
    let by_id = BTreeMap::from_iter(probes.iter().map(|probe| (&*probe.id, probe)));
    let needed_by = |probe: &Probe| {
        let (mut needed, mut waiting) = (BTreeMap::new(), vec![probe]);
        while let Some(next) = waiting.pop() {
            for id in names(next) {
                let fault = |what| {
                    Error::input(format!(
                        "{}: `needs` names `{id}`, {what}",
                        file_of(&next.id)
                    ))
                };
                let Some(&need) = by_id.get(&**id) else {
                    let help = "an id is the file's path under the folder of probes, less `.toml`";
                    return Err(fault("which is no probe").suggest(id, by_id.keys(), help));
                };
                if *id == probe.id {
                    return Err(fault("which closes a circle")
                        .help("a probe cannot need itself, even through others"));
                }
                if needed.insert(id, need.clone()).is_none() {
                    waiting.push(need);
                }
            }
            if needed.len() > LIMIT {
                let message = format!("{} rests on more than {LIMIT} probes", file_of(&probe.id));
                return Err(
                    Error::input(message).help("name in `needs` only what its own setup uses")
                );
            }
        }
        Ok(Vec::from_iter(needed.into_values()))
    };
    let all: Vec<_> = probes.iter().map(needed_by).collect::<Result<_>>()?;
    for (probe, needed) in probes.iter_mut().zip(all) {
        probe.needed = needed;
    }
    Ok(())
}

/// The ids in a probe's `needs`, on any platform.
pub fn names(probe: &Probe) -> impl Iterator<Item = &String> {
    probe.experiments.values().flat_map(|test| &test.needs)
}
