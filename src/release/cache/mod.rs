//! Unpacked releases on disk. A release appears by one rename, so an interrupted download leaves none.

mod checksums;
mod slot;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use semver::Version;
use serde::Serialize;

use super::{Release, Source};
use crate::basics::{Error, Result, progress};
use checksums::Checksums;
use slot::Slot;

pub const MEGABYTE: u64 = 1_000_000;

/// The cache's default size: about a dozen of the largest releases.
const DEFAULT_LIMIT: u64 = 4_000 * MEGABYTE;

const MEND: &str = "set MUSTFAIL_CACHE to a folder that you can write to, with 1 GB free";

/// The folder of downloaded releases.
pub struct Cache {
    pub folder: PathBuf,
    /// The cache's size in bytes. After a download, the releases unused for longest are removed down to it.
    pub limit: u64,
}

/// A release in the cache.
#[derive(Serialize)]
pub struct CachedRelease {
    pub platform: String,
    pub version: Version,
    pub bytes: u64,
    pub used: DateTime<Utc>,
    #[serde(skip)]
    slot: Slot,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let limit = match variable("MUSTFAIL_CACHE_MB")
            .map(|value| value.to_string_lossy().trim().to_owned())
        {
            None => DEFAULT_LIMIT,
            Some(value) => value
                .parse::<u64>()
                .map(|number| number.saturating_mul(MEGABYTE))
                .map_err(|_| {
                    Error::input(format!("MUSTFAIL_CACHE_MB is `{value}`"))
                        .help("give a whole number of megabytes")
                })?,
        };
        let folder = variable("MUSTFAIL_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("mustfail")))
            .ok_or_else(|| Error::unavailable("this user has no cache folder").help(MEND))?;
        let usable = fs::create_dir_all(&folder)
            .and_then(|()| tempfile::tempfile_in(&folder))
            .and(folder.canonicalize());
        Ok(Self {
            folder: usable.map_err(|cause| unusable(&folder, &cause))?,
            limit,
        })
    }

    /// The release, downloaded first unless a sound copy is here.
    pub fn get(&self, source: &dyn Source, version: &Version) -> Result<Release> {
        let system = format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH);
        let slot = Slot {
            parent: self.folder.join(system).join(source.name()),
            version: version.clone(),
        };
        let failed = |cause: io::Error| unusable(&self.folder, &cause);
        fs::create_dir_all(&slot.parent).map_err(failed)?;
        let lease = slot.lease().map_err(failed)?;
        // A second run waits here for the first one's download, and then finds the release.
        let turn = slot.lock_file("fetch").map_err(failed)?;
        let waiting = turn
            .try_lock()
            .is_err()
            .then(|| progress::start("waiting for another run that uses the cache"));
        turn.lock().map_err(failed)?;
        drop(waiting);

        let checksums =
            Checksums::of_sound(&slot.folder()).map_or_else(|| self.download(source, &slot), Ok)?;
        Ok(Release {
            program: source.program(&slot.folder().join(checksums.executable))?,
            sha256: checksums.sha256,
            published: checksums.published,
            _lease: Some(lease),
        })
    }

    fn download(&self, source: &dyn Source, slot: &Slot) -> Result<Checksums> {
        let failed = |cause: io::Error| unusable(&self.folder, &cause);
        let (folder, label) = (slot.folder(), format!("{} {}", source.name(), slot.version));
        if folder.exists() {
            progress::notice(&format!(
                "the cached copy of {label} is damaged or altered, so it is replaced"
            ));
        }
        let _shown = progress::start(&format!("fetching {label}"));
        slot.clear().map_err(failed)?;
        let staging = tempfile::Builder::new()
            .prefix(&slot.staging())
            .tempdir_in(&slot.parent)
            .map_err(failed)?;
        let fetched = source.fetch(&slot.version, staging.path())?;
        Checksums::create(staging.path(), fetched)
            .and_then(|()| fs::rename(&staging, &folder))
            .map_err(failed)?;
        self.prune(self.limit)?;
        Checksums::of_sound(&folder)
            .ok_or_else(|| failed(io::Error::other("a release changed as it arrived")))
    }

    /// The cached releases, the most recently used first.
    pub fn entries(&self) -> Vec<CachedRelease> {
        let dated = Slot::all(&self.folder).filter_map(|slot| Some((slot.last_used().ok()?, slot)));
        let mut dated: Vec<_> = dated.collect();
        dated.sort_by_key(|(used, _)| std::cmp::Reverse(*used));
        let entries = dated.into_iter().filter_map(|(used, slot)| {
            Some(CachedRelease {
                platform: slot.parent.file_name()?.to_string_lossy().into_owned(),
                version: slot.version.clone(),
                bytes: slot.bytes()?,
                used: DateTime::<Utc>::from(used).trunc_subsecs(0),
                slot,
            })
        });
        entries.collect()
    }

    /// Removes the releases unused for longest until `keep` bytes or fewer are left, and returns them.
    /// One that a run is using stays.
    pub fn prune(&self, keep: u64) -> Result<Vec<CachedRelease>> {
        let entries = self.entries();
        let mut total: u64 = entries.iter().map(|entry| entry.bytes).sum();
        let mut removed = Vec::new();
        for entry in entries.into_iter().rev() {
            if total > keep
                && entry
                    .slot
                    .clear_if_idle()
                    .map_err(|cause| unusable(&self.folder, &cause))?
            {
                total -= entry.bytes;
                removed.push(entry);
            }
        }
        Ok(removed)
    }
}

fn unusable(folder: &Path, cause: &io::Error) -> Error {
    Error::unavailable(format!(
        "cannot use the cache in {}: {cause}",
        folder.display()
    ))
    .help(MEND)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn pruning_takes_the_longest_unused_and_spares_what_is_in_use_or_not_a_release() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache {
            folder: folder.path().into(),
            limit: 0,
        };
        let slot = |patch| Slot {
            parent: folder.path().join("system/cli"),
            version: Version::new(1, 0, patch),
        };
        for patch in 1..=4 {
            fs::create_dir_all(slot(patch).folder()).unwrap();
            fs::write(
                slot(patch).folder().join("program"),
                vec![0; MEGABYTE as usize],
            )
            .unwrap();
        }
        let mut leases = [1, 2, 3]
            .map(|patch| slot(patch).lease().unwrap())
            .into_iter();
        for (day, lease) in (1..).zip(leases.as_slice()) {
            lease
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(day * 86_400))
                .unwrap();
        }
        let _oldest_is_in_use = leases.next();
        drop(leases);

        let patches = |entries: Vec<CachedRelease>| {
            entries
                .iter()
                .map(|entry| entry.version.patch)
                .collect::<Vec<_>>()
        };
        assert_eq!(patches(cache.prune(5 * MEGABYTE / 2).unwrap()), [2]);
        assert_eq!(patches(cache.entries()), [3, 1]);
        assert_eq!(patches(cache.prune(0).unwrap()), [3]);
        assert!(slot(1).folder().exists() && slot(4).folder().exists());
    }
}
