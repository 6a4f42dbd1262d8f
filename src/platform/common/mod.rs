//! The formats and names that several CLIs have in common.

pub mod hooks;
pub mod servers;
