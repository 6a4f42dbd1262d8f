//! Files and folders as a jail sees them.

pub mod installed;
pub mod jail_paths;
mod layout;
pub mod tree;

pub use jail_paths::{JailPaths, ProjectPaths};
pub use layout::{Layout, PlannedFile, SharedLayout};
pub use tree::Tree;
