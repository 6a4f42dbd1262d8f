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
        .filter(|word| !word.is_empty())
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
    assert_works(&dir.path("root/bin/mustfail"));
}

/// In an empty folder, and with no Rust.
fn assert_works(program: &Path) {
    let empty = TestFolder::new();
    let path = empty.path_with(&["node", "npm", "curl", "bash", "git"]);
    let run = |args: &[&str]| {
        Finished::of(empty.command_via(&[program], args).env("PATH", &path)).exits(0)
    };
    run(&[
        "try", "--target", PINNED, "--agent", "main", "shell", "make",
    ])
    .prints("model-decides");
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
#[ignore = ".ci/full packages"]
fn mustfail_installs_from_a_git_url() {
    assert_installs(
        &TestFolder::new(),
        &["--git", &format!("file://{}", env!("CARGO_MANIFEST_DIR"))],
    );
}

#[test]
#[ignore = ".ci/full packages"]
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

#[test]
#[ignore = ".ci/full packages"]
fn the_packages_install_from_their_files() {
    Finished::of(Command::new(repository(".ci/package")).env_remove("CARGO_TARGET_DIR")).exits(0);
    let files = fs::read_dir(repository("target/package-out")).unwrap();
    let files = files.map(|entry| entry.unwrap().path().display().to_string());
    let (packages, archives): (Vec<_>, Vec<_>) = files.partition(|file| file.ends_with(".tgz"));
    assert_eq!((packages.len(), archives.len()), (2, 1));

    let dir = TestFolder::new();
    let run = |words: &[&str], args: &[&str]| Finished::of(&mut dir.command_via(words, args));
    run(
        &["tar", "-xzf", &archives[0], "--strip-components", "1"],
        &[],
    )
    .exits(0);
    // An empty root has no library to load.
    let alone = ["bwrap", "--ro-bind", "mustfail", "/mustfail", "/mustfail"];
    run(&alone, &["--version"])
        .exits(0)
        .prints(env!("CARGO_PKG_VERSION"));

    let install = [
        "npm",
        "install",
        "--global",
        "--offline",
        "--prefix",
        "root",
    ];
    run(
        &install,
        &Vec::from_iter(packages.iter().map(String::as_str)),
    )
    .exits(0);
    let launcher = dir.path("root/bin/mustfail");
    assert_works(&launcher);
    run(&[launcher.to_str().unwrap()], &["show", "absent.json"]).exits(2);
}

#[test]
#[ignore = ".ci/full guards"]
fn the_launcher_without_its_program_cannot_tell() {
    let dir = TestFolder::new();
    fs::copy(repository("npm/launcher.js"), dir.path("launcher.js")).unwrap();
    Finished::of(&mut dir.command_via(&["node", "launcher.js"], &["test"]))
        .exits(3)
        .warns("is not installed");
}
