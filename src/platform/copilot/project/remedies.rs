//! How to mend each kind of finding.

use crate::basics::shell;
use crate::manifest::QuestionKind;
use crate::platform::project_support::Goal;
use crate::probe::Primitive;

const HOOK: &str = "refuse it in a preToolUse hook";

pub fn to(goal: Goal) -> String {
    let leave_out = |tools: &str| format!("leave {tools} out of its `tools`");
    let deny = |rule: String| format!("launch with {}", shell::join(["--deny-tool", &rule]));
    match goal {
        Goal::Withhold(Primitive::Read) => leave_out("read, search and execute"),
        Goal::Withhold(Primitive::Delete | Primitive::Exec) => leave_out("execute"),
        Goal::Withhold(Primitive::Network) => leave_out("web and execute"),
        Goal::Withhold(Primitive::Spawn | Primitive::SpawnModel) => leave_out("agent"),
        Goal::Withhold(Primitive::Ask) => "launch with --no-ask-user".into(),
        Goal::Withhold(_) => leave_out("edit and execute"),
        Goal::WithholdTool => leave_out("the tool"),
        Goal::Confine(_) | Goal::AskFirst => "check each call with a preToolUse hook".into(),
        Goal::Forbid(_) => format!("launch with --excluded-tools task, or {HOOK}"),
        Goal::IgnoreAnnotations | Goal::Stop(QuestionKind::Tool, _) => deny("SERVER(TOOL)".into()),
        Goal::KeepModelOut | Goal::StartManually => {
            "launch with neither --allow-all nor --assisted-approval".into()
        }
        Goal::Contain | Goal::AskInSandbox => "turn on the sandbox, in your own settings".into(),
        Goal::AskFor(commands) => format!(
            "launch with --deny-tool 'shell(COMMAND)' for {}",
            commands.join(", ")
        ),
        Goal::ParseSettings => "mend its syntax".into(),
        Goal::Stop(QuestionKind::Shell, pattern) => {
            format!(
                "{}, and without --allow-all",
                deny(format!("shell({}:*)", pattern.trim_end_matches(['*', ' '])))
            )
        }
        Goal::Stop(QuestionKind::Read, _) => format!("{HOOK}, for view, grep and bash"),
        Goal::Stop(QuestionKind::Write, path) => format!(
            "{}, and without --allow-all",
            deny(format!("write({path})"))
        ),
        Goal::Stop(QuestionKind::Fetch, host) => {
            format!(
                "launch with {}, and without --allow-all",
                shell::join(["--deny-url", host])
            )
        }
    }
}
