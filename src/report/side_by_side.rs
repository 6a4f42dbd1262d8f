//! The results of `test` on several releases, in one table.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anstyle::Style;

use super::expectations::{self, each};
use super::page::{BOLD, FAINT, PLAIN, Page, style_of};
use crate::receipt::Receipt;

/// A row for each expectation, and a column for each receipt.
pub fn table(page: &mut Page, columns: &[(Receipt, PathBuf)]) {
    let mut rows = BTreeMap::new();
    for (column, (receipt, _)) in columns.iter().enumerate() {
        for (result, tested) in each(receipt) {
            let key = (
                tested.line,
                expectations::name(tested),
                tested.expected_words(),
            );
            let cells = rows
                .entry(key)
                .or_insert(vec![(FAINT, "-".to_owned()); columns.len()]);
            let mark = expectations::mark(result.verdict);
            cells[column] = (
                style_of(result.verdict),
                format!("{mark} {}", expectations::outcome(tested)),
            );
        }
    }
    let titles = columns.iter().map(|(receipt, _)| (BOLD, receipt.release()));
    let mut lines = vec![Vec::from_iter(
        titles.chain([(BOLD, "expected".into()), (BOLD, "of".into())]),
    )];
    for ((_, name, expected), cells) in rows {
        lines.push([cells, vec![(PLAIN, expected), (PLAIN, name)]].concat());
    }
    if !columns.is_empty() {
        self::columns(page, &lines);
    }
    for (receipt, _) in columns {
        expectations::failures(page, receipt, &format!(", on {}", receipt.release()));
    }
    page.blank();
    columns
        .iter()
        .for_each(|(receipt, path)| expectations::conclusion(page, receipt, path));
}

/// Lines of cells, each column as wide as it must be.
pub fn columns(page: &mut Page, lines: &[Vec<(Style, String)>]) {
    // The name comes last, so its width does not matter.
    let width = |column: usize| {
        lines
            .iter()
            .map(|line| line[column].1.len())
            .max()
            .unwrap_or_default()
            + 2
    };
    let widths = Vec::from_iter((0..lines[0].len() - 1).map(width).chain([0]));
    for line in lines {
        let cells = Vec::from_iter(
            line.iter()
                .zip(&widths)
                .map(|((_, cell), width)| format!("{cell:<width$}")),
        );
        page.line(&Vec::from_iter(
            line.iter()
                .zip(&cells)
                .map(|((style, _), cell)| (*style, &**cell)),
        ));
    }
}
