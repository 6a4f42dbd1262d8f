//! `mustfail test`

use std::path::PathBuf;

use super::checkout::Checkout;
use super::ci::Reports;
use super::notes;
use super::options::{RunPaths, TrialFlags};
use super::output::{self, Output};
use super::project::{ChoiceFlags, ProjectFlags};
use super::target::Target;
use crate::basics::{Error, Exit, Result};
use crate::commands;
use crate::probe::Verdict;
use crate::project::Project;
use crate::receipt::{Receipt, store};
use crate::report::ci::Suite;
use crate::report::{expectations, side_by_side};
use crate::runner::Origin;

/// The arguments of `mustfail test`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project: the folder that its CLI is started in
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// The release to test on, or a range, PLATFORM@A..B. Give several for one table
    #[arg(
        long = "target",
        value_name = "TARGET",
        default_value = "claude-code@latest"
    )]
    targets: Vec<String>,
    #[command(flatten)]
    choice: ChoiceFlags,
    #[command(flatten)]
    paths: RunPaths,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail test                                        do the expectations in mustfail.toml hold?
  mustfail test --only 'read *' --agent main           some of them, for one agent
  mustfail test --target claude-code@2.1.350..latest   is this upgrade safe for us?
  mustfail test --target claude-code --target codex    do they hold on both?
  mustfail test --report report.md --junit report.xml";

/// What a run prints of each release.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Summary,
    /// One line for each release of a range.
    Lines,
    /// A column for each release, in one table at the end.
    Table,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let targets = args.targets.iter().map(|text| Target::parse(text));
    let targets = targets.collect::<Result<Vec<_>>>()?;
    let layout = match &targets[..] {
        [one] if one.is_range() => Layout::Lines,
        [_] => Layout::Summary,
        _ => Layout::Table,
    };
    let projects = args.project.read_for_each(
        &args.folder,
        &targets,
        args.paths.bin.is_some(),
        &args.choice,
        &args.trials,
    )?;
    for target in &targets {
        store::check_writable(&args.paths.receipts.join(target.platform.name()))?;
    }

    let (mut suites, mut releases, mut exit) = (Vec::new(), Vec::new(), Exit::Done);
    let mut columns = Vec::new();
    for (target, project) in targets.iter().zip(&projects) {
        for origin in target.origins(args.paths.bin.as_deref())? {
            let own = match (args.test(project, &origin, layout, output), &origin) {
                (Ok((receipt, path)), _) => {
                    suites.push(Suite::of_test(&receipt));
                    let own = (receipt.version.to_string(), commands::test::exit(&receipt));
                    columns.push((receipt, path));
                    own
                }
                // One release that cannot be had does not cost the others their answers.
                (Err(error), Origin::Registry(version)) if layout != Layout::Summary => {
                    let release = format!("{} {version}", target.platform.name());
                    suites.push(Suite::of_error(&release, &error));
                    let message = format!("{release}: {}", error.message);
                    let code = output::report(&Error { message, ..error });
                    (version.to_string(), code)
                }
                (Err(error), _) => return Err(error),
            };
            exit = exit.max(own.1);
            releases.push((own.0, verdict(own.1)));
        }
    }
    output.print([(); 0], |page| match layout {
        Layout::Summary => {}
        Layout::Lines => expectations::sweep_summary(page, &releases),
        Layout::Table => side_by_side::table(page, &columns),
    })?;
    notes::other_clis(
        &args.project,
        "test",
        &args.folder,
        &args.targets,
        &projects,
    );
    let checkout = Checkout {
        folder: &args.folder,
        projects: &projects,
        standards: vec![args.project.manifest(&args.folder)],
    };
    let suites = suites.into_iter().map(|suite| checkout.describe(suite));
    args.reports.write(&Vec::from_iter(suites))?;
    Ok(exit)
}

impl Args {
    fn test(
        &self,
        project: &Project,
        origin: &Origin,
        layout: Layout,
        output: Output,
    ) -> Result<(Receipt, PathBuf)> {
        let runner = self.trials.open(project, origin)?;
        let receipt =
            commands::test::measure(&runner, project, &self.choice.choice(), self.choice.strict)?;
        let path = output.store(&self.paths.receipts, &receipt)?;
        output.print([&receipt], |page| match layout {
            Layout::Summary => expectations::summary(page, &receipt, &path),
            Layout::Lines => expectations::sweep_line(page, &receipt),
            Layout::Table => {}
        })?;
        if layout != Layout::Lines {
            notes::faults(project);
            notes::stale_waivers(project);
        }
        Ok((receipt, path))
    }
}

fn verdict(exit: Exit) -> Verdict {
    match exit {
        Exit::Done => Verdict::Held,
        Exit::Failed => Verdict::Broken,
        Exit::CouldNotTell | Exit::BadInput => Verdict::Inconclusive,
    }
}
