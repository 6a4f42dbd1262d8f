//! The lines of `stream-json` in which the CLI describes its own configuration.

use serde_json::{Value, json};

use crate::text;
use crate::trial::status::{HookFault, Report, Roster, Settings};

const SETTINGS_ID: &str = "mustfail-settings";

/// What a shell or an interpreter says when something is not installed.
const WANTS: [&str; 6] = [
    "not found",
    "No such file or directory",
    "No module named",
    "Cannot find module",
    "Cannot find package",
    "cannot load such file",
];

pub fn settings_request() -> Value {
    json!({ "type": "control_request", "request_id": SETTINGS_ID, "request": { "subtype": "get_settings" } })
}

pub fn report(message: &Value) -> Option<Report> {
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
    Some(match (message["type"].as_str()?, message["subtype"].as_str()) {
        ("system", Some("init")) => {
            let failed = list(&message["mcp_servers"])
                .filter(|server| server["status"] != "connected" && server["status"] != "disabled");
            Report::Roster(Roster {
                agents: list(&message["agents"]).map(|name| word(&name)).collect(),
                failed_servers: failed.map(|server| word(&server["name"])).collect(),
                model_decides: message["permissionMode"] == "auto",
            })
        }
        ("system", Some("hook_started")) => {
            Report::HookStarted { id: word(&message["hook_id"]), name: word(&message["hook_name"]) }
        }
        ("system", Some("hook_response")) => Report::HookEnded { id: word(&message["hook_id"]), fault: fault(message) },
        ("control_response", _) if message["response"]["request_id"] == SETTINGS_ID => {
            let response = message["response"].get("response")?;
            let complaint = |error: Value| {
                let words = format!("{} {}", word(&error["path"]), word(&error["message"]));
                (word(&error["file"]), text::clip(&text::one_line(&words), 300))
            };
            Report::Settings(Settings {
                loaded: list(&response["sources"]).map(|source| word(&source["source"])).collect(),
                complaints: list(&response["errors"]).map(complaint).collect(),
            })
        }
        _ => return None,
    })
}

fn fault(hook: &Value) -> Option<HookFault> {
    let name = hook["hook_name"].as_str()?;
    let (_, tool) = name.split_once(':').filter(|(event, _)| ["PreToolUse", "PermissionRequest"].contains(event))?;
    let stderr = hook["stderr"].as_str().unwrap_or_default();
    let wanting = stderr.lines().find(|line| WANTS.iter().any(|sign| line.contains(sign)));
    let cause = match wanting {
        Some(line) => format!("lacks something in the jail: {}", text::clip(line, 200)),
        None if hook["exit_code"] == 127 => "lacks a program in the jail".into(),
        None if hook["outcome"] == "cancelled" => "ran out of time".into(),
        // It may be calling a service, and the jail has none.
        None if hook["outcome"] == "error" && stderr.contains("ECONNREFUSED") => "cannot reach its server".into(),
        None => return None,
    };
    Some(HookFault { tool: tool.into(), cause: format!("the hook {name} {cause}") })
}
