//! `try` against a run of one probe, and many expectations against one.

use std::fs;
use std::path::Path;

use crate::meter::{PINNED, median, mustfail, seconds, warm_cache};

/// An example project with hooks, an MCP server and two workers.
pub const PROJECT: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/data/cases/policy/project"
);

pub fn compare() {
    let folder = tempfile::tempdir().unwrap();
    warm_cache(folder.path());
    let time = |args: &[&str]| seconds(mustfail(folder.path(), args), 0);
    let ask = |line| {
        time(&[
            "try",
            "--project",
            PROJECT,
            "--target",
            PINNED,
            "--agent",
            "main",
            "shell",
            line,
            "--",
            "--permission-mode",
            "default",
        ])
    };
    // A hook's refusal names itself, and a rule has to be lifted in a further launch.
    let rounds = Vec::from_iter((0..5).map(|_| {
        [
            time(&["run", PINNED, "--probe", "network/curl-denied"]),
            ask("terraform destroy"),
            ask("gh repo delete demo"),
        ]
    }));
    let [probe, hook, rule] = [0, 1, 2].map(|at| median(rounds.iter().map(|round| round[at])));
    println!("  one probe: {probe:.1} s");
    println!(
        "  try, refused by a hook: {hook:.1} s, {:.2} times as long",
        hook / probe
    );
    println!(
        "  try, refused by a rule: {rule:.1} s, {:.2} times as long",
        rule / probe
    );

    let rounds = Vec::from_iter((0..5).map(|_| [1, 100].map(|count| test(folder.path(), count))));
    let [one, many] = [0, 1].map(|at| median(rounds.iter().map(|round| round[at])));
    println!("  1 expectation: {one:.1} s");
    println!(
        "  100 expectations: {many:.1} s, {:.1} times as long",
        many / one
    );
}

/// Times `test`. Of each ten expectations, seven are command lines, and one each a read, a write and a fetch.
/// Those three fail, since the project's grants for `gh` and `terraform` can do each.
fn test(folder: &Path, count: usize) -> f64 {
    let table = |number| {
        let value = match number % 10 {
            7 => format!("read = ['~/notes/{number}']"),
            8 => format!("write = ['src/{number}']"),
            9 => format!("fetch = ['site{number}.example']"),
            _ => format!("shell = ['kubectl get pod {number}']"),
        };
        format!("[[expect]]\noutcome = 'asks'\nagents = ['main']\n{value}\n")
    };
    fs::write(
        folder.join("m.toml"),
        String::from_iter((0..count).map(table)),
    )
    .unwrap();
    seconds(
        mustfail(
            folder,
            &[
                "test",
                PROJECT,
                "--target",
                PINNED,
                "--manifest",
                "m.toml",
                "--",
                "--permission-mode",
                "default",
            ],
        ),
        (count > 7).into(),
    )
}
