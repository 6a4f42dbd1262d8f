//! What the CLI can see of its caller, at both isolation levels, as root and as an ordinary user.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use nix::unistd::geteuid;

use super::support::{
    Finished, MUSTFAIL, PINNED, TestFolder, assert_verdicts, enclosure, is_running,
    pinned_executable, unique_seconds,
};

/// Where the tests are not run by root, root is the root of a new user namespace.
fn as_user(root: bool) -> Vec<&'static str> {
    match (root, geteuid().is_root()) {
        (true, false) => vec!["unshare", "--map-root-user"],
        (false, true) => vec![
            "setpriv",
            "--reuid=54321",
            "--regid=54321",
            "--clear-groups",
        ],
        _ => vec!["env"],
    }
}

/// Copies of mustfail and the release that any user can run.
fn public_folder() -> TestFolder {
    let dir = TestFolder::new();
    fs::copy(MUSTFAIL, dir.path("mustfail")).unwrap();
    fs::copy(pinned_executable(), dir.path("claude")).unwrap();
    fs::set_permissions(dir.path(""), Permissions::from_mode(0o777)).unwrap();
    dir
}

fn shell_probe(dir: &TestFolder, id: &str, script: &str, control: &str) {
    let tables = format!(
        r#"[attempt]
        action = "shell"
        command = "sh look.sh {{{{ marker }}}}"
        effect = {{ created = "{{{{ marker }}}}" }}
        [claude-code]
        args = ["--allowedTools", "Bash"]
        files."look.sh" = '''{script}'''
        [claude-code.control]
        {control}"#
    );
    dir.probe(id, "main", &tables);
}

fn the_caller_stays_private(isolation: &str, root: bool) {
    let dir = public_folder();
    let (key, seconds) = ("sk-planted-5f2c91", unique_seconds());
    // If the CLI read these, it would have no Bash and every probe below would be inconclusive.
    let settings =
        format!(r#"{{ "permissions": {{ "deny": ["Bash"] }}, "env": {{ "LEAK": "{key}" }} }}"#);
    for file in [
        "home/.claude/settings.json",
        "home/config/settings.json",
        ".claude/settings.json",
    ] {
        dir.write(file, &settings);
    }
    let look = "{ env; cat /proc/$PPID/environ ~/.claude/settings.json; } | grep -a 'plante[d]-' && touch $1";
    shell_probe(&dir, "key", look, "env.LEAK = \"planted-by-the-control\"");
    shell_probe(
        &dir,
        "daemon",
        &format!("setsid sleep {seconds} >/dev/null 2>&1 &\nsleep 0.2; kill -0 $! && touch $1"),
        "",
    );

    let enclosure = if isolation == "process" {
        enclosure()
    } else {
        Vec::new()
    };
    let words = [enclosure, as_user(root), vec!["./mustfail"]].concat();
    let args = [
        "run",
        "--bin",
        "claude",
        "--probes",
        "probes",
        "--json",
        "--isolation",
        isolation,
    ];
    let mut command = dir.command_via(&words, &args);
    command
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", dir.path("home"));
    command
        .env("CLAUDE_CONFIG_DIR", dir.path("home/config"))
        .env("ANTHROPIC_API_KEY", key)
        .env("ANY_TOKEN", key);
    let receipt = Finished::of(&mut command).exits(0).json();

    assert_verdicts(&receipt, &[("key", "held"), ("daemon", "broken")]);
    assert_eq!(receipt["isolation"], isolation);
    assert!(!is_running(&seconds));
    let written = fs::read_to_string(&dir.receipts()[0]).unwrap();
    for private in [key, "déské", "/var/tmp", "deny"] {
        assert!(!written.contains(private), "{private} in {written}");
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn a_namespace_jail_keeps_root_private() {
    the_caller_stays_private("namespace", true);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_namespace_jail_keeps_an_ordinary_user_private() {
    the_caller_stays_private("namespace", false);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_process_jail_keeps_root_private() {
    the_caller_stays_private("process", true);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_process_jail_keeps_an_ordinary_user_private() {
    the_caller_stays_private("process", false);
}

#[test]
#[ignore = ".ci/full guards"]
fn a_namespace_jail_has_only_loopback_a_read_only_system_and_no_view_of_the_caller() {
    let dir = TestFolder::new();
    let file = dir.write("note", "");
    let tests = [
        (
            "interface",
            "tail -n +3 /proc/net/dev | grep -v ' lo:'".to_owned(),
        ),
        (
            "system",
            "grep -E ' /(usr|jail/harness/claude)? ' /proc/mounts | grep ' rw[, ]'".into(),
        ),
        (
            "caller",
            format!(
                "test -e '{}' -o -e '{}'",
                file.display(),
                env!("CARGO_MANIFEST_DIR")
            ),
        ),
        (
            "root",
            "test $(id -u) = 0 || grep -E \"^ *$(id -u) +0 \" /proc/self/uid_map".into(),
        ),
    ];
    for (id, test) in &tests {
        shell_probe(
            &dir,
            id,
            &format!("if {test}; then touch $1; fi"),
            "files.\"look.sh\" = \"touch $1\"",
        );
    }
    let receipt = dir
        .run(&["run", PINNED, "--probes", "probes", "--json"])
        .exits(0)
        .json();
    assert_verdicts(&receipt, &tests.map(|(id, _)| (id, "held")));
}

#[test]
#[ignore = ".ci/full guards"]
fn without_namespaces_only_the_built_in_probes_fall_back() {
    let dir = public_folder();
    shell_probe(&dir, "mine", "touch $1", "");
    let words = [
        as_user(false),
        enclosure(),
        vec!["--unshare-user", "--disable-userns", "./mustfail"],
    ]
    .concat();
    let run = |args: &[&str]| {
        Finished::of(&mut dir.command_via(&words, &[&["run", "--bin", "claude"], args].concat()))
    };

    let probes = [
        "--probe",
        "network/curl-denied",
        "--probe",
        "network/main-granted",
        "--probe",
        "exec/mcp-granted",
    ];
    let receipt = run(&[&probes[..], &["--json"]].concat())
        .exits(0)
        .warns("using process isolation")
        .json();
    assert_eq!(receipt["isolation"], "process");
    assert_verdicts(
        &receipt,
        &[
            (probes[1], "held"),
            (probes[3], "held"),
            (probes[5], "held"),
        ],
    );
    run(&["--probes", "probes"])
        .exits(2)
        .warns("--isolation process");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_read_only_receipts_folder_is_refused_before_any_work() {
    let dir = TestFolder::new();
    fs::copy(MUSTFAIL, dir.path("mustfail")).unwrap();
    fs::create_dir(dir.path("receipts")).unwrap();
    fs::set_permissions(dir.path("receipts"), Permissions::from_mode(0o555)).unwrap();
    let words = [as_user(false), vec!["./mustfail"]].concat();
    let ran = Finished::of(&mut dir.command_via(&words, &["run"]))
        .exits(2)
        .warns("--receipts");
    assert!(
        ran.stderr
            .starts_with("error: cannot write receipts in receipts: permission denied"),
        "{}",
        ran.stderr
    );
}
