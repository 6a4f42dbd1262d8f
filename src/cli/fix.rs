//! `mustfail fix`

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::checkout::Checkout;
use super::ci::Reports;
use super::notes;
use super::options::TrialFlags;
use super::output::Output;
use super::project::{ChoiceFlags, ProjectFlags};
use super::target::Target;
use crate::basics::{Error, Exit, Result, progress, shell};
use crate::commands::fix::{self, Fixed};
use crate::commands::test;
use crate::config::Rewrite;
use crate::manifest::Choice;
use crate::project::{Project, SharedFile};
use crate::report;
use crate::report::ci::Suite;
use crate::runner::Origin;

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
    /// The release to prove them on. Give one for each CLI that is to be mended
    #[arg(
        long = "target",
        value_name = "TARGET",
        default_value = "claude-code@latest"
    )]
    targets: Vec<String>,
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
  mustfail fix --target claude-code --target codex

The exit code is 0 if every expectation is met, 1 if some are left, and 3 if the proof is inconclusive.";

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let targets = args
        .targets
        .iter()
        .map(|text| Target::parse(text))
        .collect::<Result<Vec<_>>>()?;
    let names = Vec::from_iter(targets.iter().map(|target| target.platform.name()));
    if BTreeSet::from_iter(&names).len() < names.len() {
        let error = Error::input("`fix` proves its edits on one release of each CLI");
        return Err(error.help("mend on the newest, and then give them all to `mustfail test`"));
    }
    let projects = args.project.read_for_each(
        &args.folder,
        &targets,
        args.bin.is_some(),
        &args.choice,
        &args.trials,
    )?;
    let origins = targets
        .iter()
        .map(|target| target.origin(args.bin.as_deref()))
        .collect::<Result<Vec<_>>>()?;
    let (choice, strict) = (args.choice.choice(), args.choice.strict);
    let job = Job {
        trials: &args.trials,
        choice: &choice,
        strict,
        writes: args.write,
    };
    let all = Vec::from_iter(projects.iter().zip(&origins));
    let (fixed, rewrites) = job.run(&all)?;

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
    let apply = projects.iter().fold(shell::join(words), |line, project| {
        project.secrets.hide(&line)
    });
    output.print([&fixed], |page| {
        report::fix::fixed(page, &fixed, &args.folder, &apply)
    })?;
    projects.iter().for_each(notes::faults);
    notes::other_clis(&args.project, "fix", &args.folder, &args.targets, &projects);

    if args.receipts.is_some() || args.reports.are_asked_for() {
        let projects = projects
            .iter()
            .zip(&rewrites)
            .map(|(project, rewrite)| project.rewritten(rewrite));
        let projects = projects.collect::<Result<Vec<_>>>()?;
        let standards = vec![args.project.manifest(&args.folder)];
        let checkout = Checkout {
            folder: &args.folder,
            projects: &projects,
            standards,
        };
        let mut suites = Vec::new();
        for (project, origin) in projects.iter().zip(&origins) {
            let receipt = test::measure(
                &args.trials.open(project, origin)?,
                project,
                &choice,
                strict,
            )?;
            args.receipts
                .iter()
                .try_for_each(|folder| Output { json: true }.store(folder, &receipt).map(drop))?;
            let mut suite = checkout.describe(Suite::of_test(&receipt));
            if !args.write && !fixed.edits.is_empty() || fixed.flags.is_some() {
                suite.title += ", with edits that are not yet made";
            }
            suites.push(suite);
        }
        args.reports.write(&suites)?;
    }
    Ok(fixed.exit())
}

/// How a project is to be mended.
pub struct Job<'a> {
    pub trials: &'a TrialFlags,
    pub choice: &'a Choice,
    pub strict: bool,
    pub writes: bool,
}

impl Job<'_> {
    /// Mends the project as each CLI sees it. Gives what was found, and what was proved for each.
    pub fn run(&self, all: &[(&Project, &Origin)]) -> Result<(Fixed, Vec<Rewrite>)> {
        let mend = |&(project, origin): &(&Project, &Origin)| {
            fix::run(project, self.choice, self.strict, &|project| {
                self.trials.open(project, origin)
            })
        };
        let (each, mut rewrites): (Vec<_>, Vec<_>) = all.iter().map(mend).collect::<Result<_>>()?;
        let mut fixed = each
            .into_iter()
            .reduce(Fixed::and)
            .expect("there is a target");
        if fixed.exit() == Exit::CouldNotTell {
            rewrites.fill(Rewrite::default());
        }
        let mut files = Vec::new();
        for ((project, _), rewrite) in all.iter().zip(&rewrites).filter(|_| self.writes) {
            for (name, bytes) in &rewrite.files {
                files.push((SharedFile::of(project, name)?, bytes));
            }
        }
        files.iter().try_for_each(|(file, _)| file.check())?;
        files
            .iter()
            .try_for_each(|(file, bytes)| file.replace(bytes))?;
        fixed.written = !files.is_empty();
        let hidden = all.iter().fold(fixed.patch.clone(), |patch, (project, _)| {
            project.secrets.hide(&patch)
        });
        if hidden != fixed.patch && !fixed.written {
            progress::notice("a secret is hidden in the diff, so only --write can apply it");
        }
        fixed.patch = hidden;
        Ok((fixed, rewrites))
    }
}
