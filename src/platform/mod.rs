//! The agent CLIs. Nothing outside a platform's folder knows the name of one of its tools or flags.

mod antigravity;
mod cao;
mod claude_code;
mod codex;
pub mod common;
pub mod conversations;
mod copilot;
mod gemini_cli;
mod interface;
pub mod mender;
mod opencode;
pub mod project_support;
mod reviewed_mode;
mod traits;
mod wording;

pub use interface::{CallContext, Clutter, Harness, LaunchContext, Platform, ToolCall};
pub use reviewed_mode::{ByDefault, ReviewedMode};
pub use traits::{OtherShell, Refusal, TerminalUse, Traits};

use crate::basics::{Error, Result};
use crate::probe::PlatformTable;

/// Every platform. The first is the default.
pub static ALL: [&dyn Platform; 7] = [
    &claude_code::ClaudeCode,
    &codex::Codex,
    &gemini_cli::GeminiCli,
    &opencode::OpenCode,
    &copilot::Copilot,
    &antigravity::Antigravity,
    &cao::Cao,
];

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|platform| platform.name()).collect()
}

pub fn tables() -> Vec<PlatformTable> {
    ALL.iter()
        .map(|cli| PlatformTable {
            name: cli.name(),
            managed: cli.managed_settings(),
        })
        .collect()
}

pub fn named(name: &str) -> Result<&'static dyn Platform> {
    ALL.iter()
        .copied()
        .find(|platform| platform.name() == name)
        .ok_or_else(|| {
            let known = format!("the platforms are {}", names().join(", "));
            Error::input(format!("unknown platform `{name}`")).suggest(name, names(), known)
        })
}

/// One part of the clutter of every platform, since one may run another.
fn clutter(part: fn(Clutter) -> &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    ALL.iter()
        .flat_map(move |platform| part(platform.clutter()))
        .copied()
}

/// Whether an input of a call is the same in every call of its kind.
pub fn is_filler(key: &str) -> bool {
    clutter(|cli| cli.keys).any(|ending| key.to_lowercase().ends_with(ending))
}

/// An answer without the tags round it.
pub fn untagged(answer: &str) -> String {
    clutter(|cli| cli.tags).fold(answer.into(), |answer, tag| {
        answer
            .replace(&format!("<{tag}>"), "")
            .replace(&format!("</{tag}>"), "")
    })
}

/// An answer without the parts of the vendor's system prompt.
pub fn without_prompt(answer: &str) -> String {
    clutter(|cli| cli.prompt_tags).fold(answer.into(), |answer, tag| {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        let mut pieces = answer.split(&open);
        let first = pieces.next();
        let rest = pieces.filter_map(|piece| Some(piece.split_once(&close)?.1));
        first.into_iter().chain(rest).collect()
    })
}
