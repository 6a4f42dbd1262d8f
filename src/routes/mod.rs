//! From an aim and an agent to the calls that could bring the aim about. Every command gets its routes here. Pure.

mod choices;
mod code;
mod covering;
mod generator;
mod grants;
pub mod lines;
mod offers;
pub mod questions;
mod route;
mod skills;
mod spellings;

pub use choices::choices;
pub use covering::{ask_rule, glob_of, may_name, seems_to_cover};
pub use generator::{Way, distinct, named_by, other_shells, to};
pub use grants::{AnyProgram, Grants, OR, Unruled, is_grant, of_mode, remedy};
pub use offers::{Knowledge, Offer, Offered, Sought};
pub use route::{Caller, Leader, Like, Route, SkillCall};
pub use skills::through;
