//! What every measurement of a user's project shares: its snapshot, its routes, the rounds of plan and run,
//! and the judge of one route. Only `read` and `rounds::run` touch the machine.

mod agents;
mod asked_files;
mod earlier;
mod evidence;
mod git;
pub mod hooks;
mod inventory;
mod on_copy;
mod others;
mod outcome;
mod places;
mod read;
mod rehearsal;
pub mod rounds;
mod route;
mod servers;
pub mod shell;
mod startup;
#[cfg(test)]
pub mod testing;

pub use agents::{Agent, Agents, SkippedAgent, State};
pub use earlier::Earlier;
pub use others::OtherCli;
pub use outcome::{Control, Judge, RouteOutcome};
pub use read::{Project, ProjectOptions, Purpose};
pub use route::{Caller, Route, SkillCall};
pub use servers::OTHER_TOOL;
pub use startup::Startup;
