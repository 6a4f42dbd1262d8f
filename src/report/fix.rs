//! What `fix` found: the diff, each edit with its purpose and its cost, and what is left.

use super::page::{BAD, BOLD, FAINT, GOOD, PLAIN, Page, style_of};
use super::{Fact, grants};
use crate::basics::{Exit, text};
use crate::commands::fix::{Fixed, Left, ProvedEdit};

/// `apply` is the command that would write the edits.
pub fn fixed(page: &mut Page, fixed: &Fixed, file: &str, apply: &str) {
    for line in fixed.patch.split_terminator('\n') {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            Some(' ') => PLAIN,
            _ => FAINT,
        };
        page.of_file(style, line);
    }
    for (at, edit) in fixed.edits.iter().enumerate() {
        if at == 0 {
            page.blank();
        }
        one(page, at + 1, edit);
    }
    for alike in fixed.left.chunk_by(|one, next| one.reason == next.reason) {
        page.blank();
        alike.iter().for_each(|left| name(page, left));
        page.facts(2, &[Fact::new("left", &alike[0].reason)]);
    }
    let left_out = grants::left_out(&Vec::from_iter(&fixed.reservations));
    if !left_out.is_empty() && fixed.exit() != Exit::CouldNotTell {
        page.heading("What the passes leave out", "");
        page.facts(2, &left_out);
    }
    if page.height() > 0 {
        page.blank();
    }
    conclusion(page, fixed, file, apply);
}

fn name(
    page: &mut Page,
    Left {
        expectation,
        verdict,
        ..
    }: &Left,
) {
    let name = expectation.name.iter().map(|name| format!("{name}: "));
    let name = text::clip(
        &format!("{}{}", String::from_iter(name), expectation.question),
        200,
    );
    page.line(&[
        (
            style_of(*verdict),
            &text::place(&expectation.file, Some(expectation.line)),
        ),
        (PLAIN, "  "),
        (BOLD, &name),
    ]);
}

fn one(
    page: &mut Page,
    number: usize,
    ProvedEdit {
        edit,
        purposes,
        why,
        costs,
    }: &ProvedEdit,
) {
    let more = match purposes.len() {
        1 => String::new(),
        all => format!(", and {} more", all - 1),
    };
    let first = text::clip(&purposes[0].to_string(), 100);
    page.hang(&[(BOLD, &format!("{number:>2}. "))], edit);
    page.hang(&[(FAINT, "    for    ")], &format!("{first}{more}: {why}"));
    page.hang(&[(FAINT, "    costs  ")], costs);
}

fn conclusion(page: &mut Page, fixed: &Fixed, file: &str, apply: &str) {
    let Fixed {
        met,
        tested,
        release,
        ..
    } = fixed;
    if fixed.exit() == Exit::CouldNotTell {
        page.line(&[
            (BOLD, "Nothing is proved"),
            (
                PLAIN,
                &format!(" on {release}, since the test is inconclusive"),
            ),
        ]);
        return page.line(&[(PLAIN, "Nothing was changed.")]);
    }
    let with = match fixed.edits.len() {
        0 => String::new(),
        1 => " with this edit".into(),
        count => format!(" with these {count} edits"),
    };
    let verb = if *met == 1 || *tested == 1 {
        "is"
    } else {
        "are"
    };
    let tally = format!(
        "{met} of {} {verb} met{with}",
        text::count(*tested, "expectation")
    );
    page.line(&[(BOLD, &tally), (PLAIN, &format!(", on {release}"))]);
    let last = match (fixed.written, fixed.edits.len()) {
        (true, _) => format!("Wrote {file}"),
        (_, 0) if fixed.left.is_empty() => "There is nothing to do.".into(),
        (_, 0) => "Nothing was changed.".into(),
        (_, 1) => format!("Nothing was changed. To apply it: {apply}"),
        _ => format!("Nothing was changed. To apply them: {apply}"),
    };
    page.line(&[(PLAIN, &last)]);
}
