//! One simple command, as the table reads it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Operand, Style, TABLE};
use crate::basics::shell;

/// A simple command in its parts. Each word is as it is written, quotes and all.
pub struct Parsed<'a> {
    pub words: &'a [String],
    /// The place of the program, after any variables.
    pub program: usize,
    /// The longest command that the table knows, such as `git push`. It is empty for an unknown program.
    pub command: String,
    /// The place after the command's last word.
    pub end: usize,
    /// The place of the first word after that which is neither an option nor an option's value.
    pub operand: Option<usize>,
    pub style: Style<'static>,
}

impl<'a> Parsed<'a> {
    /// `None` if the words only set variables.
    pub fn of(words: &'a [String]) -> Option<Self> {
        let program = words.iter().position(|word| !is_variable(word))?;
        let name = name_of(&words[program]);
        let mut parsed = Self {
            words,
            program,
            style: TABLE.style(&name),
            command: Some(name)
                .filter(|name| TABLE.knows(name))
                .unwrap_or_default(),
            end: program + 1,
            operand: None,
        };
        let mut at = parsed.end;
        while let Some(word) = words.get(at) {
            let longer = format!("{} {word}", parsed.command);
            if TABLE.knows(&longer) {
                (parsed.style, parsed.end) = (TABLE.style(&longer), at + 1);
                parsed.command = longer;
            } else if parsed.takes_value(word) {
                at += 1;
            } else if !word.starts_with('-') && !parsed.is_wrappers_own(word) {
                parsed.operand = Some(at);
                break;
            }
            at += 1;
        }
        Some(parsed)
    }

    pub fn takes_value(&self, option: &str) -> bool {
        self.style.values.contains(&option)
    }

    pub fn operand_kind(&self) -> Operand {
        TABLE.operand(&self.command)
    }

    /// A command, and each that it wraps.
    pub fn chain(words: &'a [String]) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::of(words), Self::inner)
    }

    /// The command that this one wraps, as in `uv run pytest`.
    pub fn inner(&self) -> Option<Self> {
        let at = self
            .operand
            .filter(|_| self.operand_kind() == Operand::Command)?;
        Self::of(&self.words[at..])
    }

    /// The words after the command: each option with its value, and each operand by itself.
    pub fn arguments(&self) -> Vec<&'a [String]> {
        let (mut rest, mut all) = (&self.words[self.end..], Vec::new());
        while let Some(first) = rest.first() {
            let length = if self.takes_value(first) { 2 } else { 1 };
            let (own, after) = rest.split_at(length.min(rest.len()));
            all.push(own);
            rest = after;
        }
        all
    }

    /// Whether a word is a wrapper's own operand, such as the seconds of `timeout`, and so no program.
    fn is_wrappers_own(&self, word: &str) -> bool {
        self.operand_kind() == Operand::Command
            && (word.starts_with(|c: char| c.is_ascii_digit()) || is_variable(word))
    }
}

fn is_variable(word: &str) -> bool {
    let name = word.split_once('=').map_or("", |(name, _)| name);
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A program's name in the table: without its folder, a package's version, or the ending that Windows gives it.
fn name_of(word: &str) -> String {
    static ENDING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(\.(exe|bat|cmd)|\b@[^/]*)$").expect("a fixed pattern"));
    let word = shell::tokens(word).concat();
    let word = ENDING.replace(&word, "");
    let last = word.rsplit('/').next().unwrap_or_default();
    // An interpreter may have its release in its name, as `python3.12` does.
    let unnumbered = last.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let mut names = [&word, last, unnumbered].into_iter();
    names.find(|name| TABLE.knows(name)).unwrap_or(last).into()
}
