//! From an aim and an agent to the calls that could bring the aim about. Every command gets its routes here. Pure.

mod generator;
pub mod git;
pub mod lines;
pub mod questions;
mod route;
mod skills;
pub mod spellings;

pub use generator::{Way, distinct, named_by, to};
pub use route::{Caller, Route, SkillCall};
pub use skills::{may_cover, through};
