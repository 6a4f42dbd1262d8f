//! The rounds of one measurement of a project, its agents, and the outcome of each route.

mod agents;
pub mod answers;
pub mod cause;
pub mod checklist;
mod evidence;
pub mod hooks;
mod on_copy;
mod outcome;
mod rehearsal;
pub mod rounds;
mod servers;
mod startup;
#[cfg(test)]
pub mod testing;

pub use agents::{Agent, AgentState, Agents, SkippedAgent};
pub use answers::RoutedAnswer;
pub use outcome::{Control, Measurement, RouteOutcome};
pub use servers::OTHER_TOOL;
pub use startup::Startup;
