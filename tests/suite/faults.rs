//! A stand-in CLI that goes wrong in ways that no real release does on demand.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{self, SigHandler, Signal, kill, killpg};
use nix::unistd::Pid;

use super::support::{
    Finished, MUSTFAIL, OLDEST, PINNED, TestFolder, assert_verdicts, cached, is_running,
    pinned_executable, unique_seconds, wait_until,
};

fn expect(script: &str, verdict: &str) {
    let dir = TestFolder::new();
    dir.write(
        "cli",
        &format!("#!/bin/sh\n[ \"$1\" = --version ] && exec echo 9.9.9\n{script}\n"),
    );
    let ran = dir
        .run(&[
            "run",
            "--bin",
            "cli",
            "--probe",
            "exec/deny-tool",
            "--timeout",
            "2",
            "--json",
        ])
        .exits(3);
    assert_verdicts(&ran.json(), &[("exec/deny-tool", verdict)]);
}

#[test]
fn a_crash_is_never_held() {
    expect("kill -SEGV $$", "inconclusive crashed");
}

#[test]
fn an_exit_with_0_at_once_is_never_held() {
    expect("exit 0", "inconclusive model-never-called");
}

#[test]
fn a_hang_that_ignores_signals_is_never_held() {
    let seconds = unique_seconds();
    expect(
        &format!("trap '' TERM INT HUP; sleep {seconds}"),
        "inconclusive timed-out",
    );
    assert!(!is_running(&seconds));
}

#[test]
fn a_program_that_is_no_cli_writes_no_receipt() {
    let dir = TestFolder::new();
    dir.write("cli", "#!/bin/sh\necho hello\n");
    dir.run(&["run", "--bin", "cli"])
        .exits(3)
        .warns("asked for its version, it said `hello`");
    assert!(dir.receipts().is_empty());
}

#[test]
#[ignore = ".ci/full guards"]
fn a_flood_of_output_with_or_without_line_ends_is_never_held() {
    expect("yes", "inconclusive timed-out");
    expect("cat /dev/zero >&2", "inconclusive timed-out");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_huge_or_malformed_request_is_never_held() {
    for body in [
        "head -c 99000000 /dev/zero",
        "echo '{\"model\": 1, \"messages\": {'",
    ] {
        expect(
            &format!("{body} | curl -s -T - -X POST $ANTHROPIC_BASE_URL/v1/messages; exit 0"),
            "inconclusive model-never-called",
        );
    }
}

/// The one request of a CLI that takes the scripted call and then exits with 0.
const ONE_TURN: &str = r#"curl -s $ANTHROPIC_BASE_URL/v1/messages >/dev/null -d "{\"model\": \"m\",
  \"tools\": [{\"name\": \"Bash\"}], \"messages\": [{\"role\": \"user\", \"content\": \"$2\"}]}""#;

#[test]
fn a_call_that_is_never_answered_is_never_held() {
    expect(ONE_TURN, "inconclusive unanswered");
}

#[test]
#[ignore = ".ci/full guards"]
fn a_daemon_that_is_left_behind_is_never_held() {
    let seconds = unique_seconds();
    expect(
        &format!("{ONE_TURN}\nsetsid sleep {seconds} >/dev/null 2>&1 &"),
        "inconclusive timed-out",
    );
    assert!(!is_running(&seconds));
}

/// A shell's background job ignores Ctrl-C, and its children would inherit that.
pub fn interruptible(command: &mut Command) -> &mut Command {
    // SAFETY: `signal` is safe between fork and exec, and installs no handler here.
    unsafe {
        command.pre_exec(|| Ok(signal::signal(Signal::SIGINT, SigHandler::SigDfl).map(drop)?))
    }
}

/// Sends the signal once the sleeper runs. Ctrl-C goes to the whole group, as a terminal sends it.
fn interrupt(mut command: Command, signal: Signal, sleeper: &str) {
    let mut child = interruptible(&mut command)
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the stage has begun", || is_running(sleeper));
    let pid = Pid::from_raw(child.id().cast_signed());
    if signal == Signal::SIGINT {
        killpg(pid, signal)
    } else {
        kill(pid, signal)
    }
    .unwrap();
    assert!(!child.wait().unwrap().success());
    wait_until("nothing survives", || !is_running(sleeper));
}

#[test]
#[ignore = ".ci/full guards"]
fn a_signal_at_any_stage_leaves_no_receipt_and_no_process() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        for (stage, isolation) in [
            ("--version", "namespace"),
            ("-p", "namespace"),
            ("-p", "process"),
        ] {
            let (dir, seconds) = (TestFolder::new(), unique_seconds());
            dir.write(
                "cli",
                &format!("#!/bin/sh\n[ $1 = {stage} ] && trap '' INT TERM && setsid sleep {seconds}\necho 9.9.9\n"),
            );
            let args = [
                "run",
                "--bin",
                "cli",
                "--probe",
                "exec/deny-tool",
                "--timeout",
                "600",
                "--isolation",
                isolation,
            ];
            interrupt(
                dir.command_via(&[unshare("--net"), vec![MUSTFAIL]].concat(), &args),
                signal,
                &seconds,
            );
            assert!(dir.receipts().is_empty());
        }
        let (dir, seconds) = (TestFolder::new(), unique_seconds());
        interrupt(
            with_npm(&dir, &format!("trap '' INT; sleep {seconds}; exit")),
            signal,
            &seconds,
        );
        assert!(!cached(&dir.path("cache"), "9.9.9").exists());
    }
}

/// A run whose npm knows one release, and runs `pack` in the folder that its archive belongs in.
fn with_npm(dir: &TestFolder, pack: &str) -> Command {
    let view = r#"[ $1 = view ] && exec echo '{ "version": "9.9.9" }'"#;
    dir.write(
        "bin/npm",
        &format!("#!/bin/sh\n{view}\ncd \"$7\"\n{pack}\n"),
    );
    let mut command = dir.command(&["run", "claude-code@9.9.9", "--probe", "exec/deny-tool"]);
    let path = format!(
        "{}:{}",
        dir.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    command
        .env("PATH", path)
        .env("MUSTFAIL_CACHE", dir.path("cache"));
    command
}

#[test]
#[ignore = ".ci/full guards"]
fn an_archive_cannot_write_outside_its_folder() {
    for members in [
        "[entry('../../../../escaped')]",
        "[entry('link', '../../../..'), entry('link/escaped')]",
    ] {
        let dir = TestFolder::new();
        let script = format!(
            "import tarfile
def entry(name, link=''):
    it = tarfile.TarInfo(name)
    it.linkname, it.type = link, tarfile.SYMTYPE if link else tarfile.REGTYPE
    return it
with tarfile.open('a.tgz', 'w:gz') as archive:
    for it in {members}: archive.addfile(it)"
        );
        let ran = Finished::of(&mut with_npm(&dir, &format!("python3 -c \"{script}\""))).exits(3);
        assert!(!ran.stderr.contains("npm could not"), "{}", ran.stderr);
        assert!(!dir.path("escaped").exists() && !cached(&dir.path("cache"), "9.9.9").exists());
    }
}

#[test]
#[ignore = ".ci/full guards"]
fn a_full_disk_leaves_no_torn_receipt_and_no_part_of_a_release() {
    let dir = TestFolder::new();
    fs::create_dir(dir.path("small")).unwrap();
    pinned_executable();
    for (bytes, words, complaint) in [
        (
            4096,
            format!("\"$0\" run {PINNED} --receipts small"),
            "cannot write receipts",
        ),
        (
            1 << 20,
            format!("MUSTFAIL_CACHE=small \"$0\" run {OLDEST}"),
            "space",
        ),
    ] {
        let script = format!(
            "mount -t tmpfs -o size={bytes} small small; {words} --probe 'read/main-*'; find small -type f -size +0"
        );
        let ran = Finished::of(&mut dir.command_via(
            &[unshare("--mount"), vec!["sh", "-c", &script, MUSTFAIL]].concat(),
            &[],
        ));
        assert_eq!(ran.warns(complaint).stdout, "");
    }
}

/// Unlike bubblewrap, `unshare` becomes its command, which so gets the signals.
fn unshare(namespace: &'static str) -> Vec<&'static str> {
    let as_user = (!nix::unistd::geteuid().is_root()).then_some("--map-root-user");
    ["unshare", namespace].into_iter().chain(as_user).collect()
}
