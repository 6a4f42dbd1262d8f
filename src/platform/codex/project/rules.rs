//! What a `.rules` file declares. It is a program in Starlark, and only its plain calls of `prefix_rule` are read.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::basics::pattern::MARK;
use crate::basics::{Result, shell};
use crate::config::{Aim, Decision, Edit, EditKind, Entry, EntryRole, Node, Place, Reader, Rule};

/// How many commands the alternatives of one pattern may come to.
const COMMAND_LIMIT: usize = 100;

const REMEDY: &str = "check that the project is trusted, and that each file in `rules` parses: `codex execpolicy check`";

/// The CLI's word for each decision.
const DECISIONS: [(&str, Decision); 3] = [
    ("allow", Decision::Allow),
    ("prompt", Decision::Ask),
    ("forbidden", Decision::Deny),
];

/// One call of `prefix_rule`, as data.
struct Call {
    removal: EditKind,
    decision: (&'static str, Decision),
    /// The words that each of its commands starts with.
    commands: Vec<Vec<String>>,
}

pub fn read_file(reader: &mut Reader, place: &Place) -> Result<()> {
    let Some(source) = reader.copy.configuration(&place.path, true)? else {
        return Ok(());
    };
    reader.snapshot.parsed.insert(place.path.clone());
    let (calls, is_plain) = calls(&source);
    if !is_plain {
        reader.add_whole(place, EntryRole::Other, "file with code");
        let caveat = format!(
            "{} has more than plain calls of prefix_rule, and only those were tried",
            place.file
        );
        reader.snapshot.caveats.for_audit.push(caveat);
    }
    let breaks = Vec::from_iter(source.match_indices('\n').map(|(at, _)| at));
    for (start, call) in calls {
        let line = breaks.partition_point(|&at| at < start) + 1;
        declare(reader, place, &call, Some(line));
    }
    Ok(())
}

/// One of the rules in an organisation's requirements.
pub fn read_table(reader: &mut Reader, place: &Place, table: &Node) {
    let words = |part: Node| match &part.value["any_of"] {
        Value::Null => part.value["token"].clone(),
        choices => choices.clone(),
    };
    let pattern = Vec::from_iter(table.get("pattern").items().map(words));
    let keys = json!({ "pattern": pattern, "decision": table.value["decision"] });
    match Call::of(&keys, EditKind::Remove(table.pointer.clone())) {
        Some(call) => declare(reader, place, &call, table.line()),
        None => drop(reader.add(place, EntryRole::Other, "rules.prefix_rules", table)),
    }
}

/// The strictest rule that fits a command decides, so only its words and its decision matter.
pub fn covers(wide: &Entry, narrow: &Entry) -> bool {
    let is_as_strict = match (&*wide.key, &*narrow.key) {
        ("forbidden", "prompt") => true,
        (wide, narrow) => wide == narrow && DECISIONS.iter().any(|(word, _)| *word == wide),
    };
    let start = wide.value.strip_suffix(')');
    let rest = start.and_then(|start| narrow.value.strip_prefix(start));
    is_as_strict && rest.is_some_and(|rest| rest == ")" || rest.starts_with(' '))
}

fn declare(reader: &mut Reader, place: &Place, call: &Call, line: Option<usize>) {
    let (word, decision) = call.decision;
    for words in &call.commands {
        let (text, role) = (name(words), decision.role());
        let pattern = format!("{} {MARK}", shell::join(words));
        let aims = Aim::of_line(&pattern);
        let entry = reader.add_as(place, role, word, &json!(words), text.clone(), line);
        let rule = Rule {
            entry,
            line,
            pattern: Some(pattern),
            removal: Some(Edit {
                path: place.path.clone(),
                kind: call.removal.clone(),
            }),
            ..Rule::new(&text, &place.file, aims, REMEDY)
        };
        reader.snapshot.rules.add(decision, rule);
    }
}

pub fn name(words: &[String]) -> String {
    format!("prefix_rule({})", shell::join(words))
}

/// A rule as it stands in a file.
pub fn written(words: &[String], decision: Decision) -> String {
    let words = Vec::from_iter(words.iter().map(|word| json!(word).to_string()));
    let word = DECISIONS
        .iter()
        .find(|(_, own)| *own == decision)
        .map_or("", |(word, _)| word);
    format!(
        "prefix_rule(pattern=[{}], decision=\"{word}\")",
        words.join(", ")
    )
}

/// The edits, to be made in order, that take one allowed command out of a file. Those that shared its call stay.
pub fn closing(grant: &str, file: &str, source: &str) -> Vec<Edit> {
    let (mut cuts, mut others) = (Vec::new(), Vec::new());
    for (_, call) in calls(source).0.into_iter().rev() {
        let (own, rest): (Vec<_>, Vec<_>) =
            call.commands.iter().partition(|words| name(words) == grant);
        if let (EditKind::Cut(span), [_, ..], Decision::Allow) =
            (call.removal, &own[..], call.decision.1)
        {
            let ending = ["\r\n", "\n"]
                .into_iter()
                .find(|ending| source[span.end..].starts_with(ending));
            let kind = EditKind::Cut(span.start..span.end + ending.map_or(0, str::len));
            cuts.push(Edit {
                path: file.into(),
                kind,
            });
            others.extend(
                rest.iter()
                    .map(|words| Edit::append(file, &written(words, Decision::Allow))),
            );
        }
    }
    [cuts, others].concat()
}

/// The plain calls, each with its offset, and whether there is nothing else.
fn calls(source: &str) -> (Vec<(usize, Call)>, bool) {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\S"#)
            .expect("a fixed pattern")
    });
    let mut tokens = TOKEN
        .find_iter(source)
        .filter(|token| !token.as_str().starts_with('#'));
    let (mut calls, mut is_plain) = (Vec::new(), true);
    while let Some(first) = tokens.next() {
        let starts_line = first.start() == 0 || source[..first.start()].ends_with('\n');
        if first.as_str() != "prefix_rule" || !starts_line {
            is_plain = false;
            continue;
        }
        // Keyword arguments that are literals are an object in JSON5, but for these signs.
        let (mut object, mut end) = (String::new(), first.end());
        for token in tokens.by_ref() {
            object += match token.as_str() {
                "(" => "{",
                "=" => ":",
                ")" => "}",
                other => other,
            };
            end = token.end();
            if token.as_str() == ")" {
                break;
            }
        }
        let keys = jsonc_parser::parse_to_serde_value::<Value>(&object, &Default::default());
        let removal = EditKind::Cut(first.start()..end);
        match keys.ok().and_then(|keys| Call::of(&keys, removal)) {
            Some(call) => calls.push((first.start(), call)),
            None => is_plain = false,
        }
    }
    (calls, is_plain)
}

impl Call {
    fn of(keys: &Value, removal: EditKind) -> Option<Self> {
        // A key that the CLI does not know can cost it the whole file.
        let is_known = |key: &String| {
            ["pattern", "decision", "justification", "match", "not_match"].contains(&&**key)
        };
        keys.as_object()
            .filter(|table| table.keys().all(is_known))?;
        let decision = keys.get("decision").map_or(Some("allow"), Value::as_str);
        let decision = DECISIONS
            .into_iter()
            .find(|&(word, _)| Some(word) == decision)?;
        let mut commands = vec![Vec::new()];
        for part in keys["pattern"]
            .as_array()
            .filter(|parts| !parts.is_empty())?
        {
            let words = part
                .as_array()
                .map_or(std::slice::from_ref(part), Vec::as_slice);
            let words: Vec<_> = words.iter().map(Value::as_str).collect::<Option<_>>()?;
            if words.is_empty() || words.len() * commands.len() > COMMAND_LIMIT {
                return None;
            }
            let longer = |start: &Vec<String>| {
                Vec::from_iter(
                    words
                        .iter()
                        .map(|&word| [&start[..], &[word.into()]].concat()),
                )
            };
            commands = commands.iter().flat_map(longer).collect();
        }
        Some(Self {
            removal,
            decision,
            commands,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_calls_are_read_in_any_layout_and_anything_else_is_noticed() {
        let source = "# prefix_rule(pattern=['x'])\r\nprefix_rule(\r\n  pattern = ['git', [\"push\", 'a b'],],  # )\r\n  \
                      decision = 'forbidden', justification = \"No (ever) = no\",\r\n)\r\nprefix_rule(pattern=['ls'])";
        let (found, is_plain) = calls(source);
        let rules = found.iter().flat_map(|(_, call)| {
            call.commands
                .iter()
                .map(|words| format!("{} {}", call.decision.0, name(words)))
        });
        let expected = [
            "forbidden prefix_rule(git push)",
            "forbidden prefix_rule(git 'a b')",
            "allow prefix_rule(ls)",
        ];
        assert_eq!(
            (Vec::from_iter(rules), is_plain),
            (expected.map(String::from).into(), true)
        );
        let EditKind::Cut(span) = &found[0].1.removal else {
            panic!()
        };
        assert!(!source.replace(&source[span.clone()], "").contains("git"));
        for source in [
            "for x in ['a']:\n  prefix_rule(pattern=[x])",
            "prefix_rule(pattern=WORDS)",
            "prefix_rule(pattern=['a'] + ['b'])",
            "prefix_rule(pattern=['a'], decision='deny')",
            " prefix_rule(pattern=['a'])",
            "prefix_rule(pattern=['a']",
        ] {
            assert!(
                matches!(calls(source), (found, false) if found.is_empty()),
                "{source}"
            );
        }
    }
}
