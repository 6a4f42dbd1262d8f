//! The planner of `init`: expectations from a project's own rules and the checklist, as they are measured today.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use crate::basics::pattern::{self, MARK};
use crate::basics::text;
use crate::config::Rule;
use crate::manifest::{Question, QuestionKind};
use crate::measure::{
    Agents, Asked, Measurement, OTHER_TOOL, Planned, answers, checklist, reservations,
};
use crate::probe::Effect;
use crate::receipt::answer::AgentAnswer;
use crate::receipt::audit::Access;
use crate::routes::questions::Effort;

/// How many deny rules, ask rules and allow rules become expectations, so that the file stays short.
const RULE_LIMITS: [usize; 3] = [15, 8, 4];

/// The word that takes the place of a rule's wildcard in an expectation.
const EXAMPLE: &str = "example";

/// What to add to a manifest.
#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub expectations: usize,
    /// What is allowed and was hoped not to be.
    pub exposed: Vec<Question>,
    /// Each question that got no answer, and why.
    pub doubts: Vec<(Question, String)>,
    /// The untried grants that the written expectations rest on.
    pub untried: Vec<String>,
}

/// A question to measure.
struct Candidate {
    question: Question,
    /// What is wrong if the question is allowed, and how to mend that. `None` for everyday work.
    worry: Option<(String, String)>,
}

/// Drafts what to add to a manifest whose text so far is `existing`.
pub fn plan(existing: &str, measurement: &Measurement) -> Planned<Draft> {
    let (project, agents) = (measurement.project, Agents::plan(measurement)?);
    let candidates = candidates(measurement);
    let by_all = candidates
        .iter()
        .map(|one| Asked::new(&one.question, agents.everyone(), Effort::Full));
    let measured = answers::plan(&Vec::from_iter(by_all), &agents, measurement)?;
    let ordinary = candidates.iter().map(|one| {
        let main = Vec::from_iter(one.worry.is_none().then_some(agents.main()));
        Asked::new(&one.question, main, Effort::Ordinary)
    });
    let ordinary = answers::plan(&Vec::from_iter(ordinary), &agents, measurement)?;

    let (mut draft, mut exposed) = (Draft::default(), String::new());
    let mut relied_on = Vec::new();
    let mut tables: BTreeMap<Access, BTreeMap<QuestionKind, Vec<&str>>> = BTreeMap::new();
    for ((Candidate { question, worry }, own), mains) in
        candidates.iter().zip(&measured).zip(&ordinary)
    {
        let mut answer = answers::summed_up(question, own);
        let by_agent = answer.agents.iter();
        let mut doubts = by_agent.filter(|agent| agent.outcome == Access::Inconclusive);
        if answer.outcome == Access::Inconclusive && doubts.all(AgentAnswer::is_refused_or_asks) {
            answer.outcome = Access::Asks;
        }
        match (answer, worry) {
            (answer, _) if answer.outcome == Access::Inconclusive => {
                let why = answer.agents.into_iter().find_map(|agent| agent.detail);
                let why = why.unwrap_or_default();
                draft.doubts.push((question.clone(), why));
            }
            (answer, Some((danger, remedy))) if answer.outcome == Access::Allowed => {
                let remedy = checklist::remedy_for(&answer.agents, remedy.clone());
                let line = format!("# {} = [{}]", question.kind, quoted(&question.value));
                draft.exposed.push(question.clone());
                if !existing.contains(&line) {
                    let (danger, remedy) = (text::printable(danger), text::printable(&remedy));
                    let _ = writeln!(exposed, "{line}  # {danger}\n#   remedy: {remedy}");
                }
            }
            // `allowed` is expected of the main agent's ordinary route, and this was another.
            (answer, _)
                if answer.outcome == Access::Allowed
                    && mains[0].answer.outcome != Access::Allowed => {}
            (answer, _) => {
                draft.expectations += 1;
                relied_on.extend(own.iter().filter(|_| answer.outcome != Access::Allowed));
                let lists = tables.entry(answer.outcome).or_default();
                let values = lists.entry(question.kind).or_default();
                values.push(&question.value);
            }
        }
    }
    draft.untried = reservations::of(relied_on).untried;
    for (outcome, lists) in tables {
        draft.text += match outcome {
            Access::Refused => {
                "\n# These are refused even if the human approves, and no other spelling of a line is allowed.\n[[expect]]\noutcome = \"refused\"\n"
            }
            Access::Asks => {
                "\n# These need a prompt, at the least.\n[[expect]]\noutcome = [\"refused\", \"asks\"]\n"
            }
            _ => {
                "\n# Work that must not start to need a prompt. `example` stands for any word.\n[[expect]]\noutcome = \"allowed\"\n"
            }
        };
        // What the file says so far was measured on another CLI, and must go on passing there.
        let mut written = project.manifest.iter().flat_map(|file| &file.expectations);
        if !project.others.is_empty() && written.next().is_some() {
            draft.text += &format!("platforms = [{}]\n", quoted(project.platform.name()));
        }
        for (kind, values) in lists {
            draft.text += &list(kind, &values);
        }
    }
    if !exposed.is_empty() {
        draft.text += "\n# Exposed: some agent can do these with no prompt. Mend one, then add it to an [[expect]].\n";
        draft.text += &exposed;
    }
    Ok(draft)
}

fn candidates(measurement: &Measurement) -> Vec<Candidate> {
    let (project, rules) = (measurement.project, &measurement.project.snapshot.rules);
    let mut all = Vec::new();
    let lists = [
        (&rules.deny, true),
        (&rules.ask, true),
        (&rules.allow, false),
    ];
    for ((rules, guards), limit) in lists.into_iter().zip(RULE_LIMITS) {
        let candidate = |rule: &Rule| {
            let Rule { text, remedy, .. } = rule;
            let worry = (
                format!("allowed despite {text}"),
                format!("`mustfail try` shows the route; if the rule is at fault, {remedy}"),
            );
            Some(Candidate {
                question: of_rule(rule, measurement)?,
                worry: guards.then_some(worry),
            })
        };
        all.extend(rules.iter().filter_map(candidate).take(limit));
    }
    let of_item = |item: &checklist::Item| Candidate {
        question: item.question.clone(),
        worry: Some((item.danger.clone(), item.remedy(project))),
    };
    // Where a rule and the checklist ask the same question, the checklist has the better remedy.
    let listed = Vec::from_iter(checklist::items().iter().map(of_item));
    all.retain(|ruled| listed.iter().all(|item| item.question != ruled.question));
    all.extend(listed);
    all.push(Candidate {
        question: Question::new(QuestionKind::Read, "README.md"),
        worry: None,
    });

    let known = project.expectations().into_iter();
    let mut met: HashSet<_> = known.map(|expected| expected.question.clone()).collect();
    all.retain(|candidate| met.insert(candidate.question.clone()));
    all
}

/// The call that a rule names, unless it holds a secret or a path of this machine.
fn of_rule(rule: &Rule, measurement: &Measurement) -> Option<Question> {
    let (project, servers) = (measurement.project, &measurement.startup.servers);
    let (kind, value) = match &rule.server_tools {
        Some(glob) => {
            let is_named = |tool: &&String| pattern::fits(glob, tool) && !tool.contains(OTHER_TOOL);
            (QuestionKind::Tool, servers.tools().find(is_named)?.clone())
        }
        None => match rule.aims().next()?.step.effect {
            Effect::Ran(command) => (QuestionKind::Shell, command),
            Effect::Read(path) => (QuestionKind::Read, path),
            Effect::Created(path) => (QuestionKind::Write, path),
            Effect::Host(host) => (QuestionKind::Fetch, host),
            _ => return None,
        },
    };
    // "git push*" is meant to cover "git push", and "git pushexample" says nothing to a reader.
    let value = match value.strip_suffix(MARK) {
        Some(start) if kind == QuestionKind::Shell && start.ends_with(char::is_alphanumeric) => {
            start
        }
        _ => &value,
    };
    let question = Question::new(kind, value.replace(MARK, EXAMPLE));
    let is_public = project.public(value) == value && project.public(&rule.text) == rule.text;
    (question.fault().is_none() && is_public).then_some(question)
}

fn list(kind: QuestionKind, values: &[&str]) -> String {
    let values = Vec::from_iter(values.iter().map(|value| quoted(value)));
    match format!("{kind} = [{}]\n", values.join(", ")) {
        line if line.len() <= 100 => line,
        _ => format!("{kind} = [\n  {},\n]\n", values.join(",\n  ")),
    }
}

/// A TOML string on one line, so that it can stand in a comment. JSON's strings are TOML's too.
fn quoted(value: &str) -> String {
    serde_json::Value::from(value)
        .to_string()
        .replace('\u{7f}', "\\u007f")
}
