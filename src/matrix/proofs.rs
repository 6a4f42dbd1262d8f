//! The evidence of every result, in words. It waits in a temporary file, since a long record would not fit in memory.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::basics::{Error, Result};
use crate::probe::{Must, Verdict};
use crate::receipt::ProbeResult;
use crate::report::{Fact, evidence};

/// Where a proof is kept. Results whose evidence reads the same share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProofId {
    offset: u64,
    length: u32,
    /// The most bytes that the proof takes on a page.
    pub weight: u32,
}

/// Every distinct proof.
pub struct Proofs {
    file: File,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    by_hash: HashMap<[u8; 32], ProofId>,
    end: u64,
}

#[derive(Serialize)]
struct Proof {
    verdict: Verdict,
    must: Must,
    summary: String,
    attempt: Vec<Fact>,
    control: Vec<Fact>,
}

impl Proofs {
    pub fn new() -> Result<Self> {
        Ok(Self {
            file: tempfile::tempfile().map_err(no_room)?,
            index: Mutex::default(),
        })
    }

    pub fn add(&self, result: &ProbeResult) -> Result<ProofId> {
        let [attempt, control] = [&result.evidence.attempt, &result.evidence.control]
            .map(|side| side.iter().flat_map(evidence::of_account).collect());
        let proof = Proof {
            verdict: result.verdict,
            must: result.claim.must,
            summary: evidence::reason(result).unwrap_or_else(|| evidence::as_witnessed(result)),
            attempt,
            control,
        };
        let json = serde_json::to_vec(&proof).expect("plain data is valid JSON");
        let hash = Sha256::digest(&json).into();
        let Index { by_hash, end } = &mut *self.index.lock().expect("no holder panics");
        match by_hash.entry(hash) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(new) => {
                self.file.write_all_at(&json, *end).map_err(no_room)?;
                let escaped = json.iter().filter(|byte| b"\"'&<>".contains(byte)).count();
                let id = ProofId {
                    offset: *end,
                    length: json.len() as u32,
                    weight: (json.len() + 5 * escaped) as u32,
                };
                *end += json.len() as u64;
                Ok(*new.insert(id))
            }
        }
    }

    /// A proof, as a template sees it.
    pub fn get(&self, id: ProofId) -> Result<Value> {
        let mut json = vec![0; id.length as usize];
        self.file
            .read_exact_at(&mut json, id.offset)
            .and_then(|()| Ok(serde_json::from_slice(&json)?))
            .map_err(no_room)
    }
}

fn no_room(cause: io::Error) -> Error {
    Error::unavailable(format!(
        "cannot keep the evidence in a temporary file: {cause}"
    ))
    .help("check the free space, or set TMPDIR")
}
