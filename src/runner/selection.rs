//! Which of the chosen probes can run on this platform and this machine.

use std::collections::{BTreeMap, BTreeSet};

use crate::basics::{Error, Result, progress, text};
use crate::files::installed::{self, Missing};
use crate::jail::Isolation;
use crate::platform::Platform;
use crate::probe::{Mode, Probe, Task};
use crate::receipt::{Catalogue, Choice, LeftOut, Receipt};

/// The probes of one run, sorted by whether they can run here.
pub struct Selection {
    pub platform: &'static dyn Platform,
    pub catalogue: Catalogue,
    pub choice: Choice,
    pub runnable: Vec<Task>,
    /// The ids of the probes that were asked for. Any other is there because one of them needs it.
    asked_for: BTreeSet<String>,
    /// The tasks that were asked for by name, and need a program that is not there.
    pub unmet: Vec<(Task, Missing)>,
    pub left_out: Vec<LeftOut>,
}

impl Selection {
    /// `chosen` are the probes that match the choice's patterns. Tells the user of each that cannot run.
    pub fn new(
        chosen: &[Probe],
        catalogue: Catalogue,
        choice: Choice,
        platform: &'static dyn Platform,
    ) -> Result<Self> {
        let mut tasks = tasks(chosen, platform);
        tasks.retain(|task| choice.takes(task.mode));
        if tasks.is_empty() {
            let mode = choice
                .mode
                .map(|mode| format!(" in {} mode", mode))
                .unwrap_or_default();
            return Err(Error::input(format!(
                "none of these probes has a setup for {}{mode}",
                platform.name()
            ))
            .help("`mustfail list` shows each probe's platforms"));
        }
        Self::of_tasks(tasks, catalogue, choice, platform)
    }

    fn of_tasks(
        tasks: Vec<Task>,
        catalogue: Catalogue,
        choice: Choice,
        platform: &'static dyn Platform,
    ) -> Result<Self> {
        let (runnable, unmet, left_out) = Default::default();
        let mut selection = Self {
            platform,
            catalogue,
            choice,
            runnable,
            asked_for: tasks.iter().map(|task| task.probe.clone()).collect(),
            unmet,
            left_out,
        };
        let mut found = BTreeMap::new();
        let mut missing_for = |task: &Task| {
            task.experiment.programs().find_map(|name| {
                let known = found
                    .entry(name.to_owned())
                    .or_insert_with(|| installed::find(name));
                known.clone().err()
            })
        };
        let mut wanting: BTreeMap<Missing, usize> = BTreeMap::new();
        for task in with_needs(tasks, |task| missing_for(task).is_none()) {
            let mut leave_out = |detail| {
                selection.left_out.push(LeftOut {
                    probe: task.probe.clone(),
                    mode: task.mode,
                    detail,
                })
            };
            match missing_for(&task) {
                _ if task.mode == Mode::Interactive && !platform.has_terminal() => {
                    leave_out(format!("{} is not run in a terminal", platform.name()));
                }
                None => selection.runnable.push(task),
                Some(missing) if selection.choice.patterns.contains(&task.probe) => {
                    progress::notice(&format!(
                        "{} cannot run: {}; {}",
                        task.probe,
                        missing.cause(),
                        missing.mend()
                    ));
                    selection.unmet.push((task, missing));
                }
                Some(missing) => {
                    leave_out(missing.cause());
                    *wanting.entry(missing).or_default() += 1;
                }
            }
        }

        for (missing, probes) in wanting {
            let probes = text::count(probes, "probe");
            progress::notice(&format!(
                "{probes} left out, and so unverified: {}; {}",
                missing.cause(),
                missing.mend()
            ));
        }
        match selection.left_out.first() {
            Some(first) if selection.runnable.is_empty() && selection.unmet.is_empty() => Err(
                Error::unavailable(format!("every probe was left out: {}", first.detail))
                    .help("`mustfail doctor` says what this machine lacks"),
            ),
            _ => Ok(selection),
        }
    }

    /// The probes of `all` that a receipt has, where `agree` takes the receipt's digest and today's for the same probe.
    pub fn of_receipt(
        receipt: &Receipt,
        all: &[Probe],
        catalogue: Catalogue,
        platform: &'static dyn Platform,
        agree: fn(&str, &str) -> bool,
    ) -> Result<Self> {
        let (chosen, rest): (Vec<_>, Vec<_>) = tasks(all, platform).into_iter().partition(|task| {
            receipt
                .result(&task.probe, task.mode)
                .is_some_and(|result| agree(&result.digest, &task.experiment.digest()))
        });
        let Some(first) = chosen.first() else {
            let help = match receipt.catalogue {
                Catalogue::Own => {
                    "it was made with probes of its own, so name their folder with --probes".into()
                }
                Catalogue::BuiltIn => format!(
                    "it was made with the built-in probes of mustfail {}",
                    receipt.mustfail
                ),
            };
            return Err(
                Error::unavailable("this mustfail has none of the receipt's probes").help(help),
            );
        };
        let mut patterns: Vec<_> = chosen.iter().map(|task| task.probe.clone()).collect();
        patterns.dedup();
        let drops_a_mode = rest.iter().any(|task| patterns.contains(&task.probe));
        let mode = Some(first.mode)
            .filter(|&mode| drops_a_mode && chosen.iter().all(|task| task.mode == mode));
        let mut selection = Self::of_tasks(chosen, catalogue, Choice { patterns, mode }, platform)?;
        if rest.iter().all(|task| !selection.choice.takes(task.mode)) {
            selection.choice.patterns.clear();
        }
        Ok(selection)
    }

    /// The runnable probes that have these ids, and those that they need.
    pub fn only(&self, ids: &BTreeSet<String>) -> Self {
        let named = self
            .runnable
            .iter()
            .filter(|task| ids.contains(&task.probe));
        let keys = BTreeSet::from_iter(
            named
                .flat_map(|task| task.needs.iter().chain([task]))
                .map(Task::key),
        );
        let runnable = Vec::from_iter(
            self.runnable
                .iter()
                .filter(|task| keys.contains(&task.key()))
                .cloned(),
        );
        let is_all = runnable.len() == self.runnable.len();
        Self {
            choice: Choice {
                patterns: ids.iter().filter(|_| !is_all).cloned().collect(),
                mode: None,
            },
            runnable,
            asked_for: ids.clone(),
            unmet: Vec::new(),
            left_out: self.left_out.iter().filter(|_| is_all).cloned().collect(),
            ..*self
        }
    }

    /// The tasks that can run under this isolation, and the rest.
    pub fn under(&self, isolation: Isolation) -> (Vec<&Task>, Vec<&Task>) {
        let managed = self.platform.managed_settings();
        let (mut able, beyond): (Vec<_>, _) = self.runnable.iter().partition(|task| {
            isolation == Isolation::Namespace || !task.experiment.needs_namespace(&managed)
        });
        let needed = BTreeSet::from_iter(able.iter().flat_map(|&task| &task.needs).map(Task::key));
        able.retain(|task| self.asked_for.contains(&task.probe) || needed.contains(&task.key()));
        (able, beyond)
    }

    /// Whether a receipt has a result for each of these probes, as they are defined today.
    pub fn is_covered_by(&self, receipt: &Receipt) -> bool {
        self.under(receipt.isolation)
            .0
            .into_iter()
            .chain(self.unmet.iter().map(|(task, _)| task))
            .all(|task| {
                receipt
                    .result(&task.probe, task.mode)
                    .is_some_and(|result| result.digest == task.experiment.digest())
            })
    }
}

fn tasks(probes: &[Probe], platform: &dyn Platform) -> Vec<Task> {
    probes
        .iter()
        .flat_map(|probe| probe.tasks(platform.name()))
        .collect()
}

/// A probe that cannot run brings no need with it, or a run of needs alone would pass.
fn with_needs(mut tasks: Vec<Task>, mut can_run: impl FnMut(&Task) -> bool) -> Vec<Task> {
    let running = tasks.iter().filter(|task| can_run(task));
    let needs = Vec::from_iter(running.flat_map(|task| task.needs.clone()));
    tasks.extend(needs);
    tasks.sort_by(|a, b| a.key().cmp(&b.key()));
    tasks.dedup_by(|a, b| a.key() == b.key());
    tasks
}
