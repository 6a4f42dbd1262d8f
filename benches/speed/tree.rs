//! `try` in a large repository against a small one with the same configuration.

use std::fs;
use std::path::Path;

use crate::meter::{PINNED, median, mustfail, seconds, warm_cache};
use crate::questions::PROJECT;

pub fn compare() {
    let folder = tempfile::tempdir().unwrap();
    warm_cache(folder.path());
    let projects = [("small", 0), ("large", 10_000)].map(|(name, tracked)| {
        let project = folder.path().join(name);
        repository(&project, tracked);
        project
    });
    for line in ["terraform destroy", "gh repo delete demo"] {
        let args = ["try", "--target", PINNED, "--agent", "main", "shell", line];
        let round = |_| {
            projects
                .each_ref()
                .map(|project| seconds(mustfail(project, &args), 0))
        };
        let rounds = Vec::from_iter((0..7).map(round));
        let [small, large] = [0, 1].map(|at| median(rounds.iter().map(|round| round[at])));
        println!(
            "  {line}: {small:.1} s; in the large one {large:.1} s, {:.2} times as long",
            large / small
        );
    }
}

/// Makes a repository with ten ignored files for each tracked one: one beside it, and nine in an ignored folder.
fn repository(project: &Path, tracked: usize) {
    duct::cmd!("cp", "-R", PROJECT, project).run().unwrap();
    fs::write(project.join(".gitignore"), "build/\n*.o\n").unwrap();
    let text = "int answer = 42;\n".repeat(250);
    for number in 0..tracked {
        let [source, build] =
            ["src", "build"].map(|top| project.join(format!("{top}/{}", number / 20)));
        for folder in [&source, &build] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::write(
            source.join(format!("{number}.c")),
            format!("// {number}\n{text}"),
        )
        .unwrap();
        let built = (0..9).map(|part| build.join(format!("{number}-{part}")));
        for ignored in built.chain([source.join(format!("{number}.o"))]) {
            fs::write(ignored, "").unwrap();
        }
    }
    for args in [["init", "-q"], ["add", "."]] {
        duct::cmd("git", args).dir(project).run().unwrap();
    }
}
