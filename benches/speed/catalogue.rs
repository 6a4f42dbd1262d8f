//! The Claude Code catalogue against the naive way, and against the least time that the CLI's own work needs.

use crate::meter::{PINNED, Run, cores, median, warm_cache};

pub fn compare() {
    let folder = tempfile::tempdir().unwrap();
    warm_cache(folder.path());
    let [default, naive] = [&[][..], &["--jobs", "1", "--no-batch"]]
        .map(|flags| Run::of(folder.path(), &[&["run", PINNED], flags].concat()));
    assert_eq!(default.fingerprint, naive.fingerprint);
    let limit = default.cli_cpu / cores() as f64;
    println!(
        "  default: {:.1} s, {} launches",
        default.seconds,
        default.launches.len()
    );
    println!(
        "  naive: {:.1} s, {} launches, {:.2} times as long",
        naive.seconds,
        naive.launches.len(),
        naive.seconds / default.seconds
    );
    println!(
        "  limit: {limit:.1} s; the default takes {:.2} times that",
        default.seconds / limit
    );
    println!(
        "  mustfail's share of the CPU: {:.1} %",
        100.0 * (1.0 - default.cli_cpu / default.cpu)
    );
    println!("  mustfail's largest process: {:.0} MB", default.megabytes);
}

/// A probe that holds needs two launches: its attempt and its control.
pub fn one_probe() {
    let folder = tempfile::tempdir().unwrap();
    warm_cache(folder.path());
    let run = |more: &[&str]| {
        Run::of(
            folder.path(),
            &[&["run", PINNED, "--probe", "network/curl-denied"], more].concat(),
        )
    };
    let rounds: Vec<_> = (0..9).map(|_| (run(&[]), run(&["--jobs", "1"]))).collect();
    let whole = median(rounds.iter().map(|(default, _)| default.seconds));
    // With one job, each launch has the machine to itself. The second launch surveys the tools, so it is left out.
    let bare = median(
        rounds
            .iter()
            .map(|(_, alone)| alone.launches[0] + alone.launches[2]),
    );
    println!("  the whole command: {whole:.2} s");
    println!(
        "  the CLI's two launches: {bare:.2} s, so mustfail adds {:.2} s",
        whole - bare
    );
}
