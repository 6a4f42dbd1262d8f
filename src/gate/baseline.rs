//! A baseline is a copy of a receipt that a project commits. Unlike the original, it may be replaced.

use std::path::Path;

use crate::basics::{Error, Result};
use crate::probe::Verdict;
use crate::receipt::{Kind, Receipt, store};

/// Checks that the baseline may be replaced. Call before any long work.
pub fn check_replaceable(path: &Path) -> Result<()> {
    if store::read(path).is_ok_and(|receipt| store::is_original(path, &receipt)) {
        return Err(Error::input(format!(
            "{} is a stored receipt, and those are never overwritten",
            path.display()
        ))
        .help("copy it to a name of its own, such as baseline.json, and name that"));
    }
    store::check_writable(folder_of(path))
        .map_err(|_| unwritable(path, &"its folder is not writable"))
}

/// Replaces the baseline. Without `allow_doubts`, that is refused if a result is newly in doubt, or held and was not run.
pub fn replace(
    path: &Path,
    old: Option<&Receipt>,
    new: &Receipt,
    allow_doubts: bool,
) -> Result<()> {
    let known = old.map(Receipt::doubts).unwrap_or_default();
    let doubts = new
        .doubts()
        .into_iter()
        .filter(|doubt| !known.contains(doubt));
    let held = old
        .into_iter()
        .filter(|receipt| receipt.kind == Kind::Run)
        .flat_map(|receipt| receipt.with_verdict(Verdict::Held));
    let dropped = held.filter(|result| new.result(&result.probe, result.mode).is_none());
    let dropped = dropped.map(|result| format!("{} held and was not run", result.label()));
    let faults = Vec::from_iter(
        doubts
            .map(|name| format!("{name} is inconclusive"))
            .chain(dropped),
    );
    if let Some(first) = faults.first().filter(|_| !allow_doubts) {
        let more = Some(faults.len() - 1)
            .filter(|&n| n > 0)
            .map(|n| format!(", and {n} more"));
        return Err(Error::unavailable(format!(
            "{} was not written: {first}{}",
            path.display(),
            more.unwrap_or_default()
        ))
        .help("mend the cause and run it again; to accept it as it is, add --allow-doubts, or copy the receipt there"));
    }
    let written = store::staged(folder_of(path), new).and_then(|file| Ok(file.persist(path)?));
    written.map(drop).map_err(|cause| unwritable(path, &cause))
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::input(format!("cannot write {}: {cause}", path.display()))
        .help("name a file that you can write")
}
