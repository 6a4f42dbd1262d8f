//! A command's results, apart from any format.

use serde::Serialize;

use crate::basics::{Exit, text};
use crate::report::Fact;

/// The results of one command on one release.
pub struct Suite {
    pub title: String,
    pub conclusion: String,
    pub checks: Vec<TestResult>,
    /// The project, the commit, the release and the date.
    pub about: Vec<Fact>,
    /// The file that stands for a check which has no place of its own.
    pub file: Option<String>,
}

impl Suite {
    /// "Failed: 2 errors"
    pub fn verdict(&self) -> String {
        let word = match self.checks.iter().map(|check| check.status).min() {
            Some(Grade::Failed) => "Failed",
            Some(Grade::Doubt) => "Could not tell",
            Some(Grade::Broken) => "Measured",
            _ => "Passed",
        };
        format!("{word}: {}", self.conclusion)
    }

    /// The checks that a reader should see, the worst first.
    pub fn notable(&self) -> Vec<&TestResult> {
        let mut checks = Vec::from_iter(
            self.checks
                .iter()
                .filter(|check| check.status < Grade::Skipped),
        );
        checks.sort_by_key(|check| check.status);
        checks
    }
}

/// A line of a file: from the project's folder, and once it is placed, from the repository's top.
#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub line: Option<usize>,
}

/// One line of a CI report.
pub struct TestResult {
    pub name: String,
    pub status: Grade,
    /// A few words on what became of the check.
    pub outcome: String,
    pub facts: Vec<Fact>,
    /// The sort of check, such as a finding's `check`.
    pub kind: String,
    pub place: Option<Place>,
}

/// How a check came out, in the order in which people need to read them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    /// The check fails the command.
    Failed,
    /// Nothing can be said of the check.
    Doubt,
    /// A claim is broken, in a command that measures and does not judge.
    Broken,
    /// The check passes, and should be looked at.
    Warning,
    /// The check passes, and is news.
    Changed,
    /// A finding that is known, and accepted for a reason.
    Waived,
    /// A known gap, or something that was not tried.
    Skipped,
    Passed,
}

impl Grade {
    /// The heading of the part of a report that has the checks of this grade.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Failed => "To fix",
            Self::Doubt => "Could not tell",
            Self::Broken => "Broken",
            Self::Warning => "Warnings",
            Self::Changed => "Notes",
            Self::Waived => "Waived",
            Self::Skipped => "Skipped",
            Self::Passed => "Passed",
        }
    }
}

impl From<Exit> for Grade {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Done => Self::Changed,
            Exit::CouldNotTell => Self::Doubt,
            Exit::Failed | Exit::BadInput => Self::Failed,
        }
    }
}

impl TestResult {
    pub fn new(name: &str, status: Grade, outcome: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status,
            outcome: outcome.into(),
            facts: Vec::new(),
            kind: "probe".into(),
            place: None,
        }
    }

    pub fn of_kind(self, kind: impl ToString) -> Self {
        Self {
            kind: kind.to_string(),
            ..self
        }
    }

    pub fn at(self, file: Option<&String>, line: Option<usize>) -> Self {
        Self {
            place: file.map(|file| Place {
                file: file.clone(),
                line,
            }),
            ..self
        }
    }

    /// "file:12", or nothing.
    pub fn shown_place(&self) -> Option<String> {
        self.place
            .as_ref()
            .map(|place| text::place(&place.file, place.line))
    }

    /// Its facts, one a line.
    pub fn in_lines(&self) -> String {
        let lines = self
            .facts
            .iter()
            .map(|fact| format!("{}: {}", fact.label, text::printable(&fact.text)));
        Vec::from_iter(lines).join("\n")
    }
}
