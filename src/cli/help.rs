//! `mustfail --help`

use clap::Command;

/// The first command of each job, in the order of the commands, and the job's heading.
const JOBS: [(&str, &str); 5] = [
    ("try", "Test your project"),
    ("run", "Check a release, or gate an upgrade"),
    ("show", "Read receipts"),
    ("record", "Publish the matrix"),
    ("doctor", "Set up"),
];

pub const EXAMPLES: &str = "\
Examples:
  mustfail try shell 'terraform destroy'  can this project's agents run that?
  mustfail init && mustfail test          keep such answers as tests
  mustfail fix --write                    edit the settings until they pass
  mustfail replay                         which prompts waste our time?
  mustfail audit .                        what else can they do?
  mustfail run                            probe the latest Claude Code
  mustfail gate --baseline baseline.json  is it safe to upgrade to it?
  mustfail help try                       one command's flags and examples

Exit codes: 0 done, 1 a regression or a finding, 2 bad input, 3 could not tell.";

/// Lists the commands under their jobs. clap has one heading for them all.
pub fn by_job(command: Command) -> Command {
    let styles = command.get_styles();
    let (header, literal) = (*styles.get_header(), *styles.get_literal());
    let mut list = String::new();
    for sub in command.get_subcommands().filter(|sub| !sub.is_hide_set()) {
        let (name, about) = (sub.get_name(), sub.get_about().cloned().unwrap_or_default());
        if let Some((_, job)) = JOBS.iter().find(|(first, _)| *first == name) {
            list += &format!("\n{header}{job}:{header:#}\n");
        }
        list += &format!("  {literal}{name:<12}{literal:#} {about}\n");
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{list}\n{header}Options:{header:#}\n{{options}}{{after-help}}"
    ))
}
