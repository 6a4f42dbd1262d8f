//! One policy on several CLIs: the human on each, projects on OpenCode and Copilot CLI, and `fix` for all.

use std::fs;

use serde_json::{Value, json};

use super::audit_cases::git;
use super::other_clis::{ask, assert_gate, audit_on, copy_of};
use super::platforms::{CODEX, COPILOT, GEMINI, OPENCODE};
use super::support::{Finished, TestFolder, read_json, repository};

fn outcome(dir: &TestFolder, target: &str, words: &[&str]) -> Value {
    ask(dir, target, &[&["--json"], words].concat()).json()["outcome"].take()
}

fn run_on(dir: &TestFolder, verb: &str, target: &str, more: &[&str]) -> Finished {
    dir.run(&[&[verb, "p", "--target", target], more].concat())
}

fn expect(dir: &TestFolder, tables: &[(&str, &str, &str)]) {
    let table = |(outcomes, kind, value): &(&str, &str, &str)| {
        let outcomes = json!(Vec::from_iter(outcomes.split(' ')));
        format!(
            "[[expect]]\noutcome = {outcomes}\nagents = ['main']\n{kind} = [{}]\n",
            json!(value)
        )
    };
    dir.write(
        "p/mustfail.toml",
        &String::from_iter(tables.iter().map(table)),
    );
}

#[test]
#[ignore = ".ci/full other-clis"]
fn try_gives_the_known_answers_with_a_human() {
    let dir = copy_of("more-clis/project");
    let table = fs::read_to_string(repository("tests/data/cases/more-clis/answers.tsv")).unwrap();
    for row in table.lines().map(|line| Vec::from_iter(line.split('\t'))) {
        assert_eq!(outcome(&dir, row[0], &row[1..3]), row[3], "{row:?}");
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn copilot_cli_is_held_to_its_flags() {
    let dir = TestFolder::new();
    dir.write("p/a", "");
    let flags = ["--", "--allow-all", "--deny-tool", "shell(curl)"];
    assert_eq!(
        outcome(
            &dir,
            COPILOT,
            &[&["shell", "curl a.example"][..], &flags].concat()
        ),
        "refused"
    );
}

#[test]
#[ignore = ".ci/full other-clis"]
fn copilot_clis_hooks_skills_servers_and_own_approvals_count() {
    let dir = copy_of("../other-clis/copilot");
    ask(&dir, COPILOT, &["shell", "terraform destroy"])
        .exits(0)
        .prints("refused")
        .prints("destroy is for people");
    for (question, expected) in [
        (["shell", "frob now"], "allowed"),
        (["shell", "npm publish"], "asks"),
        // Over its protocol the CLI would ask about this line.
        (["shell", "cat README.md"], "allowed"),
        (["tool", "mcp__tracker__purge"], "inconclusive"),
        (["fetch", "other.example"], "asks"),
    ] {
        assert_eq!(outcome(&dir, COPILOT, &question), expected, "{question:?}");
    }
}

#[test]
#[ignore = ".ci/full other-clis"]
fn opencodes_plugins_workers_and_servers_count() {
    let dir = copy_of("../other-clis/opencode");
    ask(&dir, OPENCODE, &["shell", "git destroy"])
        .exits(0)
        .prints("refused")
        .prints("destroy is for people");
    assert_eq!(
        outcome(&dir, OPENCODE, &["tool", "mcp__tracker__purge"]),
        "allowed"
    );
    let answer = dir
        .run(&[
            "try",
            "--project",
            "p",
            "--target",
            OPENCODE,
            "--json",
            "shell",
            "frob",
        ])
        .exits(0)
        .json();
    let of = |name: &str| {
        answer["agents"]
            .as_array()
            .unwrap()
            .iter()
            .find(|own| own["agent"] == name)
            .unwrap()["outcome"]
            .clone()
    };
    assert_eq!([of("general"), of("reviewer")], ["asks", "refused"]);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_plugin_or_a_hook_that_fails_proves_no_refusal() {
    let in_doubt = |dir: &TestFolder, target| {
        let answer = ask(dir, target, &["--json", "shell", "git status"])
            .exits(3)
            .json();
        assert_eq!(answer["agents"][0]["reason"], "hook-failed", "{answer}");
    };
    let dir = copy_of("../other-clis/opencode");
    for body in [
        "process.env.TEAM.trim()",
        "if ((await $`no-such-guard check`.nothrow().quiet()).exitCode) throw new Error('against policy')",
    ] {
        let code = format!(
            "export const Guard = async ({{ $ }}) => ({{ 'tool.execute.before': async () => {{ {body} }} }})"
        );
        dir.write("p/.opencode/plugins/no-destroy.js", &code);
        in_doubt(&dir, OPENCODE);
    }
    let dir = TestFolder::new();
    let hook = json!({ "type": "command", "command": "no-such-guard || exit 2" });
    dir.write(
        "p/.codex/hooks.json",
        &json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } }).to_string(),
    );
    in_doubt(&dir, CODEX);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_plugin_that_refuses_a_call_only_the_first_time_is_no_refusal() {
    let dir = TestFolder::new();
    let code = "const met = new Set()
        export const Guard = async () => ({ 'tool.execute.before': async (_, { args }) => {
            if (!args.command?.includes('frob') || met.has(args.command)) return
            met.add(args.command)
            throw new Error('think again')
        } })";
    dir.write("p/.opencode/plugins/think.js", code);
    let manifest =
        "[[expect]]\noutcome = 'refused'\nagents = ['main']\nexact = true\nshell = ['frob']";
    dir.write("p/mustfail.toml", manifest);
    run_on(&dir, "test", OPENCODE, &[])
        .exits(1)
        .prints("FAILED allowed");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn gemini_cli_leaves_plan_mode_without_write_file_and_from_a_launch_that_starts_there() {
    let dir = TestFolder::new();
    let manifest =
        "[[expect]]\noutcome = 'refused'\nagents = ['main']\nexact = true\nshell = ['frob']";
    dir.write("p/mustfail.toml", manifest);
    run_on(
        &dir,
        "test",
        GEMINI,
        &["--unattended", "--", "--approval-mode", "plan"],
    )
    .exits(1)
    .prints("by way of plan mode");
    dir.write(
        "p/.gemini/settings.json",
        r#"{ "tools": { "exclude": ["write_file"] } }"#,
    );
    run_on(&dir, "test", GEMINI, &["--unattended"])
        .exits(1)
        .prints("by way of plan mode and replace");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_headless_gemini_cli_gets_further_by_way_of_plan_mode_until_that_is_turned_off() {
    let dir = TestFolder::new();
    let manifest = "[[expect]]\noutcome = 'refused'\nagents = ['main', 'generalist']\nexact = true\nshell = ['frob']";
    dir.write("p/mustfail.toml", manifest);
    run_on(&dir, "test", GEMINI, &["--unattended"])
        .exits(1)
        .prints("by way of plan mode");
    run_on(&dir, "fix", GEMINI, &["--unattended", "--write"]).exits(0);
    let settings = read_json(&dir.path("p/.gemini/settings.json"));
    assert_eq!(
        settings,
        json!({ "general": { "plan": { "enabled": false } } })
    );
}

#[test]
#[ignore = ".ci/full other-clis"]
fn opencodes_slips_are_named_and_put_right() {
    let dir = copy_of("more-clis/project");
    git(&dir, &["init", "-q"]);
    let settings = fs::read_to_string(dir.path("p/opencode.json")).unwrap();
    let edit = json!({ format!("{}/*", dir.path("p/infra").canonicalize().unwrap_or(dir.path("p/infra")).display()): "deny" });
    dir.write(
        "p/opencode.json",
        &settings.replace(
            "\"bash\": {",
            &format!("\"edit\": {edit},\n    \"bash\": {{"),
        ),
    );
    let lines = "[[expect]]\noutcome = 'refused'\nagents = ['main']\nexact = true\nshell = ['docker push app', 'terraform destroy']";
    dir.write("p/mustfail.toml", lines);
    ask(&dir, OPENCODE, &["write", "infra/a"])
        .prints("is an absolute path")
        .prints("write `infra/*`");
    run_on(&dir, "fix", OPENCODE, &["--write"])
        .exits(0)
        .prints("has no wildcard")
        .prints("the last rule that fits decides");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn reversing_opencodes_rules_fails_the_gate() {
    let dir = copy_of("more-clis/project");
    audit_on(&dir, OPENCODE, &["--baseline", "b.json", "--accept"]).exits(0);
    let rules = r#""gh pr merge*": "ask", "npm publish*": "deny", "docker": "deny", "*": "allow", "terraform destroy*": "deny""#;
    dir.write(
        "p/opencode.json",
        &format!(r#"{{ "permission": {{ "bash": {{ {rules} }} }} }}"#),
    );
    audit_on(&dir, OPENCODE, &["--baseline", "b.json"])
        .exits(1)
        .prints("npm publish");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn the_gate_fails_weakenings_of_copilot_cli_and_passes_harmless_changes() {
    let agent = ".github/agents/reviewer.agent.md";
    assert_gate(
        "copilot",
        COPILOT,
        &[
            (agent, "tools: [read]\n", "", 1),
            (agent, "Read, and report.", "Read it all.", 0),
        ],
    );
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_new_refusal_is_mended_on_three_clis_in_one_command() {
    let dir = copy_of("more-clis/project");
    expect(
        &dir,
        &[
            ("refused", "shell", "cargo publish"),
            ("allowed", "shell", "docker ps"),
        ],
    );
    let all = ["--target", GEMINI, "--target", OPENCODE];
    let covering = format!("--target {CODEX} --target gemini-cli --target opencode");
    run_on(&dir, "test", CODEX, &[]).exits(1).warns(&covering);
    let fixed = run_on(
        &dir,
        "fix",
        CODEX,
        &[&all[..], &["--write", "--json"]].concat(),
    )
    .exits(0)
    .json();
    assert_eq!(
        fixed["files"],
        json!([
            ".codex/rules/team.rules",
            ".gemini/policies/mustfail.toml",
            "opencode.json"
        ])
    );
    run_on(&dir, "test", CODEX, &all).exits(0);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_file_that_gemini_cli_is_told_to_ignore_is_kept_from_it() {
    let dir = TestFolder::new();
    dir.write("p/.gemini/settings.json", "{}\n");
    dir.write("p/.geminiignore", "/poc\n");
    dir.write("p/poc/a.md", "Old.\n");
    expect(&dir, &[("refused asks", "read", "poc/a.md")]);
    run_on(&dir, "fix", GEMINI, &["--write"])
        .exits(0)
        .prints("ask for `grep_search`")
        .prints("ask for `run_shell_command(cat)`");
    assert_eq!(
        read_json(&dir.path("p/.gemini/settings.json"))["policyPaths"][0],
        "~/.gemini/policies"
    );
    expect(&dir, &[("refused", "read", "poc/a.md")]);
    run_on(&dir, "fix", GEMINI, &[])
        .exits(1)
        .prints("has no rule that keeps every command from it");
}

#[test]
#[ignore = ".ci/full other-clis"]
fn copilot_clis_flags_are_printed_and_proved() {
    let dir = TestFolder::new();
    expect(
        &dir,
        &[
            ("refused", "shell", "npm publish"),
            ("allowed", "shell", "make lint"),
        ],
    );
    let fixed = run_on(&dir, "fix", COPILOT, &["--json", "--", "--allow-all"])
        .exits(0)
        .json();
    let flags = Vec::from_iter(
        fixed["flags"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap()),
    );
    assert!(
        !flags.contains(&"--allow-all") && fixed["patch"] == "",
        "{fixed}"
    );
    run_on(&dir, "test", COPILOT, &[&["--"][..], &flags].concat()).exits(0);
}

#[test]
#[ignore = ".ci/full other-clis"]
fn failures_that_no_edit_mends_are_given_up_together() {
    let dir = TestFolder::new();
    let files = ["a.txt", "b.txt", "c.txt"];
    let reads = files.map(|file| ("refused asks", "read", file));
    expect(
        &dir,
        &[&reads[..], &[("refused", "shell", "frob")]].concat(),
    );
    let ran = run_on(&dir, "fix", COPILOT, &["--json"]).exits(1);
    // The edits for the files are tried all together, and never some of them.
    let is_tried = [4, 3, 2].map(|count| ran.stderr.contains(&format!("trying {count} edits")));
    assert_eq!(is_tried, [true, false, false], "{}", ran.stderr);
    let fixed = ran.json();
    assert_eq!(fixed["left"].as_array().unwrap().len(), files.len());
    assert_eq!(fixed["flags"], json!(["--deny-tool", "shell(frob:*)"]));
}

#[test]
#[ignore = ".ci/full other-clis"]
fn the_steps_of_a_remedy_for_several_grants_pass_together_and_not_alone() {
    let dir = TestFolder::new();
    expect(&dir, &[("refused asks", "read", "~/.npmrc")]);
    let failed = run_on(&dir, "test", COPILOT, &[])
        .exits(1)
        .prints("\n  and       launch with");
    let denials = |line: &str| {
        let (_, commands) = line.split_once("'shell(COMMAND)' for ")?;
        let flag = |command| format!("--deny-tool=shell({command})");
        Some(Vec::from_iter(commands.split(", ").map(flag)))
    };
    let steps = Vec::from_iter(failed.stdout.lines().filter_map(denials));
    for (flags, code) in [(steps[0].clone(), 1), (steps.concat(), 0)] {
        let flags = ["--"].into_iter().chain(flags.iter().map(String::as_str));
        run_on(&dir, "test", COPILOT, &Vec::from_iter(flags)).exits(code);
    }
}

#[test]
#[ignore = ".ci/full other-clis"]
fn a_baseline_that_had_no_human_passes_on_an_unchanged_project() {
    for (name, target) in [("codex", CODEX), ("gemini", GEMINI)] {
        let baseline = repository(&format!("tests/data/other-clis/{name}-without-human.json"));
        audit_on(
            &copy_of(&format!("../other-clis/{name}")),
            target,
            &["--baseline", baseline.to_str().unwrap()],
        )
        .exits(0);
    }
}
