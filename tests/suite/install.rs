//! Installing mustfail, and finding one's way round it.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::support::{Finished, PINNED, TestFolder, repository};

#[test]
fn every_command_has_an_example_and_completes_in_bash() {
    let dir = TestFolder::new();
    let help = dir.run(&["--help"]).exits(0).stdout;
    let jobs = help.split_once("\nTest your project:\n").unwrap().1;
    let listed = jobs.split_once("\nOptions:\n").unwrap().0.lines();
    let names: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|it| !it.is_empty())
        .collect();
    for name in &names {
        dir.run(&[name, "--help"])
            .exits(0)
            .prints(&format!("\n  mustfail {name}"));
    }
    dir.write("script", &dir.run(&["completions", "bash"]).exits(0).stdout);
    let offer = "source ./script; COMP_WORDS=(mustfail ''); COMP_CWORD=1; _mustfail mustfail '' mustfail; echo ${COMPREPLY[*]}";
    let offered = Finished::of(&mut dir.command_via(&["bash", "-c", offer], &[]))
        .exits(0)
        .stdout;
    assert_eq!(
        offered
            .split_whitespace()
            .filter(|word| !word.starts_with('-') && *word != "help")
            .collect::<Vec<_>>(),
        names
    );
}

/// Unoptimised and in a folder that both tests share, since it is the files that are in question.
fn cargo(args: &[&str]) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(args)
        .current_dir(repository(""))
        .env("CARGO_TARGET_DIR", build_folder());
    Finished::of(&mut cargo).exits(0);
}

fn build_folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("install")
}

fn assert_installs(dir: &TestFolder, from: &[&str]) {
    cargo(
        &[
            &[
                "install",
                "--debug",
                "--locked",
                "--root",
                dir.path("root").to_str().unwrap(),
            ],
            from,
        ]
        .concat(),
    );
    let _ = fs::remove_dir_all(dir.path("source"));
    let empty = TestFolder::new();
    let run = |args: &[&str]| {
        Finished::of(&mut empty.command_via(&[dir.path("root/bin/mustfail")], args)).exits(0)
    };
    run(&["run", PINNED, "--probe", "network/curl-denied"]).prints("1 held");
    run(&["audit", ".", "--target", PINNED, "--", "--tools", "Read"]).prints("0 errors");
    run(&["matrix"]);
    assert!(
        fs::read_to_string(empty.path("site/index.html"))
            .unwrap()
            .contains("2.1.358")
    );
}

#[test]
#[ignore = "builds mustfail again; .ci/full runs it"]
fn mustfail_installs_from_a_git_url() {
    assert_installs(
        &TestFolder::new(),
        &["--git", &format!("file://{}", env!("CARGO_MANIFEST_DIR"))],
    );
}

#[test]
#[ignore = "builds mustfail again; .ci/full runs it"]
fn mustfail_installs_from_the_packaged_crate() {
    cargo(&["package", "--no-verify", "--allow-dirty"]);
    let (dir, name) = (
        TestFolder::new(),
        concat!("mustfail-", env!("CARGO_PKG_VERSION")),
    );
    let archive = fs::File::open(build_folder().join(format!("package/{name}.crate"))).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(archive))
        .unpack(dir.path("source"))
        .unwrap();
    assert_installs(
        &dir,
        &["--path", dir.path("source").join(name).to_str().unwrap()],
    );
}
