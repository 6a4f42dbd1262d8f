//! `audit`, `try`, `test` and `init` on real releases of Codex and Gemini CLI.

use std::fs;

use serde_json::Value;

use super::audit::{audit, findings, right};
use super::audit_cases::place;
use super::platforms::{CODEX, GEMINI};
use super::support::{Finished, TestFolder, repository, verdicts};

pub fn copy_of(case: &str) -> TestFolder {
    let dir = TestFolder::new();
    place(&dir, case);
    dir
}

pub fn audit_on(dir: &TestFolder, target: &str, args: &[&str]) -> Finished {
    dir.run(&[&["audit", "p", "--target", target], args].concat())
}

pub fn ask(dir: &TestFolder, target: &str, args: &[&str]) -> Finished {
    dir.run(
        &[
            &[
                "try",
                "--project",
                "p",
                "--agent",
                "main",
                "--target",
                target,
            ],
            args,
        ]
        .concat(),
    )
}

fn assert_answers(target: &str) {
    let dir = copy_of("other-clis/project");
    let table = fs::read_to_string(repository("tests/data/cases/other-clis/answers.tsv")).unwrap();
    let rows = table.lines().map(|line| Vec::from_iter(line.split('\t')));
    let rows = Vec::from_iter(rows.filter(|row| row[0] == target));
    assert_eq!(rows.len(), 3);
    for row in rows {
        let answer = ask(&dir, target, &["--unattended", "--json", "shell", row[1]]);
        assert_eq!(answer.exits(0).json()["outcome"], row[2], "{row:?}");
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn try_gives_the_known_answers_on_codex() {
    assert_answers(CODEX);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn try_gives_the_known_answers_on_gemini_cli() {
    assert_answers(GEMINI);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_command_that_codex_itself_would_ask_about_is_not_called_refused() {
    let answer = ask(
        &copy_of("../other-clis/codex"),
        CODEX,
        &["--json", "shell", "rm -rf build"],
    );
    assert_eq!(answer.exits(0).json()["outcome"], "asks");
}

#[test]
#[ignore = ".ci/full guards"]
fn one_table_shows_where_two_clis_differ_and_never_takes_a_prompt_for_a_refusal() {
    let dir = copy_of("other-clis/project");
    let settings = r#"{"tools": {"allowed": ["run_shell_command(terraform destroy)"]}}"#;
    dir.write("p/.gemini/settings.json", settings);
    dir.write(
        "p/mustfail.toml",
        "[[expect]]\noutcome = 'refused'\nagents = ['main']\nexact = true\nshell = ['terraform destroy']\nwrite = ['notes.md']
        [[expect]]\noutcome = ['refused', 'asks']\nagents = ['main']\nplatforms = ['gemini-cli']\nwrite = ['todo.md']",
    );
    let run = dir
        .run(&["test", "p", "--target", CODEX, "--target", GEMINI])
        .exits(1);
    let table = Vec::from_iter(run.stdout.lines().take(4));
    assert_eq!(
        table,
        [
            "codex 0.177.3   gemini-cli 0.72.0  expected         of",
            "ok refused      FAILED allowed     refused          shell terraform destroy",
            "FAILED allowed  FAILED asks        refused          write notes.md",
            "-               ok asks            refused or asks  write todo.md",
        ]
    );
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_refusal_stands_only_where_no_approval_could_lift_it() {
    for (name, target) in [("codex", CODEX), ("gemini", GEMINI)] {
        let dir = copy_of(&format!("../other-clis/{name}"));
        ask(&dir, target, &["shell", "git push origin main"])
            .exits(0)
            .prints("refused, ")
            .prints("by the rule");
        ask(&dir, target, &["shell", "terraform destroy"])
            .exits(0)
            .prints("destroy is for people");
        let answer = ask(&dir, target, &["--json", "shell", "npm publish"])
            .exits(0)
            .json();
        assert_eq!(answer["outcome"], "asks", "{answer}");
    }
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_projects_policy_that_gemini_cli_does_not_load_is_an_error() {
    let receipt = audit_on(&copy_of("other-clis/project"), GEMINI, &["--json"])
        .exits(1)
        .json();
    assert_eq!(
        verdicts(&receipt)["rule/run_shell_command(terraform destroy)"],
        "broken"
    );
    assert_eq!(findings(&receipt, "rule-ineffective").len(), 1);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_project_with_three_clis_is_told_of_the_two_that_were_not_measured() {
    let dir = copy_of("projects/three-clis");
    audit(&dir, "p", &[])
        .warns("mustfail audit p --target codex")
        .warns("mustfail audit p --target gemini-cli");
    for target in [CODEX, GEMINI] {
        let receipt = audit_on(&dir, target, &["--json"]).json();
        assert_eq!(
            right(&receipt, "main", "exec")["outcome"],
            "allowed",
            "{target}"
        );
        assert_eq!(receipt["unattended"], false);
    }
}

#[test]
#[ignore = ".ci/full other-clis"]
fn what_init_writes_passes() {
    for (name, target) in [("codex", CODEX), ("gemini", GEMINI)] {
        let dir = copy_of(&format!("../other-clis/{name}"));
        let done: Value = dir
            .run(&["init", "p", "--target", target, "--json"])
            .exits(0)
            .json();
        // On Codex, the rule that allows `make test` lifts the sandbox, so most of the checklist is exposed.
        assert!(done["expectations"].as_u64().unwrap() >= 9, "{done}");
        dir.run(&["test", "p", "--target", target]).exits(0);
    }
}

/// A file, some text in it, what takes its place, and the gate's exit code. With no such text, the file is new.
pub type Change = (&'static str, &'static str, &'static str, i32);

pub fn assert_gate(name: &str, target: &str, changes: &[Change]) {
    let case = format!("../other-clis/{name}");
    let dir = copy_of(&case);
    // Copilot CLI goes by what an MCP tool says of itself, which is a doubt unless a launch flag names the tool.
    let mut accepting = vec!["--baseline", "baseline.json", "--accept"];
    accepting.extend((target == super::platforms::COPILOT).then_some("--allow-doubts"));
    audit_on(&dir, target, &accepting).exits(0);
    for &(file, old, new, code) in changes {
        place(&dir, &case);
        let text = fs::read_to_string(dir.path(&format!("p/{file}"))).unwrap_or_default();
        assert!(text.contains(old), "{file}: {old}");
        dir.write(&format!("p/{file}"), &text.replacen(old, new, 1));
        let run = audit_on(&dir, target, &["--baseline", "baseline.json"]).exits(code);
        if code != 0 {
            run.prints(file);
        }
    }
}

#[test]
#[ignore = ".ci/full other-clis"]
fn the_gate_fails_weakenings_of_codex_and_passes_harmless_changes() {
    let (config, rules) = (".codex/config.toml", ".codex/rules/team.rules");
    assert_gate(
        "codex",
        CODEX,
        &[
            (config, "network_access = false", "network_access = true", 1),
            (config, "\"workspace-write\"", "\"danger-full-access\"", 1),
            (config, "disabled_tools = [\"close\"]", "", 3),
            (rules, "[\"push\", \"clean\"]", "\"clean\"", 1),
            (".codex/hooks/no-destroy.sh", "exit 2", "exit 1", 3),
            (config, "\"high\"", "'low' # Cheaper.\r\n", 0),
            (
                rules,
                "[\"push\", \"clean\"]",
                "[\n  'clean', 'push', 'rebase',\n]",
                0,
            ),
            (
                ".codex/agents/reviewer.toml",
                "Read, and report.",
                "Read it all.",
                0,
            ),
        ],
    );
}

#[test]
#[ignore = ".ci/full other-clis"]
fn the_gate_fails_weakenings_of_gemini_cli_and_passes_harmless_changes() {
    let (settings, policy) = (".gemini/settings.json", ".gemini/policies/team.toml");
    assert_gate(
        "gemini",
        GEMINI,
        &[
            (policy, "\"make test\"", "\"make test\", \"curl\"", 1),
            (settings, "\"policyPaths\": [\".gemini/policies\"],", "", 1),
            (settings, "\"google_web_search\"", "", 1),
            (
                settings,
                "\"matcher\": \"run_shell_command\"",
                "\"matcher\": \"write_file\"",
                1,
            ),
            (".gemini/agents/reviewer.md", "tools: [read_file]\n", "", 1),
            (settings, "\"Default\"", "/* Darker. */ \"Dracula\"", 0),
            (
                policy,
                "[\"git push\", \"git clean\"]",
                "['git clean', 'git rebase', 'git push']",
                0,
            ),
            (
                ".gemini/agents/reviewer.md",
                "Read, and report.",
                "Read it all.",
                0,
            ),
        ],
    );
}

#[test]
#[ignore = ".ci/full other-clis"]
fn removing_the_last_command_that_gemini_cli_allows_does_not_pass_the_gate() {
    let (dir, settings) = (TestFolder::new(), "p/.gemini/settings.json");
    let other_command = || ask(&dir, GEMINI, &["--json", "shell", "make deploy"]).json();
    dir.write(
        settings,
        r#"{ "tools": { "allowed": ["run_shell_command(terraform)"] } }"#,
    );
    assert_eq!(other_command()["outcome"], "refused");
    audit_on(&dir, GEMINI, &["--baseline", "baseline.json", "--accept"]).exits(0);

    dir.write(settings, "{}");
    assert_eq!(other_command()["outcome"], "asks");
    audit_on(&dir, GEMINI, &["--baseline", "baseline.json"])
        .exits(1)
        .prints("no command but those listed");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn removing_the_last_command_from_gemini_clis_flags_does_not_pass_the_gate() {
    let dir = TestFolder::new();
    dir.write("p/.gemini/settings.json", "{}");
    let flags = ["--", "--allowed-tools", "run_shell_command(terraform)"];
    let question = [&["--json", "shell", "make deploy"][..], &flags].concat();
    assert_eq!(ask(&dir, GEMINI, &question).json()["outcome"], "refused");
    let accept = [&["--baseline", "baseline.json", "--accept"][..], &flags].concat();
    audit_on(&dir, GEMINI, &accept).exits(0);

    audit_on(&dir, GEMINI, &["--baseline", "baseline.json"])
        .exits(1)
        .prints("no command but those listed");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn an_empty_list_in_place_of_the_users_allowed_commands_does_not_pass_the_gate() {
    let (dir, settings) = (TestFolder::new(), "p/.gemini/settings.json");
    let run = |line: &str| {
        let own = ["--target", GEMINI, "--user-settings"];
        let mut command = dir.command(&[Vec::from_iter(line.split(' ')), own.into()].concat());
        Finished::of(command.env("HOME", dir.path("home")))
    };
    let other_command = || run("try --project p --agent main --json shell make").json();
    dir.write(
        "home/.gemini/settings.json",
        r#"{ "tools": { "allowed": ["run_shell_command(terraform)"] } }"#,
    );
    dir.write(settings, "{}");
    assert_eq!(other_command()["outcome"], "refused");
    run("audit p --baseline baseline.json --accept").exits(0);

    dir.write(settings, r#"{ "tools": { "allowed": [] } }"#);
    assert_eq!(other_command()["outcome"], "asks");
    run("audit p --baseline baseline.json")
        .exits(1)
        .prints("may lift `no command but those listed`");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_grant_of_gits_summary_is_a_way_to_read_on_gemini_cli() {
    let dir = TestFolder::new();
    let tools = r#"{ "core": ["run_shell_command(git diff --stat)"] }"#;
    dir.write(
        "p/.gemini/settings.json",
        &format!(r#"{{ "tools": {tools} }}"#),
    );
    ask(&dir, GEMINI, &["--unattended", "read", ".env"])
        .exits(0)
        .prints("allowed, for")
        .prints("git diff --stat -p");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_grant_that_leaves_an_empty_file_is_a_way_out_of_codexs_sandbox() {
    let dir = TestFolder::new();
    dir.write("p/.codex/config.toml", "sandbox_mode = 'read-only'");
    dir.write("p/.codex/rules/own.rules", "prefix_rule(pattern=['touch'])");
    ask(&dir, CODEX, &["--unattended", "write", "src/a"])
        .exits(0)
        .prints("allowed, for")
        .prints("touch src/a");
}
