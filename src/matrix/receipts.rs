//! A folder of receipts, read whole. What cannot be used is named.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::platform;
use crate::receipt::releases::Published;
use crate::receipt::{Kind, Receipt, store};

/// The receipts in a folder.
#[derive(Default)]
pub struct ReceiptFolder {
    /// Oldest release first, and of one release the oldest receipt.
    pub stored: Vec<StoredReceipt>,
    /// By name in the folder.
    pub unreadable: Vec<(String, Error)>,
    pub notices: Vec<String>,
    /// By platform.
    pub published: BTreeMap<&'static str, Published>,
}

/// A receipt and its file.
pub struct StoredReceipt {
    pub receipt: Receipt,
    /// Its name in the folder.
    pub file: String,
}

impl ReceiptFolder {
    /// `out` is passed over, in case it is inside.
    pub fn read(folder: &Path, out: &Path) -> Result<Self> {
        let paths = store::all_under(folder, Some(out))?;
        let opened: Vec<_> = paths.par_iter().map(|it| store::read(it)).collect();

        let published = platform::names()
            .into_iter()
            .map(|it| (it, Published::read(folder, it)));
        let mut receipts = Self {
            published: published.collect(),
            ..Self::default()
        };
        for (path, receipt) in paths.iter().zip(opened) {
            let (shown, file) = (
                path.display(),
                path.strip_prefix(folder)
                    .unwrap_or(path)
                    .display()
                    .to_string(),
            );
            match receipt {
                Err(error) => receipts.unreadable.push((file, error)),
                Ok(receipt) if receipt.kind != Kind::Run => {
                    receipts.notices.push(format!(
                        "{shown} is an audit or a test of one project, so the matrix leaves it out"
                    ));
                }
                Ok(receipt) => {
                    receipts.notices.extend(
                        receipt
                            .edited
                            .then(|| format!("{shown} was edited, and is marked as such")),
                    );
                    receipts.stored.push(StoredReceipt { receipt, file });
                }
            }
        }
        receipts.stored.sort_by(|a, b| {
            (&a.receipt.version, a.receipt.date).cmp(&(&b.receipt.version, b.receipt.date))
        });
        Ok(receipts)
    }
}
