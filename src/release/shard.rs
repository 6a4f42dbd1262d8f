//! One job's share of work that several jobs do.

use std::str::FromStr;

/// The Ith of N jobs.
#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    of: usize,
}

impl Shard {
    /// The jobs take turns, so that old and new releases are spread among them.
    pub fn takes(self, place: usize) -> bool {
        place % self.of == self.index - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, of)| Some((index.parse().ok()?, of.parse().ok()?)));
        match numbers {
            Some((index, of)) if (1..=of).contains(&index) => Ok(Self { index, of }),
            _ => Err("write I/N, with I from 1 to N, such as 2/4"),
        }
    }
}
