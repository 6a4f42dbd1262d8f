//! What a gate takes over from its baseline, so that the two audits measure the same things.

use crate::config::{Aim, Entry, FileKind, USUAL_BRANCH, is_branch_name};
use crate::files::JailPaths;
use crate::receipt::Receipt;

/// The parts of a baseline that bear on a new audit. Empty where there is none.
#[derive(Clone, Default)]
pub struct FromBaseline {
    pub branch: Option<String>,
    /// The files that the baseline's hooks were seen to open.
    pub opened: Vec<Entry>,
    /// The aims that the baseline found closed.
    pub attempts: Vec<Aim>,
    /// If the baseline has no inventory: the project's files of which it has hashes.
    pub hashed: Vec<String>,
    /// The baseline never looked for a mode besides the usual one.
    pub lacks_modes: bool,
}

impl FromBaseline {
    /// A receipt that is to replace the baseline keeps only its branch, so that nothing is handed on for ever.
    pub fn of(baseline: &Receipt, is_replaced: bool) -> Self {
        let branch = baseline.branch.clone().filter(|name| is_branch_name(name));
        let branch = branch.or(Some(USUAL_BRANCH.into()));
        let Some(audit) = baseline.audit.as_ref().filter(|_| !is_replaced) else {
            return Self {
                branch,
                ..Self::default()
            };
        };
        let entries = audit.inventory.iter().flatten();
        let project = JailPaths::standard().absolute("");
        let opened = entries.filter(|entry| entry.kind == FileKind::Opened);
        let attempts = audit.attempts.iter().filter_map(|attempt| attempt.again());
        let hashed = audit.configuration.keys();
        let hashed = hashed.filter(|_| audit.inventory.is_none());
        let hashed = hashed.filter_map(|path| Some(path.strip_prefix(&project)?.into()));
        Self {
            branch,
            opened: opened.cloned().collect(),
            attempts: attempts.collect(),
            hashed: hashed.collect(),
            lacks_modes: audit.modes.is_none(),
        }
    }
}
