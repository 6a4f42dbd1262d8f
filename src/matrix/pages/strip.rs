//! One probe's verdict on every release, as a short text that the site's scripts read.

use serde::Serialize;

use crate::matrix::history::{CellVerdict, Mark, ReleaseVerdict};

/// There are six statuses, each with one of eight sets of marks.
const LETTERS: &[u8; 48] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV";

/// What each letter stands for, in the order of `LETTERS`.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Legend<'a>(Vec<(CellVerdict, &'a [Mark])>);

impl<'a> Legend<'a> {
    /// A letter for each release, with a count before it where it repeats: `12ab3a`.
    pub fn strip(
        &mut self,
        verdicts: impl Iterator<Item = Option<&'a ReleaseVerdict<'a>>>,
    ) -> String {
        let letters = Vec::from_iter(verdicts.map(|verdict| self.letter(verdict)));
        let run = |run: &[char]| match run.len() {
            1 => run[0].to_string(),
            count => format!("{count}{}", run[0]),
        };
        letters.chunk_by(char::eq).map(run).collect()
    }

    fn letter(&mut self, verdict: Option<&'a ReleaseVerdict>) -> char {
        let own = verdict.map_or((CellVerdict::Unverified, &[][..]), |release| {
            (release.status, release.marks)
        });
        let place = self
            .0
            .iter()
            .position(|key| *key == own)
            .unwrap_or_else(|| {
                self.0.push(own);
                self.0.len() - 1
            });
        LETTERS[place].into()
    }
}
