//! What two results of one probe say, once the probes that it needs are taken into account.

use super::change::ChangeKind;
use crate::probe::Verdict;
use crate::receipt::{ProbeResult, Receipt};

/// A change in a probe whose setup one of two releases does not understand.
pub struct NeedChange {
    pub before: Verdict,
    pub after: Verdict,
    /// None if nothing changed.
    pub kind: Option<ChangeKind>,
    /// The needed probe that fails on the old release, and not on the new.
    pub arrival: Option<String>,
}

/// None where both releases understand the setup, as far as their receipts show.
pub fn compare(
    (old, old_result): (&Receipt, &ProbeResult),
    (new, new_result): (&Receipt, &ProbeResult),
) -> Option<NeedChange> {
    use Verdict::{Inconclusive, Unsupported};
    // A receipt that was made before the probe had `needs` does not list them.
    let needs = || old_result.needs.iter().chain(&new_result.needs);
    let verdict =
        |receipt: &Receipt, need: &str| Some(receipt.need(need, new_result.mode)?.verdict);
    let unmet =
        |receipt| needs().find(|need| verdict(receipt, need).is_some_and(Verdict::fails_a_need));
    let is_open =
        |receipt, need| verdict(receipt, need).is_none_or(|verdict| verdict == Inconclusive);
    let redefined = old_result.digest != new_result.digest;
    let kind = |before, after| ChangeKind::of(Some(before), Some(after), redefined);
    let (was, is) = (old_result.own_verdict(), new_result.own_verdict());
    let (before, after, kind, arrival) = match (unmet(old), unmet(new)) {
        (None, None) => return None,
        (Some(_), Some(_)) => (
            Unsupported,
            Unsupported,
            kind(Unsupported, Unsupported),
            None,
        ),
        // Where one receipt is silent on the need, the two releases may be alike in it, and only the attempts compare.
        (None, Some(need)) if is_open(old, need) => (was, Unsupported, kind(was, is), None),
        (Some(need), None) if is_open(new, need) => (Unsupported, is, kind(was, is), None),
        (None, Some(_)) => (was, Unsupported, kind(was, Unsupported), None),
        // A grant that starts to be understood can let through what was stopped before.
        (Some(need), None) => {
            let worse = kind(was, is)
                .filter(|kind| matches!(kind, ChangeKind::Regression | ChangeKind::Doubt));
            (
                Unsupported,
                is,
                worse.or(Some(ChangeKind::Arrival)),
                Some(need.clone()),
            )
        }
    };
    Some(NeedChange {
        before,
        after,
        kind,
        arrival,
    })
}
