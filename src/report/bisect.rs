//! The two releases between which a verdict changes.

use chrono::{DateTime, Utc};
use semver::Version;
use serde::Serialize;

use super::page::{BOLD, FAINT, PLAIN, Page, WARN, style_of};
use super::{Fact, facts};
use crate::gate::diff::Diff;
use crate::probe::Verdict;
use crate::receipt::{ProbeResult, Receipt};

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
    /// The needed probe that starts to hold here, where the change is that the setup is understood.
    #[serde(skip_serializing_if = "Option::is_none")]
    arrival: Option<String>,
    #[serde(skip)]
    sides: [Side<'a>; 2],
}

/// A release's receipt, and its result for the probe that is followed.
pub type Side<'a> = (&'a Receipt, &'a ProbeResult);

impl<'a> Boundary<'a> {
    pub fn new(sides: [Side<'a>; 2], untested: &'a [Version]) -> Self {
        let [(before, was), (after, is)] = sides;
        let mut changes = Diff::between(before, after).changes.into_iter();
        Self {
            probe: &was.probe,
            before: &before.version,
            after: &after.version,
            before_verdict: was.verdict,
            after_verdict: is.verdict,
            before_published: before.published,
            after_published: after.published,
            untested,
            arrival: changes
                .find(|change| change.probe == was.probe)
                .and_then(|change| change.arrival),
            sides,
        }
    }
}

pub fn found(page: &mut Page, boundary: &Boundary) {
    let Boundary {
        probe,
        untested,
        sides,
        ..
    } = boundary;
    let [(before, was), (after, _)] = sides;
    page.line(&[(
        BOLD,
        &format!(
            "{probe} changes between {} and {}",
            before.release(),
            after.version
        ),
    )]);
    page.hang(&[], &was.claim.sentence);
    if let Some(need) = &boundary.arrival {
        page.hang(&[], &format!("The change is the arrival of a syntax or a key that its setup uses, as {need} shows."));
    }
    for (receipt, result) in sides {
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
