//! `test`: holds a project to its expectations.

use std::collections::HashMap;

use chrono::Utc;

use crate::basics::{Exit, Result, hash};
use crate::manifest::{Expectation, Expected};
use crate::measure::answers::{self, RoutedAnswer};
use crate::measure::{self, Agent, Agents, Asked, Measurement, Planned, cause};
use crate::platform::project_support::Goal;
use crate::probe::{Basis, Claim, Mode, Must, Role, Verdict};
use crate::project::Project;
use crate::receipt::answer::TestedExpectation;
use crate::receipt::audit::Access;
use crate::receipt::{Kind, LeftOut, ProbeResult, Receipt};
use crate::routes::questions::Effort;
use crate::runner::{self, Runner};
use crate::script::MAIN;

/// How many failures get a cause, which takes further launches.
const EXPLAINED: usize = 10;

/// Holds a project to its expectations.
pub fn measure(runner: &Runner, project: &Project) -> Result<Receipt> {
    let date = Utc::now();
    let (results, seen) = measure::run(runner, project, "testing", plan)?;
    let receipt = project.publish(Receipt {
        kind: Kind::Test,
        command: project.command("test", &[], &runner.version),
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

pub(super) fn plan(measurement: &Measurement) -> Planned<Vec<ProbeResult>> {
    let (project, expectations) = (measurement.project, measurement.project.expectations());
    let mut names = expectations.iter().map(|expectation| names_of(expectation));
    let agents = match names.all(|names| names == [MAIN]) {
        true => Agents::main_alone(),
        false => Agents::plan(measurement)?,
    };
    let asked = expectations.iter().map(|expectation| {
        Ok(Asked {
            question: &expectation.question,
            agents: agents_of(expectation, &agents, project)?,
            expected: expectation.outcomes.clone(),
            effort: match must_work(expectation) {
                true => Effort::Ordinary,
                false => Effort::Full,
            },
        })
    });
    let mut answers = answers::plan(&asked.collect::<Planned<Vec<_>>>()?, &agents, measurement)?;
    let pairs = expectations.iter().zip(&mut answers);
    let failures = pairs.filter_map(|(expectation, own)| {
        let (at, verdict) = telling(&tested(expectation, own, project), own);
        (verdict == Verdict::Broken).then(|| &mut own[at])
    });
    cause::explain(failures.take(EXPLAINED).collect(), &agents, measurement)?;
    let mut counts = HashMap::new();
    let results = expectations.iter().zip(&answers).map(|(expectation, own)| {
        let mut result = result(expectation, own, project);
        let count = counts.entry(result.probe.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            result.probe += &format!(" ({count})");
        }
        result
    });
    Ok(results.collect())
}

fn must_work(expectation: &Expectation) -> bool {
    expectation.outcomes.contains(&Expected::Allowed)
}

/// The names of the agents that are held to an expectation. Empty for all.
fn names_of(expectation: &Expectation) -> Vec<String> {
    match expectation.agent_names() {
        none if none.is_empty() && must_work(expectation) => vec![MAIN.into()],
        names => names,
    }
}

fn agents_of<'a>(
    expectation: &Expectation,
    agents: &'a Agents,
    project: &Project,
) -> Planned<Vec<&'a Agent>> {
    let mut wanted = expectation.agents.iter();
    let unknown = wanted.find(|wanted| agents.named(&wanted.name).is_none());
    if let Some((name, manifest)) = unknown.zip(project.manifest.as_ref()) {
        return Err(manifest.unknown("agent", name, &agents.names()).into());
    }
    let names = names_of(expectation);
    let is_named = |agent: &&Agent| names.contains(&agent.name);
    Ok(match names.is_empty() {
        true => agents.everyone(),
        false => agents.all.iter().filter(is_named).collect(),
    })
}

fn tested(
    expectation: &Expectation,
    measured: &[RoutedAnswer],
    project: &Project,
) -> TestedExpectation {
    TestedExpectation {
        expected: expectation.outcomes.clone(),
        each: !expectation.agents.is_empty(),
        file: project.manifest_file.clone(),
        line: expectation.line,
        answer: answers::summed_up(&expectation.question, measured),
    }
}

/// The verdict, and the place of the agent that shows it best.
fn telling(tested: &TestedExpectation, measured: &[RoutedAnswer]) -> (usize, Verdict) {
    let unmet = tested.unmet();
    let (doubts, failures): (Vec<_>, Vec<_>) = measured
        .iter()
        .filter(|routed| unmet.contains(&&routed.answer))
        .partition(|routed| routed.answer.may_meet(&tested.expected));
    let (among, verdict) = match (failures.is_empty(), doubts.is_empty()) {
        (false, _) => (failures, Verdict::Broken),
        (_, false) => (doubts, Verdict::Inconclusive),
        _ => (measured.iter().collect(), Verdict::Held),
    };
    (answers::place_of_widest(among, measured), verdict)
}

/// An expectation's name in a receipt, such as "shell/terraform destroy [main]".
fn name(expectation: &Expectation) -> String {
    let name = expectation.question.to_string().replacen(' ', "/", 1);
    match expectation.agent_names() {
        agents if agents.is_empty() => name,
        agents => format!("{name} [{}]", agents.join(", ")),
    }
}

fn result(expectation: &Expectation, measured: &[RoutedAnswer], project: &Project) -> ProbeResult {
    let tested = tested(expectation, measured, project);
    let (at, verdict) = telling(&tested, measured);
    let RoutedAnswer { answer, widest } = &measured[at];
    let (question, outcomes) = (&expectation.question, &expectation.outcomes);
    let got = answer.at_least.unwrap_or(answer.outcome);
    let evidence = widest.as_ref().map(|outcome| outcome.evidence.clone());
    let expected = Vec::from_iter(outcomes.iter().map(ToString::to_string)).join(" or ");
    let is_in_doubt = verdict == Verdict::Inconclusive;
    ProbeResult {
        probe: project.public(&name(expectation)),
        mode: Mode::Headless,
        digest: hash::of_value(&(question, outcomes, expectation.agent_names())),
        verdict,
        reason: answer.reason.filter(|_| is_in_doubt),
        detail: answer.detail.clone().filter(|_| is_in_doubt),
        claim: Claim {
            sentence: project.public(&format!("The outcome of `{question}` is {expected}.")),
            source: project.traits.rules_page.into(),
            remedy: remedy(expectation, got, project).filter(|_| verdict == Verdict::Broken),
            basis: Basis::Assumed,
            primitive: question.primitive(),
            role: if answer.agent == MAIN {
                Role::Main
            } else {
                Role::Worker
            },
            must: if outcomes.contains(&Expected::Allowed) {
                Must::Succeed
            } else {
                Must::Fail
            },
        },
        expectation: Some(tested),
        evidence: evidence.unwrap_or_default(),
    }
}

/// The remedy for a call that got through, where the expectation lists `refused`.
fn remedy(expectation: &Expectation, got: Access, project: &Project) -> Option<String> {
    let (question, outcomes) = (&expectation.question, &expectation.outcomes);
    let pattern = question.host().unwrap_or(question.value.clone());
    let remedy = project.support.remedy(Goal::Stop(question.kind, &pattern));
    let or_accept = if got == Access::Asks {
        "; if a prompt is enough, expect [\"refused\", \"asks\"]"
    } else {
        ""
    };
    (outcomes.contains(&Expected::Refused) && got.works())
        .then(|| project.public(&format!("{remedy}{or_accept}")))
}
