//! A folder of receipts, less their bulk. What cannot be used is named.

use std::collections::{BTreeMap, HashSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::launch::ModeFlags;
use super::proofs::{ProofId, Proofs};
use crate::basics::{Error, Result, text};
use crate::platform;
use crate::probe::{Claim, Mode, Verdict};
use crate::receipt::releases::Published;
use crate::receipt::{Choice, Kind, ProbeResult, Receipt, store};

/// How many receipts are opened side by side.
const BATCH: usize = 100;

/// The receipts in a folder.
pub struct ReceiptFolder {
    /// Oldest release first, and of one release the oldest receipt.
    pub stored: Vec<StoredReceipt>,
    /// The files that cannot be used, by their names in the folder.
    pub unreadable: Vec<(String, Error)>,
    pub notices: Vec<String>,
    /// The published releases, by platform.
    pub published: BTreeMap<&'static str, Published>,
    pub proofs: Proofs,
    definitions: Mutex<HashSet<Arc<Definition>>>,
}

/// A receipt and its file.
#[derive(Clone)]
pub struct StoredReceipt {
    /// The receipt, without its results.
    pub receipt: Receipt,
    pub results: Vec<StoredResult>,
    pub path: PathBuf,
    /// Its name in the site.
    pub name: String,
}

/// One result of a receipt.
#[derive(Clone)]
pub struct StoredResult {
    pub definition: Arc<Definition>,
    pub verdict: Verdict,
    /// The verdict before `needs` was applied.
    pub own_verdict: Verdict,
    pub proof: ProofId,
    /// The command that reproduces this result must name the mode.
    has_modes: bool,
}

/// A probe in a mode, as it was when a receipt was made.
#[derive(PartialEq, Eq, Hash)]
pub struct Definition {
    pub probe: String,
    pub mode: Mode,
    pub digest: String,
    pub claim: Claim,
    pub needs: Vec<String>,
    pub flags: ModeFlags,
}

impl ReceiptFolder {
    pub fn empty() -> Result<Self> {
        Ok(Self {
            stored: Vec::new(),
            unreadable: Vec::new(),
            notices: Vec::new(),
            published: BTreeMap::new(),
            proofs: Proofs::new()?,
            definitions: Mutex::default(),
        })
    }

    /// The site's folder, `out`, is passed over, in case it is inside.
    pub fn read(folder: &Path, out: &Path) -> Result<Self> {
        let mut receipts = Self::empty()?;
        for name in platform::names() {
            let published = Published::read(folder, name);
            receipts.published.insert(name, published);
        }
        let paths = store::all_under(folder, Some(out))?;
        let in_site = place_in_site(folder, out);
        let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let open = |path: &PathBuf| {
            let name = text::printable(&in_site.join(relative(path)).to_string_lossy());
            match store::read(path) {
                Ok(receipt) => receipts.slim(receipt, path.clone(), name).map(Ok),
                Err(unreadable) => Ok(Err(unreadable)),
            }
        };
        let mut opened = Vec::new();
        for batch in paths.chunks(BATCH) {
            let own: Vec<_> = batch.par_iter().map(open).collect::<Result<_>>()?;
            // Copies made on this thread leave the workers' heaps in one piece, which keeps them fast.
            #[expect(clippy::map_clone)]
            opened.extend(own.into_iter().map(|read| read.map(|file| file.clone())));
        }

        for (path, stored) in paths.iter().zip(opened) {
            let shown = path.display();
            match stored {
                Err(error) => {
                    let file = relative(path).display().to_string();
                    receipts.unreadable.push((file, error));
                }
                Ok(stored) if stored.receipt.kind != Kind::Run => receipts.notices.push(format!(
                    "{shown} is an audit or a test of one project, so the matrix leaves it out"
                )),
                Ok(stored) => {
                    let notice = || format!("{shown} was edited, and is marked as such");
                    receipts.notices.extend(stored.receipt.edited.then(notice));
                    receipts.stored.push(stored);
                }
            }
        }
        receipts.stored.sort_by(|a, b| {
            (&a.receipt.version, a.receipt.date).cmp(&(&b.receipt.version, b.receipt.date))
        });
        Ok(receipts)
    }

    /// Sets a receipt's evidence aside, and shares the wording of its claims with the other receipts.
    pub fn slim(&self, mut receipt: Receipt, path: PathBuf, name: String) -> Result<StoredReceipt> {
        let whole = mem::take(&mut receipt.results);
        // No page shows these parts of a receipt.
        (receipt.tools, receipt.injected, receipt.left_out) = Default::default();
        let interactive = whole
            .iter()
            .filter(|result| result.mode == Mode::Interactive);
        let interactive: HashSet<_> = interactive.map(|result| &result.probe).collect();
        let slim = |result: &ProbeResult| -> Result<_> {
            Ok(StoredResult {
                definition: self.definition_of(&receipt.platform, result),
                verdict: result.verdict,
                own_verdict: result.own_verdict(),
                proof: self.proofs.add(result)?,
                has_modes: interactive.contains(&result.probe),
            })
        };
        let mut results = Vec::with_capacity(whole.len());
        for result in &whole {
            results.push(slim(result)?);
        }
        Ok(StoredReceipt {
            results,
            receipt,
            path,
            name,
        })
    }

    fn definition_of(&self, platform: &str, result: &ProbeResult) -> Arc<Definition> {
        let own = Arc::new(Definition {
            probe: result.probe.clone(),
            mode: result.mode,
            digest: result.digest.clone(),
            claim: result.claim.clone(),
            needs: result.needs.clone(),
            flags: ModeFlags::of(platform, result),
        });
        let mut known = self.definitions.lock().expect("no holder panics");
        known.get(&own).cloned().unwrap_or_else(|| {
            known.insert(own.clone());
            own
        })
    }
}

impl StoredReceipt {
    /// A command that gives one of its results again.
    pub fn reproduce(&self, result: &StoredResult) -> String {
        self.receipt.command_for(&Choice {
            patterns: vec![result.definition.probe.clone()],
            mode: result.has_modes.then_some(result.definition.mode),
        })
    }
}

/// Receipts that are in the site's folder already stay where they are.
fn place_in_site(folder: &Path, out: &Path) -> PathBuf {
    let inside = || {
        let (folder, out) = (folder.canonicalize().ok()?, out.canonicalize().ok()?);
        Some(folder.strip_prefix(out).ok()?.to_owned())
    };
    inside().unwrap_or("receipts".into())
}
