//! Unpacked releases on disk. A release appears by one rename, so an interrupted download leaves none.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use semver::Version;

use super::manifest::Manifest;
use super::{Release, Source};
use crate::error::{Error, Result};
use crate::progress;

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let chosen = std::env::var_os("MUSTFAIL_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen
            .or_else(|| Some(dirs::cache_dir()?.join("mustfail")))
            .ok_or_else(|| Error::unavailable("this user has no cache folder").help(MEND))?;
        let usable =
            fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).and(folder.canonicalize());
        Ok(Self { folder: usable.map_err(|cause| unusable(&folder, &cause))? })
    }

    /// The release, downloaded first unless a sound copy is here.
    pub fn get(&self, source: &dyn Source, version: &Version) -> Result<Release> {
        let slot = self.slot(source.name(), version);
        let failed = |cause: io::Error| unusable(&self.folder, &cause);
        fs::create_dir_all(&slot.shelf).map_err(failed)?;
        let lease = slot.lock_file("use").map_err(failed)?;
        lease.lock_shared().map_err(failed)?;
        // A second run waits here for the first one's download, and then finds the release.
        let turn = slot.lock_file("fetch").map_err(failed)?;
        let waiting = turn.try_lock().is_err().then(|| progress::start("waiting for another run that uses the cache"));
        turn.lock().map_err(failed)?;
        drop(waiting);

        let folder = slot.folder();
        let manifest = match Manifest::of_sound(&folder) {
            Some(manifest) => manifest,
            None => {
                let label = format!("{} {version}", source.name());
                if folder.exists() {
                    progress::notice(&format!("the cached copy of {label} is damaged or altered, so it is replaced"));
                }
                let _shown = progress::start(&format!("fetching {label}"));
                slot.clear().map_err(failed)?;
                let staging =
                    tempfile::Builder::new().prefix(&slot.staging()).tempdir_in(&slot.shelf).map_err(failed)?;
                let fetched = source.fetch(version, staging.path())?;
                Manifest::create(staging.path(), fetched)
                    .and_then(|()| fs::rename(&staging, &folder))
                    .map_err(failed)?;
                Manifest::of_sound(&folder)
                    .ok_or_else(|| failed(io::Error::other("a release changed as it arrived")))?
            }
        };
        Ok(Release {
            program: source.program(&folder.join(manifest.executable))?,
            sha256: manifest.sha256,
            published: manifest.published,
            _lease: Some(lease),
        })
    }

    fn slot(&self, platform: &str, version: &Version) -> Slot {
        let system = format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH);
        Slot { shelf: self.folder.join(system).join(platform), version: version.clone() }
    }
}

const MEND: &str = "set MUSTFAIL_CACHE to a folder that you can write to, with 1 GB free";

fn unusable(folder: &Path, cause: &io::Error) -> Error {
    Error::unavailable(format!("cannot use the cache in {}: {cause}", folder.display())).help(MEND)
}

/// The place of one release.
struct Slot {
    /// The folder of its platform.
    shelf: PathBuf,
    version: Version,
}

impl Slot {
    fn folder(&self) -> PathBuf {
        self.shelf.join(self.version.to_string())
    }

    fn staging(&self) -> String {
        format!(".{}.partial-", self.version)
    }

    /// Lock files are never removed: a waiter would be left holding one that nobody else can see.
    fn lock_file(&self, purpose: &str) -> io::Result<File> {
        File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(self.shelf.join(format!(".{}.{purpose}", self.version)))
    }

    /// Removes the release and what interrupted downloads of it left.
    fn clear(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.shelf)? {
            let entry = entry?;
            if entry.path() == self.folder() {
                fs::remove_dir_all(entry.path())?;
            } else if entry.file_name().to_string_lossy().starts_with(&self.staging()) {
                // The npm of a killed run may still be writing there.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }
}
