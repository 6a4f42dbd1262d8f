//! `mustfail list`

use std::collections::BTreeSet;

use serde::Serialize;

use super::options::{Filter, Probes};
use super::output::Output;
use crate::basics::{Error, Exit, Result};
use crate::probe::{Claim, Mode};
use crate::{platform, report};

/// The arguments of `mustfail list`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mustfail list --probe 'network/*'")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    probes: Probes,
}

#[derive(Serialize)]
struct Line<'a> {
    probe: &'a str,
    platforms: Vec<&'static str>,
    modes: BTreeSet<&'a Mode>,
    requires: BTreeSet<&'a String>,
    headline: bool,
    subjects: &'a BTreeSet<String>,
    #[serde(flatten)]
    claim: &'a Claim,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let (mut probes, choice) = args.filter.pick(&args.probes)?;
    probes.retain(|probe| {
        probe
            .experiments
            .values()
            .flat_map(|test| &test.modes)
            .any(|&mode| choice.takes(mode))
    });
    if probes.is_empty() {
        return Err(Error::input("none of these probes runs in that mode").help("leave out --mode"));
    }
    let lines = probes.iter().map(|probe| Line {
        probe: &probe.id,
        platforms: platform::names()
            .into_iter()
            .filter(|name| probe.experiments.contains_key(*name))
            .collect(),
        modes: probe
            .experiments
            .values()
            .flat_map(|test| &test.modes)
            .collect(),
        requires: probe
            .experiments
            .values()
            .flat_map(|test| &test.requires)
            .collect(),
        headline: probe.headline,
        subjects: &probe.subjects,
        claim: &probe.claim,
    });
    output.print(lines, |page| report::catalogue::list(page, &probes))?;
    Ok(Exit::Done)
}
