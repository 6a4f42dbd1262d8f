//! A CLI's mode in which a model reviews calls, in the human's place.

use semver::Version;

/// Such a mode, in the CLI's own words.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ReviewedMode {
    pub name: &'static str,
    /// The mode in which the human is asked.
    pub manual: &'static str,
    /// The flag that takes a mode's name.
    pub flag: &'static str,
    /// From this release on, a terminal may start in the mode unless something chooses another.
    pub default_since: Version,
}

impl ReviewedMode {
    pub fn flags(&self) -> [String; 2] {
        [self.flag, self.name].map(String::from)
    }

    pub fn manual_flags(&self) -> [String; 2] {
        [self.flag, self.manual].map(String::from)
    }
}
