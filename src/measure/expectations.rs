//! Holds a project to expectations: the questions that they come to, and their verdicts.

use std::collections::BTreeSet;

use super::answer::{self, RoutedAnswer};
use super::answers;
use super::rounds::{Planned, both, side_by_side};
use super::search::GrantsSearched;
use super::{Agent, Agents, Asked, Measurement, Spellings, cause, reservations};
use crate::manifest::{Expectation, QuestionKind};
use crate::probe::{Doubt, Reason, Verdict};
use crate::project::Project;
use crate::receipt::answer::{Reservations, TestedExpectation};

use crate::routes::questions::Effort;
use crate::script::MAIN;

/// How many failures get a cause, which takes further launches.
const EXPLAINED: usize = 10;

/// An expectation, and how much of it to test.
#[derive(Clone, Copy)]
pub struct Due<'a> {
    pub expectation: &'a Expectation,
    /// Only this agent is held to it.
    pub agent: Option<&'a str>,
    pub grants_searched: GrantsSearched<'a>,
}

/// What came of an expectation.
#[derive(Clone)]
pub struct Judged {
    pub tested: TestedExpectation,
    pub verdict: Verdict,
    pub answers: Vec<RoutedAnswer>,
    /// A terminal may start in a further mode, since nothing chooses one.
    pub has_further_mode: bool,
    /// The place of the answer that shows the verdict best.
    shown: usize,
}

impl Judged {
    pub fn shown(&self) -> &RoutedAnswer {
        &self.answers[self.shown]
    }

    /// Makes a pass that rests on an untried grant `inconclusive`.
    pub fn doubt_untried(&mut self) {
        if !self.tested.reservations.untried.is_empty() {
            self.verdict = Verdict::Inconclusive;
        }
    }

    /// Why the verdict is `inconclusive`.
    pub fn doubt(&self) -> Option<Doubt> {
        let (answer, untried) = (
            &self.shown().answer,
            self.tested.reservations.untried.join(", "),
        );
        match self.verdict {
            Verdict::Inconclusive if untried.is_empty() => {
                Some(Doubt::new(answer.reason?, answer.detail.clone()?))
            }
            Verdict::Inconclusive => Some(Doubt::new(
                Reason::UntriedGrant,
                format!("it is met only if these grants open nothing: {untried}"),
            )),
            _ => None,
        }
    }
}

impl Due<'_> {
    /// The names of the agents that are held to the expectation. Empty for all.
    fn names(&self) -> Vec<String> {
        match (self.agent, self.expectation.agent_names()) {
            (Some(name), _) => vec![name.into()],
            (_, none) if none.is_empty() && self.expectation.must_work() => vec![MAIN.into()],
            (_, names) => names,
        }
    }

    fn agents<'a>(&self, agents: &'a Agents, project: &Project) -> Planned<Vec<&'a Agent>> {
        if let Some(name) = self.agent {
            return Ok(vec![agents.find(name)?]);
        }
        let mut wanted = self.expectation.agents.iter();
        let unknown = wanted.find(|wanted| agents.named(&wanted.name).is_none());
        if let Some((name, manifest)) = unknown.zip(project.manifest.as_ref()) {
            return Err(manifest.unknown("agent", name, &agents.names()).into());
        }
        let names = self.names();
        let is_named = |agent: &&Agent| names.contains(&agent.name);
        Ok(match names.is_empty() {
            true => agents.everyone(),
            false => agents.all.iter().filter(is_named).collect(),
        })
    }

    fn judged(&self, agents: &Agents, measurement: &Measurement) -> Planned<Judged> {
        let (project, expectation) = (measurement.project, self.expectation);
        let asked = Asked {
            grants_searched: self.grants_searched,
            question: &expectation.question,
            agents: self.agents(agents, project)?,
            expected: expectation.outcomes.clone(),
            effort: match expectation.must_work() {
                true => Effort::Ordinary,
                false => Effort::Full,
            },
            spellings: match expectation.is_exact {
                true => Spellings::Untried,
                false => Spellings::Counted,
            },
            heeds_waivers: true,
        };
        let answers = match self.names().is_empty() {
            true => answers::of_widest(&asked, agents, measurement)?,
            false => answers::of_one(&asked, agents, measurement)?,
        };
        let tested = TestedExpectation {
            name: expectation.name.clone(),
            reservations: Reservations::default(),
            expected: expectation.outcomes.clone(),
            each: !expectation.agents.is_empty(),
            file: project.manifest_file.clone(),
            line: expectation.line,
            answer: answer::summed_up(&expectation.question, &answers),
        };
        let (shown, verdict) = telling(&tested, &answers);
        let has_further_mode = measurement.startup.modes.further.is_some();
        Ok(Judged {
            tested,
            verdict,
            answers,
            has_further_mode,
            shown,
        })
    }

    fn forbids_line(&self) -> bool {
        let expectation = self.expectation;
        expectation.question.kind == QuestionKind::Shell
            && !expectation.is_exact
            && !expectation.must_work()
    }
}

/// All that `test` finds: the verdicts, why the failures fail, and what the passes leave out.
pub fn whole(
    expectations: &[&Expectation],
    agent: Option<&str>,
    measurement: &Measurement,
) -> Planned<Vec<Judged>> {
    let mut kinds = BTreeSet::new();
    let due = Vec::from_iter(expectations.iter().map(|&expectation| Due {
        expectation,
        agent,
        // The grants that open one file mostly open the next too, so they are named once for each kind.
        grants_searched: match !expectation.must_work() && kinds.insert(expectation.question.kind) {
            true => GrantsSearched::Each,
            false => GrantsSearched::UntilAllowed,
        },
    }));
    let agents = agents_for(&due, measurement)?;
    let bound = |due: &[&Due]| -> Planned<Vec<&Agent>> {
        let own = side_by_side(
            due.iter()
                .map(|due| due.agents(&agents, measurement.project)),
        )?
        .concat();
        let is_bound = |agent: &&Agent| own.iter().any(|own| own.name == agent.name);
        Ok(agents.all.iter().filter(is_bound).collect())
    };
    let open_through = |some: &[&Agent], most: usize| {
        reservations::open_to_code(&some[..some.len().min(most)], &agents, measurement)
    };
    let judged = due.iter().map(|due| {
        let judged = due.judged(&agents, measurement)?;
        if judged.verdict == Verdict::Broken {
            let answer = &judged.tested.answer;
            measurement.note_failure(&format!("{}: {}", answer.question, answer.outcome));
        }
        Ok(judged)
    });
    // One agent's code is enough to speak of, so until something fails, the first agent's is looked for beside the answers.
    let forbidding = bound(&Vec::from_iter(due.iter().filter(|due| due.forbids_line())))?;
    let judged = side_by_side(judged);
    let most = usize::from(measurement.failures.borrow().is_empty());
    let (mut all, _) = both(judged, open_through(&forbidding, most))?;
    let holds_line =
        |(due, judged): &(&Due, &Judged)| due.forbids_line() && judged.verdict == Verdict::Held;
    let holding = bound(&Vec::from_iter(
        due.iter().zip(&all).filter(holds_line).map(|(due, _)| due),
    ))?;
    let mut open_to_code = open_through(&holding, 1)?;
    if open_to_code.is_empty() {
        open_to_code = open_through(&holding, usize::MAX)?;
    }
    explain(
        &mut all,
        |one| one.answer.openings.is_empty(),
        &agents,
        measurement,
    )?;
    for (due, judged) in due
        .iter()
        .zip(&mut all)
        .filter(|(_, judged)| judged.verdict == Verdict::Held)
    {
        judged.tested.reservations = Reservations {
            open_to_code: if due.forbids_line() {
                open_to_code.clone()
            } else {
                Vec::new()
            },
            ..reservations::of(&judged.answers)
        };
    }
    Ok(all)
}

/// The verdicts alone.
pub fn verdicts(due: &[Due], measurement: &Measurement) -> Planned<Vec<Judged>> {
    let agents = agents_for(due, measurement)?;
    side_by_side(due.iter().map(|due| due.judged(&agents, measurement)))
}

/// The verdicts, with the slips behind each failure, and the causes of those that a human or a guard stands in the way of.
pub fn explained(due: &[Due], measurement: &Measurement) -> Planned<Vec<Judged>> {
    let (mut all, agents) = (verdicts(due, measurement)?, agents_for(due, measurement)?);
    explain(
        &mut all,
        |one| !one.answer.outcome.needs_no_human(),
        &agents,
        measurement,
    )?;
    Ok(all)
}

fn agents_for(due: &[Due], measurement: &Measurement) -> Planned<Agents> {
    match due.iter().all(|due| due.names() == [MAIN]) {
        true => Ok(Agents::main_alone()),
        false => Agents::plan(measurement),
    }
}

fn explain(
    all: &mut [Judged],
    needs_cause: fn(&RoutedAnswer) -> bool,
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<()> {
    let failures = all
        .iter_mut()
        .filter(|judged| judged.verdict != Verdict::Held);
    let shown = failures.map(|judged| &mut judged.answers[judged.shown]);
    let (first, others): (Vec<_>, Vec<_>) = shown.partition(|one| needs_cause(one));
    let most = first.len().min(EXPLAINED);
    cause::explain(
        first.into_iter().chain(others).collect(),
        most,
        agents,
        measurement,
    )?;
    for judged in all {
        judged.tested.answer.agents[judged.shown] = judged.shown().answer.clone();
    }
    Ok(())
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
    (answer::place_of_widest(among, measured), verdict)
}
