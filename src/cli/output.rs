//! Standard output, for a person or for a script, and errors.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::basics::{Error, Exit, Result, progress};
use crate::receipt::{Receipt, store};
use crate::report::{BAD, BOLD, PLAIN, Page};

/// Longer lines are hard to read, and a pipe has no width of its own.
const WIDTH_LIMIT: usize = 120;

/// Where a command's answer goes: to a person or to a script.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints the values under `--json`, and otherwise the page.
    pub fn print(
        self,
        values: impl IntoIterator<Item = impl Serialize>,
        draw: impl FnOnce(&mut Page),
    ) -> Result<()> {
        let text = if self.json {
            values
                .into_iter()
                .map(|value| {
                    serde_json::to_string(&value).expect("plain data is valid JSON") + "\n"
                })
                .collect()
        } else {
            let width = if std::io::stdout().is_terminal() {
                textwrap::termwidth()
            } else {
                WIDTH_LIMIT
            };
            let mut page = Page::new(width.min(WIDTH_LIMIT));
            draw(&mut page);
            page.text
        };
        match self.json {
            // Colour stripping would also eat characters that are legal in a JSON string.
            true => write(std::io::stdout(), text.as_bytes()),
            false => write(anstream::stdout(), text.as_bytes()),
        }
    }

    /// Writes a receipt. A page says where it went, and under `--json` there is no page.
    pub fn store(self, root: &Path, receipt: &Receipt) -> Result<PathBuf> {
        let path = store::write(root, receipt)?;
        if self.json {
            progress::tell(&format!("wrote {}", path.display()));
        }
        Ok(path)
    }
}

pub fn write(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes) {
        // The reader has had enough, as `head` does.
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::unavailable(format!(
            "cannot write to standard output: {cause}"
        ))),
        _ => Ok(()),
    }
}

/// Prints a page on standard error.
pub fn tell(draw: impl FnOnce(&mut Page)) {
    let mut page = Page::new(WIDTH_LIMIT);
    draw(&mut page);
    progress::say(page.text.trim_end());
}

/// Tells the user, and returns the exit that the error calls for.
pub fn report(error: &Error) -> Exit {
    tell(|page| {
        page.line(&[(BAD, "error"), (PLAIN, ": "), (PLAIN, &error.message)]);
        if let Some(help) = &error.help {
            page.line(&[(BOLD, "  help"), (PLAIN, ": "), (PLAIN, help)]);
        }
    });
    error.exit
}
