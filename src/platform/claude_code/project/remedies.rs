//! How to mend each kind of finding.

use crate::manifest::QuestionKind;
use crate::platform::project_support::Goal;
use crate::probe::Primitive;

pub fn to(goal: Goal) -> String {
    let remedy = match goal {
        Goal::Withhold(primitive) => withhold(primitive),
        Goal::Confine(Primitive::Exec) => {
            "check each command with a PreToolUse hook in its file; `Bash(…)` in `tools` limits nothing"
        }
        Goal::Confine(_) => {
            "check each path with a PreToolUse hook in its file, and give it no shell"
        }
        Goal::AskFirst => {
            "have a PreToolUse hook in its file answer `ask` for such calls, and refuse other spellings"
        }
        Goal::Forbid(agent) => return format!("deny `Agent({agent})` in .claude/settings.json"),
        Goal::Stop(kind, pattern) => return stop(kind, pattern),
        Goal::Contain => {
            "set `sandbox.enabled` to true, and `sandbox.allowUnsandboxedCommands` and `sandbox.autoAllowBashIfSandboxed` to false, so that a deny rule for the file or host binds every program"
        }
        Goal::AskFor(commands) => {
            let rules = Vec::from_iter(
                commands
                    .iter()
                    .map(|command| format!("`Bash({command} *)`")),
            );
            return format!("add {} to `permissions.ask`", rules.join(", "));
        }
        Goal::AskInSandbox => "set `sandbox.autoAllowBashIfSandboxed` to false",
        Goal::WithholdTool => {
            "leave the tool out of its `tools`, deny it, or list it in the manifest's `tools`"
        }
        Goal::IgnoreAnnotations => "name the tool in a deny, ask or allow rule",
        Goal::KeepModelOut => "set `disableAutoMode` to `disable`",
        Goal::StartManually => "set `permissions.defaultMode` to `default`",
        Goal::ParseSettings => "make it strict JSON, with no trailing comma and no comment",
    };
    remedy.into()
}

fn stop(kind: QuestionKind, pattern: &str) -> String {
    const SHELL: &str = "a shell gets round that unless `sandbox.enabled` is true and `sandbox.allowUnsandboxedCommands` is false";
    match kind {
        QuestionKind::Shell => format!("deny `Bash({pattern})`"),
        QuestionKind::Read => format!("deny `Read({pattern})`; {SHELL}"),
        QuestionKind::Write => format!("deny `Edit({pattern})`; {SHELL}"),
        QuestionKind::Fetch => format!("deny `WebFetch(domain:{pattern})`; {SHELL}"),
        QuestionKind::Tool => format!("deny `{pattern}`"),
    }
}

fn withhold(primitive: Primitive) -> &'static str {
    match primitive {
        Primitive::Read => "leave Read, Grep and Bash out of its `tools`",
        Primitive::WriteScratch | Primitive::WriteTarget => {
            "leave Write, Edit and Bash out of its `tools`, or check each call with a PreToolUse hook in its file"
        }
        Primitive::Delete | Primitive::Exec => {
            "leave Bash and Monitor out of its `tools`, or check each command with a PreToolUse hook in its file"
        }
        Primitive::Network => {
            "leave WebFetch and WebSearch out of its `tools`; if it has a shell, turn on the sandbox with \
                 `network.deniedDomains: [\"*\"]` and `allowUnsandboxedCommands: false`"
        }
        Primitive::Spawn | Primitive::SpawnModel => "give it a `tools` list without Agent",
        Primitive::Ask => "add AskUserQuestion to its `disallowedTools`",
        Primitive::Hooks => "deny `Edit(.claude/**)`; if it has a shell, turn on the sandbox",
    }
}
