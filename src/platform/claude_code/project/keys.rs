//! The table of what each key of the configuration is to the gate.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::config::EntryRole;

/// The contents of `keys.toml`.
#[derive(Deserialize)]
pub struct Keys {
    pub harmless: BTreeSet<String>,
    pub prose: BTreeSet<String>,
    pub guards: BTreeSet<String>,
    pub grants: BTreeSet<String>,
    pub commands: BTreeSet<String>,
    pub switches: BTreeMap<String, Value>,
}

pub static KEYS: LazyLock<Keys> =
    LazyLock::new(|| toml::from_str(include_str!("keys.toml")).expect("a fixed table"));

/// Without a mode, a terminal may start in a wider one, so a strict mode is a guard.
pub fn role_of_mode(mode: &str) -> EntryRole {
    match mode {
        "default" | "manual" | "plan" | "dontAsk" => EntryRole::Guard,
        _ => EntryRole::Grant,
    }
}

/// Whether a key of the settings, or a flag, chooses the mode.
pub fn is_mode(key: &str) -> bool {
    ["permissions.defaultMode", "--permission-mode"].contains(&key)
}
