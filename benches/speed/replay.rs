//! `replay` with ten times the conversations, and with ten times the distinct calls.

use std::fs;

use serde_json::json;

use crate::meter::{PINNED, mustfail, seconds_and_megabytes, warm_cache};
use crate::questions::PROJECT;

const CALLS_A_FILE: usize = 100;

/// In bytes: what a call's result takes in a conversation.
const RESULT: usize = 20_000;

pub fn compare() {
    let [base, longer, wider] =
        [(100, 100), (1_000, 100), (100, 1_000)].map(|(files, distinct)| time(files, distinct));
    println!(
        "  ten times the conversations take {:.2} times as long",
        longer / base
    );
    println!(
        "  ten times the distinct calls take {:.1} times as long",
        wider / base
    );
}

fn time(files: usize, distinct: usize) -> f64 {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    warm_cache(folder.path());
    let result = json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "content": "a line\n".repeat(RESULT / 8) }] } }).to_string();
    let rows = |number: usize| {
        let (name, input) = match number % 10 {
            0..3 => ("Bash", json!({ "command": format!("gh pr view {number}") })),
            3..6 => ("Bash", json!({ "command": format!("make part{number}") })),
            6..8 => (
                "Read",
                json!({ "file_path": format!("/home/dev/app/src/{number}.rs") }),
            ),
            _ => (
                "Write",
                json!({ "file_path": format!("/home/dev/app/src/{number}.rs"), "content": "a" }),
            ),
        };
        let call = json!({ "type": "tool_use", "name": name, "input": input });
        format!(
            "{}\n{result}\n",
            json!({ "type": "assistant", "cwd": "/home/dev/app", "message": { "content": [call] } })
        )
    };
    for file in 0..files {
        let calls = (0..CALLS_A_FILE).map(|at| rows((file * CALLS_A_FILE + at) % distinct));
        fs::write(
            folder.path().join(format!("{file}.jsonl")),
            String::from_iter(calls),
        )
        .unwrap();
    }
    let args = ["replay", PROJECT, "--from", ".", "--target", PINNED];
    let (seconds, megabytes) = seconds_and_megabytes(&mut mustfail(folder.path(), &args), 0);
    let size = files * CALLS_A_FILE * RESULT / 1_000_000;
    println!("  {size} MB, {distinct} distinct calls: {seconds:.1} s, {megabytes:.0} MB of memory");
    seconds
}
