//! One copy of a project's tree, from which each of a command's jails gets its own.
//!
//! Showing the real folder with its ignored files hidden would cost time for each of them, in every launch, and would
//! show whatever appeared there meanwhile.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown, lchown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::user::{self, NOBODY};
use crate::files::{Tree, installed};

/// The copy, which is removed when this is dropped or mustfail dies.
pub struct Staging {
    pub tree: StagedTree,
    remover: Child,
}

/// Where the copy is, and the folder that it stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StagedTree {
    pub copy: PathBuf,
    pub root: PathBuf,
}

impl Staging {
    pub(super) fn new(tree: &Tree, parent: &Path) -> io::Result<Self> {
        let top = tempfile::Builder::new()
            .prefix("mustfail-tree-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent.canonicalize()?)?
            .keep();
        // The remover has its own process group, out of Ctrl-C's reach. Its input closes however mustfail ends.
        let remover =
            Command::new(installed::shell().map_err(|missing| io::Error::other(missing.cause()))?)
                .args(["-c", r#"read; exec rm -rf -- "$0""#])
                .arg(&top)
                .env_clear()
                .env("PATH", installed::search_path())
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?;
        let (copy, root) = (top.join("tree"), tree.root.clone());
        let staging = Self {
            tree: StagedTree { copy, root },
            remover,
        };
        staging.tree.fill(tree)?;
        Ok(staging)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // Waiting closes the remover's input first, which sets it to work.
        let _ = self.remover.wait();
    }
}

impl StagedTree {
    fn fill(&self, tree: &Tree) -> io::Result<()> {
        let owner = user::can_become_nobody().then_some(NOBODY);
        let place = |path: &str| {
            let mut place = self.copy.clone().into_os_string();
            place.push(&path[self.root.as_os_str().len()..]);
            PathBuf::from(place)
        };
        let above_blanks = tree
            .blanks
            .iter()
            .flat_map(|blank| Path::new(blank).ancestors().skip(1));
        let above_blanks = above_blanks.filter(|folder| folder.starts_with(&self.root));
        let folders = above_blanks
            .filter_map(Path::to_str)
            .chain(tree.folders.iter().map(String::as_str));
        for folder in [self.copy.clone()].into_iter().chain(folders.map(place)) {
            fs::create_dir_all(&folder)?;
            lchown(folder, owner, owner)?;
        }
        let create = |path: &String| {
            let file = File::create_new(place(path))?;
            fchown(&file, owner, owner)?;
            io::Result::Ok(file)
        };
        tree.files.par_iter().try_for_each(|(path, _)| {
            // An unreadable file is left out, since a hook could not read it outside the jail either.
            let Ok(mut real) = File::open(
                tree.replaced
                    .get(path)
                    .map_or(Path::new(path), PathBuf::as_path),
            ) else {
                return Ok(());
            };
            let mut copy = create(path)?;
            io::copy(&mut real, &mut copy)?;
            copy.set_permissions(Permissions::from_mode(
                real.metadata()?.permissions().mode() & 0o777 | 0o600,
            ))
        })?;
        tree.blanks
            .iter()
            .try_for_each(|path| create(path).map(drop))?;
        for (link, target) in &tree.links {
            let depth = link[self.root.as_os_str().len()..].matches('/').count() - 1;
            let within = &target[self.root.as_os_str().len() + 1..];
            symlink("../".repeat(depth) + within, place(link))?;
        }
        Ok(())
    }

    /// Copies the tree, for a jail that cannot lay its writes over it. `change` may rewrite a file's text.
    pub(super) fn copy_to(
        &self,
        target: &Path,
        owner: Option<u32>,
        change: impl Fn(&str) -> Option<String>,
    ) -> io::Result<()> {
        for entry in WalkDir::new(&self.copy) {
            let entry = entry?;
            let own = target.join(
                entry
                    .path()
                    .strip_prefix(&self.copy)
                    .expect("it was found there"),
            );
            if entry.file_type().is_dir() {
                fs::create_dir_all(&own)?;
            } else if entry.file_type().is_symlink() {
                symlink(fs::read_link(entry.path())?, &own)?;
            } else {
                fs::copy(entry.path(), &own)?;
                if let Some(text) = fs::read_to_string(&own).ok().and_then(|text| change(&text)) {
                    fs::write(&own, text)?;
                }
            }
            lchown(own, owner, owner)?;
        }
        Ok(())
    }
}
