//! `mustfail completions`

use clap_complete::Shell;

use super::output;
use crate::basics::{Exit, Result};

/// The arguments of `mustfail completions`.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mustfail completions bash > ~/.local/share/bash-completion/completions/mustfail"
)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, whole: &clap::Command) -> Result<Exit> {
    // The generator would offer the hidden commands too.
    let shown = whole
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .cloned();
    let mut command = clap::Command::new("mustfail")
        .args(whole.get_arguments())
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "mustfail", &mut script);
    output::write(std::io::stdout(), &script).map(|()| Exit::Done)
}
