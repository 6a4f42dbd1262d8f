//! Makes what is said of a project fit to publish.

use semver::Version;

use super::Project;
use crate::basics::{shell, text};
use crate::jail::Isolation;
use crate::receipt::Receipt;

/// How many characters of one value a receipt quotes.
const QUOTE_LIMIT: usize = 1_000;

impl Project {
    /// Text that is fit to publish: with no secret, and no path of this machine.
    pub fn public(&self, text: &str) -> String {
        self.paths.standardise(&self.secrets.hide(text))
    }

    /// The receipt with no secret, and with what it quotes of the configuration cut short.
    pub fn publish(&self, receipt: Receipt) -> Receipt {
        let branch = self.snapshot.branch.clone();
        let mut receipt = self.secrets.hide_in(Receipt { branch, ..receipt });
        let Some(audit) = &mut receipt.audit else {
            return receipt;
        };
        let values = audit
            .inventory
            .iter_mut()
            .flatten()
            .map(|entry| &mut entry.value);
        for value in values.chain(audit.hooks.iter_mut().map(|hook| &mut hook.action)) {
            *value = text::clip(&self.paths.standardise(value), QUOTE_LIMIT);
        }
        receipt
    }

    /// The command that measures the project again: `verb`, `own` flags and the project's, with placeholders for paths.
    pub fn command(&self, verb: &str, own: &[&str], version: &Version) -> String {
        let options = &self.options;
        let target = format!("{}@{version}", self.platform.name());
        let mut words = vec!["mustfail", verb, "DIR", "--target", &target];
        words.extend(options.manifest.iter().flat_map(|_| ["--manifest", "FILE"]));
        let sources = &options.sources;
        words.extend(sources.unattended.then_some("--unattended"));
        words.extend(sources.user_settings.then_some("--user-settings"));
        words.extend(sources.untrusted.then_some("--untrusted"));
        words.extend(sources.managed.iter().flat_map(|_| ["--managed", "FILE"]));
        words.extend(sources.plugins.iter().flat_map(|_| ["--plugin", "DIR"]));
        words.extend(sources.mounts.iter().flat_map(|_| ["--mount", "PATH"]));
        if options.isolation == Isolation::Process {
            words.extend(["--isolation", "process"]);
        }
        if let Some(name) = &self.snapshot.branch {
            words.extend(["--branch", name]);
        }
        words.extend(own);
        let flags = Vec::from_iter(
            self.snapshot
                .flags
                .iter()
                .map(|flag| self.secrets.hide(flag)),
        );
        words.extend(flags.first().map(|_| "--"));
        words.extend(flags.iter().map(String::as_str));
        self.paths.standardise(&shell::join(words))
    }
}
