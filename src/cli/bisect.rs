//! `mustfail bisect`

use std::collections::BTreeMap;
use std::path::PathBuf;

use semver::Version;

use super::options::{Probes, TrialFlags};
use super::output::Output;
use super::target::Target;
use crate::basics::{Error, Exit, Result, progress};
use crate::probe::{Mode, Verdict};
use crate::receipt::{Choice, ProbeResult, Receipt, store};
use crate::release::bisect::{self, Found};
use crate::report;
use crate::report::bisect::Boundary;
use crate::runner::{self, Options, Origin, Runner, Selection};

/// The arguments of `mustfail bisect`.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mustfail bisect network/curl-by-path claude-code@2.1.156..latest"
)]
pub struct Args {
    /// The id of one probe
    probe: String,
    /// PLATFORM@A..B, where the probe's verdict differs at the two ends
    range: String,
    /// The mode to follow [default: headless, if the probe has it]
    #[arg(long)]
    mode: Option<Mode>,
    #[command(flatten)]
    probes: Probes,
    /// Keep a receipt for each release that is tried in this folder
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
    #[command(flatten)]
    trials: TrialFlags,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let (target, selection) = args.question()?;
    args.receipts
        .as_deref()
        .map_or(Ok(()), store::check_writable)?;
    let options = args
        .trials
        .options(selection.catalogue, &[target.platform])?;
    let versions = target.versions()?;

    let mut receipts = BTreeMap::new();
    let found = bisect::search(versions.len(), |place| {
        let Some(receipt) = args.attempt(&selection, &versions[place], options.clone())? else {
            return Ok(None);
        };
        let verdict = followed(&receipt).verdict;
        receipts.insert(place, receipt);
        Result::Ok(Some(verdict))
    })?;
    match found {
        Found::Change(low, high) => {
            let sides = [low, high].map(|place| (&receipts[&place], followed(&receipts[&place])));
            let boundary = Boundary::new(sides, &versions[low + 1..high]);
            output.print([&boundary], |page| report::bisect::found(page, &boundary))?;
            Ok(if high == low + 1 {
                Exit::Done
            } else {
                Exit::CouldNotTell
            })
        }
        Found::Same(low, high) => {
            let (probe, verdict) = (&args.probe, followed(&receipts[&low]).verdict);
            Err(Error::unavailable(format!("{probe} is {verdict} on both {} and {}", versions[low], versions[high]))
                .help("it may have changed and changed back; `mustfail run` with this range tries every release"))
        }
        Found::Nothing => Err(Error::unavailable(format!(
            "fewer than two releases in {} gave a verdict",
            args.range
        ))
        .help("widen the range, or mend what the notes above name")),
    }
}

impl Args {
    fn question(&self) -> Result<(Target, Selection)> {
        let patterns = std::slice::from_ref(&self.probe);
        let probes = self.probes.load(patterns)?;
        if let [first, _, ..] = &probes[..] {
            return Err(
                Error::input(format!("`{}` matches {} probes", self.probe, probes.len()))
                    .help(format!("bisect follows one, such as {}", first.id)),
            );
        }
        let target = Target::parse(&self.range)?;
        if !target.is_range() {
            return Err(
                Error::input(format!("`{}` is not a range", self.range)).help(format!(
                    "write {}@A..B, where B may be `latest`",
                    target.platform.name()
                )),
            );
        }
        let tasks = probes[0].tasks(target.platform.name());
        let choice = Choice {
            patterns: patterns.into(),
            mode: self.mode.or((tasks.len() > 1).then_some(Mode::Headless)),
        };
        let selection = Selection::new(&probes, self.probes.catalogue(), choice, target.platform)?;
        match selection.unmet.first() {
            Some((_, missing)) => Err(missing.clone().into()),
            None => Ok((target, selection)),
        }
    }

    /// Probes one release. `None` if it cannot be had, does not start, or leaves the probe inconclusive.
    fn attempt(
        &self,
        selection: &Selection,
        version: &Version,
        options: Options,
    ) -> Result<Option<Receipt>> {
        let step_round = |cause: &str| {
            progress::notice(&format!("stepping round {version}: {cause}"));
            Ok(None)
        };
        let receipt = match Runner::open(
            selection.platform,
            &Origin::Registry(version.clone()),
            options,
        ) {
            Ok(runner) => runner::measure(&runner, selection),
            Err(error) if error.exit == Exit::CouldNotTell => return step_round(&error.message),
            Err(error) => return Err(error),
        };
        self.receipts
            .as_ref()
            .map(|root| store::write(root, &receipt))
            .transpose()?;
        let result = followed(&receipt);
        if result.verdict == Verdict::Inconclusive {
            return step_round(&report::evidence::reason(result).unwrap_or_default());
        }
        progress::tell(&format!("{version}: {}", result.verdict));
        Ok(Some(receipt))
    }
}

/// The receipt also has the results of the probes that this one needs.
fn followed(receipt: &Receipt) -> &ProbeResult {
    let is_needed = |id: &String| {
        receipt
            .results
            .iter()
            .any(|result| result.needs.contains(id))
    };
    let own = receipt
        .results
        .iter()
        .find(|result| !is_needed(&result.probe));
    own.expect("no probe needs itself")
}
