//! Lines for a terminal. All text goes through here, so none of it can carry an escape code of its own.

use std::fmt::Write;

use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSeparator, WordSplitter};

use super::Fact;
use crate::basics::text;
use crate::probe::Verdict;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default();

/// The lines of a screen, less a few for progress and the prompt.
pub const SCREEN: usize = 54;

pub fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Held => GOOD,
        Verdict::Broken => BAD,
        Verdict::Unsupported => FAINT,
        Verdict::Inconclusive => WARN,
    }
}

/// Text for a terminal of a given width.
pub struct Page {
    pub text: String,
    width: usize,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self {
            text: String::new(),
            width,
        }
    }

    /// A line that is never wrapped, so that a path or a command in it can be copied.
    pub fn line(&mut self, pieces: &[(Style, &str)]) {
        self.pieces(pieces);
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// A line of a file, with its tabs, its spaces and its carriage return, so that a patch still applies.
    pub fn of_file(&mut self, style: Style, line: &str) {
        let (line, ending) = line
            .strip_suffix('\r')
            .map_or((line, "\n"), |line| (line, "\r\n"));
        let shown = Vec::from_iter(line.split('\t').map(text::printable)).join("\t");
        let _ = write!(self.text, "{style}{shown}{style:#}{ending}");
    }

    /// `body` after `lead`, wrapped to hang under itself.
    pub fn hang(&mut self, lead: &[(Style, &str)], body: &str) {
        let indent = width_of(lead);
        let options = Options::new(self.width.saturating_sub(indent).max(30))
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .break_words(false);
        self.pieces(lead);
        for (number, line) in textwrap::wrap(&text::printable(body), options)
            .iter()
            .enumerate()
        {
            self.line(&[
                (PLAIN, &" ".repeat(if number == 0 { 0 } else { indent })),
                (PLAIN, line),
            ]);
        }
    }

    /// `body` after `lead`, cut short to fit one line.
    pub fn clipped(&mut self, lead: &[(Style, &str)], body: &str) {
        let room = self.width.saturating_sub(width_of(lead)).max(20);
        self.pieces(lead);
        self.line(&[(PLAIN, &text::clip(&text::printable(body), room))]);
    }

    /// A labelled paragraph under a heading.
    pub fn field(&mut self, indent: usize, label: &str, body: &str) {
        self.hang(&[(FAINT, &format!("{:indent$}{label:<9} ", ""))], body);
    }

    /// A labelled paragraph that is not wrapped.
    pub fn verbatim(&mut self, indent: usize, label: &str, body: &str) {
        self.line(&[
            (FAINT, &format!("{:indent$}{label:<9} ", "")),
            (PLAIN, body),
        ]);
    }

    pub fn facts(&mut self, indent: usize, facts: &[Fact]) {
        for Fact {
            label,
            text,
            verbatim,
            path,
        } in facts
        {
            if !verbatim {
                self.field(indent, label, text);
                continue;
            }
            let under_path = path
                .as_ref()
                .map(|path| format!("{path}\n{}", textwrap::indent(text, "  ")));
            for (number, line) in under_path.as_ref().unwrap_or(text).lines().enumerate() {
                self.verbatim(indent, if number == 0 { label } else { "" }, line);
            }
        }
    }

    pub fn heading(&mut self, title: &str, gloss: &str) {
        self.blank();
        self.line(&[(BOLD, title), (PLAIN, " "), (FAINT, gloss)]);
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// Something drawn apart, so that it can be measured first.
    pub fn part(&self, draw: impl FnOnce(&mut Self)) -> Self {
        let mut part = Self::new(self.width);
        draw(&mut part);
        part
    }

    pub fn height(&self) -> usize {
        self.text.lines().count()
    }

    pub fn add(&mut self, part: &Self) {
        self.text += &part.text;
    }

    /// Adds a part in at most `limit` lines. The last entries lose their details first, and then go themselves.
    pub fn add_within(&mut self, limit: usize, part: &Self) {
        let is_detail = |line: &str| strip_str(line).to_string().starts_with("    ");
        let lines = Vec::from_iter(part.text.lines());
        let mut entries = Vec::from_iter(lines.chunk_by(|_, next| is_detail(next)));
        let mut height = lines.len();
        for entry in entries.iter_mut().rev() {
            if height > limit {
                height -= entry.len() - 1;
                *entry = &entry[..1];
            }
        }
        let lines = entries.concat();
        let shown = if height > limit {
            limit.saturating_sub(1)
        } else {
            height
        };
        self.text
            .extend(lines[..shown].iter().flat_map(|line| [line, "\n"]));
        if shown < height {
            self.line(&[(FAINT, &format!("  … and {} more lines", height - shown))]);
        }
    }

    fn pieces(&mut self, pieces: &[(Style, &str)]) {
        for (style, piece) in pieces.iter().filter(|(_, piece)| !piece.is_empty()) {
            let _ = write!(self.text, "{style}{}{style:#}", text::printable(piece));
        }
    }
}

fn width_of(pieces: &[(Style, &str)]) -> usize {
    let width = |piece| textwrap::core::display_width(&text::printable(piece));
    pieces.iter().map(|(_, piece)| width(piece)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_loses_its_details_before_its_entries() {
        let within = |limit| {
            let mut page = Page::new(80);
            let part = page.part(|page| {
                for name in ["  a", "  b", "  c"] {
                    page.line(&[(BOLD, name)]);
                    page.field(4, "why", "so");
                }
            });
            page.add_within(limit, &part);
            text::one_line(&strip_str(&page.text).to_string())
        };
        assert_eq!(within(6), "a why so b why so c why so");
        assert_eq!(within(4), "a why so b c");
        assert_eq!(within(2), "a … and 2 more lines");
    }
}
