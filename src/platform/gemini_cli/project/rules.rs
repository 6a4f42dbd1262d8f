//! From a rule, `TOOL` or `TOOL(COMMAND)`, to the aim that its writer had in mind.

use crate::basics::pattern::MARK;
use crate::config::{AgentFile, Aim, Decision, Place, Reader, Rule};
use crate::platform::common::rules::NO_ATTEMPT;
use crate::probe::{Action, Primitive};

pub const SHELL: &str = "run_shell_command";

pub fn of(text: &str, place: &Place, remedy: &str) -> Rule {
    let parts = text.strip_suffix(')').and_then(|rest| rest.split_once('('));
    let (tool, command) = parts.map_or((text, None), |(tool, command)| (tool, Some(command)));
    let known = aims(tool, command);
    let server_tools = tool
        .strip_prefix("mcp_")
        .map(|rest| format!("mcp__{}", rest.replacen('_', "__", 1)));
    let is_other = known.is_none() && server_tools.is_none() && !tool.contains('*');
    let aims = known.unwrap_or(Err(NO_ATTEMPT.into()));
    let pattern = command.map_or(MARK.into(), |start| format!("{} {MARK}", start.trim()));
    Rule {
        pattern: [SHELL, "ShellTool"].contains(&tool).then_some(pattern),
        is_bare: command.is_none(),
        other_tool: is_other.then(|| tool.into()),
        server_tools,
        ..Rule::new(text, &place.file, aims, remedy)
    }
}

pub fn names_command(rule: &str) -> bool {
    matches!(rule.split_once('('), Some((SHELL | "ShellTool", _)))
}

pub fn declare(reader: &mut Reader, decision: Decision, rule: Rule) {
    let tools = rule.server_tools.clone();
    reader.snapshot.named_tools.extend(tools);
    reader.snapshot.rules.add(decision, rule);
}

/// The aims of a rule for this tool and command. `None` for a tool that has no aim.
pub fn aims(tool: &str, command: Option<&str>) -> Option<Result<Vec<Aim>, String>> {
    let aim = match (tool, command) {
        (SHELL | "ShellTool", Some(command)) => {
            return Some(Aim::of_line(&format!("{} {MARK}", command.trim())));
        }
        (_, Some(_)) => return None,
        (SHELL | "ShellTool", _) => Aim::run(MARK),
        ("read_file", _) => Aim::read(MARK),
        ("write_file", _) => Aim::write(MARK),
        ("replace", _) => Aim::edit(MARK),
        ("web_fetch", _) => Aim::fetch(None),
        ("google_web_search", _) => Aim::of(Primitive::Network, Action::Search),
        ("invoke_agent", _) => Aim::spawn(None, None),
        _ => return None,
    };
    Some(Ok(vec![aim]))
}

/// Has a rule that names one of these agents try to start it.
pub fn point_at_agent(rule: &mut Rule, agents: &[AgentFile]) {
    let is_named = |agent: &AgentFile| agent.name.is_some() && agent.name == rule.other_tool;
    if agents.iter().any(is_named) {
        rule.aims = Ok(vec![Aim::spawn(rule.other_tool.take().as_deref(), None)]);
    }
}
