//! `mustfail schema`

use schemars::generate::SchemaSettings;

use super::output::Output;
use crate::basics::{Exit, Result};
use crate::manifest::Manifest;
use crate::receipt::Receipt;
use crate::report::PLAIN;
use crate::{platform, probe};

/// The arguments of `mustfail schema`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mustfail schema probe > probe.schema.json")]
pub struct Args {
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Probe,
    Receipt,
    Manifest,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let schema = match args.format {
        Format::Probe => probe::schema(&platform::names()),
        Format::Receipt => SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<Receipt>(),
        Format::Manifest => SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<Manifest>(),
    };
    let pretty = serde_json::to_string_pretty(&schema).expect("a schema is JSON");
    output.print([&schema], |page| {
        pretty.lines().for_each(|line| page.line(&[(PLAIN, line)]))
    })?;
    Ok(Exit::Done)
}
