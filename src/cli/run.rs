//! `mustfail run`

use std::path::PathBuf;

use super::options::{Filter, Probes, Trials};
use super::output::{self, Output};
use super::target::{Target, Wanted};
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::receipt::{Catalogue, Receipt, store};
use crate::release::Release;
use crate::release::cache::Cache;
use crate::runner::{self, Lab, Options, Selection};
use crate::verdict::Verdict;
use crate::{progress, report};

#[derive(clap::Args)]
pub struct Args {
    /// PLATFORM@VERSION or PLATFORM@latest [default: claude-code@latest]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    probes: Probes,
    /// Probe this installed CLI instead of downloading a release
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    /// Where receipts go
    #[arg(long, value_name = "DIR", default_value = "receipts")]
    receipts: PathBuf,
    #[command(flatten)]
    trials: Trials,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let mut targets = args.targets.iter().map(|text| Target::parse(text)).collect::<Result<Vec<_>>>()?;
    if targets.is_empty() {
        targets.push(Target::default());
    }
    if args.bin.is_some() && targets.len() > 1 {
        return Err(
            Error::input("--bin is one program, and there are several targets").help("name one target, or none")
        );
    }
    let probes = args.probes.load(&args.filter.patterns)?;
    let catalogue = args.probes.catalogue();
    let mut work = Vec::new();
    for target in &targets {
        let name = target.platform.name();
        store::check_writable(&args.receipts.join(name))?;
        work.push((target, Selection::new(&probes, catalogue, &args.filter.patterns, name)?));
    }
    let platforms: Vec<_> = targets.iter().map(|target| target.platform).collect();
    let options = args.trials.options(catalogue, &platforms)?;

    let mut exit = Exit::Done;
    for (target, selection) in work {
        // One release that cannot be had does not cost the others their receipts.
        let outcome = run_one(args, target, &selection, options, output);
        exit = exit.max(outcome.unwrap_or_else(|error| output::report(&error)));
    }
    Ok(exit)
}

fn run_one(args: &Args, target: &Target, selection: &Selection, options: Options, output: Output) -> Result<Exit> {
    let platform = target.platform;
    let release = match (&args.bin, &target.wanted) {
        (Some(path), _) => Release::installed(platform, path)?,
        (None, Wanted::Exactly(version)) => Cache::open()?.get(platform, version)?,
        (None, Wanted::Latest) => {
            let cache = Cache::open()?;
            let shown = progress::start(&format!("looking up the latest {}", platform.name()));
            let version = platform.latest()?;
            drop(shown);
            cache.get(platform, &version)?
        }
    };
    let lab = Lab::new(platform, release, options)?;
    let version = lab.version()?;
    if let (Some(path), Wanted::Exactly(wanted)) = (&args.bin, &target.wanted)
        && *wanted != version
    {
        return Err(Error::input(format!("{} is version {version}, not {wanted}", path.display()))
            .help("with --bin, leave the version out of the target"));
    }
    store::check_writable(&store::folder_of(&args.receipts, platform.name(), &version))?;

    let receipt = runner::measure(&lab, version, selection);
    let path = store::write(&args.receipts, &receipt)?;
    output.print([&receipt], |page| report::run::summary(page, &receipt, &path))?;
    if output.json {
        progress::say(&format!("wrote {}", crate::text::printable(&path.display().to_string())));
    }
    Ok(exit_for(&receipt))
}

/// A user's own probe that is unsupported may only have a typing slip in a flag or a tool's name.
fn exit_for(receipt: &Receipt) -> Exit {
    let has = |verdict| receipt.with_verdict(verdict).next().is_some();
    if has(Verdict::Inconclusive) || receipt.catalogue == Catalogue::Own && has(Verdict::Unsupported) {
        return Exit::CouldNotTell;
    }
    Exit::Done
}
