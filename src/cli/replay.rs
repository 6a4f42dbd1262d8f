//! `mustfail replay`

use std::path::PathBuf;

use super::notes;
use super::options::TrialFlags;
use super::output::{self, Output};
use super::project::ProjectFlags;
use super::target::Target;
use crate::basics::{Error, Exit, Result, progress};
use crate::commands::replay::{self, Replayed, Side};
use crate::project::history::History;
use crate::project::{AtCommit, Project, Purpose};
use crate::report;

/// The arguments of `mustfail replay`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project: the folder that its CLI is started in
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// A conversation, or a folder of them [default: your own, in this project]
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    /// The release to put the calls to. Give two to compare them
    #[arg(
        long = "target",
        value_name = "TARGET",
        default_value = "claude-code@latest"
    )]
    targets: Vec<String>,
    /// Compare the configuration at this commit with today's
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Print [[expect]] tables for the most frequent prompts, to give to `fix`
    #[arg(long)]
    suggest: bool,
    /// How many distinct calls to replay, the most frequent first
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Use this installed CLI instead of downloading a release
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail replay                                  what would prompt, or be refused?
  mustfail replay --suggest >> mustfail.toml       keep the tables that you want, then run `mustfail fix`
  mustfail replay --against origin/main            does this branch change what happens to our work?
  mustfail replay --target claude-code@2.1.350 --target claude-code@latest

Nothing is really done, and only the calls' inputs are read. The exit code is 1 if a call is wider on the
second side, and 3 if one is inconclusive.";

/// What `--suggest` prints under `--json`.
#[derive(serde::Serialize)]
struct Suggested<'a> {
    #[serde(flatten)]
    replayed: &'a Replayed,
    suggested: &'a str,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let targets = args
        .targets
        .iter()
        .map(|text| Target::parse(text))
        .collect::<Result<Vec<_>>>()?;
    let formats = targets.iter().map(|Target { platform, .. }| {
        let format = platform
            .project_support()
            .and_then(|support| support.conversations());
        format.ok_or_else(|| {
            Error::input(format!(
                "`replay` is not supported for {}",
                platform.title()
            ))
            .help("it reads Claude Code's conversations only")
        })
    });
    let format = formats.collect::<Result<Vec<_>>>()?[0];
    if targets.len() + usize::from(args.against.is_some()) > 2
        || targets.len() > 1 && args.bin.is_some()
    {
        let error = Error::input("`replay` compares two things at most, and --bin is one release");
        return Err(error.help("give two targets, or one target and --against"));
    }
    let earlier = args
        .against
        .as_ref()
        .map(|reference| AtCommit::of(&args.folder, reference))
        .transpose()?;
    let history = History::read(format, &args.folder, args.from.as_deref())?;

    let (limit, platform) = (args.limit as usize, targets[0].platform);
    let questions = history
        .calls
        .iter()
        .take(limit)
        .map(|(call, _)| call.question.clone());
    let today = args.project.read(
        &args.folder,
        platform,
        Purpose::Replay(questions.collect()),
        &args.trials,
    )?;
    let at_commit = |earlier: &AtCommit| {
        let mut options = today.options.clone();
        options.sources.replaced = earlier.replaced.clone();
        let project = Project::read(platform, options)?;
        project.check_programs().map(|()| project)
    };
    let before = earlier.as_ref().map(at_commit).transpose()?;
    let side = |project, target: &Target, which: &str| {
        let runner = args
            .trials
            .open(project, &target.origin(args.bin.as_deref())?)?;
        Ok(Side {
            name: format!("{} {}{which}", platform.name(), runner.version),
            project,
            runner,
        })
    };
    let sides = match before.as_ref().zip(args.against.as_ref()) {
        Some((before, reference)) => vec![
            side(before, &targets[0], &format!(" at {reference}"))?,
            side(&today, &targets[0], " today")?,
        ],
        None => targets
            .iter()
            .map(|target| side(&today, target, ""))
            .collect::<Result<_>>()?,
    };
    let replayed = replay::run(&history, limit, format, &sides)?;

    let suggested = report::replay::suggestions(&replayed);
    match (args.suggest, output.json) {
        (false, _) => output.print([&replayed], |page| {
            report::replay::replayed(page, &replayed)
        })?,
        (true, true) => output.print(
            [Suggested {
                replayed: &replayed,
                suggested: &suggested,
            }],
            |_| (),
        )?,
        (true, false) => {
            output::write(std::io::stdout(), suggested.as_bytes())?;
            report::replay::left_out(&replayed)
                .iter()
                .for_each(|left| progress::notice(&format!("left out: {left}")));
            progress::tell(match suggested.is_empty() {
                true => "No prompt was found that a grant could spare.",
                false => "Put the tables that you want in mustfail.toml, and run `mustfail fix`.",
            });
        }
    }
    notes::faults(&today);
    Ok(replayed.exit())
}
