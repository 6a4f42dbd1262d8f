//! Shares out one cell's releases among pages of evidence, so that none grows large.

use std::collections::HashSet;

use super::history::{CellVerdict, ReleaseVerdict};

/// The bytes of evidence on one page. The rest of a megabyte is for the list of all releases.
const BUDGET: usize = 600_000;
/// The bytes of markup round one release, its command and its receipts.
const PER_RELEASE: usize = 900;
/// The bytes of a remedy's links and caveats.
const PER_REMEDY: usize = 900;

/// Numbers the pages from the oldest, so that a new release moves no link. The newest page has no number.
pub fn assign(history: &mut [ReleaseVerdict]) {
    let (mut page, mut used, mut shown) = (1, 0, HashSet::new());
    for verdict in history.iter_mut() {
        let remedy = verdict.best.result.definition.claim.remedy.as_ref();
        let remedy = remedy.filter(|_| verdict.status == CellVerdict::Broken);
        let own = PER_RELEASE + remedy.map_or(0, |text| PER_REMEDY + 2 * text.len());
        let proofs = verdict.proofs();
        let weight: usize = proofs.iter().map(|proof| proof.weight as usize).sum();
        let added = own + if shown.contains(&proofs) { 0 } else { weight };
        if used > 0 && used + added > BUDGET {
            (page, used, shown) = (page + 1, own + weight, HashSet::new());
        } else {
            used += added;
        }
        shown.insert(proofs);
        verdict.page = Some(page);
    }
    for verdict in history
        .iter_mut()
        .filter(|release| release.page == Some(page))
    {
        verdict.page = None;
    }
}
