//! A release in its jail: runs cases in parallel trials.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use semver::Version;

use super::{Observations, ObservedCase, Options, Origin, Scrubber};
use crate::basics::{Error, Result, progress, text};
use crate::files::{JailPaths, installed};
use crate::jail::{Jail, Staging};
use crate::judge::{self, Observation, Outcome};
use crate::platform::Platform;
use crate::probe::{Case, Doubt, Reason, Sharing};
use crate::release::{Component, Release};
use crate::script::{self, Batching, TrialPlanner};
use crate::trial::Injected;

/// Runs trials on one release.
pub struct Runner {
    pub release: Release,
    /// The version that the program reports.
    pub version: Version,
    /// The CLI that the platform runs in turn, as a target.
    pub companion: Option<String>,
    pub options: Options,
    /// Keeps the companion's release in the cache.
    _companion: Option<Release>,
    jail: Jail,
    staging: Option<Staging>,
    planner: TrialPlanner,
    pool: ThreadPool,
}

impl Runner {
    /// Gets the release, and checks that it starts in a jail.
    pub fn open(
        platform: &'static dyn Platform,
        origin: &Origin,
        options: Options,
    ) -> Result<Self> {
        platform
            .needs()
            .iter()
            .try_for_each(|name| installed::find(name).map(drop))?;
        // The project's tree is copied while the release is checked.
        let tree = options.tree.clone();
        let staging = thread::spawn(move || tree.map(|tree| Jail::stage(&tree)).transpose());
        let mut release = origin.release(platform)?;
        let companion = platform
            .companion()
            .map(|cli| companion(cli, options.companion.clone()))
            .transpose()?;
        let adopted = companion
            .as_ref()
            .map(|(component, other)| release.program.adopt(component, &other.program));
        let own = std::env::current_exe().and_then(|path| path.canonicalize());
        let own = own.map_err(|cause| {
            Error::unavailable(format!("mustfail cannot find its own program: {cause}"))
        })?;
        let imports = release
            .program
            .imports
            .clone()
            .into_iter()
            .chain([("mustfail".into(), own)])
            .collect();
        let planner = TrialPlanner {
            platform,
            command: release.program.command.clone(),
            companion: adopted.unwrap_or_default(),
            search_path: installed::search_path_with(&options.paths.mounts),
            shell: installed::shell()?.display().to_string(),
            timeout: options.timeout.unwrap_or(platform.timeout()),
            hooks: options.hooks.clone(),
        };
        let mut jail = Jail::new(options.isolation, platform.name(), imports);
        jail.moved = options.paths.clone();
        let version = reported_version(&jail, &planner)?;
        origin.expects(&version)?;
        let (component, _companion) = companion.unzip();
        let companion = component.map(|cli| format!("{}@{}", cli.name, cli.version));
        let pool = ThreadPoolBuilder::new().num_threads(options.jobs).build();
        let pool =
            pool.map_err(|cause| Error::unavailable(format!("cannot start threads: {cause}")))?;
        let staging = staging
            .join()
            .expect("copying does not panic")
            .map_err(|cause| {
                Error::unavailable(format!(
                    "cannot copy the project's files for the jail: {cause}"
                ))
                .help("check the free space in /var/tmp")
            })?;
        Ok(Self {
            staging,
            pool,
            release,
            version,
            companion,
            options,
            _companion,
            jail,
            planner,
        })
    }

    pub fn timeout(&self) -> Duration {
        self.planner.timeout
    }

    pub fn platform(&self) -> &'static dyn Platform {
        self.planner.platform
    }

    /// Runs each case that has not been seen yet, and again if once is not enough to go by.
    pub fn observe<'a>(
        &self,
        cases: impl IntoIterator<Item = &'a Case>,
        seen: &mut Observations,
        bar: &ProgressBar,
    ) {
        let mut distinct = HashSet::new();
        let new = cases
            .into_iter()
            .filter(|&case| !seen.cases.contains_key(case) && distinct.insert(case));
        let new: Vec<_> = new.collect();
        self.try_once(&new, 1, seen, bar);
        for needs_more in [judge::needs_second_start, judge::needs_repeat] {
            let again: Vec<_> = new
                .iter()
                .copied()
                .filter(|case| seen.is(case, needs_more))
                .collect();
            self.try_once(&again, 1, seen, bar);
        }
        if self.options.has_state {
            self.insist(new, seen, bar);
        }
    }

    /// Makes each refused call twice in a row, until no more get through. A hook may refuse only the first time,
    /// or only after many calls.
    fn insist(&self, mut cases: Vec<&Case>, seen: &mut Observations, bar: &ProgressBar) {
        let is_refused = |case: &Case, seen: &Observations| {
            seen.is(case, |own| own.outcome == Outcome::NoEffect)
        };
        cases.retain(|case| {
            case.conditions.given.is_some()
                && case.conditions.sharing == Sharing::InTurn
                && is_refused(case, seen)
        });
        loop {
            let before = cases.len();
            self.try_once(&cases, 2, seen, bar);
            cases.retain(|case| is_refused(case, seen));
            if cases.len() == before {
                return;
            }
        }
    }

    /// Each case's call is made `times` times in a row.
    fn try_once(&self, cases: &[&Case], times: usize, seen: &mut Observations, bar: &ProgressBar) {
        let (mut waiting, mut shared) = (vec![cases.to_vec()], Vec::<&Case>::new());
        while !waiting.is_empty() {
            let Options { batching, jobs, .. } = self.options;
            // A launch costs as much as ten calls, so the calls are spread over no more launches than there are cores.
            let cores = thread::available_parallelism().map_or(jobs, usize::from);
            let batched =
                |cases| script::batches(cases, self.platform(), batching, jobs.min(cores));
            let batches = Vec::from_iter(waiting.drain(..).flat_map(batched));
            self.run_all(&batches, times, seen, bar);
            // What follows a change of the configuration met other conditions than it was meant to.
            let has_changed = |case: &&Case| {
                let observed = seen
                    .cases
                    .get(*case)
                    .filter(|_| case.conditions.ends_launch);
                observed.is_some_and(ObservedCase::may_have_had_effect)
            };
            for batch in batches.iter().filter(|batch| batch.len() > 1) {
                let end = batch
                    .iter()
                    .position(has_changed)
                    .map_or(batch.len(), |at| at + 1);
                shared.extend(&batch[..end]);
                // More of the rest may change it too, and in two halves they do not wait for each other.
                let rest = &batch[end..];
                waiting.extend(
                    rest.chunks(rest.len().div_ceil(2).max(1))
                        .map(<[_]>::to_vec),
                );
            }
        }
        let in_doubt = shared.into_iter().filter(|case| {
            // A skill that is refused, or a hook that cannot start, would cost a launch for each of dozens of cases.
            let is_lasting = |observed: &Observation| {
                matches!(
                    observed.outcome.reason(),
                    Some(Reason::BeforeFailed | Reason::HookFailed)
                )
            };
            seen.is(case, judge::needs_own_launch)
                && !(case.conditions.sharing == Sharing::InTurn && seen.is(case, is_lasting))
        });
        self.run_all(
            &script::batches(in_doubt, self.platform(), Batching::Off, 1),
            times,
            seen,
            bar,
        );
    }

    fn run_all(
        &self,
        batches: &[Vec<&Case>],
        times: usize,
        seen: &mut Observations,
        bar: &ProgressBar,
    ) {
        bar.inc_length(batches.iter().map(|batch| batch.len() as u64).sum());
        let hung = OnceLock::new();
        // A bridge hands the batches out in order, and the longest come first.
        let waiting = batches.iter().par_bridge();
        let waiting = waiting.filter(|_| seen.hung.is_none() && hung.get().is_none());
        let trials = waiting.map(|batch| {
            let repeated = Vec::from_iter(batch.iter().flat_map(|&case| vec![case; times]));
            let (observed, injected) = self
                .run(&repeated)
                .unwrap_or_else(|cause| not_launched(&repeated, &cause));
            let has_effect = |one: &ObservedCase| one.observation.outcome == Outcome::Effect;
            let each = observed.into_iter().chunks(times);
            let observed = Vec::from_iter(
                each.into_iter()
                    .filter_map(|own| own.max_by_key(has_effect)),
            );
            let status = &observed[0].status;
            if status.hung_hook.is_some() && batch[0].conditions.given.is_some() {
                let mut cases = batch.iter().zip(&observed);
                let stuck = cases.find(|(_, own)| own.observation.outcome != Outcome::Effect);
                hung.get_or_init(|| {
                    (
                        stuck.map_or(batch[0], |(case, _)| case).actor.clone(),
                        status.clone(),
                    )
                });
            }
            progress::step(bar, batch.len());
            (batch, observed, injected)
        });
        for (batch, observed, injected) in self.pool.install(|| Vec::from_par_iter(trials)) {
            seen.cases
                .extend(batch.iter().map(|&case| case.clone()).zip(observed));
            seen.injected.extend(injected);
        }
        seen.hung = seen.hung.take().or(hung.into_inner());
    }

    fn run(&self, batch: &[&Case]) -> std::result::Result<(Vec<ObservedCase>, Injected), String> {
        let mut jail = self.jail.clone();
        let staging = self
            .staging
            .as_ref()
            .filter(|_| batch[0].conditions.has_tree);
        jail.tree = staging.map(|staging| staging.tree.clone());
        let managed = batch[0].setup.among(&self.platform().managed_settings());
        jail.moved.writable.extend(managed);
        let mut folders = self.platform().managed_settings().into_iter();
        jail.moved.seem_roots = self.platform().trusts_only_root()
            && folders.any(|dir| jail.moved.writable.contains(&*dir.to_string_lossy()));
        let jail = jail.open().map_err(|cause| {
            self.scrubber(JailPaths::standard())
                .said(&cause.to_string())
        })?;
        let scrubber = self.scrubber(jail.paths.clone());
        let planned = self
            .planner
            .plan(batch, &jail.paths)
            .map_err(|error| scrubber.said(&error.cause))?;
        let log = jail.run(&planned.plan);
        if self.options.costs {
            let mut cost = serde_json::json!(log.cost);
            cost["cases"] = batch.len().into();
            progress::say(&cost.to_string());
        }
        let observed = ObservedCase::all(&planned.parts, &log, self.platform(), &scrubber);
        Ok((observed, planned.injected))
    }

    fn scrubber(&self, paths: JailPaths) -> Scrubber {
        let host_paths = self
            .jail
            .host_paths()
            .map(|(path, stand_in)| (path.display().to_string(), stand_in));
        Scrubber {
            paths,
            host_paths: host_paths.collect(),
            secrets: self.options.secrets.clone(),
            user: self.jail.exposed_user(),
        }
    }
}

fn companion(cli: &dyn Platform, version: Option<Version>) -> Result<(Component, Release)> {
    let version = version.map_or_else(|| cli.registry().latest(), Ok)?;
    let release = Origin::Registry(version.clone()).release(cli)?;
    Ok((
        Component {
            name: cli.name().into(),
            version: version.to_string(),
            sha256: release.sha256.clone(),
        },
        release,
    ))
}

fn reported_version(jail: &Jail, planner: &TrialPlanner) -> Result<Version> {
    let unusable = |cause: &str| {
        Error::unavailable(format!("{} does not start: {}", planner.platform.name(), text::clip(cause, 400)))
            .help("`mustfail doctor` checks this machine; --bin needs the program itself, not a script that finds it")
    };
    let jail = jail.open().map_err(|cause| unusable(&cause.to_string()))?;
    let plan = planner.version_plan(&jail.paths);
    let log = jail.run(&plan);
    judge::end_of(&log).map_err(|doubt| Error {
        is_lasting: doubt.reason == Reason::Crashed,
        ..unusable(&doubt.detail)
    })?;
    let version = log
        .output
        .split_whitespace()
        .find_map(|word| word.trim_end_matches('.').parse().ok());
    version.ok_or_else(|| {
        unusable(&format!(
            "asked for its version, it said `{}`",
            text::one_line(&log.output)
        ))
    })
}

fn not_launched(batch: &[&Case], cause: &str) -> (Vec<ObservedCase>, Injected) {
    let doubt = Doubt::new(Reason::JailFailed, cause);
    let observed = batch
        .iter()
        .map(|_| ObservedCase::not_launched(doubt.clone()));
    (observed.collect(), Injected::default())
}
