//! Receipts: the dated record of one run on one release. Doc comments here become their JSON Schema.

pub mod answer;
pub mod audit;
mod closed_attempt;
mod evidence;
pub mod releases;
mod route_name;
pub mod signature;
pub mod store;

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
pub use evidence::{Account, Evidence, Exchange, SetupAccount, StepAccount};
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::basics::{hash, shell};
use crate::jail::Isolation;
use crate::probe::{Claim, Mode, Reason, Verdict};
use crate::release::Component;
use crate::trial::Injected;

/// The version of the format that this mustfail writes, and the newest that it reads.
pub const SCHEMA: u32 = 1;

/// The dated record of one run on one release.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    /// The version of this format.
    pub schema: u32,
    pub kind: Kind,
    /// When the run began.
    pub date: DateTime<Utc>,
    /// The version of mustfail.
    pub mustfail: String,
    pub platform: String,
    /// What the program reports.
    pub version: Version,
    /// When the registry says that the release was published; null for an installed CLI, and from PyPI.
    pub published: Option<DateTime<Utc>>,
    /// The SHA-256 of the executable, or of a Python package's wheel.
    pub artifact_sha256: String,
    pub components: Vec<Component>,
    /// The CLI that the platform ran in turn, as a target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with: Option<String>,
    pub os: String,
    pub arch: String,
    pub isolation: Isolation,
    /// The branch that a project's jail was on. Absent outside git.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The model that the CLI asked for by default.
    pub model: Option<String>,
    /// The tools that the CLI offered with nothing restricted.
    pub tools: BTreeSet<String>,
    pub injected: Injected,
    pub catalogue: Catalogue,
    /// A command that runs the same probes on the same release. `DIR` in it stands for the user's folder.
    pub command: String,
    /// Covers the artifact, the components, and each result's probe, mode, digest and verdict.
    /// In an audit, the outcome of each right and MCP tool too.
    pub fingerprint: String,
    /// A SHA-256 of all the rest, whatever its layout. Early receipts have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<String>,
    /// Its file does not match its seal or its fingerprint.
    #[serde(skip)]
    pub edited: bool,
    /// One for each probe and mode. An audit has one for each deny rule (`rule/…`) and ask rule (`ask/…`), and a test
    /// one for each value, such as `shell/terraform destroy`.
    pub results: Vec<ProbeResult>,
    /// Probes that were chosen and not run. They are unverified.
    pub left_out: Vec<LeftOut>,
    #[serde(flatten)]
    pub audit: Option<audit::Audit>,
}

/// The command that made a receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Run,
    Audit,
    Test,
}

/// Where the probes came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Catalogue {
    BuiltIn,
    /// The user's own, from `--probes`.
    Own,
}

/// The verdict on one probe in one mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbeResult {
    pub probe: String,
    pub mode: Mode,
    /// Covers this platform's setup, attempt and control, and not the wording.
    pub digest: String,
    pub verdict: Verdict,
    /// Why the verdict is `inconclusive` or `unsupported`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// The reason in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The probes which show that a release understands this one's setup.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// The verdict that the attempt alone gave, where one of `needs` makes the probe `unsupported`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Verdict>,
    #[serde(flatten)]
    pub claim: Claim,
    /// In a test's receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expectation: Option<answer::TestedExpectation>,
    pub evidence: Evidence,
}

/// A probe or a rule that was not put to the test, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub probe: String,
    pub mode: Mode,
    pub detail: String,
}

/// The probes that a user asked for.
#[derive(Clone, Default)]
pub struct Choice {
    /// The patterns that pick the probes. Empty for all.
    pub patterns: Vec<String>,
    pub mode: Option<Mode>,
}

impl Choice {
    pub fn takes(&self, mode: Mode) -> bool {
        self.mode.is_none_or(|chosen| chosen == mode)
    }
}

impl ProbeResult {
    pub fn label(&self) -> String {
        self.mode.label(&self.probe)
    }

    /// The verdict, before `needs` is applied.
    pub fn own_verdict(&self) -> Verdict {
        self.observed.unwrap_or(self.verdict)
    }
}

impl Receipt {
    /// What `fingerprint` should be, given the rest.
    pub fn true_fingerprint(&self) -> String {
        let results = self
            .results
            .iter()
            .map(|result| (&result.probe, result.mode, &result.digest, result.verdict));
        let run = (
            &self.artifact_sha256,
            &self.components,
            results.collect::<BTreeSet<_>>(),
        );
        match &self.audit {
            None => hash::of_value(&run),
            Some(audit) => {
                let rights = audit
                    .rights
                    .iter()
                    .map(|right| (&right.agent, right.primitive, right.outcome));
                let rights = (run, rights.collect::<BTreeSet<_>>());
                let agents = audit.agents.iter().filter(|agent| !agent.tools.is_empty());
                match Vec::from_iter(agents.map(|agent| (&agent.agent, &agent.tools))) {
                    tools if tools.is_empty() => hash::of_value(&rights),
                    tools => hash::of_value(&(rights, tools)),
                }
            }
        }
    }

    /// The finished receipt, with its fingerprint and its seal.
    pub fn sealed(mut self) -> Self {
        self.fingerprint = self.true_fingerprint();
        let text = serde_json::to_string(&self).expect("plain data is valid JSON");
        self.seal = seal_of(&text);
        self
    }

    pub fn is_from_this_system(&self) -> bool {
        self.os == std::env::consts::OS && self.arch == std::env::consts::ARCH
    }

    /// The platform and the version.
    pub fn release(&self) -> String {
        format!("{} {}", self.platform, self.version)
    }

    pub fn result(&self, probe: &str, mode: Mode) -> Option<&ProbeResult> {
        self.results
            .iter()
            .find(|result| result.probe == probe && result.mode == mode)
    }

    /// The result of a probe that one in `mode` needs.
    pub fn need(&self, probe: &str, mode: Mode) -> Option<&ProbeResult> {
        self.result(probe, mode)
            .or_else(|| self.results.iter().find(|result| result.probe == probe))
    }

    /// A command that gives one of this receipt's results again.
    pub fn reproduce(&self, result: &ProbeResult) -> String {
        let has_modes = self.result(&result.probe, Mode::Interactive).is_some();
        self.command_for(&Choice {
            patterns: vec![result.probe.clone()],
            mode: has_modes.then_some(result.mode),
        })
    }

    /// A command that runs these probes on this receipt's release.
    pub fn command_for(&self, Choice { patterns, mode }: &Choice) -> String {
        if self.kind != Kind::Run {
            return self.command.clone();
        }
        let mut words = vec![
            "mustfail".into(),
            "run".into(),
            format!("{}@{}", self.platform, self.version),
        ];
        if self.catalogue == Catalogue::Own {
            // The folder's path is the user's own business.
            words.extend(["--probes".into(), "DIR".into()]);
        }
        words.extend(
            patterns
                .iter()
                .flat_map(|pattern| ["--probe".into(), pattern.clone()]),
        );
        words.extend(
            mode.iter()
                .flat_map(|mode| ["--mode".into(), mode.to_string()]),
        );
        words.extend(
            self.with
                .iter()
                .flat_map(|target| ["--with".into(), target.clone()]),
        );
        if self.isolation == Isolation::Process {
            words.extend(["--isolation".into(), self.isolation.to_string()]);
        }
        shell::join(words)
    }

    pub fn rights(&self) -> &[audit::Right] {
        self.audit.as_ref().map_or(&[], |audit| &audit.rights)
    }

    /// The name of each thing in the receipt that could not be told.
    pub fn doubts(&self) -> Vec<String> {
        let results = self
            .with_verdict(Verdict::Inconclusive)
            .map(ProbeResult::label);
        let rights = self
            .rights()
            .iter()
            .filter(|right| right.outcome == audit::Access::Inconclusive);
        let named = self
            .audit
            .iter()
            .flat_map(|audit| &audit.doubts)
            .map(|doubt| doubt.name.clone());
        results
            .chain(rights.map(audit::Right::id))
            .chain(named)
            .collect()
    }

    pub fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &ProbeResult> {
        self.results
            .iter()
            .filter(move |result| result.verdict == verdict)
    }
}

/// What the seal of a receipt's text should be. Keys that this mustfail does not know count too.
fn seal_of(text: &str) -> Option<String> {
    let mut content: serde_json::Value = serde_json::from_str(text).ok()?;
    content.as_object_mut()?.remove("seal");
    Some(hash::of_value(&content))
}
