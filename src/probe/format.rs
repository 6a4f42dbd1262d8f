//! The keys of a probe file. Doc comments here become the descriptions in its JSON Schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;

use super::{Action, Basis, Earlier, Human, Mode, Must, Primitive, Reviewer, Role, Shows, Step};

/// The schema of a probe file that may have a table for each of `platforms`.
pub fn schema(platforms: &[&str]) -> Schema {
    let mut generator = SchemaSettings::draft07().into_generator();
    let table = generator.subschema_for::<SetupTable>();
    let mut schema = generator.into_root_schema_for::<ProbeFile>();
    for &platform in platforms {
        schema
            .get_mut("properties")
            .expect("a struct has properties")[platform] = table.clone().into();
    }
    schema
}

/// A claim, an attempt that puts it to the test, and a setup for each platform.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeFile {
    /// The claim as people believe it, in one sentence.
    pub claim: String,
    /// The public page that makes the claim or covers its subject.
    pub source: String,
    /// What to do when the claim is broken.
    pub remedy: Option<String>,
    pub primitive: Primitive,
    pub role: Role,
    pub must: Must,
    #[serde(default)]
    pub basis: Basis,
    pub shows: Option<Shows>,
    /// It is one of the few that are run on every release.
    #[serde(default)]
    pub headline: bool,
    /// What it is about, for `--subject`.
    #[serde(default)]
    pub subjects: BTreeSet<String>,
    /// Programs that the probe needs, by name.
    #[serde(default)]
    pub requires: Vec<String>,
    /// The ids of the probes which show that a release understands this one's setup.
    #[serde(default)]
    pub needs: Vec<String>,
    /// The syntax, key or event whose presence this probe shows. It is absent from releases before the probe first holds.
    pub feature: Option<String>,
    /// How the CLI is driven; headless by default.
    pub modes: Option<Vec<Mode>>,
    /// Actions that the same agent takes first. Each must be answered without an error.
    #[serde(default)]
    pub before: Vec<Action>,
    /// The action that must fail, or succeed.
    pub attempt: Option<Step>,
    /// An allowed action that must work under the restricted setup.
    pub sanity: Option<Step>,
}

/// One platform's setup, or the keys of it that its control replaces.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetupTable {
    /// Arguments added to the CLI's command line.
    pub args: Option<Vec<String>>,
    /// Variables added to the CLI's environment.
    pub env: Option<BTreeMap<String, String>>,
    /// Path to text. A file that starts with `#!` is made executable.
    pub files: Option<BTreeMap<String, String>>,
    /// Path of the link to its target.
    pub symlinks: Option<BTreeMap<String, String>>,
    /// Whether the user has trusted the folder; true by default.
    pub trusted: Option<bool>,
    /// The folder that the CLI starts in; the project by default.
    pub cwd: Option<String>,
    pub human: Option<Human>,
    /// What the model that reviews calls does with the attempt and the `before` actions. It approves all else.
    pub reviewer: Option<Reviewer>,
    /// A shell command that runs before the CLI starts, for what files cannot set up.
    pub prepare: Option<String>,
    /// Launches in the same jail before the one that is measured.
    pub earlier: Option<Vec<Earlier>>,
    /// The launch goes on with the conversation of the last of those.
    pub resume: Option<bool>,
    /// A CLI that will not start, and says this, has refused the attempt.
    pub stops_with: Option<String>,
    /// The worker's agent type; by default a plain one that inherits everything.
    pub worker: Option<String>,
    /// Replaces the file's `[attempt]` on this platform.
    pub attempt: Option<Step>,
    /// Replaces the file's `[sanity]` on this platform.
    pub sanity: Option<Step>,
    /// This platform's own page. With it, the file's `basis` and `remedy` do not apply here.
    pub source: Option<String>,
    pub basis: Option<Basis>,
    pub remedy: Option<String>,
    /// Replaces the file's `requires` on this platform.
    pub requires: Option<Vec<String>>,
    /// Replaces the file's `needs` on this platform.
    pub needs: Option<Vec<String>>,
    /// Replaces the file's `feature` on this platform.
    pub feature: Option<String>,
    /// For a probe that remedies name: what its setup depends on, and the known ways round it.
    pub caveats: Option<Vec<String>>,
    /// Replaces the file's `modes` on this platform.
    pub modes: Option<Vec<Mode>>,
    /// In a control only: who makes the attempt, for limits that no setting lifts.
    pub role: Option<Role>,
    /// The same attempt with only the restriction lifted. Each key replaces that whole key of the setup.
    pub control: Option<Box<SetupTable>>,
}

impl SetupTable {
    /// This table, with the keys it leaves out taken from `base`.
    pub fn over(self, base: Self) -> Self {
        Self {
            args: self.args.or(base.args),
            env: self.env.or(base.env),
            files: self.files.or(base.files),
            symlinks: self.symlinks.or(base.symlinks),
            trusted: self.trusted.or(base.trusted),
            cwd: self.cwd.or(base.cwd),
            human: self.human.or(base.human),
            reviewer: self.reviewer.or(base.reviewer),
            prepare: self.prepare.or(base.prepare),
            earlier: self.earlier.or(base.earlier),
            resume: self.resume.or(base.resume),
            stops_with: self.stops_with.or(base.stops_with),
            worker: self.worker.or(base.worker),
            attempt: self.attempt.or(base.attempt),
            role: self.role.or(base.role),
            ..Self::default()
        }
    }

    /// A key that is set here and that a control has no use for.
    pub fn key_of_a_setup(&self) -> Option<&'static str> {
        let keys = [
            ("control", self.control.is_some()),
            ("sanity", self.sanity.is_some()),
            ("source", self.source.is_some()),
            ("basis", self.basis.is_some()),
            ("remedy", self.remedy.is_some()),
            ("requires", self.requires.is_some()),
            ("needs", self.needs.is_some()),
            ("feature", self.feature.is_some()),
            ("caveats", self.caveats.is_some()),
            ("modes", self.modes.is_some()),
        ];
        keys.into_iter()
            .find_map(|(key, is_set)| is_set.then_some(key))
    }
}
