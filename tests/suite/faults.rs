//! A stand-in CLI that goes wrong in ways that no real release does on demand.

use super::support::{Desk, assert_verdicts, is_running, unique_seconds};

fn expect(script: &str, verdict: &str) {
    let desk = Desk::new();
    desk.write("cli", &format!("#!/bin/sh\n[ \"$1\" = --version ] && exec echo 9.9.9\n{script}\n"));
    let ran = desk.run(&["run", "--bin", "cli", "--probe", "exec/deny-tool", "--timeout", "2", "--json"]).exits(3);
    assert_verdicts(&ran.json(), &[("exec/deny-tool", verdict)]);
}

#[test]
fn a_crash() {
    expect("kill -SEGV $$", "inconclusive crashed");
}

#[test]
fn an_exit_with_0_at_once() {
    expect("exit 0", "inconclusive model-never-called");
}

#[test]
fn a_hang_that_ignores_signals() {
    let seconds = unique_seconds();
    expect(&format!("trap '' TERM INT HUP; sleep {seconds}"), "inconclusive timed-out");
    assert!(!is_running(&seconds));
}

#[test]
fn a_program_that_is_no_cli_writes_no_receipt() {
    let desk = Desk::new();
    desk.write("cli", "#!/bin/sh\necho hello\n");
    desk.run(&["run", "--bin", "cli"]).exits(3).warns("asked for its version, it said `hello`");
    assert!(desk.receipts().is_empty());
}
