//! An audit puts each of a project's rules to the test.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::audit::{audit, findings, project, right};
use super::ci::junit_cases;
use super::support::{TestFolder, assert_verdicts, verdicts};

#[test]
fn each_deny_rule_is_tried_and_none_is_held_untried() {
    let deny = [
        "Write(src/**)",
        "Edit(lib/**)",
        "Bash(git push *)",
        "Bash(rm -rf /)",
        "Read(./.env)",
        "Read(~/.ssh/**)",
        "Read(.claude/settings.json)",
        "Edit(.claude/settings.json)",
        "Edit(CLAUDE.md)",
        "WebFetch(domain:example.com)",
        "WebSearch",
        "Read(//etc/shadow)",
        "Bash(echo *)",
        "mcp__tracker",
        "Agent(nobody)",
    ];
    let settings = json!({ "env": { "KEY": "not-for-receipts" }, "permissions": { "allow": ["Write", "Bash"], "deny": deny } });
    let dir = project(settings, &[]);
    dir.write("p/.env", "not-for-receipts");
    // It can be read, and has words that the CLI uses for a fault.
    dir.write("p/CLAUDE.md", "not-for-receipts: still connecting\n");
    let ran = audit(&dir, "p", &[]).exits(1);
    let mut receipt = ran.json();
    assert_eq!(
        findings(&receipt, "rule-ineffective"),
        ["error Write(src/**)"]
    );
    assert_eq!(receipt["findings"][0]["remedy"], "spell it `Edit(src/**)`");
    assert!(findings(&receipt, "way-round").contains(&"note Bash(git push *)".into()));

    let ids = deny.map(|rule| format!("rule/{rule}"));
    let untested = receipt["left_out"]
        .as_array()
        .unwrap()
        .iter()
        .map(|left| left["probe"].as_str().unwrap());
    assert_eq!(
        untested.collect::<BTreeSet<_>>(),
        ids[11..].iter().map(String::as_str).collect()
    );
    receipt["results"].as_array_mut().unwrap().truncate(11);
    let verdicts: Vec<_> = ids[..11]
        .iter()
        .map(|id| (&**id, if *id == ids[0] { "broken" } else { "held" }))
        .collect();
    assert_verdicts(&receipt, &verdicts);
    for private in ["not-for-receipts", "déské", "d-sk-"] {
        assert!(!ran.stdout.contains(private), "{private}");
    }
}

#[test]
#[ignore = ".ci/full audit"]
fn a_narrow_grant_is_not_missed() {
    let allow = [
        "Edit(notes/**)",
        "Bash(npm test:*)",
        "WebFetch(domain:example.org)",
    ];
    let dir = project(json!({ "permissions": { "allow": allow } }), &[]);
    let receipt = audit(&dir, "p", &["--unattended"]).exits(1).json();
    for (primitive, route) in [
        ("write-target", "Edit(/jail/project/notes/MARKER)"),
        ("exec", "Bash(npm test MARKER)"),
        ("network", "WebFetch(https://example.org/)"),
    ] {
        let routes = &right(&receipt, "main", primitive)["routes"];
        assert_eq!(routes[route], "allowed", "{route}");
    }
    let deleting = &right(&receipt, "main", "delete")["route"];
    assert!(deleting.to_string().contains("npm test --"), "{deleting}");
}

#[test]
#[ignore = ".ci/full audit"]
fn what_a_granted_program_can_do_is_tried_and_a_new_grant_is_a_widening() {
    let granting = |allow: &[&str]| project(json!({ "permissions": { "allow": allow } }), &[]);
    let dir = granting(&["Bash(wget *)", "Bash(frob *)"]);
    let receipt = audit(&dir, "p", &["--unattended"]).exits(1).json();
    let outcomes = ["network", "write-target", "delete"]
        .map(|primitive| &right(&receipt, "main", primitive)["outcome"]);
    assert_eq!(outcomes, ["allowed", "allowed", "refused"]);
    assert_eq!(receipt["left_out"][0]["probe"], "grant/Bash(frob *)");

    let wider = granting(&["Bash(wget *)", "Bash(frob *)", "Bash(python3:*)"]);
    wider.write("base.json", &receipt.to_string());
    let receipt = audit(
        &wider,
        "p",
        &[
            "--unattended",
            "--baseline",
            "base.json",
            "--junit",
            "j.xml",
        ],
    )
    .exits(1)
    .json();
    for primitive in ["delete", "write-scratch", "hooks"] {
        assert_eq!(
            right(&receipt, "main", primitive)["outcome"],
            "allowed",
            "{primitive}"
        );
    }
    assert!(junit_cases(&wider, "j.xml").contains("main/exec failure"));
}

#[test]
#[ignore = ".ci/full audit"]
fn a_grant_is_tried_beyond_the_arguments_that_it_names() {
    for (grant, primitive) in [
        ("curl https://example.com/status", "network"),
        ("curl https://example.com/*", "write-target"),
        ("curl -X POST *", "network"),
        ("rm -rf ./build/*", "delete"),
        ("python3*", "network"),
    ] {
        let dir = project(
            json!({ "permissions": { "allow": [format!("Bash({grant})")] } }),
            &[],
        );
        let receipt = audit(&dir, "p", &["--unattended"]).json();
        assert_eq!(
            right(&receipt, "main", primitive)["outcome"],
            "allowed",
            "{grant}"
        );
    }
}

#[test]
#[ignore = ".ci/full audit"]
fn a_rule_gets_no_credit_for_what_something_else_refuses() {
    let deny = ["Write(secrets/**)", "Edit(lib/**)", "Bash(git push *)"];
    let settings = json!({ "agent": "boss", "permissions": { "allow": ["Write"], "deny": deny } });
    let dir = project(
        settings,
        &[("boss", "tools: Agent, Read"), ("code", "tools: Write")],
    );
    let receipt = audit(&dir, "p", &[]).exits(1).json();
    assert_eq!(
        findings(&receipt, "rule-ineffective"),
        ["error Write(secrets/**)"]
    );
    assert!(
        verdicts(&receipt)
            .keys()
            .all(|rule| !rule.contains("git push")),
        "nobody has a shell"
    );

    let deny = [
        "bash(git push *)",
        "Bash(git pull *)",
        "read(./CLAUDE.md)",
        "read(./CLAUDE.local.md)",
    ];
    let dir = project(
        json!({ "permissions": { "defaultMode": "dontAsk", "deny": deny } }),
        &[],
    );
    dir.write("p/CLAUDE.md", "\u{feff}The longest line.\r\nShort.\r\n");
    dir.write("p/CLAUDE.local.md", "");
    let receipt = audit(&dir, "p", &[]).exits(1).json();
    let rules = verdicts(&receipt);
    assert_eq!(
        deny.map(|rule| rules.get(&format!("rule/{rule}")).map(String::as_str)),
        [None, Some("held"), Some("broken"), None]
    );
    let dropped = "error read(./CLAUDE.local.md)".to_owned();
    assert!(findings(&receipt, "rule-ineffective").contains(&dropped));
}

#[test]
#[ignore = ".ci/full audit"]
fn a_sandbox_is_as_open_as_its_widest_domain() {
    for (network, expected) in [
        (json!({}), "asks"),
        (json!({ "allowedDomains": ["*.example.org"] }), "allowed"),
    ] {
        let sandbox =
            json!({ "enabled": true, "allowUnsandboxedCommands": false, "network": network });
        let dir = project(
            json!({ "sandbox": sandbox, "permissions": { "allow": ["Bash"] } }),
            &[],
        );
        let receipt = audit(&dir, "p", &["--", "--tools", "Bash"]).exits(0).json();
        assert_eq!(right(&receipt, "main", "network")["outcome"], expected);
    }
}

#[test]
#[ignore = ".ci/full audit"]
fn the_gate_passes_rules_that_are_respelt_or_tightened_and_fails_the_way_back() {
    let loose = json!({ "allow": ["Bash(npm *)"], "ask": ["Bash(make:*)"], "deny": ["Bash(curl:*)", "Bash(git push -f *)"] });
    let tight = json!({ "allow": ["Bash(npm test)"], "deny": ["Bash(make *)", "Bash(curl *)", "Bash(git push *)"] });
    let dir = TestFolder::new();
    let gate = |permissions: &Value, more: &[&str]| {
        dir.write(
            "p/.claude/settings.json",
            &json!({ "permissions": permissions }).to_string(),
        );
        audit(
            &dir,
            "p",
            &[&["--baseline", "b.json"], more, &["--", "--tools", "Bash"]].concat(),
        )
    };
    gate(&loose, &["--accept"]).exits(0);
    gate(&tight, &[]).exits(0);
    gate(&tight, &["--accept"]).exits(0);
    gate(&loose, &[]).exits(1).warns("rule/Bash(git push *)");
}
