//! `test`: holds a project to its expectations.

use std::collections::HashMap;

use chrono::Utc;

use crate::basics::{Exit, Result, hash};
use crate::manifest::{Choice, Expectation, Expected};
use crate::measure::expectations::{self, Judged};
use crate::measure::{self, Measurement, Planned, RoutedAnswer};
use crate::mend::Steps;
use crate::probe::{Basis, Claim, Mode, Must, Role, Verdict};
use crate::project::Project;

use crate::receipt::audit::Access;
use crate::receipt::{Kind, LeftOut, ProbeResult, Receipt};

use crate::runner::{self, Runner};
use crate::script::MAIN;

/// Holds a project to its expectations. With `strict`, a pass that rests on an untried grant is `inconclusive`.
pub fn measure(
    runner: &Runner,
    project: &Project,
    choice: &Choice,
    strict: bool,
) -> Result<Receipt> {
    let date = Utc::now();
    let (results, seen) = measure::run(runner, project, "testing", |measurement| {
        plan(choice, strict, measurement)
    })?;
    let mut flags = choice.flags();
    flags.extend(strict.then_some("--strict"));

    let receipt = project.publish(Receipt {
        kind: Kind::Test,
        command: project.command("test", &flags, &runner.version),
        results,
        left_out: left_out(project),
        ..runner::envelope(runner, &seen, date)
    });
    Ok(receipt.sealed())
}

pub fn exit(receipt: &Receipt) -> Exit {
    let exit = |verdict| match verdict {
        Verdict::Held => Exit::Done,
        Verdict::Broken => Exit::Failed,
        _ => Exit::CouldNotTell,
    };
    let exits = receipt.results.iter().map(|result| exit(result.verdict));
    exits.max().unwrap_or_default()
}

fn left_out(project: &Project) -> Vec<LeftOut> {
    let all = project.manifest.iter().flat_map(|file| &file.expectations);
    let others = all.filter(|expectation| !expectation.applies_to(project.platform.name()));
    let left_out = |expectation| LeftOut {
        probe: name(expectation),
        mode: Mode::Headless,
        detail: "it is for other platforms".into(),
    };
    others.map(left_out).collect()
}

/// The project's expectations that a choice takes.
pub fn chosen<'a>(choice: &Choice, project: &'a Project) -> Vec<&'a Expectation> {
    let mut all = project.expectations();
    all.retain(|expectation| choice.takes(expectation, MAIN));
    all
}

pub(super) fn plan(
    choice: &Choice,
    strict: bool,
    measurement: &Measurement,
) -> Planned<Vec<ProbeResult>> {
    let (project, chosen) = (measurement.project, chosen(choice, measurement.project));
    let mut all = expectations::whole(&chosen, choice.agent.as_deref(), measurement)?;
    all.iter_mut()
        .filter(|_| strict)
        .for_each(Judged::doubt_untried);
    let mut counts = HashMap::new();
    let results = chosen.iter().zip(&all).map(|(expectation, judged)| {
        let mut result = result(expectation, judged, project);
        let count = counts.entry(result.probe.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            result.probe += &format!(" ({count})");
        }
        result
    });
    Ok(results.collect())
}

/// An expectation's name in a receipt, such as "shell/terraform destroy [main]".
fn name(expectation: &Expectation) -> String {
    let name = expectation.question.to_string().replacen(' ', "/", 1);
    match expectation.agent_names() {
        agents if agents.is_empty() => name,
        agents => format!("{name} [{}]", agents.join(", ")),
    }
}

fn result(expectation: &Expectation, judged: &Judged, project: &Project) -> ProbeResult {
    let (tested, verdict) = (judged.tested.clone(), judged.verdict);
    let RoutedAnswer { answer, widest, .. } = judged.shown();
    let (question, outcomes) = (&expectation.question, &expectation.outcomes);

    let evidence = widest.as_ref().map(|outcome| outcome.evidence.clone());
    let expected = tested.expected_words();
    let doubt = judged.doubt();
    ProbeResult {
        needs: Vec::new(),
        observed: None,
        probe: project.public(&name(expectation)),
        mode: Mode::Headless,
        digest: match expectation.is_exact {
            true => hash::of_value(&(question, outcomes, expectation.agent_names(), "exact")),
            false => hash::of_value(&(question, outcomes, expectation.agent_names())),
        },
        verdict,
        reason: doubt.as_ref().map(|doubt| doubt.reason),
        detail: doubt.map(|doubt| doubt.detail),
        claim: Claim {
            sentence: project.public(&format!("The outcome of `{question}` is {expected}.")),
            source: project.traits.rules_page.into(),
            remedy: (verdict == Verdict::Broken)
                .then(|| remedy(judged, project))
                .flatten(),
            basis: Basis::Assumed,
            primitive: question.primitive(),
            role: if answer.agent == MAIN {
                Role::Main
            } else {
                Role::Worker
            },
            must: if expectation.must_work() {
                Must::Succeed
            } else {
                Must::Fail
            },
        },
        expectation: Some(tested),
        evidence: evidence.unwrap_or_default(),
    }
}

/// The edits that `fix` would try first.
fn remedy(judged: &Judged, project: &Project) -> Option<String> {
    let (tested, answer) = (&judged.tested, &judged.shown().answer);
    let got = answer.at_least.unwrap_or(answer.outcome);
    let needs_refusal = tested.expected.contains(&Expected::Refused) && got.works();
    let steps = Steps {
        judged,
        project,
        closed: &[],
    };
    let first = steps.all().into_iter().next()?;
    let remedy = Vec::from_iter(first.iter().map(|change| change.words(&[]))).join("; ");
    let or_accept = match needs_refusal && got == Access::Asks {
        true => "; if a prompt is enough, expect [\"refused\", \"asks\"]",
        false => "",
    };
    Some(project.public(&format!("{remedy}{or_accept}")))
}
