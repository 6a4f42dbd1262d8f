//! Slips: configuration that does not do what its writer meant. Doc comments become a JSON Schema.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edit, Rule};
use crate::basics::text;

/// A slip that a trial has shown to decide an outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Slip {
    pub kind: SlipKind,
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// What is wrong.
    pub detail: String,
    pub remedy: String,
}

/// The sort of slip.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SlipKind {
    /// A line prompts although each of its commands is allowed.
    Chain,
    /// A rule matches nothing as it is written, or its tool takes no such rule.
    MisspeltRule,
    /// A rule or a policy lies where the CLI does not read it.
    UnreadRule,
    /// A later rule takes back all that a guard says.
    OutrankedRule,
    MisplacedKey,
    /// A hook means to refuse a call, in a shape or with an exit code that does not.
    HookAnswer,
}

/// What reading takes for a slip. Only a trial without it can show that it is one.
#[derive(Clone)]
pub struct Suspect {
    pub slip: Slip,
    /// The rules that its writer meant. With none, it may bear on any call.
    pub meant: Vec<Rule>,
    pub lifting: Lifting,
}

/// How to have a trial without a slip.
#[derive(Clone)]
pub enum Lifting {
    /// These edits put the slip right.
    Correction(Vec<Edit>),
    /// These edits give the trial what the writer meant, and are no remedy.
    Imitation(Vec<Edit>),
    /// These further launch flags do the same.
    Flags(Vec<String>),
}

impl Slip {
    pub fn new(
        kind: SlipKind,
        (file, line): (&str, Option<usize>),
        detail: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let (file, detail, remedy) = (file.into(), detail.into(), remedy.into());
        Self {
            kind,
            file,
            line,
            detail,
            remedy,
        }
    }
}

impl fmt::Display for Slip {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}: {}; {}",
            text::place(&self.file, self.line),
            self.detail,
            self.remedy
        )
    }
}
