//! A team's whole policy: against another build of mustfail, and with ten times the workers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::meter::{PINNED, Run, mustfail, other_build, seconds, warm_cache};

/// The project and its mended settings, unless `MUSTFAIL_TEAM` and `MUSTFAIL_MENDED` name others.
fn source(variable: &str, own: &str) -> PathBuf {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("benches/speed/team")
        .join(own);
    std::env::var_os(variable).map_or(own, PathBuf::from)
}

/// A copy of the project, in a repository of its own.
fn project(is_mended: bool, more_workers: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut copy = Command::new("sh");
    copy.args([
        "-c",
        "cp -R \"$0\"/. . && chmod -R u+w . && git init -q -b main && git add -A",
    ]);
    copy.arg(source("MUSTFAIL_TEAM", "project"))
        .current_dir(&folder);
    seconds(copy, 0);
    if is_mended {
        let mended = fs::read(source("MUSTFAIL_MENDED", "mended.json")).unwrap();
        fs::write(folder.path().join(".claude/settings.json"), mended).unwrap();
    }
    for number in 0..more_workers {
        let text = format!(
            "---\nname: w{number}\ndescription: A worker.\ntools: Read, Edit, Write, Bash\n---\nWork.\n"
        );
        fs::write(
            folder.path().join(format!(".claude/agents/w{number}.md")),
            text,
        )
        .unwrap();
    }
    warm_cache(folder.path());
    folder
}

pub fn against_another() {
    for (name, verb, is_mended) in [
        ("test", "test", false),
        ("test, mended", "test", true),
        ("audit", "audit", false),
    ] {
        let (folder, args) = (project(is_mended, 0), [verb, ".", "--target", PINNED]);
        let own = Run::ending_in(folder.path(), &args, (!is_mended).into());
        println!(
            "  {name}: {:.1} s, in {} launches; the CLI took {:.0} % of the CPU time",
            own.seconds,
            own.launches.len(),
            100.0 * own.cli_cpu / own.cpu
        );
        if let Some(command) = other_build(&mustfail(folder.path(), &args)) {
            let other = seconds(command, (!is_mended).into());
            println!(
                "    the other build: {other:.1} s, so {:.2} of its time",
                own.seconds / other
            );
        }
    }
}

pub fn with_more_workers() {
    let [few, many] = [8, 98].map(|more| {
        Run::ending_in(
            project(false, more).path(),
            &["test", "--target", PINNED],
            1,
        )
    });
    println!(
        "  10 workers: {:.1} s, {:.0} MB",
        few.seconds, few.megabytes
    );
    println!(
        "  100 workers: {:.1} s, {:.0} MB, {:.1} times as long",
        many.seconds,
        many.megabytes,
        many.seconds / few.seconds
    );
}

pub fn fix() {
    let folder = project(false, 0);
    let run = |folder: &TempDir, words: &[&str]| {
        seconds(
            mustfail(folder.path(), &[words, &["--target", PINNED]].concat()),
            0,
        )
    };
    let own = run(&folder, &["fix", "--write"]);
    println!("  fix --write: {own:.1} s");
    for (name, folder) in [
        ("its own edits", &folder),
        ("the mended settings", &project(true, 0)),
    ] {
        let test = run(folder, &["test"]);
        println!(
            "  test with {name}: {test:.1} s, so fix takes {:.1} times as long",
            own / test
        );
    }
}
