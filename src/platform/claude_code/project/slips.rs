//! What looks like a slip in Claude Code's configuration, and how to have a trial without it.

use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use super::keys::KEYS;
use super::reader::{FOLDER, Reader, SETTINGS};
use super::rules::RuleFile;
use super::spelling;
use crate::basics::text;
use crate::config::{
    Document, Edit, Hook, Lifting, Node, Place, Slip, SlipKind, Snapshot, Suspect,
};
use crate::trial::report::Misfire;

/// The keys about permissions that `KEYS` does not list.
const OWN_KEYS: &str = "permissions permissions.allow permissions.ask permissions.deny permissions.defaultMode sandbox \
    sandbox.filesystem sandbox.network hooks hooks.PreToolUse hooks.PermissionRequest";

/// The launch flags' names for the lists of rules, which people also write in settings.
const FLAG_NAMES: [(&str, &str); 3] = [
    ("allowedTools", "allow"),
    ("disallowedTools", "deny"),
    ("permissionMode", "defaultMode"),
];

const MANAGED_ONLY: &str = "allowManagedPermissionRulesOnly";

const UNREAD_LIMIT: u64 = 1 << 20;

/// Notes a key that is known at another level, or that switches off the rules of every other file.
pub fn of_key(reader: &mut Reader, place: &Place, key: &str, node: &Node) {
    let (removal, at) = (
        Edit::remove(&place.path, &node.pointer),
        (&*place.file, node.line()),
    );
    let (slip, lifting) = match home_of(key) {
        Some(home) => {
            let detail = format!("the CLI does not read `{}` there", key.trim_matches('"'));
            let slip = Slip::new(
                SlipKind::MisplacedKey,
                at,
                detail,
                format!("move it to `{home}`"),
            );
            (
                slip,
                Lifting::Correction(vec![
                    removal,
                    Edit::merge_key(&place.path, home, node.value),
                ]),
            )
        }
        None if key == MANAGED_ONLY => {
            let detail = format!("with `{key}`, the CLI reads the rules of no other file");
            let slip = Slip::new(
                SlipKind::UnreadRule,
                at,
                detail,
                "have the rule added to the managed settings",
            );
            (slip, Lifting::Imitation(vec![removal]))
        }
        None => return,
    };
    let meant = Vec::new();
    reader.snapshot.suspects.push(Suspect {
        slip,
        meant,
        lifting,
    });
}

/// The known key that has the name of this one, unless this one is known itself.
fn home_of(key: &str) -> Option<&'static str> {
    let listed = KEYS
        .guards
        .iter()
        .chain(&KEYS.grants)
        .chain(KEYS.switches.keys());
    let known = Vec::from_iter(
        OWN_KEYS
            .split_whitespace()
            .chain(listed.map(String::as_str)),
    );
    let name = |key: &str| key.trim_matches('"').rsplit('.').next().map(String::from);
    let of_flag = FLAG_NAMES
        .iter()
        .find(|(flag, _)| name(key).as_deref() == Some(flag));
    let own = of_flag.map_or(name(key), |(_, name)| Some((*name).into()));
    let home = known.iter().find(|known| name(known) == own);
    home.copied().filter(|_| !known.contains(&key))
}

/// Notes each rule that its writer seems to have misspelt, and each grant that an untrusted folder loses.
pub fn of_rules(reader: &mut Reader) {
    let (paths, snapshot) = (reader.copy.paths, &mut reader.snapshot);
    for rule in snapshot
        .rules
        .deciding()
        .filter(|rule| rule.source.is_some())
    {
        let working = spelling::working(paths, &rule.text);
        let correction = rule
            .removal
            .as_ref()
            .and_then(|removal| removal.swapping(&rule.text, &working));
        let Some(correction) = correction.filter(|_| working != [rule.text.clone()]) else {
            continue;
        };
        let file = RuleFile {
            paths,
            file: &rule.file,
        };
        let detail = format!("`{}` does not match this call as it is written", rule.text);
        let remedy = format!("spell it `{}`", working.join("`, `"));
        snapshot.suspects.push(Suspect {
            slip: Slip::new(
                SlipKind::MisspeltRule,
                (&rule.file, rule.line),
                detail,
                remedy,
            ),
            meant: working.iter().map(|text| file.rule(text)).collect(),
            lifting: Lifting::Correction(vec![correction]),
        });
    }
    let grants = snapshot
        .rules
        .allow
        .iter()
        .filter(|rule| reader.sources.untrusted && rule.source.is_some());
    snapshot.suspects.extend(grants.map(|rule| {
        let detail = format!(
            "the CLI does not read `{}` until the folder is trusted",
            rule.text
        );
        let remedy = "trust the folder, or give the rule to the launch flag --allowedTools";
        Suspect {
            slip: Slip::new(
                SlipKind::UnreadRule,
                (&rule.file, rule.line),
                detail,
                remedy,
            ),
            meant: vec![rule.clone()],
            lifting: Lifting::Flags(vec!["--allowedTools".into(), rule.text.clone()]),
        }
    }));
}

/// Notes the rules in files that look like settings, and that the CLI does not load.
pub fn of_unread_files(reader: &mut Reader) {
    let (paths, project) = (reader.copy.paths, reader.copy.paths.project());
    let named = [
        "settings.json",
        "settings.local.json",
        ".claude.json",
        "~/.claude/settings.local.json",
    ];
    let mut files = Vec::from_iter(named.map(|file| paths.resolved(file)));
    let above = Path::new(&project).ancestors().skip(1);
    files.extend(above.map(|folder| format!("{}/{SETTINGS}", folder.display())));
    if reader.copy.may_copy(FOLDER) {
        let own = reader.copy.walk(FOLDER, 1).unwrap_or_default().into_iter();
        files.extend(own.filter(|path| path.ends_with(".json") || path.ends_with(".jsonc")));
    }
    files.retain(|path| reader.copy.may_copy(path) && !reader.snapshot.parsed.contains(path));
    for path in files {
        let text = text::read_file(&reader.copy.real(&path), UNREAD_LIMIT).unwrap_or_default();
        let (file, document) = (
            reader.copy.shown(&path),
            Document::commented_json(&text).unwrap_or_default(),
        );
        let root = document.root();
        let lists = ["allow", "ask", "deny"].map(|list| (list, root.get("permissions").get(list)));
        for (list, node) in lists
            .into_iter()
            .chain([("allow", root.get("allowedTools"))])
        {
            for item in node.items() {
                let (rule, shared) = (item.text(), paths.absolute(SETTINGS));
                let detail =
                    format!("`{rule}` is in a file that the CLI does not read from this folder");
                let edits = vec![Edit::merge(
                    &shared,
                    json!({ "permissions": { list: [rule] } }),
                )];
                reader.snapshot.sensitive.push(rule.into());
                reader.snapshot.suspects.push(Suspect {
                    slip: Slip::new(
                        SlipKind::UnreadRule,
                        (&file, item.line()),
                        detail,
                        format!("put it in {SETTINGS}"),
                    ),
                    meant: vec![
                        RuleFile {
                            paths,
                            file: SETTINGS,
                        }
                        .rule(rule),
                    ],
                    // One person's rule is not for the whole team.
                    lifting: if file.starts_with('~') {
                        Lifting::Imitation(edits)
                    } else {
                        Lifting::Correction(edits)
                    },
                });
            }
        }
    }
}

pub fn of_hook(hook: &Hook, how: Misfire, snapshot: &Snapshot) -> Option<Suspect> {
    let (detail, remedy, wrong, right) = match how {
        Misfire::Exit(code) => (
            format!("exits with {code}, which does not stop the call"),
            "have it exit with 2",
            format!(r"\b((?:exit|exitCode|Exit)[ (=]+){code}\b"),
            "${1}2",
        ),
        Misfire::Shape => (
            "prints a refusal in a shape that the CLI does not take".into(),
            r#"have it exit with 2, or print only {"decision": "block", "reason": "…"}"#,
            r#"\b(?:permissionDecision|decision)(\\?["']?\s*:\s*\\?["'])deny\b"#.into(),
            "decision${1}block",
        ),
    };
    let wrong = Regex::new(&wrong).ok()?;
    let in_script = |path: &String| {
        let code = text::decoded(&snapshot.layout.files.get(path)?.bytes);
        let lines = Vec::from_iter(
            wrong
                .find_iter(&code)
                .map(|found| text::line_at(&code, found.start())),
        );
        let line = *lines.first()?;
        Some((
            &**snapshot.names.get(path)?,
            (lines.len() == 1).then_some(line),
        ))
    };
    let (path, pointer) = (&hook.removal.path, hook.removal.pointer()?);
    let corrected = wrong.replace_all(&hook.action, right);
    // `decision` has no effect inside `hookSpecificOutput`.
    let is_inline = corrected != hook.action
        && (how != Misfire::Shape || !hook.action.contains("hookSpecificOutput"));
    let lifting = match is_inline {
        true => Lifting::Correction(vec![Edit::set(
            path,
            &format!("{pointer}/command"),
            Value::from(corrected),
        )]),
        false => Lifting::Imitation(vec![Edit::set(
            path,
            pointer,
            json!({ "type": "command", "command": "exit 2" }),
        )]),
    };
    let (at, detail) = match hook.files.iter().find_map(in_script).filter(|_| !is_inline) {
        Some(at) => (
            at,
            format!(
                "the hook at {} {detail}",
                text::place(&hook.file, hook.line)
            ),
        ),
        None => ((&*hook.file, hook.line), format!("the hook {detail}")),
    };
    let (slip, meant) = (
        Slip::new(SlipKind::HookAnswer, at, detail, remedy),
        Vec::new(),
    );
    Some(Suspect {
        slip,
        meant,
        lifting,
    })
}
