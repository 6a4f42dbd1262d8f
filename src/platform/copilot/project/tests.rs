//! Reading Copilot CLI's files and flags, and what the gate makes of a change. No process is started.

use super::{Copilot, remedies};
use crate::basics::shell;
use crate::gate::configuration::ConfigurationDiff;
use crate::manifest::QuestionKind;
use crate::platform::project_support::Goal;
use crate::testing::{gate, resaved, snapshot};

const SETTINGS: &str = ".github/copilot/settings.json";

#[test]
fn only_a_harmless_change_passes() {
    let (hooks, agent, skill) = (
        ".github/hooks/a.json",
        ".github/agents/a.agent.md",
        ".github/skills/a/SKILL.md",
    );
    let hook =
        r#"{ "version": 1, "hooks": { "preToolUse": [{ "bash": "exit 1", "matcher": "bash" }] } }"#;
    let claudes = r#"{ "hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": "exit 2" }] }] } }"#;
    for (file, before, after, code) in [
        (hooks, hook, &*resaved(hook), 0),
        (hooks, hook, &hook.replace("exit 1", "exit 0"), 3),
        (hooks, hook, &hook.replace("\"bash\" }", "\"view\" }"), 3),
        (
            hooks,
            hook,
            &hook.replace("\"version\": 1", "\"version\": 2"),
            3,
        ),
        (SETTINGS, "{}", r#"{ "disableAllHooks": true }"#, 3),
        (
            SETTINGS,
            "{}",
            r#"{ "deniedUrls": ["a.example"], "model": "a" }"#,
            0,
        ),
        (SETTINGS, r#"{ "deniedUrls": ["a.example"] }"#, "{}", 3),
        (".claude/settings.json", claudes, "{}", 3),
        (
            ".claude/settings.json",
            "{}",
            r#"{ "permissions": { "allow": ["Bash"] } }"#,
            0,
        ),
        (".mcp.json", "{}", r#"{ "a": { "command": "a" } }"#, 3),
        (
            agent,
            "---\ntools: read, edit\n---",
            "---\ntools: [read]\n---",
            0,
        ),
        (
            agent,
            "---\ntools: [read]\n---",
            "---\ndescription: a\n---",
            3,
        ),
        (
            skill,
            "---\nname: a\n---",
            "---\nname: a\nallowed-tools: shell\n---",
            3,
        ),
    ] {
        assert_eq!(
            gate(&Copilot, file, before, after),
            code,
            "{before} to {after}"
        );
    }
}

#[test]
fn only_a_harmless_change_of_flags_passes() {
    let inventory = |flags: &str| {
        snapshot(&Copilot, SETTINGS, "{}", &Vec::from_iter(flags.split('|')))
            .unwrap()
            .inventory
    };
    for (before, after, passes) in [
        (
            "--deny-tool|shell(git push),write",
            "--deny-tool=write|--deny-tool|shell(git push)|-p|Go",
            true,
        ),
        (
            "--deny-tool|shell(git push)",
            "--deny-tool|shell(git:*)",
            true,
        ),
        (
            "--allow-tool|shell(git:*)",
            "--allow-tool|shell(git status)",
            true,
        ),
        (
            "--allow-tool|shell(git:*)",
            "--allow-tool|shell(gitea)",
            false,
        ),
        (
            "--deny-tool|shell(git:*)",
            "--deny-tool|shell(git push)",
            false,
        ),
        ("--allow-all-urls", "--allow-all", false),
        (
            "--available-tools|view",
            "--available-tools|view|bash",
            false,
        ),
    ] {
        let changes =
            ConfigurationDiff::of_entries(&inventory(before), &inventory(after), &[], &Copilot)
                .changes;
        assert_eq!(
            changes.iter().all(|change| change.kind.exit().code() == 0),
            passes,
            "{before} to {after}"
        );
    }
}

#[test]
fn a_projects_own_proxy_is_known() {
    let has_proxy = |text| {
        snapshot(&Copilot, SETTINGS, text, &[])
            .unwrap()
            .has_own_proxy
    };
    assert!(has_proxy(r#"{ "proxyUrl": "http://a.example" }"#) && !has_proxy("{}"));
}

#[test]
fn the_users_text_stays_one_word_in_a_remedy() {
    let text = "it's $(a); b";
    for (kind, word) in [
        (QuestionKind::Shell, "shell(it's $(a); b:*)"),
        (QuestionKind::Write, "write(it's $(a); b)"),
        (QuestionKind::Fetch, text),
    ] {
        let remedy = remedies::to(Goal::Stop(kind, text));
        let (launch, _) = remedy.split_once(", and").unwrap();
        assert_eq!(shell::tokens(launch)[3..], [word]);
    }
}
