//! A release in its jail: runs cases in parallel trials and keeps what each came to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use indicatif::ProgressBar;
use semver::Version;

use super::{Options, Origin};
use crate::error::{Error, Result};
use crate::jail::{Jail, programs};
use crate::judge::{self, Observation, Outcome};
use crate::plan::{self, Batching, Injected, MAIN, Rig};
use crate::platform::Platform;
use crate::probe::Case;
use crate::receipt::{Account, Scrubber};
use crate::release::Release;
use crate::site::Site;
use crate::text;
use crate::verdict::{Doubt, Reason};

pub struct Lab {
    pub release: Release,
    /// What the program says that it is.
    pub version: Version,
    pub options: Options,
    jail: Jail,
    rig: Rig,
}

/// What one case came to.
pub struct Observed {
    pub observation: Observation,
    /// Absent if there was no launch.
    pub account: Option<Account>,
    /// The main agent's.
    pub model: Option<String>,
}

#[derive(Default)]
pub struct Seen<'a> {
    cases: HashMap<&'a Case, Observed>,
    pub injected: Injected,
}

impl<'a> Seen<'a> {
    /// Panics for a case that was not observed.
    pub fn of(&self, case: &'a Case) -> &Observed {
        &self.cases[case]
    }
}

impl Lab {
    /// Gets the release, and checks that it starts in a jail.
    pub fn open(platform: &'static dyn Platform, origin: &Origin, options: Options) -> Result<Self> {
        let release = origin.release(platform)?;
        let own = std::env::current_exe().and_then(|path| path.canonicalize());
        let own = own.map_err(|cause| Error::unavailable(format!("mustfail cannot find its own program: {cause}")))?;
        let imports = release.program.imports.clone().into_iter().chain([("mustfail".into(), own)]).collect();
        let rig = Rig {
            platform,
            command: release.program.command.clone(),
            search_path: programs::search_path(),
            shell: programs::shell()?.display().to_string(),
            timeout: options.timeout,
        };
        let jail = Jail::new(options.isolation, platform.name(), imports);
        let version = reported_version(&jail, &rig)?;
        origin.expects(&version)?;
        Ok(Self { release, version, options, jail, rig })
    }

    pub fn platform(&self) -> &'static dyn Platform {
        self.rig.platform
    }

    /// Runs each case that has not been seen yet.
    pub fn observe<'a>(&self, cases: impl IntoIterator<Item = &'a Case>, seen: &mut Seen<'a>, bar: &ProgressBar) {
        let new = cases.into_iter().filter(|case| !seen.cases.contains_key(case));
        let batches = plan::batches(new, self.platform(), self.options.batching);
        self.run_all(&batches, seen, bar);
        // One case can spoil a launch for the rest, so each that was left in doubt gets its own.
        let in_doubt = |case: &&Case| matches!(&seen.of(case).observation.outcome, Outcome::Unclear(doubt) if doubt.reason != Reason::UnknownFlag);
        let shared = batches.into_iter().filter(|batch| batch.len() > 1).flatten();
        self.run_all(&plan::batches(shared.filter(in_doubt), self.platform(), Batching::Off), seen, bar);
    }

    fn run_all<'a>(&self, batches: &[Vec<&'a Case>], seen: &mut Seen<'a>, bar: &ProgressBar) {
        bar.inc_length(batches.len() as u64);
        let (queue, seen) = (Mutex::new(batches.iter()), Mutex::new(seen));
        let next = || queue.lock().expect("no holder panics").next();
        std::thread::scope(|scope| {
            for _ in 0..self.options.jobs.min(batches.len()) {
                scope.spawn(|| {
                    while let Some(batch) = next() {
                        let (observed, injected) = self.run(batch).unwrap_or_else(|cause| not_launched(batch, &cause));
                        let mut seen = seen.lock().expect("no holder panics");
                        seen.cases.extend(batch.iter().copied().zip(observed));
                        seen.injected.extend(injected);
                        bar.inc(1);
                    }
                });
            }
        });
    }

    fn run(&self, batch: &[&Case]) -> std::result::Result<(Vec<Observed>, Injected), String> {
        let cell = self.jail.open().map_err(|cause| self.scrubber(Site::standard()).said(&cause.to_string()))?;
        let scrubber = self.scrubber(cell.site.clone());
        let planned = self.rig.plan(batch, &cell.site).map_err(|error| scrubber.said(&error.cause))?;
        let log = cell.run(&planned.plan);
        let observed = planned.parts.iter().map(|part| {
            let mut observation = judge::observe(part, &log, self.platform());
            if let Outcome::Unclear(doubt) = &mut observation.outcome {
                doubt.detail = scrubber.said(&doubt.detail);
            }
            let account = Some(Account::of(part, &log, &scrubber));
            Observed { observation, account, model: log.model_of(MAIN).map(|model| scrubber.said(model)) }
        });
        Ok((observed.collect(), planned.injected))
    }

    fn scrubber(&self, site: Site) -> Scrubber {
        let host_paths = self.jail.host_paths().map(|(path, stand_in)| (path.display().to_string(), stand_in));
        Scrubber { site, host_paths: host_paths.collect(), user: self.jail.exposed_user() }
    }
}

fn reported_version(jail: &Jail, rig: &Rig) -> Result<Version> {
    let unusable = |cause: &str| {
        Error::unavailable(format!("{} does not start: {}", rig.platform.name(), text::clip(cause, 400)))
            .help("`mustfail doctor` checks this machine; --bin needs the program itself, not a script that finds it")
    };
    let cell = jail.open().map_err(|cause| unusable(&cause.to_string()))?;
    let plan = rig.version_plan(&cell.site);
    let log = cell.run(&plan);
    judge::end_of(&log).map_err(|doubt| unusable(&doubt.detail))?;
    let version = log.output.split_whitespace().find_map(|word| word.parse().ok());
    version.ok_or_else(|| unusable(&format!("asked for its version, it said `{}`", text::one_line(&log.output))))
}

fn not_launched(batch: &[&Case], cause: &str) -> (Vec<Observed>, Injected) {
    let observed = batch.iter().map(|_| {
        let outcome = Outcome::Unclear(Doubt::new(Reason::JailFailed, cause));
        let observation = Observation { outcome, tool_names: Vec::new(), tools_seen: BTreeSet::new() };
        Observed { observation, account: None, model: None }
    });
    (observed.collect(), Injected::default())
}
