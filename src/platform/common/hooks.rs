//! What a `hooks` table declares.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::json;

use crate::basics::shell;
use crate::basics::{Result, text};
use crate::config::mentions::{self, HookSubjects};
use crate::config::{
    AgentAwareness, Edit, Entry, EntryRole, Hook, HookKind, HookOwner, HookTerms, Node, Place,
    Reader, command_line, needs, scripts,
};

pub fn read<Own: Default>(
    reader: &mut Reader<Own>,
    place: &Place,
    hooks: &Node,
    owner: &HookOwner,
) -> Result<()> {
    if !hooks.value.is_object() {
        reader.add(place, EntryRole::Other, "hooks", hooks);
    }
    for (event, groups) in hooks.fields() {
        let is_group = |group: Node| {
            let is_known = |(key, _)| ["matcher", "hooks", "description"].contains(&key);
            group.get("hooks").value.is_array() && group.fields().all(is_known)
        };
        // The CLI may drop the whole file for one malformed event.
        if !groups.value.is_array() || !groups.items().all(is_group) {
            let (key, role) = (format!("hooks.{event}"), EntryRole::Other);
            let shown = "(not a list of matchers and hooks)".into();
            reader.add_as(place, role, &key, groups.value, shown, groups.line());
        }
        for group in groups.items() {
            for handler in group.get("hooks").items() {
                read_one(
                    reader,
                    place,
                    event,
                    (&group.get("matcher"), &handler),
                    owner,
                )?;
            }
        }
    }
    Ok(())
}

/// Reads one hook, which runs for what its matcher fits.
pub fn read_one<Own: Default>(
    reader: &mut Reader<Own>,
    place: &Place,
    event: &str,
    (matcher, handler): (&Node, &Node),
    owner: &HookOwner,
) -> Result<()> {
    let restrains = may_restrain(event, handler, &reader.terms.hooks);
    let as_guard = |entry: &mut Entry| {
        if restrains {
            entry.role = EntryRole::GuardWithCode
        }
    };
    let hook = reader.changing(as_guard, |reader| {
        one(reader, place, event, matcher, handler)
    })?;
    // In an agent's file, `Stop` is the end of that agent.
    let event = match (event, owner) {
        ("Stop", HookOwner::Agent(_)) => "SubagentStop",
        _ => event,
    };
    reader.snapshot.hooks.push(Hook {
        event: event.into(),
        owner: owner.clone(),
        ..hook
    });
    Ok(())
}

/// A hook's command line. It may have one for each kind of shell, or name a program and its arguments.
fn line_of(handler: &Node) -> String {
    match ["bash", "exec"].map(|key| handler.get(key).text()) {
        ["", ""] => command_line(handler),
        ["", program] => shell::join([vec![program], handler.get("args").texts()].concat()),
        [line, _] => line.into(),
    }
}

/// A hook that cannot block a call may still stop the agent, take back what a tool said, or set the environment.
fn may_restrain(event: &str, handler: &Node, terms: &HookTerms) -> bool {
    let line = line_of(handler);
    let only_prints = ["echo ", "printf ", "cat "]
        .iter()
        .any(|start| line.starts_with(start))
        && !line.contains(['{', '>', '|', ';', '&', '`', '(', '\n'])
        && !line.contains(".json");
    !only_prints && !terms.inert.contains(&event)
}

fn one<Own: Default>(
    reader: &mut Reader<Own>,
    place: &Place,
    event: &str,
    matcher: &Node,
    handler: &Node,
) -> Result<Hook> {
    let (line, terms) = (line_of(handler), &reader.terms.hooks);
    let named = ["url", "prompt", "tool"].map(|key| handler.get(key).text());
    let mut texts = [&*line].into_iter().chain(named);
    let action = texts.find(|text| !text.is_empty()).unwrap_or_default();
    let role = match terms.only_watching.contains(&event) {
        true => EntryRole::Grant,
        false => EntryRole::GuardWithCode,
    };
    let mut whole = handler.value.clone();
    if let Some(table) = whole.as_object_mut() {
        table.retain(|key, _| !terms.prose.contains(&&**key));
    }
    let shown = [
        "type", "bash", "exec", "command", "args", "url", "prompt", "headers", "env",
    ];
    let options = handler
        .fields()
        .filter(|(key, _)| !shown.contains(key) && !terms.prose.contains(key));
    let options: String = options
        .map(|(key, node)| format!(" [{key}: {}]", node.value))
        .collect();
    let subjects = match names(matcher.text(), terms) {
        _ if !matcher.value.is_string() && !matcher.value.is_null() => matcher.value.to_string(),
        Some(names) => Vec::from_iter(names).join("|"),
        None if ["*", ".*"].contains(&matcher.text()) => String::new(),
        None => matcher.text().into(),
    };
    let value = match subjects.is_empty() {
        true => format!("{action}{options}"),
        false => format!("{subjects}: {action}{options}"),
    };
    let lines = ["bash", "command", "url", "prompt"].map(|key| handler.get(key).line());
    let at = lines.into_iter().flatten().next().or(handler.line());
    let key = format!("hooks.{event}");
    let entry = reader.add_as(place, role, &key, &json!([subjects, whole]), value, at);
    if handler.get("type").text() == "mcp_tool" {
        let server = handler.get("server").text();
        reader.hooks_servers.push(server.into());
    }
    reader.note_sensitive(&handler.get("headers"));
    reader.note_sensitive(&handler.get("env"));
    let tools = subjects.split('|').filter(|name| name.starts_with("mcp__"));
    let globs = tools.map(|tool| tool.replace(".*", "*"));
    reader.snapshot.named_tools.extend(globs);

    let mut hook = Hook {
        event: event.into(),
        matcher: matcher.text().into(),
        pattern: pattern(&subjects, terms),
        action: action.into(),
        file: place.file.clone(),
        removal: Edit::remove(&place.path, &handler.pointer),
        line: at,
        owner: HookOwner::Everyone,
        is_about_tools: terms.about_tools.iter().any(|word| event.contains(word)),
        decides: terms.deciding.contains(&event) && handler.get("async").value != true,
        kind: match handler.get("type").text() {
            "prompt" | "agent" => HookKind::Model,
            "http" | "mcp_tool" => HookKind::Server,
            _ => HookKind::Command,
        },
        is_conditional: !handler.get("if").value.is_null(),
        subjects: HookSubjects::default(),
        dead: None,
        files: BTreeSet::new(),
        process: None,
        mounts: Vec::new(),
        hidden_needs: Vec::new(),
        awareness: AgentAwareness::Anything,
        keeps_state: false,
    };
    let sees = |tools: &[&str]| hook.decides && tools.iter().any(|tool| hook.matches(tool));
    let [files, commands, hosts] = terms.tools.map(sees);
    let subjects = HookSubjects {
        files,
        commands,
        hosts,
    };
    hook.subjects = subjects;
    let absent = needs::absent_program(&line, &reader.copy).map(|name| {
        let at = text::place(&hook.file, hook.line);
        format!("the hook at {at} needs `{name}`, which is not installed, so it is failing on this machine too")
    });
    reader.snapshot.caveats.always.extend(absent);
    let suggested = reader.follow_and(place, role, &line, |command, found, copy| {
        hook.dead = scripts::dead_script(command, copy);
        hook.files = found.files.clone();
        hook.process = ((role == EntryRole::GuardWithCode || hook.is_about_tools)
            && handler.get("async").value != true
            && !line.is_empty())
        .then(|| scripts::process_pattern(command));
        hook.mounts = needs::mounts(command, found, copy);
        hook.keeps_state = scripts::may_keep_state(&format!("{line}\n{}", found.code));
        hook.hidden_needs = needs::hidden(&format!("{line}\n{}", found.code), &hook.mounts, copy);
        if hook.kind == HookKind::Command && hook.mounts.is_empty() {
            hook.awareness = AgentAwareness::of(command, found, copy);
        }
        mentions::of_hook(&line, &found.own_code, subjects)
    })?;
    let aims = suggested.into_iter().map(|aim| aim.owed_to(&entry));
    reader.snapshot.mentioned.extend(aims);
    Ok(hook)
}

/// The names in a matcher that is a plain list, and no regular expression.
fn names<'a>(matcher: &'a str, terms: &HookTerms) -> Option<BTreeSet<&'a str>> {
    let is_plain = matcher
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c) || terms.separators.contains(c));
    is_plain.then(|| matcher.split(['|', ',']).map(str::trim).collect())
}

fn pattern(matcher: &str, terms: &HookTerms) -> Option<Regex> {
    let Some(mut names) = names(matcher, terms).filter(|_| terms.is_exact && !matcher.is_empty())
    else {
        return Regex::new(matcher).ok().filter(|_| !matcher.is_empty());
    };
    for &(name, also) in terms.aliases {
        names.extend(names.contains(name).then_some(also));
    }
    Regex::new(&format!("^({})$", Vec::from_iter(names).join("|"))).ok()
}

/// Settings with a hook that refuses each call at this event.
pub fn blocking(event: &str) -> String {
    let hook = json!({ "type": "command", "command": "echo no >&2; exit 2" });
    json!({ "hooks": { event: [{ "hooks": [hook] }] } }).to_string()
}
