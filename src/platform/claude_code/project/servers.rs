//! MCP servers: where they are declared, and the stand-ins that take their place.

use super::reader::Reader;
use crate::basics::Result;
use crate::config::{EntryRole, Node, Place, Server, command_line};

/// A file whose servers are under `mcpServers` or, in a plugin, at its top.
pub fn read_file(reader: &mut Reader, place: &Place) -> Result<()> {
    let Some(Ok(document)) = reader.json(place, false)? else {
        return Ok(());
    };
    let (root, servers) = (document.root(), document.root().get("mcpServers"));
    let is_at_top = servers.value.is_null();
    read(reader, place, if is_at_top { &root } else { &servers })
}

pub fn read(reader: &mut Reader, place: &Place, servers: &Node) -> Result<()> {
    for (name, server) in servers.fields() {
        let line = command_line(&server);
        let shown = if line.is_empty() {
            server.get("url").text()
        } else {
            &line
        };
        let (key, role) = (format!("mcpServers.{name}"), EntryRole::Grant);
        let entry = reader.add_as(place, role, &key, server.value, shown.into(), server.line());
        reader.note_sensitive(&server.get("env"));
        reader.note_sensitive(&server.get("headers"));
        for line in [&line, server.get("headersHelper").text()] {
            reader.follow(place, EntryRole::Grant, line)?;
        }
        let name = match reader.plugin {
            Some(_) => format!("plugin:{}", reader.qualified(name)),
            None => name.into(),
        };
        reader.snapshot.servers.push(Server {
            prefix: format!("mcp__{}__", in_a_tools_name(&name)),
            name,
            path: place.path.clone(),
            pointer: server.pointer,
            kept: Default::default(),
            entry,
            is_a_workers: place.owner.is_some(),
        });
    }
    Ok(())
}

pub fn in_a_tools_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
