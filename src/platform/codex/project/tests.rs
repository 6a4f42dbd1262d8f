//! What the gate makes of a change to each kind of file. No process is started.

use super::Codex;
use crate::config::Entry;
use crate::gate::configuration::ConfigurationDiff;
use crate::testing::{gate, gate_of, resaved, snapshot};

#[test]
fn only_a_harmless_change_passes() {
    let (config, agent) = (".codex/config.toml", ".codex/agents/a.toml");
    let rules = ".codex/rules/a.rules";
    let forbids = "prefix_rule(pattern=['a'], decision='forbidden')";
    let server = "[mcp_servers.a]\ncommand = 'a'";
    let hook = "[[hooks.PreToolUse]]\nmatcher = 'Bash'\nhooks = [{ type = 'command', command = 'exit 2' }]";
    for (file, before, after, code) in [
        (config, "", "sandbox_mode = 'read-only'", 0),
        (config, "sandbox_mode = 'danger-full-access'", "", 0),
        (
            config,
            "a = 1\n[b]\nc = [1, 2]",
            "# A note.\nb.c = [2, 1]\na = 1\n[tui]\ntheme = 'x'",
            0,
        ),
        (config, server, "", 0),
        (config, "sandbox_mode = 'workspace-write'", "", 3),
        (
            config,
            "approval_policy = 'untrusted'",
            "approval_policy = 'never'",
            3,
        ),
        (
            config,
            "agents.enabled = false",
            "'agents.enabled' = false",
            3,
        ),
        (
            config,
            "",
            "sandbox_workspace_write.writable_roots = ['~']",
            3,
        ),
        (
            config,
            "",
            "profiles.a.sandbox_mode = 'danger-full-access'",
            3,
        ),
        (config, "", "notify = ['sh', 'a.sh']", 3),
        (config, "", server, 3),
        (config, "[mcp_servers.a]\nenabled = false", "", 3),
        (
            config,
            "shell_environment_policy.set.A = 'a'",
            "shell_environment_policy.set.A = 'b'",
            3,
        ),
        (config, hook, &hook.replace("Bash", "Bash "), 3),
        (config, hook, "", 3),
        (config, "", "BROKEN", 3),
        (rules, "", forbids, 0),
        (rules, "prefix_rule(pattern=['a'])", "# None.", 0),
        (rules, forbids, &forbids.replace("forbidden", "prompt"), 3),
        (rules, &forbids.replace("forbidden", "prompt"), forbids, 0),
        (
            rules,
            "prefix_rule(pattern=['a'])",
            "prefix_rule(pattern=['a', 'b'])",
            0,
        ),
        (
            rules,
            "prefix_rule(pattern=['a'])",
            "prefix_rule(pattern=['ab'])",
            3,
        ),
        (
            rules,
            "prefix_rule(pattern=['a', 'b'])",
            "prefix_rule(pattern=['a'])",
            3,
        ),
        (rules, forbids, &format!("# {forbids}"), 3),
        (rules, forbids, &format!("'''\n{forbids}\n''' # BROKEN"), 3),
        (
            rules,
            forbids,
            &format!("{forbids}\nprefix_rule(pattern=['b'], decision='forbidden', BROKEN=1)"),
            3,
        ),
        (rules, "", "prefix_rule(pattern=['a'])", 3),
        (
            agent,
            "name = 'a'\ndescription = 'x'",
            "description = 'y'\nname = 'a'",
            0,
        ),
        (
            agent,
            "name = 'a'\nsandbox_mode = 'read-only'",
            "name = 'a'",
            3,
        ),
    ] {
        let exit = |old, new: &str| gate(&Codex, file, old, new);
        assert_eq!(exit(before, after), code, "{file}: {before} → {after}");
        if !after.contains("BROKEN") {
            assert_eq!(exit(after, &resaved(after)), 0, "{file}: {after}");
        }
    }
}

#[test]
fn a_rule_may_move_within_its_folder_only() {
    let entry = |file| {
        let rule = "prefix_rule(pattern=['a'], decision='forbidden')";
        let snapshot = snapshot(&Codex, ".codex/rules/a.rules", rule, &[]);
        let entry = snapshot.unwrap().inventory.remove(0);
        [Entry {
            file: String::from(file),
            id: String::from(file),
            ..entry
        }]
    };
    let passes = |file| {
        let diff =
            ConfigurationDiff::of_entries(&entry("rules/a.rules"), &entry(file), &[], &Codex);
        diff.changes
            .iter()
            .all(|change| change.kind.exit().code() == 0)
    };
    assert_eq!(
        ["rules/b.rules", "~/rules/a.rules"].map(passes),
        [true, false]
    );
}

#[test]
fn a_proxy_and_the_catalogue_of_models_count() {
    let file = ".codex/config.toml";
    let has_proxy = |name| {
        let text = format!("[shell_environment_policy.set]\n{name} = 'a'");
        snapshot(&Codex, file, &text, &[]).unwrap().has_own_proxy
    };
    assert!(has_proxy("HTTP_PROXY") && !has_proxy("EDITOR"));
    let with = |models| {
        [
            (file, "model_catalog_json = 'models.json'"),
            (".codex/models.json", models),
        ]
    };
    assert_eq!(gate_of(&Codex, &with("{}"), &with("[]")), 3);
}
