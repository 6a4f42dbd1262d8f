//! Probes: the file format and the catalogue.

mod case;
pub mod catalogue;
mod check;
mod format;
mod needs;
mod parse;
pub mod remedy;
mod step;
mod step_table;
pub mod template;
mod terms;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use case::{Actor, Case, Channel, Conditions, Earlier, Setup, Sharing, StandIn};
pub use format::schema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use step::{Action, Effect, Step};
pub use terms::{Basis, Human, Mode, Must, Primitive, Role, Shows};
pub use verdict::{Doubt, Reason, Verdict};

use crate::basics::hash;
pub use crate::wire::Reviewer;

/// A table that a probe file may have.
#[derive(Clone)]
pub struct PlatformTable {
    pub name: &'static str,
    /// The folders of its managed settings, where its setups may put files too.
    pub managed: Vec<PathBuf>,
}

/// A claim, and how each platform puts it to the test.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    /// The file's path under the probes folder, less `.toml`.
    pub id: String,
    pub claim: Claim,
    pub shows: Option<Shows>,
    pub headline: bool,
    pub subjects: BTreeSet<String>,
    /// The experiments, by platform name.
    pub experiments: BTreeMap<String, Experiment>,
    /// The probes that its experiments need, and those that they need in turn.
    pub needed: Vec<Probe>,
}

/// One probe on one platform in one mode: what a result is for.
#[derive(Clone, Debug)]
pub struct Task {
    pub probe: String,
    pub mode: Mode,
    pub experiment: Experiment,
    /// The tasks which show that a release understands its setup, directly or through each other.
    pub needs: Vec<Task>,
}

impl Task {
    /// The probe's id and the mode.
    pub fn key(&self) -> (&str, Mode) {
        (&self.probe, self.mode)
    }
}

impl Probe {
    pub fn tasks(&self, platform: &str) -> Vec<Task> {
        let modes = self
            .experiments
            .get(platform)
            .into_iter()
            .flat_map(|own| &own.modes);
        modes
            .filter_map(|&mode| self.task(platform, mode, &self.needed))
            .collect()
    }

    /// The task in `mode`, or else in the probe's only one.
    fn task(&self, platform: &str, mode: Mode, needed: &[Probe]) -> Option<Task> {
        let mut experiment = self.experiments.get(platform)?.clone();
        let mode = *experiment.modes.get(&mode).or(experiment.modes.first())?;
        for case in [&mut experiment.attempt]
            .into_iter()
            .chain(&mut experiment.control)
        {
            case.setup.interactive = mode == Mode::Interactive;
        }
        let mut needs: Vec<Task> = Vec::new();
        let direct = needed
            .iter()
            .filter(|probe| experiment.needs.contains(&probe.id));
        for need in direct.filter_map(|probe| probe.task(platform, mode, needed)) {
            // What a need rests on comes first, since it is the cause to name.
            for task in need.needs.clone().into_iter().chain([need]) {
                if needs.iter().all(|known| known.key() != task.key()) {
                    needs.push(task);
                }
            }
        }
        Some(Task {
            probe: self.id.clone(),
            mode,
            experiment,
            needs,
        })
    }
}

/// What a probe asserts. Receipts repeat it, so that they can be read without the probe's file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    /// The claim, in one sentence.
    #[serde(rename = "claim")]
    pub sentence: String,
    /// The public page that makes the claim or covers its subject.
    pub source: String,
    /// What to do when the claim is broken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    pub basis: Basis,
    pub primitive: Primitive,
    pub role: Role,
    pub must: Must,
}

/// How a claim is put to the test on one platform.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Experiment {
    /// The claim, with this platform's own source, basis and remedy.
    #[serde(skip)]
    pub claim: Claim,
    #[serde(skip)]
    pub requires: Vec<String>,
    /// The ids of the probes that it needs.
    #[serde(skip)]
    pub needs: Vec<String>,
    /// The syntax, key or event whose presence it shows.
    #[serde(skip)]
    pub feature: Option<String>,
    /// What its setup depends on, and the known ways round it.
    #[serde(skip)]
    pub caveats: Vec<String>,
    #[serde(skip)]
    pub modes: BTreeSet<Mode>,
    pub must: Must,
    pub attempt: Case,
    /// Absent when the file gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<Case>,
}

impl Experiment {
    /// The programs that the experiment requires, and curl if it runs it: that is so common that files do not say so.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let runs_curl = |action: &Action| match action {
            Action::Shell { command } => command
                .split([' ', '\'', '"', '/'])
                .any(|word| word == "curl"),
            _ => false,
        };
        self.requires
            .iter()
            .map(String::as_str)
            .chain(self.attempt.actions().any(runs_curl).then_some("curl"))
    }

    /// Whether the experiment has a file in one of these folders, which only a namespace can give it.
    pub fn needs_namespace(&self, managed: &[PathBuf]) -> bool {
        let mut cases = [&self.attempt].into_iter().chain(&self.control);
        cases.any(|case| !case.setup.among(managed).is_empty())
    }

    /// The hash that baselines are matched by, so a key added to the format must not be serialised at its default.
    pub fn digest(&self) -> String {
        hash::of_value(self)
    }
}
