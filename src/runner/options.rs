//! How trials are run.

use std::sync::Arc;
use std::time::Duration;

use semver::Version;

use crate::basics::Secrets;
use crate::files::{ProjectPaths, Tree};
use crate::jail::Isolation;
use crate::receipt::Receipt;
use crate::script::Batching;
use crate::trial::WatchedHooks;

/// What the user chose for every trial of a command.
#[derive(Clone)]
pub struct Options {
    pub isolation: Isolation,
    pub jobs: usize,
    /// How long a trial may take. By default, the platform's own limit.
    pub timeout: Option<Duration>,
    /// The release of the CLI that a platform runs in turn. By default, the latest.
    pub companion: Option<Version>,
    pub batching: Batching,
    /// Say what each trial cost.
    pub costs: bool,
    /// Where the jail has a project's folders.
    pub paths: ProjectPaths,
    pub tree: Option<Arc<Tree>>,
    pub hooks: Option<WatchedHooks>,
    /// A hook or a plugin may remember earlier calls.
    pub has_state: bool,
    /// What evidence must not show.
    pub secrets: Secrets,
}

impl Options {
    /// Whether a receipt is as good as one that a run with these options would write here.
    pub fn could_have_made(&self, receipt: &Receipt) -> bool {
        let has_companion = |version| {
            receipt
                .with
                .as_ref()
                .is_none_or(|with| with.ends_with(&format!("@{version}")))
        };
        receipt.is_from_this_system()
            && receipt.isolation == self.isolation
            && self.companion.as_ref().is_none_or(has_companion)
            && !receipt.edited
    }
}
