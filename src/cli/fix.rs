//! `mustfail fix`

use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::ci::Reports;
use super::options::TrialFlags;
use super::output::Output;
use super::project::{self, ChoiceFlags, ProjectFlags};
use super::target::Target;
use crate::basics::{Exit, Result, progress, shell};
use crate::commands::fix::{self, Fixed};
use crate::commands::test;
use crate::manifest::Choice;
use crate::project::Project;
use crate::report;
use crate::report::ci::Suite;
use crate::runner::{Origin, Runner};

/// The arguments of `mustfail fix`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project: the folder that its CLI is started in
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Make the edits that were proved
    #[arg(long)]
    write: bool,
    /// The release to prove them on
    #[arg(long, default_value = "claude-code@latest")]
    target: String,
    #[command(flatten)]
    choice: ChoiceFlags,
    /// Prove them on this installed CLI instead of downloading a release
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    /// Keep a receipt of a test with the edits here
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail fix                   show the edits under which the tests pass
  mustfail fix --write           and make them
  mustfail fix --only 'read *'   mend some expectations, and break no other

The exit code is 0 if every expectation is met, 1 if some are left, and 3 if the proof is inconclusive.";

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let target = Target::parse(&args.target)?;
    let project =
        args.project
            .read_for_test(&args.folder, target.platform, &args.choice, &args.trials)?;
    let file = fix::mender(&project)?.file();
    let origin = target.origin(args.bin.as_deref())?;
    let (choice, strict) = (args.choice.choice(), args.choice.strict);
    let job = Job {
        origin: &origin,
        trials: &args.trials,
        choice: &choice,
        strict,
        writes: args.write,
    };
    let (fixed, bytes) = job.run(&project)?;
    let mut words =
        Vec::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned()));
    words[0] = "mustfail".into();
    words.insert(
        words
            .iter()
            .position(|word| word == "--")
            .unwrap_or(words.len()),
        "--write".into(),
    );
    let apply = project.secrets.hide(&shell::join(words));
    output.print([&fixed], |page| {
        report::fix::fixed(page, &fixed, &shown(&args.folder, file), &apply)
    })?;
    project::note_faults(&project);
    if args.receipts.is_some() || args.reports.are_asked_for() {
        let project = bytes
            .map(|bytes| project.with_file(file, bytes))
            .unwrap_or(Ok(project))?;
        let receipt = test::measure(&job.open(&project)?, &project, &choice, strict)?;
        args.receipts
            .iter()
            .try_for_each(|folder| Output { json: true }.store(folder, &receipt).map(drop))?;
        let standards = vec![args.project.manifest(&args.folder)];
        let checkout = Checkout {
            folder: &args.folder,
            projects: &[project],
            standards,
        };
        args.reports
            .write(&[checkout.describe(Suite::of_test(&receipt))])?;
    }
    Ok(fixed.exit())
}

/// A file of the project, from where the user is.
pub fn shown(folder: &Path, file: &str) -> String {
    let path = folder.join(file);
    path.strip_prefix(".")
        .unwrap_or(&path)
        .display()
        .to_string()
}

/// How a project is to be mended.
pub struct Job<'a> {
    pub origin: &'a Origin,
    pub trials: &'a TrialFlags,
    pub choice: &'a Choice,
    pub strict: bool,
    pub writes: bool,
}

impl Job<'_> {
    /// What was found, and the bytes that were proved.
    pub fn run(&self, project: &Project) -> Result<(Fixed, Option<Vec<u8>>)> {
        let (mut fixed, proved) = fix::run(project, self.choice, self.strict, &|project| {
            self.open(project)
        })?;
        if let Some((file, bytes)) = proved.as_ref().filter(|_| self.writes) {
            file.replace(bytes)?;
            fixed.written = true;
        }
        let hidden = project.secrets.hide(&fixed.patch);
        if hidden != fixed.patch && !fixed.written {
            progress::notice("a secret is hidden in the diff, so only --write can apply it");
        }
        fixed.patch = hidden;
        Ok((fixed, proved.map(|(_, bytes)| bytes)))
    }

    fn open(&self, project: &Project) -> Result<Runner> {
        Runner::open(
            project.platform,
            self.origin,
            self.trials.for_project(project)?,
        )
    }
}
