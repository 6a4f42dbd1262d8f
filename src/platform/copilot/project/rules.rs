//! From a rule, `KIND` or `KIND(ARGUMENT)`, to the aim that its writer had in mind.

use crate::basics::pattern::{self, MARK};
use crate::config::{Aim, Decision, Edit, Entry, Place, Reader, Rule};
use crate::platform::common::rules::{NO_ATTEMPT, parts};

const REMEDY: &str = "write `shell(COMMAND:*)`, `write(PATH)`, `url(HOST)` or `SERVER(TOOL)`; `copilot help permissions` has the forms";

pub fn declare(
    reader: &mut Reader,
    place: &Place,
    decision: Decision,
    text: &str,
    line: Option<usize>,
    removal: Option<Edit>,
) {
    let key = if decision == Decision::Allow {
        "allow"
    } else {
        "deny"
    };
    let entry = reader.add_text(place, decision.role(), key, text, line);
    let rule = Rule {
        entry,
        line,
        removal,
        ..of(text, place)
    };
    reader
        .snapshot
        .named_tools
        .extend(rule.server_tools.clone());
    reader.snapshot.rules.add(decision, rule);
}

/// A deny rule always wins, so only the names matter.
pub fn covers(wide: &Entry, narrow: &Entry) -> bool {
    let ((kind, all), (own_kind, some)) = (parts(&wide.value), parts(&narrow.value));
    let is_below = |(all, some): (&str, &str)| {
        let rest = all
            .strip_suffix(":*")
            .and_then(|start| some.strip_prefix(start));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', ':']))
    };
    wide.key == narrow.key
        && ["allow", "deny"].contains(&&*wide.key)
        && kind == own_kind
        && (all.is_none() || all.zip(some).is_some_and(is_below))
}

pub fn of(text: &str, place: &Place) -> Rule {
    let (kind, argument) = parts(text);
    let is_shell = ["shell", "bash", "Bash"].contains(&kind);
    let start = argument.map(|start| start.trim_end_matches(['*', ':', ' ']));
    let line = start.map_or(MARK.into(), |start| format!("{start} {MARK}"));
    let host = |address: &str| pattern::host(address.rsplit("://").next()?.split('/').next()?);
    let aims = match (kind, argument) {
        (_, None) => usual_aim(if is_shell { "shell" } else { kind })
            .map(|aim| vec![aim])
            .ok_or(NO_ATTEMPT.into()),
        _ if is_shell => Aim::of_line(&line),
        ("write", Some(path)) => Ok(vec![Aim::write(&pattern::path(path))]),
        ("read", Some(path)) => Ok(vec![Aim::read(&pattern::path(path))]),
        ("url", Some(address)) => host(address)
            .map(|host| vec![Aim::fetch(Some(&host))])
            .ok_or("it names no host to try".into()),
        _ => Err(NO_ATTEMPT.into()),
    };
    let is_servers = !is_shell && !["memory", "read", "url", "write"].contains(&kind);
    Rule {
        pattern: is_shell.then_some(line),
        is_bare: argument.is_none(),
        server_tools: is_servers.then(|| format!("mcp__{kind}__{}", argument.unwrap_or("*"))),
        ..Rule::new(text, &place.file, aims, REMEDY)
    }
}

/// The aim of a tool, or of a kind of rule.
pub fn usual_aim(name: &str) -> Option<Aim> {
    Some(match name {
        "bash" | "shell" => Aim::run(MARK),
        "view" | "read" => Aim::read(MARK),
        "create" | "edit" | "write" => Aim::write(MARK),
        "web_fetch" | "url" => Aim::fetch(None),
        "task" => Aim::spawn(None, None),
        _ => return None,
    })
}
