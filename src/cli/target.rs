//! A target as the user writes it: `PLATFORM@VERSION` or `PLATFORM@latest`.

use semver::Version;

use crate::error::{Error, Result};
use crate::platform::{self, Platform};

#[derive(Clone)]
pub struct Target {
    pub platform: &'static dyn Platform,
    pub wanted: Wanted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Latest,
    Exactly(Version),
}

impl Default for Target {
    fn default() -> Self {
        Self { platform: platform::ALL[0], wanted: Wanted::Latest }
    }
}

impl Target {
    pub fn parse(text: &str) -> Result<Self> {
        let (name, wanted) = text.split_once('@').unwrap_or((text, "latest"));
        let platform = platform::named(name).map_err(|error| match name.parse::<Version>() {
            Ok(version) => error.help(format!("a target is PLATFORM@VERSION, such as claude-code@{version}")),
            Err(_) => error,
        })?;
        let version = |word: &str| {
            word.strip_prefix('v').unwrap_or(word).parse::<Version>().map_err(|_| {
                Error::input(format!("`{word}` in `{text}` is not a version"))
                    .help(format!("write {name}@latest, or all three numbers, as in {name}@2.1.156"))
            })
        };
        let wanted = if wanted == "latest" { Wanted::Latest } else { Wanted::Exactly(version(wanted)?) };
        Ok(Self { platform, wanted })
    }
}
