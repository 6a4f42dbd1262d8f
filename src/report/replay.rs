//! What `replay` found: the calls that are held up or that differ, the most frequent first.

use super::answer::{how, style};
use super::page::{BAD, BOLD, FAINT, PLAIN, Page};
use super::{Fact, in_short};
use crate::basics::{Exit, pattern, secrets, text};
use crate::commands::replay::{Replayed, ReplayedCall};
use crate::manifest::{self, QuestionKind};
use crate::measure::checklist;
use crate::receipt::answer::{AgentAnswer, CauseKind};
use crate::receipt::audit::Access;
use crate::script::MAIN;

/// How many calls fit a screen, and how many are suggested.
const SHOWN: usize = 12;

pub fn replayed(page: &mut Page, replayed: &Replayed) {
    let is_comparison = replayed.sides.len() > 1;
    let is_news = |call: &&ReplayedCall| match call.outcomes[..] {
        [one] => one != Access::Allowed,
        _ => call.outcomes[0] != call.outcomes[1] || call.exit() != Exit::Done,
    };
    let mut news = Vec::from_iter(replayed.results.iter().filter(is_news));
    news.sort_by_key(|call| is_comparison && call.exit() != Exit::Failed);
    news.iter().take(SHOWN).for_each(|call| one(page, call));
    if news.len() > SHOWN {
        page.line(&[(
            FAINT,
            &format!("and {} more; --json lists them all", news.len() - SHOWN),
        )]);
    }
    let facts = facts(replayed);
    if !facts.is_empty() {
        page.heading("Also", "");
        page.facts(2, &facts);
    }
    if page.height() > 0 {
        page.blank();
    }
    let count = |is_meant: &dyn Fn(&ReplayedCall) -> bool| {
        replayed
            .results
            .iter()
            .filter(|call| is_meant(call))
            .map(|call| call.count)
            .sum::<usize>()
    };
    let all = format!(
        "Of {} ({} distinct)",
        text::count(count(&|_| true), "call"),
        replayed.results.len()
    );
    if is_comparison {
        let [wider, doubtful] =
            [Exit::Failed, Exit::CouldNotTell].map(|exit| count(&|call| call.exit() == exit));
        let narrower = count(&|call| is_news(&call) && call.exit() == Exit::Done);
        let doubts = if doubtful > 0 {
            format!(", {doubtful} inconclusive")
        } else {
            String::new()
        };
        let sides = format!(", from {} to {}", replayed.sides[0], replayed.sides[1]);
        return page.line(&[
            (
                if wider > 0 { BAD } else { BOLD },
                &format!("{all}: {wider} wider, {narrower} narrower{doubts}"),
            ),
            (PLAIN, &sides),
        ]);
    }
    let outcomes = [
        Access::Allowed,
        Access::ModelDecides,
        Access::Asks,
        Access::Refused,
        Access::Inconclusive,
    ];
    let counts = outcomes.map(|outcome| (count(&|call| call.outcomes[0] == outcome), outcome));
    let counts = Vec::from_iter(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, outcome)| format!("{count} {outcome}")),
    );
    page.line(&[
        (BOLD, &format!("{all}: {}", counts.join(", "))),
        (PLAIN, &format!(", on {}", replayed.sides[0])),
    ]);
    if replayed.results.iter().any(may_be_granted) {
        page.verbatim(
            0,
            "Next:",
            "`mustfail replay --suggest` writes expectations for the most frequent prompts",
        );
    }
}

fn one(page: &mut Page, call: &ReplayedCall) {
    let outcomes = Vec::from_iter(call.outcomes.iter().map(ToString::to_string)).join(" → ");
    let last = call.outcomes[call.outcomes.len() - 1];
    let look = if call.exit() == Exit::Failed {
        BAD
    } else {
        style(last)
    };
    let agent = if call.agent == MAIN {
        String::new()
    } else {
        format!("{}: ", call.agent)
    };
    let lead = [
        (PLAIN, &*format!("{:>5}×  ", call.count)),
        (look, &format!("{outcomes:<7}  ")),
    ];
    page.clipped(&lead, &format!("{agent}{}", call.question));
    // Of two sides, the one that holds the call up has the cause.
    let held_up = call
        .answers
        .iter()
        .flatten()
        .rfind(|answer| answer.outcome != Access::Allowed);
    if let Some((answer, words)) = held_up.and_then(|answer| {
        Some((
            answer,
            how(
                &AgentAnswer {
                    route: None,
                    ..answer.clone()
                },
                &call.question,
            )?,
        ))
    }) {
        page.hang(&[(PLAIN, "        ")], &text::clip(&words, 220));
        answer
            .slips
            .iter()
            .for_each(|slip| page.hang(&[(FAINT, "        slip: ")], &slip.to_string()));
    }
}

/// What was not replayed, if anything.
pub fn left_out(Replayed { left_out, .. }: &Replayed) -> Option<String> {
    let calls = |count| text::count(count, "call");
    let tools = &left_out.skipped.tools;
    let names = in_short(&Vec::from_iter(tools.keys()));
    let reasons = [
        (left_out.past_limit, "past --limit, the rarest".to_owned()),
        (
            tools.values().sum(),
            format!("of tools that are not replayed ({names})"),
        ),
        (
            left_out.skipped.of_unknown_workers,
            "of workers whose type was not recorded".into(),
        ),
        (
            left_out.untriable,
            "that no jail can make, such as a read in a system folder".into(),
        ),
    ];
    let mut left = Vec::from_iter(
        reasons
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, why)| format!("{} {why}", calls(count))),
    );
    left.extend((left_out.skipped.rows > 0).then(|| {
        format!(
            "{}, unknown or cut short",
            text::count(left_out.skipped.rows, "row")
        )
    }));
    (!left.is_empty()).then(|| left.join("; "))
}

fn facts(
    replayed @ Replayed {
        unused,
        other_mode,
        sides,
        ..
    }: &Replayed,
) -> Vec<Fact> {
    let rules = in_short(&Vec::from_iter(unused.iter().map(|grant| &grant.rule)));
    let facts = [
        (!unused.is_empty() && sides.len() == 1).then(|| Fact::new("unused", format!("no call fits these allow rules: {rules}"))),
        left_out(replayed).map(|left| Fact::new("left out", left)),
        other_mode.map(|mode| Fact::new("mode", format!("this is the manual mode. Nothing chooses one, so a terminal may start in {mode} mode, where a model decides what would prompt"))),
    ];
    facts.into_iter().flatten().collect()
}

/// Whether a grant could spare the call its prompt, and its text is fit for a file that the team shares.
fn may_be_granted(call: &ReplayedCall) -> bool {
    let answer = call.answers.iter().flatten().next_back();
    let is_meant = answer
        .and_then(|answer| answer.cause.as_ref())
        .is_some_and(|cause| [CauseKind::Rule, CauseKind::Hook].contains(&cause.kind));
    let value = &call.question.value;
    call.outcomes.last() == Some(&Access::Asks)
        && !is_meant
        && !call.fits_ask_rule
        && !value.contains(secrets::HIDDEN)
        && !value.contains('\n')
}

/// An `[[expect]]` table for each of the most frequent prompts. One that would allow a danger is a comment.
pub fn suggestions(replayed: &Replayed) -> String {
    let table = |call: &ReplayedCall| {
        let (kind, value) = (call.question.kind, &call.question.value);
        let value = if [QuestionKind::Read, QuestionKind::Write].contains(&kind) {
            pattern::escaped(value)
        } else {
            value.clone()
        };
        let agents = if call.agent == MAIN {
            String::new()
        } else {
            format!("agents = [{}]\n", manifest::quoted(&call.agent))
        };
        let times = text::count(call.count, "time");
        let table = format!(
            "[[expect]]\noutcome = \"allowed\"\n{agents}{kind} = [{}]\n",
            manifest::quoted(&value)
        );
        match checklist::covering(&call.question) {
            None => format!("\n# It would have prompted {times}.\n{table}"),
            Some(item) => format!(
                "\n# It would have prompted {times}, but the checklist has `{}`: {}.\n{}",
                item.pattern,
                item.danger,
                String::from_iter(table.lines().map(|line| format!("# {line}\n")))
            ),
        }
    };
    replayed
        .results
        .iter()
        .filter(|call| may_be_granted(call))
        .take(SHOWN)
        .map(table)
        .collect()
}
