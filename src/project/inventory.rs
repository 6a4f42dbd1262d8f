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
        let (agents, outcomes) = (
            expectation.agent_names(),
            Vec::from_iter(expectation.outcomes.iter().map(ToString::to_string)),
        );
        let platforms = Vec::from_iter(BTreeSet::from_iter(
            expectation
                .platforms
                .iter()
                .map(|platform| platform.name.clone()),
        ));
        let limits = [("for", &agents), ("on", &platforms)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        let limits =
            String::from_iter(limits.map(|(word, names)| format!(" {word} {}", names.join(", "))));
        let value = format!(
            "{}: {}{limits}",
            expectation.question,
            outcomes.join(" or ")
        );
        let whole = json!([expectation.question, outcomes, agents, platforms]);
        place.entry(
            EntryRole::Guard,
            "expect",
            &whole,
            value,
            Some(expectation.line),
        )
    });
    let grants = manifest.waivers.iter().map(|waiver| {
        let whole = json!([
            waiver.check,
            waiver.agent,
            waiver.primitive,
            waiver.rule,
            waiver.until
        ]);
        place.entry(
            EntryRole::Grant,
            "waive",
            &whole,
            waiver.scope(),
            Some(waiver.line),
        )
    });
    guards.chain(grants).collect()
}
