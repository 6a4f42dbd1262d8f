//! The command line: one file a command.

mod audit;
mod baseline;
mod bisect;
mod cache;
mod checkout;
mod ci;
mod completions;
mod diff;
mod doctor;
mod fix;
mod gate;
mod help;
mod init;
mod list;
mod matrix;
mod notes;
mod options;
mod output;
mod project;
mod record;
mod replay;
mod run;
mod schema;
mod show;
mod sign;
mod sweep;
mod target;
mod test;
mod try_one;
mod verify;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::basics::{Error, Exit};
use crate::trial::{Protocol, mcp};
use crate::{jail, platform};
use output::Output;

/// Checks whether a coding agent's restrictions really hold, by running real releases against a scripted model.
#[derive(Parser)]
#[command(version, after_help = help::EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON value a line, and nothing else, on standard output
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Ask whether the agents can run, read, write or fetch something
    Try(try_one::Args),
    /// Write the first expectations, and a workflow that checks them
    Init(init::Args),
    /// Hold the project to the expectations in its mustfail.toml
    Test(test::Args),
    /// Find the edits under which the tests pass, and prove them
    Fix(fix::Args),
    /// Put your past conversations' calls to a release: what prompts, and what changes?
    Replay(replay::Args),
    /// Measure all that the project's agents can do
    Audit(audit::Args),
    /// Probe releases and write a receipt for each
    Run(run::Args),
    /// Probe a release, and fail if it is worse than a baseline
    Gate(gate::Args),
    /// Find the release where a probe's verdict changes
    Bisect(bisect::Args),
    /// List the probes, and what they cover
    List(list::Args),
    /// Print a receipt, or the evidence for one of its verdicts
    Show(show::Args),
    /// Compare two receipts, and fail on a change for the worse
    Diff(diff::Args),
    /// Run a receipt again, and say whether it reproduces
    Verify(verify::Args),
    /// Bring a folder of receipts up to date, and pin each change
    Record(record::Args),
    /// Sign receipts with an SSH key, or check their signatures
    Sign(sign::Args),
    /// Render receipts as a site, Markdown, JSON and badges
    Matrix(matrix::Args),
    /// Say what this machine can run, and how to mend the rest
    #[command(after_help = "Example:\n  mustfail doctor --json")]
    Doctor,
    /// List or prune the downloaded releases
    Cache(cache::Args),
    /// Print the JSON Schema of a file format
    Schema(schema::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
    #[command(name = jail::SUBCOMMAND, hide = true)]
    Jail,
    #[command(name = mcp::SUBCOMMAND, hide = true)]
    Mcp {
        #[arg(allow_hyphen_values = true)]
        stand_in: Vec<String>,
    },
}

pub fn main() -> Exit {
    let matches = help::by_job(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let output = Output { json: cli.json };
    let outcome = match cli.command {
        Command::Try(args) => try_one::run(&args, output),
        Command::Test(args) => test::run(&args, output),
        Command::Fix(args) => fix::run(&args, output),
        Command::Replay(args) => replay::run(&args, output),
        Command::Init(args) => init::run(&args, output),
        Command::Run(args) => run::run(&args, output),
        Command::List(args) => list::run(&args, output),
        Command::Show(args) => show::run(&args, output),
        Command::Diff(args) => diff::run(&args, output),
        Command::Gate(args) => gate::run(&args, output),
        Command::Verify(args) => verify::run(&args, output),
        Command::Bisect(args) => bisect::run(&args, output),
        Command::Record(args) => record::run(&args, output),
        Command::Sign(args) => sign::run(&args, output),
        Command::Audit(args) => audit::run(&args, output),
        Command::Matrix(args) => matrix::run(&args, output),
        Command::Cache(args) => cache::run(&args, output),
        Command::Schema(args) => schema::run(&args, output),
        Command::Completions(args) => completions::run(&args, &Cli::command()),
        Command::Doctor => doctor::run(output),
        Command::Mcp { stand_in } => mcp::serve(&stand_in)
            .map(|()| Exit::Done)
            .map_err(|cause| Error::unavailable(cause.to_string())),
        Command::Jail => {
            jail::inside::serve(|name| {
                platform::named(name)
                    .ok()
                    .map(|platform| platform as &dyn Protocol)
            });
            Ok(Exit::Done)
        }
    };
    outcome.unwrap_or_else(|error| output::report(&error))
}
