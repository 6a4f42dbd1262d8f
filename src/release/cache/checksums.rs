//! The record that makes a folder in the cache a whole release, and shows whether it has been altered.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::basics::hash;
use crate::release::Fetched;

const NAME: &str = "release.json";

/// The hashes of a cached release.
#[derive(Serialize, Deserialize)]
pub struct Checksums {
    pub executable: PathBuf,
    pub sha256: String,
    pub published: Option<DateTime<Utc>>,
    /// The hash of every file's bytes.
    contents: String,
    /// The hash of every file's size and times. While it matches, hundreds of megabytes need not be read.
    stamp: String,
}

impl Checksums {
    /// Describes a release that has just been unpacked.
    pub fn create(
        folder: &Path,
        Fetched {
            executable,
            published,
        }: Fetched,
    ) -> io::Result<()> {
        open_to_all(folder, &folder.join(&executable))?;
        let (contents, sha256) = contents(folder, &executable)?;
        Self {
            executable,
            sha256,
            published,
            contents,
            stamp: stamp(folder)?,
        }
        .write(folder)
    }

    /// The checksums of a release, if it is whole and as it was downloaded.
    pub fn of_sound(folder: &Path) -> Option<Self> {
        let mut checksums: Self =
            serde_json::from_slice(&fs::read(folder.join(NAME)).ok()?).ok()?;
        let stamp = stamp(folder).ok()?;
        if stamp != checksums.stamp {
            // A copied or restored cache has new times and the same bytes.
            let (contents, sha256) = contents(folder, &checksums.executable).ok()?;
            if contents != checksums.contents || sha256 != checksums.sha256 {
                return None;
            }
            checksums.stamp = stamp;
            // If the write fails, the next run reads the bytes again.
            let _ = checksums.write(folder);
        }
        Some(checksums)
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(NAME), serde_json::to_vec(self)?)
    }
}

/// The jail's user is not the cache's owner when mustfail runs as root.
fn open_to_all(folder: &Path, executable: &Path) -> io::Result<()> {
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.file_type().is_symlink() {
            let runs = entry.file_type().is_dir()
                || entry.path() == executable
                || is_executable(&entry.path().symlink_metadata()?);
            fs::set_permissions(
                entry.path(),
                Permissions::from_mode(if runs { 0o755 } else { 0o644 }),
            )?;
        }
    }
    Ok(())
}

fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o100 != 0
}

/// Every file of the release, in order, by relative path.
fn files(folder: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        if !entry.file_type().is_dir() && name != Path::new(NAME) {
            files.push((name.to_owned(), entry.path().symlink_metadata()?));
        }
    }
    Ok(files)
}

fn stamp(folder: &Path) -> io::Result<String> {
    let describe = |(name, file): &(PathBuf, Metadata)| {
        (
            name.display().to_string(),
            file.len(),
            file.mtime(),
            file.ctime(),
            file.ctime_nsec(),
        )
    };
    Ok(hash::of_value(
        &files(folder)?.iter().map(describe).collect::<Vec<_>>(),
    ))
}

/// The hash of the whole release, and of its executable.
fn contents(folder: &Path, executable: &Path) -> io::Result<(String, String)> {
    let (mut all, mut own) = (Vec::new(), None);
    for (name, file) in files(folder)? {
        let path = folder.join(&name);
        let content = if file.is_file() {
            hash::of_file(&path)?
        } else {
            fs::read_link(&path)?.display().to_string()
        };
        if name == executable && file.is_file() {
            own = Some(content.clone());
        }
        all.push((name.display().to_string(), is_executable(&file), content));
    }
    let own = own.ok_or_else(|| io::Error::other(format!("it has no {}", executable.display())))?;
    Ok((hash::of_value(&all), own))
}
