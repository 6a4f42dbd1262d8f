//! The formats and names that several CLIs have in common.

pub mod acp;
pub mod hooks;
pub mod rpc;
pub mod rules;
pub mod servers;
