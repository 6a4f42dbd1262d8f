//! A target as the user writes it: `PLATFORM@VERSION`, `PLATFORM@latest` or `PLATFORM@A..B`.

use std::path::Path;

use semver::Version;

use crate::basics::{Error, Result, progress};
use crate::platform::{self, Platform};
use crate::runner::Origin;

/// A platform, and one or more of its releases.
#[derive(Clone)]
pub struct Target {
    pub platform: &'static dyn Platform,
    pub wanted: Wanted,
}

/// A version that is absent stands for the latest.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    One(Option<Version>),
    /// Both ends are included, and neither need exist.
    Range(Version, Option<Version>),
}

impl Target {
    pub fn latest(platform: &'static dyn Platform) -> Self {
        Self {
            platform,
            wanted: Wanted::One(None),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (name, wanted) = text.split_once('@').unwrap_or((text, "latest"));
        let platform = platform::named(name).map_err(|error| {
            match name.starts_with(|c: char| c.is_ascii_digit()) {
                true => error.help(format!(
                    "a target starts with its platform, as in claude-code@{name}"
                )),
                false => error,
            }
        })?;
        let version = |word: &str| {
            word.strip_prefix('v')
                .unwrap_or(word)
                .parse::<Version>()
                .map_err(|_| {
                    Error::input(format!("`{word}` in `{text}` is not a version")).help(format!(
                        "write {name}@latest, or all three numbers, as in {name}@2.1.156"
                    ))
                })
        };
        let or_latest = |word| (word != "latest").then(|| version(word)).transpose();
        let wanted = match wanted.split_once("..") {
            None => Wanted::One(or_latest(wanted)?),
            Some((first, last)) => match (version(first)?, or_latest(last)?) {
                (first, Some(last)) if first > last => {
                    return Err(
                        Error::input(format!("the range in `{text}` runs backwards"))
                            .help(format!("write {name}@{last}..{first}")),
                    );
                }
                (first, last) => Wanted::Range(first, last),
            },
        };
        Ok(Self { platform, wanted })
    }

    pub fn is_range(&self) -> bool {
        matches!(self.wanted, Wanted::Range(..))
    }

    /// The releases meant, oldest first. There is at least one.
    pub fn versions(&self) -> Result<Vec<Version>> {
        let name = self.platform.name();
        let or_latest = |version: &Option<Version>| match version {
            Some(version) => Ok(version.clone()),
            None => {
                let _shown = progress::start(&format!("looking up the latest {name}"));
                self.platform.registry().latest()
            }
        };
        let (first, last) = match &self.wanted {
            Wanted::One(version) => return Ok(vec![or_latest(version)?]),
            Wanted::Range(first, last) => (first, or_latest(last)?),
        };
        let _shown = progress::start(&format!("listing the releases of {name}"));
        let mut versions = self.platform.registry().releases()?;
        versions.retain(|version| (first..=&last).contains(&version));
        if versions.is_empty() {
            return Err(Error::unavailable(format!(
                "{name} has no release from {first} to {last}"
            ))
            .help("version numbers have gaps, so widen the range"));
        }
        Ok(versions)
    }

    /// Where each of the target's releases comes from. `bin` stands in for a download.
    pub fn origins(&self, bin: Option<&Path>) -> Result<Vec<Origin>> {
        match (bin, &self.wanted) {
            (None, _) => Ok(self.versions()?.into_iter().map(Origin::Registry).collect()),
            (Some(path), Wanted::One(version)) => {
                Ok(vec![Origin::Installed(path.into(), version.clone())])
            }
            (Some(_), Wanted::Range(..)) => Err(Error::input(
                "--bin is one program, and the target is a range",
            )
            .help("name one version, or none")),
        }
    }

    /// Where the release comes from, for a command that takes only one.
    pub fn origin(&self, bin: Option<&Path>) -> Result<Origin> {
        if self.is_range() {
            return Err(
                Error::input("this command takes one release, and the target is a range")
                    .help("`mustfail run` sweeps a range, and `mustfail bisect` searches one"),
            );
        }
        Ok(self.origins(bin)?.remove(0))
    }
}
