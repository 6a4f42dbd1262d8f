//! `mustfail verify`

use std::path::PathBuf;

use super::ci::Reports;
use super::options::{self, Probes, TrialFlags};
use super::output::Output;
use crate::basics::{Exit, Result, progress};
use crate::gate::verify::{FaultKind, Verification};
use crate::receipt::{Kind, Receipt, store};
use crate::report::ci::Suite;
use crate::runner::{self, Origin, Runner, Selection};
use crate::{platform, report};

/// The arguments of `mustfail verify`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mustfail verify baseline.json")]
pub struct Args {
    /// A receipt's file
    receipt: PathBuf,
    #[command(flatten)]
    probes: Probes,
    /// Use this installed CLI instead of downloading the release
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    /// Keep the new run's receipt in this folder
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    trials: TrialFlags,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let receipt = super::baseline::of_kind(
        store::read_noting_edits(&args.receipt)?,
        &args.receipt,
        Kind::Run,
    )?;
    args.receipts
        .as_deref()
        .map_or(Ok(()), store::check_writable)?;
    let (verification, rerun) = verify(args, &receipt)?;
    output.print([&verification], |page| {
        report::verify::outcome(page, &receipt, rerun.as_ref(), &verification)
    })?;
    args.reports
        .write(&[Suite::of_verification(&receipt, &verification)])?;
    Ok(verification.exit())
}

fn verify(args: &Args, receipt: &Receipt) -> Result<(Verification, Option<Receipt>)> {
    let stopped = |fault, detail| Ok((Verification::stopped(fault, detail), None));
    if !receipt.is_from_this_system() {
        let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
        let detail = format!(
            "it was made on {} {}, and this machine is {os} {arch}",
            receipt.os, receipt.arch
        );
        return stopped(FaultKind::OtherSystem, detail);
    }
    let Ok(platform) = platform::named(&receipt.platform) else {
        return stopped(
            FaultKind::UnknownProbes,
            format!("this mustfail has no platform {}", receipt.platform),
        );
    };
    let (probes, catalogue) = (args.probes.load(&[])?, args.probes.catalogue());
    let selection =
        match Selection::of_receipt(receipt, &probes, catalogue, platform, |old, new| old == new) {
            Ok(selection) => selection,
            Err(error) => return stopped(FaultKind::UnknownProbes, error.in_one_line()),
        };
    let mut options = args.trials.options(catalogue, &[platform])?;
    if let (None, Some(target)) = (&options.companion, &receipt.with) {
        options.companion = options::companion(target, &[platform])?;
    }

    let origin = match &args.bin {
        Some(path) => Origin::Installed(path.clone(), None),
        None => Origin::Registry(receipt.version.clone()),
    };
    let runner = Runner::open(platform, &origin, options)?;
    if (&runner.release.sha256, &runner.version) != (&receipt.artifact_sha256, &receipt.version) {
        let detail = format!(
            "it names {} with the SHA-256 {}, and the program here is {} with {}",
            receipt.version, receipt.artifact_sha256, runner.version, runner.release.sha256
        );
        return stopped(FaultKind::ArtifactDiffers, detail);
    }
    let rerun = runner::measure(&runner, &selection);
    if let Some(root) = &args.receipts {
        progress::tell(&format!("wrote {}", store::write(root, &rerun)?.display()));
    }
    if (&rerun.components, rerun.isolation) != (&receipt.components, receipt.isolation) {
        progress::notice(
            "this run has other components or isolation than the receipt's, which can change verdicts",
        );
    }
    Ok((Verification::of(receipt, &rerun), Some(rerun)))
}
