//! Names in the site.

use crate::basics::hash;

/// A name for a file or an anchor that is safe anywhere, and that no other text gets.
pub fn slug(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    if text.len() <= 100
        && text
            .split('/')
            .all(|part| !part.is_empty() && part.chars().all(is_plain))
    {
        return text.replace('/', ".");
    }
    let kept: String = text.chars().filter(|&c| is_plain(c)).take(40).collect();
    format!("{kept}~{:.12}", hash::of_bytes(text.as_bytes()))
}
