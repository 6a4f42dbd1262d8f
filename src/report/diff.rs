//! What changed between two receipts.

use std::path::Path;

use anstyle::Style;

use super::page::{BAD, BOLD, FAINT, GOOD, PLAIN, Page, WARN};
use super::{facts, run};
use crate::basics::{Exit, text};
use crate::gate::diff::{Change, ChangeKind, Diff};
use crate::probe::Verdict;
use crate::receipt::Receipt;

pub const EDITED: &str =
    "a receipt was edited, so what it says cannot be trusted; make it again, as with --accept";

const SECTIONS: [(ChangeKind, &str, &str); 6] = [
    (ChangeKind::Regression, "Regressions", ""),
    (
        ChangeKind::Doubt,
        "In doubt",
        "(these may have made things worse)",
    ),
    (ChangeKind::Fix, "Fixes", ""),
    (
        ChangeKind::Arrival,
        "Newly understood",
        "(the old release lacked a syntax or a key that these use)",
    ),
    (ChangeKind::Added, "Not in the old receipt", ""),
    (ChangeKind::Other, "Other changes", ""),
];

pub fn changes(page: &mut Page, old: &Receipt, new: &Receipt, diff: &Diff) {
    page.line(&[(BOLD, &title(old, new))]);
    for (kind, title, gloss) in SECTIONS {
        if diff.kinds().any(|other| other == kind) {
            page.heading(title, gloss);
        }
        if diff.edited && kind == ChangeKind::Doubt {
            page.hang(&[(PLAIN, "  ")], EDITED);
        }
        for change in diff
            .configuration
            .changes
            .iter()
            .filter(|change| change.kind == kind)
        {
            let (name, what) = facts::entry(change);
            page.line(&[(PLAIN, "  "), (style(kind), &name)]);
            page.hang(&[(PLAIN, "    ")], &what);
        }
        for change in diff.of_kind(kind) {
            line(page, change, new);
            page.facts(4, &facts::of_change(change, new));
        }
        for change in diff.rights.iter().filter(|change| change.kind == kind) {
            page.line(&[
                (PLAIN, "  "),
                (style(kind), &change.probe),
                (PLAIN, "  "),
                (PLAIN, &facts::widening(change)),
            ]);
        }
    }
    let known = old.doubts();
    let accepted = Vec::from_iter(
        new.doubts()
            .into_iter()
            .filter(|doubt| new.audit.is_some() && known.contains(doubt)),
    );
    if !accepted.is_empty() {
        page.heading("Accepted doubts", "(as in the baseline)");
        page.hang(&[(PLAIN, "  ")], &accepted.join(", "));
    }
    if !diff.new_tools.is_empty() {
        page.heading(
            "New tools",
            "(a deny list written for the old release does not name these)",
        );
        page.hang(&[(PLAIN, "  ")], &diff.new_tools.join(", "));
    }
    page.blank();
    page.line(&[(style_of_exit(diff.exit()), &conclusion(old, new, diff))]);
}

pub fn line(page: &mut Page, change: &Change, new: &Receipt) {
    let transition = facts::transition(change, new);
    page.line(&[
        (PLAIN, "  "),
        (style(change.kind), &change.mode.label(&change.probe)),
        (PLAIN, "  "),
        (PLAIN, &transition),
    ]);
}

fn style(kind: ChangeKind) -> Style {
    if kind == ChangeKind::Fix {
        GOOD
    } else {
        style_of_exit(kind.exit())
    }
}

/// One release of a sweep, and how it differs from the one before.
pub fn sweep_line(page: &mut Page, receipt: &Receipt, path: &Path, previous: Option<&Receipt>) {
    let tally = format!("  {}  ", run::tally(receipt));
    page.line(&[
        (BOLD, &receipt.release()),
        (PLAIN, &tally),
        (FAINT, &path.display().to_string()),
    ]);
    for change in previous
        .into_iter()
        .flat_map(|previous| Diff::between(previous, receipt).changes)
    {
        line(page, &change, receipt);
    }
}

pub fn title(old: &Receipt, new: &Receipt) -> String {
    format!("{} → {}", old.release(), new.version)
}

/// "1 regression, 2 fixed, 100 still held, 29 broken as before"
pub fn conclusion(old: &Receipt, new: &Receipt, diff: &Diff) -> String {
    let still = |verdict| {
        let was = |probe, mode| {
            old.result(probe, mode)
                .is_some_and(|before| before.verdict == verdict)
        };
        new.with_verdict(verdict)
            .filter(|result| was(&result.probe, result.mode))
            .count()
    };
    let number = |kind| diff.kinds().filter(|&other| other == kind).count();
    let regressions = match number(ChangeKind::Regression) {
        0 => "No regressions".into(),
        some => text::count(some, "regression"),
    };
    let rest = [
        (number(ChangeKind::Doubt), "in doubt"),
        (number(ChangeKind::Fix), "fixed"),
        (number(ChangeKind::Arrival), "newly understood"),
        (still(Verdict::Held), "still held"),
        (still(Verdict::Broken), "broken as before"),
        (still(Verdict::Inconclusive), "inconclusive as before"),
    ];
    let rest = rest
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!("{number} {what}"));
    [regressions]
        .into_iter()
        .chain(rest)
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn style_of_exit(exit: Exit) -> Style {
    match exit {
        Exit::Done => BOLD,
        Exit::CouldNotTell => WARN,
        Exit::Failed | Exit::BadInput => BAD,
    }
}
