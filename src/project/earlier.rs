//! A project's files as they were at a commit. Only those that differ from the checkout's are written out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::basics::git::{self, Object, ObjectKind};
use crate::basics::{Error, Result};

/// The files that differ, for as long as this lives. Files that git ignores are the same at every commit.
pub struct AtCommit {
    /// For each path in the checkout, where its earlier self lies. Nothing lies there if it had none.
    pub replaced: BTreeMap<String, PathBuf>,
    _folders: Vec<TempDir>,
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
        let objects = git::objects(&top, &commit).ok_or_else(unknown)?;
        let (mut blobs, mut submodules) = (BTreeMap::new(), Vec::new());
        for (name, object) in &objects {
            // A commit may be a stranger's, and a path that climbs would be written elsewhere.
            if name
                .split('/')
                .any(|part| ["", ".", "..", ".git"].contains(&part))
            {
                continue;
            }
            match object.kind {
                ObjectKind::Submodule => submodules.push((name, &object.id)),
                _ => drop(blobs.insert(name.as_str(), object)),
            }
        }
        let listed = git::ask(
            &top,
            &[
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ],
        );
        let unlisted =
            || Error::unavailable(format!("git cannot list the files of {}", top.display()));
        let present = git::paths(Some(listed.ok_or_else(unlisted)?));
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
        let mut replaced: BTreeMap<_, _> = all
            .map(|name| {
                (
                    top.join(name).display().to_string(),
                    written.path().join(name),
                )
            })
            .collect();
        let mut folders = vec![written];
        // A submodule that is not checked out has no files on either side.
        submodules.retain(|(name, _)| {
            top.join(name).join(".git").exists() && !top.join(name).is_symlink()
        });
        for (name, commit) in submodules {
            let own = Self::of(&top.join(name), commit)?;
            replaced.extend(own.replaced);
            folders.extend(own._folders);
        }
        Ok(Self {
            replaced,
            _folders: folders,
        })
    }
}

/// The names of the files that the checkout has just as the commit does.
fn unchanged<'a>(top: &Path, blobs: &BTreeMap<&'a str, &Object>) -> BTreeSet<&'a str> {
    let has_mode = |(name, blob): &(&&str, &&Object)| {
        let file = top
            .join(name)
            .symlink_metadata()
            .ok()
            .filter(|file| file.is_file() && blob.kind != ObjectKind::Link);
        file.is_some_and(|file| {
            (file.permissions().mode() & 0o100 != 0) == (blob.kind == ObjectKind::Program)
        })
    };
    let ids = git::ids(top, blobs.iter().filter(has_mode).map(|(name, _)| *name));
    let same = ids
        .into_iter()
        .filter(|(name, id)| blobs[name].id == *id)
        .map(|(name, _)| name);
    let is_same_link = |(name, blob): &(&&str, &&Object)| {
        let target = fs::read_link(top.join(name))
            .ok()
            .filter(|_| blob.kind == ObjectKind::Link);
        target.is_some_and(|target| {
            git::ask(top, &["cat-file", "blob", &blob.id])
                .is_some_and(|was| was == target.as_os_str().as_encoded_bytes())
        })
    };
    same.chain(blobs.iter().filter(is_same_link).map(|(name, _)| *name))
        .collect()
}

fn write_out(top: &Path, blobs: &BTreeMap<&str, &Object>) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("mustfail-commit-")
        .tempdir_in(std::env::temp_dir().canonicalize()?)?;
    for (name, blob) in blobs {
        let bytes = git::ask(top, &["cat-file", "blob", &blob.id])
            .ok_or_else(|| io::Error::other(format!("git lacks {name}")))?;
        let path = folder.path().join(name);
        if path.ancestors().any(Path::is_symlink) {
            return Err(io::Error::other(format!("{name} lies under a link")));
        }
        fs::create_dir_all(path.with_file_name(""))?;
        if blob.kind == ObjectKind::Link {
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
            Permissions::from_mode(if blob.kind == ObjectKind::Program {
                0o755
            } else {
                0o644
            }),
        )?;
    }
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submodules_files_are_those_of_the_commit_that_it_was_at() {
        let folder = TempDir::new().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (inner, file) = (top.join("rules"), top.join("rules/settings.json"));
        let commit = |folder: &Path| {
            let as_someone = [
                "-c",
                "user.name=a",
                "-c",
                "user.email=a@example.com",
                "-c",
                "commit.gpgsign=false",
            ];
            for args in [&["init"][..], &["add", "-A"], &["commit", "-m", "a"]] {
                git::ask(folder, &[&as_someone, args].concat()).unwrap();
            }
        };
        fs::create_dir(&inner).unwrap();
        for text in ["narrow", "wide"] {
            fs::write(&file, text).unwrap();
            commit(&inner);
            commit(&top);
        }
        assert!(AtCommit::of(&top, "HEAD").unwrap().replaced.is_empty());
        let earlier = AtCommit::of(&top, "HEAD~").unwrap();
        let was = &earlier.replaced[file.to_str().unwrap()];
        assert_eq!(fs::read_to_string(was).unwrap(), "narrow");
    }
}
