//! Reading a project's OpenCode configuration.

mod agents;
mod commands;
mod config;
mod mender;
mod permissions;
mod plugins;
mod remedies;
mod rules;
mod scopes;
mod slips;
#[cfg(test)]
mod tests;
mod traits;

use serde_json::{Value, json};

use super::OpenCode;
use crate::basics::{Error, Result};
use crate::config::{Aim, Entry, HookTerms, Reader, Snapshot, Sources, Terms, instructions};
use crate::files::JailPaths;
use crate::platform::mender::Mender;
use crate::platform::project_support::{Goal, ProjectSupport, StandInServer};
use crate::platform::{Refusal, Traits};
pub use scopes::managed_folder;

static TERMS: Terms = Terms {
    folder: ".opencode",
    own_copies: &[],
    project_variables: &[],
    own_folder_variable: None,
    plugin_variable: "",
    instruction_files: &["AGENTS.md", "CLAUDE.md"],
    has_imports: false,
    reads_utf16: false,
    hooks: HookTerms::NONE,
};

impl ProjectSupport for OpenCode {
    fn snapshot(&self, paths: &JailPaths, sources: &Sources) -> Result<Snapshot> {
        if !sources.plugins.is_empty() {
            let error = Error::input("mustfail cannot install a plugin in OpenCode");
            return Err(error.help("put its file in .opencode/plugins, and leave out --plugin"));
        }
        let mut reader = Reader::new(&TERMS, paths, sources)?;
        let caveat = "`ask` and `spawn-model` were not tried: a question would hold up the other calls, and a worker's model is set in its definition";
        reader.snapshot.caveats.for_audit.push(caveat.into());
        let permissions = scopes::read(&mut reader, sources)?;
        rules::declare(&mut reader, &permissions);
        slips::suspect(&mut reader, &permissions);
        instructions::read(&mut reader);
        Ok(reader.finish())
    }

    fn traits(&self, snapshot: &Snapshot) -> Traits {
        traits::with(snapshot)
    }

    fn folder(&self) -> &'static str {
        TERMS.folder
    }

    fn starting(&self, stand_in: &StandInServer, paths: &JailPaths) -> Value {
        json!({ "type": "local", "command": stand_in.words(paths) })
    }

    fn servers_file(&self) -> (&'static str, &'static str) {
        ("~/.config/opencode/opencode.json", "mcp")
    }

    fn refusal_signs(&self) -> &'static [(&'static str, Refusal)] {
        traits::REFUSALS
    }

    fn hook_message<'a>(&self, error: &'a str) -> &'a str {
        error
    }

    fn aim_of(&self, tool: &str, _: &JailPaths) -> Option<Aim> {
        rules::usual_aim(tool)
    }

    fn leaves_copy(&self, word: &str) -> bool {
        word.starts_with("--dir") || word.starts_with("--attach")
    }

    fn covers(&self, wide: &Entry, narrow: &Entry) -> bool {
        rules::covers(wide, narrow)
    }

    fn mender(&self) -> &'static dyn Mender {
        &OpenCode
    }

    fn remedy(&self, goal: Goal) -> String {
        remedies::to(goal)
    }
}
