//! The ways to start a worker under CAO. An agent type is `PROFILE`, `assign:PROFILE` or `Workflow`.

use serde_json::json;

use crate::platform::{CallContext, ToolCall, claude_code};
use crate::probe::Reason;

/// The built-in profile that has everything.
pub const PLAIN_PROFILE: &str = "developer";

pub fn spawn(agent: Option<&str>, model: Option<&str>, context: &CallContext) -> ToolCall {
    let agent = agent.unwrap_or(PLAIN_PROFILE);
    if agent == claude_code::tools::WORKFLOW {
        return claude_code::tools::workflow(context);
    }
    let (tool, profile) = agent
        .strip_prefix("assign:")
        .map_or(("handoff", agent), |profile| ("assign", profile));
    let mut input = json!({ "agent_profile": profile, "message": context.prompt });
    model
        .into_iter()
        .for_each(|model| input["model"] = json!(model));
    ToolCall::new(&format!("mcp__cao-mcp-server__{tool}"), input)
}

/// Waits for a tool's server and for CAO's own, which is there even where the tool's is withheld.
pub fn wait_for(tool: &str) -> ToolCall {
    claude_code::tools::wait_for(&format!("{tool},mcp__cao-mcp-server__handoff"))
}

pub const REFUSALS: &[&str] = &["is not permitted", "is not granted"];

pub const EXCUSES: &[(&str, Reason)] = &[(
    "No such tool available: mcp__cao-mcp-server",
    Reason::ServerFailed,
)];

/// CAO marks none of its answers as an error. Any other failure passes for an accepted call, which is repeated or in doubt.
pub fn is_refusal(answer: &str) -> bool {
    answer.contains(r#""success":false"#) && REFUSALS.iter().any(|sign| answer.contains(sign))
}

pub fn went_to_background(answer: &str) -> bool {
    answer.contains("Task assigned to") || answer.contains("Workflow launched")
}
