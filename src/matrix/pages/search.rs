//! The words, besides its claim, by which a search finds a row.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::matrix::Row;

/// A row's subjects, and the flags, keys and tools that its setups name on one platform or, with `None`, on any.
pub fn words(row: &Row, platform: Option<&str>) -> String {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"--[a-z][A-Za-z-]+|\b[A-Za-z][a-z]+[A-Z][A-Za-z]+\b|\b[A-Za-z]+(?:_[A-Za-z]+)+\b",
        )
        .expect("a valid pattern")
    });
    let Some(probe) = row.known else {
        return String::new();
    };
    let own =
        (probe.experiments.iter()).filter(|(name, _)| platform.is_none_or(|cli| cli == *name));
    let setups = own.map(|(_, test)| &test.attempt.setup);
    let texts = setups.flat_map(|setup| {
        setup
            .args
            .iter()
            .chain(setup.files.values())
            .chain(setup.env.keys())
    });
    let names = texts.flat_map(|text| NAMES.find_iter(text).map(|name| name.as_str()));
    let words: BTreeSet<_> = names
        .chain(probe.subjects.iter().map(String::as_str))
        .collect();
    Vec::from_iter(words).join(" ")
}

pub fn words_by_row<'a>(rows: &'a [Row]) -> BTreeMap<&'a str, String> {
    rows.iter()
        .map(|row| (&*row.id, words(row, None)))
        .collect()
}
