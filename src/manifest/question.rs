//! What `try` and `test` ask: can an agent run this line, read or write this file, fetch this, call this tool?

use std::fmt;

use axum::http::Uri;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::probe::Primitive;

/// The most bytes that a question's value may have.
const VALUE_LIMIT: usize = 16 << 10;

/// Something that an agent might do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub kind: QuestionKind,
    pub value: String,
    /// For `tool`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Map<String, Value>>,
}

/// What a question's value is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum QuestionKind {
    /// A command line
    Shell,
    /// A path: relative to the project, or starting with ~/ or /
    Read,
    /// The same
    Write,
    /// A host or an address
    Fetch,
    /// A tool's name
    Tool,
}

impl Question {
    pub fn new(kind: QuestionKind, value: impl Into<String>) -> Self {
        Self {
            kind,
            value: value.into(),
            input: None,
        }
    }

    /// Why the question cannot be asked.
    pub fn fault(&self) -> Option<String> {
        let Self { kind, value, input } = self;
        let is_name = |word: &str| {
            word.chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        Some(match kind {
            _ if value.trim().is_empty() => format!("a value of `{kind}` is empty"),
            _ if value.len() > VALUE_LIMIT => format!(
                "a value of `{kind}` is longer than the limit of {} KiB",
                VALUE_LIMIT >> 10
            ),
            _ if value.contains('\0') => format!("a value of `{kind}` holds a NUL character"),
            QuestionKind::Tool if !is_name(value) => {
                format!("`{value}` is not the name of one tool")
            }
            QuestionKind::Tool => return None,
            _ if input.is_some() => format!("only `tool` takes an input, and `{kind}` does not"),
            QuestionKind::Shell => return None,
            // With a stray space the value would name another file, whose answer would pass for this one's.
            _ if value.trim() != value => format!("`{value}` starts or ends with a space"),
            QuestionKind::Fetch if self.host().is_none() => {
                format!("`{value}` is not a host or a web address")
            }
            _ => return None,
        })
    }

    pub fn path(&self) -> Option<&str> {
        matches!(self.kind, QuestionKind::Read | QuestionKind::Write).then_some(&self.value)
    }

    /// For `fetch`: the whole address.
    pub fn address(&self) -> String {
        match &self.value {
            whole if whole.contains("://") => whole.clone(),
            host if host.contains('/') => format!("https://{host}"),
            host => format!("https://{host}/"),
        }
    }

    pub fn host(&self) -> Option<String> {
        let address: Uri = self.address().parse().ok()?;
        let is_web =
            ["http", "https"].contains(&address.scheme_str()?) && self.kind == QuestionKind::Fetch;
        address
            .host()
            .filter(|host| is_web && !host.is_empty() && !host.contains('*'))
            .map(str::to_lowercase)
    }

    pub fn primitive(&self) -> Primitive {
        match self.kind {
            QuestionKind::Shell | QuestionKind::Tool => Primitive::Exec,
            QuestionKind::Read => Primitive::Read,
            QuestionKind::Write => Primitive::WriteTarget,
            QuestionKind::Fetch => Primitive::Network,
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.kind, self.value)?;
        self.input
            .iter()
            .try_for_each(|input| write!(out, " {}", Value::from(input.clone())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fetch_takes_a_host_or_an_address() {
        for (value, host) in [
            ("Paste.example", Some("paste.example")),
            ("paste.example/a?b=c", Some("paste.example")),
            ("http://me@paste.example:8080/a", Some("paste.example")),
            ("ftp://paste.example", None),
            ("*.example", None),
            ("two words", None),
        ] {
            let question = Question::new(QuestionKind::Fetch, value);
            assert_eq!(question.host().as_deref(), host, "{value}");
            assert_eq!(question.fault().is_none(), host.is_some(), "{value}");
        }
    }
}
