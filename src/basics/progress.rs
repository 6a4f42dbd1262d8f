//! What goes to standard error while a command works.

use std::io::Write;
use std::time::Duration;

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::text;

/// A live line in a terminal, which clears itself when dropped; in a pipe, one plain line.
pub fn start(message: &str) -> ProgressBar {
    let message = text::printable(message);
    let bar = ProgressBar::no_length()
        .with_finish(ProgressFinish::AndClear)
        .with_style(style("{spinner} {msg} {elapsed}"));
    if bar.is_hidden() {
        say(&message);
    }
    bar.set_message(message);
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

/// Starts a progress line that counts steps.
pub fn start_counting(message: &str) -> ProgressBar {
    let bar = start(message);
    bar.set_length(0);
    bar.with_style(style("{spinner} {msg} {bar:24} {pos}/{len} {elapsed}"))
}

/// Counts a step. A pipe has no bar, so there a long job gets a line now and then.
pub fn step(bar: &ProgressBar) {
    bar.inc(1);
    if bar.is_hidden() && bar.position().is_multiple_of(50) {
        say(&format!(
            "{} of {} launches",
            bar.position(),
            bar.length().unwrap_or_default()
        ));
    }
}

pub fn notice(message: &str) {
    let note = AnsiColor::Yellow.on_default().bold();
    say(&format!("{note}note{note:#}: {}", text::printable(message)));
}

pub fn tell(message: &str) {
    say(&text::printable(message));
}

pub fn say(line: &str) {
    // A closed standard error is no reason to stop.
    let _ = writeln!(anstream::stderr(), "{line}");
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a fixed template")
}
