//! The rounds of one measurement of a project, its agents, and the outcome of each route. Only `run` is not pure.
//!
//! A planner asks `routes` for routes, waits for them through `schedule`, and reads them with `outcome`.
//! `answers` does all three for questions.

mod agent;
mod agents;
pub mod answer;
pub mod answers;
pub mod calls;
mod cases;
pub mod cause;
pub mod checklist;
mod doubt;
mod evidence;
pub mod expectations;
pub mod hooks;
mod human;
mod likeness;
mod measurement;
mod memo;
mod modes;
mod on_copy;
pub mod outcome;
mod rehearsal;
pub mod reservations;
mod rounds;
mod run;
pub mod schedule;
pub mod search;
mod servers;
mod slips;
mod startup;
#[cfg(test)]
pub mod testing;
mod walls;
mod why;
mod width;

pub use agent::Agent;
pub use agents::{Agents, SkippedAgent};
pub use answer::RoutedAnswer;
pub use answers::{Asked, Spellings};
pub use measurement::Measurement;
pub use outcome::{AgentState, Control, RouteOutcome};
pub use rounds::{Planned, side_by_side};
pub use run::{run, run_each};
pub use servers::OTHER_TOOL;
pub use startup::Startup;
pub use width::widest;
