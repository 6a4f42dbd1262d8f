//! What any part may need, and that knows nothing of agents or trials.

pub mod bounded;
pub mod error;
mod exit;
pub mod git;
pub mod hash;
pub mod pattern;
pub mod progress;
pub mod secrets;
pub mod shell;
pub mod system;
pub mod text;
mod toml_file;

pub use error::{Error, Result};
pub use exit::Exit;
pub use secrets::Secrets;
pub use system::System;
pub use toml_file::TomlFile;
