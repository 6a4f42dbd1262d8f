//! Reads a user's project: its configuration, its manifest and its files. What is made of it is plain data.

mod asked_files;
mod from_baseline;
mod inventory;
mod others;
mod places;
mod read;

pub use from_baseline::FromBaseline;
pub use others::OtherCli;
pub use read::{Project, ProjectOptions, Purpose};
