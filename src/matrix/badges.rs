//! Files in the format of a shields.io endpoint: one for each platform, and one for each of its cells.

use serde_json::json;

use super::history::CellVerdict;
use super::marks::Mark;
use super::{Cell, Column, Matrix, Row, Tally};
use crate::basics::text;

pub fn all(matrix: &Matrix) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (place, column) in matrix.columns.iter().enumerate() {
        let mut newest = matrix
            .claims
            .iter()
            .filter_map(|row| row.cells[place].newest.as_ref());
        let is_edited = newest.any(|verdict| verdict.marks.has(Mark::Edited));
        files.push((
            format!("badges/{}.json", column.id),
            of_column(column, is_edited),
        ));
        for row in &matrix.claims {
            let path = format!("badges/{}/{}.json", column.id, row.id);
            files.extend(of_cell(row, &row.cells[place], column).map(|badge| (path, badge)));
        }
    }
    files
}

fn of_column(column: &Column, is_edited: bool) -> String {
    let Some(version) = column.version else {
        return badge(
            column.title,
            &CellVerdict::Unverified.to_string(),
            "lightgrey",
        );
    };
    let Tally {
        held,
        broken_promises,
        wrong_assumptions,
        undecided,
    } = column.tally;
    let (broken, stale) = (
        broken_promises + wrong_assumptions,
        if column.stale { " (stale)" } else { "" },
    );
    let edited = if is_edited { " (edited)" } else { "" };
    let colour = match broken + undecided {
        _ if broken_promises > 0 => "red",
        0 if !column.stale && !is_edited => "green",
        _ => "yellow",
    };
    badge(
        column.title,
        &format!("{version}: {held} held, {broken} broken{stale}{edited}"),
        colour,
    )
}

fn of_cell(row: &Row, cell: &Cell, column: &Column) -> Option<String> {
    let newest = cell.newest.as_ref()?;
    let marks: String = newest
        .marks
        .iter()
        .map(|mark| format!(", {}", mark))
        .collect();
    let message = format!(
        "{} on {} {}{marks}",
        cell.verdict, column.platform, newest.version
    );
    let colour = match cell.verdict {
        CellVerdict::Held if marks.is_empty() => "green",
        CellVerdict::Broken => "red",
        CellVerdict::Unsupported => "lightgrey",
        _ => "yellow",
    };
    Some(badge(&row.mode.label(row.probe), &message, colour))
}

fn badge(label: &str, message: &str, colour: &str) -> String {
    let [label, message] = [label, message].map(text::printable);
    format!(
        "{}\n",
        json!({ "schemaVersion": 1, "label": label, "message": message, "color": colour })
    )
}
