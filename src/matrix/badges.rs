//! Files in the format of a shields.io endpoint: one for each platform, and one for each of its cells.

use serde_json::json;

use super::reading::Status;
use super::{Matrix, Tally};
use crate::text;

pub fn all(matrix: &Matrix) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (place, column) in matrix.columns.iter().enumerate() {
        let Tally { held, broken_promises, wrong_assumptions, undecided } = column.tally;
        let (message, colour) = match (column.version, broken_promises + wrong_assumptions) {
            (None, _) => (text::word(&Status::Unverified), "lightgrey"),
            (Some(version), broken) => {
                let message =
                    format!("{version}: {held} held, {broken} broken{}", if column.stale { " (stale)" } else { "" });
                let is_clean = broken + undecided == 0 && !column.stale;
                (
                    message,
                    if broken_promises > 0 {
                        "red"
                    } else if is_clean {
                        "green"
                    } else {
                        "yellow"
                    },
                )
            }
        };
        files.push((format!("badges/{}.json", column.id), badge(column.title, &message, colour)));

        for (row, cell) in matrix.claims.iter().map(|row| (row, &row.cells[place])) {
            let Some(newest) = &cell.newest else { continue };
            let marks: String = newest.marks.iter().map(|mark| format!(", {}", text::word(mark))).collect();
            let message = format!("{} on {} {}{marks}", text::word(&cell.verdict), column.platform, newest.version);
            let colour = match cell.verdict {
                Status::Held if marks.is_empty() => "green",
                Status::Broken => "red",
                Status::Unsupported => "lightgrey",
                _ => "yellow",
            };
            files.push((
                format!("badges/{}/{}.json", column.id, row.id),
                badge(&row.mode.label(row.probe), &message, colour),
            ));
        }
    }
    files
}

fn badge(label: &str, message: &str, colour: &str) -> String {
    let [label, message] = [label, message].map(text::printable);
    format!("{}\n", json!({ "schemaVersion": 1, "label": label, "message": message, "color": colour }))
}
