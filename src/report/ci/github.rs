//! GitHub Actions' annotations.

use super::{Grade, Suite};
use crate::basics::text;

/// The most annotations that GitHub shows for one step.
const LIMIT: usize = 10;

/// Workflow commands, one a line, the worst first. The step's summary has the rest.
pub fn annotations(suites: &[Suite]) -> Vec<String> {
    let checks = suites
        .iter()
        .flat_map(|suite| suite.checks.iter().map(move |check| (suite, check)));
    let mut checks = Vec::from_iter(checks.filter(|(_, check)| check.status <= Grade::Doubt));
    checks.sort_by_key(|(_, check)| check.status);
    let property = |text: &str| {
        escape(&text::printable(text))
            .replace(':', "%3A")
            .replace(',', "%2C")
    };
    let lines = checks.iter().take(LIMIT).map(|(suite, check)| {
        let level = if check.status == Grade::Failed {
            "error"
        } else {
            "warning"
        };
        let mut properties = format!(
            "title={}",
            property(&format!("{} on {}", check.name, suite.title))
        );
        if let Some(place) = &check.place {
            properties += &format!(",file={}", property(&place.file));
            properties.extend(place.line.map(|line| format!(",line={line}")));
        }
        let message = format!("{}\n{}", text::printable(&check.outcome), check.in_lines());
        format!("::{level} {properties}::{}", escape(message.trim_end()))
    });
    lines.collect()
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
