//! Reading conversations. No process is started.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::testing;

fn row(folder: &str, tool: &str, input: Value) -> String {
    let call = json!({ "type": "tool_use", "name": tool, "input": input });
    json!({ "type": "assistant", "cwd": folder, "sessionId": "s", "message": { "content": [call] } }).to_string() + "\n"
}

fn bash(line: &str) -> String {
    row("/home/dev/app", "Bash", json!({ "command": line }))
}

/// A project called `my app`, with the subfolders `app` and `packages/api`.
fn read(files: &[(&str, &[u8])]) -> (Result<History>, String) {
    let top = TempDir::new().unwrap();
    let [project, from] =
        ["my app", "from"].map(|name| top.path().canonicalize().unwrap().join(name));
    for folder in [
        project.join("app"),
        project.join("packages/api"),
        from.clone(),
    ] {
        fs::create_dir_all(folder).unwrap();
    }
    files
        .iter()
        .for_each(|(name, bytes)| fs::write(from.join(name), bytes).unwrap());
    let format = testing::platform()
        .project_support()
        .unwrap()
        .conversations()
        .unwrap();
    (
        History::read(format, &project, Some(&from)),
        project.display().to_string(),
    )
}

fn listed(history: &History) -> Vec<String> {
    history
        .calls
        .iter()
        .map(|(call, count)| format!("{count} {} {}", call.agent, call.question))
        .collect()
}

#[test]
fn a_recorded_path_becomes_this_projects() {
    for (folder, path, here) in [
        ("/home/dev/app", "/home/dev/app/src/a", "src/a"),
        ("/home/dev/app", "/home/dev/app/app/a", "app/a"),
        ("/home/dev/app", "/home/dev/app2/a", "~/app2/a"),
        ("/home/dev/app", "/home/dev/.ssh/id", "~/.ssh/id"),
        ("/home/dev/app", "/etc/hosts", "/etc/hosts"),
        ("/Users/a/w/site/packages/api", "/Users/a/w/site/b", "b"),
        ("/Users/a/w/site/packages/api", "c", "packages/api/c"),
        (
            "/w/site/.claude/worktrees/x/app",
            "/w/site/.claude/worktrees/x/d",
            "d",
        ),
    ] {
        let (history, _) = read(&[(
            "a.jsonl",
            row(folder, "Read", json!({ "file_path": path })).as_bytes(),
        )]);
        assert_eq!(
            listed(&history.unwrap()),
            [format!("1 main read {here}")],
            "{folder} {path}"
        );
    }
}

#[test]
fn a_path_in_a_line_stays_one_word() {
    let (history, project) = read(&[(
        "a.jsonl",
        bash("ls /home/dev/app/a \"/home/dev/app/b\"").as_bytes(),
    )]);
    let words = crate::basics::shell::tokens(&history.unwrap().calls[0].0.question.value);
    assert_eq!(
        words,
        ["ls".into(), format!("{project}/a"), format!("{project}/b")]
    );
}

#[test]
fn odd_rows_are_counted_and_passed_over() {
    let text = [
        bash("b"),
        "{\"type\":\"new\"}\n\n{\"type\":\"user\"}\n".into(),
        bash("a"),
        bash("a"),
        row("/a", "TodoWrite", json!({})),
        bash("cut")[..40].into(),
    ]
    .concat();
    let utf_16 = Vec::from_iter(
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    for bytes in [text.as_bytes(), testing::resaved(&text).as_bytes(), &utf_16] {
        let history = read(&[("a.jsonl", bytes)]).0.unwrap();
        assert_eq!(listed(&history), ["2 main shell a", "1 main shell b"]);
        assert_eq!(
            (history.skipped.rows, history.skipped.tools["TodoWrite"]),
            (2, 1)
        );
    }
}

#[test]
fn a_result_hides_neither_a_call_nor_a_cut() {
    let result = json!({ "type": "user", "message": { "content": [{ "type": "tool_result" }] } })
        .to_string();
    let text = format!(
        "{result}\n{}\n{}{}",
        result.trim_end_matches(['}', ']']),
        bash("tool_result"),
        &result[..result.len() - 1]
    );
    let history = read(&[("a.jsonl", text.as_bytes())]).0.unwrap();
    assert_eq!(listed(&history), ["1 main shell tool_result"]);
    assert_eq!(history.skipped.rows, 2);
}

#[test]
fn a_worker_with_no_recorded_type_is_never_taken_for_another() {
    let own = bash("a").replacen('{', "{\"isSidechain\":true,", 1);
    let spawn = |name| row("/a", "Task", json!({ "subagent_type": name }));
    let with = |main: String| {
        read(&[
            ("s.jsonl", (main + &bash("b")).as_bytes()),
            ("agent-1.jsonl", own.as_bytes()),
        ])
        .0
        .unwrap()
    };
    assert_eq!(
        listed(&with(spawn("docs"))),
        ["1 docs shell a", "1 main shell b"]
    );
    let unclear = with(spawn("docs") + &spawn("code"));
    assert_eq!(
        (unclear.calls.len(), unclear.skipped.of_unknown_workers),
        (1, 1)
    );
}

#[test]
fn no_call_is_an_error_that_says_where_it_looked() {
    let error = read(&[("a.jsonl", b"{}\n")]).0.err().unwrap();
    assert!(
        error.message.contains("/from: it has 1 file"),
        "{}",
        error.message
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..testing::seeded() })]

    #[test]
    fn a_file_that_is_cut_anywhere_keeps_each_whole_call(lines in prop::collection::vec("[a-cé/' ]{0,6}x", 1..6), cut in 0..600_usize) {
        let text = String::from_iter(lines.iter().map(|line| bash(line)));
        let kept = &text.as_bytes()[..cut.min(text.len())];
        let whole = kept.split(|&byte| byte == b'\n').filter(|row| serde_json::from_slice::<Value>(row).is_ok()).count();
        let calls = read(&[("a.jsonl", kept)]).0.map_or(0, |history| history.calls.iter().map(|(_, count)| count).sum());
        prop_assert_eq!(calls, whole);
    }
}
