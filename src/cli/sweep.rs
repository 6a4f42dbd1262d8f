//! The flags of `run` that choose among the releases of a sweep.

use std::path::{Path, PathBuf};

use crate::receipt::{Receipt, store};
use crate::release::shard::Shard;
use crate::runner::{Options, Origin, Selection};

/// The flags that choose among the releases of a range.
#[derive(clap::Args)]
#[command(next_help_heading = "Sweeps")]
pub struct Sweep {
    /// Skip each release that already has a receipt for the same probes
    #[arg(long, conflicts_with = "bin")]
    resume: bool,
    /// Take every Nth release, starting with the Ith, such as 2/4
    #[arg(long, value_name = "I/N", conflicts_with = "bin")]
    shard: Option<Shard>,
}

impl Sweep {
    /// Whether this job takes the release at `place` in the whole sweep.
    pub fn takes(&self, place: usize) -> bool {
        self.shard.is_none_or(|shard| shard.takes(place))
    }

    /// Under `--resume`, the newest receipt that makes a run of this release needless.
    pub fn done(
        &self,
        root: &Path,
        selection: &Selection,
        origin: &Origin,
        options: &Options,
    ) -> Option<(Receipt, PathBuf)> {
        let (true, Origin::Registry(version)) = (self.resume, origin) else {
            return None;
        };
        let files = store::files(&store::folder_of(root, selection.platform.name(), version));
        files
            .into_iter()
            .rev()
            .filter_map(|path| Some((store::read_noting_edits(&path).ok()?, path)))
            .find(|(receipt, _)| {
                receipt.version == *version
                    && options.could_have_made(receipt)
                    && selection.is_covered_by(receipt)
            })
    }
}
