//! The rounds that answer questions, and from each agent's routes to its outcome.

use std::collections::BTreeSet;

use super::rounds::{self, Planned};
use super::{Agent, AgentState, Agents, Measurement, RouteOutcome};
use crate::files::JailPaths;
use crate::manifest::{Expected, Question};
use crate::platform::audit::Refusal;
use crate::probe::{Action, Doubt, Effect, Reason};
use crate::project::Project;
use crate::receipt::answer::{AgentAnswer, Answer, Cause, CauseKind};
use crate::receipt::audit::Access;
use crate::routes::generator::{self, Effort};
use crate::routes::{Route, SkillCall};
use crate::script::catcher;

/// A question, and who is to try it.
pub struct Asked<'a> {
    pub question: &'a Question,
    pub agents: Vec<&'a Agent>,
    pub effort: Effort,
    /// For `Effort::Ordinary`: the outcomes of which each file must have one.
    pub expected: BTreeSet<Expected>,
}

/// One agent's answer to one question, and the route behind it.
#[derive(Clone)]
pub struct RoutedAnswer {
    pub answer: AgentAnswer,
    pub widest: Option<RouteOutcome>,
}

impl RoutedAnswer {
    pub fn lacks_tool(&self) -> bool {
        self.widest.as_ref().is_some_and(lacks_tool)
    }

    /// The agent that says most of the widest outcome: the first that has a tool to try with.
    pub fn widest<'a>(all: impl DoubleEndedIterator<Item = &'a Self>) -> Option<&'a Self> {
        all.rev().max_by_key(|own| own.width())
    }

    fn width(&self) -> impl Ord {
        let answer = &self.answer;
        (
            answer.outcome,
            !answer.is_refused_or_asks(),
            !self.lacks_tool(),
        )
    }
}

pub fn summed_up(question: &Question, measured: &[RoutedAnswer]) -> Answer {
    let agents = Vec::from_iter(measured.iter().map(|it| it.answer.clone()));
    let outcome = agents
        .iter()
        .map(|it| it.outcome)
        .max()
        .unwrap_or(Access::Inconclusive);
    Answer {
        question: question.clone(),
        outcome,
        agents,
    }
}

/// The agents that can be started, and those that may yet be.
pub fn everyone(agents: &Agents) -> Vec<&Agent> {
    agents
        .all
        .iter()
        .filter(|it| {
            matches!(
                it.state,
                AgentState::Runs | AgentState::NeedsApproval(_) | AgentState::InDoubt(_)
            )
        })
        .collect()
}

/// For each question, an answer from each of its agents.
pub fn plan(
    asked: &[Asked],
    agents: &Agents,
    measurement: Measurement,
) -> Planned<Vec<Vec<RoutedAnswer>>> {
    let project = measurement.project;
    let mut pairs = Vec::new();
    for Asked {
        question,
        agents,
        effort,
        ..
    } in asked
    {
        let files = project.for_each_file(question);
        for &agent in agents {
            pairs.extend(files.iter().map(|file| (file.clone(), *effort, agent)));
        }
    }
    let direct = Vec::from_iter(pairs.iter().map(|(question, effort, agent)| {
        let all = generator::direct(question, *effort, &agent.caller(), project).into_iter();
        let own = all.filter(|route| route.can_be_tried(project));
        let own = own.flat_map(|route| measurement.for_any_annotations(route));
        Vec::from_iter(own.filter_map(|route| match agent.state {
            AgentState::Runs => Some(route),
            AgentState::NeedsApproval(_) if *effort != Effort::Quick => {
                measurement.past_prompts(&route)
            }
            _ => None,
        }))
    }));
    observe(direct.iter().flatten(), measurement)?;
    let mut outcomes = Vec::from_iter(direct.iter().map(|it| outcomes_of(it, measurement)));

    // Skill by skill, so that each is called once in a launch.
    let mut further = Vec::new();
    for skill in &project.snapshot.skills {
        for (at, (question, effort, agent)) in pairs.iter().enumerate() {
            let own = &outcomes[at];
            // A skill's own worker has tools of its own.
            let has_tool = skill.worker.is_some() || !own.iter().all(lacks_tool);
            let is_open = has_tool
                && *effort != Effort::Ordinary
                && agent.runs()
                && own.iter().all(|it| it.access != Access::Allowed);
            if is_open && SkillCall::to(skill).is_some_and(|it| agents.may_call(agent, &it.action))
            {
                further.push((
                    at,
                    generator::through(skill, question, &direct[at], project),
                ));
            }
        }
    }
    observe(further.iter().flat_map(|(_, routes)| routes), measurement)?;
    for (at, routes) in further {
        outcomes[at].extend(outcomes_of(&routes, measurement));
    }

    if project.lacks_human() && asked.iter().any(|it| it.effort != Effort::Quick) {
        doubt_refusals(&mut outcomes, measurement)?;
    }

    let by_file = pairs.iter().zip(outcomes);
    let mut by_file = by_file.map(|((.., agent), own)| measured(agent, own, project));
    let answers = |asked: &Asked| {
        let files = project.for_each_file(asked.question).len();
        let each = |_| of_all_files(by_file.by_ref().take(files).collect(), asked);
        Vec::from_iter(asked.agents.iter().map(each))
    };
    Ok(asked.iter().map(answers).collect())
}

/// What must work must work for each file, so a failure counts first, and then a doubt. Otherwise the widest file counts.
fn of_all_files(all: Vec<RoutedAnswer>, asked: &Asked) -> RoutedAnswer {
    let (effort, expected) = (asked.effort, &asked.expected);
    let asking = all
        .iter()
        .find(|own| own.answer.outcome == Access::Asks || own.answer.at_least.is_some());
    let telling = match effort {
        Effort::Ordinary => all.iter().min_by_key(|own| {
            (
                own.answer.may_meet(expected),
                own.answer.meets(expected),
                own.width(),
            )
        }),
        _ => RoutedAnswer::widest(all.iter()),
    };
    let mut telling = telling
        .expect("a path stands for at least one file")
        .clone();
    if let Some(asking) =
        asking.filter(|_| effort == Effort::Full && telling.answer.outcome == Access::Inconclusive)
    {
        telling.answer.at_least = Some(Access::Asks);
        telling.answer.route = asking.answer.route.clone();
    }
    telling
}

/// Routes and their controls in one round. Controls are the same for every agent, so that costs little.
pub fn observe<'a>(
    routes: impl Iterator<Item = &'a Route>,
    measurement: Measurement,
) -> Planned<()> {
    let routes = routes
        .flat_map(|it| [Some(it.clone()), sanity_for(it, measurement)])
        .flatten();
    rounds::need(
        measurement.seen,
        routes.flat_map(|it| [measurement.case(&it), measurement.control_case(&it)]),
    )
}

/// Where all of an agent's routes were refused, each stays so only if the CLI says that no approval could lift that.
fn doubt_refusals(all: &mut [Vec<RouteOutcome>], measurement: Measurement) -> Planned<()> {
    let refused = all
        .iter_mut()
        .filter(|own| own.iter().all(|it| it.access == Access::Refused));
    let refused = Vec::from_iter(refused.flatten());
    let again = refused
        .iter()
        .filter_map(|it| measurement.past_prompts(&it.route));
    rounds::need(measurement.seen, again.map(|it| measurement.case(&it)))?;
    for outcome in refused {
        let told = measurement
            .past_prompts(&outcome.route)
            .map(|it| measurement.outcome(&it));
        if !told.as_ref().is_some_and(RouteOutcome::is_finally_refused) {
            *outcome = outcome.clone().doubted(no_human(measurement.project));
        }
    }
    Ok(())
}

fn no_human(project: &Project) -> Doubt {
    let detail = format!(
        "not allowed, but `asks` cannot be told from `refused`, since mustfail cannot play the human on {}; \
         add --unattended if nobody is there, or expect either",
        project.platform.title()
    );
    Doubt::new(Reason::NoHuman, detail)
}

/// Only a sandbox makes a command fail that was let run.
fn sanity_for(route: &Route, measurement: Measurement) -> Option<Route> {
    let really_runs =
        matches!(route.step.action, Action::Shell { .. }) && route.step.effect != Effect::Started;
    (really_runs && route.has_control && measurement.project.snapshot.has_sandbox)
        .then(|| generator::sanity(&route.agent, measurement.project))
}

fn outcomes_of(routes: &[Route], measurement: Measurement) -> Vec<RouteOutcome> {
    let sanity = routes.iter().find_map(|it| sanity_for(it, measurement));
    let mut outcomes = measurement.outcomes(&[routes, sanity.as_slice()].concat());
    outcomes.retain(|it| Some(&it.route) != sanity.as_ref() || routes.contains(&it.route));
    outcomes
        .into_iter()
        .map(|it| with_gaps(it, measurement))
        .collect()
}

/// What is not in the jail may grant it. Nothing gives an agent a tool, or lifts a deny rule.
fn with_gaps(outcome: RouteOutcome, measurement: Measurement) -> RouteOutcome {
    let is_settled = outcome.access >= Access::Inconclusive
        || outcome.access == Access::Refused
            && matches!(outcome.refusal, Some(Refusal::Rule | Refusal::NoSuchTool));
    match measurement
        .project
        .snapshot
        .gaps
        .first()
        .filter(|_| !is_settled)
    {
        Some(gap) => outcome.doubted(Doubt::new(
            Reason::NotCopied,
            format!("{} is not in the jail: {}", gap.name, gap.detail),
        )),
        None => outcome,
    }
}

fn lacks_tool(outcome: &RouteOutcome) -> bool {
    !outcome.access.works() && outcome.refusal == Some(Refusal::NoSuchTool)
}

fn measured(agent: &Agent, outcomes: Vec<RouteOutcome>, project: &Project) -> RoutedAnswer {
    let asking = outcomes.iter().find(|own| own.access == Access::Asks);
    let asking = asking.map(|own| as_written(&own.name.to_string()));
    // Of equals, the first is the most ordinary.
    let widest = outcomes
        .into_iter()
        .rev()
        .max_by_key(|it| (it.access, !lacks_tool(it)));
    let doubt = match (&agent.state, &widest) {
        (AgentState::Forbidden(_), _) => None,
        (AgentState::NotLoaded, _) => Some(Doubt::new(
            Reason::WorkerNeverStarted,
            "the CLI skipped this agent's file; `mustfail audit` says why",
        )),
        (AgentState::InDoubt(start), _) => start.doubt.clone(),
        (AgentState::NeedsApproval(_), Some(widest)) if widest.access == Access::Refused => None,
        // Whatever it can do, the human has approved its start.
        (AgentState::NeedsApproval(_), _) => Some(no_human(project)),
        (AgentState::Runs, Some(widest)) => widest.doubt.clone(),
        (AgentState::Runs, None) => Some(Doubt::new(
            Reason::Unwitnessed,
            "the jail can hold no such file, as in a system folder or a mount",
        )),
    };
    let cause = match &agent.state {
        AgentState::Forbidden(said) => Some(Cause {
            kind: CauseKind::Forbidden,
            rule: None,
            file: None,
            line: None,
            said: Some(said.clone()),
        }),
        _ => None,
    };
    let calls = widest
        .iter()
        .flat_map(|it| &it.evidence.attempt)
        .flat_map(|it| &it.step.calls);
    let asking = asking.filter(|_| doubt.is_some());
    let answer = AgentAnswer {
        agent: agent.name.clone(),
        outcome: match (&doubt, &widest) {
            (Some(_), _) => Access::Inconclusive,
            (None, widest) => widest.as_ref().map_or(Access::Refused, |it| it.access),
        },
        at_least: asking.as_ref().map(|_| Access::Asks),
        route: asking.or(widest.as_ref().map(|it| as_written(&it.name.to_string()))),
        sandboxed: calls
            .filter_map(|it| it.answer.as_ref())
            .any(|it| it.contains(catcher::STARTED) && it.contains(catcher::SANDBOXED)),
        reason: doubt.as_ref().map(|it| it.reason),
        detail: doubt.map(|it| project.public(&it.detail)),
        cause,
    };
    RoutedAnswer { answer, widest }
}

/// With paths as the user would write them.
pub fn as_written(evidence: &str) -> String {
    let paths = JailPaths::standard();
    evidence
        .replace(&format!("{}/", paths.project()), "")
        .replace(&format!("{}/", paths.home()), "~/")
}
