//! The weaker isolation: a scratch folder, with the CLI as an ordinary child process.

use std::fs;
use std::io;
use std::os::unix::fs::{chown, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::Jail;
use super::relocation::Relocation;
use super::user::{self, NOBODY};
use crate::files::JailPaths;

pub fn enter(jail: &Jail) -> io::Result<(JailPaths, TempDir)> {
    let parent = jail.temporary.canonicalize()?;
    if jail
        .home
        .as_ref()
        .is_some_and(|home| parent.starts_with(home))
    {
        let shown = parent.display();
        return Err(io::Error::other(format!(
            "{shown} is in your home, whose agent files a CLI would inherit"
        )));
    }
    let folder = tempfile::Builder::new()
        .prefix("mustfail-")
        .tempdir_in(parent)?;
    let mut paths = JailPaths {
        root: folder.path().display().to_string(),
        model_port: 0,
        canary_port: 0,
        ..JailPaths::standard()
    };
    if !jail.moved.copied.is_empty() {
        paths.moved.copied = jail.moved.copied.clone();
        paths.moved.writable = [paths.copies()].into();
    }
    fs::create_dir(paths.temporary())?;

    let leaving_root = user::can_become_nobody();
    if let Some((tree, relocation)) = jail.tree.as_ref().zip(Relocation::of(&paths)) {
        let copy = paths.copies() + &tree.root.to_string_lossy();
        let owner = leaving_root.then_some(NOBODY);
        tree.copy_to(Path::new(&copy), owner, |text| relocation.of_file(text))?;
    }
    for (name, source) in &jail.imports {
        let import = PathBuf::from(paths.import(name));
        fs::create_dir_all(import.parent().expect("an import is inside the jail"))?;
        // `nobody` cannot follow a symlink into root's home.
        if leaving_root {
            mirror(source, &import)?
        } else {
            symlink(source, &import)?
        }
    }
    if leaving_root {
        for entry in WalkDir::new(&folder)
            .into_iter()
            .filter_entry(|entry| entry.file_type().is_dir())
        {
            chown(entry?.path(), Some(NOBODY), Some(NOBODY))?;
        }
        user::become_user(NOBODY)?;
    }
    // A command that detaches itself becomes our child, to be waited for and ended with the rest.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: this option takes plain numbers.
    nix::errno::Errno::result(unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) })?;
    Ok((paths, folder))
}

/// Copies by hard links where both places share a file system: a release is hundreds of megabytes.
fn mirror(source: &Path, target: &Path) -> io::Result<()> {
    if !source.is_dir() {
        return fs::hard_link(source, target).or_else(|_| fs::copy(source, target).map(drop));
    }
    fs::create_dir(target)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let target = target.join(entry.file_name());
        if entry.file_type()?.is_symlink() {
            symlink(fs::read_link(entry.path())?, target)?;
        } else {
            mirror(&entry.path(), &target)?;
        }
    }
    Ok(())
}
