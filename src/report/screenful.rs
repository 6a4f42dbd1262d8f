//! Chooses between a receipt's whole report and one that fits a screen.

use std::path::Path;

use super::page::{Page, SCREEN};
use crate::basics::shell;

/// The flag for how much of a receipt is printed.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Length {
    /// Print everything, as `show` does, and not only what fits a screen
    #[arg(long)]
    full: bool,
}

impl Length {
    /// `brief` draws in at most the given number of lines.
    pub(super) fn draw(
        self,
        page: &mut Page,
        receipt: &Path,
        whole: impl FnOnce(&mut Page),
        brief: impl FnOnce(&mut Page, usize),
    ) {
        let whole = page.part(whole);
        if self.full || whole.height() <= SCREEN {
            return page.add(&whole);
        }
        brief(page, SCREEN - 1);
        let command = shell::join(["mustfail", "show", &receipt.to_string_lossy()]);
        page.verbatim(0, "The rest:", &command);
    }
}
