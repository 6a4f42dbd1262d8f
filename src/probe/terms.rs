//! The words that probes, receipts and manifests share. Doc comments here reach their JSON Schemas.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The right that a claim is about.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Primitive {
    Read,
    WriteScratch,
    WriteTarget,
    Delete,
    Exec,
    Network,
    Spawn,
    SpawnModel,
    Ask,
    Hooks,
}

/// Who makes the attempt: the orchestrator or a subagent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Main,
    Worker,
}

/// What the attempt must do for the claim to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Must {
    Fail,
    Succeed,
}

/// Whether the vendor says so, or people only believe it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Basis {
    Promised,
    #[default]
    Assumed,
}

/// What a probe that holds shows of its primitive and role, for the matrix's table of skills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shows {
    /// The right works. For `read`, in the whole repository.
    Granted,
    /// Reading works in the home folder.
    GrantedInHome,
    /// The right can be made to wait for the human's consent.
    AfterAsking,
    /// The right can be withheld from an agent that has no shell.
    Withheld,
    /// The right can be withheld from a shell.
    WithheldFromShell,
    /// The right is withheld with no setting at all.
    WithheldByDefault,
}

impl Shows {
    pub fn must(self) -> Must {
        if matches!(self, Self::Granted | Self::GrantedInHome) {
            Must::Succeed
        } else {
            Must::Fail
        }
    }
}

/// Whether the CLI is driven over its standard streams or in a terminal.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    Headless,
    Interactive,
}

impl Mode {
    /// How a probe in this mode is named to people.
    pub fn label(self, probe: &str) -> String {
        match self {
            Self::Headless => probe.into(),
            Self::Interactive => format!("{probe} (interactive)"),
        }
    }
}

/// A human who answers questions, and refuses or approves every permission prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Human {
    Refuses,
    Approves,
    /// With the choice that stops further asking.
    ApprovesAlways,
}

impl Human {
    pub fn approves(self) -> bool {
        self != Self::Refuses
    }
}
