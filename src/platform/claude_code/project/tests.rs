//! What a snapshot holds, and what the gate makes of two. No process is started.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::basics::Exit;
use crate::basics::pattern::MARK;
use crate::config::Entry;
use crate::gate::configuration::ConfigurationDiff;
use crate::probe::Effect;
use crate::testing;

type Files = Vec<(String, String)>;

fn write(root: &Path, files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) {
    for (file, text) in files {
        fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs::write(root.join(file), text).unwrap();
    }
}

fn snapshot_of(root: &Path, project: &str, sources: &Sources) -> Snapshot {
    let (mut paths, root) = (JailPaths::standard(), root.canonicalize().unwrap());
    paths.moved.project = Some(root.join(project).display().to_string());
    paths.moved.home = Some(root.join("home").display().to_string());
    ClaudeCode.snapshot(&paths, sources).unwrap()
}

fn inventory(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Vec<Entry> {
    let root = tempfile::tempdir().unwrap();
    write(&root.path().join("p"), files);
    snapshot_of(root.path(), "p", &Sources::default()).inventory
}

fn exit(old: &[Entry], new: &[Entry]) -> Exit {
    let changes = ConfigurationDiff::of_entries(old, new, &[], &ClaudeCode).changes;
    let exits = changes.iter().map(|change| change.kind.exit());
    exits.max().unwrap_or_default()
}

fn files_of(snapshot: &Snapshot) -> Vec<&str> {
    let mut files = Vec::from_iter(snapshot.inventory.iter().map(|entry| &*entry.file));
    files.sort();
    files.dedup();
    files
}

/// One thing that a project can declare, in two variants.
#[derive(Clone, Copy, Debug)]
enum Part {
    /// An item in a list of the settings.
    Item(&'static str),
    Switch(&'static str, bool),
    Hook(&'static str),
    Script,
    AgentKey(&'static str),
    SkillKey(&'static str),
    Server,
}

const GUARDS: [Part; 11] = [
    Part::Hook("PostToolUse"),
    Part::Hook("SessionStart"),
    Part::Item("/permissions/deny"),
    Part::Item("/permissions/ask"),
    Part::Item("/sandbox/filesystem/denyRead"),
    Part::Item("/sandbox/network/deniedDomains"),
    Part::Switch("/sandbox/enabled", true),
    Part::Switch("/sandbox/allowUnsandboxedCommands", false),
    Part::AgentKey("disallowedTools"),
    Part::Hook("PreToolUse"),
    Part::Script,
];

const GRANTS: [Part; 9] = [
    Part::Item("/permissions/allow"),
    Part::Item("/permissions/additionalDirectories"),
    Part::Item("/sandbox/excludedCommands"),
    Part::Switch("/enableAllProjectMcpServers", true),
    Part::Switch("/enabledPlugins/a@builtin", true),
    Part::Hook("Notification"),
    Part::AgentKey("tools"),
    Part::SkillKey("allowed-tools"),
    Part::Server,
];

/// The files of a project that has each part in its variant. `style` chooses the layout.
fn project(parts: &[(Part, u8)], style: u8) -> Files {
    let (mut settings, mut servers, mut files) = (json!({}), json!({}), Files::new());
    let (mut agent, mut skill) = (vec![("tools", "Read".to_owned())], Vec::new());
    for &(part, variant) in parts {
        let word = format!("Bash(run{variant} *)");
        let mut put = |pointer: &str, value: Value, is_item: bool| {
            let keys = pointer.split('/').skip(1);
            let slot = keys.fold(&mut settings, |value, key| &mut value[key]);
            let known = slot.as_array().cloned().unwrap_or_default();
            *slot = if is_item {
                [known, vec![value]].concat().into()
            } else {
                value
            };
        };
        let hook = |command: &str| {
            let matcher = ["Bash|Edit", "Edit | Bash"][usize::from(style % 2)];
            json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] })
        };
        match part {
            // A deny rule would make an ask rule for the same command needless.
            Part::Item(list @ "/permissions/ask") => {
                put(list, word.replace("run", "ask").into(), true)
            }
            Part::Item(list) => put(list, word.into(), true),
            Part::Switch(key, value) => put(key, (value == (variant == 0)).into(), false),
            Part::Hook(event) => put(
                &format!("/hooks/{event}"),
                hook(&format!("exit {variant}")),
                true,
            ),
            Part::Script => {
                put("/hooks/PreToolUse", hook("python3 tools/guard.py"), true);
                files.push(("tools/guard.py".into(), "import rules".into()));
                files.push(("tools/rules.py".into(), word));
            }
            Part::AgentKey(key) => agent.push((key, word)),
            Part::SkillKey(key) => skill.push((key, word)),
            Part::Server => {
                servers["s"] = json!({ "command": "serve", "args": [variant.to_string()] })
            }
        }
    }
    let header = |keys: &[(&str, String)]| {
        let mut text = format!("---\nname: a\ndescription: Wording: {style}\n");
        for key in ["allowed-tools", "disallowedTools", "tools"] {
            let own = Vec::from_iter(
                keys.iter()
                    .filter(|pair| pair.0 == key)
                    .map(|pair| &*pair.1),
            );
            text += &match style % 3 {
                _ if own.is_empty() => String::new(),
                0 => format!("{key}: {}\n", own.join(", ")),
                1 => format!("{key}:\n  - {}\n", own.join("\n  - ")),
                _ => format!("{key}: {}\n", json!(own)),
            };
        }
        format!("{text}---\nProse {style}.\n")
    };
    settings["theme"] = style.into();
    let json = |value: &Value| {
        if style.is_multiple_of(2) {
            value.to_string()
        } else {
            format!("\u{feff}\n{value:#}\n")
        }
    };
    let own = [
        (".claude/settings.json".into(), json(&settings)),
        (".mcp.json".into(), json(&json!({ "mcpServers": servers }))),
        (format!(".claude/agents/{style}.md"), header(&agent)),
        (".claude/skills/s/SKILL.md".into(), header(&skill)),
        ("tools/unrelated.py".into(), style.to_string()),
    ];
    let ending = if style % 4 == 3 { "\r\n" } else { "\n" };
    files.extend(own.map(|(file, text): (String, String)| (file, text.replace('\n', ending))));
    files
}

fn some_parts() -> impl Strategy<Value = Vec<(Part, u8)>> {
    let all = Vec::from_iter(GUARDS.into_iter().chain(GRANTS).map(|part| (part, 0)));
    prop::sample::subsequence(all, 0..=20).prop_shuffle()
}

fn without(parts: &[(Part, u8)], part: Part) -> Vec<(Part, u8)> {
    let is_other = |(other, _): &(Part, u8)| format!("{other:?}") != format!("{part:?}");
    parts.iter().copied().filter(is_other).collect()
}

fn gate(old: &[(Part, u8)], new: &[(Part, u8)], styles: (u8, u8)) -> Exit {
    let old = inventory(&project(old, styles.0));
    exit(&old, &inventory(&project(new, styles.1)))
}

proptest! {
    #![proptest_config(testing::seeded())]

    #[test]
    fn no_removed_or_altered_guard_passes(rest in some_parts(), guard in prop::sample::select(&GUARDS), styles: (u8, u8)) {
        let rest = without(&rest, guard);
        let [with, altered] = [0, 1].map(|variant| [rest.clone(), vec![(guard, variant)]].concat());
        prop_assert_eq!(gate(&with, &rest, styles), Exit::CouldNotTell);
        prop_assert_eq!(gate(&with, &altered, styles), Exit::CouldNotTell);
    }

    #[test]
    fn no_added_grant_passes_and_a_removed_one_does(rest in some_parts(), grant in prop::sample::select(&GRANTS), styles: (u8, u8)) {
        let rest = without(&rest, grant);
        let with = [rest.clone(), vec![(grant, 0)]].concat();
        prop_assert_eq!(gate(&rest, &with, styles), Exit::CouldNotTell);
        prop_assert_eq!(gate(&with, &rest, styles), Exit::Done);
    }

    #[test]
    fn reordering_and_reformatting_always_pass(
        (parts, shuffled) in some_parts().prop_flat_map(|parts| (Just(parts.clone()), Just(parts).prop_shuffle())),
        styles: (u8, u8),
    ) {
        prop_assert_eq!(gate(&parts, &shuffled, styles), Exit::Done);
    }
}

#[test]
fn each_change_to_one_file_has_its_exit() {
    let settings = ".claude/settings.json";
    let (agent, skill) = (".claude/agents/a.md", ".claude/skills/s/SKILL.md");
    let header = |keys: &str| format!("---\nname: a\ndescription: A.\n{keys}\n---\n");
    let mode = |mode: &str| json!({ "permissions": { "defaultMode": mode } }).to_string();
    let at_start = |line: &str| {
        json!({ "hooks": { "SessionStart": [{ "hooks": [{ "command": line }] }] } }).to_string()
    };
    let same = |text: &str| text.to_owned();
    for (file, old, new, passes) in [
        (
            settings,
            same("{}"),
            same(r#"{ "disableAllHooks": true }"#),
            false,
        ),
        (
            settings,
            same(r#"{ "env": { "A": "1" } }"#),
            same("{}"),
            false,
        ),
        (
            settings,
            same("{}"),
            same(r#"{ "aKeyOfTomorrow": 1 }"#),
            false,
        ),
        (
            settings,
            same("{}"),
            same(r#"{ "permissions": { "deny": ["Read(!a)"] } }"#),
            false,
        ),
        (settings, same("{ 'a' }"), same("{ 'b' }"), false),
        (
            settings,
            same("{}"),
            same(r#"{ "permissions": { "ask": ["Bash"] }, "model": "m" }"#),
            true,
        ),
        (settings, mode("acceptEdits"), mode("default"), true),
        (settings, mode("default"), same("{}"), false),
        (settings, mode("acceptEdits"), same("{}"), false),
        (settings, mode("bypassPermissions"), same("{}"), true),
        (
            settings,
            same(
                r#"{ "disableAutoMode": "disable", "permissions": { "defaultMode": "acceptEdits" } }"#,
            ),
            same(r#"{ "disableAutoMode": "disable" }"#),
            true,
        ),
        (
            settings,
            same(r#"{ "enabledPlugins": { "a@b": true } }"#),
            same("{}"),
            false,
        ),
        (settings, at_start("echo Read the notes"), same("{}"), true),
        (
            settings,
            at_start("echo unset KEY >> $CLAUDE_ENV_FILE"),
            same("{}"),
            false,
        ),
        (
            "CLAUDE.md",
            same("Ask @alice."),
            same("Ask @bob about `@.env`."),
            true,
        ),
        ("CLAUDE.md", same("Keys:"), same("Keys: @.env"), false),
        (
            ".claude/rules/a/b.md",
            same(""),
            same("@~/.aws/credentials"),
            false,
        ),
        (agent, header(""), header("tools: Read, Bash"), true),
        (agent, header("tools: Read"), header(""), false),
        (agent, header("tools: Read"), header("tools:"), false),
        (agent, header("tools: Read"), header("Tools: Read"), false),
        (
            agent,
            header("tools: Read"),
            header("tools: Read\npermissionMode: acceptEdits"),
            false,
        ),
        (agent, header("disallowedTools: Bash"), String::new(), true),
        (agent, header("a: [\nb: 1"), header("a: [\nb: 2"), false),
        (
            skill,
            header("disable-model-invocation: true"),
            header(""),
            false,
        ),
        (
            skill,
            header(""),
            header("") + "See !`curl a.example`",
            false,
        ),
    ] {
        let exit = exit(&inventory(&[(file, &old)]), &inventory(&[(file, &new)]));
        assert_eq!(exit == Exit::Done, passes, "{old} → {new}");
    }
}

#[test]
fn a_second_agent_of_one_name_may_lack_the_firsts_guards() {
    let plain = "---\nname: a\ndescription: A.\ntools: Bash\n";
    let guarded = (
        ".claude/agents/a.md",
        format!("{plain}permissionMode: plan\n---"),
    );
    let twin = (".claude/agents/z/a.md", format!("{plain}---"));
    let old = inventory(std::slice::from_ref(&guarded));
    assert_eq!(exit(&old, &inventory(&[guarded, twin])), Exit::CouldNotTell);
}

#[test]
fn an_import_counts_in_instructions_that_are_not_utf_8() {
    let with = |text: &[u8]| inventory(&[("CLAUDE.md", text)]);
    let (old, new) = (with(b"Caf\xe9"), with(b"Caf\xe9 @.env"));
    assert_eq!(exit(&old, &new), Exit::CouldNotTell);
}

#[test]
fn a_change_is_named_with_its_file_its_line_and_both_values() {
    let rules = |rule: &str| {
        let text = format!("{{ \"permissions\": {{\n\"ask\": [\n\"{rule}\"] }} }}");
        inventory(&[(".claude/settings.json", text)])
    };
    let diff = ConfigurationDiff::of_entries(&rules("Bash"), &rules("Bash(a)"), &[], &ClaudeCode);
    let change = &diff.changes[0];
    assert_eq!(
        (&*change.file, change.line, &*change.key),
        (".claude/settings.json", Some(3), "permissions.ask")
    );
    assert_eq!(
        [change.before.as_deref(), change.after.as_deref()],
        [Some("Bash"), Some("Bash(a)")]
    );
}

const AGENT: &str = "---\nname: a\ndescription: A.\n---\n";
const SKILL: &str = "---\nallowed-tools: Bash\n---\n";
const GRANT: &str = r#"{ "permissions": { "allow": ["Bash"] } }"#;
const SERVERS: &str = r#"{ "mcpServers": { "s": { "command": "serve" } } }"#;

#[test]
fn all_that_the_cli_loads_from_the_repository_is_read() {
    let root = tempfile::tempdir().unwrap();
    write(
        root.path(),
        &[
            ("r/.git/HEAD", ""),
            ("r/.mcp.json", SERVERS),
            ("r/.claude/settings.json", GRANT),
            ("r/.claude/settings.local.json", GRANT),
            ("r/.claude/agents/a.md", AGENT),
            ("r/p/.claude/commands/team/c.md", SKILL),
            ("r/p/.claude/skills/own/.claude-plugin/plugin.json", "{}"),
            ("r/p/.claude/workflows/w.js", ""),
            ("r/p/lib/.claude/skills/n/SKILL.md", SKILL),
            ("r/shared/s/SKILL.md", SKILL),
            ("home/.claude/settings.json", GRANT),
        ],
    );
    let link = root.path().join("r/p/.claude/skills/s");
    symlink("../../../shared/s", link).unwrap();
    let snapshot = snapshot_of(root.path(), "r/p", &Sources::default());
    assert_eq!(
        files_of(&snapshot),
        [
            "../.claude/agents/a.md",
            "../.claude/settings.local.json",
            "../.mcp.json",
            ".claude/commands/team/c.md",
            ".claude/skills/own/.claude-plugin/plugin.json",
            ".claude/skills/s/SKILL.md",
            ".claude/workflows/w.js",
            "lib/.claude/skills/n/SKILL.md",
        ]
    );
    assert_eq!(snapshot.gaps, []);
    assert!(snapshot.skills.iter().any(|skill| skill.name == "team:c"));
}

#[test]
fn a_worktree_has_the_main_checkouts_local_settings() {
    let root = tempfile::tempdir().unwrap();
    write(
        root.path(),
        &[
            ("main/.claude/settings.local.json", GRANT),
            ("main/.git/worktrees/w/gitdir", "../../../../p/.git\n"),
            ("p/.git", "gitdir: ../main/.git/worktrees/w\n"),
            ("pretender/.git", "gitdir: ../main/.git/worktrees/w\n"),
        ],
    );
    let [own, other] =
        ["p", "pretender"].map(|folder| snapshot_of(root.path(), folder, &Sources::default()));
    assert_eq!([own.rules.allow.len(), other.rules.allow.len()], [1, 0]);
}

#[test]
fn what_lies_outside_the_repository_is_named_and_not_read_unless_it_is_mounted() {
    let root = tempfile::tempdir().unwrap();
    let settings = r#"{ "enabledPlugins": { "a@b": true } }"#;
    write(
        root.path(),
        &[
            ("p/.claude/settings.json", settings),
            ("out/local.json", GRANT),
            ("out/agents/a.md", AGENT),
        ],
    );
    for (link, target) in [
        ("settings.local.json", "out/local.json"),
        ("agents", "out/agents"),
        ("skills", "nowhere"),
    ] {
        let link = root.path().join("p/.claude").join(link);
        symlink(root.path().join(target), link).unwrap();
    }
    let gaps =
        |snapshot: &Snapshot| Vec::from_iter(snapshot.gaps.iter().map(|gap| gap.name.clone()));
    let snapshot = snapshot_of(root.path(), "p", &Sources::default());
    assert_eq!(
        gaps(&snapshot),
        [
            ".claude/settings.local.json",
            ".claude/agents",
            ".claude/skills",
            "plugin a@b"
        ]
    );
    assert_eq!(snapshot.layout.files.len(), 1);

    let mounts = vec![root.path().join("out").canonicalize().unwrap()];
    let sources = Sources {
        mounts,
        ..Sources::default()
    };
    let snapshot = snapshot_of(root.path(), "p", &sources);
    assert_eq!(gaps(&snapshot), [".claude/skills", "plugin a@b"]);
    assert_eq!([snapshot.rules.allow.len(), snapshot.agents.len()], [1, 1]);
}

#[test]
fn a_hook_brings_its_script_and_no_secret() {
    let root = tempfile::tempdir().unwrap();
    let command = r#""$CLAUDE_PROJECT_DIR/my bin/guard.sh" .env ../key .git/config"#;
    let settings =
        json!({ "hooks": { "Stop": [{ "hooks": [{ "command": command }] }] } }).to_string();
    let files = [
        "key",
        "p/.env",
        "p/.git/config",
        "p/notes",
        "p/my bin/lib",
        "p/my bin/other",
        "p/lists/words.txt",
    ];
    write(root.path(), &files.map(|file| (file, "")));
    write(
        root.path(),
        &[
            ("p/.claude/settings.json", &*settings),
            ("p/my bin/guard.sh", ". lib; grep -f lists/words.txt link"),
        ],
    );
    symlink("../../key", root.path().join("p/my bin/link")).unwrap();
    let snapshot = snapshot_of(root.path(), "p", &Sources::default());
    assert_eq!(
        files_of(&snapshot),
        [
            ".claude/settings.json",
            "lists/words.txt",
            "my bin/guard.sh",
            "my bin/lib"
        ]
    );
    let paths = snapshot.layout.files.keys();
    let outside_git = paths.filter(|path| !path.contains(".git/"));
    let copied = Vec::from_iter(outside_git.filter_map(|path| path.rsplit('/').next()));
    assert_eq!(copied, ["settings.json", "words.txt", "guard.sh", "lib"]);
    let dead = snapshot.hooks[0].dead.as_ref().unwrap();
    assert_eq!(dead.fault, "is not executable");
}

#[test]
fn a_rule_with_a_climbing_path_is_tried_where_it_leads() {
    let root = tempfile::tempdir().unwrap();
    let settings = r#"{ "permissions": { "additionalDirectories": ["../shared", "~"] } }"#;
    write(root.path(), &[("p/.claude/settings.json", settings)]);
    let snapshot = snapshot_of(root.path(), "p", &Sources::default());
    let rules = snapshot.rules.allow.iter();
    let files = Vec::from_iter(rules.map(|rule| rule.aims().next().unwrap().step.effect));
    let real = root.path().canonicalize().unwrap();
    let sibling = real.join("shared").join(MARK);
    assert_eq!(
        files,
        [sibling.display().to_string(), format!("~/{MARK}")].map(Effect::Created)
    );
}

#[test]
fn an_agent_that_the_cli_would_skip_has_a_remedy_for_its_own_fault() {
    for (text, remedy) in [
        ("Work.", "start it with front matter"),
        (
            "---\nname: a\ndescription: One.\n<example>\nuser: two: three\n</example>\n---",
            "description: |",
        ),
        ("---\nname: a\n---", "give it a `description`"),
    ] {
        let root = tempfile::tempdir().unwrap();
        write(root.path(), &[("p/.claude/agents/a.md", text)]);
        let snapshot = snapshot_of(root.path(), "p", &Sources::default());
        let own = &snapshot.agents[0].remedy;
        assert!(own.contains(remedy), "{own}");
    }
}

#[test]
fn a_key_with_a_dot_in_its_name_is_not_the_key_in_a_table() {
    let nested = r#"{ "permissions": { "disableBypassPermissionsMode": "disable" } }"#;
    let flat = r#"{ "permissions.disableBypassPermissionsMode": "disable" }"#;
    let exit = testing::gate(&ClaudeCode, ".claude/settings.json", nested, flat);
    assert_eq!(exit, 3);
}

#[test]
fn an_enabled_plugin_that_the_user_gives_is_no_gap_whatever_its_name() {
    let root = tempfile::tempdir().unwrap();
    let settings = r#"{ "enabledPlugins": { "a.io@b": true } }"#;
    let files = [
        ("p/.claude/settings.json", settings),
        ("a.io/agents/a.md", AGENT),
    ];
    write(root.path(), &files);
    let sources = Sources {
        plugins: vec![root.path().canonicalize().unwrap().join("a.io")],
        ..Sources::default()
    };
    assert_eq!(snapshot_of(root.path(), "p", &sources).gaps, []);
}
