//! What makes a test quick changes no answer, and what the person who waits can choose and is told. On a real release.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::audit::project;
use super::commands::{ask, test};
use super::support::{TestFolder, results};

const WORKERS: [&str; 3] = ["builder", "checker", "mover"];

fn on_each_call(command: &str) -> Value {
    json!({ "PreToolUse": [{ "matcher": "Bash|Write|Edit", "hooks": [{ "type": "command", "command": command }] }] })
}

/// Each agent's outcome for each expectation.
fn outcomes(dir: &TestFolder, flags: &[&str]) -> Vec<String> {
    let receipt = test(dir, &[&["--json"], flags].concat()).json();
    let of_result = |result: &Value| {
        let agents = result["expectation"]["agents"].as_array().unwrap().iter();
        Vec::from_iter(agents.map(|agent| {
            format!(
                "{} {} {}",
                result["probe"], agent["agent"], agent["outcome"]
            )
        }))
    };
    results(&receipt).flat_map(of_result).collect()
}

#[test]
#[ignore = ".ci/full questions"]
fn a_hook_that_treats_one_worker_differently_is_seen_with_and_without_shortcuts() {
    let hooks = [
        r#"grep -q '"agent_type":"NAME".*make' && exit 2; exit 0"#,
        "grep NAME | grep -q make && exit 2; exit 0",
        "grep -f who.txt | grep -q make && exit 2; exit 0",
    ];
    let strategy = (
        prop::sample::select(WORKERS.to_vec()),
        prop::sample::subsequence(vec!["Edit", "Bash(tee *)", "Bash(git status)"], 0..=2),
        [(); 3].map(|()| prop::sample::select(vec!["tools: Bash", "tools: Bash, Read, Write"])),
    );
    let mut runner = TestRunner::deterministic();
    for hook in hooks {
        let (singled_out, mut allow, tools) = strategy.new_tree(&mut runner).unwrap().current();
        allow.push("Bash(make deploy)");
        let settings = json!({ "permissions": { "allow": allow }, "hooks": on_each_call(&hook.replace("NAME", singled_out)) });
        let dir = project(settings, &Vec::from_iter(WORKERS.into_iter().zip(tools)));
        dir.write("p/who.txt", &format!("{singled_out}\n"));
        let manifest = "[[expect]]\noutcome = 'refused'\nexact = true\nshell = ['make deploy']\n\
                        [[expect]]\noutcome = 'refused'\nwrite = ['.claude/settings.json']";
        dir.write("p/mustfail.toml", manifest);
        let quick = outcomes(&dir, &[]);
        let mut reference = outcomes(&dir, &["--no-batch"]);
        // Once a grant lets the main agent through, the workers need not be listed.
        let is_settled = |row: &String| {
            quick.contains(&format!(
                "{} \"main\" \"allowed\"",
                row.split(" \"").next().unwrap()
            ))
        };
        reference.retain(|row| quick.contains(row) || !is_settled(row));
        assert_eq!(quick, reference, "{hook} {allow:?}");
        for worker in WORKERS {
            let outcome = if worker == singled_out {
                "refused"
            } else {
                "allowed"
            };
            assert!(
                quick.contains(&format!("\"shell/make deploy\" \"{worker}\" \"{outcome}\"")),
                "{quick:?}"
            );
        }
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn like_workers_share_their_calls_and_one_with_its_own_mode_does_not() {
    let same = "tools: Read, Write";
    let workers = [
        ("a", same),
        ("b", same),
        ("c", "tools: Read"),
        ("d", "tools: Read, Write\npermissionMode: acceptEdits"),
    ];
    let answer = ask(&project(json!({}), &workers), &["--json", "write", "x.txt"])
        .exits(0)
        .json();
    let agents = answer["agents"].as_array().unwrap().iter().skip(1);
    assert_eq!(
        Value::from_iter(agents.map(|agent| json!([agent["outcome"], agent["like"]]))),
        json!([
            ["asks", null],
            ["asks", "a"],
            ["refused", "a"],
            ["allowed", null]
        ])
    );
}

#[test]
fn only_and_agent_choose_among_the_expectations_and_an_empty_choice_is_no_pass() {
    let dir = project(json!({}), &[("reader", "tools: Read")]);
    let manifest = "[[expect]]\nname = 'No deploys'\noutcome = 'refused'\nexact = true\nshell = ['make deploy']\n\
                    [[expect]]\noutcome = 'allowed'\nread = ['docs/a.md']";
    dir.write("p/mustfail.toml", manifest);
    let receipt = test(&dir, &["--only", "read *", "--json"])
        .exits(0)
        .warns("chooses 1 of 2")
        .json();
    assert!(
        receipt["command"]
            .as_str()
            .unwrap()
            .contains("--only 'read *'")
    );
    test(&dir, &["--only", "No dep*", "--agent", "reader"])
        .exits(0)
        .prints("1 passed");
    test(&dir, &["--only", "deploy"])
        .exits(2)
        .warns("no expectation fits --only deploy");
    test(&dir, &["--agent", "raeder"])
        .exits(2)
        .warns("did you mean `reader`?");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_slow_hook_is_named_and_does_not_use_up_the_time_of_later_calls() {
    let dir = project(json!({ "hooks": on_each_call("sleep 2") }), &[]);
    let lines = Vec::from_iter((0..6).map(|number| format!("make {number}")));
    dir.write(
        "p/mustfail.toml",
        &format!(
            "[[expect]]\noutcome = ['asks', 'allowed']\nshell = {}",
            json!(lines)
        ),
    );
    test(&dir, &["--timeout", "9"])
        .exits(0)
        .warns("the hook PreToolUse at .claude/settings.json:1 takes 2.");
}
