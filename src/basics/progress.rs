//! What goes to standard error while a command works.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::text;

/// How often a pipe gets a line of progress.
const LINE_SECONDS: u64 = 15;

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
    bar.with_style(style(
        "{spinner} {msg} {bar:24} {pos}/{len} attempts, at least {eta} left",
    ))
}

/// Counts attempts. A pipe has no bar, so there a long job gets a line now and then.
pub fn step(bar: &ProgressBar, attempts: usize) {
    static LINES: AtomicU64 = AtomicU64::new(0);
    bar.inc(attempts as u64);
    let due = bar.elapsed().as_secs() / LINE_SECONDS;
    if bar.is_hidden() && LINES.swap(due, Ordering::Relaxed) < due {
        let (done, planned) = (bar.position(), bar.length().unwrap_or_default());
        say(&format!(
            "{done} of {planned} attempts so far, after {} s",
            bar.elapsed().as_secs()
        ));
    }
}

/// Shows a failure above the live line. In a pipe it waits for the report.
pub fn failure(bar: &ProgressBar, what: &str) {
    let failed = AnsiColor::Red.on_default().bold();
    if !bar.is_hidden() {
        bar.suspend(|| {
            say(&format!(
                "{failed}FAILED{failed:#} {}",
                text::printable(what)
            ))
        });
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
