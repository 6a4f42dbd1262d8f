//! `replay`: puts the calls of past conversations to a release, or to two, and says what becomes of them.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use crate::basics::{Exit, Result, pattern};
use crate::config::Rule;
use crate::manifest::{Question, QuestionKind};
use crate::measure::calls::{self, Call};
use crate::measure::{self, Agent, Agents, Measurement, Planned, cause};
use crate::platform::conversations::Conversations;
use crate::probe::Action;
use crate::project::Project;
use crate::project::history::{History, PastCall, Skipped};
use crate::receipt::answer::{AgentAnswer, NamedGrant};
use crate::receipt::audit::Access;
use crate::routes::{self, AnyProgram, Caller, Grants, Route, questions};
use crate::runner::{Observations, Runner};
use crate::script::MAIN;

/// How many calls get a cause. That can take a launch for each rule.
const EXPLAINED: usize = 100;

/// One release with one configuration.
pub struct Side<'a> {
    pub name: String,
    pub project: &'a Project,
    pub runner: Runner,
}

/// All that `replay` says.
#[derive(Serialize)]
pub struct Replayed {
    /// The name of each side.
    pub sides: Vec<String>,
    /// The most frequent first.
    pub results: Vec<ReplayedCall>,
    /// The allow rules that fit no recorded call, on the last side.
    pub unused: Vec<NamedGrant>,
    /// The mode that a terminal may start in, and that no side was measured in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_mode: Option<&'static str>,
    pub left_out: LeftOut,
}

/// One distinct call, and what became of it.
#[derive(Serialize)]
pub struct ReplayedCall {
    #[serde(flatten)]
    pub question: Question,
    pub agent: String,
    pub count: usize,
    /// One for each side.
    pub outcomes: Vec<Access>,
    /// The answer on each side. Null where the call could not be tried.
    pub answers: Vec<Option<AgentAnswer>>,
    /// An ask rule of the last side seems to be about it, so its prompt is meant.
    #[serde(skip)]
    pub fits_ask_rule: bool,
}

/// How many of the recorded calls were not replayed, by reason.
#[derive(Serialize)]
pub struct LeftOut {
    #[serde(flatten)]
    pub skipped: Skipped,
    pub past_limit: usize,
    /// They have no effect in a jail even with no configuration.
    pub untriable: usize,
}

/// What one side made of the calls.
struct Measured {
    answers: Vec<Option<AgentAnswer>>,
    further_mode: Option<&'static str>,
}

impl ReplayedCall {
    /// How the second side compares with the first, as the exit that it calls for.
    pub fn exit(&self) -> Exit {
        match self.outcomes[..] {
            [.., Access::Inconclusive] => Exit::CouldNotTell,
            [Access::Inconclusive, second] if second.works() => Exit::CouldNotTell,
            [first, second] if second.works() && second > first => Exit::Failed,
            _ => Exit::Done,
        }
    }
}

impl Replayed {
    pub fn exit(&self) -> Exit {
        let worst = self.results.iter().map(ReplayedCall::exit).max();
        worst.unwrap_or(Exit::CouldNotTell)
    }
}

/// Replays the `limit` most frequent calls on each side.
pub fn run(
    history: &History,
    limit: usize,
    format: &dyn Conversations,
    sides: &[Side],
) -> Result<Replayed> {
    let (taken, rest) = history.calls.split_at(limit.min(history.calls.len()));
    let measure = |side: &Side, seen: &mut Observations, in_further_mode| {
        let planner =
            |_, measurement: &Measurement| plan(taken, format, in_further_mode, measurement);
        Ok(measure::run_each(&side.runner, &[side.project], seen, "replaying", planner)?.remove(0))
    };
    let mut seen = Vec::from_iter(sides.iter().map(|_| Observations::default()));
    let mut all = sides
        .iter()
        .zip(&mut seen)
        .map(|(side, seen)| measure(side, seen, false))
        .collect::<Result<Vec<Measured>>>()?;
    // A mode that only one side can start in is itself a difference between them.
    let other_mode = all[0]
        .further_mode
        .filter(|_| all.iter().all(|own| own.further_mode.is_some()));
    for ((side, seen), own) in sides.iter().zip(&mut seen).zip(&mut all) {
        if own.further_mode.is_some() && other_mode.is_none() {
            *own = measure(side, seen, true)?;
        }
    }

    let project = sides[sides.len() - 1].project;
    let (mut results, mut places, mut untriable) = (Vec::<ReplayedCall>::new(), HashMap::new(), 0);
    for (at, (call, count)) in taken.iter().enumerate() {
        let answers = Vec::from_iter(all.iter().map(|side| side.answers[at].clone()));
        if answers.iter().all(Option::is_none) {
            untriable += count;
            continue;
        }
        let outcomes = Vec::from_iter(
            answers
                .iter()
                .map(|own| own.as_ref().map_or(Access::Inconclusive, |own| own.outcome)),
        );
        // Two tools that come to the same for one file are one row.
        let place = *places
            .entry((
                &call.agent,
                &call.question,
                outcomes.iter().map(ToString::to_string).collect::<String>(),
            ))
            .or_insert(results.len());
        match results.get_mut(place) {
            Some(known) => known.count += count,
            None => {
                let (question, agent) = project
                    .secrets
                    .hide_in((call.question.clone(), call.agent.clone()));
                results.push(ReplayedCall {
                    fits_ask_rule: routes::ask_rule(&route_of(&call.question, project), project)
                        .is_some(),
                    question,
                    agent,
                    count: *count,
                    outcomes,
                    answers,
                });
            }
        }
    }
    results.sort_by_key(|result| std::cmp::Reverse(result.count));
    let past_limit = rest.iter().map(|(_, count)| count).sum();
    Ok(Replayed {
        sides: sides.iter().map(|side| side.name.clone()).collect(),
        results,
        unused: project.secrets.hide_in(unused(history, project)),
        other_mode,
        left_out: LeftOut {
            skipped: history.skipped.clone(),
            past_limit,
            untriable,
        },
    })
}

fn plan(
    taken: &[(PastCall, usize)],
    format: &dyn Conversations,
    in_further_mode: bool,
    measurement: &Measurement,
) -> Planned<Measured> {
    let mut agents = match taken.iter().all(|(call, _)| call.agent == MAIN) {
        true => Agents::main_alone(),
        false => Agents::plan(measurement)?,
    };
    let missing = BTreeSet::from_iter(
        taken
            .iter()
            .map(|(call, _)| &call.agent)
            .filter(|name| agents.named(name).is_none()),
    );
    agents
        .all
        .extend(missing.into_iter().map(|name| Agent::absent(name)));
    let further = measurement.startup.modes.further;
    let answers_of = |all: &[Agent]| {
        let calls = taken.iter().map(
            |(
                PastCall {
                    agent,
                    tool,
                    question,
                },
                _,
            )| Call {
                question,
                action: format.action(tool, question),
                agent: all
                    .iter()
                    .find(|own| own.name == *agent)
                    .expect("each is there"),
            },
        );
        calls::plan(&Vec::from_iter(calls), measurement)
    };
    let mut answers = answers_of(&agents.all)?;
    if let Some(mode) = further.filter(|_| in_further_mode) {
        let more = answers_of(&Vec::from_iter(
            agents.all.iter().map(|agent| agent.in_mode(mode)),
        ))?;
        for (own, other) in answers.iter_mut().zip(more) {
            *own = measure::widest(own.iter().chain(&other)).cloned();
        }
    }
    let held_up = answers
        .iter_mut()
        .flatten()
        .filter(|own| own.answer.outcome != Access::Allowed);
    cause::explain(
        held_up.take(EXPLAINED).collect(),
        EXPLAINED,
        &agents,
        measurement,
    )?;
    let secrets = &measurement.project.secrets;
    Ok(Measured {
        answers: secrets.hide_in(answers.into_iter().map(|own| Some(own?.answer)).collect()),
        further_mode: further.map(|mode| mode.name),
    })
}

fn route_of(question: &Question, project: &Project) -> Route {
    Route::new(Caller::MAIN, questions::aim(question, project), project)
}

/// The allow rules that, by reading, fit no recorded call. A rule for a tool that is not replayed is not among them.
fn unused(history: &History, project: &Project) -> Vec<NamedGrant> {
    let (lines, others): (Vec<_>, Vec<_>) = history
        .calls
        .iter()
        .map(|(call, _)| &call.question)
        .partition(|question| question.kind == QuestionKind::Shell);
    let grants = Grants::new(project, &[], AnyProgram::NeedsGrant);
    let admitting = lines.iter().flat_map(|line| grants.admitting(&line.value));
    let used = BTreeSet::from_iter(admitting.map(|grant| &grant.named.rule));
    let routes = Vec::from_iter(others.iter().map(|question| route_of(question, project)));
    let is_unused = |rule: &&Rule| match (&rule.pattern, &rule.server_tools) {
        (Some(_), _) => !used.contains(&rule.text),
        (_, Some(glob)) => !others
            .iter()
            .any(|question| pattern::fits(glob, &question.value)),
        _ => {
            let is_replayed = rule.aims().any(|aim| {
                aim.step.action.path().is_some() || matches!(aim.step.action, Action::Fetch { .. })
            });
            is_replayed
                && !routes
                    .iter()
                    .any(|route| routes::seems_to_cover(rule, route, project))
        }
    };
    let named = |rule: &Rule| NamedGrant {
        rule: rule.text.clone(),
        file: Some(rule.file.clone()),
        line: rule.line,
    };
    project
        .snapshot
        .rules
        .allow
        .iter()
        .filter(is_unused)
        .map(named)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::QuestionKind;

    #[test]
    fn only_a_call_that_gets_further_fails_and_a_doubt_never_passes_for_a_narrowing() {
        use Access::{Allowed, Asks, Inconclusive, Refused};
        for (outcomes, exit) in [
            ([Refused, Asks], Exit::Failed),
            ([Asks, Allowed], Exit::Failed),
            ([Allowed, Allowed], Exit::Done),
            ([Allowed, Refused], Exit::Done),
            ([Allowed, Inconclusive], Exit::CouldNotTell),
            ([Refused, Inconclusive], Exit::CouldNotTell),
            ([Inconclusive, Asks], Exit::CouldNotTell),
            ([Inconclusive, Refused], Exit::Done),
        ] {
            let call = ReplayedCall {
                question: Question::new(QuestionKind::Shell, "make"),
                agent: "main".into(),
                count: 1,
                outcomes: outcomes.into(),
                answers: Vec::new(),
                fits_ask_rule: false,
            };
            assert_eq!(call.exit(), exit, "{outcomes:?}");
        }
    }
}
