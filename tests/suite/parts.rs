//! `.ci/full` finds every test that `cargo test` leaves out.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use super::support::{Finished, TestFolder, repository};

/// What `.ci/full` prints, with stand-ins for its setup and for cargo that only show their arguments.
fn full(args: &[&str]) -> Finished {
    let dir = TestFolder::new();
    dir.write(
        ".ci/full",
        &fs::read_to_string(repository(".ci/full")).unwrap(),
    );
    for stand_in in [
        ".ci/setup",
        ".ci/macos",
        ".ci/programs",
        "bin/cargo",
        "bin/actionlint",
    ] {
        dir.write(stand_in, "#!/bin/sh\necho \"$@\"\n");
    }
    std::os::unix::fs::symlink(repository("tests"), dir.path("tests")).unwrap();
    let path = format!(
        "{}:{}",
        dir.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    Finished::of(
        dir.command_via(&["bash", ".ci/full"], args)
            .env("PATH", path),
    )
}

fn tests_in(text: &str) -> BTreeSet<&str> {
    let words = text
        .split_whitespace()
        .map(|word| word.trim_end_matches(':'));
    words.filter(|word| word.starts_with("suite::")).collect()
}

#[test]
fn every_ignored_test_is_in_a_part() {
    let mut list = Command::new(std::env::current_exe().unwrap());
    let ignored = Finished::of(list.args(["--list", "--ignored"])).exits(0);
    assert!(tests_in(&ignored.stdout).len() > 100);
    assert_eq!(
        tests_in(&full(&[]).exits(0).stdout),
        tests_in(&ignored.stdout)
    );
}

#[test]
fn a_wrong_part_lists_the_parts_and_the_manual_has_each() {
    let said = full(&["audti"]).exits(2).warns("guards").stderr;
    let manual = fs::read_to_string(repository("docs/development.md")).unwrap();
    let parts = said
        .split_once("the parts are ")
        .unwrap()
        .1
        .split(';')
        .next();
    for part in parts.unwrap().split(' ') {
        assert!(manual.contains(&format!("| `{part}` |")), "{part}");
    }
    full(&["audit", "no such test"]).exits(2);
}
