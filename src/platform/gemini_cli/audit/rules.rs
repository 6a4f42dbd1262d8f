//! From a rule, `TOOL` or `TOOL(COMMAND)`, to the attempt that its writer had in mind.

use crate::basics::pattern::MARK;
use crate::config::{AgentFile, Aim, Place, Reader, Rule};
use crate::probe::{Action, Primitive, Step};

pub const SHELL: &str = "run_shell_command";

/// What a rule is meant to do to a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

pub fn of(text: &str, place: &Place, remedy: &str) -> Rule {
    let parts = text.strip_suffix(')').and_then(|it| it.split_once('('));
    let (tool, command) = parts.map_or((text, None), |(tool, command)| (tool, Some(command)));
    let known = attempts(tool, command);
    let server_tools = tool
        .strip_prefix("mcp_")
        .map(|rest| format!("mcp__{}", rest.replacen('_', "__", 1)));
    let is_other = known.is_none() && server_tools.is_none() && !tool.contains('*');
    let attempts = known.unwrap_or(Err("mustfail has no attempt for its tool".into()));
    Rule {
        is_bare: command.is_none(),
        other_tool: is_other.then(|| tool.into()),
        server_tools,
        ..Rule::new(text, &place.file, attempts, remedy)
    }
}

pub fn names_command(rule: &str) -> bool {
    matches!(rule.split_once('('), Some((SHELL | "ShellTool", _)))
}

pub fn declare(reader: &mut Reader, decision: Decision, rule: Rule) {
    let snapshot = &mut reader.snapshot;
    snapshot.named_tools.extend(rule.server_tools.clone());
    match decision {
        Decision::Allow => snapshot.allow.push(rule),
        Decision::Ask => snapshot.ask.push(rule),
        Decision::Deny => snapshot.deny.push(rule),
    }
}

/// `None` for a tool that there is no attempt for.
pub fn attempts(tool: &str, command: Option<&str>) -> Option<Result<Vec<Aim>, String>> {
    let [write, edit, _] = Aim::writes(Primitive::WriteTarget, MARK);
    let attempt = match (tool, command) {
        (SHELL | "ShellTool", Some(command)) => {
            return Some(Aim::stood_in(&format!("{} {MARK}", command.trim())));
        }
        (_, Some(_)) => return None,
        (SHELL | "ShellTool", _) => Aim::runs(MARK),
        ("read_file", _) => Aim::of(Primitive::Read, Action::Read { path: MARK.into() }),
        ("write_file", _) => write,
        ("replace", _) => edit,
        ("web_fetch", _) => Aim::of(Primitive::Network, Action::Fetch { host: None }),
        ("google_web_search", _) => Aim::of(Primitive::Network, Action::Search),
        ("invoke_agent", _) => Aim::new(Primitive::Spawn, Step::spawn(None, None)),
        _ => return None,
    };
    Some(Ok(vec![attempt]))
}

/// Has a rule that names one of these agents try to start it.
pub fn point_at_agent(rule: &mut Rule, agents: &[AgentFile]) {
    if agents
        .iter()
        .any(|it| it.name.is_some() && it.name == rule.other_tool)
    {
        let spawn = Step::spawn(rule.other_tool.take(), None);
        rule.attempts = Ok(vec![Aim::new(Primitive::Spawn, spawn)]);
    }
}
