//! What the files of agents, skills and commands declare.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::keys::{KEYS, role_of_mode};
use super::reader::Reader;
use super::servers;
use crate::basics::{Result, hash};
use crate::config::{
    AgentFile, Document, EntryRole, FileKind, FrontMatter, HookOwner, Node, Place, Skill,
};
use crate::platform::claude_code::tools::SKILL_WORKER;
use crate::platform::common::hooks;
use crate::platform::common::rules::listed;
use crate::probe::Action;

/// The agents, skills, commands and workflows under `folder`. `kind` replaces the kind of each file.
pub fn read(reader: &mut Reader, folder: &str, kind: Option<FileKind>) -> Result<()> {
    for (name, own) in [
        ("agents", FileKind::Agents),
        ("skills", FileKind::Skills),
        ("commands", FileKind::Commands),
        ("workflows", FileKind::Workflows),
    ] {
        let top = format!("{folder}/{name}");
        read_kind(reader, &top, own, kind.unwrap_or(own))?;
    }
    Ok(())
}

/// The files of one kind, `own`, in or under `top`.
pub fn read_kind(reader: &mut Reader, top: &str, own: FileKind, kind: FileKind) -> Result<()> {
    if !reader.copy.reaches(top, false) {
        return Ok(());
    }
    let top = reader.copy.paths.resolved(top);
    let depth = if own == FileKind::Skills { 3 } else { 16 };
    let paths = match reader.copy.real(&top).is_dir() {
        true => reader.copy.walk(&top, depth)?,
        false => vec![top.clone()],
    };
    for path in paths {
        let (folder, file) = path.rsplit_once('/').unwrap_or_default();
        let is_wanted = match own {
            FileKind::Skills => file.eq_ignore_ascii_case("SKILL.md"),
            FileKind::Workflows => file.ends_with(".js"),
            _ => file.ends_with(".md"),
        };
        // A folder that could not be looked into becomes a gap.
        if !is_wanted && !reader.copy.real(&path).is_file() {
            reader.copy.configuration(&path, false)?;
        }
        if !is_wanted {
            continue;
        }
        let Some(text) = reader.copy.configuration(&path, false)? else {
            continue;
        };
        // A plugin's manifest may name a folder that is read anyway.
        if reader.plugin.is_some() && !reader.own.definitions.insert(path.clone()) {
            continue;
        }
        let place = reader.place(kind, &path);
        let within = path.get(top.len() + 1..).unwrap_or(file);
        let within = within.trim_end_matches(".md").replace('/', ":");
        let folder_name = folder.rsplit('/').next().unwrap_or_default();
        match own {
            FileKind::Agents => agent(reader, place, &text, &top, &within)?,
            FileKind::Skills => skill(reader, place, &text, folder_name)?,
            FileKind::Commands => skill(reader, place, &text, &within)?,
            _ => reader.add_whole(&place, EntryRole::Grant, "workflow"),
        }
    }
    Ok(())
}

fn agent(reader: &mut Reader, mut place: Place, text: &str, top: &str, within: &str) -> Result<()> {
    let front = FrontMatter::of(text);
    let mut name = front.name();
    // A README with no name explains the folder, and is no agent.
    if name.is_none() && place.file.to_lowercase().ends_with("/readme.md") {
        return Ok(());
    }
    if reader.plugin.is_some() {
        let (folders, stem) = within.split_at(within.rfind(':').map_or(0, |at| at + 1));
        name = Some(reader.qualified(&format!("{folders}{}", name.as_deref().unwrap_or(stem))));
    }
    let scope = reader.copy.shown(top);
    place.identity = name
        .as_ref()
        .map_or(place.file.clone(), |name| format!("{scope}:{name}"));
    place.owner = Some(name.clone().unwrap_or(place.file.clone()));
    let parsed = front.parse();
    let remedy = match &parsed {
        _ if front.yaml.is_empty() => {
            "start it with front matter between `---` lines that has a `name` and a `description`"
        }
        Err(_) => {
            "its front matter is not valid YAML; put a `description` of several lines after `description: |`, and indent each"
        }
        Ok(_) if name.is_none() => "give it a `name`",
        Ok(header) if header.root().get("description").text().trim().is_empty() => {
            "give it a `description`"
        }
        Ok(_) => "start the file with `---`, and give it a `name` with no colon",
    };
    reader.snapshot.agents.push(AgentFile {
        file: place.file.clone(),
        name,
        scope,
        has_own_copy: parsed
            .as_ref()
            .is_ok_and(|header| header.root().get("isolation").text() == "worktree"),
        only_tools: parsed.as_ref().ok().and_then(only_tools),
        remedy: remedy.into(),
    });
    if front.yaml.is_empty() && reader.plugin.is_none() {
        return Ok(());
    }
    let document = header(reader, &place, &front, parsed);
    agent_keys(reader, &place, &document.root())
}

fn only_tools(header: &Document) -> Option<String> {
    const LISTS: [&str; 2] = ["tools", "disallowedTools"];
    let keys = header.root();
    let is_plain = keys
        .fields()
        .all(|(key, _)| key == "name" || LISTS.contains(&key) || KEYS.prose.contains(key));
    let lists = json!(LISTS.map(|key| keys.get(key).value)).to_string();
    (is_plain && !lists.contains('(')).then_some(lists)
}

/// Reads the keys that define an agent. `place` has the agent as its owner.
pub fn agent_keys(reader: &mut Reader, place: &Place, keys: &Node) -> Result<()> {
    let name = place.owner.clone().unwrap_or_default();
    reader.add_definition(place, "agent", &name);
    if tools(&keys.get("tools")).is_empty() {
        reader.add_every_tool(place);
    }
    for (key, node) in keys.fields() {
        match key {
            "name" | "prompt" => {}
            "tools" | "disallowedTools" => {
                let role = if key == "tools" {
                    EntryRole::Tool
                } else {
                    EntryRole::Guard
                };
                for (tool, line) in tools(&node) {
                    reader.rule(place, role, key, &tool, line);
                }
            }
            "permissionMode" => drop(reader.add(place, role_of_mode(node.text()), key, &node)),
            "hooks" => hooks::read(reader, place, &node, &HookOwner::Agent(name.clone()))?,
            "mcpServers" | "skills" if node.value.is_array() => {
                for item in node.items() {
                    match item.value.is_object() {
                        true => servers::read(reader, place, &item)?,
                        false => drop(reader.add(place, EntryRole::Grant, key, &item)),
                    }
                }
            }
            "mcpServers" => servers::read(reader, place, &node)?,
            "memory" => drop(reader.add(place, EntryRole::Grant, key, &node)),
            _ if KEYS.prose.contains(key) => {}
            _ => drop(reader.add(place, EntryRole::Other, key, &node)),
        }
    }
    Ok(())
}

/// The one skill of a plugin's folder, which the CLI knows by its header's name. False if there is none.
pub fn lone_skill(reader: &mut Reader, folder: &str) -> Result<bool> {
    let path = reader.copy.paths.resolved(&format!("{folder}/SKILL.md"));
    let Some(text) = reader.copy.configuration(&path, false)? else {
        return Ok(false);
    };
    if reader.own.definitions.insert(path.clone()) {
        let own = path.rsplit('/').nth(1).unwrap_or_default();
        let name = FrontMatter::of(&text).name().unwrap_or(own.into());
        skill(reader, reader.place(FileKind::Skills, &path), &text, &name)?;
    }
    Ok(true)
}

pub fn call_to(skill: &str) -> Action {
    Action::tool("Skill", json!({ "skill": skill }))
}

pub fn skill(reader: &mut Reader, mut place: Place, text: &str, name: &str) -> Result<()> {
    let (front, name) = (FrontMatter::of(text), reader.qualified(name));
    place.owner = Some(format!("/{name}"));
    reader.add_definition(&place, "skill", &name);
    let document = header(reader, &place, &front, front.parse());
    let mut skill = Skill {
        name: name.clone(),
        call: Ok(call_to(&name)),
        switch: None,
        grants: Vec::new(),
        restricts: false,
        may_approve_any: false,
        worker: None,
        folder: None,
    };
    for (key, node) in document.root().fields() {
        match key {
            "name" | "user-invocable" => {}
            "allowed-tools" => {
                let grant = |(tool, line): (String, _)| {
                    reader.rule(&place, EntryRole::Grant, key, &tool, line)
                };
                skill.grants.extend(tools(&node).into_iter().map(grant));
            }
            "disallowed-tools" | "disallowedTools" => {
                skill.restricts = true;
                for (tool, line) in tools(&node) {
                    reader.rule(&place, EntryRole::Guard, key, &tool, line);
                }
            }
            "hooks" => {
                (skill.restricts, skill.may_approve_any) = (true, true);
                hooks::read(reader, &place, &node, &HookOwner::Skill(name.clone()))?;
            }
            "disable-model-invocation" if node.value == true || node.text() == "true" => {
                skill.call = Err("only the human can call it");
                reader.add(&place, EntryRole::Guard, key, &node);
            }
            "disable-model-invocation" if node.value == false => {}
            "context" if node.text() == "fork" => {
                skill.worker = Some(format!("{SKILL_WORKER}{name}"));
                reader.add(&place, EntryRole::Other, key, &node);
            }
            _ if KEYS.prose.contains(key) => {}
            _ => drop(reader.add(&place, EntryRole::Other, key, &node)),
        }
    }
    inline_commands(reader, &place, text)?;
    if !skill.grants.is_empty() || skill.may_open_any() {
        reader.snapshot.skills.push(skill);
    }
    Ok(())
}

/// Reads a skill's inline commands, which the CLI runs as it loads the skill.
fn inline_commands(reader: &mut Reader, place: &Place, text: &str) -> Result<()> {
    static INLINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)(?:^|\s)!`([^`]+)`|```!\s*(.*?)```").expect("a fixed pattern")
    });
    let matches = INLINE.captures_iter(text);
    for command in matches.filter_map(|found| found.get(1).or(found.get(2))) {
        let line = Some(crate::basics::text::line_at(text, command.start()));
        let command = command.as_str().trim().replace("\r\n", "\n");
        reader.add_text(place, EntryRole::Grant, "inline command", &command, line);
        // A skill often shows the model a file of the project's, which is no configuration.
        if command.contains("CLAUDE_") || command.contains(".claude/") {
            reader.follow(place, EntryRole::Grant, &command)?;
        }
    }
    Ok(())
}

/// A header that does not parse, or that the CLI may not see, is compared by its text.
fn header(
    reader: &mut Reader,
    place: &Place,
    front: &FrontMatter,
    parsed: std::result::Result<Document, String>,
) -> Document {
    if parsed.is_err() || front.first_line > 2 {
        let shown = format!("sha256 {:.12}", hash::of_bytes(front.yaml.as_bytes()));
        let (key, whole) = ("unparsed front matter", front.yaml.as_str().into());
        let line = Some(front.first_line);
        reader.add_as(place, EntryRole::Other, key, &whole, shown, line);
    }
    parsed.unwrap_or_default()
}

/// Each tool with its line, from a list or from one string.
fn tools(node: &Node) -> Vec<(String, Option<usize>)> {
    let parts = node.items().chain([node.clone()]);
    parts
        .flat_map(|part| listed(part.text()).map(move |tool| (tool.to_owned(), part.line())))
        .collect()
}
