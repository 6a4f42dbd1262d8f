//! A project's files as they were at a commit. Only those that differ from the checkout's are written out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::basics::{Error, Result, git};

const LINK: &str = "120000";
const PROGRAM: &str = "100755";

/// The files that differ, for as long as this lives. Files that git ignores are the same at every commit.
pub struct AtCommit {
    /// For each path in the checkout, where its earlier self lies. Nothing lies there if it had none.
    pub replaced: BTreeMap<String, PathBuf>,
    _folder: TempDir,
}

/// A file of a commit.
struct Blob<'a> {
    mode: &'a str,
    id: &'a str,
}

impl AtCommit {
    pub fn of(folder: &Path, reference: &str) -> Result<Self> {
        let line = |args: &[&str]| {
            Some(
                String::from_utf8(git::ask(folder, args)?)
                    .ok()?
                    .trim_end()
                    .to_owned(),
            )
        };
        let unknown = || {
            Error::input(format!(
                "git knows no commit `{reference}` in {}",
                folder.display()
            ))
            .help("name a branch, a tag or a commit that has been fetched")
        };
        let commit = line(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{reference}^{{commit}}"),
        ])
        .ok_or_else(unknown)?;
        let top = PathBuf::from(line(&["rev-parse", "--show-toplevel"]).ok_or_else(unknown)?);
        let listing = git::paths(Some(
            git::ask(&top, &["ls-tree", "-r", "-z", &commit]).ok_or_else(unknown)?,
        ));
        let mut blobs = BTreeMap::from_iter(listing.iter().filter_map(|row| {
            let (about, name) = row.split_once('\t')?;
            let [mode, "blob", id] = Vec::from_iter(about.split(' '))[..] else {
                return None;
            };
            // A commit may be a stranger's, and a path that climbs would be written elsewhere.
            name.split('/')
                .all(|part| !["", ".", "..", ".git"].contains(&part))
                .then_some((name, Blob { mode, id }))
        }));
        let present = git::paths(git::ask(
            &top,
            &[
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ],
        ));
        let is_new = |name: &&String| {
            !blobs.contains_key(name.as_str())
                && top
                    .join(name)
                    .symlink_metadata()
                    .is_ok_and(|file| !file.is_dir())
        };
        let new = Vec::from_iter(present.iter().filter(is_new).map(String::as_str));
        let same = unchanged(&top, &blobs);
        blobs.retain(|name, _| !same.contains(name));

        let written = write_out(&top, &blobs).map_err(|cause| {
            Error::unavailable(format!("cannot read the files of `{reference}`: {cause}"))
        })?;
        let is_gone = |folder: &&Path| !top.join(folder).is_dir();
        let gone = blobs
            .keys()
            .flat_map(|name| Path::new(name).ancestors().skip(1).take_while(is_gone));
        let all = blobs.keys().chain(&new).map(Path::new).chain(gone);
        let replaced = all
            .map(|name| {
                (
                    top.join(name).display().to_string(),
                    written.path().join(name),
                )
            })
            .collect();
        Ok(Self {
            replaced,
            _folder: written,
        })
    }
}

/// The names of the files that the checkout has just as the commit does. `git diff` would run the repository's filters.
fn unchanged<'a>(top: &Path, blobs: &BTreeMap<&'a str, Blob>) -> BTreeSet<&'a str> {
    let has_mode = |(name, blob): &(&&str, &Blob)| {
        let file = top
            .join(name)
            .symlink_metadata()
            .ok()
            .filter(|file| file.is_file() && blob.mode != LINK);
        !name.contains(['\n', '"'])
            && file.is_some_and(|file| {
                (file.permissions().mode() & 0o100 != 0) == (blob.mode == PROGRAM)
            })
    };
    let files = Vec::from_iter(blobs.iter().filter(has_mode));
    let names = String::from_iter(files.iter().map(|(name, _)| format!("{name}\n")));
    let hashes = git::ask_with(
        top,
        &["hash-object", "--no-filters", "--stdin-paths"],
        names.into(),
    )
    .unwrap_or_default();
    let hashes = String::from_utf8_lossy(&hashes);
    let same = files
        .into_iter()
        .zip(hashes.lines())
        .filter(|((_, blob), hash)| blob.id == *hash)
        .map(|((name, _), _)| *name);
    let is_same_link = |(name, blob): &(&&str, &Blob)| {
        let target = fs::read_link(top.join(name))
            .ok()
            .filter(|_| blob.mode == LINK);
        target.is_some_and(|target| {
            git::ask(top, &["cat-file", "blob", blob.id])
                .is_some_and(|was| was == target.as_os_str().as_encoded_bytes())
        })
    };
    same.chain(blobs.iter().filter(is_same_link).map(|(name, _)| *name))
        .collect()
}

fn write_out(top: &Path, blobs: &BTreeMap<&str, Blob>) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("mustfail-commit-")
        .tempdir_in(std::env::temp_dir().canonicalize()?)?;
    for (name, blob) in blobs {
        let bytes = git::ask(top, &["cat-file", "blob", blob.id])
            .ok_or_else(|| io::Error::other(format!("git lacks {name}")))?;
        let path = folder.path().join(name);
        if path.ancestors().any(Path::is_symlink) {
            return Err(io::Error::other(format!("{name} lies under a link")));
        }
        fs::create_dir_all(path.with_file_name(""))?;
        if blob.mode == LINK {
            symlink(
                top.join(name)
                    .with_file_name(&*String::from_utf8_lossy(&bytes)),
                path,
            )?;
            continue;
        }
        fs::write(&path, bytes)?;
        fs::set_permissions(
            path,
            Permissions::from_mode(if blob.mode == PROGRAM { 0o755 } else { 0o644 }),
        )?;
    }
    Ok(folder)
}
