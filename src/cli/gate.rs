//! `mustfail gate`

use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::ci::Reports;
use super::diff;
use super::options::{Filter, Probes, RunPaths, TrialFlags};
use super::output::Output;
use super::target::Target;
use crate::basics::{Error, Exit, Result, progress, shell, text};
use crate::gate::baseline;
use crate::gate::diff::{ChangeKind, Diff};
use crate::platform::{self, Platform};
use crate::probe::Probe;
use crate::probe::catalogue::Patterns;
use crate::receipt::{Choice, Kind, ProbeResult, Receipt, store};
use crate::report;
use crate::report::ci::Suite;
use crate::runner::{self, Runner, Selection};

/// The arguments of `mustfail gate`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// PLATFORM@VERSION or PLATFORM@latest [default: the latest of the baseline's platform]
    target: Option<String>,
    /// The receipt to compare with. Without --probe, its probes are the ones run
    #[arg(long, value_name = "RECEIPT")]
    baseline: PathBuf,
    /// Make the new receipt the baseline, creating the file if need be
    #[arg(long)]
    accept: bool,
    /// Accept it even with a probe that is newly inconclusive, or that held and was not run
    #[arg(long, requires = "accept")]
    allow_doubts: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    probes: Probes,
    #[command(flatten)]
    paths: RunPaths,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail gate claude-code@2.1.170 --baseline baseline.json --accept  make a baseline, or accept a change
  mustfail gate claude-code@latest --baseline baseline.json            is this upgrade safe?";

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let target = args.target.as_deref().map(Target::parse).transpose()?;
    let mut old = super::baseline::read(&args.baseline, Kind::Run, args.accept)?;
    let target = match (target, &old) {
        (Some(target), _) => target,
        (None, Some(old)) => Target::latest(platform::named(&old.platform)?),
        (None, None) => Target::latest(platform::ALL[0]),
    };
    let platform = target.platform;
    let (probes, choice) = args.filter.pick(&args.probes)?;
    if let Some(old) = &mut old {
        diff::require_platform(old, &args.baseline, platform.name())?;
        args.narrow(old, &probes, &choice)?;
    }
    let selection = args.selection(old.as_ref(), &probes, choice, platform)?;
    let RunPaths { bin, receipts } = &args.paths;
    store::check_writable(&receipts.join(platform.name()))?;
    let options = args.trials.options(selection.catalogue, &[platform])?;

    let runner = Runner::open(platform, &target.origin(bin.as_deref())?, options)?;
    let new = runner::measure(&runner, &selection);
    let path = output.store(receipts, &new)?;
    let diff = match &old {
        Some(old) => diff::compare(old, &new, output, |page, diff| {
            page.verbatim(0, "Receipt:", &path.display().to_string());
            if !args.accept && diff.of_kind(ChangeKind::Regression).next().is_some() {
                page.verbatim(0, "Accept:", &args.accept_command(&new));
            }
        })?,
        None => {
            let nothing = Diff::between(&new, &new);
            output.print([&nothing], |page| {
                report::run::summary(page, &new, &path, &probes, report::Length::default())
            })?;
            nothing
        }
    };
    let checkout = Checkout {
        folder: Path::new("."),
        projects: &[],
        standards: vec![args.baseline.clone()],
    };
    let suite = Suite::of_diff(old.as_ref().unwrap_or(&new), &new, &diff);
    args.reports.write(&[checkout.describe(suite)])?;
    if !args.accept {
        return Ok(diff.exit());
    }
    baseline::replace(&args.baseline, old.as_ref(), &new, args.allow_doubts)?;
    progress::tell(&format!(
        "{} is now the receipt for {}; commit it",
        args.baseline.display(),
        new.release()
    ));
    Ok(Exit::Done)
}

impl Args {
    /// Under `--probe`, cuts the baseline down to the chosen probes and those that they need.
    fn narrow(&self, old: &mut Receipt, chosen: &[Probe], choice: &Choice) -> Result<()> {
        let (patterns, whole) = (Patterns::new(&choice.patterns), old.results.len());
        let is_chosen =
            |result: &ProbeResult| patterns.match_any(&result.probe) && choice.takes(result.mode);
        let tasks = chosen.iter().flat_map(|probe| probe.tasks(&old.platform));
        let needs = Vec::from_iter(
            tasks
                .filter(|task| choice.takes(task.mode))
                .flat_map(|task| task.needs),
        );
        old.results.retain(|result| {
            is_chosen(result)
                || needs
                    .iter()
                    .any(|need| need.key() == (&result.probe, result.mode))
        });
        let shown = self.baseline.display();
        if !old.results.iter().any(is_chosen) {
            return Err(Error::input(format!(
                "{shown} has none of these probes, so there is nothing to compare"
            ))
            .help("`mustfail show` lists a receipt's probes"));
        }
        if self.accept && old.results.len() < whole {
            let dropped = text::count(whole - old.results.len(), "probe");
            return Err(Error::input(format!(
                "with this --probe, --accept would drop {dropped} from {shown}"
            ))
            .help("leave out --probe, or remove the file to start a smaller baseline"));
        }
        Ok(())
    }

    fn selection(
        &self,
        old: Option<&Receipt>,
        probes: &[Probe],
        choice: Choice,
        platform: &'static dyn Platform,
    ) -> Result<Selection> {
        let catalogue = self.probes.catalogue();
        let Some(old) = old.filter(|_| choice.patterns.is_empty()) else {
            return Selection::new(probes, catalogue, choice, platform);
        };
        let is_named = |id: &String| old.results.iter().any(|result| result.probe == *id);
        let own = probes
            .iter()
            .filter(|probe| probe.experiments.contains_key(platform.name()));
        let lacking = own.filter(|probe| !is_named(&probe.id)).count();
        let selection = Selection::of_receipt(old, probes, catalogue, platform, |_, _| true)?;
        if lacking > 0 {
            let lacking = text::count(lacking, "probe");
            progress::notice(&format!(
                "the baseline lacks {lacking} of the catalogue; --probe '*' runs them too"
            ));
        }
        Ok(selection)
    }

    fn accept_command(&self, new: &Receipt) -> String {
        let mut words = vec![
            "mustfail".into(),
            "gate".into(),
            format!("{}@{}", new.platform, new.version),
        ];
        let paths = [
            ("--baseline", Some(&self.baseline)),
            ("--probes", self.probes.folder.as_ref()),
            ("--bin", self.paths.bin.as_ref()),
        ];
        for (flag, path) in paths {
            words.extend(
                path.into_iter()
                    .flat_map(|path| [flag.into(), path.display().to_string()]),
            );
        }
        shell::join(words.into_iter().chain(["--accept".into()]))
    }
}
