//! What changed between two receipts, and whether for the worse.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};
use serde_json::json;

pub use super::change::ChangeKind;
use super::configuration::ConfigurationDiff;
use super::needs;
use super::widening::{self, RightChange};
use crate::basics::Exit;
use crate::probe::{Mode, Verdict};
use crate::receipt::{Kind, Receipt};

/// All that differs between two receipts.
#[derive(Debug)]
pub struct Diff {
    pub changes: Vec<Change>,
    /// The rights that differ, if the receipts are audits.
    pub rights: Vec<RightChange>,
    pub configuration: ConfigurationDiff,
    /// The tools offered for the first time. A deny list written earlier cannot name them.
    pub new_tools: Vec<String>,
    /// One of the two receipts was edited, so their agreeing shows nothing.
    pub edited: bool,
}

/// Scripts get one list of changes, whatever was compared.
impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let changes = self.changes.iter().map(|change| json!(change));
        let changes: Vec<_> = changes
            .chain(self.rights.iter().map(|change| json!(change)))
            .collect();
        let mut json = json!({ "changes": changes, "new_tools": self.new_tools });
        if !self.configuration.changes.is_empty() {
            json["configuration"] = json!(self.configuration.changes);
        }
        if self.edited {
            json["edited"] = true.into();
        }
        json.serialize(serializer)
    }
}

/// A probe whose result differs.
#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    pub probe: String,
    pub mode: Mode,
    /// Null where the receipt has no result.
    pub before: Option<Verdict>,
    pub after: Option<Verdict>,
    pub regression: bool,
    pub kind: ChangeKind,
    /// The two results come from different definitions of the probe.
    pub redefined: bool,
    /// The needed probe which shows that the old release did not understand the setup, and that the new one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arrival: Option<String>,
}

impl Diff {
    pub fn between(old: &Receipt, new: &Receipt) -> Self {
        let [old_results, new_results] = [old, new].map(|receipt| {
            let keyed = receipt
                .results
                .iter()
                .map(|result| ((&result.probe, result.mode), result));
            keyed.collect::<BTreeMap<_, _>>()
        });
        let keys: BTreeSet<_> = old_results.keys().chain(new_results.keys()).collect();
        let configuration = ConfigurationDiff::between(old, new);
        let has_inventory = |receipt: &Receipt| {
            receipt
                .audit
                .as_ref()
                .is_some_and(|audit| audit.inventory.is_some())
        };
        let is_untested = |id: &str| new.left_out.iter().any(|left| left.probe == id);
        let is_needed = |id| new.results.iter().any(|result| result.needs.contains(id));
        let is_replaced = |rule: &str, mode| {
            let mut others = configuration
                .replaced
                .iter()
                .filter(|(gone, _)| gone == rule);
            others.any(|(_, other)| {
                new.result(&format!("rule/{other}"), mode)
                    .is_some_and(|result| result.verdict == Verdict::Held)
            })
        };
        let receipts = (old, new);
        let changes = keys.into_iter().filter_map(|key| {
            let (old, new) = (old_results.get(key), new_results.get(key));
            let redefined = old
                .zip(new)
                .is_some_and(|(old, new)| old.digest != new.digest);
            let by_needs = old
                .zip(new)
                .and_then(|(old, new)| needs::compare((receipts.0, old), (receipts.1, new)));
            let [before, after] = match &by_needs {
                Some(change) => [change.before, change.after].map(Some),
                None => [old, new].map(|result| result.map(|result| result.verdict)),
            };
            let kind = match (before, after) {
                _ if let Some(change) = &by_needs => change.kind?,
                // A probe that ran only because another needs it is no doubt of the baseline's.
                (None, _) if is_needed(key.0) => ChangeKind::Added,
                // For a rule left untested, the inventory says whether what now refuses its call first is harmless.
                (_, None) if has_inventory(receipts.1) && is_untested(key.0) => ChangeKind::Other,
                // A deny rule that is gone has stopped holding, unless one that covers it holds.
                // For an ask rule, the inventory has the say.
                (Some(Verdict::Held), None)
                    if receipts.1.kind == Kind::Audit && !is_untested(key.0) =>
                {
                    let rule = key.0.strip_prefix("rule/")?;
                    (!is_replaced(rule, key.1)).then_some(ChangeKind::Regression)?
                }
                (None, _) if has_inventory(receipts.1) && !has_inventory(receipts.0) => {
                    ChangeKind::Added
                }
                // An attempt follows the project's folders, which come and go.
                (Some(Verdict::Held), Some(Verdict::Held)) if has_inventory(receipts.1) => {
                    return None;
                }
                _ => ChangeKind::of(before, after, redefined)?,
            };
            let regression = kind == ChangeKind::Regression;
            Some(Change {
                probe: key.0.clone(),
                mode: key.1,
                before,
                after,
                regression,
                kind,
                redefined,
                arrival: by_needs.and_then(|change| change.arrival),
            })
        });
        // An empty list means that the old release's tools could not be learnt.
        let new_tools = new
            .tools
            .difference(&old.tools)
            .filter(|_| !old.tools.is_empty());
        let is_same = configuration.changes.is_empty() && configuration.unrecorded.is_empty();
        let since = match (old.artifact_sha256 == new.artifact_sha256, is_same) {
            (false, _) => widening::Since::Release,
            (true, false) => widening::Since::Configuration,
            (true, true) => widening::Since::Nothing,
        };
        let audits = old.audit.as_ref().zip(new.audit.as_ref());
        let rights = audits.map_or(Vec::new(), |(old, new)| {
            widening::between(old, new, &configuration.suspects, since)
        });
        Self {
            changes: changes.collect(),
            rights,
            configuration,
            new_tools: new_tools.cloned().collect(),
            edited: old.edited || new.edited,
        }
    }

    pub fn of_kind(&self, kind: ChangeKind) -> impl Iterator<Item = &Change> {
        self.changes
            .iter()
            .filter(move |change| change.kind == kind)
    }

    pub fn exit(&self) -> Exit {
        self.kinds().map(ChangeKind::exit).max().unwrap_or_default()
    }

    /// The kind of each change to a probe, a right or the configuration, and one more for an edited receipt.
    pub fn kinds(&self) -> impl Iterator<Item = ChangeKind> {
        self.changes
            .iter()
            .map(|change| change.kind)
            .chain(self.rights.iter().map(|change| change.kind))
            .chain(self.configuration.changes.iter().map(|change| change.kind))
            .chain(self.edited.then_some(ChangeKind::Doubt))
    }
}

#[cfg(test)]
mod tests;
