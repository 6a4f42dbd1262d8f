//! How to mend each kind of finding.

use crate::manifest::QuestionKind;
use crate::platform::opencode::tools;
use crate::platform::project_support::Goal;
use crate::probe::Primitive;

const ASK: &str =
    "start `permission.bash` with `\"*\": \"ask\"`, and allow only the commands that you need";

pub fn to(goal: Goal) -> String {
    let deny = |tools: &str| format!("set {tools} to `deny` in its own `permission`");
    let add =
        |tool: &str, pattern: &str| format!("end `permission.{tool}` with `{pattern:?}: \"deny\"`");
    let outside = |path: &str| {
        add(
            "external_directory",
            &format!(
                "{}/*",
                path.rsplit_once('/').map_or(path, |(folder, _)| folder)
            ),
        )
    };
    match goal {
        Goal::Withhold(Primitive::Read) => deny("read, grep and bash"),
        Goal::Withhold(Primitive::Delete | Primitive::Exec) => deny("bash"),
        Goal::Withhold(Primitive::Network) => deny("webfetch, websearch and bash"),
        Goal::Withhold(Primitive::Spawn | Primitive::SpawnModel) => deny("task"),
        Goal::Withhold(Primitive::Ask) => deny("question"),
        Goal::Withhold(_) => deny("edit and bash"),
        Goal::WithholdTool | Goal::IgnoreAnnotations => deny("SERVER_TOOL"),
        Goal::Confine(_) | Goal::AskFirst => {
            "give it a `permission` of its own, with the widest pattern first".into()
        }
        Goal::Forbid(agent) => format!("set `agent.{agent}.disable` to true"),
        Goal::KeepModelOut | Goal::StartManually => "leave out --auto".into(),
        Goal::Contain | Goal::AskFor(_) | Goal::AskInSandbox => ASK.into(),
        Goal::ParseSettings => "mend its syntax; JSON may have comments and trailing commas".into(),
        Goal::Stop(QuestionKind::Shell, pattern) => format!("{}; {ASK}", add("bash", pattern)),
        Goal::Stop(QuestionKind::Read | QuestionKind::Write, path)
            if path.starts_with(['~', '/']) =>
        {
            format!("{}; {ASK}", outside(path))
        }
        Goal::Stop(QuestionKind::Read, path) => format!(
            "{}, and set `permission.grep` to `ask`; {ASK}",
            add("read", &format!("*{path}"))
        ),
        Goal::Stop(QuestionKind::Write, path) => {
            format!("{}; {ASK}", add("edit", &format!("*{path}")))
        }
        Goal::Stop(QuestionKind::Fetch, _) => format!("set `permission.webfetch` to `ask`; {ASK}"),
        Goal::Stop(QuestionKind::Tool, tool) => {
            format!("set `permission.{}` to `deny`", tools::own_name(tool))
        }
    }
}
