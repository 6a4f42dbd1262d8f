//! `mustfail record`

use std::collections::BTreeSet;
use std::path::PathBuf;

use itertools::Itertools;

use super::options::{Probes, TrialFlags};
use super::output::Output;
use super::target::Target;
use crate::basics::{Error, Exit, Result, progress, text};
use crate::probe::{Probe, Verdict};
use crate::receipt::releases::Published;
use crate::receipt::{Choice, store};
use crate::record::{RecordRequest, Recorder, VisitOutcome};
use crate::release::shard::Shard;
use crate::report;
use crate::runner::Selection;

/// The arguments of `mustfail record`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// PLATFORM@A..B, where B may be `latest`, or one release
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<String>,
    /// The folder to bring up to date
    #[arg(long, value_name = "DIR", default_value = "receipts")]
    receipts: PathBuf,
    /// What each release gets, such as 'network/*' (repeatable) [default: the headline probes]
    #[arg(long = "probe", value_name = "GLOB")]
    patterns: Vec<String>,
    #[command(flatten)]
    probes: Probes,
    /// Run the whole catalogue on at least one of every N releases
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    whole_every: u16,
    /// Do the Ith of N shares of the work, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Try again what was inconclusive, and the releases that did not start
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail record claude-code@2.1.350..latest codex@latest   do what is missing in receipts/
  mustfail record claude-code@2.1.200 --probe '*'            the whole catalogue on one more release

The newest release gets the whole catalogue, and so does at least every tenth. Each change of verdict in the folder
is narrowed down to its release. It can be stopped and started.";

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let targets: Vec<_> = args
        .targets
        .iter()
        .map(|text| Target::parse(text))
        .collect::<Result<_>>()?;
    let (all, mut chosen) = (args.probes.load(&[])?, args.probes.load(&args.patterns)?);
    // A user's own folder of probes need not mark any as a headline.
    if args.patterns.is_empty() && chosen.iter().any(|probe| probe.headline) {
        chosen.retain(|probe| probe.headline);
    }
    let mut exit = Exit::Done;
    for first in targets.iter().unique_by(|target| target.platform.name()) {
        let own = Vec::from_iter(
            targets
                .iter()
                .filter(|target| target.platform.name() == first.platform.name()),
        );
        exit = exit.max(args.record(&own, &all, &chosen, output)?);
    }
    Ok(exit)
}

impl Args {
    /// `targets` are of one platform.
    fn record(
        &self,
        targets: &[&Target],
        all: &[Probe],
        chosen: &[Probe],
        output: Output,
    ) -> Result<Exit> {
        let (platform, catalogue) = (targets[0].platform, self.probes.catalogue());
        store::check_writable(&self.receipts.join(platform.name()))?;
        let options = self.trials.options(catalogue, &[platform])?;
        let all = Selection::new(all, catalogue, Choice::default(), platform)?;
        let mut request = RecordRequest {
            releases: BTreeSet::new(),
            chosen: chosen.iter().map(|probe| probe.id.clone()).collect(),
            shard: self.shard,
            whole_every: self.whole_every.into(),
            retry: self.retry,
        };
        for target in targets {
            request.releases.extend(target.versions()?);
        }
        let published = Published(platform.registry().releases()?.into_iter().collect());
        if let Some(unknown) = request
            .releases
            .iter()
            .find(|release| release.pre.is_empty() && !published.0.contains(release))
        {
            return Err(Error::unavailable(format!(
                "{} has no release {unknown}",
                platform.name()
            ))
            .help("version numbers have gaps, so name a range"));
        }

        let mut recorder = Recorder::open(&self.receipts, &all, &options, request, published)?;
        let stopped = |error: Error| {
            let help = "nothing is lost, and the same command goes on from here";
            Error {
                message: error.in_one_line(),
                ..error
            }
            .help(help)
        };
        let (mut count, mut exit) = (0, Exit::Done);
        while let Some(step) = recorder.step().map_err(stopped)? {
            let VisitOutcome::Probed(receipt) = step else {
                exit = Exit::CouldNotTell;
                continue;
            };
            let path = output.store(&self.receipts, &receipt)?;
            output.print([&receipt], |page| {
                report::diff::sweep_line(page, &receipt, &path, None)
            })?;
            if receipt.with_verdict(Verdict::Inconclusive).next().is_some() {
                exit = Exit::CouldNotTell;
            }
            count += 1;
        }
        let added = text::count(count, "receipt");
        progress::tell(&format!(
            "the record of {} is up to date, with {added} added",
            platform.name()
        ));
        Ok(exit)
    }
}
