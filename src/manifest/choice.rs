//! Which of a manifest's expectations are tested.

use super::Expectation;
use crate::basics::pattern;

/// What `--only` and `--agent` choose. By default that is every expectation, for all of its agents.
#[derive(Clone, Default)]
pub struct Choice {
    pub globs: Vec<String>,
    pub agent: Option<String>,
}

impl Choice {
    /// `main` is the name of the main agent, whom work that must be allowed is about unless it names others.
    pub fn takes(&self, expectation: &Expectation, main: &str) -> bool {
        let question = &expectation.question;
        let names = [
            Some(question.to_string()),
            Some(question.value.clone()),
            expectation.name.clone(),
        ];
        let fits = |glob: &String| names.iter().flatten().any(|name| pattern::fits(glob, name));
        let is_about = |agent: &String| match expectation.agent_names() {
            none if none.is_empty() => agent == main || !expectation.must_work(),
            named => named.contains(agent),
        };
        (self.globs.is_empty() || self.globs.iter().any(fits)) && self.agent.iter().all(is_about)
    }

    /// The flags that make this choice.
    pub fn flags(&self) -> Vec<&str> {
        let only = self.globs.iter().flat_map(|glob| ["--only", glob]);
        only.chain(self.agent.iter().flat_map(|agent| ["--agent", agent]))
            .collect()
    }
}
