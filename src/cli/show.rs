//! `mustfail show`

use std::path::PathBuf;

use super::output::Output;
use crate::basics::{Error, Exit, Result};
use crate::receipt::audit::Right;
use crate::receipt::{Kind, store};
use crate::report;

/// The arguments of `mustfail show`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mustfail show baseline.json spawn/worker-default")]
pub struct Args {
    /// A receipt's file
    receipt: PathBuf,
    /// The id of the probe whose evidence to print; in an audit, AGENT/PRIMITIVE or rule/RULE
    probe: Option<String>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let receipt = store::read_noting_edits(&args.receipt)?;
    let shown = args.receipt.display();
    let Some(probe) = &args.probe else {
        let summary = match receipt.kind {
            Kind::Run => report::run::in_full,
            Kind::Audit => report::audit::in_full,
            Kind::Test => report::expectations::summary,
        };
        output.print([&receipt], |page| summary(page, &receipt, &args.receipt))?;
        return Ok(Exit::Done);
    };

    if let Some(right) = receipt.rights().iter().find(|right| right.id() == *probe) {
        output.print([right], |page| report::audit::right(page, &receipt, right))?;
        return Ok(Exit::Done);
    }
    let results: Vec<_> = receipt
        .results
        .iter()
        .filter(|result| result.probe == *probe)
        .collect();
    if results.is_empty() {
        let error = Error::input(format!("{shown} has no result for `{probe}`"));
        let ids = receipt
            .results
            .iter()
            .map(|result| result.probe.clone())
            .chain(receipt.rights().iter().map(Right::id));
        return Err(
            match receipt.left_out.iter().find(|left| left.probe == *probe) {
                Some(left) => error.help(format!("it was left out of that run: {}", left.detail)),
                None => error.suggest(
                    probe,
                    ids,
                    "without a probe, `show` lists the receipt's results",
                ),
            },
        );
    }
    output.print(&results, |page| {
        results
            .iter()
            .for_each(|result| report::evidence::in_full(page, &receipt, result))
    })?;
    Ok(Exit::Done)
}
