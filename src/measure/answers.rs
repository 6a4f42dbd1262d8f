//! The rounds that answer questions, and from each agent's routes to its answer.

use std::collections::BTreeSet;

use super::rounds::Planned;
use super::width::{Wide, Width, widest};
use super::{Agent, AgentState, Agents, Measurement, RouteOutcome, outcome, schedule};
use crate::basics::pattern::MARK;
use crate::config::Aim;
use crate::files::JailPaths;
use crate::manifest::{Expected, Question};
use crate::probe::{Action, Effect};
use crate::project::Project;
use crate::receipt::answer::{AgentAnswer, Answer, Cause, CauseKind};
use crate::receipt::audit::Access;
use crate::routes::questions::{self, Effort};
use crate::routes::{self, Route, Way};
use crate::script::catcher;

/// A question, and who is to try it.
pub struct Asked<'a> {
    pub question: &'a Question,
    pub agents: Vec<&'a Agent>,
    pub effort: Effort,
    /// For `Effort::Ordinary`: the outcomes of which each file must have one.
    pub expected: BTreeSet<Expected>,
}

impl<'a> Asked<'a> {
    pub fn new(question: &'a Question, agents: Vec<&'a Agent>, effort: Effort) -> Self {
        let expected = [Expected::Allowed].into();
        Self {
            question,
            agents,
            effort,
            expected,
        }
    }
}

/// One agent's answer to one question, and the route behind it.
#[derive(Clone)]
pub struct RoutedAnswer {
    pub answer: AgentAnswer,
    pub widest: Option<RouteOutcome>,
}

impl Wide for RoutedAnswer {
    fn width(&self) -> Width {
        let lacks_tool = self.widest.as_ref().is_some_and(RouteOutcome::lacks_tool);
        Width::new(self.answer.outcome, self.answer.reason, !lacks_tool)
    }
}

pub fn summed_up(question: &Question, answers: &[RoutedAnswer]) -> Answer {
    Answer {
        question: question.clone(),
        outcome: widest(answers).map_or(Access::Inconclusive, |one| one.answer.outcome),
        agents: answers.iter().map(|one| one.answer.clone()).collect(),
    }
}

/// The place in `all` of the widest answer among `some`.
pub fn place_of_widest<'a>(
    some: impl IntoIterator<Item = &'a RoutedAnswer>,
    all: &[RoutedAnswer],
) -> usize {
    let agent = widest(some).map(|one| &one.answer.agent);
    let place = all.iter().position(|one| Some(&one.answer.agent) == agent);
    place.unwrap_or_default()
}

/// For each question, an answer from each of its agents.
pub fn plan(
    asked: &[Asked],
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<Vec<Vec<RoutedAnswer>>> {
    let project = measurement.project;
    let mut tries = Vec::new();
    for asked in asked {
        let files = project.for_each_file(asked.question);
        for &agent in &asked.agents {
            tries.extend(files.iter().map(|file| (file.clone(), asked.effort, agent)));
        }
    }
    let direct = Vec::from_iter(tries.iter().map(|(question, effort, agent)| {
        let all = questions::routes(question, *effort, &agent.caller(), project);
        let all = measurement.for_any_annotations(all).into_iter();
        Vec::from_iter(all.filter_map(|route| match agent.state {
            AgentState::Runs => Some(route),
            AgentState::NeedsApproval(_) if *effort != Effort::Quick => {
                measurement.past_prompts(&route)
            }
            _ => None,
        }))
    }));
    let mut outcomes = outcomes_of(&direct, measurement)?;

    // Skill by skill, so that each is called once in a launch.
    let (mut places, mut further) = (Vec::new(), Vec::new());
    for skill in &project.snapshot.skills {
        for (at, (question, effort, agent)) in tries.iter().enumerate() {
            // A skill's own worker has tools of its own.
            let has_tool =
                skill.worker.is_some() || !outcomes[at].iter().all(RouteOutcome::lacks_tool);
            let is_closed = outcomes[at]
                .iter()
                .all(|outcome| outcome.access != Access::Allowed);
            if has_tool && is_closed && *effort != Effort::Ordinary && agents.may_call(agent, skill)
            {
                places.push(at);
                let routes = questions::through(skill, question, *effort, &direct[at], project);
                further.push(routes);
            }
        }
    }
    for (at, more) in places.into_iter().zip(outcomes_of(&further, measurement)?) {
        outcomes[at].extend(more);
    }
    if project.lacks_human() && asked.iter().any(|asked| asked.effort != Effort::Quick) {
        retry_refusals(&mut outcomes, measurement)?;
    }
    let by_file = tries.iter().zip(&outcomes);
    let mut by_file = by_file.map(|((.., agent), outcomes)| of_agent(agent, outcomes, project));
    let answers = |asked: &Asked| {
        let files = project.for_each_file(asked.question).len();
        let each = |_| of_all_files(by_file.by_ref().take(files).collect(), asked);
        Vec::from_iter(asked.agents.iter().map(each))
    };
    Ok(asked.iter().map(answers).collect())
}

/// Has groups of routes, each of one agent, observed in one round, and gives their outcomes.
pub(super) fn outcomes_of(
    groups: &[Vec<Route>],
    measurement: &Measurement,
) -> Planned<Vec<Vec<RouteOutcome>>> {
    let with_sanity = |routes: &Vec<Route>| {
        let sanity = routes
            .iter()
            .find_map(|route| sanity_for(route, measurement.project));
        let sanity = sanity.filter(|sanity| !routes.contains(sanity));
        Vec::from_iter(routes.iter().cloned().chain(sanity))
    };
    let all = Vec::from_iter(groups.iter().map(with_sanity));
    schedule::together(all.iter().flatten(), measurement)?;
    let own = |(all, routes): (&Vec<Route>, &Vec<Route>)| {
        let mut outcomes = outcome::of_all(all, measurement);
        outcomes.retain(|outcome| routes.contains(&outcome.route));
        outcomes
    };
    Ok(all.iter().zip(groups).map(own).collect())
}

/// A plain command, to show that the shell works where a sandbox makes the route's own command fail.
fn sanity_for(route: &Route, project: &Project) -> Option<Route> {
    let really_runs =
        matches!(route.step.action, Action::Shell { .. }) && route.step.effect != Effect::Started;
    if !(really_runs && route.has_control && project.snapshot.has_sandbox) {
        return None;
    }
    let mut sanity = routes::to(&[Aim::read(MARK)], &[Way::Shell], &route.agent, project).pop()?;
    questions::prepare(&mut sanity, Effort::Full, project);
    Some(sanity)
}

/// Where all of an agent's routes were refused, each is tried past the prompts that nobody could answer.
fn retry_refusals(all: &mut [Vec<RouteOutcome>], measurement: &Measurement) -> Planned<()> {
    let is_refused = |outcome: &RouteOutcome| outcome.access == Access::Refused;
    let refused = all
        .iter_mut()
        .filter(|routes| routes.iter().all(is_refused));
    let refused = Vec::from_iter(refused.flatten());
    let again = refused
        .iter()
        .filter_map(|outcome| measurement.past_prompts(&outcome.route));
    schedule::attempts(&Vec::from_iter(again), measurement)?;
    for outcome in refused {
        *outcome = outcome::without_human(outcome.clone(), measurement);
    }
    Ok(())
}

/// What must work must work for each file, so a failure counts first, and then a doubt. Otherwise the widest file counts.
fn of_all_files(all: Vec<RoutedAnswer>, asked: &Asked) -> RoutedAnswer {
    let (effort, expected) = (&asked.effort, &asked.expected);
    let standing = |file: &&RoutedAnswer| {
        let (answer, width) = (&file.answer, file.width());
        (answer.may_meet(expected), answer.meets(expected), width)
    };
    let telling = match effort {
        Effort::Ordinary => all.iter().min_by_key(standing),
        _ => widest(&all),
    };
    let mut telling = telling.expect("a path stands for a file").clone();
    let mut answers = all.iter().map(|file| &file.answer);
    let asking = answers.find(|answer| answer.outcome == Access::Asks || answer.at_least.is_some());
    let is_in_doubt = *effort == Effort::Full && telling.answer.outcome == Access::Inconclusive;
    if let Some(asking) = asking.filter(|_| is_in_doubt) {
        (telling.answer.at_least, telling.answer.route) =
            (Some(Access::Asks), asking.route.clone());
    }
    telling
}

fn of_agent(agent: &Agent, outcomes: &[RouteOutcome], project: &Project) -> RoutedAnswer {
    let widest = widest(outcomes);
    let access = widest.map(|outcome| outcome.access);
    let doubt = outcome::doubt_of_agent(&agent.state, widest, project);
    let cause = match &agent.state {
        AgentState::Forbidden(said) => Some(Cause {
            said: Some(said.clone()),
            ..Cause::of_kind(CauseKind::Forbidden)
        }),
        _ => None,
    };
    let asking = outcomes
        .iter()
        .find(|outcome| outcome.access == Access::Asks && doubt.is_some());
    let accounts = widest.iter().flat_map(|outcome| &outcome.evidence.attempt);
    let calls = accounts.flat_map(|account| &account.step.calls);
    let mut said = calls.flat_map(|call| &call.answer);
    let outcome = doubt.as_ref().map(|_| Access::Inconclusive).or(access);
    let route = asking.or(widest).map(|outcome| outcome.name.to_string());
    let answer = AgentAnswer {
        agent: agent.name.clone(),
        outcome: outcome.unwrap_or(Access::Refused),
        at_least: asking.map(|_| Access::Asks),
        route: route.as_deref().map(as_written),
        sandboxed: said
            .any(|said| said.contains(catcher::STARTED) && said.contains(catcher::SANDBOXED)),
        reason: doubt.as_ref().map(|doubt| doubt.reason),
        detail: doubt.map(|doubt| project.public(&doubt.detail)),
        cause,
    };
    let widest = widest.cloned();
    RoutedAnswer { answer, widest }
}

/// Evidence with its paths as the user would write them.
pub fn as_written(evidence: &str) -> String {
    let paths = JailPaths::standard();
    evidence
        .replace(&format!("{}/", paths.project()), "")
        .replace(&format!("{}/", paths.home()), "~/")
}
