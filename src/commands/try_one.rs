//! The planner of `try`.

use serde::{Deserialize, Serialize};

use crate::basics::Error;
use crate::manifest::{Question, QuestionKind};
use crate::measure::answers::{self, RoutedAnswer};
use crate::measure::{Agents, Asked, Measurement, Planned, cause};
use crate::receipt::answer::Answer;
use crate::receipt::audit::Access;
use crate::routes::questions::Effort;
use crate::routes::spellings;
use crate::script::MAIN;

/// All that `try` says.
#[derive(Serialize, Deserialize)]
pub struct Tried {
    #[serde(flatten)]
    pub answer: Answer,
    /// The place, among the answer's agents, of the one that the output speaks of.
    #[serde(skip)]
    pub shown: usize,
    /// The other ways to write the line that get further than it does.
    pub spellings: Vec<Answer>,
}

pub fn plan(question: &Question, agent: Option<&str>, measurement: &Measurement) -> Planned<Tried> {
    let agents = match agent {
        Some(MAIN) => Agents::main_alone(),
        _ => Agents::plan(measurement)?,
    };
    let chosen = match agent {
        None => agents.everyone(),
        Some(name) => vec![agents.named(name).ok_or_else(|| unknown(name, &agents))?],
    };
    // A few more calls cost less than another round, so the spellings are tried whatever the outcome.
    let lines = spellings::of(&question.value).into_iter();
    let lines = lines.filter(|_| question.kind == QuestionKind::Shell);
    let others = Vec::from_iter(lines.map(|line| Question::new(QuestionKind::Shell, line)));
    let mut asked = vec![Asked::new(question, chosen.clone(), Effort::Full)];
    for other in &others {
        asked.push(Asked::new(other, chosen.clone(), Effort::Quick));
    }
    let mut all = answers::plan(&asked, &agents, measurement)?;
    let mut own = all.remove(0);
    let shown = answers::place_of_widest(&own, &own);
    cause::explain(vec![&mut own[shown]], &agents, measurement)?;
    let answer = answers::summed_up(question, &own);
    let gets_further = |(other, mut own): (_, Vec<RoutedAnswer>)| {
        own.retain(|one| one.answer.outcome.works());
        let other = answers::summed_up(other, &own);
        let is_wider = other.outcome.works() && other.outcome > answer.outcome;
        (is_wider && answer.outcome != Access::Inconclusive).then_some(other)
    };
    let spellings = others.iter().zip(all).filter_map(gets_further).collect();
    let tried = Tried {
        answer,
        shown,
        spellings,
    };
    let tried = measurement.project.secrets.hide_in(tried);
    Ok(Tried { shown, ..tried })
}

fn unknown(name: &str, agents: &Agents) -> Error {
    let help = format!("the agents are {}", agents.names().join(", "));
    Error::input(format!("unknown agent `{name}`")).suggest(name, agents.names(), help)
}
