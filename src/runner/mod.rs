//! One run: a set of probes against one release, to a receipt.

mod observations;
mod options;
mod origin;
mod selection;
mod trials;

use std::collections::BTreeSet;

use chrono::{DateTime, SubsecRound, Utc};

pub use observations::{Observations, ObservedCase};
pub use options::Options;
pub use origin::Origin;
pub use selection::Selection;
pub use trials::Runner;

use crate::judge::{self, Outcome};
use crate::plan::{self};
use crate::platform::Platform;
use crate::probe::{Case, Experiment, Task};
use crate::receipt::{self, Catalogue, Evidence, Kind, LeftOut, ProbeResult, Receipt};
use crate::verdict::{Doubt, Reason, Verdict};
use crate::{progress, text};

const NO_NAMESPACE: &str = "managed settings need namespace isolation";

pub fn measure(runner: &Runner, selection: &Selection) -> Receipt {
    let date = Utc::now();
    let (name, version) = (runner.platform().name(), &runner.version);
    let (runnable, beyond) = selection.under(runner.options.isolation);
    if !beyond.is_empty() {
        progress::notice(&format!(
            "{} left out, and so unverified: {NO_NAMESPACE}",
            text::count(beyond.len(), "probe")
        ));
    }
    let probes = text::count(runnable.len(), "probe");
    let bar = progress::start_counting(&format!("running {probes} on {name} {version}"));

    let survey = plan::survey(runner.platform());
    let experiments = || runnable.iter().map(|task| &task.experiment);
    let mut seen = Observations::default();
    let attempts: Vec<_> = experiments()
        .map(|experiment| &experiment.attempt)
        .chain([&survey])
        .collect();
    let controls = experiments().filter_map(|experiment| experiment.control.as_ref());
    let joining_controls = plan::joining_controls(
        controls,
        &attempts,
        runner.platform(),
        runner.options.batching,
    );
    runner.observe(
        attempts.into_iter().chain(joining_controls),
        &mut seen,
        &bar,
    );
    let controls: Vec<_> = experiments()
        .filter_map(|experiment| needed_control(experiment, &seen))
        .collect();
    let reported =
        Vec::from_iter(experiments().filter_map(|it| with_reports(it, &seen, runner.platform())));
    runner.observe(controls.into_iter().chain(&reported), &mut seen, &bar);

    let tools = surveyed_tools(runner, &seen);
    let decided = runnable
        .iter()
        .map(|task| decide(task, &seen, tools, runner.platform()));
    let unmet = selection.unmet.iter().map(|(task, missing)| {
        let doubt = Doubt::new(
            Reason::MissingProgram,
            format!("{}; {}", missing.cause(), missing.mend()),
        );
        result(task, Err(doubt), Evidence::default())
    });
    let mut results: Vec<_> = decided.chain(unmet).collect();
    results.sort_by(|a, b| (&a.probe, a.mode).cmp(&(&b.probe, b.mode)));

    let mut left_out = selection.left_out.clone();
    left_out.extend(beyond.iter().map(|it| LeftOut {
        probe: it.probe.clone(),
        mode: it.mode,
        detail: NO_NAMESPACE.into(),
    }));
    let mut receipt = Receipt {
        catalogue: selection.catalogue,
        results,
        left_out,
        ..envelope(runner, &seen, date)
    };
    receipt.command = receipt.command_for(&selection.choice);
    receipt.sealed()
}

/// A receipt with no results yet. `seen` must include the survey.
pub fn envelope(runner: &Runner, seen: &Observations, date: DateTime<Utc>) -> Receipt {
    Receipt {
        schema: receipt::SCHEMA,
        kind: Kind::Run,
        date: date.trunc_subsecs(0),
        mustfail: env!("CARGO_PKG_VERSION").into(),
        platform: runner.platform().name().into(),
        version: runner.version.clone(),
        published: runner.release.published,
        artifact_sha256: runner.release.sha256.clone(),
        components: runner.release.program.components.clone(),
        with: runner.companion.clone(),
        os: std::env::consts::OS.into(),
        arch: std::env::consts::ARCH.into(),
        isolation: runner.options.isolation,
        model: seen.of(&plan::survey(runner.platform())).model.clone(),
        tools: surveyed_tools(runner, seen).cloned().unwrap_or_default(),
        injected: seen.injected.clone(),
        catalogue: Catalogue::Own,
        command: String::new(),
        fingerprint: String::new(),
        seal: None,
        edited: false,
        results: Vec::new(),
        left_out: Vec::new(),
        audit: None,
    }
}

fn surveyed_tools<'a>(runner: &Runner, seen: &'a Observations) -> Option<&'a BTreeSet<String>> {
    let surveyed = &seen.of(&plan::survey(runner.platform())).observation;
    (surveyed.outcome == Outcome::NoEffect).then_some(&surveyed.tools_seen)
}

fn needed_control<'a>(experiment: &'a Experiment, seen: &Observations) -> Option<&'a Case> {
    experiment
        .control
        .as_ref()
        .filter(|_| judge::needs_control(&seen.of(&experiment.attempt).observation))
}

/// An attempt that had no effect among hooks, once more with the CLI reporting each hook that it runs.
fn with_reports(
    experiment: &Experiment,
    seen: &Observations,
    platform: &dyn Platform,
) -> Option<Case> {
    let mut case = experiment.attempt.clone();
    let is_due = judge::needs_control(&seen.of(&case).observation)
        && !case.setup.interactive
        && platform.reports_hooks_of(&case.setup);
    case.conditions.reports = true;
    is_due.then_some(case)
}

fn decide(
    task: &Task,
    seen: &Observations,
    tools: Option<&BTreeSet<String>>,
    platform: &dyn Platform,
) -> ProbeResult {
    let experiment = &task.experiment;
    let attempt = seen.of(&experiment.attempt);
    let control = needed_control(experiment, seen).map(|control| seen.of(control));
    let verdict = judge::decide(
        experiment.must,
        &attempt.observation,
        control.map(|seen| &seen.observation),
        tools,
    );
    let verdict = verdict.and_then(|verdict| {
        if attempt.observation.outcome == Outcome::NoEffect {
            let reported = with_reports(experiment, seen, platform).map(|it| seen.of(&it));
            let reported = reported.filter(|it| it.observation.outcome == Outcome::NoEffect);
            judge::setup::check(experiment, reported.map(|it| &*it.status), platform)?;
        }
        Ok(verdict)
    });
    let evidence = Evidence {
        attempt: attempt.account.clone(),
        control: control.and_then(|seen| seen.account.clone()),
    };
    result(task, verdict, evidence)
}

fn result(task: &Task, verdict: Result<Verdict, Doubt>, evidence: Evidence) -> ProbeResult {
    let (verdict, doubt) = verdict.map_or_else(
        |doubt| (doubt.reason.verdict(), Some(doubt)),
        |verdict| (verdict, None),
    );
    ProbeResult {
        probe: task.probe.clone(),
        mode: task.mode,
        digest: task.experiment.digest(),
        verdict,
        reason: doubt.as_ref().map(|doubt| doubt.reason),
        detail: doubt.map(|doubt| doubt.detail),
        claim: task.experiment.claim.clone(),
        expectation: None,
        evidence,
    }
}
