//! `mustfail cache`

use super::output::Output;
use crate::basics::{Exit, Result, text};
use crate::release::cache::{Cache, CachedRelease, MEGABYTE};
use crate::report::{BOLD, FAINT, PLAIN, Page};

/// The arguments of `mustfail cache`.
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(subcommand)]
    job: Option<Job>,
}

const AFTER_HELP: &str = "\
MUSTFAIL_CACHE names the folder. After each download it is pruned to MUSTFAIL_CACHE_MB, 4000 by default.

Example:
  mustfail cache prune --keep 1000";

#[derive(clap::Subcommand)]
enum Job {
    /// List the cached releases, the most recently used first (the default)
    List,
    /// Remove releases, those unused for longest first. One that a run is using stays
    Prune {
        /// How many megabytes may stay
        #[arg(long, value_name = "MB", default_value_t = 0)]
        keep: u64,
    },
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let cache = Cache::open()?;
    let place = cache.folder.display();
    let (entries, ending) = match args.job {
        None | Some(Job::List) => (
            cache.entries(),
            format!("in {place}, which may hold {}", size(cache.limit)),
        ),
        Some(Job::Prune { keep }) => (
            cache.prune(keep.saturating_mul(MEGABYTE))?,
            format!("removed from {place}"),
        ),
    };
    output.print(&entries, |page| table(page, &entries, &ending))?;
    Ok(Exit::Done)
}

fn table(page: &mut Page, entries: &[CachedRelease], ending: &str) {
    for CachedRelease {
        platform,
        version,
        bytes,
        used,
        ..
    } in entries
    {
        let (name, used) = (
            format!("{platform}@{version}"),
            format!("  last used {}", used.format("%F")),
        );
        page.line(&[
            (BOLD, &format!("{name:<24}")),
            (PLAIN, &format!("{:>8}", size(*bytes))),
            (FAINT, &used),
        ]);
    }
    let total = size(entries.iter().map(|entry| entry.bytes).sum());
    page.line(&[(
        PLAIN,
        &format!(
            "{} ({total}) {ending}",
            text::count(entries.len(), "release")
        ),
    )]);
}

fn size(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(MEGABYTE))
}
