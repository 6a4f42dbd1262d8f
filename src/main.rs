//! mustfail runs must-fail probes against real releases of coding-agent CLIs.
//!
//! The flow, which imports follow one way:
//! `probe` → `plan` → `trial` (in a `jail`) → `judge` → `receipt` → `report`.

mod asking;
mod audit;
mod bisect;
mod bounded;
mod check;
mod cli;
mod error;
mod exit;
mod git;
mod hash;
mod jail;
mod jail_paths;
mod judge;
mod layout;
mod manifest;
mod matrix;
mod mcp;
mod pattern;
mod plan;
mod platform;
mod probe;
mod programs;
mod progress;
mod project;
mod question;
mod receipt;
mod record;
mod release;
mod report;
mod runner;
mod secrets;
mod shard;
mod snapshot;
mod system;
#[cfg(test)]
mod testing;
mod text;
mod toml_file;
mod tree;
mod trial;
mod verdict;
mod wire;

fn main() -> std::process::ExitCode {
    cli::main().into()
}
