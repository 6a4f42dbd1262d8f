//! What a reader must know beside a verdict.

use serde::{Serialize, Serializer};
use strum::VariantArray;

/// A reason to trust a result less, or to read it differently.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    Stale,
    /// The result was made with another definition of the probe.
    Redefined,
    /// The receipt does not match its seal or its fingerprint.
    Edited,
    /// A probe in `needs` shows that the release does not understand the setup.
    NotUnderstood,
    /// The probe's `feature` came in a later release.
    NotYet,
}

/// A set of marks. It takes one byte, since a long record has millions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks(u8);

impl Marks {
    pub fn with(self, mark: Mark, is_set: bool) -> Self {
        Self(self.0 | u8::from(is_set) << mark as u8)
    }

    pub fn has(self, mark: Mark) -> bool {
        self.0 & 1 << mark as u8 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Mark> {
        Mark::VARIANTS
            .iter()
            .copied()
            .filter(move |&mark| self.has(mark))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The result is of today's probe, as it was written.
    pub fn is_sound(self) -> bool {
        !self.has(Mark::Redefined) && !self.has(Mark::Edited)
    }
}

impl Serialize for Marks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
