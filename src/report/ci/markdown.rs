//! Markdown: a report, and GitHub's summary of a step.

use std::fmt::Write;

use super::{Grade, Suite};
use crate::basics::text::{self, markdown};

/// GitHub drops a summary of over 1 MiB whole.
const LIMIT: usize = 900_000;

pub fn report(suites: &[Suite]) -> String {
    let mut page = String::new();
    for suite in suites {
        let _ = write!(
            page,
            "### {}\n\nmustfail: {}\n\n",
            markdown(&suite.verdict()),
            markdown(&suite.title)
        );
        for fact in &suite.about {
            let _ = writeln!(page, "- {}: {}", fact.label, markdown(&fact.text));
        }
        for checks in suite.notable().chunk_by(|a, b| a.status == b.status) {
            let _ = write!(page, "\n#### {}\n\n", checks[0].status.heading());
            for check in checks {
                if page.len() > LIMIT {
                    return page
                        + "\nThe rest is too long for one page. The receipts have it all.\n";
                }
                let sign = match check.status {
                    Grade::Failed => "❌ ",
                    Grade::Doubt => "⚠️ ",
                    _ => "",
                };
                let _ = writeln!(
                    page,
                    "- {sign}**{}**: {}",
                    markdown(&check.name),
                    markdown(&check.outcome)
                );
                let place = check
                    .shown_place()
                    .filter(|place| !check.name.starts_with(place));
                page.extend(place.map(|place| format!("  - at: {}\n", markdown(&place))));
                for fact in &check.facts {
                    let _ = writeln!(
                        page,
                        "  - {}: {}",
                        fact.label,
                        markdown(&text::clip(&fact.text, 1_000))
                    );
                }
            }
        }
        page.push('\n');
    }
    page
}
