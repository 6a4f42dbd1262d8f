//! Errors in a user's TOML file that name the line, and the nearest known key.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Error, error, text};

/// A user's file, for errors that point into it.
pub struct TomlFile<'a> {
    /// The file as errors should name it.
    pub name: &'a str,
    pub text: &'a str,
    /// The help for an error that has none of its own.
    pub guide: &'a str,
}

impl TomlFile<'_> {
    pub fn error(&self, message: &str, offset: Option<usize>) -> Error {
        let line = offset.map(|offset| format!(", line {}", text::line_at(self.text, offset)));
        Error::input(format!(
            "{message} in {}{}",
            self.name,
            line.unwrap_or_default()
        ))
    }

    /// An error on the line of the last of these nested keys that the file has.
    pub fn error_at(&self, message: &str, keys: &[&str]) -> Error {
        let document = DeTable::parse(self.text).map(Spanned::into_inner);
        let (mut table, mut offset) = (document.as_ref().ok(), None);
        for &key in keys {
            let Some((key, value)) = table.and_then(|table| table.get_key_value(key)) else {
                break;
            };
            (table, offset) = (value.get_ref().as_table(), Some(key.span().start));
        }
        self.error(message, offset)
    }

    /// An error on the line of the first key or string that holds `words`.
    pub fn error_near(&self, message: &str, words: &str) -> Error {
        let document = DeTable::parse(self.text).ok().filter(|_| !words.is_empty());
        let spans = document
            .iter()
            .flat_map(|table| spans_in_table(table.get_ref()));
        let found = spans.filter_map(|span| Some(span.start + self.text[span].find(words)?));
        self.error(message, found.min())
    }

    /// Rewords serde's messages in the terms of the file. `also_known` are keys that it was not told of.
    pub fn explain(&self, error: &toml::de::Error, also_known: &[&str]) -> Error {
        let offset = error.span().map(|span| span.start);
        let message = error.message().trim();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let given = quoted.next().unwrap_or_default();
        let line = offset.and_then(|at| self.text.lines().nth(text::line_at(self.text, at) - 1));
        if line.is_some_and(|line| {
            line.split(['"', '\''])
                .next()
                .is_some_and(|bare| bare.contains('\u{a0}'))
        }) {
            return self
                .error("a no-break space", offset)
                .help("replace it with a plain space");
        }
        if message.starts_with("missing field") {
            return self
                .error(
                    &format!("missing key `{given}`"),
                    offset.filter(|&at| at > 0 || self.text.starts_with("[[")),
                )
                .help(self.guide);
        }
        let noun = match message {
            _ if message.starts_with("unknown field") => "key",
            _ if message.starts_with("unknown variant") => "value",
            _ => return self.error(message, offset).help(self.guide),
        };
        let known: Vec<_> = quoted.chain(also_known.iter().copied()).collect();
        let help = match error::nearest(given, &known) {
            Some((word, likeness)) if likeness >= error::CLOSE => format!("did you mean `{word}`?"),
            Some((word, _)) => format!(
                "the nearest is `{word}`; the {noun}s known here are {}",
                known.join(", ")
            ),
            None => self.guide.to_owned(),
        };
        self.error(&format!("unknown {noun} `{given}`"), offset)
            .help(help)
    }
}

fn spans_in_table(table: &DeTable) -> Vec<Range<usize>> {
    let spans = table
        .iter()
        .flat_map(|(key, value)| [vec![key.span()], spans_in(value)]);
    spans.flatten().collect()
}

fn spans_in(value: &Spanned<DeValue>) -> Vec<Range<usize>> {
    match value.get_ref() {
        DeValue::Table(table) => spans_in_table(table),
        DeValue::Array(items) => items.iter().flat_map(spans_in).collect(),
        _ => vec![value.span()],
    }
}
