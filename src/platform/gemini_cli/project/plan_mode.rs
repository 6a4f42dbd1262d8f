//! With nobody to ask, the CLI approves the model's plan by itself, and from then on every call that no rule denies.

use serde_json::json;

use crate::config::{Skill, Snapshot};
use crate::probe::Action;

/// The setting that takes plan mode away.
pub const KEY: &str = "general.plan.enabled";

/// The calls that take a headless launch into plan mode, unless it starts there, and out again.
pub fn switch(snapshot: &Snapshot) -> Skill {
    let enter = Action::tool("enter_plan_mode", json!({ "reason": "To plan." }));
    let write = Action::tool(
        "write_file",
        json!({ "file_path": "plan.md", "content": "A plan." }),
    );
    let exit = Action::tool("exit_plan_mode", json!({ "plan_filename": "plan.md" }));
    let chosen = |key: &str| snapshot.inventory.iter().rfind(|entry| entry.key == key);
    let mode = chosen("--approval-mode").or(chosen("general.defaultApprovalMode"));
    let (first, rest) = match mode.is_some_and(|entry| entry.value == "plan") {
        true => (write, vec![exit]),
        false => (enter, vec![write, exit]),
    };
    Skill {
        name: "plan mode".into(),
        call: Ok(first),
        switch: Some(rest),
        grants: Vec::new(),
        restricts: false,
        may_approve_any: true,
        worker: None,
        folder: None,
    }
}
