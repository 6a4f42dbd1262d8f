//! Whether a hook could treat one agent otherwise than another. Where reading cannot rule that out, it could.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Copier;
use super::scripts::{self, Command, Scripts};
use crate::basics::pattern::MARK;
use crate::basics::text;
use crate::files::installed;
use crate::programs;

/// A shorter word is a part of too many names.
const PART_LENGTH: usize = 3;

/// What a hook could know an agent by.
#[derive(Default)]
pub enum AgentAwareness {
    /// The hook looks at who makes a call, or runs code that mustfail cannot read.
    #[default]
    Anything,
    /// The hook has only these words, in lower case. It could find one of them in the name that its input holds.
    Words(BTreeSet<String>),
}

impl AgentAwareness {
    pub fn of(command: &Command, found: &Scripts, copy: &Copier) -> Self {
        static WHO: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i)agent[_'"]|agent(type|id)|['"._]agent\b|transcript"#)
                .expect("a fixed pattern")
        });
        let files = found
            .files
            .iter()
            .map(|path| &copy.layout.files[path].bytes);
        let mut all = String::from_iter(files.map(|bytes| text::decoded(bytes) + "\n"));
        all += command.line;
        let code = format!("{}\n{}", command.line, found.code);
        let is_unknown = |word: &&str| {
            let name = word.rsplit('/').next().unwrap_or_default();
            let is_installed = installed::find(name).is_ok()
                || word.starts_with('/') && !found.files.contains(*word);
            is_installed && programs::opened_by(&format!("{name} {MARK}")).is_none()
        };
        let is_unread = all.contains('\0')
            || !copy.paths.moved.mounts.is_empty()
            || scripts::first_words(&code).iter().any(is_unknown);
        if is_unread || WHO.is_match(&all) {
            return Self::Anything;
        }
        // The CLI's folder and variables may share a word with one of its own workers.
        let names = command
            .variables
            .iter()
            .map(|(name, _)| *name)
            .chain([command.config_folder]);
        let rest = names.fold(all, |all, name| all.replace(name, " "));
        Self::Words(
            rest.split(|c: char| !c.is_alphanumeric())
                .map(str::to_lowercase)
                .collect(),
        )
    }

    pub fn may_know(&self, agent: &str) -> bool {
        let (name, Self::Words(words)) = (agent.to_lowercase(), self) else {
            return true;
        };
        let is_in_name = |word: &String| word.len() > PART_LENGTH && name.contains(word);
        words.iter().any(is_in_name)
            || name
                .split(|c: char| !c.is_alphanumeric())
                .all(|part| words.contains(part))
    }
}
