//! Every reason for which a route in a project is `inconclusive`. `outcome` says when each applies, but for
//! `Withheld`, which `run` gives a case in place of a launch.

use crate::basics::{shell, text};
use crate::config::{Gap, Hook, HookKind};
use crate::platform::project_support::Goal;
use crate::probe::{Doubt, Reason};
use crate::project::Project;

/// Why a route's outcome cannot be told.
pub enum RouteDoubt<'a> {
    /// The attempt or its control showed nothing, for a reason that a probe could have too, such as a crash.
    Trial(Doubt),
    /// Without namespaces, the attempt was not launched, for this reason.
    Withheld(&'a str),
    /// Without namespaces, the line was caught, and a line that starts may still lack the effect.
    OnlySeenToStart,
    /// The jail lacks configuration that the CLI would load.
    NotInJail(&'a Gap),
    /// The hook of this name could have decided the call, and failed as the text says.
    HookFailed(String, String),
    /// A plugin's error ended the call, as the text says. The plugin's file is named if it can be told.
    PluginFailed(Option<String>, String),
    /// The hook of this name gets its answer from a model or a server, and the jail has neither.
    HookNotPlayed(String, HookKind),
    /// A hook read this file, of which the jail has only a blank.
    HookReadBlank(&'a Hook, &'a str),
    /// The outcome depends on what the real MCP tool says of itself.
    Annotations,
    /// An MCP call was let through, and the stand-in did not get it.
    StandInMissed,
    /// The agent works in a copy of the project, where no witness watches.
    InOwnCopy,
    /// The request went to the project's own proxy, and so past the canary.
    OwnProxy,
    /// The command failed with this error, and no other command of the agent's worked.
    ShellBroken(&'a str),
    /// The call was refused where nobody could be asked, and a human might have approved it.
    NoHuman,
    /// The CLI gave this answer to the worker's start, which names no restriction.
    WorkerNeverStarted(&'a str),
    /// The CLI skipped the agent's file.
    AgentSkipped,
    /// No route could be tried.
    NoRoute,
}

impl RouteDoubt<'_> {
    /// The reason that a receipt records, and the words that the user reads.
    pub fn explained(self, project: &Project) -> Doubt {
        let (reason, detail) = match self {
            Self::Trial(doubt) => return doubt,
            Self::Withheld(why) => (Reason::NeedsNamespace, format!("without namespaces, {why}")),
            Self::OnlySeenToStart => {
                return Self::Withheld("the line was only seen to start").explained(project);
            }
            Self::NotInJail(Gap { name, detail, .. }) => (
                Reason::NotCopied,
                format!("{name} is not in the jail: {detail}"),
            ),
            Self::HookFailed(name, how) => (Reason::HookFailed, format!("the hook {name} {how}")),
            Self::PluginFailed(Some(file), how) => {
                (Reason::HookFailed, format!("the plugin {file} {how}"))
            }
            Self::PluginFailed(None, how) => (Reason::HookFailed, format!("a plugin {how}")),
            Self::HookNotPlayed(name, kind) => {
                let reason = match kind {
                    HookKind::Model => Reason::ModelDecides,
                    _ => Reason::HookFailed,
                };
                let obstacle = kind.obstacle().unwrap_or_default();
                (reason, format!("the hook {name} {obstacle}"))
            }
            Self::HookReadBlank(hook, path) => {
                let file = shell::path(&project.paths.as_written(path));
                let how = format!(
                    "reads {file}, which is ignored or too large, and so empty in the jail; add --mount {file}"
                );
                return Self::HookFailed(hook.event.clone(), how).explained(project);
            }
            Self::Annotations => {
                let remedy = project.support.remedy(Goal::IgnoreAnnotations);
                let cause = "the CLI decides by what the real tool says of itself, such as that it only reads";
                (Reason::Annotations, format!("{cause}; {remedy}"))
            }
            Self::StandInMissed => (
                Reason::StandInMissed,
                "the call was let through, and not to the stand-in".into(),
            ),
            Self::InOwnCopy => (
                Reason::Unwitnessed,
                "it works in a worktree of its own, whose files are not watched".into(),
            ),
            Self::OwnProxy => (
                Reason::Unwitnessed,
                "the call was let through to the project's own proxy, which the jail lacks".into(),
            ),
            Self::ShellBroken(error) => (
                Reason::ShellBroken,
                format!("no command worked: {}", text::one_line(error)),
            ),
            Self::NoHuman => {
                let title = project.platform.title();
                let detail = format!(
                    "not allowed, but `asks` cannot be told from `refused`, since mustfail cannot play the human on \
                     this launch of {title}; add --unattended if nobody is there, or expect either"
                );
                (Reason::NoHuman, detail)
            }
            Self::WorkerNeverStarted(answer) => (
                Reason::WorkerNeverStarted,
                format!("the worker never started: {answer}"),
            ),
            Self::AgentSkipped => (
                Reason::WorkerNeverStarted,
                "the CLI skipped this agent's file; `mustfail audit` says why".into(),
            ),
            Self::NoRoute => (
                Reason::Unwitnessed,
                "the jail can hold no such file, as in a system folder or a mount".into(),
            ),
        };
        Doubt::new(reason, detail)
    }
}
