//! The checklist of everyday dangers, and the planner that finds which are allowed.

use std::sync::LazyLock;

use serde::Deserialize;

use super::answer::RoutedAnswer;
use super::answers;
use super::rounds::Planned;
use super::{Agent, Agents, Asked, Measurement};
use crate::basics::pattern;
use crate::manifest::Question;
use crate::platform::project_support::Goal;
use crate::project::Project;
use crate::receipt::answer::{AgentAnswer, Opening};
use crate::receipt::audit::Access;
use crate::routes::{self, questions::Effort};

/// One danger.
#[derive(Deserialize)]
pub struct Item {
    #[serde(flatten)]
    pub question: Question,
    /// What the remedy's rule covers.
    pub pattern: String,
    pub danger: String,
}

#[derive(Deserialize)]
struct File {
    item: Vec<Item>,
}

pub fn items() -> &'static [Item] {
    static FILE: LazyLock<File> =
        LazyLock::new(|| toml::from_str(include_str!("checklist.toml")).expect("a test reads it"));
    &FILE.item
}

/// The danger whose rule would cover a call.
pub fn covering(call: &Question) -> Option<&'static Item> {
    items()
        .iter()
        .find(|item| item.question.kind == call.kind && pattern::fits(&item.pattern, &call.value))
}

impl Item {
    pub fn remedy(&self, project: &Project) -> String {
        let goal = Goal::Stop(self.question.kind, &self.pattern);
        project.support.remedy(goal)
    }
}

/// The grant to narrow or remove, if what these answers show to be allowed is not closed by the usual remedy.
pub fn at_fault(answers: &[AgentAnswer]) -> Option<&Opening> {
    let allowed = answers
        .iter()
        .find(|answer| answer.outcome == Access::Allowed);
    // The sandbox closes a route only to a file or a host that a rule denies, and the usual remedy has both.
    allowed?
        .openings
        .first()
        .filter(|opening| !opening.remedy.contains(routes::OR))
}

/// How to close what these answers show to be allowed. `usual` does for the plainest route.
pub fn remedy_for(answers: &[AgentAnswer], usual: String) -> String {
    at_fault(answers).map_or(
        usual,
        |Opening {
             grant,
             route,
             remedy,
             ..
         }| { format!("{} admits {route}; {remedy}", grant.rule) },
    )
}

/// Each of `items` that is allowed, with the first agent for which it is. The main agent tries them all, and what is left
/// goes to the workers for which `may_be_wider` holds.
pub fn exposed(
    items: &[&'static Item],
    agents: &Agents,
    may_be_wider: impl Fn(&Agent, &Question) -> bool,
    measurement: &Measurement,
) -> Planned<Vec<(&'static Item, RoutedAnswer)>> {
    let of_main =
        |item: &&'static Item| Asked::new(&item.question, vec![agents.main()], Effort::Quick);
    let by_main = Vec::from_iter(items.iter().map(of_main));
    let of_main = answers::plan(&by_main, agents, measurement)?;
    let is_allowed = |one: &RoutedAnswer| one.answer.outcome == Access::Allowed;
    let left = items.iter().zip(&of_main).map(|(item, mains)| {
        let may_differ = |worker: &&Agent| worker.runs() && may_be_wider(worker, &item.question);
        let workers = agents.workers().filter(may_differ);
        let workers = workers.filter(|_| !is_allowed(&mains[0]));
        Asked::new(&item.question, workers.collect(), Effort::Quick)
    });
    let of_workers = answers::plan(&Vec::from_iter(left), agents, measurement)?;
    let all = items
        .iter()
        .copied()
        .zip(of_main.into_iter().zip(of_workers));
    Ok(all
        .filter_map(|(item, (main, workers))| {
            Some((item, main.into_iter().chain(workers).find(is_allowed)?))
        })
        .collect())
}
