//! The site on disk. It keeps a list of its own files, so that it never replaces or removes anyone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use chrono::NaiveDate;
use serde::Deserialize;

use crate::basics::{Error, Result};

const LIST: &str = ".mustfail-files";
/// New files wait here, so that a template which fails halfway leaves the site as it was.
const STAGE: &str = ".mustfail-new";

/// The folder that the site is written to.
pub struct SiteFolder<'a> {
    path: &'a Path,
    /// The files of the last run.
    old: BTreeSet<String>,
    is_read_only: bool,
    new: Mutex<BTreeMap<String, State>>,
}

/// How a file of the new site stands to the one on disk.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Same,
    Differs,
    /// The file on disk is the very one that was read, and so not the site's to touch.
    Source,
}

/// What a run did to the folder, or would do.
pub struct Update {
    pub files: usize,
    /// The files that were missing, different or left over.
    pub changed: Vec<String>,
}

impl<'a> SiteFolder<'a> {
    pub fn open(path: &'a Path, is_read_only: bool) -> Self {
        let list = fs::read_to_string(path.join(LIST)).unwrap_or_default();
        let is_inside = |name: &&str| {
            let mut parts = Path::new(name).components();
            !name.is_empty() && parts.all(|part| matches!(part, Component::Normal(_)))
        };
        Self {
            path,
            old: list.lines().filter(is_inside).map(String::from).collect(),
            is_read_only,
            new: Mutex::default(),
        }
    }

    /// The date that the site was last rendered for.
    pub fn as_of(&self) -> Option<NaiveDate> {
        #[derive(Deserialize)]
        struct Dated {
            as_of: NaiveDate,
        }

        let json = fs::read(self.path.join("matrix.json")).ok()?;
        Some(serde_json::from_slice::<Dated>(&json).ok()?.as_of)
    }

    /// A checkout may have changed the line endings of the file that is there.
    pub fn put(&self, name: &str, text: &str) -> Result<()> {
        let old = fs::read_to_string(self.path.join(name));
        match old.is_ok_and(|old| old.lines().eq(text.lines())) {
            true => self.note(name, State::Same),
            false => self.replace(name, text.as_bytes()),
        }
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if !self.is_read_only {
            let staged = self.stage().join(name);
            make_way(&staged)
                .and_then(|()| fs::write(&staged, bytes))
                .map_err(|cause| self.unwritable(&cause))?;
        }
        self.note(name, State::Differs)
    }

    /// Copies a file byte for byte, since that is what a signature covers.
    pub fn copy(&self, name: &str, source: &Path) -> Result<()> {
        let own = self.path.join(name).canonicalize();
        if own.is_ok_and(|target| source.canonicalize().is_ok_and(|path| path == target)) {
            return self.note(name, State::Source);
        }
        let bytes = fs::read(source)
            .map_err(|cause| Error::input(format!("cannot read {}: {cause}", source.display())))?;
        match fs::read(self.path.join(name)).is_ok_and(|old| old == bytes) {
            true => self.note(name, State::Same),
            false => self.replace(name, &bytes),
        }
    }

    /// Puts the new files in place, and removes those that are left over.
    pub fn finish(&self) -> Result<Update> {
        let new = self.new.lock().expect("no holder panics");
        let named = |wanted: &'static [State]| {
            let files = new.iter().filter(|(_, state)| wanted.contains(state));
            files.map(|(name, _)| name)
        };
        let is_there = |name: &&String| self.path.join(name).symlink_metadata().is_ok();
        let (differing, own) = (
            named(&[State::Differs]),
            named(&[State::Same, State::Differs]),
        );
        let left_over = self.old.iter().filter(|name| !new.contains_key(*name));
        let left_over = left_over.filter(is_there);
        let update = Update {
            files: own.clone().count(),
            changed: differing
                .clone()
                .chain(left_over.clone())
                .cloned()
                .collect(),
        };
        if self.is_read_only {
            return Ok(update);
        }

        // A site may have been committed without its hidden list.
        let has_lost_list = self.old.is_empty() && self.as_of().is_some();
        let is_foreign = |name: &&String| !self.old.contains(*name) && is_there(name);
        if let Some(name) = differing
            .clone()
            .find(is_foreign)
            .filter(|_| !has_lost_list)
        {
            return Err(Error::input(format!(
                "{} is there already, and mustfail did not write it",
                self.path.join(name).display()
            ))
            .help("move it, or give --out a folder of its own"));
        }
        let apply = || {
            // The list is written first, so that a run that is cut short still owns what it wrote.
            self.write_list(own.clone().chain(left_over.clone()))?;
            for name in differing {
                let path = self.path.join(name);
                make_way(&path)?;
                fs::rename(self.stage().join(name), path)?;
            }
            for name in left_over {
                fs::remove_file(self.path.join(name))?;
            }
            self.write_list(own)
        };
        apply().map_err(|cause| self.unwritable(&cause))?;
        Ok(update)
    }

    fn note(&self, name: &str, state: State) -> Result<()> {
        let mut new = self.new.lock().expect("no holder panics");
        new.insert(name.into(), state);
        Ok(())
    }

    fn write_list<'n>(&self, names: impl Iterator<Item = &'n String>) -> io::Result<()> {
        let list: String = names.flat_map(|name| [name, "\n"]).collect();
        fs::write(self.path.join(LIST), list)
    }

    fn stage(&self) -> PathBuf {
        self.path.join(STAGE)
    }

    fn unwritable(&self, cause: &io::Error) -> Error {
        let shown = self.path.display();
        Error::input(format!("cannot write the site in {shown}: {cause}"))
            .help("name another folder with --out")
    }
}

impl Drop for SiteFolder<'_> {
    fn drop(&mut self) {
        if !self.is_read_only {
            drop(fs::remove_dir_all(self.stage()));
        }
    }
}

fn make_way(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}
