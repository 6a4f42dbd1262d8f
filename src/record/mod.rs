//! Brings a folder of receipts up to date: each release's probes, and each change narrowed down to its release.

mod folder;
mod plan;
mod spacing;

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

use semver::Version;

use crate::basics::{Error, Result, progress, text};
use crate::receipt::Receipt;
use crate::receipt::releases::{self, Published};
use crate::release::shard::Shard;
use crate::runner::{self, Options, Origin, Runner, Selection};
use plan::{Record, Visit};

/// The work on one platform's record.
pub struct Recorder<'a> {
    root: &'a Path,
    /// The whole catalogue.
    all: &'a Selection,
    options: &'a Options,
    record: Record,
}

/// What a user asks of one platform's record.
pub struct RecordRequest {
    pub releases: BTreeSet<Version>,
    /// The ids of the probes that each of the releases gets.
    pub chosen: BTreeSet<String>,
    /// Of this many releases in a row, one gets the whole catalogue.
    pub whole_every: usize,
    pub shard: Option<Shard>,
    pub retry: bool,
}

/// What came of one release.
pub enum VisitOutcome {
    Probed(Box<Receipt>),
    Unusable,
}

impl<'a> Recorder<'a> {
    pub fn open(
        root: &'a Path,
        all: &'a Selection,
        options: &'a Options,
        request: RecordRequest,
        mut published: Published,
    ) -> Result<Self> {
        let releases = Vec::from_iter(published.0.union(&request.releases).cloned());
        // A release that is no longer listed still lies between its neighbours.
        published
            .0
            .extend(Published::read(root, all.platform.name()).0);
        published.write(root, all.platform.name())?;
        let mut record = Record {
            wanted: (0..releases.len())
                .filter(|&at| request.releases.contains(&releases[at]))
                .collect(),
            releases,
            unusable: BTreeSet::new(),
            verdicts: Default::default(),
            needs: Default::default(),
            whole_every: request.whole_every,
            chosen: request.chosen,
            shard: request.shard,
        };
        folder::read(&mut record, root, all, options, request.retry);
        Ok(Self {
            root,
            all,
            options,
            record,
        })
    }

    /// Probes the next release. `None` once nothing is missing.
    pub fn step(&mut self) -> Result<Option<VisitOutcome>> {
        let Some(visit) = self.record.next() else {
            return Ok(None);
        };
        let (releases, changes) = self.record.left();
        progress::tell(&format!(
            "left: {} to probe, {} to narrow down",
            text::count(releases, "release"),
            text::count(changes, "change")
        ));
        let (name, version) = (self.all.platform.name(), &self.record.releases[visit.place]);
        match self.probe(&visit) {
            Ok(receipt) => {
                releases::note_usable(self.root, name, version);
                for result in &receipt.results {
                    self.record.note(
                        visit.place,
                        &(result.probe.clone(), result.mode),
                        result.own_verdict(),
                    );
                }
                Ok(Some(VisitOutcome::Probed(receipt.into())))
            }
            Err(error) if error.is_lasting => {
                progress::notice(&format!(
                    "stepping round {name} {version}: {}",
                    error.message
                ));
                releases::note_unusable(self.root, name, version, &error.message)?;
                self.record.unusable.insert(visit.place);
                Ok(Some(VisitOutcome::Unusable))
            }
            Err(error) => Err(error),
        }
    }

    fn probe(&self, Visit { place, probes }: &Visit) -> Result<Receipt> {
        let (platform, version) = (self.all.platform, &self.record.releases[*place]);
        let origin = |place: usize| Origin::Registry(self.record.releases[place].clone());
        let runner = Runner::open(platform, &origin(*place), self.options.clone())?;
        if runner.version != *version {
            return Err(
                Error::unavailable(format!("it says that it is {}", runner.version)).lasting(),
            );
        }
        Ok(thread::scope(|scope| {
            // A download that fails here is made again in its turn, and reported then.
            if let Some(next) = self.record.after(*place) {
                scope.spawn(move || drop(origin(next).release(platform)));
            }
            runner::measure(&runner, &self.all.only(probes))
        }))
    }
}
