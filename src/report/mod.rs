//! What a person sees. Each report is a pure function to styled text.

pub mod answer;
pub mod audit;
pub mod bisect;
pub mod catalogue;
pub mod ci;
pub mod diff;
pub mod evidence;
pub mod expectations;
mod fact;
pub mod facts;
pub mod fix;
pub mod grants;
mod list;
mod page;
pub mod replay;
pub mod run;
mod screenful;
pub mod side_by_side;
pub mod verify;

pub use fact::Fact;
pub use list::in_short;
pub use page::{BAD, BOLD, FAINT, GOOD, PLAIN, Page, WARN};
pub use screenful::Length;
