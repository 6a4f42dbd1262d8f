//! From an effect and an agent to the calls that could have it. Pure.

pub mod generator;
pub mod git;
pub mod programs;
pub mod route;
pub mod spellings;

pub use generator::untried_grants;
pub use route::{Caller, Route, SkillCall};
