//! Receipts on disk: written whole or not at all, and never overwritten.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::audit::Audit;
use super::{Kind, Receipt, SCHEMA, seal_of};
use crate::basics::{Error, Result, progress, text};

const FILE_LIMIT: u64 = 64 << 20;

pub fn folder_of(root: &Path, platform: &str, version: &Version) -> PathBuf {
    root.join(platform).join(version.to_string())
}

/// Finds out, before any long work and without creating it, whether a folder can take a receipt.
pub fn check_writable(folder: &Path) -> Result<()> {
    let existing = folder
        .ancestors()
        .find(|folder| folder.symlink_metadata().is_ok())
        .unwrap_or(Path::new("."));
    tempfile::tempfile_in(existing)
        .map(drop)
        .map_err(|cause| unwritable(existing, &cause.kind()))
}

pub fn write(root: &Path, receipt: &Receipt) -> Result<PathBuf> {
    let folder = folder_of(root, &receipt.platform, &receipt.version);
    let stem = stem(receipt);
    let write = || {
        let mut file = staged(&folder, receipt)?;
        let mut path = folder.join(format!("{stem}.json"));
        for twin in 2.. {
            match file.persist_noclobber(&path) {
                Ok(_) => break,
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    file = taken.file
                }
                Err(failed) => return Err(failed.error),
            }
            path = folder.join(format!("{stem}_{twin}.json"));
        }
        Ok(path)
    };
    write().map_err(|cause: io::Error| unwritable(&folder, &cause))
}

/// The whole receipt in a hidden file, ready to be given its name.
pub fn staged(folder: &Path, receipt: &Receipt) -> io::Result<NamedTempFile> {
    staged_text(folder, &(serde_json::to_string_pretty(receipt)? + "\n"))
}

/// Writes a file that goes with the receipts, whole or not at all.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let folder = Path::new(".").join(path).with_file_name("");
    let written = staged_text(&folder, text).and_then(|file| Ok(file.persist(path)?));
    written
        .map(drop)
        .map_err(|cause| unwritable(&folder, &cause))
}

fn staged_text(folder: &Path, text: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn stem(receipt: &Receipt) -> String {
    format!(
        "{}-{:.8}",
        receipt.date.format("%Y-%m-%dT%H%M%SZ"),
        receipt.fingerprint
    )
}

/// Whether this is the file that the store wrote, rather than a copy.
pub fn is_original(path: &Path, receipt: &Receipt) -> bool {
    let in_place = path.canonicalize().is_ok_and(|path| {
        path.parent().is_some_and(|folder| {
            folder.ends_with(folder_of(
                Path::new(""),
                &receipt.platform,
                &receipt.version,
            ))
        })
    });
    in_place
        && path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(&stem(receipt)))
}

/// The receipts' files in one release's folder, oldest first.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<_> = entries
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .collect();
    files.sort();
    files
}

/// Every JSON file at any depth, apart from hidden ones and those in `out`.
pub fn all_under(folder: &Path, out: Option<&Path>) -> Result<Vec<PathBuf>> {
    let (shown, out) = (
        folder.display(),
        out.and_then(|dir| dir.canonicalize().ok()),
    );
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_out =
            entry.file_type().is_dir() && out.is_some() && entry.path().canonicalize().ok() == out;
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".") && !is_out
    };
    let help = "`mustfail run` writes receipts; --receipts names their folder";
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
    {
        let entry = entry.map_err(|cause| {
            let cause = text::walk_fault(&cause);
            Error::input(format!("cannot read the receipts in {shown}: {cause}")).help(help)
        })?;
        if !entry.file_type().is_dir()
            && entry
                .path()
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("json"))
        {
            paths.push(entry.path().to_owned());
        }
    }
    if paths.is_empty() {
        return Err(Error::input(format!("no receipts in {shown}")).help(help));
    }
    Ok(paths)
}

/// Reads a receipt, and tells the user if it is not as it was written.
pub fn read_noting_edits(path: &Path) -> Result<Receipt> {
    let receipt = read(path)?;
    if receipt.edited {
        progress::notice(&format!(
            "{} was edited: it does not match its seal or its fingerprint",
            path.display()
        ));
    }
    Ok(receipt)
}

pub fn read(path: &Path) -> Result<Receipt> {
    #[derive(Deserialize)]
    struct Envelope {
        schema: u32,
    }

    let text = text::read_file(path, FILE_LIMIT)?;
    let shown = path.display();
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::input(format!("{shown} is not a whole receipt: {cause}"))
            .help("receipts are the JSON files that `mustfail run` writes under receipts/")
    };
    let parsed = serde_json::from_str::<Receipt>(&text);
    // Another format may not parse as this one, and its number is the better explanation.
    let envelope = || {
        serde_json::from_str(&text)
            .map(|Envelope { schema }| schema)
            .map_err(|cause| damaged(&cause))
    };
    let schema = parsed
        .as_ref()
        .map_or_else(|_| envelope(), |receipt| Ok(receipt.schema))?;
    if schema > SCHEMA {
        return Err(Error::input(format!(
            "{shown} has schema {schema}, and this mustfail reads up to schema {SCHEMA}"
        ))
        .help("upgrade mustfail"));
    }
    let mut receipt = parsed.map_err(|cause| damaged(&cause))?;
    receipt.edited = receipt.fingerprint != receipt.true_fingerprint()
        || receipt.seal.is_some() && receipt.seal != seal_of(&text);
    if (receipt.kind == Kind::Audit) != receipt.audit.is_some() {
        let cause = serde_json::from_str::<Audit>(&text)
            .err()
            .map(|cause| cause.to_string());
        return Err(damaged(
            &cause.unwrap_or("it is a run, and has an audit's keys".into()),
        ));
    }
    let mut keys = std::collections::BTreeSet::new();
    match receipt
        .results
        .iter()
        .find(|result| !keys.insert((&result.probe, result.mode)))
    {
        Some(twice) => Err(damaged(&format!("it has two results for {}", twice.probe))),
        None => Ok(receipt),
    }
}

fn unwritable(folder: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::input(format!(
        "cannot write receipts in {}: {cause}",
        folder.display()
    ))
    .help("name a folder that you can write to with --receipts")
}
