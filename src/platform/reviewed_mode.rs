//! A CLI's mode in which a model reviews calls, in the human's place.

use semver::Version;

/// Such a mode, in the CLI's own words.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ReviewedMode {
    pub name: &'static str,
    /// The flags that put a launch in the mode.
    pub flags: &'static [&'static str],
    /// Absent if the CLI is in the mode only when it is told to be.
    pub by_default: Option<ByDefault>,
}

/// When a terminal starts in the mode although nothing chose it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ByDefault {
    /// The first release that may.
    pub since: Version,
    /// The mode in which the human is asked, and the flags that put a launch in it.
    pub manual: (&'static str, &'static [&'static str]),
    /// The flags that choose a mode.
    pub choosing: &'static [&'static str],
}

impl ByDefault {
    pub fn is_chosen_by(&self, words: &[String]) -> bool {
        words
            .iter()
            .any(|word| self.choosing.iter().any(|flag| word.starts_with(flag)))
    }
}
