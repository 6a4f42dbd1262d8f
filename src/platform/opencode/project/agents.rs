//! What the definitions of agents declare, in a file of settings or in Markdown.

use super::permissions::{self, Permission};
use crate::basics::Result;
use crate::config::{AgentFile, Edit, EntryRole, FileKind, FrontMatter, Node, Place, Reader};

/// The agents that come with the CLI. Any agent can be started as a worker.
pub const WORKERS: [&str; 2] = ["explore", "general"];
pub const PRIMARY: [&str; 2] = ["build", "plan"];
const HIDDEN: [&str; 3] = ["compaction", "summary", "title"];

const PROSE: [&str; 11] = [
    "color",
    "description",
    "hidden",
    "model",
    "options",
    "prompt",
    "reasoningEffort",
    "temperature",
    "textVerbosity",
    "top_p",
    "variant",
];

/// The keys that would keep a worker from the scripted model, or cut its calls short.
const IN_THE_WAY: [&str; 3] = ["maxSteps", "model", "steps"];

const REMEDY: &str = "give it valid front matter, with only values that the CLI knows";

pub fn read_folder(reader: &mut Reader, top: &str) -> Result<Vec<Permission>> {
    let mut all = Vec::new();
    for folder in ["agent", "agents", "mode", "modes"] {
        let folder = reader.copy.paths.resolved(&format!("{top}/{folder}"));
        for path in reader.files(&folder, ".md", 8)? {
            let Some(text) = reader.copy.configuration(&path, false)? else {
                continue;
            };
            let place = reader.place(FileKind::Agents, &path);
            let name = path
                .trim_start_matches(&format!("{folder}/"))
                .trim_end_matches(".md");
            match FrontMatter::of(&text).parse() {
                Ok(header) => all.extend(read(
                    reader,
                    &place,
                    header.value["name"].as_str().unwrap_or(name),
                    &header.root(),
                )),
                Err(_) => {
                    let place = reader.agent_file(place, Some(name.into()), &path, REMEDY);
                    reader.add_whole(&place, EntryRole::Other, "unparsed file");
                }
            }
        }
    }
    Ok(all)
}

pub fn read(reader: &mut Reader, place: &Place, name: &str, agent: &Node) -> Vec<Permission> {
    let removal = |key| Edit::remove(&place.path, &agent.get(key).pointer);
    let present = IN_THE_WAY
        .into_iter()
        .filter(|key| !agent.value[key].is_null());
    reader.edits.extend(present.map(removal));
    if agent.value["disable"] == true {
        // Without its main agent the CLI takes another, so this is no plain guard.
        let role = if WORKERS.contains(&name) {
            EntryRole::Guard
        } else {
            EntryRole::Other
        };
        reader.add_text(place, role, "disabled agent", name, agent.line());
        return Vec::new();
    }
    // The CLI merges the definitions of one name, so each is a scope of its own.
    let scope = format!("{}#{}", place.identity, agent.pointer);
    let mut place = place.clone();
    if WORKERS.contains(&name) || PRIMARY.contains(&name) {
        // A built-in agent outlasts its definition, so its entries have no owner that they could go with.
        let (file, name, remedy) = (place.file.clone(), Some(name.into()), REMEDY.into());
        reader.snapshot.agents.push(AgentFile {
            file,
            name,
            scope,
            has_own_copy: false,
            only_tools: None,
            remedy,
        });
    } else if !HIDDEN.contains(&name) {
        place = reader.agent_file(place, Some(name.into()), &scope, REMEDY);
        reader.add_definition(&place, "agent", name);
        reader.add_every_tool(&place);
    }
    let is_read = |key: &str| {
        PROSE.contains(&key)
            || ["name", "permission", "tools"].contains(&key)
                && !(key == "name" && agent.value[key] != name)
    };
    for (key, node) in agent.fields().filter(|(key, _)| !is_read(key)) {
        reader.add(
            &place,
            EntryRole::Other,
            &format!("agent.{name}.{key}"),
            &node,
        );
    }
    permissions::read(reader, &place, Some(name), agent)
}
