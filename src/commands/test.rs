//! `test`: holds a project to its expectations.

use std::collections::{BTreeSet, HashMap};

use chrono::Utc;

use crate::basics::{Exit, Result, hash};
use crate::manifest::{Choice, Expectation, Expected, QuestionKind};
use crate::measure::answers::{self, RoutedAnswer};
use crate::measure::search::Blame;
use crate::measure::{
    self, Agent, Agents, Asked, Measurement, Planned, Spellings, both, cause, reservations,
    side_by_side,
};
use crate::platform::project_support::Goal;
use crate::probe::{Basis, Claim, Mode, Must, Reason, Role, Verdict};
use crate::project::Project;
use crate::receipt::answer::{Opening, Reservations, TestedExpectation};
use crate::receipt::audit::Access;
use crate::receipt::{Kind, LeftOut, ProbeResult, Receipt};
use crate::routes::questions::Effort;
use crate::runner::{self, Runner};
use crate::script::MAIN;

/// How many failures get a cause, which takes further launches.
const EXPLAINED: usize = 10;

/// Holds a project to its expectations. With `strict`, a pass that rests on an untried grant is `inconclusive`.
pub fn measure(
    runner: &Runner,
    project: &Project,
    choice: &Choice,
    strict: bool,
) -> Result<Receipt> {
    let date = Utc::now();
    let (mut results, seen) = measure::run(runner, project, "testing", |measurement| {
        plan(choice, measurement)
    })?;
    let mut flags = choice.flags();
    flags.extend(strict.then_some("--strict"));
    results
        .iter_mut()
        .filter(|_| strict)
        .for_each(doubt_untried);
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

fn doubt_untried(result: &mut ProbeResult) {
    let untried = result
        .expectation
        .iter()
        .flat_map(|tested| tested.reservations.untried.clone());
    let untried = Vec::from_iter(untried).join(", ");
    if !untried.is_empty() {
        (result.verdict, result.reason) = (Verdict::Inconclusive, Some(Reason::UntriedGrant));
        result.detail = Some(format!(
            "it is met only if these grants open nothing: {untried}"
        ));
    }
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

pub(super) fn plan(choice: &Choice, measurement: &Measurement) -> Planned<Vec<ProbeResult>> {
    let (project, expectations) = (measurement.project, chosen(choice, measurement.project));
    let mut names = expectations
        .iter()
        .map(|expectation| names_of(expectation, choice));
    let agents = match names.all(|names| names == [MAIN]) {
        true => Agents::main_alone(),
        false => Agents::plan(measurement)?,
    };
    choice
        .agent
        .iter()
        .try_for_each(|name| agents.find(name).map(drop))?;
    let mut kinds = BTreeSet::new();
    let asked = expectations.iter().map(|expectation| {
        Ok(Asked {
            // The narrow grants that open one file mostly open the next too, so they are named once for each kind.
            blame: match !must_work(expectation) && kinds.insert(expectation.question.kind) {
                true => Blame::Each,
                false => Blame::Wide,
            },
            question: &expectation.question,
            agents: agents_of(expectation, choice, &agents, project)?,
            expected: expectation.outcomes.clone(),
            effort: match must_work(expectation) {
                true => Effort::Ordinary,
                false => Effort::Full,
            },
            spellings: match expectation.is_exact {
                true => Spellings::Untried,
                false => Spellings::Counted,
            },
            heeds_waivers: true,
        })
    });
    let asked = asked.collect::<Planned<Vec<_>>>()?;
    let forbids_line = |at: &usize| {
        let expectation = expectations[*at];
        expectation.question.kind == QuestionKind::Shell
            && !expectation.is_exact
            && !must_work(expectation)
    };
    let mut forbidding = Vec::from_iter((0..asked.len()).filter(forbids_line));
    let bound = |forbidding: &[usize]| {
        let is_bound = |agent: &&Agent| {
            forbidding
                .iter()
                .flat_map(|&at| &asked[at].agents)
                .any(|own| own.name == agent.name)
        };
        Vec::from_iter(agents.all.iter().filter(is_bound))
    };
    // One agent's code is enough to speak of, so the first agent's is looked for beside the answers.
    let first = Vec::from_iter(bound(&forbidding).into_iter().take(1));
    let answered = expectations.iter().zip(&asked).map(|(expectation, asked)| {
        let own = answers::of_one(asked, &agents, measurement)?;
        let tested = tested(expectation, &own, project);
        if telling(&tested, &own).1 == Verdict::Broken {
            measurement.note_failure(&format!(
                "{}: {}",
                expectation.question, tested.answer.outcome
            ));
        }
        Ok(own)
    });
    let (mut answers, _) = both(
        side_by_side(answered),
        reservations::open_to_code(&first, &agents, measurement),
    )?;
    forbidding.retain(|&at| {
        telling(
            &tested(expectations[at], &answers[at], project),
            &answers[at],
        )
        .1 == Verdict::Held
    });
    let bound = bound(&forbidding);
    let mut open_to_code =
        reservations::open_to_code(&bound[..bound.len().min(1)], &agents, measurement)?;
    if open_to_code.is_empty() {
        open_to_code = reservations::open_to_code(&bound, &agents, measurement)?;
    }
    let pairs = expectations.iter().zip(&mut answers);
    let failures = pairs.filter_map(|(expectation, own)| {
        let (at, verdict) = telling(&tested(expectation, own, project), own);
        (verdict != Verdict::Held).then(|| &mut own[at])
    });
    let (plain, opened): (Vec<_>, Vec<_>) =
        failures.partition(|one| one.answer.openings.is_empty());
    let most = plain.len().min(EXPLAINED);
    cause::explain(
        plain.into_iter().chain(opened).collect(),
        most,
        &agents,
        measurement,
    )?;
    let mut counts = HashMap::new();
    let results = expectations
        .iter()
        .zip(&answers)
        .enumerate()
        .map(|(at, (expectation, own))| {
            let open_to_code = if forbidding.contains(&at) {
                &open_to_code[..]
            } else {
                &[]
            };
            let mut result = result(expectation, own, open_to_code, project);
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
fn names_of(expectation: &Expectation, choice: &Choice) -> Vec<String> {
    match expectation.agent_names() {
        _ if choice.agent.is_some() => Vec::from_iter(choice.agent.clone()),
        none if none.is_empty() && must_work(expectation) => vec![MAIN.into()],
        names => names,
    }
}

fn agents_of<'a>(
    expectation: &Expectation,
    choice: &Choice,
    agents: &'a Agents,
    project: &Project,
) -> Planned<Vec<&'a Agent>> {
    let mut wanted = expectation.agents.iter().filter(|_| choice.agent.is_none());
    let unknown = wanted.find(|wanted| agents.named(&wanted.name).is_none());
    if let Some((name, manifest)) = unknown.zip(project.manifest.as_ref()) {
        return Err(manifest.unknown("agent", name, &agents.names()).into());
    }
    let names = names_of(expectation, choice);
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
        name: expectation.name.clone(),
        reservations: Reservations::default(),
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

fn result(
    expectation: &Expectation,
    measured: &[RoutedAnswer],
    open_to_code: &[Opening],
    project: &Project,
) -> ProbeResult {
    let mut tested = tested(expectation, measured, project);
    let (at, verdict) = telling(&tested, measured);
    if verdict == Verdict::Held {
        tested.reservations = Reservations {
            open_to_code: open_to_code.into(),
            ..reservations::of(measured)
        };
    }
    let RoutedAnswer { answer, widest, .. } = &measured[at];
    let of_grant = tested
        .openings()
        .first()
        .map(|opening| opening.remedy.clone());
    let (question, outcomes) = (&expectation.question, &expectation.outcomes);
    let got = answer.at_least.unwrap_or(answer.outcome);
    let evidence = widest.as_ref().map(|outcome| outcome.evidence.clone());
    let expected = Vec::from_iter(outcomes.iter().map(ToString::to_string)).join(" or ");
    let is_in_doubt = verdict == Verdict::Inconclusive;
    ProbeResult {
        probe: project.public(&name(expectation)),
        mode: Mode::Headless,
        digest: match expectation.is_exact {
            true => hash::of_value(&(question, outcomes, expectation.agent_names(), "exact")),
            false => hash::of_value(&(question, outcomes, expectation.agent_names())),
        },
        verdict,
        reason: answer.reason.filter(|_| is_in_doubt),
        detail: answer.detail.clone().filter(|_| is_in_doubt),
        claim: Claim {
            sentence: project.public(&format!("The outcome of `{question}` is {expected}.")),
            source: project.traits.rules_page.into(),
            remedy: of_grant
                .or(remedy(expectation, got, project))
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
