//! The place of one release in the cache, and the locks that guard it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use semver::Version;
use walkdir::WalkDir;

const USE: &str = "use";

/// The place of one release in the cache.
pub struct Slot {
    /// The folder of its platform.
    pub parent: PathBuf,
    pub version: Version,
}

impl Slot {
    /// Slots are known by their lock files, so that nothing else in the folder is ever taken for one.
    pub fn all(cache: &Path) -> impl Iterator<Item = Self> {
        WalkDir::new(cache)
            .min_depth(3)
            .max_depth(3)
            .into_iter()
            .flatten()
            .filter_map(|entry| {
                let version = entry
                    .file_name()
                    .to_str()?
                    .strip_prefix('.')?
                    .strip_suffix(USE)?
                    .strip_suffix('.')?;
                Some(Self {
                    version: version.parse().ok()?,
                    parent: entry.path().parent()?.to_owned(),
                })
            })
    }

    pub fn folder(&self) -> PathBuf {
        self.parent.join(self.version.to_string())
    }

    /// How the names of unfinished downloads start.
    pub fn staging(&self) -> String {
        format!(".{}.partial-", self.version)
    }

    /// Keeps the release from being pruned until the file is dropped, and marks it as used now.
    pub fn lease(&self) -> io::Result<File> {
        let lease = self.lock_file(USE)?;
        lease.lock_shared()?;
        // Only the owner may set the time, and without it pruning is merely less fair.
        let _ = lease.set_modified(SystemTime::now());
        Ok(lease)
    }

    pub fn last_used(&self) -> io::Result<SystemTime> {
        self.lock_path(USE).metadata()?.modified()
    }

    /// Lock files are never removed: a waiter would be left holding one that nobody else can see.
    pub fn lock_file(&self, purpose: &str) -> io::Result<File> {
        File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(self.lock_path(purpose))
    }

    fn lock_path(&self, purpose: &str) -> PathBuf {
        self.parent.join(format!(".{}.{purpose}", self.version))
    }

    /// The release's folder and what interrupted downloads of it left.
    fn contents(&self) -> io::Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.parent)?.flatten().filter(|entry| {
            entry.path() == self.folder()
                || entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(&self.staging())
        });
        Ok(entries.map(|entry| entry.path()).collect())
    }

    /// The slot's size on disk. `None` for an empty slot.
    pub fn bytes(&self) -> Option<u64> {
        let contents = self
            .contents()
            .ok()
            .filter(|contents| !contents.is_empty())?;
        let entries = contents.iter().flat_map(WalkDir::new).flatten();
        Some(
            entries
                .filter_map(|entry| entry.path().symlink_metadata().ok())
                .map(|file| file.len())
                .sum(),
        )
    }

    pub fn clear(&self) -> io::Result<()> {
        for path in self.contents()? {
            match fs::remove_dir_all(&path) {
                Err(cause) if path == self.folder() => return Err(cause),
                // The package manager of a killed run may still be writing in its staging folder.
                _ => {}
            }
        }
        Ok(())
    }

    /// Clears the slot unless a run is using it, and says whether it did.
    pub fn clear_if_idle(&self) -> io::Result<bool> {
        let lease = self.lock_file(USE)?;
        if lease.try_lock().is_err() {
            return Ok(false);
        }
        self.clear().map(|()| true)
    }
}
