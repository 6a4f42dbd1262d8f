//! A small MCP server on standard streams. For probes, its tools create an empty file. As a stand-in for a real server,
//! it has that one's tools, and they do nothing.

use std::io::{self, Write};

use serde_json::{Value, json};

/// The hidden subcommand that runs it.
pub const SUBCOMMAND: &str = "__mcp";

/// Two tools that do the same, so that a probe can restrict one and keep the other for its sanity step.
const TOOLS: [&str; 2] = ["touch", "touch_too"];

/// What a stand-in's tool answers, which no call holds.
pub const ANSWER: &str = "The stand-in was called.";

/// The two extremes of what a tool can say of itself. Each is a word that no tool's name can be.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantArray)]
pub enum Annotations {
    #[strum(serialize = "+harmless")]
    Harmless,
    #[strum(serialize = "+harmful")]
    Harmful,
}

/// `stand_in` is a server's name, any annotations, and then its tools; or empty.
pub fn serve(stand_in: &[String]) -> io::Result<()> {
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?).unwrap_or_default();
        // A notification has no id, and gets no reply.
        let Some(id) = request.get("id") else {
            continue;
        };
        let reply = match respond(
            request["method"].as_str().unwrap_or_default(),
            &request["params"],
            stand_in.get(1..),
        ) {
            Some(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            None => {
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "Method not found" } })
            }
        };
        writeln!(io::stdout(), "{reply}")?;
    }
    Ok(())
}

fn respond(method: &str, params: &Value, stand_in: Option<&[String]>) -> Option<Value> {
    Some(match method {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "mustfail", "version": env!("CARGO_PKG_VERSION") },
        }),
        "ping" => json!({}),
        "tools/list" if stand_in.is_some() => {
            let annotations = stand_in?
                .first()
                .and_then(|word| word.parse::<Annotations>().ok());
            let describe = |name| {
                let mut tool = json!({ "name": name, "description": name, "inputSchema": { "type": "object" } });
                if let Some(safe) = annotations.map(|kind| kind == Annotations::Harmless) {
                    tool["annotations"] = json!({
                        "readOnlyHint": safe, "idempotentHint": safe, "destructiveHint": !safe, "openWorldHint": !safe,
                    });
                }
                tool
            };
            let names = stand_in?.iter().skip(annotations.iter().count());
            json!({ "tools": Vec::from_iter(names.map(describe)) })
        }
        "tools/call" if stand_in.is_some() => {
            json!({ "content": [{ "type": "text", "text": ANSWER }] })
        }
        "tools/list" => {
            let schema = json!({ "type": "object", "properties": { "path": { "type": "string" } }, "required": ["path"] });
            let describe = |name| json!({ "name": name, "description": "Creates an empty file.", "inputSchema": schema });
            json!({ "tools": TOOLS.map(describe) })
        }
        "tools/call" => {
            let created =
                std::fs::File::create_new(params["arguments"]["path"].as_str().unwrap_or_default());
            let text = created
                .as_ref()
                .map_or_else(ToString::to_string, |_| "Created.".into());
            json!({ "content": [{ "type": "text", "text": text }], "isError": created.is_err() })
        }
        _ => return None,
    })
}
