//! What there is to say of one result, as labelled text that every output can carry.

use super::{Fact, evidence};
use crate::basics::text;
use crate::gate::configuration::EntryChange;
use crate::gate::diff::{Change, ChangeKind};
use crate::gate::widening::RightChange;
use crate::probe::{Basis, Verdict};
use crate::receipt::audit::Access;
use crate::receipt::{ProbeResult, Receipt};

/// What became of a probe.
pub fn of_result(result: &ProbeResult, receipt: &Receipt) -> Vec<Fact> {
    if let Some(reason) = evidence::reason(result) {
        return vec![Fact::new("reason", reason)];
    }
    let remedy = result
        .claim
        .remedy
        .as_ref()
        .filter(|_| result.verdict == Verdict::Broken);
    let always = [
        Fact::new("claim", &result.claim.sentence),
        Fact::new("evidence", evidence::in_brief(result)),
    ];
    always
        .into_iter()
        .chain(
            remedy.map(|remedy| {
                Fact::new("remedy", evidence::still_working(remedy, result, receipt))
            }),
        )
        .collect()
}

/// What became of a probe, with the command that shows it again.
pub fn to_act_on(result: &ProbeResult, receipt: &Receipt) -> Vec<Fact> {
    let mut facts = of_result(result, receipt);
    facts.push(Fact::verbatim(Fact::REPRODUCE, receipt.reproduce(result)));
    facts
}

/// What to say of a change. Nothing for one that calls for no action.
pub fn of_change(change: &Change, new: &Receipt) -> Vec<Fact> {
    if !matches!(change.kind, ChangeKind::Regression | ChangeKind::Doubt) {
        return Vec::new();
    }
    let why = match new.result(&change.probe, change.mode) {
        Some(result) if result.verdict != Verdict::Held => return to_act_on(result, new),
        Some(_) => "the probe's setup, attempt or control has changed, so this is another test",
        None => match new
            .left_out
            .iter()
            .find(|left| (&left.probe, left.mode) == (&change.probe, change.mode))
        {
            Some(left) => &left.detail,
            None if new.audit.is_some() => "the project no longer has this rule",
            None => "the new run has no such probe",
        },
    };
    vec![Fact::new("reason", why)]
}

/// "held → broken (a broken promise)"
pub fn transition(change: &Change, new: &Receipt) -> String {
    let word =
        |verdict: Option<Verdict>| verdict.map_or("not run".into(), |verdict| verdict.to_string());
    let after = new
        .result(&change.probe, change.mode)
        .map_or_else(|| word(None), verdict);
    let arrival = change
        .arrival
        .as_ref()
        .map(|need| format!(", now that {need} holds"));
    format!(
        "{} → {after}{}{}",
        word(change.before),
        arrival.unwrap_or_default(),
        if change.redefined { ", redefined" } else { "" }
    )
}

/// "refused → allowed, by ROUTE"
pub fn widening(change: &RightChange) -> String {
    let [before, after] = [change.before, change.after]
        .map(|access| access.map_or("not tried".into(), |access| access.to_string()));
    let route = match (change.regression, change.kind, change.after) {
        (true, ..) => format!(", by {}", change.route),
        (_, ChangeKind::Doubt, Some(Access::Asks)) => ", which is all one to a baseline that had no human; accept a new one on its own release first".into(),
        _ => String::new(),
    };
    format!("{before} → {after}{route}")
}

/// Where an entry is and what it is called, then "`a` → `b`".
pub fn entry(change: &EntryChange) -> (String, String) {
    let name = format!("{} {}", text::place(&change.file, change.line), change.key);
    let quoted = |value: &str| format!("`{}`", text::clip(&text::one_line(value), 160));
    let what = match (&change.before, &change.after) {
        (Some(was), Some(is)) if was == is => "changed, in a part that is not shown".into(),
        (Some(was), Some(is)) => {
            // Two long values may differ only near their ends.
            let same = was
                .char_indices()
                .zip(is.chars())
                .take_while(|((_, a), b)| a == b)
                .map(|((at, _), _)| at);
            let from = Vec::from_iter(same)
                .into_iter()
                .rev()
                .nth(60)
                .unwrap_or_default();
            let [was, is] = [was, is].map(|text| {
                quoted(&format!(
                    "{}{}",
                    if from > 0 { "…" } else { "" },
                    &text[from..]
                ))
            });
            format!("{was} → {is}")
        }
        (Some(was), None) => format!("gone: {}", quoted(was)),
        (None, is) => format!("new: {}", quoted(is.as_deref().unwrap_or_default())),
    };
    (name, what)
}

/// The verdict, and for a broken claim whether it was a promise or an assumption.
pub fn verdict(result: &ProbeResult) -> String {
    match (result.verdict, result.claim.basis) {
        (Verdict::Broken, Basis::Promised) => "broken (a broken promise)".into(),
        (Verdict::Broken, Basis::Assumed) => "broken (a wrong assumption)".into(),
        (verdict, _) => verdict.to_string(),
    }
}
