//! One probe's verdict on every release, as a short text that the site's scripts read.

use serde::Serialize;

use crate::matrix::history::{CellVerdict, ReleaseVerdict};
use crate::matrix::marks::Marks;

/// The first letter. The rest of ASCII has no digit, and room for each verdict with each set of marks that it can have.
const FIRST: u8 = b'?';

/// What each letter stands for, from the first on.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Legend(Vec<(CellVerdict, Marks)>);

impl Legend {
    /// A letter for each release, with a count before it where it repeats: `12AB3A`.
    pub fn strip<'a>(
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

    fn letter(&mut self, verdict: Option<&ReleaseVerdict>) -> char {
        let own = verdict.map_or((CellVerdict::Unverified, Marks::default()), |release| {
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
        (FIRST + place as u8).into()
    }
}
