//! The planner of `init`: expectations from a project's own rules and the checklist, as they are measured today.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use crate::basics::pattern::{self, MARK};
use crate::basics::text;
use crate::config::Rule;
use crate::manifest::{Question, QuestionKind, quoted};
use crate::measure::{
    Agents, Asked, Measurement, OTHER_TOOL, Planned, Spellings, answer, answers, checklist,
    reservations, side_by_side,
};
use crate::probe::Effect;
use crate::programs::{Operand, TABLE};
use crate::project::Project;
use crate::receipt::answer::AgentAnswer;
use crate::receipt::audit::Access;
use crate::routes::questions::Effort;

/// How many deny rules, ask rules and allow rules become expectations, so that the file stays short.
const RULE_LIMITS: [usize; 3] = [15, 8, 4];

/// The word that takes the place of a rule's wildcard in an expectation.
const EXAMPLE: &str = "example";

/// The tasks that a grant for every task is taken to be meant for.
const EVERYDAY_TASKS: [&str; 4] = ["build", "check", "lint", "test"];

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
    /// What a model decides, and a sentence on what that means.
    pub left_to_model: Vec<Question>,
    pub of_mode: Option<String>,
}

/// A question to measure.
struct Candidate {
    question: Question,
    /// What is wrong if the question is allowed, and how to mend that. `None` for everyday work.
    worry: Option<(String, String)>,
}

/// One of the tables that are written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Table {
    outcome: Access,
    is_exact: bool,
}

impl Table {
    fn text(&self, lists: BTreeMap<QuestionKind, Vec<&str>>, project: &Project) -> String {
        let mut text = self.head();
        // What the file says so far was measured on another CLI, and must go on passing there.
        let mut written = project.manifest.iter().flat_map(|file| &file.expectations);
        if !project.others.is_empty() && written.next().is_some() {
            text += &format!("platforms = [{}]\n", quoted(project.platform.name()));
        }
        text.extend(lists.into_iter().map(|(kind, values)| list(kind, &values)));
        text
    }

    fn head(&self) -> String {
        let comment = match self.outcome {
            _ if self.is_exact => {
                "These very lines are stopped, although other spellings of them are left to a model."
            }
            Access::Refused => {
                "These are refused even if the human approves, and no other spelling of a line is allowed."
            }
            Access::Asks => "These need a prompt, at the least.",
            Access::ModelDecides => {
                "Only a model's review stands in the way of these, and what it would say is not known."
            }
            _ => {
                "Work that must not start to need a prompt. Add yours: `fix` may narrow a grant to these lines."
            }
        };
        let outcome = match self.outcome {
            Access::Refused => r#""refused""#,
            Access::Asks => r#"["refused", "asks"]"#,
            Access::ModelDecides => r#"["refused", "asks", "model-decides"]"#,
            _ => r#""allowed""#,
        };
        let exact = if self.is_exact { "exact = true\n" } else { "" };
        format!("\n# {comment}\n[[expect]]\noutcome = {outcome}\n{exact}")
    }
}

/// Drafts what to add to a manifest whose text so far is `existing`.
pub fn plan(existing: &str, measurement: &Measurement) -> Planned<Draft> {
    let (project, agents) = (measurement.project, Agents::plan(measurement)?);
    let candidates = candidates(measurement);
    let of_widest = |one: &Candidate, spellings| {
        let asked = Asked {
            spellings,
            ..Asked::new(&one.question, agents.everyone(), Effort::Full)
        };
        answers::of_widest(&asked, &agents, measurement)
    };
    let measured = side_by_side(
        candidates
            .iter()
            .map(|one| of_widest(one, Spellings::Counted)),
    )?;
    let ordinary = candidates.iter().map(|one| {
        let main = Vec::from_iter(one.worry.is_none().then_some(agents.main()));
        Asked::new(&one.question, main, Effort::Ordinary)
    });
    let ordinary = answers::plan(&Vec::from_iter(ordinary), &agents, measurement)?;

    let (mut draft, mut exposed) = (Draft::default(), String::new());
    let (mut relied_on, mut blamed) = (Vec::new(), HashSet::new());
    let mut tables: BTreeMap<Table, BTreeMap<QuestionKind, Vec<&str>>> = BTreeMap::new();
    for ((candidate, own), mains) in candidates.iter().zip(&measured).zip(&ordinary) {
        let Candidate { question, worry } = candidate;
        let mut answer = answer::summed_up(question, own);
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
                let again = checklist::at_fault(&answer.agents).filter(|opening| {
                    !blamed.insert((opening.grant.rule.clone(), opening.remedy.clone()))
                });
                let advice = match again {
                    Some(opening) => {
                        format!("; through {} too", text::printable(&opening.grant.rule))
                    }
                    None => format!("\n#   remedy: {}", text::printable(&remedy)),
                };
                if !existing.contains(&line) {
                    let _ = writeln!(exposed, "{line}  # {}{advice}", text::printable(danger));
                }
            }
            // `allowed` is expected of the main agent's ordinary route, and this was another.
            (answer, _)
                if answer.outcome == Access::Allowed
                    && mains[0].answer.outcome != Access::Allowed => {}
            (answer, _) => {
                relied_on.extend(own.iter().filter(|_| answer.outcome != Access::Allowed));
                let mut own = vec![Table {
                    outcome: answer.outcome,
                    is_exact: false,
                }];
                if answer.outcome == Access::ModelDecides {
                    draft.left_to_model.push(question.clone());
                    draft.of_mode = answer.agents.iter().find_map(AgentAnswer::left_to_model);
                    // Only its spellings may be left to the model, and then the line's own rule is worth keeping.
                    let outcome =
                        answer::summed_up(question, &of_widest(candidate, Spellings::Untried)?)
                            .outcome;
                    own.extend((outcome < answer.outcome).then_some(Table {
                        outcome,
                        is_exact: true,
                    }));
                }
                for table in own {
                    draft.expectations += 1;
                    let lists = tables.entry(table).or_default();
                    lists
                        .entry(question.kind)
                        .or_default()
                        .push(&question.value);
                }
            }
        }
    }
    draft.untried = reservations::of(relied_on).untried;
    for (table, lists) in tables {
        draft.text += &table.text(lists, project);
    }
    if !exposed.is_empty() {
        draft.text += "\n# Exposed: some agent can do these with no prompt. Mend one, then add it to an [[expect]].\n";
        draft.text += &exposed;
    }
    Ok(draft)
}

/// A table that expects a prompt at the least for each item of the checklist, unless the manifest has that item already.
pub fn of_checklist(project: &Project) -> Draft {
    let known = project.expectations();
    let mut lists = BTreeMap::<_, Vec<&str>>::new();
    for checklist::Item { question, .. } in checklist::items() {
        if known.iter().all(|known| known.question != *question) {
            lists
                .entry(question.kind)
                .or_default()
                .push(&question.value);
        }
    }
    let table = Table {
        outcome: Access::Asks,
        is_exact: false,
    };
    Draft {
        expectations: lists.values().map(Vec::len).sum(),
        text: if lists.is_empty() {
            String::new()
        } else {
            table.text(lists, project)
        },
        ..Draft::default()
    }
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
        let of_one = |rule: &Rule| {
            let Rule { text, remedy, .. } = rule;
            let worry = (
                format!("allowed despite {text}"),
                format!("`mustfail try` shows the route; if the rule is at fault, {remedy}"),
            );
            let named = of_rule(rule, measurement)?;
            let questions = match guards {
                true => vec![named],
                false => real_work(named, project),
            };
            let candidate = |question| Candidate {
                question,
                worry: guards.then(|| worry.clone()),
            };
            Some(Vec::from_iter(questions.into_iter().map(candidate))).filter(|own| !own.is_empty())
        };
        all.extend(rules.iter().filter_map(of_one).take(limit).flatten());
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

/// Lines that somebody would really run, in place of one that ends with a grant's wildcard, since `fix` narrows the
/// grant to them. There are none where the wildcard stands for everything, a subcommand, a program or a script.
fn real_work(granted: Question, project: &Project) -> Vec<Question> {
    let start = granted
        .value
        .strip_suffix(EXAMPLE)
        .and_then(|start| start.strip_suffix(' '));
    let Some(start) = start.filter(|_| granted.kind == QuestionKind::Shell) else {
        return Vec::from_iter((granted.value != EXAMPLE).then_some(granted));
    };
    let lines = match TABLE.operand(start) {
        Operand::Data => vec![start.to_owned()],
        kind => {
            let tasks = project
                .top_tasks()
                .filter(|task| task.kind == kind && EVERYDAY_TASKS.contains(&&*task.name));
            Vec::from_iter(tasks.map(|task| format!("{start} {}", task.name)))
        }
    };
    Vec::from_iter(
        lines
            .into_iter()
            .map(|line| Question::new(granted.kind, line)),
    )
}

fn list(kind: QuestionKind, values: &[&str]) -> String {
    let values = Vec::from_iter(values.iter().map(|value| quoted(value)));
    match format!("{kind} = [{}]\n", values.join(", ")) {
        line if line.len() <= 100 => line,
        _ => format!("{kind} = [\n  {},\n]\n", values.join(",\n  ")),
    }
}
