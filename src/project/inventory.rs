//! The manifest's part of the inventory: an expectation is a guard, and a waiver is a grant.

use std::collections::BTreeSet;

use serde_json::json;

use crate::config::{Entry, EntryRole, FileKind, Place};
use crate::manifest::{self, Manifest};

/// `file` is the manifest as the user would write it in the project's folder.
pub fn of(manifest: &Manifest, file: &str) -> Vec<Entry> {
    let place = Place {
        identity: manifest::NAME.into(),
        ..Place::new(FileKind::Expectations, file, file)
    };
    let guards = manifest.expectations.iter().map(|expectation| {
        let (question, agents) = (&expectation.question, expectation.agent_names());
        let outcomes = Vec::from_iter(expectation.outcomes.iter().map(ToString::to_string));
        let platforms = expectation.platforms.iter().map(|one| one.name.clone());
        let platforms = Vec::from_iter(BTreeSet::from_iter(platforms));
        let mut value = format!("{question}: {}", outcomes.join(" or "));
        for (word, names) in [("for", &agents), ("on", &platforms)] {
            if !names.is_empty() {
                value += &format!(" {word} {}", names.join(", "));
            }
        }
        // An expectation that becomes exact is another, and weaker, guard.
        let whole = match expectation.is_exact {
            true => json!([question, outcomes, agents, platforms, "exact"]),
            false => json!([question, outcomes, agents, platforms]),
        };
        value.extend(expectation.is_exact.then_some(", exactly"));
        let line = Some(expectation.line);
        place.entry(EntryRole::Guard, "expect", &whole, value, line)
    });
    let grants = manifest.waivers.iter().map(|waiver| {
        let whole = json!([
            waiver.check,
            waiver.agent,
            waiver.primitive,
            waiver.rule,
            waiver.until
        ]);
        let line = Some(waiver.line);
        place.entry(EntryRole::Grant, "waive", &whole, waiver.scope(), line)
    });
    guards.chain(grants).collect()
}
