//! The planner of `test`, and its verdicts.

use std::collections::HashMap;

use crate::basics::hash;
use crate::manifest::{Expectation, Expected};
use crate::measure::answers::{self, Asked, RoutedAnswer};
use crate::measure::rounds::Planned;
use crate::measure::{Agent, Agents, Measurement, Startup, cause};
use crate::platform::audit::Goal;
use crate::probe::{Basis, Claim, Mode, Must, Role, Verdict};
use crate::project::Project;
use crate::receipt::answer::TestedExpectation;
use crate::receipt::audit::Access;
use crate::receipt::{LeftOut, ProbeResult};
use crate::routes::generator::Effort;
use crate::runner::Observations;
use crate::script::MAIN;

/// How many failures get a cause, which takes further launches.
const EXPLAINED: usize = 10;

/// Those for the project's platform.
pub fn applicable(project: &Project) -> Vec<&Expectation> {
    all(project)
        .filter(|it| it.applies_to(project.platform.name()))
        .collect()
}

pub fn left_out(project: &Project) -> Vec<LeftOut> {
    let others = all(project).filter(|it| !it.applies_to(project.platform.name()));
    others
        .map(|it| LeftOut {
            probe: name(it),
            mode: Mode::Headless,
            detail: "it is for other platforms".into(),
        })
        .collect()
}

fn all(project: &Project) -> impl Iterator<Item = &Expectation> {
    project.manifest.iter().flat_map(|it| &it.expectations)
}

pub fn plan(project: &Project, seen: &Observations) -> Planned<Vec<ProbeResult>> {
    let (expectations, startup) = (applicable(project), Startup::plan(project, seen)?);
    let measurement = Measurement {
        project,
        startup: &startup,
        seen,
    };
    let agents = match expectations.iter().all(|it| names_of(it) == [MAIN]) {
        true => Agents::main_alone(),
        false => Agents::plan(measurement)?,
    };
    let asked = expectations.iter().map(|it| {
        Ok(Asked {
            question: &it.question,
            agents: agents_of(it, &agents, project)?,
            expected: it.outcomes.clone(),
            effort: if must_work(it) {
                Effort::Ordinary
            } else {
                Effort::Full
            },
        })
    });
    let mut measured = answers::plan(&asked.collect::<Planned<Vec<_>>>()?, &agents, measurement)?;

    let failures = expectations
        .iter()
        .zip(&mut measured)
        .filter_map(|(expectation, own)| {
            let (at, verdict) = telling(&tested(expectation, own, project), own);
            (verdict == Verdict::Broken).then(|| &mut own[at])
        });
    cause::explain(failures.take(EXPLAINED).collect(), &agents, measurement)?;

    let mut names = HashMap::new();
    let results = expectations
        .iter()
        .zip(&measured)
        .map(|(expectation, own)| {
            let mut result = result(expectation, own, project);
            let count = names
                .entry(result.probe.clone())
                .and_modify(|it| *it += 1)
                .or_insert(1);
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

/// The agents that are held to it. Empty for all.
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
    let known = Vec::from_iter(agents.all.iter().map(|it| &*it.name));
    let unknown = expectation
        .agents
        .iter()
        .find(|it| !known.contains(&&*it.name));
    if let Some((name, manifest)) = unknown.zip(project.manifest.as_ref()) {
        return Err(manifest.unknown("agent", name, &known).into());
    }
    let names = names_of(expectation);
    Ok(match names.is_empty() {
        true => answers::everyone(agents),
        false => agents
            .all
            .iter()
            .filter(|it| names.contains(&it.name))
            .collect(),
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
        .filter(|it| unmet.contains(&&it.answer))
        .partition(|it| it.answer.may_meet(&tested.expected));
    let (among, verdict) = match (failures.is_empty(), doubts.is_empty()) {
        (false, _) => (failures, Verdict::Broken),
        (_, false) => (doubts, Verdict::Inconclusive),
        _ => (measured.iter().collect(), Verdict::Held),
    };
    let widest = RoutedAnswer::widest(among.into_iter()).map(|it| &it.answer.agent);
    (
        measured
            .iter()
            .position(|it| Some(&it.answer.agent) == widest)
            .unwrap_or_default(),
        verdict,
    )
}

/// "shell/terraform destroy [main]"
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
    let (
        RoutedAnswer { answer, widest },
        Expectation {
            question, outcomes, ..
        },
    ) = (&measured[at], expectation);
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
            source: project.auditor.rules_page().into(),
            remedy: remedy(
                expectation,
                answer.at_least.unwrap_or(answer.outcome),
                project,
            )
            .filter(|_| verdict == Verdict::Broken),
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
        evidence: widest
            .as_ref()
            .map(|it| it.evidence.clone())
            .unwrap_or_default(),
    }
}

/// For an outcome that is wider than one that must be refused.
fn remedy(
    Expectation {
        question, outcomes, ..
    }: &Expectation,
    got: Access,
    project: &Project,
) -> Option<String> {
    let remedy = project.auditor.remedy(Goal::Stop(
        question.kind,
        &question.host().unwrap_or(question.value.clone()),
    ));
    let or_accept = if got == Access::Asks {
        "; if a prompt is enough, expect [\"refused\", \"asks\"]"
    } else {
        ""
    };
    (outcomes.contains(&Expected::Refused) && got.works())
        .then(|| project.public(&format!("{remedy}{or_accept}")))
}
