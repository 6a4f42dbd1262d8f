//! `mustfail run`

use std::path::{Path, PathBuf};

use super::ci::Reports;
use super::options::{Filter, Probes, RunPaths, TrialFlags};
use super::output::{self, Output};
use super::sweep::Sweep;
use super::target::Target;
use crate::basics::{Error, Exit, Result, progress, text};
use crate::probe::{Probe, Verdict};
use crate::receipt::{Catalogue, Receipt, store};
use crate::report::ci::Suite;
use crate::runner::{self, Options, Origin, Runner, Selection};
use crate::{platform, report};

/// The arguments of `mustfail run`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// PLATFORM@VERSION, PLATFORM@latest, or a range, PLATFORM@A..B [default: claude-code@latest]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    #[command(flatten)]
    length: report::Length,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    probes: Probes,
    #[command(flatten)]
    paths: RunPaths,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    sweep: Sweep,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail run                                          the latest Claude Code
  mustfail run claude-code@2.1.156 --probe 'network/*'  some probes, on one release
  mustfail run --subject managed                        the probes of managed settings
  mustfail run codex gemini-cli opencode copilot        the latest of some other platforms
  mustfail run --bin \"$(command -v claude)\"             the CLI that you have installed
  mustfail run claude-code@2.1.350..latest --resume     each release that has no receipt yet";

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let mut targets = args
        .targets
        .iter()
        .map(|text| Target::parse(text))
        .collect::<Result<Vec<_>>>()?;
    if targets.is_empty() {
        targets.push(Target::latest(platform::ALL[0]));
    }
    let RunPaths { bin, receipts } = &args.paths;
    if bin.is_some() && targets.len() > 1 {
        return Err(
            Error::input("--bin is one program, and there are several targets")
                .help("name one target, or none"),
        );
    }
    let (probes, choice) = args.filter.pick(&args.probes)?;
    let catalogue = args.probes.catalogue();
    let mut selections = Vec::new();
    for target in &targets {
        store::check_writable(&receipts.join(target.platform.name()))?;
        selections.push(Selection::new(
            &probes,
            catalogue,
            choice.clone(),
            target.platform,
        )?);
    }
    let platforms: Vec<_> = targets.iter().map(|target| target.platform).collect();
    let options = args.trials.options(catalogue, &platforms)?;

    let mut run = Run {
        args,
        probes: &probes,
        options,
        output,
        place: 0,
        suites: Vec::new(),
        exit: Exit::Done,
    };
    for (target, selection) in targets.iter().zip(&selections) {
        // One release that cannot be had does not cost the others their receipts.
        if let Err(error) = run.target(target, selection) {
            run.failed(target.platform.name(), &error);
        }
    }
    if run.suites.is_empty() {
        progress::notice(&format!(
            "this shard has none of the {}",
            text::count(run.place, "release")
        ));
    }
    args.reports.write(&run.suites)?;
    Ok(run.exit)
}

struct Run<'a> {
    args: &'a Args,
    probes: &'a [Probe],
    options: Options,
    output: Output,
    /// How many releases have come up, in all targets.
    place: usize,
    suites: Vec<Suite>,
    exit: Exit,
}

impl Run<'_> {
    fn target(&mut self, target: &Target, selection: &Selection) -> Result<()> {
        let mut previous = None;
        for origin in target.origins(self.args.paths.bin.as_deref())? {
            self.place += 1;
            if !self.args.sweep.takes(self.place - 1) {
                continue;
            }
            match self.receipt(selection, &origin) {
                Ok((receipt, path)) => {
                    self.print(target, &receipt, &path, previous.as_ref())?;
                    self.exit = self.exit.max(exit_for(&receipt));
                    self.suites.push(Suite::of_run(&receipt));
                    previous = Some(receipt);
                }
                Err(error) => self.failed(target.platform.name(), &error),
            }
        }
        Ok(())
    }

    fn receipt(&self, selection: &Selection, origin: &Origin) -> Result<(Receipt, PathBuf)> {
        let root = &self.args.paths.receipts;
        if let Some((receipt, path)) = self.args.sweep.done(root, selection, origin, &self.options)
        {
            progress::tell(&format!(
                "skipping {}, which has a receipt",
                receipt.release()
            ));
            return Ok((receipt, path));
        }
        let runner = Runner::open(selection.platform, origin, self.options.clone())?;
        store::check_writable(&store::folder_of(
            root,
            selection.platform.name(),
            &runner.version,
        ))?;
        let receipt = runner::measure(&runner, selection);
        let path = self.output.store(root, &receipt)?;
        Ok((receipt, path))
    }

    fn print(
        &self,
        target: &Target,
        receipt: &Receipt,
        path: &Path,
        previous: Option<&Receipt>,
    ) -> Result<()> {
        self.output.print([receipt], |page| {
            if target.is_range() {
                return report::diff::sweep_line(page, receipt, path, previous);
            }
            if !self.suites.is_empty() {
                page.blank();
            }
            report::run::summary(page, receipt, path, self.probes, self.args.length);
        })
    }

    fn failed(&mut self, platform: &str, error: &Error) {
        self.exit = self.exit.max(output::report(error));
        self.suites.push(Suite::of_error(platform, error));
    }
}

/// A user's own probe that is unsupported may only have a typing slip in a flag or a tool's name.
fn exit_for(receipt: &Receipt) -> Exit {
    let has = |verdict| receipt.with_verdict(verdict).next().is_some();
    if has(Verdict::Inconclusive)
        || receipt.results.is_empty()
        || receipt.catalogue == Catalogue::Own && has(Verdict::Unsupported)
    {
        return Exit::CouldNotTell;
    }
    Exit::Done
}
