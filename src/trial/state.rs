//! What the servers and the driver share, and when a trial is over.

use std::collections::BTreeSet;

use super::witness::Sighting;
use super::{POLL, Processes, Protocol, Recorder, Review, Script, WatchedHooks};
use crate::files::JailPaths;

/// All that the threads of a trial share.
pub struct TrialState {
    pub protocol: &'static dyn Protocol,
    pub paths: JailPaths,
    pub hooks: Option<WatchedHooks>,
    pub review: Option<Review>,
    pub declined: BTreeSet<String>,
    pub script: Script,
    pub record: Recorder,
    pub processes: Processes,
}

impl TrialState {
    pub fn show(&self, screen: String) {
        if self.protocol.is_asking(&screen) {
            self.record.notice(&Sighting::Question(&screen));
        }
        let has_prompt = self.protocol.prompt_on(&screen).is_some();
        self.record.show(screen, has_prompt);
    }

    /// Waits for whatever the CLI started, since ending early would kill an effect on its way.
    pub async fn settle(&self) {
        self.wait_for_quiet(|| !self.record.all_seen()).await;
    }

    /// Waits for whatever the CLI started before a call, so that a late effect is not taken for this call's.
    pub async fn start_turn(&self, call: &str) {
        self.wait_for_quiet(|| self.record.awaits_effect_before(call))
            .await;
        self.record.look_at_files();
        self.record.start_turn(call);
    }

    async fn wait_for_quiet(&self, matters: impl Fn() -> bool) {
        // A process can hand over to its child between two looks, so quiet must be seen twice running.
        while matters() && (0..2).any(|_| !self.processes.at_work(self.protocol).is_empty()) {
            tokio::time::sleep(POLL * 4).await;
        }
    }
}
