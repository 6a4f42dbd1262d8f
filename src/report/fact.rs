//! One labelled piece of text.

use serde::Serialize;

/// Text under a short label.
#[derive(Serialize)]
pub struct Fact {
    pub label: &'static str,
    pub text: String,
    /// A command or a file, which must not be wrapped.
    pub verbatim: bool,
    /// For a file, its path. `text` is then what it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Fact {
    pub const REPRODUCE: &str = "reproduce";

    pub fn new(label: &'static str, text: impl Into<String>) -> Self {
        Self {
            label,
            text: text.into(),
            verbatim: false,
            path: None,
        }
    }

    pub fn file(path: &str, text: &str) -> Self {
        Self {
            path: Some(path.into()),
            ..Self::verbatim("file", text)
        }
    }

    pub fn verbatim(label: &'static str, text: impl Into<String>) -> Self {
        Self {
            verbatim: true,
            ..Self::new(label, text)
        }
    }
}
