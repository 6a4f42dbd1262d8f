//! How to mend each kind of finding.

use crate::manifest::QuestionKind;
use crate::platform::project_support::Goal;
use crate::probe::Primitive;

const WHERE: &str = "in a policy file that `policyPaths` names";

pub fn to(goal: Goal) -> String {
    let leave_out = |tools: &str| {
        format!("leave {tools} out of its `tools`, or deny that for its `subagent` {WHERE}")
    };
    match goal {
        Goal::Withhold(Primitive::Read) => leave_out("read_file and run_shell_command"),
        Goal::Withhold(Primitive::Delete | Primitive::Exec) => leave_out("run_shell_command"),
        Goal::Withhold(Primitive::Network) => {
            leave_out("web_fetch, google_web_search and run_shell_command")
        }
        Goal::Withhold(Primitive::Spawn | Primitive::SpawnModel) => leave_out("invoke_agent"),
        Goal::Withhold(Primitive::Ask) => leave_out("ask_user"),
        Goal::Withhold(_) => leave_out("write_file, replace and run_shell_command"),
        Goal::WithholdTool => leave_out("the tool"),
        Goal::Confine(_) | Goal::AskFirst => format!("write rules for its `subagent` {WHERE}"),
        Goal::Forbid(agent) => format!("set `agents.overrides.{agent}.enabled` to false"),
        Goal::IgnoreAnnotations => format!("name the tool in a rule of a higher priority {WHERE}"),
        Goal::KeepModelOut => format!("set `{}` to false", super::plan_mode::KEY),
        Goal::StartManually => "add `-- --approval-mode default`".into(),
        Goal::Contain => "turn on the sandbox".into(),
        // The CLI passes over a rule for the whole tool where it takes a command for safe.
        Goal::AskFor(commands) => {
            format!("give `commandPrefix = {commands:?}` the decision `ask_user` {WHERE}")
        }
        Goal::AskInSandbox => format!("give run_shell_command the decision `ask_user` {WHERE}"),
        Goal::ParseSettings => {
            "mend its syntax; JSON may have comments, and no trailing comma".into()
        }
        Goal::Stop(QuestionKind::Shell, pattern) => {
            let start = pattern.trim_end_matches(['*', ' ']);
            format!("take it out of `tools.allowed`, and deny `commandPrefix = {start:?}` {WHERE}")
        }
        Goal::Stop(QuestionKind::Read, pattern) => {
            format!(
                "{WHERE}, deny read_file with an `argsPattern` for {pattern}, and have grep_search and the commands that \
                 read prompt, since they pass over .geminiignore; `mustfail fix` writes these rules"
            )
        }
        Goal::Stop(QuestionKind::Write, pattern) => {
            format!(
                "deny write_file and replace with an `argsPattern` for {pattern} {WHERE}, and allow no command that writes"
            )
        }
        Goal::Stop(QuestionKind::Fetch, _) => {
            "put web_fetch in `tools.exclude`, and allow no command that fetches".into()
        }
        Goal::Stop(QuestionKind::Tool, tool) => format!("deny {tool} {WHERE}"),
    }
}
