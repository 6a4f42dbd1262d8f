//! The lines of `stream-json` in which the CLI describes its own configuration.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::basics::text;
use crate::trial::report::{HookCall, HookPower, HookResult, Loaded, Misfire, Report, Settings};
use crate::trial::want::Want;

const SETTINGS_ID: &str = "mustfail-settings";
const SERVERS_ID: &str = "mustfail-servers";

const OFFLINE: [&str; 5] = [
    "ECONNREFUSED",
    "ENOTFOUND",
    "EAI_AGAIN",
    "Connection refused",
    "curl: (",
];

pub fn settings_request() -> Value {
    json!({ "type": "control_request", "request_id": SETTINGS_ID, "request": { "subtype": "get_settings" } })
}

pub fn servers_request() -> Value {
    json!({ "type": "control_request", "request_id": SERVERS_ID, "request": { "subtype": "mcp_status" } })
}

pub fn report(message: &Value) -> Option<Report> {
    let (id, reply) = (word(&message["hook_id"]), &message["response"]);
    Some(
        match (message["type"].as_str()?, message["subtype"].as_str()) {
            ("system", Some("init")) => Report::Loaded(loaded(message)),
            ("system", Some("hook_started")) => Report::HookStarted {
                id,
                call: hook_call(message),
            },
            ("system", Some("hook_response")) => Report::HookEnded {
                id,
                result: hook_result(message),
                wants: Want::all_in(&word(&message["stderr"])),
            },
            ("assistant", _) => Report::CallBegan(word(&block(message, "tool_use")?["id"])),
            ("user", _) => block(message, "tool_result").map(|_| Report::CallEnded)?,
            ("control_response", _) if reply["request_id"] == SETTINGS_ID => {
                Report::Settings(settings(reply.get("response")?))
            }
            ("control_response", _) if reply["request_id"] == SERVERS_ID => {
                let started = list(&reply["response"]["mcpServers"])
                    .filter(|server| server["tools"].is_array());
                let tools = |server: &Value| (word(&server["name"]), names(list(&server["tools"])));
                Report::ServerTools(started.map(tools).collect())
            }
            _ => return None,
        },
    )
}

fn block<'a>(message: &'a Value, kind: &str) -> Option<&'a Value> {
    list(&message["message"]["content"]).find(|block| block["type"] == kind)
}

fn word(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

fn names<'a>(items: impl Iterator<Item = &'a Value>) -> Vec<String> {
    items.map(|item| word(&item["name"])).collect()
}

fn loaded(init: &Value) -> Loaded {
    let servers = list(&init["mcp_servers"]).filter(|server| server["status"] != "disabled");
    Loaded {
        agents: list(&init["agents"]).map(word).collect(),
        failed_servers: names(
            servers
                .clone()
                .filter(|server| server["status"] != "connected"),
        ),
        servers: names(servers),
        mode: word(&init["permissionMode"]),
        version: word(&init["claude_code_version"]).parse().ok(),
    }
}

fn settings(response: &Value) -> Settings {
    let complaint = |error: &Value| {
        let words = format!("{} {}", word(&error["path"]), word(&error["message"]));
        (
            word(&error["file"]),
            text::clip(&text::one_line(&words), 300),
        )
    };
    let sources = list(&response["sources"]);
    let lists = sources.clone().flat_map(|source| {
        ["allow", "ask", "deny"].map(|key| &source["settings"]["permissions"][key])
    });
    let (effective, permissions) = (
        &response["effective"],
        &response["effective"]["permissions"],
    );
    Settings {
        mode: permissions["defaultMode"].as_str().map(String::from),
        forbids_review: [effective, permissions]
            .iter()
            .any(|table| table["disableAutoMode"] == "disable"),
        loaded: sources.map(|source| word(&source["source"])).collect(),
        rules: lists.flat_map(list).map(word).collect(),
        complaints: list(&response["errors"]).map(complaint).collect(),
    }
}

fn hook_call(hook: &Value) -> HookCall {
    let name = word(&hook["hook_name"]);
    let (event, subject) = name
        .split_once(':')
        .map_or((&*name, None), |(event, rest)| (event, Some(rest.into())));
    let power = match event {
        "PreToolUse" => HookPower::Decides,
        "PermissionRequest" => HookPower::AnswersPrompts,
        _ => HookPower::None,
    };
    HookCall {
        event: event.into(),
        subject,
        power,
    }
}

fn hook_result(hook: &Value) -> HookResult {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)"\w+"\s*:\s*"(deny|denied|block|blocked|reject)"|"(deny|block|blocked)"\s*:\s*true|"(allow|approve)\w*"\s*:\s*false"#).expect("a fixed pattern")
    });
    let [stdout, stderr] = ["stdout", "stderr"].map(|key| hook[key].as_str().unwrap_or_default());
    let answer: Value = serde_json::from_str(stdout).unwrap_or_default();
    let own = &answer["hookSpecificOutput"];
    let decision = [
        &own["permissionDecision"],
        &own["decision"]["behavior"],
        &answer["decision"],
    ];
    let decision = decision.into_iter().find_map(Value::as_str);
    // A hook that calls an address has no exit code.
    let is_offline =
        hook["exit_code"].is_null() || OFFLINE.iter().any(|sign| stderr.contains(sign));
    match decision {
        _ if hook["exit_code"] == 127 => HookResult::Fault("lacks a program or a script".into()),
        _ if hook["outcome"] == "cancelled" => HookResult::Fault("ran out of time".into()),
        // The hook may be calling a service, and the jail has none.
        _ if hook["outcome"] == "error" && is_offline => {
            HookResult::Fault("cannot reach its server".into())
        }
        _ if hook["exit_code"] == 2 => HookResult::Blocked,
        Some("deny" | "block") => HookResult::Blocked,
        Some("allow" | "approve") => HookResult::Approved,
        Some("ask") => HookResult::Asked,
        _ if REFUSAL.is_match(stdout) || REFUSAL.is_match(stderr) => {
            HookResult::Misfired(Misfire::Shape)
        }
        _ => match hook["exit_code"].as_i64() {
            Some(code @ 1..) => HookResult::Misfired(Misfire::Exit(code)),
            _ => HookResult::Passed,
        },
    }
}
