//! The `--baseline` of `gate` and `audit`.

use std::path::Path;

use crate::basics::{Error, Result};
use crate::gate::baseline;
use crate::receipt::{Kind, Receipt, store};

/// Reads the baseline. `None` if there is none yet and `--accept` is to make it.
pub fn read(path: &Path, kind: Kind, accept: bool) -> Result<Option<Receipt>> {
    if accept {
        baseline::check_replaceable(path)?;
    }
    match (path.exists(), accept) {
        (true, _) => store::read_noting_edits(path)
            .and_then(|receipt| of_kind(receipt, path, kind))
            .map(Some),
        (false, true) => Ok(None),
        (false, false) => Err(
            Error::input(format!("there is no baseline at {}", path.display()))
                .help("to make one from the release that you use now, name it and add --accept"),
        ),
    }
}

pub fn of_kind(receipt: Receipt, path: &Path, kind: Kind) -> Result<Receipt> {
    let help = match receipt.kind {
        found if found == kind => return Ok(receipt),
        Kind::Run => "`mustfail gate` and `mustfail verify` take a run's receipt",
        Kind::Audit => "`mustfail audit DIR --baseline RECEIPT` repeats an audit and compares",
        Kind::Test => {
            "`mustfail test` needs no baseline, and `mustfail diff` compares two of its receipts"
        }
    };
    let [given, wanted] = [receipt.kind, kind].map(|kind| match kind {
        Kind::Run => "a run",
        Kind::Audit => "an audit",
        Kind::Test => "a test",
    });
    Err(Error::input(format!(
        "{} is the receipt of {given}, not of {wanted}",
        path.display()
    ))
    .help(help))
}
