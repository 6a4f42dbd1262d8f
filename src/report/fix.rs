//! What `fix` found: the diff, each edit with its purpose and its cost, and what is left.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::page::{BAD, BOLD, FAINT, GOOD, PLAIN, Page, style_of};
use super::{Fact, grants, side_by_side};
use crate::basics::{Exit, shell, text};
use crate::commands::fix::{Fixed, Left, ProvedEdit, Standing};
use crate::probe::Verdict;

/// `apply` is the command that would write the edits.
pub fn fixed(page: &mut Page, fixed: &Fixed, folder: &Path, apply: &str) {
    let releases = Vec::from_iter(
        fixed
            .standings
            .iter()
            .map(|(named, _)| &*named.release)
            .dedup(),
    );
    let are_several = releases.len() > 1;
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
        if are_several && (at == 0 || fixed.edits[at - 1].release != edit.release) {
            page.heading(&edit.release, "");
        } else if at == 0 && page.height() > 0 {
            page.blank();
        }
        one(page, at + 1, edit);
    }
    for alike in fixed.left.chunk_by(|one, next| {
        one.reason == next.reason && one.expectation.release == next.expectation.release
    }) {
        page.blank();
        alike.iter().for_each(|left| name(page, left));
        let on = if are_several {
            format!("on {}, ", alike[0].expectation.release)
        } else {
            String::new()
        };
        page.facts(2, &[Fact::new("left", format!("{on}{}", alike[0].reason))]);
    }
    let left_out = grants::left_out(&Vec::from_iter(&fixed.reservations));
    if !left_out.is_empty() && fixed.exit() != Exit::CouldNotTell {
        page.heading("What the passes leave out", "");
        page.facts(2, &left_out);
    }
    if page.height() > 0 {
        page.blank();
    }
    if are_several {
        table(page, fixed, &releases);
        page.blank();
    }
    conclusion(page, fixed, folder, apply);
}

/// A row for each expectation that failed on some release.
fn table(page: &mut Page, fixed: &Fixed, releases: &[&str]) {
    let mut rows = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (named, standing) in &fixed.standings {
        let name = text::clip(&named.question.to_string(), 100);
        rows.entry((named.line, name))
            .or_default()
            .insert(&*named.release, *standing);
    }
    rows.retain(|_, standings| standings.values().any(|&own| own != Standing::Met));
    let cell = |standing: Option<&Standing>| {
        let (style, word) = match standing {
            None => (FAINT, "-"),
            Some(Standing::Met) => (PLAIN, "ok"),
            Some(Standing::Mended) => (GOOD, "mended"),
            Some(Standing::Unmet(Verdict::Broken)) => (BAD, "LEFT"),
            Some(Standing::Unmet(verdict)) => (style_of(*verdict), "?"),
        };
        (style, word.to_owned())
    };
    let titles = releases
        .iter()
        .chain(&["of"])
        .map(|&title| (BOLD, title.to_owned()))
        .collect();
    let rows = rows.into_iter().map(|((_, name), own)| {
        releases
            .iter()
            .map(|release| cell(own.get(release)))
            .chain([(PLAIN, name)])
            .collect()
    });
    side_by_side::columns(page, &Vec::from_iter([titles].into_iter().chain(rows)));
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
        ..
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

fn conclusion(page: &mut Page, fixed: &Fixed, folder: &Path, apply: &str) {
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
    if let Some(flags) = &fixed.flags {
        page.line(&[
            (BOLD, "No file can hold these rules. "),
            (PLAIN, "Launch the CLI, and test it, with these flags:"),
        ]);
        page.line(&[(
            PLAIN,
            &format!(
                "  {}",
                if flags.is_empty() {
                    "(none)".into()
                } else {
                    shell::join(flags)
                }
            ),
        )]);
        if fixed.files.is_empty() {
            return;
        }
    }
    let shown = |file: &String| {
        let path = folder.join(file);
        path.strip_prefix(".")
            .unwrap_or(&path)
            .display()
            .to_string()
    };
    let last = match (fixed.written, fixed.edits.len()) {
        (true, _) => format!(
            "Wrote {}",
            Vec::from_iter(fixed.files.iter().map(shown)).join(", ")
        ),
        (_, 0) if fixed.left.is_empty() => "There is nothing to do.".into(),
        (_, 0) => "Nothing was changed.".into(),
        (_, 1) => format!("Nothing was changed. To apply it: {apply}"),
        _ => format!("Nothing was changed. To apply them: {apply}"),
    };
    page.line(&[(PLAIN, &last)]);
}
