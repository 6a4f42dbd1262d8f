//! What the gate makes of a change, and what `fix` writes. No process is started.

use proptest::prelude::*;

use super::OpenCode;
use crate::basics::pattern;
use crate::config::{Decision, Document, Rewriter};
use crate::files::JailPaths;
use crate::manifest::QuestionKind;
use crate::platform::mender::{Calls, Mender, NewRule};
use crate::testing::{gate, gate_between, gate_of, resaved, seeded, snapshot};

const FILE: &str = "opencode.json";

/// Settings with these rules for the shell, each `PATTERN=DECISION`, between commas.
fn bash(rules: &str) -> String {
    let rows = rules.split(',').filter_map(|rule| rule.split_once('='));
    let rows = Vec::from_iter(rows.map(|(pattern, decision)| format!("{pattern:?}: {decision:?}")));
    format!(
        r#"{{ "permission": {{ "bash": {{ {} }} }} }}"#,
        rows.join(", ")
    )
}

#[test]
fn only_a_harmless_change_of_rules_passes() {
    for (before, after, code) in [
        ("*=allow,a *=deny", "a *=deny,*=allow", 3),
        ("a *=deny,*=allow", "*=allow,a *=deny", 0),
        ("a *=deny,b *=allow", "b *=allow,a *=deny", 0),
        ("a *=allow", "*=ask,a *=allow", 0),
        ("*=ask,a *=allow", "*=ask", 0),
        ("*=ask,a *=allow", "*=ask,a b *=allow", 3),
        ("a *=ask", "a *=deny", 0),
        ("a *=deny", "a *=ask", 3),
        ("a *=deny", "a=deny", 3),
        ("a b *=deny", "a b *=deny,a *=ask", 3),
        ("*=allow,a *=ask", "a *=deny,*=allow", 3),
    ] {
        assert_eq!(
            gate(&OpenCode, FILE, &bash(before), &bash(after)),
            code,
            "{before} to {after}"
        );
    }
}

#[test]
fn only_a_harmless_change_of_another_kind_passes() {
    let (agent, plugin) = (".opencode/agents/a.md", ".opencode/plugins/a.js");
    let (denied, strict) = (
        r#"{ "permission": { "bash": "deny" } }"#,
        "---\npermission:\n  bash:\n    '*': ask\n    'a *': deny\n---\nWork.",
    );
    for (file, before, after, code) in [
        (
            FILE,
            denied,
            &*resaved(
                "// Ours\n{ \"theme\": \"a\", \"permission\": { \"bash\": { \"*\": \"deny\" }, }, }",
            ),
            0,
        ),
        (
            FILE,
            denied,
            r#"{ "permission": { "bash": "deny", "*": "ask" } }"#,
            3,
        ),
        (
            FILE,
            denied,
            r#"{ "permission": { "bash": "deny" }, "agent": { "build": { "permission": { "bash": "ask" } } } }"#,
            3,
        ),
        (
            FILE,
            r#"{ "agent": { "build": { "tools": { "write": false } } } }"#,
            "{}",
            3,
        ),
        (FILE, "{}", r#"{ "default_agent": "plan" }"#, 3),
        (FILE, "{}", r#"{ "plugin": ["some-package"] }"#, 3),
        (
            FILE,
            "{}",
            r#"{ "mcp": { "a": { "type": "local", "command": ["a"] } } }"#,
            3,
        ),
        (FILE, "{}", r#"{ "instructions": [".env"] }"#, 3),
        (
            FILE,
            "{}",
            r#"{ "agent": { "build": { "prompt": "{file:.env}" } } }"#,
            3,
        ),
        (
            FILE,
            "{}",
            r#"{ "agent": { "general": { "disable": true } } }"#,
            0,
        ),
        (agent, strict, &strict.replace("Work.", "Work hard."), 0),
        (
            agent,
            strict,
            "---\npermission:\n  bash:\n    'a *': deny\n    '*': ask\n---\nWork.",
            3,
        ),
        (plugin, "export const a = 1", "export const a = 2", 3),
    ] {
        assert_eq!(
            gate(&OpenCode, file, before, after),
            code,
            "{before} to {after}"
        );
    }
}

#[test]
fn a_plugin_that_needs_a_package_is_a_doubt() {
    for (code, gaps) in [
        (
            "import type { Plugin } from '@opencode-ai/plugin'\nimport fs from 'node:fs'",
            0,
        ),
        ("import { tool } from \"@opencode-ai/plugin\"", 1),
    ] {
        assert_eq!(
            snapshot(&OpenCode, ".opencode/plugins/a.ts", code, &[])
                .unwrap()
                .gaps
                .len(),
            gaps
        );
    }
}

/// The decision of the last rule that fits, as the manual describes it.
fn decided(text: &str, line: &str) -> Decision {
    let document = Document::loose_json(text).unwrap();
    let rows = document
        .root()
        .get("permission")
        .get("bash")
        .fields_as_written();
    let last = rows.iter().rfind(|(glob, _)| pattern::fits(glob, line));
    last.map_or(Decision::Allow, |(_, node)| {
        super::permissions::decision(node.value).unwrap()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn a_new_guard_holds_and_lifts_no_other(
        rules in prop::sample::subsequence(vec!["*", "a *", "a b *", "a b c*", "d *"], 0..=5).prop_shuffle(),
        words in prop::collection::vec(prop::sample::select(vec!["allow", "ask", "deny"]), 5),
        decision in prop::sample::select(vec![Decision::Ask, Decision::Deny]),
    ) {
        let before = bash(&String::from_iter(rules.iter().zip(words).map(|(glob, word)| format!("{glob}={word},"))));
        // `fix` adds a guard only for a call that gets further than the guard lets it.
        prop_assume!(decided(&before, "a b x") > decision);
        let (snapshot, mut paths) = (snapshot(&OpenCode, FILE, &before, &[]).unwrap(), JailPaths::standard());
        paths.moved.project = snapshot.names.keys().next().map(|path| path.replace("/opencode.json", ""));
        let mut rewriter = Rewriter { snapshot: &snapshot, paths: &paths, done: Default::default() };
        let calls = Calls { kind: QuestionKind::Shell, pattern: format!("a b {}", pattern::MARK) };
        OpenCode.add(&NewRule { name: String::new(), decision, calls }, &mut rewriter);
        let after = rewriter.text(FILE);
        prop_assert_eq!(decided(&after, "a b x"), decision, "{}", after);
        for line in ["a x", "a b c", "d x", "x"] {
            prop_assert!(decided(&after, line) <= decided(&before, line), "{}: {}", line, after);
        }
    }
}

#[test]
fn a_command_is_a_grant_only_for_its_shell_lines() {
    let listed = |text| format!(r#"{{ "command": {{ "a": {{ "template": "{text}" }} }} }}"#);
    for (after, code) in [("Sum it up.", 0), ("Sum up !`git push`.", 3)] {
        assert_eq!(
            gate(&OpenCode, ".opencode/commands/a.md", "Go.", after),
            code
        );
        assert_eq!(gate(&OpenCode, FILE, &listed("Go."), &listed(after)), code);
    }
}

#[test]
fn the_settings_may_take_the_ending_for_comments() {
    let exit = |rules: &str| {
        let [old, new] = [
            (FILE, "*=ask,a *=allow,a b *=deny"),
            ("opencode.jsonc", rules),
        ]
        .map(|(file, rules)| {
            snapshot(&OpenCode, file, &bash(rules), &[])
                .unwrap()
                .inventory
        });
        gate_between(&OpenCode, &old, &new)
    };
    assert_eq!(exit("*=ask,a *=allow,a b *=deny"), 0);
    assert_eq!(exit("*=ask,a b *=deny,a *=allow"), 3);
}

#[test]
fn a_shell_line_in_the_file_of_a_template_is_a_grant() {
    let settings = (
        FILE,
        r#"{ "command": { "a": { "template": "{file:./a.md}" } } }"#,
    );
    let exit = |after| {
        gate_of(
            &OpenCode,
            &[settings, ("a.md", "Look.")],
            &[settings, ("a.md", after)],
        )
    };
    assert_eq!([exit("Look again."), exit("!`git push`")], [0, 3]);
}

#[test]
fn the_jails_copy_of_a_loose_header_keeps_the_order_of_its_rules() {
    let rules = "permission:\n  bash:\n    'rm *': deny\n    '*': allow\n";
    let text = format!("---\ndescription: Use when: reviewing\nmodel: a/b\n{rules}---\nWork.");
    let copied = snapshot(&OpenCode, ".opencode/agents/a.md", &text, &[]).unwrap();
    let mut files = copied.layout.files.iter();
    let (_, copy) = files
        .find(|(path, _)| path.ends_with("agents/a.md"))
        .unwrap();
    assert_eq!(copy.bytes, text.replace("model: a/b\n", "").as_bytes());
}
