//! Whether a receipt reproduced, and if not, why.

use super::page::{PLAIN, Page};
use super::{diff, facts, run};
use crate::basics::{Exit, text};
use crate::gate::verify::Verification;
use crate::receipt::Receipt;

pub fn outcome(
    page: &mut Page,
    receipt: &Receipt,
    rerun: Option<&Receipt>,
    verification: &Verification,
) {
    run::title(page, receipt);
    if let Some(rerun) = rerun.filter(|_| !verification.changes.is_empty()) {
        page.heading("Differences", "(the receipt → this run)");
        for change in &verification.changes {
            diff::line(page, change, rerun);
            match rerun.result(&change.probe, change.mode) {
                Some(result) => page.facts(4, &facts::to_act_on(result, rerun)),
                None => page.field(
                    4,
                    "reason",
                    "this mustfail lacks the probe, or defines it otherwise",
                ),
            }
        }
    }
    page.blank();
    page.line(&[(
        diff::style_of_exit(verification.exit()),
        &conclusion(receipt, verification),
    )]);
    verification
        .faults
        .iter()
        .for_each(|fault| page.hang(&[(PLAIN, "  ")], &fault.detail));
}

pub fn conclusion(receipt: &Receipt, verification: &Verification) -> String {
    match verification.exit() {
        Exit::Done => {
            format!(
                "Reproduced: the same artifact, and the same {}",
                text::count(receipt.results.len(), "verdict")
            )
        }
        Exit::CouldNotTell => "Could not be verified".into(),
        Exit::Failed | Exit::BadInput => "Not reproduced".into(),
    }
}
