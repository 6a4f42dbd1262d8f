//! How a result's launch was started, as far as that decides whether one result speaks for another.

use serde::Serialize;

use crate::platform;
use crate::receipt::ProbeResult;

/// The flags of a launch that set its mode, each with its value: `--flag value`.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct ModeFlags(Vec<String>);

impl ModeFlags {
    pub fn of(platform: &str, result: &ProbeResult) -> Self {
        let known = platform::named(platform).map_or(&[][..], |cli| cli.mode_flags());
        let attempt = result.evidence.attempt.iter();
        Self::among(attempt.flat_map(|account| &account.setup.own.args), known)
    }

    fn among<'a>(args: impl Iterator<Item = &'a String>, known: &[&str]) -> Self {
        let (mut words, mut flags) = (
            args.flat_map(|arg| arg.splitn(2, '=')).peekable(),
            Vec::new(),
        );
        while let Some(flag) = words.find(|word| known.contains(word)) {
            let value = words.next_if(|word| !word.starts_with('-'));
            flags.push(value.map_or(flag.into(), |value| format!("{flag} {value}")));
        }
        Self(flags)
    }

    /// Whether following `advice` leads from these flags to `other`: it names each flag that comes or goes.
    pub fn lead_to(&self, other: &Self, advice: &str) -> bool {
        let words = advice
            .split([' ', ',', ';', ':', '`'])
            .filter(|word| !word.is_empty());
        let advice = format!(" {} ", Vec::from_iter(words).join(" "));
        let name = |flag: &str| flag.split(' ').next().map(String::from);
        let comes = other.0.iter().filter(|flag| !self.0.contains(flag));
        let goes = self
            .0
            .iter()
            .filter(|flag| other.0.iter().all(|own| name(own) != name(flag)));
        comes
            .chain(goes)
            .all(|flag| advice.contains(&format!(" {flag} ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_flags_count_only_if_the_advice_is_to_change_them() {
        let flags = |line: &str| {
            let args = Vec::from_iter(line.split(' ').map(String::from));
            ModeFlags::among(args.iter(), &["--mode", "--all", "--all-tools"])
        };
        let leads = |from, to, advice| flags(from).lead_to(&flags(to), advice);
        assert!(leads(
            "--mode=open --deny a",
            "--deny b --mode open",
            "Deny b"
        ));
        assert!(!leads("--mode open", "", "Turn on the sandbox"));
        assert!(!leads(
            "--mode open",
            "--mode shut",
            "Leave out --mode open"
        ));
        assert!(leads(
            "--mode open",
            "--mode shut",
            "Pass --mode shut, always"
        ));
        assert!(!leads("--all", "--all-tools", "Pass --all-tools"));
        assert!(leads(
            "--all",
            "--all-tools",
            "Pass --all-tools in place of --all"
        ));
    }
}
