//! What mustfail adds to a launch. Doc comments here become a JSON Schema.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All that mustfail added to the probes' own setups, in one launch or another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Injected {
    pub args: BTreeSet<String>,
    pub env: BTreeSet<String>,
    pub files: BTreeSet<String>,
    /// Filters on system calls, which only watch.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub filters: BTreeSet<String>,
}

impl Injected {
    pub fn extend(&mut self, other: Self) {
        self.args.extend(other.args);
        self.env.extend(other.env);
        self.files.extend(other.files);
        self.filters.extend(other.filters);
    }
}
