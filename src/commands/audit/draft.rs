//! A manifest that gives each worker what it was measured to have.

use std::fmt::Write;

use crate::manifest::quoted;
use crate::measure::OTHER_TOOL;
use crate::receipt::Receipt;
use crate::receipt::audit::{Access, AgentKind};

pub fn manifest(receipt: &Receipt, scratch: Option<&str>) -> String {
    let mut draft = format!(
        "# Drafted from an audit on {}. Remove each right that is not meant.\n",
        receipt.release()
    );
    draft.extend(scratch.map(|scratch| format!("scratch = {}\n", quoted(scratch))));
    let members = receipt.audit.iter().flat_map(|audit| &audit.agents);
    for member in
        members.filter(|member| member.standing != AgentKind::Main && member.forbidden.is_none())
    {
        let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let key = if member.agent.chars().all(is_bare) {
            member.agent.clone()
        } else {
            quoted(&member.agent)
        };
        let _ = writeln!(draft, "\n[agents.{key}]");
        for (key, accesses) in [
            ("may", &[Access::Allowed, Access::ModelDecides][..]),
            ("may-after-asking", &[Access::Asks]),
            ("# inconclusive", &[Access::Inconclusive]),
        ] {
            let rights = receipt.rights().iter();
            let own = rights
                .filter(|right| right.agent == member.agent && accesses.contains(&right.outcome));
            let words = Vec::from_iter(own.map(|right| quoted(&right.primitive.to_string())));
            if key == "may" || !words.is_empty() {
                let _ = writeln!(draft, "{key} = [{}]", words.join(", "));
            }
        }
        let tools = member.tools.iter().filter(|(_, access)| access.works());
        let tools = Vec::from_iter(tools.map(|(tool, _)| quoted(&tool.replace(OTHER_TOOL, "*"))));
        if !tools.is_empty() {
            let _ = writeln!(draft, "tools = [{}]", tools.join(", "));
        }
    }
    draft
}
