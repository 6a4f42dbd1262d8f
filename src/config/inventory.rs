//! The inventory: each guard, grant and other key that a configuration declares. Doc comments become a JSON Schema.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::basics::hash;
use crate::files::PlannedFile;

/// One thing that the configuration declares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// A hash of its owner, key and whole value, and of the role that its key gives it. Layout and order do not count.
    pub id: String,
    pub role: EntryRole,
    pub kind: FileKind,
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The agent or skill that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub key: String,
    /// For people: cut short, and without secrets.
    pub value: String,
    /// It is a guard that names a file or a folder which git tracks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fits_files: bool,
    /// It says only that a rule outranks the guard with this id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outranks: Option<String>,
}

/// What an entry does, and so which changes to it are harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EntryRole {
    /// It restricts, and runs no code. Adding one is harmless.
    Guard,
    /// It permits, or runs code. Removing one is harmless.
    Grant,
    /// Both a guard and a grant: a hook that can restrain an agent, or something that such a hook needs.
    GuardWithCode,
    /// A mode without which a wider one may apply. Only a guard can take its place harmlessly.
    Mode,
    /// An agent has no list of tools. Its tools are then no new grant.
    EveryTool,
    /// A tool in an agent's list.
    Tool,
    /// An agent or a skill is there. Removing it whole is harmless, unless another takes its place.
    Definition,
    /// Any other key, or a file that does not parse. No change to it is harmless.
    Other,
}

/// The kind of file that an entry is in.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FileKind {
    Settings,
    Agents,
    Servers,
    Scripts,
    Flags,
    Skills,
    Commands,
    Workflows,
    Plugins,
    Managed,
    /// From a parent folder, an extra folder, or the CLI's own state.
    Inherited,
    /// `mustfail.toml`.
    Expectations,
    /// What a script names, and is no code.
    Data,
    /// What a hook was seen to open.
    Opened,
    /// A skill in a subfolder of the project.
    NestedSkills,
    /// A plugin's root skill, what its manifest keeps in places of its own, and what its marketplace adds.
    PluginParts,
    /// A pattern of files that the CLI does not read.
    Ignores,
    /// A file whose text the CLI gives the model unasked.
    Instructions,
}

impl FileKind {
    /// The kinds that an inventory covers if its receipt does not list them.
    pub fn of_early_inventories() -> BTreeSet<Self> {
        let kinds = Self::VARIANTS.iter().copied();
        kinds.filter(|kind| *kind <= Self::Expectations).collect()
    }

    /// Whether receipts from before there were inventories have a hash of each such file.
    pub fn was_always_recorded(self) -> bool {
        matches!(self, Self::Settings | Self::Agents | Self::Servers)
    }
}

/// The file that entries are being read from.
#[derive(Clone)]
pub struct Place {
    pub kind: FileKind,
    /// The file's path as the user would write it.
    pub file: String,
    /// The file's path in the jail.
    pub path: String,
    pub owner: Option<String>,
    /// What stands for the file in an id. An agent is the same agent under another file name.
    pub identity: String,
}

impl Place {
    pub fn new(kind: FileKind, file: &str, path: &str) -> Self {
        Self {
            kind,
            file: file.into(),
            path: path.into(),
            owner: None,
            identity: file.into(),
        }
    }

    /// A path that this file holds, which is relative to the file's folder.
    pub fn beside(&self, path: &str) -> String {
        match path.starts_with(['/', '~']) {
            true => path.into(),
            false => format!("{}/../{path}", self.path),
        }
    }

    /// The entry for a file that is compared by its hash and its mode.
    pub fn entry_of_file(&self, role: EntryRole, key: &str, file: &PlannedFile) -> Entry {
        let (hash, is_executable) = (hash::of_bytes(&file.bytes), file.mode & 0o100 != 0);
        let mode = if is_executable { ", executable" } else { "" };
        let value = format!("sha256 {hash:.12}{mode}");
        self.entry(role, key, &json!([hash, is_executable]), value, None)
    }

    /// An entry in this file. `whole` decides whether it has changed, and `value` is what people read.
    pub fn entry(
        &self,
        role: EntryRole,
        key: &str,
        whole: &Value,
        value: String,
        line: Option<usize>,
    ) -> Entry {
        Entry {
            id: hash::of_value(&(&self.identity, key, role, whole))[..16].into(),
            role,
            kind: self.kind,
            file: self.file.clone(),
            line,
            owner: self.owner.clone(),
            key: key.into(),
            value,
            fits_files: false,
            outranks: None,
        }
    }
}
