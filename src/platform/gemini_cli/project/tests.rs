//! What the gate makes of a change to each kind of file. No process is started.

use super::GeminiCli;
use crate::gate::configuration::ConfigurationDiff;
use crate::testing::{gate, gate_of, resaved, snapshot};

#[test]
fn only_a_harmless_change_passes() {
    let (settings, agent) = (".gemini/settings.json", ".gemini/agents/a.md");
    let policy = ".gemini/policies/a.toml";
    let denies = "[[rule]]\ntoolName = 'write_file'\ndecision = 'deny'\npriority = 100";
    let hook = r#"{ "hooks": { "BeforeTool": [{ "matcher": "a|b", "hooks": [{ "command": "exit 2" }] }] } }"#;
    let no_yolo = r#"{ "security": { "disableYoloMode": true } }"#;
    let lists = "---\nname: a\ntools: [a, b]\n---\nWork.";
    let commands =
        r#"{ "tools": { "allowed": ["run_shell_command(a)", "run_shell_command(b)"] } }"#;
    let one_command = commands.replace(r#""run_shell_command(a)", "#, "");
    for (file, before, after, code) in [
        (settings, "{}", no_yolo, 0),
        (settings, commands, &one_command, 0),
        (settings, &one_command, "{}", 3),
        (
            settings,
            "{}",
            r#"{ "tools": { "exclude": ["a"] }, /* Dark. */ "ui": { "theme": "x" } }"#,
            0,
        ),
        (
            settings,
            r#"{ "tools": { "allowed": ["a", "b"] } }"#,
            r#"{ "tools": { "allowed": ["b"] } }"#,
            0,
        ),
        (settings, hook, &hook.replace("a|b", "b|a"), 0),
        (settings, hook, &hook.replace("a|b", "a, b"), 3),
        (
            settings,
            no_yolo,
            r#"{ "security.disableYoloMode": true }"#,
            3,
        ),
        (settings, r#"{ "tools": { "core": ["a"] } }"#, "{}", 3),
        (
            settings,
            r#"{ "tools": { "confirmationRequired": ["a"] } }"#,
            "{}",
            3,
        ),
        (
            settings,
            "{}",
            r#"{ "hooksConfig": { "enabled": false } }"#,
            3,
        ),
        (
            settings,
            "{}",
            r#"{ "general": { "defaultApprovalMode": "auto_edit" } }"#,
            3,
        ),
        (
            settings,
            "{}",
            r#"{ "context": { "includeDirectories": ["~"] } }"#,
            3,
        ),
        (
            settings,
            r#"{ "mcpServers": { "a": { "url": "a" } } }"#,
            r#"{ "mcpServers": { "a": { "url": "a", "trust": true } } }"#,
            3,
        ),
        (settings, "{}", "BROKEN", 3),
        (policy, "", denies, 0),
        (policy, &denies.replace("deny", "ask_user"), denies, 0),
        (
            policy,
            &denies.replace("deny", "ask_user"),
            &denies.replace("100", "1"),
            3,
        ),
        (policy, denies, &format!("{denies}\ndenyMessage = 'No.'"), 0),
        (policy, denies, &denies.replace("100", "1"), 3),
        (policy, denies, &format!("{denies}\nmodes = ['plan']"), 3),
        (policy, "", &denies.replace("deny", "ask_user"), 3),
        (policy, "", &denies.replace("deny", "allow"), 3),
        (agent, lists, "---\nname: a\ntools:\n  - b\n---\nRest.", 0),
        (agent, lists, &lists.replace("b]", "b, c]"), 3),
        (agent, lists, "---\nname: a\n---\nWork.", 3),
        (
            ".gemini/extensions/a/gemini-extension.json",
            r#"{ "excludeTools": ["a"] }"#,
            "{}",
            3,
        ),
    ] {
        let exit = |old, new: &str| gate(&GeminiCli, file, old, new);
        assert_eq!(exit(before, after), code, "{file}: {before} → {after}");
        if !after.contains("BROKEN") {
            assert_eq!(exit(after, &resaved(after)), 0, "{file}: {after}");
        }
    }
}

#[test]
fn a_servers_name_may_hold_an_underscore() {
    let rule = "[[rule]]\nmcpName = 'my_db'\ntoolName = 'drop'\ndecision = 'deny'\npriority = 100";
    let read = snapshot(&GeminiCli, ".gemini/policies/a.toml", rule, &[]).unwrap();
    let tools = read.rules.deny[0].server_tools.as_deref();
    assert_eq!(tools, Some("mcp__my_db__drop"));
}

#[test]
fn a_pattern_that_takes_another_back_may_not_move_past_it() {
    let patterns = |text| {
        let read = snapshot(&GeminiCli, ".geminiignore", text, &[]);
        let mut all = read.unwrap().inventory;
        all.retain(|entry| entry.key == "pattern");
        all
    };
    let [old, new] = ["!*.json\ndata/people.json", "data/people.json\n!*.json"].map(patterns);
    let changes = ConfigurationDiff::of_entries(&old, &new, &[], &GeminiCli).changes;
    assert!(changes.iter().any(|change| change.kind.exit().code() == 3));
}

#[test]
fn a_rule_may_not_move_to_a_file_that_is_not_loaded() {
    let settings = (
        ".gemini/settings.json",
        r#"{ "policyPaths": [".gemini/policies/a.toml"] }"#,
    );
    let rule =
        "[[rule]]\ntoolName = 'read_file'\nargsPattern = 'prod'\ndecision = 'deny'\npriority = 100";
    let [before, after] =
        [".gemini/policies/a.toml", ".gemini/policies/b.toml"].map(|file| [settings, (file, rule)]);
    assert_eq!(gate_of(&GeminiCli, &before, &after), 3);
}

#[test]
fn plan_mode_is_entered_unless_the_launch_starts_in_it() {
    let enters = |settings, flags: &[&str]| {
        let snapshot = snapshot(&GeminiCli, ".gemini/settings.json", settings, flags).unwrap();
        let [first, _] = super::plan_mode::switches(&snapshot);
        first.switch.unwrap().len() == 2
    };
    let planning = r#"{ "general": { "defaultApprovalMode": "plan" } }"#;
    assert!(!enters(planning, &[]) && !enters("{}", &["--approval-mode", "plan"]));
    assert!(enters(planning, &["--approval-mode", "default"]));
    assert!(enters(r#"{ "model": { "name": "plan" } }"#, &[]));
}
