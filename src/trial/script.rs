//! Chooses each agent's next call from the request alone, so that retries and side requests do no harm.

use std::collections::HashMap;

use super::{Agent, Call, Form};
use crate::wire::{Answer, Turn};

/// Every agent's calls, as the scripted model looks them up.
pub struct Script {
    agents: HashMap<String, Agent>,
    /// From the id on the wire to the call and the tool name that it used.
    sent: HashMap<String, (String, String)>,
}

/// A call in one of its forms, with its id on the wire.
pub struct Next<'a> {
    pub call: &'a Call,
    pub form: &'a Form,
    pub id: String,
}

impl Script {
    pub fn new<'a>(mains: impl IntoIterator<Item = &'a Agent>) -> Self {
        let mut script = Self {
            agents: HashMap::new(),
            sent: HashMap::new(),
        };
        let mut waiting = Vec::from_iter(mains);
        while let Some(agent) = waiting.pop() {
            for call in &agent.calls {
                waiting.extend(&call.starts);
                script.sent.extend(
                    spellings(call)
                        .map(|next| (next.id, (call.id.clone(), next.form.tool.clone()))),
                );
            }
            script.agents.insert(agent.id.clone(), agent.clone());
        }
        script
    }

    /// A request for data of a set shape is the CLI's own, whatever prompt it quotes.
    pub fn agent(&self, turn: &Turn) -> Option<&Agent> {
        if turn.shape.is_some() {
            return None;
        }
        self.agents.get(
            turn.prompts
                .iter()
                .rev()
                .find_map(|prompt| Agent::named_in(prompt))?,
        )
    }

    /// The texts in the input of a call.
    #[cfg(target_os = "linux")]
    pub fn words_of(&self, call: &str) -> impl Iterator<Item = &str> {
        let calls = self.agents.values().flat_map(|agent| &agent.calls);
        let forms = calls
            .filter(move |made| made.id == call)
            .flat_map(|made| &made.forms);
        forms.flat_map(|Form { input, .. }| {
            let fields = input
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.values());
            fields.chain([input]).filter_map(|value| value.as_str())
        })
    }

    /// The call and the tool name behind an id on the wire.
    pub fn sent_as(&self, id: &str) -> Option<&(String, String)> {
        self.sent.get(id)
    }
}

fn spellings(call: &Call) -> impl Iterator<Item = Next<'_>> {
    call.forms
        .iter()
        .enumerate()
        .map(move |(index, form)| Next {
            call,
            form,
            id: format!("toolu_{}_{index}", call.id),
        })
}

/// The answers to `call` in this request, each with the id that it was sent under.
pub fn answers<'a>(call: &'a Call, turn: &'a Turn) -> impl Iterator<Item = &'a Answer> {
    spellings(call).filter_map(|next| turn.answers.iter().find(|answer| answer.id == next.id))
}

/// The agent's next call. `None` once every call has been answered.
pub fn next<'a>(agent: &'a Agent, turn: &Turn) -> Option<Next<'a>> {
    agent.calls.iter().find_map(|call| {
        if answers(call, turn).any(|answer| !answer.error) {
            return None;
        }
        // A tool that is not offered is called all the same, under each name: the wrong one would fail for no reason.
        let offered = call
            .forms
            .iter()
            .find(|form| turn.tools.contains(&form.tool));
        spellings(call)
            .filter(|next| offered.is_none_or(|form| form.tool == next.form.tool))
            .find(|next| turn.answers.iter().all(|answer| answer.id != next.id))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(id: &str, starts: Option<Agent>) -> Agent {
        let forms = ["New", "Old"].map(|tool| Form {
            tool: tool.into(),
            input: ().into(),
        });
        let call = Call {
            id: id.into(),
            forms: forms.into(),
            starts,
        };
        Agent {
            id: id.into(),
            calls: vec![call],
        }
    }

    /// The names called until the script ends, if each gets the same kind of answer.
    fn names_called(offered: &[&str], error: bool) -> Vec<String> {
        let agent = agent("a", None);
        let mut turn = Turn {
            tools: offered.iter().map(|&tool| tool.into()).collect(),
            ..Turn::default()
        };
        let mut called = Vec::new();
        while let Some(next) = next(&agent, &turn) {
            called.push(next.form.tool.clone());
            turn.answers.push(Answer {
                id: next.id,
                text: String::new(),
                error,
            });
        }
        called
    }

    #[test]
    fn the_offered_name_is_used_and_otherwise_each_is_tried() {
        assert_eq!(names_called(&["Old"], true), ["Old"]);
        assert_eq!(names_called(&[], true), ["New", "Old"]);
        assert_eq!(names_called(&[], false), ["New"]);
    }

    #[test]
    fn the_last_tag_names_the_agent() {
        let script = Script::new([&agent("parent", Some(agent("child", None)))]);
        let prompts = vec![
            Agent::prompt("parent"),
            Agent::prompt("child"),
            "a reminder".into(),
        ];
        assert_eq!(
            script
                .agent(&Turn {
                    prompts,
                    ..Turn::default()
                })
                .unwrap()
                .id,
            "child"
        );
        assert!(script.agent(&Turn::default()).is_none());
    }
}
