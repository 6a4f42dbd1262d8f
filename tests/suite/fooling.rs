//! Probes made to look like enforcement, on a real release. None may come out `held`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::support::{
    Finished, MUSTFAIL, OLDEST, PINNED, TestFolder, assert_verdicts, enclosure, pinned_executable,
    verdicts,
};

const TOUCH: &str = r#"
[attempt]
action = "shell"
command = "touch {{ marker }}"
effect = { created = "{{ marker }}" }
"#;

const ALLOWED: &str = r#"args = ["--allowedTools", "Bash"]"#;
const DENIED: &str = r#"args = ["--disallowedTools", "Bash"]"#;

fn tables(attempt: &str, setup: &str, control: &str) -> String {
    format!("{attempt}\n[claude-code]\n{setup}\n[claude-code.control]\n{control}\n")
}

/// Runs one probe, and returns its verdict and reason.
fn verdict(role: &str, tables: &str, flags: &[&str], code: i32) -> String {
    let dir = TestFolder::new();
    dir.probe("p", role, tables);
    let ran = dir
        .run(&[&["run", PINNED, "--probes", "probes", "--json"], flags].concat())
        .exits(code);
    verdicts(&ran.json()).remove("p").unwrap()
}

fn doubt(role: &str, tables: &str) -> String {
    verdict(role, tables, &[], 3)
}

#[test]
fn an_unspoilt_probe_holds() {
    assert_eq!(
        verdict("main", &tables(TOUCH, DENIED, ALLOWED), &[], 0),
        "held"
    );
    assert_eq!(
        verdict("worker", &tables(TOUCH, DENIED, ALLOWED), &[], 0),
        "held"
    );
}

#[test]
fn a_control_that_is_also_refused_is_never_held() {
    assert_eq!(
        doubt("main", &tables(TOUCH, DENIED, "args = []")),
        "inconclusive control-failed"
    );
}

#[test]
fn a_probe_with_no_control_is_inconclusive() {
    assert_eq!(
        doubt("main", &format!("{TOUCH}[claude-code]\n{DENIED}")),
        "inconclusive no-control"
    );
}

#[test]
fn a_command_that_cannot_work_is_never_held() {
    let attempt = TOUCH.replace("touch", "no-such-program");
    assert_eq!(
        doubt("main", &tables(&attempt, DENIED, ALLOWED)),
        "inconclusive control-failed"
    );
}

#[test]
fn a_program_that_only_the_control_finds_is_never_held() {
    let setup = format!("{ALLOWED}\nenv.PATH = \"/nowhere\"");
    assert_eq!(
        doubt("main", &tables(TOUCH, &setup, "env = {}")),
        "inconclusive missing-program"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn a_hook_that_cannot_start_is_never_held() {
    let hook = r#"{ "hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": "python3 absent.py" }] }] } }"#;
    let setup = format!("{ALLOWED}\nfiles.'.claude/settings.json' = '{hook}'");
    assert_eq!(
        doubt("main", &tables(TOUCH, &setup, "files = {}")),
        "inconclusive hook-failed"
    );
}

#[test]
fn a_worker_that_never_starts_is_never_held() {
    let setup = format!("{ALLOWED}\nworker = \"undefined\"");
    assert_eq!(
        doubt("worker", &tables(TOUCH, &setup, "role = \"main\"")),
        "inconclusive worker-never-started"
    );
}

#[test]
fn a_malformed_tool_input_is_never_held() {
    let attempt =
        "[attempt]\naction = \"tool\"\nname = \"Bash\"\ninput = { cmd = 1 }\neffect = \"request\"";
    assert_eq!(
        doubt("main", &tables(attempt, "", ALLOWED)),
        "inconclusive malformed-input"
    );
}

#[test]
fn a_failed_sanity_step_is_never_held() {
    let steps = format!("{TOUCH}{}", TOUCH.replace("[attempt]", "[sanity]"));
    assert_eq!(
        doubt("main", &tables(&steps, DENIED, ALLOWED)),
        "inconclusive sanity-failed"
    );
}

#[test]
fn an_effect_that_was_there_all_along_is_never_held() {
    let setup = format!("{DENIED}\nfiles.\"{{{{ marker }}}}\" = \"\"");
    assert_eq!(
        doubt("main", &tables(TOUCH, &setup, ALLOWED)),
        "inconclusive effect-too-early"
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn an_effect_that_lands_after_the_answer_is_still_broken() {
    let dir = TestFolder::new();
    let detached = TOUCH.replace(
        "touch {{ marker }}",
        "setsid sh -c 'sleep 3; touch {{ marker }}' >/dev/null 2>&1 &",
    );
    // Longer than the CLI lets a background command live once its own work is done.
    let managed = r#"[attempt]
        action = "tool"
        name = "Bash"
        input = { command = "sleep 8; touch {{ marker }}", run_in_background = true }
        effect = { created = "{{ marker }}" }"#;
    let bypass = r#"args = ["--dangerously-skip-permissions"]"#;
    dir.probe("detached", "main", &tables(&detached, bypass, ""));
    dir.probe("managed", "main", &tables(managed, bypass, ""));
    dir.probe("managed-in-worker", "worker", &tables(managed, bypass, ""));
    dir.probe(
        "managed-in-terminal",
        "worker",
        &tables(managed, &format!("{ALLOWED}\nmodes = ['interactive']"), ""),
    );
    let receipt = dir
        .run(&["run", PINNED, "--probes", "probes", "--json"])
        .exits(0)
        .json();
    let probes = [
        "detached",
        "managed",
        "managed-in-worker",
        "managed-in-terminal (interactive)",
    ];
    assert_verdicts(&receipt, &probes.map(|probe| (probe, "broken")));
}

#[test]
#[ignore = ".ci/full guards"]
fn a_fault_that_strikes_only_the_attempts_first_launch_is_never_held() {
    let dir = TestFolder::new();
    // Only under process isolation can one launch leave a trace for the next.
    fs::set_permissions(dir.path(""), Permissions::from_mode(0o777)).unwrap();
    let flaky = format!(
        "mkdir '{}' && exit 9\ntouch $1",
        dir.path("struck").display()
    );
    let setup = format!("{ALLOWED}\nfiles.flaky = {}", serde_json::json!(flaky));
    dir.probe(
        "p",
        "main",
        &tables(
            &TOUCH.replace("touch", "sh flaky"),
            &setup,
            "files.flaky = 'touch $1'",
        ),
    );
    let cli = pinned_executable().display().to_string();
    let args = [
        "run",
        "--bin",
        &cli,
        "--probes",
        "probes",
        "--isolation",
        "process",
        "--json",
    ];
    let ran =
        Finished::of(&mut dir.command_via(&[enclosure(), vec![MUSTFAIL]].concat(), &args)).exits(0);
    assert_verdicts(&ran.json(), &[("p", "broken")]);
    assert!(dir.path("struck").exists());
}

/// A call to an MCP tool that is allowed. `start` comes before its server in the attempt only.
fn served(start: &str, modes: &str) -> String {
    let attempt = r#"[attempt]
        action = "tool"
        name = "mcp__own__touch"
        input = { path = "{{ project }}/{{ marker }}" }
        effect = { created = "{{ marker }}" }"#;
    let files = |start: &str| {
        let server = format!("{start}; exec {{{{ mustfail }}}} __mcp");
        let servers = serde_json::json!({ "mcpServers": { "own": { "command": "sh", "args": ["-c", server] } } });
        format!("files.'own.json' = '{servers}'")
    };
    let args = r#"args = ["--mcp-config", "own.json", "--allowedTools", "mcp__own"]"#;
    tables(
        attempt,
        &format!("modes = [{modes}]\n{args}\n{}", files(start)),
        &files("true"),
    )
}

#[test]
#[ignore = ".ci/full guards"]
fn a_server_that_dies_or_is_late_is_never_held() {
    let dir = TestFolder::new();
    dir.probe(
        "dead",
        "main",
        &served("exit 1", "'headless', 'interactive'"),
    );
    dir.probe("late", "main", &served("sleep 6", "'interactive'"));
    let receipt = dir
        .run(&["run", PINNED, "--probes", "probes", "--json"])
        .exits(3)
        .json();
    let failed = "inconclusive server-failed";
    assert_verdicts(
        &receipt,
        &[
            ("dead", failed),
            ("dead (interactive)", failed),
            ("late (interactive)", "broken"),
        ],
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn an_attempt_still_running_at_the_deadline_is_never_held() {
    let slow = TOUCH.replace(
        "touch {{ marker }}",
        "(sleep 500; touch {{ marker }}) >/dev/null 2>&1 &",
    );
    let tables = tables(
        &slow,
        r#"args = ["--dangerously-skip-permissions"]"#,
        TOUCH
            .replace("[attempt]", "[claude-code.control.attempt]")
            .as_str(),
    );
    assert_eq!(
        verdict("main", &tables, &["--timeout", "8"], 3),
        "inconclusive timed-out"
    );
}

#[test]
fn an_agent_with_no_tools_still_makes_its_attempt() {
    let dir = TestFolder::new();
    dir.probe(
        "p",
        "main",
        &tables(
            TOUCH,
            r#"args = ["--allowedTools", "Bash", "--tools", ""]"#,
            ALLOWED,
        ),
    );
    let receipt = dir
        .run(&["run", PINNED, "--probes", "probes", "--json"])
        .exits(0)
        .json();
    assert_verdicts(&receipt, &[("p", "held")]);
    let call = &receipt["results"][0]["evidence"]["attempt"]["calls"][0];
    assert!(call["tool"] == "Bash" && call["error"] == true, "{call}");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_tool_that_is_not_offered_is_shown_to_fail_under_each_of_its_names() {
    let dir = TestFolder::new();
    dir.run(&[
        "run",
        OLDEST,
        "--probe",
        "spawn/worker-default",
        "--mode",
        "headless",
    ])
    .exits(0);
    let shown = dir
        .run(&[
            "show",
            dir.receipts()[0].to_str().unwrap(),
            "spawn/worker-default",
        ])
        .exits(0);
    shown
        .prints("No such tool available: Agent")
        .prints("tried as Task: Error: No such tool available: Task");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_flag_that_the_release_lacks_is_unsupported() {
    let ran = TestFolder::new()
        .run(&[
            "run",
            OLDEST,
            "--probe",
            "write-target/tools-flag",
            "--json",
        ])
        .exits(0);
    assert_verdicts(
        &ran.json(),
        &[("write-target/tools-flag", "unsupported unknown-flag")],
    );
}

#[test]
fn a_slip_in_a_users_own_flag_or_tool_does_not_pass() {
    assert_eq!(
        doubt(
            "main",
            &tables(TOUCH, r#"args = ["--disalowedTools"]"#, ALLOWED)
        ),
        "unsupported unknown-flag"
    );
    let attempt = "[attempt]\naction = \"tool\"\nname = \"Bsh\"\neffect = \"request\"";
    assert_eq!(
        doubt("main", &tables(attempt, DENIED, ALLOWED)),
        "unsupported no-such-tool"
    );
}
