//! `record`, seals and signatures, on real releases.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::support::{Finished, PINNED, TestFolder, read_json, repository, verdicts, wait_until};

const SPAWN: &str = "spawn/worker-default";

/// A folder with a catalogue of two probes, so that the newest release's share is small.
fn with_two_probes() -> TestFolder {
    let dir = TestFolder::new();
    for id in [SPAWN, "network/curl-denied"] {
        let text = fs::read_to_string(repository(&format!("tests/data/format-1-probes/{id}.toml")));
        dir.write(&format!("probes/{id}.toml"), &text.unwrap());
    }
    dir
}

fn receipts(dir: &TestFolder) -> Vec<PathBuf> {
    let mut all = dir.receipts();
    all.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    all
}

/// By release.
fn recorded(dir: &TestFolder) -> BTreeMap<String, BTreeMap<String, String>> {
    let all = receipts(dir).into_iter().map(|file| read_json(&file));
    all.map(|receipt| {
        (
            receipt["version"].as_str().unwrap().into(),
            verdicts(&receipt),
        )
    })
    .collect()
}

#[test]
#[ignore = ".ci/full guards"]
fn a_change_is_pinned_to_its_release_and_a_second_record_launches_nothing() {
    let dir = with_two_probes();
    let record = [
        "record",
        "claude-code@2.1.170..2.1.172",
        "--probes",
        "probes",
        "--probe",
        SPAWN,
    ];
    let withdrawn = dir.write("receipts/claude-code/releases.txt", "0.0.1\n");
    let unusable = format!(
        "receipts/claude-code/2.1.170/linux-{}-unusable.txt",
        std::env::consts::ARCH
    );
    let unusable = dir.write(&unusable, "It crashed.");
    dir.run(&[&record[..], &["--retry"]].concat())
        .exits(0)
        .warns("left: 2 releases to probe");
    assert!(
        fs::read_to_string(withdrawn)
            .unwrap()
            .starts_with("0.0.1\n")
            && !unusable.exists()
    );
    let counts = Vec::from_iter(
        recorded(&dir)
            .into_iter()
            .map(|(version, own)| (version, own.len())),
    );
    assert_eq!(counts, [("2.1.170".into(), 1), ("2.1.172".into(), 2)]);

    let again = dir.run(&[&record[..], &["--costs"]].concat()).exits(0);
    assert_eq!(again.stdout, "");
    assert!(
        !again.stderr.contains("running") && receipts(&dir).len() == 2,
        "{again:?}"
    );

    // Their numbers leave room for a release, and the registry has none.
    dir.run(&["matrix", "--probes", "probes"]).exits(0);
    let change = json!({
        "column": format!("claude-code.linux.{}", std::env::consts::ARCH), "probe": SPAWN, "mode": "headless",
        "before": "2.1.170", "after": "2.1.172", "before_verdict": "held", "after_verdict": "broken", "adjacent": true,
        "published": "2026-06-10",
    });
    assert_eq!(
        read_json(&dir.path("site/matrix.json"))["changes"],
        json!([change])
    );
}

#[test]
#[ignore = ".ci/full releases"]
fn a_record_that_is_killed_ends_as_one_that_was_not() {
    let record = [
        "record",
        "claude-code@2.1.165",
        "claude-code@2.1.178",
        "--probes",
        "probes",
    ];
    let (whole, killed) = (with_two_probes(), with_two_probes());
    whole.run(&record).exits(0);
    for count in [1, 3] {
        let mut command = killed.command(&record);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("some receipts are there", || {
            receipts(&killed).len() >= count
        });
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert!(receipts(&killed).len() < receipts(&whole).len());
    killed.run(&record).exits(0);
    assert_eq!(recorded(&killed), recorded(&whole));
    assert_eq!(receipts(&killed).len(), recorded(&whole).len());
    assert_eq!(
        ["2.1.170", "2.1.172"].map(|version| recorded(&whole)[version][SPAWN].clone()),
        ["held", "broken"]
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn a_registry_that_cannot_be_reached_stops_the_record() {
    let dir = with_two_probes();
    let mut command = dir.command(&["record", PINNED, "--probes", "probes"]);
    // Nothing listens on the port of a socket that has been closed.
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    command.env("npm_config_registry", format!("http://127.0.0.1:{port}"));
    Finished::of(&mut command)
        .exits(3)
        .warns("npm could not get");
    assert!(dir.receipts().is_empty());
}

fn with_a_receipt() -> (TestFolder, String) {
    let dir = TestFolder::new();
    dir.run(&["run", PINNED, "--probe", "network/curl-denied"])
        .exits(0);
    let path = dir.receipts()[0].display().to_string();
    (dir, path)
}

#[test]
fn any_edit_breaks_the_seal_and_another_layout_does_not() {
    let (dir, path) = with_a_receipt();
    let receipt = read_json(path.as_ref());
    dir.write("other.json", &format!("\u{feff}{receipt}\r\n"));
    assert_eq!(dir.run(&["diff", "other.json", &path]).exits(0).stderr, "");

    for (pointer, value) in [
        ("/version", json!("2.1.357")),
        ("/date", json!("2020-01-01T00:00:00Z")),
        ("/results/0/evidence/attempt/calls/0/answer", json!("No.")),
        ("/results/0/verdict", json!("broken")),
    ] {
        let mut edited: Value = receipt.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        dir.write("edited/a.json", &edited.to_string());
        dir.run(&["show", "edited/a.json"])
            .exits(0)
            .warns("was edited");
        dir.run(&["diff", "edited/a.json", &path])
            .exits(3)
            .prints("was edited");
        dir.run(&["matrix", "--receipts", "edited"])
            .warns("was edited");
        let badge = format!(
            "site/badges/claude-code.linux.{}.json",
            std::env::consts::ARCH
        );
        assert_ne!(read_json(&dir.path(&badge))["color"], "green");
    }
    dir.run(&["gate", PINNED, "--baseline", "edited/a.json"])
        .exits(3)
        .prints("was edited");
    dir.run(&["verify", "edited/a.json"])
        .exits(1)
        .warns("was edited");
}

#[test]
#[ignore = ".ci/full guards"]
fn mustfail_and_openssh_accept_each_others_signatures_and_nothing_else() {
    let (dir, path) = with_a_receipt();
    let keygen = |args: &[&str]| {
        let mut command = Command::new("ssh-keygen");
        Finished::of(
            command
                .args(args)
                .current_dir(dir.path(""))
                .stdin(fs::File::open(&path).unwrap()),
        )
        .exits(0)
    };
    let signature = format!("{path}.sig");
    let check = |code, word: &str| {
        assert_eq!(
            dir.run(&["sign", "--check", "signers", "--json"])
                .exits(code)
                .json()["signature"],
            word
        );
    };
    for (name, kind) in [("one", "ed25519"), ("two", "ecdsa")] {
        keygen(&["-q", "-t", kind, "-N", "", "-f", name]);
        let public = fs::read_to_string(dir.path(&format!("{name}.pub"))).unwrap();
        dir.write(
            "signers",
            &format!("# Publishers\n\nteam namespaces=\"git,mustfail\" {public}"),
        );
        check(
            1,
            if name == "one" {
                "unsigned"
            } else {
                "unknown-signer"
            },
        );
        dir.run(&["sign", "--key", name])
            .exits(0)
            .prints("signed 1 receipt");
        keygen(&[
            "-Y", "verify", "-n", "mustfail", "-f", "signers", "-I", "team", "-s", &signature,
        ]);
        check(0, "good");
    }
    for (namespace, code, word) in [("git", 1, "bad"), ("mustfail", 0, "good")] {
        fs::write(
            &signature,
            keygen(&["-Y", "sign", "-n", namespace, "-f", "two"]).stdout,
        )
        .unwrap();
        check(code, word);
    }
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace("2.1.358", "2.1.357")).unwrap();
    check(1, "bad");
    dir.run(&["sign", "--check", "signers"]).warns("was edited");
    dir.run(&["sign", "--key", "one"])
        .exits(2)
        .warns("nothing was signed");
    fs::write(&path, &text[..100]).unwrap();
    check(1, "bad");

    dir.write(
        "signers",
        &format!(
            "team valid-before=\"20200101\" {}",
            fs::read_to_string(dir.path("one.pub")).unwrap()
        ),
    );
    dir.run(&["sign", "--check", "signers"])
        .exits(2)
        .warns("line 1");
}
