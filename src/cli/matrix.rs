//! `mustfail matrix`

use std::path::PathBuf;

use chrono::{NaiveDate, Utc};
use serde::Serialize;

use super::options::Probes;
use super::output::{self, Output};
use crate::basics::{Error, Exit, Result, progress, text};
use crate::manifest::Manifest;
use crate::matrix::{self, Freshness, Matrix, ReceiptFolder, Repository, SiteFolder, Templates};
use crate::report::{BAD, BOLD, PLAIN};

/// The arguments of `mustfail matrix`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of receipts
    #[arg(long, value_name = "DIR", default_value = "receipts")]
    receipts: PathBuf,
    /// Where the site goes
    #[arg(long, value_name = "DIR", default_value = "site")]
    out: PathBuf,
    /// A manifest with [skills.NAME] tables, for a table of skills
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Templates that replace the built-in ones of the same name
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
    /// The address of mustfail's source, for the site's install step and its links to the probes
    #[arg(long, value_name = "URL")]
    repository: Option<Repository>,
    /// The day from which a receipt's age is counted [default: today; with --check, that of the output]
    #[arg(long, value_name = "YYYY-MM-DD")]
    as_of: Option<NaiveDate>,
    /// The age past which a receipt is marked stale
    #[arg(long, value_name = "DAYS", default_value_t = 90)]
    stale_after: u16,
    /// Write nothing, and fail if the output is out of date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    probes: Probes,
}

const EXAMPLES: &str = "\
Examples:
  mustfail matrix --receipts receipts --out site  then open site/index.html
  mustfail matrix --manifest mustfail.toml        with a table of skills
  mustfail matrix --check                         is the committed site current?";

#[derive(Serialize)]
struct Summary {
    receipts: usize,
    files: usize,
    /// The files that were out of date. Without `--check`, they have been put right.
    changed: Vec<String>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let manifest = args.manifest.as_deref().map(Manifest::read).transpose()?;
    if manifest
        .as_ref()
        .is_some_and(|manifest| manifest.skills.is_empty())
    {
        progress::notice("the manifest has no [skills.NAME] table, so there is no table of skills");
    }
    let (probes, templates) = (
        args.probes.load(&[])?,
        Templates::load(args.templates.as_deref())?,
    );
    let receipts = ReceiptFolder::read(&args.receipts, &args.out)?;
    receipts
        .notices
        .iter()
        .for_each(|notice| progress::notice(notice));
    let exit = receipts
        .unreadable
        .iter()
        .map(|(_, error)| output::report(error))
        .max()
        .unwrap_or_default();

    if receipts.stored.is_empty() {
        return Err(Error::input(format!(
            "{} has no receipt of a run, so there is nothing to show",
            args.receipts.display()
        ))
        .help("`mustfail run` or `mustfail record` writes one; --receipts names another folder"));
    }

    let folder = SiteFolder::open(&args.out, args.check);
    let as_of = args
        .as_of
        .or_else(|| folder.as_of().filter(|_| args.check))
        .unwrap_or_else(|| Utc::now().date_naive());
    let freshness = Freshness {
        as_of,
        stale_after_days: args.stale_after,
    };
    let table = Matrix::new(&receipts, &probes, manifest.as_ref(), freshness);
    matrix::render(
        &table,
        &receipts,
        &templates,
        &folder,
        args.repository.as_ref(),
    )?;
    let update = folder.finish()?;
    let summary = Summary {
        receipts: receipts.stored.len(),
        files: update.files,
        changed: update.changed,
    };

    let (is_behind, shown) = (
        args.check && !summary.changed.is_empty(),
        args.out.display(),
    );
    let receipts = text::count(summary.receipts, "receipt");
    output.print([&summary], |page| match (args.check, is_behind) {
        (true, true) => {
            page.line(&[(
                BAD,
                &format!("{shown} is out of date; run this again without --check"),
            )]);
            page.hang(
                &[(PLAIN, "  ")],
                &text::clip(&summary.changed.join(", "), 400),
            );
        }
        (true, false) => page.line(&[(BOLD, &format!("{shown} is up to date with {receipts}"))]),
        (false, _) => {
            page.line(&[(BOLD, &format!("{receipts} rendered, as of {as_of}"))]);
            page.verbatim(
                0,
                "Open:",
                &args.out.join("index.html").display().to_string(),
            );
        }
    })?;
    Ok(exit.max(if is_behind { Exit::Failed } else { Exit::Done }))
}
