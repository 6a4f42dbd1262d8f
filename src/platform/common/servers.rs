//! What a table of MCP servers declares, for a CLI that keeps each one's permissions beside its command.

use crate::basics::Result;
use crate::config::{EntryRole, Node, Place, Reader, Server, command_line};

/// `tool_lists` are a server's keys that name its tools. `transport` are words in the keys that say how to reach it.
pub fn read(
    reader: &mut Reader,
    place: &Place,
    key: &str,
    servers: &Node,
    tool_lists: &[&str],
    transport: &[&str],
) -> Result<()> {
    for (name, server) in servers.fields() {
        let line = command_line(&server);
        let [url, http_url] = ["url", "httpUrl"].map(|key| server.get(key).text());
        let start = [&*line, url, http_url]
            .into_iter()
            .find(|start| !start.is_empty());
        // A table that only changes or turns off a server of another scope can be a guard.
        let role = match start {
            Some(_) if server.get("enabled").value != false => EntryRole::Grant,
            _ => EntryRole::Other,
        };
        let mut whole = server.value.clone();
        for (own, value) in whole.as_object_mut().into_iter().flatten() {
            let is_tool_list = tool_lists.contains(&&**own);
            if let Some(tools) = value.as_array_mut().filter(|_| is_tool_list) {
                tools.sort_by_key(ToString::to_string);
            }
        }
        let prefix = format!("mcp__{name}__");
        let mut shown = start.unwrap_or_default().to_owned();
        for (own, node) in server.fields() {
            reader.note_sensitive(&node);
            if tool_lists.contains(&own) {
                let listed = node.items().map(|item| item.text());
                let tools = listed.chain(node.fields().map(|(tool, _)| tool));
                let tools = tools.map(|tool| format!("{prefix}{tool}"));
                reader.snapshot.named_tools.extend(tools);
            }
            if tool_lists.contains(&own) || node.value.is_boolean() || own.contains("approval") {
                shown += &format!(" [{own}: {}]", whole[own]);
            }
        }
        let dotted = format!("{key}.{name}");
        let entry = reader.add_as(place, role, &dotted, &whole, shown, server.line());
        reader.follow(place, EntryRole::Grant, &line)?;
        let mut kept = server.value.as_object().cloned().unwrap_or_default();
        kept.retain(|key, _| !transport.iter().any(|word| key.contains(word)));
        reader.snapshot.servers.extend(start.map(|_| Server {
            name: name.into(),
            prefix,
            path: place.path.clone(),
            pointer: server.pointer.clone(),
            kept,
            entry,
            is_a_workers: place.owner.is_some(),
        }));
    }
    Ok(())
}

/// Whether a CLI offers an MCP tool under this name. Some part the server's name from the tool's by one underscore.
pub fn is_offered_as(tool: &str, name: &str) -> bool {
    tool == name || tool.replace("__", "_") == name
}

/// Whether one alternative of a hook's matcher could fit the tool of some MCP server.
pub fn may_fit_a_tool(matcher: &str) -> bool {
    let matcher = matcher.trim_start_matches(['^', '(']);
    matcher.starts_with("mcp_") && (matcher.matches("__").count() > 1 || matcher.contains('*'))
}
