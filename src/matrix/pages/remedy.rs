//! A remedy, cut down to the parts that hold on one release. Each part ends with the probes that show it, in brackets.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::parts::{ColumnView, Point};
use crate::matrix::history::{CellVerdict, Mark, ReleaseVerdict};
use crate::probe::Mode;
use crate::receipt::Choice;

/// What a visitor is told to do about a broken claim.
#[derive(Serialize)]
pub struct Remedy<'a> {
    /// The words that rest on no probe.
    note: String,
    /// The parts that hold on this release.
    ways: Vec<Way<'a>>,
    /// Some part is known not to hold on this release.
    has_failed: bool,
    /// A command that measures the parts of which nothing is known.
    to_measure: Option<String>,
}

#[derive(Serialize)]
struct Way<'a> {
    text: String,
    proofs: Vec<Proof<'a>>,
}

#[derive(Serialize)]
struct Proof<'a> {
    probe: &'a str,
    point: Point<'a>,
}

/// One thing to do, and the probes that show it to work.
#[derive(Debug, PartialEq)]
struct Part<'a> {
    text: String,
    probes: Vec<&'a str>,
}

impl<'a> Remedy<'a> {
    pub fn of(column: &ColumnView<'a>, broken: &'a ReleaseVerdict) -> Option<Self> {
        let definition = &broken.best.result.definition;
        let text = definition.claim.remedy.as_deref();
        let cell_of = |probe: &str| {
            let mut modes = [definition.mode, Mode::Headless, Mode::Interactive].into_iter();
            modes.find_map(|mode| column.cells.get(&(probe, mode)).copied())
        };
        let is_probe = |word: &str| word.contains('/') || cell_of(word).is_some();
        let (note, parts) = parse(
            text.filter(|_| broken.status == CellVerdict::Broken)?,
            is_probe,
        );
        let proof = |probe: &'a str| {
            let cell = cell_of(probe)?;
            let release = cell.on(broken.version)?;
            let is_sound = release.marks.iter().all(|mark| *mark == Mark::Stale);
            is_sound.then(|| Proof {
                probe,
                point: Point::of(cell, release),
            })
        };

        let (mut ways, mut has_failed, mut patterns) = (Vec::new(), false, Vec::new());
        for Part { text, probes } in parts {
            let proofs = Vec::from_iter(probes.iter().filter_map(|id| proof(id)));
            let count = |wanted: &[CellVerdict]| {
                let verdicts = proofs.iter().map(|proof| proof.point.verdict);
                verdicts.filter(|verdict| wanted.contains(verdict)).count()
            };
            if count(&[CellVerdict::Held]) == probes.len() {
                ways.push(Way { text, proofs });
            } else if count(&[CellVerdict::Broken, CellVerdict::Unsupported]) > 0 {
                has_failed = true;
            } else if proofs.len() < probes.len() {
                patterns.extend(probes.into_iter().map(String::from));
            }
        }
        let is_wanted = ways.is_empty() && !patterns.is_empty();
        let choice = Choice {
            patterns,
            mode: None,
        };
        Some(Self {
            note,
            ways,
            has_failed,
            to_measure: is_wanted.then(|| broken.best.stored.receipt.command_for(&choice)),
        })
    }
}

/// The sentences that name no probe, and the parts that do.
fn parse(text: &str, is_probe: impl Fn(&str) -> bool) -> (String, Vec<Part<'_>>) {
    static BRACKETS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" \(([\w./-]+(?:, [\w./-]+)*)\)").expect("a valid pattern"));
    let (mut notes, mut parts, mut done) = (Vec::new(), Vec::new(), 0);
    for found in BRACKETS.captures_iter(text) {
        let (whole, [list]) = found.extract();
        let probes = Vec::from_iter(list.split(", "));
        if probes.iter().all(|id| is_probe(id)) {
            let start = found.get_match().start();
            let words = unjoined(&text[done..start]);
            let sentence = words.rfind(". ").map_or(0, |at| at + 2);
            notes.push(words[..sentence].trim());
            let text = capitalised(&words[sentence..]);
            parts.push(Part { text, probes });
            done = start + whole.len();
        }
    }
    notes.push(if done == 0 {
        text
    } else {
        unjoined(&text[done..])
    });
    notes.retain(|note| !note.is_empty());
    (notes.join(" "), parts)
}

/// A part's words, without the punctuation and the "or" or "and" that joined it to the part before.
fn unjoined(words: &str) -> &str {
    let words = words.trim_start_matches([',', ';', '.', ' ']);
    let mut rests = ["or ", "and "]
        .iter()
        .filter_map(|word| words.strip_prefix(word));
    rests.next().unwrap_or(words)
}

fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_stands_alone() {
        let text = "It is ignored. Deny Edit(src/a) (a/b), or set it (really) to 1 (c/d, e/f).";
        let (note, parts) = parse(text, |id| id.contains('/'));
        assert_eq!(note, "It is ignored.");
        assert_eq!(
            Vec::from_iter(
                parts
                    .iter()
                    .map(|part| (&*part.text, part.probes.join(" ")))
            ),
            [
                ("Deny Edit(src/a)", "a/b".into()),
                ("Set it (really) to 1", "c/d e/f".into())
            ]
        );
        assert_eq!(parse(text, |_| false), (text.into(), Vec::new()));
    }
}
