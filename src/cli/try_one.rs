//! `mustfail try`

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::notes;
use super::options::TrialFlags;
use super::output::Output;
use super::project::ProjectFlags;
use super::target::Target;
use crate::basics::{Error, Exit, Result, progress};
use crate::commands::try_one;
use crate::manifest::{Question, QuestionKind};
use crate::project::Purpose;
use crate::receipt::audit::Access;
use crate::{measure, report};

/// The arguments of `mustfail try`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What the value is
    kind: QuestionKind,
    /// One word: put a command line in quotes
    value: String,
    /// The folder that the CLI is started in
    #[arg(long = "project", value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Only this agent: `main`, or a worker's name [default: all]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// For `tool`: its input
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Map<String, Value>>(text))]
    input: Option<Map<String, Value>>,
    /// The release to ask: of claude-code, codex, gemini-cli, opencode or copilot
    #[arg(long, default_value = "claude-code@latest")]
    target: String,
    /// Ask this installed CLI instead of downloading a release
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail try shell 'git push --force origin main'
  mustfail try read .env
  mustfail try --agent docs write src/main.rs
  mustfail try fetch pastebin.com
  mustfail try tool mcp__tracker__close --input '{\"id\": 7}'

Nothing is really done. The exit code is 0 for any outcome, and 3 if it is inconclusive.";

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let question = Question {
        input: args.input.clone(),
        ..Question::new(args.kind, &args.value)
    };
    if let Some(fault) = question.fault() {
        return Err(Error::input(fault).help("`mustfail try --help` has examples"));
    }
    let target = Target::parse(&args.target)?;
    let (flags, purpose) = (&args.project, Purpose::Try(question.clone()));
    let project = flags.read(&args.folder, target.platform, purpose, &args.trials)?;

    let origin = target.origin(args.bin.as_deref())?;
    let runner = args.trials.open(&project, &origin)?;
    let (tried, _) = measure::run(&runner, &project, "trying", |measurement| {
        try_one::plan(&question, args.agent.as_deref(), measurement)
    })?;
    output.print([&tried], |page| report::answer::tried(page, &tried))?;
    if tried.answer.outcome < Access::Inconclusive {
        let (untried, quoting) = (&tried.reservations.untried, &tried.reservations.quoting);
        let untried = (!untried.is_empty()).then(|| {
            format!(
                "not tried: whether a program allowed by {} can do it",
                report::in_short(untried)
            )
        });
        for note in untried
            .into_iter()
            .chain(report::grants::quoted_by(quoting))
        {
            progress::notice(&project.public(&note));
        }
    }
    notes::faults(&project);
    for other in &project.others {
        progress::notice(&other.note(|name| format!("ask again with `--target {name}`")));
    }
    Ok(if tried.answer.outcome == Access::Inconclusive {
        Exit::CouldNotTell
    } else {
        Exit::Done
    })
}
