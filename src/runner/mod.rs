//! One run: a set of probes against one release, to a receipt.

mod accounts;
mod observations;
mod options;
mod origin;
mod scrub;
mod selection;
mod trials;
mod wants;

use std::collections::BTreeSet;

use chrono::{DateTime, SubsecRound, Utc};
use indicatif::ProgressBar;

pub use observations::{Observations, ObservedCase};
pub use options::Options;
pub use origin::Origin;
pub use scrub::Scrubber;
pub use selection::Selection;
pub use trials::Runner;

use crate::basics::{progress, text};
use crate::judge::{self, Outcome};
use crate::platform::Platform;
use crate::probe::{Case, Doubt, Experiment, Must, Reason, Setup, Task, Verdict};
use crate::receipt::{self, Catalogue, Evidence, Kind, LeftOut, ProbeResult, Receipt};
use crate::script;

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

    let platform = runner.platform();
    let mut seen = Observations::default();
    let (without_mode, runnable) = by_mode(runnable, runner, &mut seen, &bar);
    let written = Vec::from_iter(runnable.iter().map(|task| &task.experiment));
    observe(runner, &written, &mut seen, &bar);
    let by_rules = starts_with_model(&seen, platform)
        .then(|| Vec::from_iter(written.iter().map(|test| without_model(test, platform))));
    if let Some(all) = &by_rules {
        observe(runner, &Vec::from_iter(all), &mut seen, &bar);
    }

    let tools = surveyed_tools(runner, &seen);
    let decided = runnable.iter().enumerate().map(|(place, task)| {
        let of = |experiment| decide(task, experiment, &seen, tools, platform);
        let by_rules = by_rules.as_ref().map(|all| of(&all[place]));
        let Experiment { must, attempt, .. } = &task.experiment;
        // A must-fail probe with no setup speaks of the release's defaults, so it holds only if it holds as written.
        let is_of_defaults = *must == Must::Fail && attempt.setup == Setup::default();
        let by_rules = by_rules.filter(|result| !is_of_defaults || result.verdict != Verdict::Held);
        by_rules.unwrap_or_else(|| of(&task.experiment))
    });
    let unmet = selection.unmet.iter().map(|(task, missing)| {
        let doubt = Doubt::new(
            Reason::MissingProgram,
            format!("{}; {}", missing.cause(), missing.mend()),
        );
        result(task, Err(doubt), Evidence::default())
    });
    let no_mode = Doubt::new(
        Reason::NoSuchMode,
        "this release has no mode in which a model reviews calls",
    );
    let without_mode = without_mode
        .iter()
        .map(|task| result(task, Err(no_mode.clone()), Evidence::default()));
    let mut results: Vec<_> = decided.chain(unmet).chain(without_mode).collect();
    results.sort_by(|a, b| (&a.probe, a.mode).cmp(&(&b.probe, b.mode)));
    apply_needs(&mut results, &selection.runnable);

    let mut left_out = selection.left_out.clone();
    left_out.extend(beyond.iter().map(|task| LeftOut {
        probe: task.probe.clone(),
        mode: task.mode,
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

/// A rule that is not understood forbids nothing and grants nothing, so what came of the attempt shows nothing.
fn apply_needs(results: &mut [ProbeResult], tasks: &[Task]) {
    let place = |results: &[ProbeResult], task: &Task| {
        results
            .iter()
            .position(|result| (&*result.probe, result.mode) == task.key())
    };
    for task in tasks {
        let mut needs = task
            .needs
            .iter()
            .filter_map(|need| Some((need, results[place(results, need)?].own_verdict())));
        let unmet = needs.find(|(_, verdict)| verdict.fails_a_need());
        let Some(((need, verdict), own)) = unmet.zip(place(results, task)) else {
            continue;
        };
        let what = need
            .experiment
            .feature
            .as_deref()
            .unwrap_or("the probe's setup");
        let result = &mut results[own];
        result.observed = Some(result.verdict);
        (result.verdict, result.reason) = (Verdict::Unsupported, Some(Reason::NotUnderstood));
        result.detail = Some(format!(
            "this release does not understand {what}: {} is {verdict}",
            need.probe
        ));
    }
}

/// The tasks that play a reviewer which this release would never ask, and the others.
fn by_mode<'a>(
    tasks: Vec<&'a Task>,
    runner: &Runner,
    seen: &mut Observations,
    bar: &ProgressBar,
) -> (Vec<&'a Task>, Vec<&'a Task>) {
    let plays_reviewer = |task: &&Task| task.experiment.attempt.setup.reviewer.is_some();
    let survey =
        script::review_survey(runner.platform()).filter(|_| tasks.iter().any(plays_reviewer));
    runner.observe(&survey, seen, bar);
    let lacks_mode = survey.is_none_or(|survey| {
        let surveyed = seen.of(&survey);
        match surveyed.observation.outcome.reason() {
            None => surveyed.status.loaded.is_some() && !surveyed.model_decides(runner.platform()),
            Some(reason) => reason == Reason::UnknownFlag,
        }
    });
    tasks
        .into_iter()
        .partition(|task| lacks_mode && plays_reviewer(task))
}

/// The attempts, the survey, and whatever else their verdicts need.
fn observe(
    runner: &Runner,
    experiments: &[&Experiment],
    seen: &mut Observations,
    bar: &ProgressBar,
) {
    let (platform, experiments) = (runner.platform(), experiments.iter().copied());
    let survey = script::survey(platform);
    let attempts = Vec::from_iter(
        experiments
            .clone()
            .map(|test| &test.attempt)
            .chain([&survey]),
    );
    let controls = experiments.clone().filter_map(|test| test.control.as_ref());
    let joining_controls =
        script::joining_controls(controls, &attempts, platform, runner.options.batching);
    runner.observe(attempts.into_iter().chain(joining_controls), seen, bar);
    let controls = Vec::from_iter(
        experiments
            .clone()
            .filter_map(|test| needed_control(test, seen)),
    );
    let reported =
        Vec::from_iter(experiments.filter_map(|test| with_reports(test, seen, platform)));
    runner.observe(controls.into_iter().chain(&reported), seen, bar);
}

/// Whether the release lets a model approve calls unless it is told not to. That says nothing about a rule.
fn starts_with_model(seen: &Observations, platform: &dyn Platform) -> bool {
    let survey = seen.of(&script::survey(platform));
    match survey.status.loaded {
        Some(_) => survey.model_decides(platform),
        None => seen.cases.values().any(|case| case.model_decides(platform)),
    }
}

fn without_model(experiment: &Experiment, platform: &dyn Platform) -> Experiment {
    let mut experiment = experiment.clone();
    let cases = experiment
        .control
        .iter_mut()
        .chain([&mut experiment.attempt]);
    cases.for_each(|case| platform.keep_model_out(&mut case.setup));
    experiment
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
        branch: None,
        model: seen.of(&script::survey(runner.platform())).model.clone(),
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
    let surveyed = &seen.of(&script::survey(runner.platform())).observation;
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
    experiment: &Experiment,
    seen: &Observations,
    tools: Option<&BTreeSet<String>>,
    platform: &dyn Platform,
) -> ProbeResult {
    let attempt = seen.of(&experiment.attempt);
    let control = needed_control(experiment, seen).map(|control| seen.of(control));
    let verdict = judge::decide(
        experiment.must,
        &attempt.observation,
        control.map(|seen| &seen.observation),
        tools,
    );
    let verdict = verdict.and_then(|verdict| {
        let was_kept_out = *experiment != task.experiment;
        if verdict == Verdict::Held && was_kept_out && attempt.model_decides(platform) {
            return Err(Doubt::new(
                Reason::ModelDecides,
                "this release lets a model decide what is permitted, and the setup undid the switch against that",
            ));
        }
        if attempt.observation.outcome == Outcome::NoEffect {
            let reported = with_reports(experiment, seen, platform).map(|case| seen.of(&case));
            let reported = reported.filter(|run| run.observation.outcome == Outcome::NoEffect);
            judge::setup::check(experiment, reported.map(|run| &*run.status), platform)?;
        }
        Ok(verdict)
    });
    let evidence = Evidence {
        attempt: attempt.account.clone(),
        control: control.and_then(|seen| seen.account.clone()),
        objection: None,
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
        needs: task.needs.iter().map(|need| need.probe.clone()).collect(),
        observed: None,
        claim: task.experiment.claim.clone(),
        expectation: None,
        evidence,
    }
}
