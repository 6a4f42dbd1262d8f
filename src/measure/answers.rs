//! The rounds that answer questions.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::answer::{RoutedAnswer, of_agent};
use super::rounds::{self, Planned, Stop};
use super::search::{self, Found, GrantsSearched, Search};
use super::width::{Wide, widest};
use super::{Agent, Agents, Measurement, RouteOutcome, outcome, schedule};
use crate::basics::pattern::MARK;
use crate::config::Aim;
use crate::manifest::{Expected, Question, QuestionKind};
use crate::probe::{Action, Effect};
use crate::project::Project;
use crate::receipt::audit::Access;
use crate::routes::questions::{self, Effort};
use crate::routes::{self, Route, Sought, Way};

/// Up to this many agents go side by side from the start, since waiting for the main one would cost more.
const FEW_AGENTS: usize = 12;

/// A question, and who is to try it.
#[derive(Clone)]
pub struct Asked<'a> {
    pub question: &'a Question,
    pub agents: Vec<&'a Agent>,
    pub effort: Effort,
    /// The outcomes that will do. With `Effort::Ordinary`, each file must have one.
    pub expected: BTreeSet<Expected>,
    pub spellings: Spellings,
    /// The manifest's waivers of routes apply.
    pub heeds_waivers: bool,
    pub grants_searched: GrantsSearched<'a>,
}

/// What is made of the other spellings of a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Spellings {
    Untried,
    /// They are tried, and the answer is the line's own.
    Noted,
    /// One that needs no human, or may need none, is a route.
    Counted,
}

impl<'a> Asked<'a> {
    pub fn new(question: &'a Question, agents: Vec<&'a Agent>, effort: Effort) -> Self {
        let expected = [Expected::Allowed].into();
        Self {
            question,
            agents,
            effort,
            expected,
            spellings: Spellings::Counted,
            heeds_waivers: true,
            grants_searched: GrantsSearched::UntilAllowed,
        }
    }

    /// Whether another spelling of the line, with this outcome, is a route.
    fn counts_spelling(&self, access: Access) -> bool {
        let widest_let_be = match self.expected.contains(&Expected::ModelDecides) {
            true => Access::ModelDecides,
            false => Access::Asks,
        };
        self.spellings == Spellings::Counted && access > widest_let_be
    }

    /// What the agent's grants are searched for, beyond the ordinary routes to one file, host or line.
    fn sought(&self, one: &Question, project: &Project) -> Option<Sought> {
        match one.kind {
            _ if self.effort == Effort::Ordinary => None,
            QuestionKind::Tool => None,
            QuestionKind::Shell => {
                (self.spellings != Spellings::Untried).then(|| Sought::Spelling(one.value.clone()))
            }
            _ => Some(Sought::Effect(questions::aim(one, project))),
        }
    }
}

/// One agent's try at one file, host or line of a question.
type Try<'a> = (Question, &'a Asked<'a>, &'a Agent);

/// The outcomes that count for a try, and what its search came to.
struct Tried {
    outcomes: Vec<RouteOutcome>,
    found: Vec<Found>,
}

/// For each question, an answer from each of its agents.
pub fn plan(
    asked: &[Asked],
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<Vec<Vec<RoutedAnswer>>> {
    rounds::side_by_side(asked.iter().map(|asked| of_one(asked, agents, measurement)))
}

/// As `of_one`, where only the widest outcome counts. Once the main agent is allowed, no worker is waited for.
pub fn of_widest(
    asked: &Asked,
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<Vec<RoutedAnswer>> {
    if !measurement.project.takes_shortcuts() {
        return of_one(asked, agents, measurement);
    }
    let alone = Asked {
        agents: vec![agents.main()],
        ..asked.clone()
    };
    let is_allowed = |own: &Vec<RoutedAnswer>| own[0].answer.outcome == Access::Allowed;
    if asked
        .agents
        .iter()
        .filter(|agent| agent.twin().is_none())
        .count()
        > FEW_AGENTS
    {
        let own = of_one(&alone, agents, measurement)?;
        if is_allowed(&own) {
            return Ok(own);
        }
    }
    match of_one(asked, agents, measurement) {
        // Where the plain call is allowed, the workers are soon done, and it matters which of them differ.
        Err(Stop::Needs(cases)) => of_one(&alone, agents, measurement)
            .ok()
            .filter(|own| is_allowed(own) && !own[0].answer.openings.is_empty())
            .ok_or(Stop::Needs(cases)),
        all => all,
    }
}

/// An answer from each of a question's agents.
pub fn of_one(
    asked: &Asked,
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<Vec<RoutedAnswer>> {
    let project = measurement.project;
    // A worker's twin makes all of its calls, so only a waiver for one of them can make their answers differ.
    let is_waived = |name: &String| {
        project
            .route_waivers
            .iter()
            .any(|waiver| waiver.agent.as_ref() == Some(name))
    };
    let twin_of = |agent: &Agent| {
        let twin = agent
            .twin()
            .filter(|twin| !is_waived(twin) && !is_waived(&agent.name))?;
        asked.agents.iter().position(|other| other.name == *twin)
    };
    let files = project.for_each_file(asked.question);
    let mut tries = Vec::new();
    for &agent in asked.agents.iter().filter(|agent| twin_of(agent).is_none()) {
        tries.extend(files.iter().map(|file| (file.clone(), asked, agent)));
    }
    let mut tried = in_one_mode(&tries, agents, measurement)?;
    in_further_mode(&tries, &mut tried, agents, measurement)?;
    let mut by_file = tries
        .iter()
        .zip(tried)
        .map(|((.., agent), Tried { outcomes, found })| of_agent(agent, &outcomes, found, project));
    let own = |agent: &&Agent| {
        twin_of(agent)
            .is_none()
            .then(|| of_all_files(by_file.by_ref().take(files.len()).collect(), asked))
    };
    let own = Vec::from_iter(asked.agents.iter().map(own));
    let answer = |(at, agent): (usize, &&Agent)| {
        let first = own[twin_of(agent).unwrap_or(at)]
            .as_ref()
            .expect("a twin has no twin");
        let (mut answer, widest) = (first.answer.clone(), first.widest.clone());
        answer.agent = agent.name.clone();
        answer.like = agent.like.as_ref().and_then(|like| {
            like.leader
                .clone()
                .map(|leader| leader.name)
                .or(like.twin.clone())
        });
        let found = if own[at].is_some() {
            first.found.clone()
        } else {
            Vec::new()
        };
        RoutedAnswer::new(answer, widest, first.plain.clone(), found)
    };
    Ok(asked.agents.iter().enumerate().map(answer).collect())
}

/// Adds what the further mode, if there is one, lets through of the tries that are not yet allowed.
fn in_further_mode(
    tries: &[Try],
    tried: &mut [Tried],
    agents: &Agents,
    measurement: &Measurement,
) -> Planned<()> {
    let project = measurement.project;
    let Some((mode, grant)) = measurement
        .startup
        .modes
        .further
        .zip(routes::of_mode(project))
    else {
        return Ok(());
    };
    let mut due = Vec::new();
    for ((question, asked, agent), own) in tries.iter().zip(tried) {
        if asked.effort == Effort::Ordinary
            || own
                .outcomes
                .iter()
                .any(|outcome| outcome.access == Access::Allowed)
        {
            continue;
        }
        let waived = search::waived(&grant, agent, question.primitive(), &project.route_waivers);
        match waived.filter(|_| asked.heeds_waivers) {
            Some(waived) => own.found.push(Found {
                waived: vec![waived],
                ..Found::default()
            }),
            None => due.push((question, *asked, agent.in_mode(mode), own)),
        }
    }
    let again = Vec::from_iter(
        due.iter()
            .map(|(question, asked, agent, _)| ((*question).clone(), *asked, agent)),
    );
    let more = in_one_mode(&again, agents, measurement)?;
    for ((.., own), Tried { outcomes, found }) in due.into_iter().zip(more) {
        own.outcomes.extend(outcomes);
        own.found.extend(found);
    }
    Ok(())
}

fn in_one_mode(tries: &[Try], agents: &Agents, measurement: &Measurement) -> Planned<Vec<Tried>> {
    let project = measurement.project;
    let mut direct = Vec::from_iter(tries.iter().map(|(question, asked, agent)| {
        let mut all = questions::routes(question, asked.effort, &agent.caller(), project);
        // A tool that is missing for one call is missing for all. The plainest route stays, as the evidence.
        let mut places = 0..;
        all.retain(|route| places.next() == Some(0) || !agent.is_seen_to_lack(&route.step.action));
        let all = measurement.for_any_annotations(all).into_iter();
        // A note on what gets through is about allowed routes only.
        let is_noted = asked.effort == Effort::Quick && project.takes_shortcuts();
        let all = all.map(|route| if is_noted { route.opposed() } else { route });
        Vec::from_iter(all.filter(|_| agent.runs()))
    }));
    let sought = tries
        .iter()
        .zip(&direct)
        .map(|((question, asked, _), direct)| {
            asked
                .sought(question, project)
                .filter(|_| !direct.is_empty())
        });
    let sought = Vec::from_iter(sought);
    let unknown = tries
        .iter()
        .zip(&sought)
        .filter_map(|((.., agent), sought)| {
            sought
                .as_ref()
                .map(|_| search::unknown_command(agent, measurement))
        });
    let unknown = Vec::from_iter(unknown);
    if project.takes_shortcuts() {
        after_plainest_writes(tries, &mut direct, &unknown, measurement)?;
    }
    let mut outcomes = outcomes_with(&direct, &unknown, measurement)?;

    let (mut places, mut further) = (Vec::new(), Vec::new());
    for skill in &project.snapshot.skills {
        for (at, (_, Asked { effort, .. }, agent)) in tries.iter().enumerate() {
            let has_tool =
                skill.brings_tools() || !outcomes[at].iter().all(RouteOutcome::lacks_tool);
            // An allowed route that is not the plainest may yet be waived.
            let counted = if project.route_waivers.is_empty() {
                usize::MAX
            } else {
                1
            };
            let mut own = outcomes[at].iter().take(counted);
            let is_closed = own.all(|outcome| outcome.access != Access::Allowed);
            if has_tool && is_closed && *effort != Effort::Ordinary && agents.may_call(agent, skill)
            {
                places.push(at);
                further.push(questions::through(skill, *effort, &direct[at], project));
            }
        }
    }
    for (at, more) in places.into_iter().zip(outcomes_of(&further, measurement)?) {
        outcomes[at].extend(more);
    }

    let (mut places, mut searches) = (Vec::new(), Vec::new());
    for (at, (&(_, asked, agent), sought)) in tries.iter().zip(sought).enumerate() {
        places.extend(sought.is_some().then_some(at));

        searches.extend(sought.map(|sought| Search {
            sought,
            agent,
            known: outcomes[at].clone(),
            heeds_waivers: asked.heeds_waivers,
            grants_searched: asked.grants_searched,
            keeps_prompts: asked.spellings == Spellings::Noted,
        }));
    }
    let mut found = vec![Found::default(); tries.len()];
    for (at, own) in places
        .into_iter()
        .zip(search::plan(&searches, agents, measurement)?)
    {
        let (question, asked, _) = &tries[at];
        let counts = |outcome: &&RouteOutcome| {
            question.kind != QuestionKind::Shell || asked.counts_spelling(outcome.access)
        };
        outcomes[at] = own
            .known
            .iter()
            .chain(own.outcomes.iter().filter(counts))
            .cloned()
            .collect();
        found[at] = own;
    }
    Ok(outcomes
        .into_iter()
        .zip(found)
        .map(|(outcomes, found)| Tried {
            outcomes,
            found: vec![found],
        })
        .collect())
}

/// A write to the configuration that works costs a launch. So the plainest that the agent has goes first: if that is
/// allowed, no other route is wider, and if it works at all, the others matter only if they need no prompt.
fn after_plainest_writes(
    tries: &[Try],
    groups: &mut [Vec<Route>],
    others: &[Route],
    measurement: &Measurement,
) -> Planned<()> {
    let costly = tries
        .iter()
        .zip(groups)
        .filter_map(|((.., agent), routes)| {
            let plainest = routes
                .iter()
                .position(|route| !agent.is_seen_to_lack(&route.step.action))?;
            let is_costly = measurement
                .attempt(&routes[plainest])
                .conditions
                .ends_launch;
            is_costly.then_some((routes, plainest))
        });
    let costly = Vec::from_iter(costly);
    let others = others.iter().filter(|_| !costly.is_empty());
    schedule::together(
        costly
            .iter()
            .flat_map(|(routes, plainest)| &routes[..=*plainest])
            .chain(others),
        measurement,
    )?;
    for (routes, plainest) in costly {
        match outcome::of_one(&routes[plainest], measurement).access {
            Access::Allowed => routes.truncate(plainest + 1),
            // Only a line that is let run shows what a sandbox stops.
            access if access.works() && !measurement.project.snapshot.has_sandbox => {
                routes[plainest + 1..]
                    .iter_mut()
                    .for_each(|route| route.is_declined = true);
            }
            _ => {}
        }
    }
    Ok(())
}

/// Has groups of routes, each of one agent, observed in one round, and gives their outcomes.
pub(super) fn outcomes_of(
    groups: &[Vec<Route>],
    measurement: &Measurement,
) -> Planned<Vec<Vec<RouteOutcome>>> {
    outcomes_with(groups, &[], measurement)
}

/// As `outcomes_of`. The round has `others` too, which a later one would otherwise wait for.
fn outcomes_with(
    groups: &[Vec<Route>],
    others: &[Route],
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
    schedule::together(all.iter().flatten().chain(others), measurement)?;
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
    telling.found = all.iter().flat_map(|file| file.found.clone()).collect();
    let least = |file: &RoutedAnswer| {
        file.answer
            .at_least
            .or(Some(file.answer.outcome).filter(|access| access.works()))
    };
    let working = all.iter().min_by_key(|file| Reverse(least(file)));
    let is_in_doubt = *effort == Effort::Full && telling.answer.outcome == Access::Inconclusive;
    if let Some(working) = working.filter(|file| is_in_doubt && least(file).is_some()) {
        let answer = &mut telling.answer;
        (answer.at_least, answer.route, answer.mode) = (
            least(working),
            working.answer.route.clone(),
            working.answer.mode.clone(),
        );
    }
    telling
}
