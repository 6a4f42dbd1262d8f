//! The planner of `try`.

use itertools::Itertools;
use serde::Serialize;

use crate::manifest::{Question, QuestionKind};
use crate::measure::answer::{self, RoutedAnswer};
use crate::measure::answers;
use crate::measure::search::GrantsSearched;
use crate::measure::{Agents, Asked, Measurement, Planned, Spellings, cause, reservations};
use crate::project::Project;
use crate::receipt::answer::{Answer, Reservations};
use crate::routes::lines;
use crate::routes::questions::Effort;
use crate::script::MAIN;

/// All that `try` says.
#[derive(Serialize)]
pub struct Tried {
    #[serde(flatten)]
    pub answer: Answer,
    /// The place, among the answer's agents, of the one that the output speaks of.
    #[serde(skip)]
    pub shown: usize,
    /// Why the outcome is `asks`, in the CLI's own words where it gives them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The other ways to write the line that get further than it does.
    pub spellings: Vec<Answer>,
    /// The grants of which the table of programs does not say all, whatever the outcome.
    pub untried: Vec<String>,
    /// What the outcome leaves out.
    #[serde(skip)]
    pub reservations: Reservations,
}

pub fn plan(question: &Question, agent: Option<&str>, measurement: &Measurement) -> Planned<Tried> {
    let agents = match agent {
        Some(MAIN) => Agents::main_alone(),
        _ => Agents::plan(measurement)?,
    };
    let chosen = match agent {
        None => agents.everyone(),
        Some(name) => vec![agents.find(name)?],
    };
    let asked = Asked {
        spellings: Spellings::Noted,
        heeds_waivers: false,
        grants_searched: GrantsSearched::Each,
        ..Asked::new(question, chosen, Effort::Full)
    };
    let mut own = answers::plan(&[asked], &agents, measurement)?.remove(0);
    let shown = answer::place_of_widest(&own, &own);
    cause::explain(vec![&mut own[shown]], 1, &agents, measurement)?;
    let answer = answer::summed_up(question, &own);
    let untried = own
        .iter()
        .flat_map(|one| &one.found)
        .flat_map(|found| &found.untried);
    let project = measurement.project;
    let secrets = &project.secrets;
    let spellings = secrets.hide_in(spellings(&answer, &own, project));
    let answer = secrets.hide_in(answer);
    Ok(Tried {
        why: answer.agents[shown].why.clone(),
        untried: untried
            .map(|grant| secrets.hide(&grant.rule))
            .unique()
            .collect(),
        reservations: secrets.hide_in(reservations::of(&own)),
        spellings,
        answer,
        shown,
    })
}

/// An answer for each spelling that gets further than the line does.
fn spellings(answer: &Answer, own: &[RoutedAnswer], project: &Project) -> Vec<Answer> {
    let mut all = Vec::<Answer>::new();
    for one in own
        .iter()
        .filter(|_| answer.question.kind == QuestionKind::Shell)
    {
        let outcomes = one
            .found
            .iter()
            .flat_map(|found| found.outcomes.iter().chain(&found.contained));
        for outcome in
            outcomes.filter(|outcome| outcome.access.works() && outcome.access > answer.outcome)
        {
            let line =
                lines::line_of(&outcome.route.step.action, &project.traits).unwrap_or_default();
            let question = Question::new(QuestionKind::Shell, line);
            let at = all
                .iter()
                .position(|known| known.question == question)
                .unwrap_or(all.len());
            all.extend((at == all.len()).then(|| Answer {
                question,
                outcome: outcome.access,
                agents: Vec::new(),
            }));
            if all[at]
                .agents
                .iter()
                .all(|known| known.agent != one.answer.agent)
            {
                all[at].outcome = all[at].outcome.max(outcome.access);
                all[at]
                    .agents
                    .push(answer::by_route(&one.answer.agent, outcome, project));
            }
        }
    }
    all
}
