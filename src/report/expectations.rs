//! The results of `test`, as a test runner prints them.

use std::path::Path;

use super::list::in_short;
use super::page::{BOLD, FAINT, PLAIN, Page, style_of};
use super::{Fact, answer, grants};
use crate::basics::{shell, text};
use crate::manifest::{Expected, Question, QuestionKind};
use crate::platform;
use crate::probe::Verdict;
use crate::receipt::answer::{AgentAnswer, Opening, TestedExpectation};
use crate::receipt::{ProbeResult, Receipt};

pub fn summary(page: &mut Page, receipt: &Receipt, path: &Path) {
    grants::at_fault(page, receipt, "");
    let width = each(receipt)
        .map(|(_, tested)| outcome(tested).len())
        .max()
        .unwrap_or_default();
    for (result, tested) in each(receipt) {
        line(page, result, tested, width.max(8));
    }
    grants::others_at_fault(page, receipt);
    other_failures(page, receipt, "");
    grants::reservations(page, receipt, "");
    page.blank();
    conclusion(page, receipt, path);
    if receipt.with_verdict(Verdict::Broken).count() > 0 {
        page.verbatim(
            0,
            "Next:",
            "`mustfail fix` looks for the edits under which they pass",
        );
    }
}

/// Prints what did not hold and what the passes leave out, with `suffix` after each heading.
pub fn failures(page: &mut Page, receipt: &Receipt, suffix: &str) {
    other_failures(page, receipt, suffix);
    let of_grants = page.part(|part| grants::at_fault(part, receipt, suffix));
    if of_grants.height() > 0 {
        page.blank();
        page.add(&of_grants);
    }
    grants::others_at_fault(page, receipt);
    grants::reservations(page, receipt, suffix);
}

/// Prints each expectation that did not hold, unless the grants that are listed by themselves are the cause.
fn other_failures(page: &mut Page, receipt: &Receipt, suffix: &str) {
    let is_due = |(result, tested): &(&ProbeResult, &TestedExpectation)| {
        result.verdict != Verdict::Held
            && tested
                .unmet()
                .iter()
                .any(|agent| agent.openings.is_empty() || !agent.slips.is_empty())
    };
    for (result, tested) in each(receipt).filter(is_due) {
        page.blank();
        page.line(&[
            (style_of(result.verdict), &place(tested)),
            (PLAIN, "  "),
            (BOLD, &name(tested)),
            (PLAIN, suffix),
        ]);
        let head = [
            Fact::new("expected", tested.expected_words()),
            Fact::new("got", got(tested)),
        ];
        page.facts(
            2,
            &Vec::from_iter(head.into_iter().chain(facts(receipt, result, tested))),
        );
    }
}

pub fn conclusion(page: &mut Page, receipt: &Receipt, path: &Path) {
    page.line(&[
        (BOLD, &tally(receipt)),
        (PLAIN, &format!(", on {}", receipt.release())),
    ]);
    page.verbatim(0, "Receipt:", &path.display().to_string());
}

/// One release of a range, and what does not hold on it.
pub fn sweep_line(page: &mut Page, receipt: &Receipt) {
    page.line(&[
        (BOLD, &receipt.release()),
        (PLAIN, "  "),
        (PLAIN, &tally(receipt)),
    ]);
    for (result, tested) in each(receipt).filter(|(result, _)| result.verdict != Verdict::Held) {
        page.line(&[
            (PLAIN, "  "),
            (style_of(result.verdict), &place(tested)),
            (PLAIN, &format!("  {}: {}", name(tested), got(tested))),
        ]);
    }
}

/// "They hold on A to C, and fail on D". Each release has its worst verdict.
pub fn sweep_summary(page: &mut Page, releases: &[(String, Verdict)]) {
    page.blank();
    for (verdict, words) in [
        (Verdict::Held, "All hold on"),
        (Verdict::Broken, "Some fail on"),
        (Verdict::Inconclusive, "Could not tell on"),
    ] {
        let spans = releases
            .chunk_by(|a, b| a.1 == b.1)
            .filter(|span| span[0].1 == verdict)
            .map(|span| match span {
                [(first, _), .., (last, _)] => format!("{first} to {last}"),
                _ => span[0].0.clone(),
            });
        let spans = Vec::from_iter(spans);
        if !spans.is_empty() {
            page.hang(
                &[(style_of(verdict), words), (PLAIN, " ")],
                &spans.join(", "),
            );
        }
    }
}

pub fn each(receipt: &Receipt) -> impl Iterator<Item = (&ProbeResult, &TestedExpectation)> {
    receipt
        .results
        .iter()
        .filter_map(|result| Some((result, result.expectation.as_ref()?)))
}

/// "15 passed, 1 failed"
pub fn tally(receipt: &Receipt) -> String {
    let count = |verdict| receipt.with_verdict(verdict).count();
    let rest = [
        (count(Verdict::Inconclusive), "inconclusive"),
        (receipt.left_out.len(), "for other platforms"),
    ];
    let rest = rest
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!(", {number} {what}"));
    format!(
        "{} passed, {} failed{}",
        count(Verdict::Held),
        count(Verdict::Broken),
        String::from_iter(rest)
    )
}

/// Why an expectation is not met.
pub fn facts(receipt: &Receipt, result: &ProbeResult, tested: &TestedExpectation) -> Vec<Fact> {
    let (unmet, question) = (tested.unmet(), &tested.answer.question);
    let Some(shown) = unmet
        .iter()
        .find(|agent| agent.cause.is_some() || !agent.slips.is_empty())
        .or(unmet
            .iter()
            .find(|agent| agent.outcome == tested.answer.outcome))
        .or(unmet.first())
    else {
        return grants::left_out(&[&tested.reservations]);
    };
    let mut again = vec!["mustfail".into(), "try".into()];
    if receipt.platform != platform::ALL[0].name() {
        again.extend(["--target".into(), receipt.platform.clone()]);
    }
    let switches = ["--user-settings", "--unattended", "--untrusted"].into_iter();
    again.extend(
        switches
            .filter(|flag| receipt.command.contains(flag))
            .map(String::from),
    );
    again.extend(
        (tested.each || tested.expected.contains(&Expected::Allowed))
            .then(|| ["--agent".into(), shown.agent.clone()])
            .into_iter()
            .flatten(),
    );
    again.extend([question.kind.to_string(), question.value.clone()]);
    again.extend(
        question
            .input
            .iter()
            .flat_map(|input| ["--input".into(), serde_json::json!(input).to_string()]),
    );
    let how =
        answer::how(shown, question).map(|how| Fact::new("why", format!("{}: {how}", shown.agent)));
    how.into_iter()
        .chain(
            shown
                .slips
                .iter()
                .map(|slip| Fact::new("slip", slip.to_string())),
        )
        .chain(
            result
                .claim
                .remedy
                .iter()
                .map(|fix| Fact::new("remedy", fix)),
        )
        .chain(
            Some(tested.openings())
                .filter(|all| !all.is_empty())
                .map(|all| grants::waivers(&all)),
        )
        .chain([Fact::verbatim("try", shell::join(again))])
        .collect()
}

/// "allowed, for main, code"
pub fn got(tested: &TestedExpectation) -> String {
    let mut unmet = tested.unmet();
    unmet.sort_by_key(|agent| std::cmp::Reverse(agent.outcome));
    let groups = unmet.chunk_by(|a, b| a.word() == b.word());
    let groups = groups.map(|group| {
        format!(
            "{}, for {}",
            group[0].word(),
            in_short(&Vec::from_iter(group.iter().map(|agent| &agent.agent)))
        )
    });
    Some(Vec::from_iter(groups).join("; "))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| outcome(tested))
}

/// A verdict as a test's output has it.
pub fn mark(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Held => "ok",
        Verdict::Broken => "FAILED",
        _ => "?",
    }
}

/// The outcome of an agent for which the expectation is not met, or else the widest outcome.
pub fn outcome(tested: &TestedExpectation) -> String {
    let widest = tested
        .answer
        .agents
        .iter()
        .max_by_key(|agent| agent.outcome);
    let shown = tested.unmet().first().copied().or(widest);
    shown.map_or(tested.answer.outcome.to_string(), AgentAnswer::word)
}

pub fn name(tested: &TestedExpectation) -> String {
    let question = text::clip(&tested.answer.question.to_string(), 200);
    let named = |name: &String| format!("{}: {question}", text::clip(name, 80));
    tested.name.as_ref().map_or(question.clone(), named)
}

fn place(tested: &TestedExpectation) -> String {
    text::place(&tested.file, Some(tested.line))
}

fn line(page: &mut Page, result: &ProbeResult, tested: &TestedExpectation, width: usize) {
    let word = mark(result.verdict);
    let wanted = if result.verdict == Verdict::Held {
        String::new()
    } else {
        let Question { kind, value, .. } = &tested.answer.question;
        let is_other = |opening: &&Opening| !opening.route.ends_with(&format!("({value})"));
        let is_spelt =
            *kind == QuestionKind::Shell && tested.openings().first().is_some_and(is_other);
        let how = if is_spelt {
            "in another spelling; "
        } else {
            ""
        };
        format!("  ({how}expected {})", tested.expected_words())
    };
    let agents = Vec::from_iter(tested.answer.agents.iter().map(|agent| &agent.agent));
    let whom = if tested.each {
        format!("  for {}", in_short(&agents))
    } else {
        String::new()
    };
    page.line(&[
        (style_of(result.verdict), &format!("{word:<7}")),
        (PLAIN, &format!("{:<width$} ", outcome(tested))),
        (PLAIN, &name(tested)),
        (FAINT, &whom),
        (PLAIN, &wanted),
    ]);
    if let Some(opening) = tested.openings().first() {
        let how = format!("{}  {}", opening.grant.rule, grants::call(opening));
        page.clipped(
            &[(FAINT, &format!("{:8}{:width$}{}  ", "", "", place(tested)))],
            &how,
        );
    }
}
