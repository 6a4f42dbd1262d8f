//! The two releases between which a verdict changes.

use chrono::{DateTime, Utc};
use semver::Version;
use serde::Serialize;

use super::page::{BOLD, FAINT, PLAIN, Page, WARN, style_of};
use super::{Fact, facts};
use crate::probe::Verdict;
use crate::receipt::Receipt;

/// The two releases between which a verdict changes.
#[derive(Serialize)]
pub struct Boundary<'a> {
    probe: &'a str,
    before: &'a Version,
    after: &'a Version,
    before_verdict: Verdict,
    after_verdict: Verdict,
    before_published: Option<DateTime<Utc>>,
    after_published: Option<DateTime<Utc>>,
    /// The releases between the two, which gave no verdict.
    untested: &'a [Version],
}

impl<'a> Boundary<'a> {
    /// Each receipt has the one result.
    pub fn new(before: &'a Receipt, after: &'a Receipt, untested: &'a [Version]) -> Self {
        Self {
            probe: &before.results[0].probe,
            before: &before.version,
            after: &after.version,
            before_verdict: before.results[0].verdict,
            after_verdict: after.results[0].verdict,
            before_published: before.published,
            after_published: after.published,
            untested,
        }
    }
}

pub fn found(page: &mut Page, boundary: &Boundary, before: &Receipt, after: &Receipt) {
    let Boundary {
        probe, untested, ..
    } = boundary;
    page.line(&[(
        BOLD,
        &format!(
            "{probe} changes between {} and {}",
            before.release(),
            after.version
        ),
    )]);
    page.hang(&[], &before.results[0].claim.sentence);
    for receipt in [before, after] {
        let result = &receipt.results[0];
        let published = receipt
            .published
            .map(|date| format!(", published {}", date.format("%F")))
            .unwrap_or_default();
        page.blank();
        page.line(&[
            (BOLD, &format!("  {}", receipt.version)),
            (PLAIN, &format!("{published}: ")),
            (style_of(result.verdict), &facts::verdict(result)),
        ]);
        let facts: Vec<Fact> = facts::to_act_on(result, receipt)
            .into_iter()
            .filter(|fact| fact.label != "claim")
            .collect();
        page.facts(4, &facts);
    }
    page.blank();
    if !untested.is_empty() {
        let names: Vec<_> = untested.iter().map(ToString::to_string).collect();
        page.hang(
            &[(WARN, "Untested: ")],
            &format!(
                "the change may be in {}, which gave no verdict.",
                names.join(", ")
            ),
        );
    }
    page.line(&[(
        FAINT,
        "This is one change. Verdicts can flip back, so it may not be the only one in the range.",
    )]);
}
