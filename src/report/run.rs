//! A receipt at a glance: a table by primitive, then each claim that did not hold.

use std::path::Path;

use strum::VariantArray;

use super::page::{BOLD, FAINT, PLAIN, Page, WARN, style_of};
use super::{Length, facts, in_short};
use crate::basics::{shell, text};
use crate::probe::{Basis, Primitive, Probe, Verdict};
use crate::receipt::{ProbeResult, Receipt};

/// `probes` are those that were run.
pub fn summary(page: &mut Page, receipt: &Receipt, path: &Path, probes: &[Probe], length: Length) {
    let brief = |page: &mut Page, room| in_brief(page, receipt, path, probes, room);
    length.draw(page, path, |page| in_full(page, receipt, path), brief);
}

fn in_brief(page: &mut Page, receipt: &Receipt, path: &Path, probes: &[Probe], room: usize) {
    let top = page.part(|page| {
        title(page, receipt);
        page.blank();
        counts(page, receipt);
    });
    let headline = page.part(|page| headline(page, receipt, probes));
    let promises = page.part(|page| broken_promises(page, receipt));
    let end = page.part(|page| {
        undecided(page, receipt);
        ending(page, receipt, path);
    });
    let room = room - top.height() - end.height();
    let for_promises = promises
        .height()
        .min(room.saturating_sub(headline.height()).max(room / 3));
    page.add(&top);
    page.add_within(room - for_promises, &headline);
    page.add_within(for_promises, &promises);
    page.add(&end);
}

pub fn in_full(page: &mut Page, receipt: &Receipt, path: &Path) {
    title(page, receipt);
    page.blank();
    table(page, receipt);
    broken_promises(page, receipt);
    section(
        page,
        "Wrong assumptions",
        "(people believe these; the vendor does not promise them)",
        broken(receipt, Basis::Assumed),
        receipt,
    );
    section(
        page,
        "Inconclusive",
        "(nothing can be said of these)",
        receipt.with_verdict(Verdict::Inconclusive),
        receipt,
    );
    section(
        page,
        "Unsupported",
        "(this release lacks what these need)",
        receipt.with_verdict(Verdict::Unsupported),
        receipt,
    );
    if !receipt.left_out.is_empty() {
        page.heading("Unverified", "(left out of the run)");
        for left in &receipt.left_out {
            page.hang(
                &[
                    (PLAIN, "  "),
                    (BOLD, &left.mode.label(&left.probe)),
                    (PLAIN, "  "),
                ],
                &left.detail,
            );
        }
    }
    ending(page, receipt, path);
}

fn ending(page: &mut Page, receipt: &Receipt, path: &Path) {
    page.blank();
    page.line(&[(BOLD, &tally(receipt))]);
    let path = path.display().to_string();
    page.verbatim(0, "Receipt:", &path);
    if let Some(example) = receipt.results.iter().max_by_key(|result| result.verdict) {
        page.verbatim(
            0,
            "Evidence:",
            &shell::join(["mustfail", "show", &path, &example.probe]),
        );
    }
}

pub fn title(page: &mut Page, receipt: &Receipt) {
    let published = receipt
        .published
        .map(|date| format!(", published {}", date.format("%F")))
        .unwrap_or_default();
    let Receipt { os, arch, .. } = receipt;
    let (date, isolation) = (receipt.date.format("%F"), receipt.isolation.to_string());
    let with = receipt
        .with
        .as_ref()
        .map(|target| format!(", with {}", target.replace('@', " ")))
        .unwrap_or_default();
    page.line(&[
        (BOLD, &receipt.release()),
        (PLAIN, &published),
        (PLAIN, &with),
    ]);
    page.line(&[(
        FAINT,
        &format!("probed {date} on {os} {arch}, {isolation} isolation"),
    )]);
}

/// "3 probes: 2 held, 1 broken"
pub fn tally(receipt: &Receipt) -> String {
    let counts = Verdict::VARIANTS.iter().filter_map(|&verdict| {
        let count = receipt.with_verdict(verdict).count();
        (count > 0).then(|| format!("{count} {verdict}"))
    });
    let counts: Vec<_> = counts.collect();
    format!(
        "{}: {}",
        text::count(receipt.results.len(), "probe"),
        counts.join(", ")
    )
}

fn broken(receipt: &Receipt, basis: Basis) -> impl Iterator<Item = &ProbeResult> {
    let all = receipt.with_verdict(Verdict::Broken);
    all.filter(move |result| result.claim.basis == basis)
}

fn broken_promises(page: &mut Page, receipt: &Receipt) {
    section(
        page,
        "Broken promises",
        "(the vendor's current manual says that these hold)",
        broken(receipt, Basis::Promised),
        receipt,
    );
}

/// One line for each primitive.
fn counts(page: &mut Page, receipt: &Receipt) {
    for &primitive in Primitive::VARIANTS {
        let count = |results: &mut dyn Iterator<Item = &ProbeResult>| {
            results
                .filter(|result| result.claim.primitive == primitive)
                .count()
        };
        let with = |verdict| count(&mut receipt.with_verdict(verdict));
        let [promises, assumptions] =
            [Basis::Promised, Basis::Assumed].map(|basis| count(&mut broken(receipt, basis)));
        let plain = |verdict| {
            (
                with(verdict),
                format!("{} {verdict}", with(verdict)),
                verdict,
            )
        };
        let cells = [
            plain(Verdict::Held),
            (
                promises,
                text::count(promises, "broken promise"),
                Verdict::Broken,
            ),
            (
                assumptions,
                text::count(assumptions, "wrong assumption"),
                Verdict::Broken,
            ),
            plain(Verdict::Inconclusive),
            plain(Verdict::Unsupported),
        ];
        let cells = cells.iter().filter(|(number, ..)| *number > 0);
        let name = format!("{:<15}", primitive.to_string());
        let cells =
            cells.flat_map(|(_, text, verdict)| [(PLAIN, ", "), (style_of(*verdict), &**text)]);
        let line = Vec::from_iter([(BOLD, &*name)].into_iter().chain(cells.skip(1)));
        if line.len() > 1 {
            page.line(&line);
        }
    }
}

fn headline(page: &mut Page, receipt: &Receipt, probes: &[Probe]) {
    let is_headline = |result: &&ProbeResult| {
        probes
            .iter()
            .any(|probe| probe.headline && probe.id == result.probe)
    };
    let results = Vec::from_iter(receipt.results.iter().filter(is_headline));
    let widest = |text: fn(&ProbeResult) -> String| {
        results
            .iter()
            .map(|result| text(result).chars().count())
            .max()
            .unwrap_or_default()
    };
    let (verdicts, labels) = (
        widest(|result| result.verdict.to_string()),
        widest(ProbeResult::label),
    );
    if !results.is_empty() {
        page.heading("Headline", "");
    }
    for result in &results {
        let verdict = format!("  {:<verdicts$}  ", result.verdict.to_string());
        let label = format!("{:<labels$}  ", result.label());
        page.clipped(
            &[(style_of(result.verdict), &verdict), (BOLD, &label)],
            &result.claim.sentence,
        );
    }
}

/// What nothing can be said of, in a line for each cause.
fn undecided(page: &mut Page, receipt: &Receipt) {
    let doubts = receipt
        .with_verdict(Verdict::Inconclusive)
        .map(ProbeResult::label);
    let left_out = receipt
        .left_out
        .iter()
        .map(|left| left.mode.label(&left.probe));
    let lists = [
        ("Inconclusive: ", Vec::from_iter(doubts)),
        ("Unverified: ", left_out.collect()),
    ];
    let lists = lists.iter().filter(|(_, labels)| !labels.is_empty());
    for (number, (title, labels)) in lists.enumerate() {
        if number == 0 {
            page.blank();
        }
        page.clipped(&[(WARN, title)], &in_short(labels));
    }
}

fn table(page: &mut Page, receipt: &Receipt) {
    let words = Verdict::VARIANTS
        .iter()
        .copied()
        .filter(|&verdict| receipt.with_verdict(verdict).next().is_some());
    let column = words
        .map(|verdict| verdict.to_string().len())
        .max()
        .unwrap_or_default();
    for &primitive in Primitive::VARIANTS {
        let mut name = primitive.to_string();
        // The row already names the primitive, so the ids leave its folder out.
        let folder = format!("{name}/");
        for &verdict in Verdict::VARIANTS {
            let results = receipt
                .with_verdict(verdict)
                .filter(|result| result.claim.primitive == primitive);
            let ids: Vec<_> = results
                .map(|result| {
                    result
                        .mode
                        .label(result.probe.strip_prefix(&folder).unwrap_or(&result.probe))
                })
                .collect();
            if !ids.is_empty() {
                let cell = format!("{:>3} {:<column$}  ", ids.len(), verdict.to_string());
                page.hang(
                    &[
                        (BOLD, &format!("{:<13}", std::mem::take(&mut name))),
                        (style_of(verdict), &cell),
                    ],
                    &ids.join(", "),
                );
            }
        }
    }
}

fn section<'a>(
    page: &mut Page,
    title: &str,
    gloss: &str,
    results: impl Iterator<Item = &'a ProbeResult>,
    receipt: &Receipt,
) {
    for (number, result) in results.enumerate() {
        if number == 0 {
            page.heading(title, gloss);
        }
        page.line(&[(PLAIN, "  "), (style_of(result.verdict), &result.label())]);
        page.facts(4, &facts::of_result(result, receipt));
    }
}
