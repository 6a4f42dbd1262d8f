//! The text of a remedy. Each part ends with the probes that show it, in brackets.

use std::sync::LazyLock;

use regex::Regex;

/// One thing to do, and the probes that show it to work.
#[derive(Debug, PartialEq)]
pub struct Part<'a> {
    pub text: String,
    pub probes: Vec<&'a str>,
}

/// The sentences that name no probe, and the parts that do.
pub fn parse(text: &str, is_probe: impl Fn(&str) -> bool) -> (String, Vec<Part<'_>>) {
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
