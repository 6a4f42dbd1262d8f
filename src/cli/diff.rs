//! `mustfail diff`, and the comparison that other commands end with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::ci::Reports;
use super::output::Output;
use crate::basics::{Error, Exit, Result, progress, text};
use crate::gate::diff::Diff;
use crate::receipt::{Receipt, store};
use crate::report::ci::Suite;
use crate::report::{self, Page};

/// The arguments of `mustfail diff`.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mustfail diff baseline.json receipts/claude-code/2.1.358/*.json"
)]
pub struct Args {
    /// The earlier receipt
    old: PathBuf,
    /// The later receipt
    new: PathBuf,
    #[command(flatten)]
    reports: Reports,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let (old, new) = (
        store::read_noting_edits(&args.old)?,
        store::read_noting_edits(&args.new)?,
    );
    let old = super::baseline::of_kind(old, &args.old, new.kind)?;
    require_platform(&old, &args.old, &new.platform)?;
    let diff = compare(&old, &new, output, |_, _| {})?;
    args.reports.write(&[Suite::of_diff(&old, &new, &diff)])?;
    Ok(diff.exit())
}

pub fn require_platform(baseline: &Receipt, path: &Path, platform: &str) -> Result<()> {
    if baseline.platform == platform {
        return Ok(());
    }
    Err(Error::input(format!(
        "{} is a receipt for {}, not for {platform}",
        path.display(),
        baseline.platform
    ))
    .help("verdicts compare only within one platform, so keep a baseline for each"))
}

/// Prints what changed. `footer` ends the page.
pub fn compare(
    old: &Receipt,
    new: &Receipt,
    output: Output,
    footer: impl FnOnce(&mut Page, &Diff),
) -> Result<Diff> {
    let diff = Diff::between(old, new);
    note_differences(old, new, &diff);
    output.print([&diff], |page| {
        report::diff::changes(page, old, new, &diff);
        footer(page, &diff);
    })?;
    Ok(diff)
}

pub fn note_differences(old: &Receipt, new: &Receipt, diff: &Diff) {
    for (kind, files) in &diff.configuration.unrecorded {
        let files = text::clip(&Vec::from_iter(files.iter().cloned()).join(", "), 300);
        progress::notice(&format!(
            "the baseline never looked for `{kind}` entries, so these pass: {files}; --accept records them"
        ));
    }
    let agents = |receipt: &Receipt| {
        BTreeSet::from_iter(receipt.rights().iter().map(|right| right.agent.clone()))
    };
    let lacking = Vec::from_iter(agents(new).difference(&agents(old)).cloned()).join(", ");
    if !lacking.is_empty() {
        progress::notice(&format!(
            "the baseline has no rights for {lacking}; --accept records them"
        ));
    }
    let [was, is] =
        [old, new].map(|one| format!("{} {}, {} isolation", one.os, one.arch, one.isolation));
    if was != is {
        progress::notice(&format!(
            "the old receipt is from {was} and the new from {is}, which can change verdicts"
        ));
    }
}
