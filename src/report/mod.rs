//! What a person sees. Each report is a pure function to styled text.

pub mod catalogue;
pub mod evidence;
mod page;
pub mod run;

pub use page::{BAD, BOLD, FAINT, GOOD, PLAIN, Page, WARN};
