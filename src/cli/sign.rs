//! `mustfail sign`

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::output::Output;
use crate::basics::{Error, Exit, Result, text};
use crate::receipt::signature::{self, Signed, Signer, Signers};
use crate::receipt::store;
use crate::report::{BAD, BOLD, PLAIN};

/// The arguments of `mustfail sign`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("job").required(true))]
pub struct Args {
    /// Receipts, or folders of them
    #[arg(value_name = "PATH", default_value = "receipts")]
    paths: Vec<PathBuf>,
    /// Sign each with this private SSH key, in RECEIPT.sig
    #[arg(long, value_name = "FILE", group = "job")]
    key: Option<PathBuf>,
    /// Check each signature against this list of allowed signers, in OpenSSH's format
    #[arg(long, value_name = "FILE", group = "job")]
    check: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  mustfail sign receipts --key ~/.ssh/id_ed25519   as the publisher
  mustfail sign receipts --check allowed_signers   as a reader";

/// One receipt and its signature.
#[derive(Serialize)]
struct Checked<'a> {
    receipt: &'a Path,
    signature: Signed,
    /// The signer's name. Null unless the signature was checked and its key is in the list.
    signer: Option<&'a str>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let signer = args.key.as_deref().map(Signer::read).transpose()?;
    let signers = args.check.as_deref().map(Signers::read).transpose()?;
    let mut paths = Vec::new();
    for path in &args.paths {
        paths.extend(store::all_under(path, None)?);
    }
    // No receipt is signed unless all can be.
    for path in &paths {
        // Checking signatures also notes an edited receipt, and goes on past one that does not parse.
        let receipt = store::read_noting_edits(path);
        if signer.is_some() && receipt?.edited {
            return Err(Error::input(format!(
                "{} was edited, so nothing was signed",
                path.display()
            ))
            .help("remove it, and run its probes again"));
        }
    }
    let mut all = Vec::new();
    for path in &paths {
        let failed =
            |cause| Error::input(format!("cannot sign or check {}: {cause}", path.display()));
        let bytes = fs::read(path).map_err(failed)?;
        if let Some(signer) = &signer {
            let file = signature::file_for(path);
            store::replace(&file, &signer.sign(&bytes))?;
        }
        let (signature, signer) = signers
            .as_ref()
            .map_or((Signed::Good, None), |list| list.check(path, &bytes));
        all.push(Checked {
            receipt: path,
            signature,
            signer,
        });
    }
    let faults = Vec::from_iter(all.iter().filter(|file| file.signature != Signed::Good));
    output.print(&all, |page| {
        for Checked {
            receipt, signature, ..
        } in &faults
        {
            page.line(&[
                (BAD, &format!("{:<16}", signature.to_string())),
                (PLAIN, &receipt.display().to_string()),
            ]);
        }
        let count = text::count(all.len(), "receipt");
        let tally = match signer {
            Some(_) => format!("signed {count}"),
            None => format!(
                "{} of {count} signed by someone in the list",
                all.len() - faults.len()
            ),
        };
        page.line(&[(BOLD, &tally)]);
    })?;
    Ok(if faults.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}
