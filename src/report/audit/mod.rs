//! An audit's report: agents by primitives, the findings, then the rules and the rest.

mod brief;
mod extensions;
mod findings;
mod frame;
mod gaps;
mod rights;

use std::path::Path;

pub use frame::tally;
pub use rights::right;

use super::Length;
use super::page::Page;
use crate::receipt::Receipt;
use crate::receipt::audit::Severity;

pub fn summary(page: &mut Page, receipt: &Receipt, path: &Path, length: Length) {
    let brief = |page: &mut Page, room| brief::draw(page, receipt, path, room);
    length.draw(page, path, |page| in_full(page, receipt, path), brief);
}

pub fn in_full(page: &mut Page, receipt: &Receipt, path: &Path) {
    let Some(audit) = &receipt.audit else { return };
    frame::title(page, receipt, audit);
    rights::table(page, audit);
    findings::sections(page, audit, Severity::Note);
    findings::exposed(page, audit);
    findings::waived(page, audit);
    gaps::doubts(page, audit);
    gaps::rules(page, receipt);
    extensions::hooks(page, audit);
    extensions::servers(page, audit);
    gaps::untried(page, audit);
    gaps::caveats(page, audit);
    frame::ending(page, receipt, audit, path);
}
