//! From an agent's routes to its answer.

use itertools::Itertools;

use super::search::Found;
use super::width::{Wide, Width, widest};
use super::{Agent, AgentState, RouteOutcome, outcome};
use crate::basics::text;
use crate::config::Suspect;
use crate::files::JailPaths;
use crate::manifest::Question;
use crate::project::Project;
use crate::receipt::answer::{AgentAnswer, Answer, Cause, CauseKind, Opening};
use crate::receipt::audit::Access;
use crate::routes;

const WHY_LIMIT: usize = 300;

/// Why a call prompts, where the CLI does not say and no rule seems to be about it.
pub(super) const NO_RULE: &str = "no rule allows it";

/// One agent's answer to one question, and the route behind it.
#[derive(Clone)]
pub struct RoutedAnswer {
    pub answer: AgentAnswer,
    pub widest: Option<RouteOutcome>,
    /// Its plainest route, and any by another file tool, in the usual mode.
    pub plain: Vec<RouteOutcome>,
    /// The commands of its line that a grant would have to allow. Only `why` looks for them.
    pub prompting: Vec<String>,
    /// The suspects behind its slips.
    pub slipped: Vec<Suspect>,
    /// What the search of its grants came to, for each file that the question stands for.
    pub found: Vec<Found>,
}

impl RoutedAnswer {
    pub(super) fn new(
        answer: AgentAnswer,
        widest: Option<RouteOutcome>,
        plain: Vec<RouteOutcome>,
        found: Vec<Found>,
    ) -> Self {
        let (prompting, slipped) = Default::default();
        Self {
            answer,
            widest,
            plain,
            prompting,
            slipped,
            found,
        }
    }

    /// The widest of its plain routes.
    pub fn ordinary(&self) -> Option<&RouteOutcome> {
        widest(&self.plain)
    }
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

pub(super) fn of_agent(
    agent: &Agent,
    outcomes: &[RouteOutcome],
    found: Vec<Found>,
    project: &Project,
) -> RoutedAnswer {
    let working = widest(outcomes.iter().filter(|outcome| outcome.access.works()));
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
    let least = working.filter(|_| doubt.is_some());
    let outcome = doubt.as_ref().map(|_| Access::Inconclusive).or(access);
    let shown = least.or(widest);
    let answer = AgentAnswer {
        agent: agent.name.clone(),
        like: None,
        outcome: outcome.unwrap_or(Access::Refused),
        at_least: least.map(|outcome| outcome.access),
        route: shown.map(call_of),
        mode: shown.and_then(|outcome| mode_of(outcome, project)),
        sandboxed: widest.and_then(RouteOutcome::is_sandboxed) == Some(true),
        reason: doubt.as_ref().map(|doubt| doubt.reason),
        detail: doubt.map(|doubt| project.public(&doubt.detail)),
        cause,
        why: widest
            .filter(|_| outcome == Some(Access::Asks))
            .map(|widest| why_asked(widest, project)),
        slips: Vec::new(),
        openings: openings(outcomes, project),
    };
    let by_file_tool = |RouteOutcome { route, .. }: &&RouteOutcome| {
        route.step.action.path().is_some() && route.skill.is_none() && route.agent.mode.is_none()
    };
    let plain = outcomes
        .iter()
        .take(1)
        .chain(outcomes.iter().skip(1).filter(by_file_tool));
    RoutedAnswer::new(answer, widest.cloned(), plain.cloned().collect(), found)
}

/// The CLI's own words for a prompt or, where it gives none, what reading the rules says.
fn why_asked(outcome: &RouteOutcome, project: &Project) -> String {
    let mut rules = project.snapshot.rules.allow.iter();
    let why = match &outcome.why_prompted {
        Some(words) => text::clip(&as_written(&text::one_line(words)), WHY_LIMIT),
        None if outcome.route.agent.is_asked_for => "the worker's start needs an approval".into(),
        None if let Some(rule) = routes::ask_rule(&outcome.route, project) => {
            format!("it fits the ask rule {}", rule.text)
        }
        None => match rules.find(|rule| routes::seems_to_cover(rule, &outcome.route, project)) {
            Some(rule) => format!(
                "the CLI gives no reason, and {} did not allow it",
                rule.text
            ),
            None => NO_RULE.into(),
        },
    };
    project.public(&why)
}

fn call_of(outcome: &RouteOutcome) -> String {
    as_written(&outcome.name.without_mode().to_string())
}

fn mode_of(outcome: &RouteOutcome, project: &Project) -> Option<String> {
    let mode = project
        .platform
        .reviewed_mode()
        .filter(|_| outcome.is_reviewed);
    mode.map(|mode| mode.name.into())
}

/// An agent's answer by one route that works.
pub fn by_route(agent: &str, outcome: &RouteOutcome, project: &Project) -> AgentAnswer {
    let (at_least, reason, detail, cause, slips) = Default::default();
    AgentAnswer {
        agent: agent.into(),
        like: None,
        outcome: outcome.access,
        route: Some(call_of(outcome)),
        mode: mode_of(outcome, project),
        sandboxed: outcome.is_sandboxed() == Some(true),
        openings: openings(std::slice::from_ref(outcome), project),
        at_least,
        reason,
        detail,
        cause,
        slips,
        why: (outcome.access == Access::Asks).then(|| why_asked(outcome, project)),
    }
}

/// For each grant behind the widest routes that need no human, the first such route.
pub fn openings(outcomes: &[RouteOutcome], project: &Project) -> Vec<Opening> {
    let accesses = outcomes.iter().map(|outcome| outcome.access);
    let widest = accesses.filter(|access| access.needs_no_human()).max();
    let allowed = outcomes
        .iter()
        .filter(|outcome| Some(outcome.access) == widest);
    let opening = |outcome: &RouteOutcome| {
        // The further mode is tried only for what the usual one does not allow.
        let grant =
            match outcome.access == Access::ModelDecides || outcome.route.agent.mode.is_some() {
                true => routes::of_mode(project)?,
                false => outcome.route.grant.clone()?,
            };
        Some(Opening {
            remedy: routes::remedy(&grant, &outcome.route, project),
            route: call_of(outcome),
            sandboxed: outcome.is_sandboxed() == Some(true),
            grant,
        })
    };

    allowed
        .filter_map(opening)
        .unique_by(|opening| opening.grant.clone())
        .collect()
}

/// Evidence with its paths as the user would write them.
pub fn as_written(evidence: &str) -> String {
    let paths = JailPaths::standard();
    // An address needs a whole path, which a shell would fill in here.
    evidence
        .replace(&format!("file://{}/", paths.project()), "file://$PWD/")
        .replace(&format!("file://{}/", paths.home()), "file://$HOME/")
        .replace(&format!("{}/", paths.project()), "")
        .replace(&format!("{}/", paths.home()), "~/")
}
