//! The planner of `try`.

use serde::{Deserialize, Serialize};

use crate::basics::Error;
use crate::manifest::{Question, QuestionKind};
use crate::measure::answers::{self, Asked, RoutedAnswer};
use crate::measure::rounds::Planned;
use crate::measure::{Agents, Measurement, Startup, cause};
use crate::project::Project;
use crate::receipt::answer::Answer;
use crate::receipt::audit::Access;
use crate::routes::generator::Effort;
use crate::routes::spellings;
use crate::runner::Observations;
use crate::script::MAIN;

/// All that `try` says.
#[derive(Serialize, Deserialize)]
pub struct Tried {
    #[serde(flatten)]
    pub answer: Answer,
    /// The agent that the output speaks of.
    #[serde(skip)]
    pub shown: usize,
    /// The other ways to write the line that get further than it does.
    pub spellings: Vec<Answer>,
}

pub fn plan(
    question: &Question,
    agent: Option<&str>,
    project: &Project,
    seen: &Observations,
) -> Planned<Tried> {
    let startup = Startup::plan(project, seen)?;
    let measurement = Measurement {
        project,
        startup: &startup,
        seen,
    };
    let agents = if agent == Some(MAIN) {
        Agents::main_alone()
    } else {
        Agents::plan(measurement)?
    };
    let asked = match agent {
        None => answers::everyone(&agents),
        Some(name) => vec![
            agents
                .all
                .iter()
                .find(|it| it.name == name)
                .ok_or_else(|| unknown(name, &agents))?,
        ],
    };

    // A few more calls cost less than another round, so the spellings are tried whatever the outcome.
    let others = spellings::of(&question.value)
        .into_iter()
        .filter(|_| question.kind == QuestionKind::Shell);
    let others = Vec::from_iter(others.map(|it| Question::new(QuestionKind::Shell, it)));
    let all = [(question, Effort::Full)]
        .into_iter()
        .chain(others.iter().map(|it| (it, Effort::Quick)));
    let all = Vec::from_iter(all.map(|(question, effort)| Asked {
        question,
        agents: asked.clone(),
        effort,
        expected: [].into(),
    }));
    let mut measured = answers::plan(&all, &agents, measurement)?;
    let mut own = measured.remove(0);
    let widest = RoutedAnswer::widest(own.iter()).map(|it| &it.answer.agent);
    let shown = own
        .iter()
        .position(|it| Some(&it.answer.agent) == widest)
        .unwrap_or_default();
    cause::explain(vec![&mut own[shown]], &agents, measurement)?;

    let answer = answers::summed_up(question, &own);
    measured
        .iter_mut()
        .for_each(|own| own.retain(|it| it.answer.outcome.works()));
    let mut spellings = Vec::from_iter(
        others
            .iter()
            .zip(&measured)
            .map(|(it, own)| answers::summed_up(it, own)),
    );
    spellings.retain(|it| {
        it.outcome.works() && it.outcome > answer.outcome && answer.outcome != Access::Inconclusive
    });
    Ok(Tried {
        shown,
        ..project.secrets.hide_in(Tried {
            answer,
            shown,
            spellings,
        })
    })
}

fn unknown(name: &str, agents: &Agents) -> Error {
    let known = Vec::from_iter(agents.all.iter().map(|it| &*it.name));
    Error::input(format!("unknown agent `{name}`")).suggest(
        name,
        &known,
        format!("the agents are {}", known.join(", ")),
    )
}
