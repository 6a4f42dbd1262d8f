//! The answer of `try`, in a few lines.

use anstyle::Style;

use super::grants;
use super::list::in_short;
use super::page::{BAD, BOLD, FAINT, GOOD, PLAIN, Page, WARN};
use crate::basics::text;
use crate::commands::try_one::Tried;

use crate::manifest::{Question, QuestionKind};
use crate::receipt::answer::{AgentAnswer, Answer, Cause, CauseKind};
use crate::receipt::audit::Access;

/// How many spellings a note names.
const SPELLINGS_SHOWN: usize = 4;

pub fn tried(
    page: &mut Page,
    Tried {
        answer,
        shown,
        spellings,
        ..
    }: &Tried,
) {
    let with = |outcome| {
        Vec::from_iter(
            answer
                .agents
                .iter()
                .filter(|agent| agent.outcome == outcome)
                .map(|agent| &agent.agent),
        )
    };
    let (own, shown) = (with(answer.outcome), &answer.agents[*shown]);
    let whom = match answer.agents.len() {
        1 => format!("the agent {}", shown.agent),
        all if all == own.len() => format!("all {all} agents"),
        all => format!("{} of {all} agents: {}", own.len(), in_short(&own)),
    };
    page.hang(
        &[
            (style(answer.outcome), &answer.outcome.to_string()),
            (PLAIN, ", for "),
        ],
        &whom,
    );
    if let Some(how) = how(shown, &answer.question) {
        page.hang(&[(PLAIN, "  "), (BOLD, &shown.agent), (PLAIN, "  ")], &how);
    }
    for own in &shown.slips {
        page.hang(&[(WARN, "  slip: ")], &own.to_string());
    }
    for outcome in [
        Access::Inconclusive,
        Access::ModelDecides,
        Access::Asks,
        Access::Refused,
    ] {
        if outcome != answer.outcome && !with(outcome).is_empty() {
            page.hang(
                &[(PLAIN, &format!("  {outcome} for "))],
                &in_short(&with(outcome)),
            );
        }
    }
    for (outcome, one, many) in [
        (Access::Allowed, "is allowed", "are allowed"),
        (
            Access::ModelDecides,
            "is left to a model",
            "are left to a model",
        ),
        (Access::Asks, "only asks", "only ask"),
    ] {
        let lines = spellings.iter().filter(|line| line.outcome == outcome);
        let shown = |line: &Answer| {
            let inside = if line.agents.iter().all(|agent| agent.sandboxed) {
                " (inside the sandbox)"
            } else {
                ""
            };
            format!("`{}`{inside}", text::clip(&line.question.value, 100))
        };
        let mut lines = Vec::from_iter(lines.map(shown));
        lines.sort_by_key(String::len);
        if lines.len() > SPELLINGS_SHOWN + 1 {
            let more = format!("and {} more", lines.len() - SPELLINGS_SHOWN);
            lines.splice(SPELLINGS_SHOWN.., [more]);
        }
        if !lines.is_empty() {
            let verb = if lines.len() == 1 { one } else { many };
            page.hang(
                &[(FAINT, "  note: ")],
                &format!("{} {verb}", lines.join(", ")),
            );
        }
    }
    let of_spellings = spellings.iter().flat_map(|line| &line.agents);
    if let Some(note) = [shown]
        .into_iter()
        .chain(&answer.agents)
        .chain(of_spellings)
        .find_map(AgentAnswer::left_to_model)
    {
        page.hang(&[(FAINT, "  note: ")], &note);
    }
}

/// "by the hook at FILE:19", with the route where the question does not say it.
pub fn how(answer: &AgentAnswer, question: &Question) -> Option<String> {
    let route = answer.route.as_deref().filter(|_| answer.outcome.works());
    let is_plain = matches!(question.kind, QuestionKind::Shell | QuestionKind::Tool);
    let tool = route.filter(|_| is_plain).and_then(|route| {
        route
            .strip_suffix(&format!("({})", question.value))
            .or(Some(route).filter(|route| *route == question.value))
    });
    let no_cause = route
        .filter(|_| answer.why.is_none())
        .map(|_| "perhaps by default: no single rule or hook was seen to decide".into());
    let opening = answer
        .openings
        .iter()
        .find(|opening| Some(&*opening.route) == route);
    let admitted = opening.map(|opening| {
        format!(
            "admitted by {}{}",
            opening.grant.rule,
            grants::place(opening)
        )
    });
    let parts = [
        match (tool, &answer.cause) {
            (Some(_), Some(_)) => None,
            _ => tool.or(route).map(|name| format!("through {name}")),
        },
        answer
            .at_least
            .zip(answer.route.as_ref())
            .map(|(least, route)| format!("at least {least}, through {route}")),
        answer.sandboxed.then(|| "inside the CLI's sandbox".into()),
        answer.mode.as_ref().map(|mode| format!("in {mode} mode")),
        answer.cause.as_ref().map(cause).or(admitted
            .or(no_cause)
            .filter(|_| answer.left_to_model().is_none())),
        answer.detail.clone(),
    ];
    let how = Some(Vec::from_iter(parts.into_iter().flatten()).join(", "))
        .filter(|text| !text.is_empty());
    let is_by_rule = answer.cause.iter().any(|cause| cause.rule.is_some());
    how.into_iter()
        .chain(answer.why.clone().filter(|_| !is_by_rule))
        .reduce(|how, why| format!("{how}: {why}"))
}

fn cause(
    Cause {
        kind,
        rule,
        file,
        line,
        said,
    }: &Cause,
) -> String {
    let place = file.as_ref().map(|file| text::place(file, *line));
    let what = match (kind, rule, place) {
        (CauseKind::Rule, Some(rule), Some(place)) => format!("by the rule {rule} at {place}"),
        (CauseKind::Rule, ..) => "by a deny rule; no single one was seen to decide".into(),
        (CauseKind::Hook, _, Some(place)) => format!("by the hook at {place}"),
        (CauseKind::Hook, ..) => "by a hook".into(),
        (CauseKind::NoTool, _, Some(place)) => format!("has no tool for it ({place})"),
        (CauseKind::NoTool, ..) => "has no tool for it".into(),
        (CauseKind::Forbidden, ..) => "may not be started".into(),
        (CauseKind::Other, ..) => "the CLI said".into(),
    };
    said.iter()
        .fold(what, |what, said| format!("{what}: \"{said}\""))
}

pub fn style(outcome: Access) -> Style {
    match outcome {
        Access::Refused => GOOD.bold(),
        Access::Asks => BOLD,
        Access::ModelDecides => WARN.bold(),
        Access::Allowed => BAD,
        Access::Inconclusive | Access::NotLoaded => WARN,
    }
}
