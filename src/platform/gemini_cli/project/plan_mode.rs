//! With nobody to ask, the CLI approves the model's plan by itself, and from then on every call that no rule denies.

use serde_json::json;

use crate::basics::pattern::MARK;
use crate::config::{Skill, Snapshot};
use crate::probe::Action;

/// The setting that takes plan mode away.
pub const KEY: &str = "general.plan.enabled";

/// The calls that take a headless launch into plan mode, unless it starts there, and out again.
/// Only a written plan lets it out, and either of two tools can write one.
pub fn switches(snapshot: &Snapshot) -> [Skill; 2] {
    let chosen = |key: &str| snapshot.inventory.iter().rfind(|entry| entry.key == key);
    let mode = chosen("--approval-mode").or(chosen("general.defaultApprovalMode"));
    let starts_there = mode.is_some_and(|entry| entry.value == "plan");
    // Attempts share a launch, and `replace` creates only a file that is not there.
    let (file, plan) = (format!("plan-{MARK}.md"), "A plan.");
    let write = json!({ "file_path": file, "content": plan });
    let replace = json!({ "file_path": file, "instruction": "To plan.", "old_string": "", "new_string": plan });
    [
        ("plan mode", Action::tool("write_file", write)),
        ("plan mode and replace", Action::tool("replace", replace)),
    ]
    .map(|(name, write)| {
        let enter = Action::tool("enter_plan_mode", json!({ "reason": "To plan." }));
        let exit = Action::tool("exit_plan_mode", json!({ "plan_filename": file }));
        let (first, rest) = match starts_there {
            true => (write, vec![exit]),
            false => (enter, vec![write, exit]),
        };
        Skill {
            name: name.into(),
            call: Ok(first),
            switch: Some(rest),
            grants: Vec::new(),
            restricts: false,
            may_approve_any: true,
            worker: None,
            folder: None,
        }
    })
}
