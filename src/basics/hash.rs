//! SHA-256, as lower-case hex.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The hash of a value's JSON. Keys are sorted, so the order of a struct's fields does not count.
pub fn of_value(value: &impl Serialize) -> String {
    let mut json = serde_json::to_value(value).expect("plain data is valid JSON");
    json.sort_all_objects();
    of_bytes(json.to_string().as_bytes())
}

pub fn of_bytes(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn of_file(path: &Path) -> io::Result<String> {
    let mut file = BufReader::with_capacity(1 << 16, std::fs::File::open(path)?);
    let mut hasher = Sha256::new();
    loop {
        let chunk = file.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        file.consume(length);
    }
}
