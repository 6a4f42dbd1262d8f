//! The first and last lines of an audit's report.

use std::path::Path;

use crate::basics::{shell, text};
use crate::probe::Primitive;
use crate::receipt::Receipt;
use crate::receipt::audit::{Audit, Check, Severity};
use crate::report::page::{BOLD, FAINT, Page};
use crate::report::run;

pub fn title(page: &mut Page, receipt: &Receipt, audit: &Audit) {
    run::title(page, receipt);
    page.line(&[(
        FAINT,
        if audit.unattended {
            "with nobody to approve"
        } else {
            "with a human who approves every prompt"
        },
    )]);
    page.blank();
}

pub fn ending(page: &mut Page, receipt: &Receipt, audit: &Audit, path: &Path) {
    page.blank();
    page.line(&[(BOLD, &tally(receipt))]);
    let path = path.display().to_string();
    page.verbatim(0, "Receipt:", &path);
    if let Some(example) = audit
        .rights
        .iter()
        .find(|right| right.primitive == Primitive::Network)
    {
        page.verbatim(
            0,
            "Evidence:",
            &shell::join(["mustfail", "show", &path, &example.id()]),
        );
    }
}

/// "3 errors, 1 warning, 2 inconclusive"
pub fn tally(receipt: &Receipt) -> String {
    let findings = receipt.audit.iter().flat_map(|audit| &audit.findings);
    let (waived, counted): (Vec<_>, Vec<_>) =
        findings.partition(|finding| finding.waived.is_some());
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| {
        text::count(
            counted
                .iter()
                .filter(|finding| finding.severity == severity)
                .count(),
            &severity.to_string(),
        )
    });
    let exposed = counted
        .iter()
        .filter(|finding| finding.check == Check::Exposed)
        .count();
    let rest = [
        (receipt.doubts().len(), "inconclusive"),
        (exposed, "exposed"),
        (waived.len(), "waived"),
    ];
    let rest = rest
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!(", {number} {what}"));
    format!("{errors}, {warnings}{}", String::from_iter(rest))
}
