//! How to mend each kind of finding.

use crate::basics::shell;
use crate::config::Decision;
use crate::manifest::QuestionKind;
use crate::platform::project_support::Goal;
use crate::probe::Primitive;

pub fn to(goal: Goal) -> String {
    let remedy = match goal {
        Goal::Withhold(Primitive::Spawn | Primitive::SpawnModel) => {
            "have a PreToolUse hook refuse `.*spawn_agent` when its input has an `agent_id`"
        }
        Goal::Withhold(Primitive::Network) | Goal::Stop(QuestionKind::Fetch, _) => {
            "set `sandbox_mode` to `workspace-write` or `read-only`, without `network_access`"
        }
        Goal::Withhold(Primitive::Hooks) => {
            "set `sandbox_mode` to `workspace-write` or `read-only`"
        }
        Goal::Withhold(_) | Goal::Confine(_) | Goal::AskFirst => {
            "check each call with a PreToolUse hook; a `sandbox_mode` in an agent's own file may not bind it"
        }
        Goal::Forbid(_) => "set `agents.enabled = false`, or refuse the spawn in a PreToolUse hook",
        Goal::WithholdTool | Goal::Stop(QuestionKind::Tool, _) => {
            "put the tool in its server's `disabled_tools`, or refuse it in a PreToolUse hook"
        }
        Goal::IgnoreAnnotations => {
            "set its server's `default_tools_approval_mode` to `prompt` or `approve`"
        }
        Goal::KeepModelOut | Goal::StartManually => "set `approvals_reviewer` to `user`",
        Goal::Contain => "leave the command to the sandbox, which an allow rule lifts",
        Goal::AskFor(_) | Goal::AskInSandbox => {
            "set `approval_policy` to `untrusted`, or refuse the line in a PreToolUse hook"
        }
        Goal::ParseSettings => "mend its syntax",
        Goal::Stop(QuestionKind::Shell, pattern) => {
            let words = shell::tokens(pattern.trim_end_matches('*'));
            let rule = super::rules::written(&words, Decision::Deny);
            return format!("add `{rule}`; rules go in .codex/rules/default.rules");
        }
        Goal::Stop(QuestionKind::Read, _) => {
            "deny the path in a permission profile; that goes under `[permissions]`, and `sandbox_mode` alone lets any file be read"
        }
        Goal::Stop(QuestionKind::Write, _) => {
            "set `sandbox_mode` to `read-only`; for a path outside the project, `workspace-write` will do"
        }
    };
    remedy.into()
}
