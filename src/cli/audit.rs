//! `mustfail audit`

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::ci::Reports;
use super::options::{self, TrialFlags};
use super::output::Output;
use super::project::ProjectFlags;
use super::target::Target;
use super::{baseline, diff};
use crate::basics::{Error, Exit, Result, Secrets, git, progress, shell};
use crate::commands::audit;
use crate::gate::diff::Diff;
use crate::project::{FromBaseline, Project, Purpose};
use crate::receipt::{Kind, Receipt, store};
use crate::report::ci::Suite;
use crate::{manifest, report};

/// The arguments of `mustfail audit`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project: the folder that its CLI is started in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The release to audit on. It also chooses whose configuration is read: claude-code, codex, gemini-cli, opencode or copilot
    #[arg(long, default_value = "claude-code@latest")]
    target: String,
    /// Draft a manifest from what is measured, in a new file [default: mustfail.toml in DIR]
    #[arg(long, value_name = "FILE")]
    write_manifest: Option<Option<PathBuf>>,
    /// Make warnings errors
    #[arg(long)]
    strict: bool,
    /// An earlier audit. Findings then pass, and any change that is not harmless fails
    #[arg(long, value_name = "RECEIPT")]
    baseline: Option<PathBuf>,
    /// Make the new receipt the baseline, creating the file if need be
    #[arg(long, requires = "baseline")]
    accept: bool,
    /// Accept what is inconclusive too, by name. It passes for as long as it stays as it is
    #[arg(long, requires = "accept")]
    allow_doubts: bool,
    #[command(flatten)]
    length: report::Length,
    #[command(flatten)]
    paths: options::RunPaths,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    trials: TrialFlags,
}

const EXAMPLES: &str = "\
Examples:
  mustfail audit .                                     what can this project's agents do?
  mustfail audit . --write-manifest                    write that down, to edit and then enforce
  mustfail audit . --baseline audit.json               did a right widen?
  mustfail audit . --unattended -- --tools Read,Edit   what can this cron line do?";

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    args.reports.check()?;
    let target = Target::parse(&args.target)?;
    let read = |path| baseline::read(path, Kind::Audit, args.accept);
    let old = args.baseline.as_deref().map(read).transpose()?.flatten();
    let earlier = old.as_ref().map(|old| FromBaseline::of(old, args.accept));
    let project = args.project.read_against(
        earlier.unwrap_or_default(),
        &args.folder,
        target.platform,
        Purpose::Audit,
        &args.trials,
    )?;
    let old = old.map(|old| without_secrets(old, &project));
    let usual = || args.folder.join(manifest::NAME);
    let draft = args.write_manifest.clone();
    let draft = draft.map(|file| file.unwrap_or_else(usual));
    draft.as_deref().map_or(Ok(()), check_new)?;
    let options::RunPaths { bin, receipts } = &args.paths;
    store::check_writable(&receipts.join(target.platform.name()))?;

    let runner = args
        .trials
        .open(&project, &target.origin(bin.as_deref())?)?;
    let outputs = args.baseline.iter().chain([receipts]);
    let outputs = Vec::from_iter(outputs.filter_map(|path| path.canonicalize().ok()));
    let new = audit::measure(&runner, &project, args.strict, &outputs)?;
    let path = output.store(receipts, &new)?;
    let changes = old.as_ref().map(|old| (old, Diff::between(old, &new)));
    changes
        .iter()
        .for_each(|(old, diff)| diff::note_differences(old, &new, diff));
    let folder = args.folder.display().to_string();
    let command = |name: &str| {
        let line = shell::join(["mustfail", "audit", &folder, "--target", name]);
        format!("`{line}`")
    };
    let others = Vec::from_iter(project.others.iter().map(|other| other.note(command)));
    if output.json {
        others.iter().for_each(|note| progress::notice(note));
    }
    output.print([&new], |page| {
        report::audit::summary(page, &new, &path, args.length);
        others
            .iter()
            .for_each(|note| page.verbatim(0, "Also:", note));
        if let Some((old, diff)) = &changes {
            page.blank();
            report::diff::changes(page, old, &new, diff);
            if diff.exit() != Exit::Done && !args.accept {
                let how = "if all of this is meant, run it again with --accept";
                page.verbatim(0, "Accept:", how);
            }
        }
    })?;
    // A script gets the receipt, and its log still says why the gate failed.
    if let Some((old, diff)) = changes.as_ref().filter(|_| output.json) {
        super::output::tell(|page| report::diff::changes(page, old, &new, diff));
    }
    let suite = changes.as_ref().map_or_else(
        || Suite::of_audit(&new),
        |(old, diff)| Suite::of_diff(old, &new, diff),
    );
    let snapshot = &project.snapshot;
    let file = snapshot.inventory.first().map(|entry| entry.file.clone());
    let settings = snapshot.settings.first().map(|first| first.file.clone());
    let manifest = args.project.manifest(&args.folder);
    let standards = args.baseline.iter().cloned().chain([manifest]);
    let checkout = Checkout {
        folder: &args.folder,
        projects: std::slice::from_ref(&project),
        standards: standards.collect(),
    };
    args.reports.write(&[checkout.describe(Suite {
        file: settings.or(file),
        ..suite
    })])?;

    if let Some(path) = &draft {
        let manifest = project.manifest.as_ref();
        let scratch = manifest.and_then(|manifest| manifest.scratch.as_deref());
        write_new(path, &audit::draft::manifest(&new, scratch))?;
    }
    if let Some(path) = args.baseline.as_ref().filter(|_| args.accept) {
        crate::gate::baseline::replace(path, old.as_ref(), &new, args.allow_doubts)?;
        note_ignored(&project);
        let shown = path.display();
        progress::tell(&format!("{shown} is now this audit's receipt; commit it"));
        return Ok(Exit::Done);
    }
    Ok(changes.map_or_else(|| audit::exit(&new), |(_, diff)| diff.exit()))
}

/// The baseline with its secrets hidden. An early one has its rules as they were written.
fn without_secrets(old: Receipt, project: &Project) -> Receipt {
    let probes = old.results.iter().map(|result| &*result.probe);
    let own = Secrets::found_in(&Vec::from_iter(probes.chain([&*old.command])));
    let edited = old.edited;
    Receipt {
        edited,
        ..own.hide_in(project.secrets.hide_in(old))
    }
}

fn note_ignored(project: &Project) {
    let Some(root) = &project.paths.moved.repository else {
        return;
    };
    let files = project.snapshot.inventory.iter().map(|entry| &entry.file);
    let files = files.filter(|file| {
        project.has_file(file) && Path::new(&project.paths.resolved(file)).starts_with(root)
    });
    let files = BTreeSet::from_iter(files);
    let input = String::from_iter(files.iter().map(|file| format!("{file}\0")));
    let folder = PathBuf::from(project.paths.project());
    let ignored = git::ask_with(&folder, &["check-ignore", "-z", "--stdin"], input.into());
    for file in git::paths(ignored) {
        progress::notice(&format!(
            "git ignores {file}, so CI will lack it and see a change; accept without it"
        ));
    }
}

fn check_new(path: &Path) -> Result<()> {
    let fault = match tempfile::tempfile_in(Path::new(".").join(path).with_file_name("")) {
        _ if path.symlink_metadata().is_ok() => "is there already".into(),
        Err(cause) => format!("cannot be written: {}", cause.kind()),
        Ok(_) => return Ok(()),
    };
    Err(Error::input(format!("{} {fault}", path.display()))
        .help("give --write-manifest a new file in a folder that exists"))
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| Error::input(format!("cannot write {}: {cause}", path.display())))?;
    progress::tell(&format!(
        "wrote {}; remove each right that is not meant",
        path.display()
    ));
    Ok(())
}
