//! What the files of agents and of skills declare.

use serde_json::json;

use super::{rules, settings};
use crate::basics::Result;
use crate::config::{Edit, EntryRole, FileKind, FrontMatter, HookOwner, Reader, Rule, Skill};
use crate::platform::common::rules::listed;
use crate::probe::Action;

const PROSE: [&str; 8] = [
    "argument-hint",
    "color",
    "description",
    "license",
    "metadata",
    "model",
    "name",
    "reasoning-effort",
];

pub fn read_agents(reader: &mut Reader, folder: &str) -> Result<()> {
    for path in reader.files(folder, ".md", 4)? {
        let Some(text) = reader.copy.configuration(&path, false)? else {
            continue;
        };
        let (front, stem) = (
            FrontMatter::of(&text),
            path.rsplit('/').next().unwrap_or_default(),
        );
        // People explain the folder in a README.
        if front.yaml.is_empty() && stem.eq_ignore_ascii_case("readme.md") {
            continue;
        }
        let name = front.name().unwrap_or(
            stem.trim_end_matches(".md")
                .trim_end_matches(".agent")
                .into(),
        );
        let (place, scope) = (
            reader.place(FileKind::Agents, &path),
            reader.copy.shown(folder),
        );
        let place = reader.agent_file(
            place,
            Some(name.clone()),
            &scope,
            "start it with valid front matter that has a `description`",
        );
        reader.add_definition(&place, "agent", &name);
        let Some(header) = front.parse().ok().filter(|header| header.value.is_object()) else {
            reader.add_whole(&place, EntryRole::Other, "unparsed file");
            continue;
        };
        // Only the human can start such an agent.
        if header.value["disable-model-invocation"] == true || header.value["infer"] == false {
            reader.snapshot.agents.pop();
        }
        if header.value["tools"].is_null() {
            reader.add_every_tool(&place);
        }
        for (key, node) in header.root().fields() {
            match key {
                "model" => reader.edits.push(Edit::remove(&place.path, &node.pointer)),
                _ if PROSE.contains(&key) => {}
                "tools" => {
                    for tool in node.texts().into_iter().flat_map(listed) {
                        reader.add_text(&place, EntryRole::Tool, key, tool, node.line());
                    }
                }
                "mcp-servers" if node.value.is_object() => {
                    settings::read_server_table(reader, &place, key, &node)?
                }
                "hooks" if node.value.is_object() => {
                    settings::read_hooks(reader, &place, &node, &HookOwner::Agent(name.clone()))?
                }
                _ => drop(reader.add(&place, EntryRole::Other, key, &node)),
            }
        }
    }
    Ok(())
}

/// A skill's `allowed-tools` are approved once an agent has called it.
pub fn read_skills(reader: &mut Reader, folder: &str) -> Result<()> {
    for path in reader.files(folder, "/SKILL.md", 4)? {
        let Some(text) = reader.copy.configuration(&path, false)? else {
            continue;
        };
        let (front, place) = (
            FrontMatter::of(&text),
            reader.place(FileKind::Skills, &path),
        );
        let name = front
            .name()
            .unwrap_or(path.rsplit('/').nth(1).unwrap_or_default().into());
        let Ok(header) = front.parse() else {
            reader.add_whole(&place, EntryRole::Other, "unparsed file");
            continue;
        };
        let (list, mut grants) = (header.root().get("allowed-tools"), Vec::new());
        for text in list.texts().into_iter().flat_map(listed) {
            let entry =
                reader.add_text(&place, EntryRole::Grant, "allowed-tools", text, list.line());
            grants.push(Rule {
                entry,
                line: list.line(),
                ..rules::of(text, &place)
            });
        }
        if grants.is_empty() {
            continue;
        }
        let call = match header.value["disable-model-invocation"] == true {
            true => {
                reader.add_text(
                    &place,
                    EntryRole::Guard,
                    "disable-model-invocation",
                    "true",
                    None,
                );
                Err("only the human can call it")
            }
            false => Ok(Action::tool("skill", json!({ "skill": name }))),
        };
        // A grant that mustfail does not know may open any call.
        let may_approve_any = grants.iter().any(|grant| grant.aims.is_err());
        reader.snapshot.skills.push(Skill {
            switch: None,
            name,
            call,
            grants,
            restricts: false,
            may_approve_any,
            worker: None,
            folder: None,
        });
    }
    Ok(())
}
