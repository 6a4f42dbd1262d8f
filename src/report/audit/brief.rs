//! An audit on one screen: the table and what calls for action, and a line for each other subject.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{extensions, findings, frame, gaps, rights};
use crate::probe::Verdict;
use crate::receipt::Receipt;
use crate::receipt::audit::{Audit, Check, Finding, Severity};
use crate::report::page::{FAINT, Page};

/// In lines: the most that doubts or caveats take, and the least that the table keeps.
const ASIDE: usize = 6;
const TABLE: usize = 12;

pub fn draw(page: &mut Page, receipt: &Receipt, path: &Path, room: usize) {
    let Some(audit) = &receipt.audit else { return };
    let title = page.part(|page| frame::title(page, receipt, audit));
    let table = page.part(|page| rights::table(page, audit));
    let findings = page.part(|page| findings::sections(page, audit, Severity::Warning));
    let end = page.part(|page| {
        page.add_within(ASIDE, &page.part(|page| gaps::doubts(page, audit)));
        other_subjects(page, receipt, audit);
        page.add_within(ASIDE, &page.part(|page| gaps::caveats(page, audit)));
        frame::ending(page, receipt, audit, path);
    });
    let room = room - title.height() - end.height();
    let for_findings = findings.height().min(room - table.height().min(TABLE));
    page.add(&title);
    page.add_within(room - for_findings, &table);
    page.add_within(for_findings, &findings);
    page.add(&end);
}

fn other_subjects(page: &mut Page, receipt: &Receipt, audit: &Audit) {
    let open = || {
        audit
            .findings
            .iter()
            .filter(|finding| finding.waived.is_none())
    };
    let is_exposed = |finding: &&Finding| finding.check == Check::Exposed;
    let notes = open().filter(|finding| finding.severity == Severity::Note && !is_exposed(finding));
    let rules = |prefix: &str| {
        let own = receipt
            .results
            .iter()
            .filter(|result| result.probe.starts_with(prefix));
        counted(own.map(|result| result.verdict.to_string()))
    };
    let hooks = audit
        .hooks
        .iter()
        .map(|hook| extensions::in_words(hook.status).1.into());
    let doubted = receipt
        .with_verdict(Verdict::Inconclusive)
        .map(|result| &*result.probe);
    let untested = doubted.chain(receipt.left_out.iter().map(|left| &*left.probe));
    let untried = audit.agents.iter().flat_map(|agent| &agent.untried);
    let lines = [
        ("notes", counted(notes.map(|note| note.check.to_string()))),
        (
            "exposed",
            listed(open().filter(is_exposed).map(Finding::subject)),
        ),
        ("deny rules", rules("rule/")),
        ("ask rules", rules("ask/")),
        ("untested", listed(untested)),
        ("hooks", counted(hooks)),
        (
            "MCP servers",
            listed(audit.servers.iter().map(|server| &*server.name)),
        ),
        (
            "not tried",
            listed(BTreeSet::from_iter(untried).into_iter().map(String::as_str)),
        ),
    ];
    let lines = lines.iter().filter(|(_, text)| !text.is_empty());
    for (number, (label, text)) in lines.enumerate() {
        if number == 0 {
            page.heading("In short", "");
        }
        page.clipped(&[(FAINT, &format!("  {label:<13}"))], text);
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names).join(", ")
}

/// "1 broken, 7 held"
fn counted(words: impl Iterator<Item = String>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    Vec::from_iter(counts.iter().map(|(word, count)| format!("{count} {word}"))).join(", ")
}
