//! mustfail runs must-fail probes against real releases of coding-agent CLIs.
//!
//! The flow starts from probes, or from a project's `config` and `routes`, and goes on:
//! `script` → `runner` → `judge` → `receipt` → `gate`, `report`, `matrix`.

mod basics;
mod cli;
mod commands;
mod config;
mod files;
mod gate;
mod jail;
mod judge;
mod manifest;
mod matrix;
mod measure;
mod mend;
mod platform;
mod probe;
mod programs;
mod project;
mod receipt;
mod record;
mod release;
mod report;
mod routes;
mod runner;
mod script;
#[cfg(test)]
mod testing;
mod trial;
mod wire;

fn main() -> std::process::ExitCode {
    cli::main().into()
}
