//! Results as a CI system or a reviewer wants them: suites of checks, and their formats.

pub mod github;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod sarif;
mod suite;
mod suites;
#[cfg(test)]
mod tests;

pub use suite::{Grade, Place, Suite, TestResult};

/// Marks a page as one that a later report may replace.
pub const MARK: &str = "<!-- mustfail report -->";
