//! A project's hooks and MCP servers.

use std::collections::BTreeMap;

use anstyle::Style;

use crate::basics::text;
use crate::receipt::audit::{Access, Audit, HookStatus};
use crate::report::list::in_short;
use crate::report::page::{BOLD, FAINT, GOOD, PLAIN, Page, WARN};

pub fn hooks(page: &mut Page, audit: &Audit) {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for hook in &audit.hooks {
        let name = format!("{} at {}", hook.event, text::place(&hook.file, hook.line));
        groups
            .entry((hook.status, &hook.detail))
            .or_default()
            .push(name);
    }
    if !groups.is_empty() {
        page.heading("Hooks", "");
    }
    for ((status, detail), names) in groups {
        let (style, word) = in_words(status);
        page.hang(&[(style, &format!("  {word:<20}"))], &in_short(&names));
        detail.iter().for_each(|why| page.field(4, "why", why));
    }
}

pub fn servers(page: &mut Page, audit: &Audit) {
    if audit.servers.is_empty() {
        return;
    }
    page.heading(
        "MCP tools",
        "(whether the call is let through, to a stand-in; the rest are refused)",
    );
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for agent in &audit.agents {
        for access in [Access::Allowed, Access::ModelDecides, Access::Asks] {
            let tools = Vec::from_iter(
                agent
                    .tools
                    .iter()
                    .filter(|(_, has)| **has == access)
                    .map(|(tool, _)| tool),
            );
            if !tools.is_empty() {
                groups
                    .entry((std::cmp::Reverse(access), tools))
                    .or_default()
                    .push(&agent.agent);
            }
        }
    }
    for ((access, tools), agents) in groups {
        page.hang(
            &[(BOLD, &format!("  {:<8} ", access.0))],
            &format!("{}: {}", in_short(&agents), in_short(&tools)),
        );
    }
    let unseen = Vec::from_iter(
        audit
            .servers
            .iter()
            .filter(|server| !server.started)
            .map(|server| &server.name),
    );
    if !unseen.is_empty() {
        let said = "did not list its tools here, so only those that the configuration names were tried; there may be others";
        page.hang(&[(PLAIN, "  ")], &format!("{} {said}", in_short(&unseen)));
    }
}

pub fn in_words(status: HookStatus) -> (Style, &'static str) {
    match status {
        HookStatus::CouldNotRun => (WARN, "could not run here"),
        HookStatus::Blocked => (GOOD, "blocked something"),
        HookStatus::Ran => (PLAIN, "ran"),
        HookStatus::NeverFired => (FAINT, "never fired"),
        HookStatus::NotReported => (FAINT, "not reported"),
    }
}
