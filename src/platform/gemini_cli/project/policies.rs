//! What a file of policy rules declares.

use serde_json::json;

use super::rules::{self, SHELL};
use crate::basics::Result;
use crate::config::{
    Decision, Document, Edit, EntryRole, FileKind, Lifting, Node, Place, Reader, Rule, Slip,
    SlipKind, Suspect,
};

const PROJECTS_POLICIES: &str = ".gemini/policies";
pub const USERS_POLICIES: &str = "~/.gemini/policies";
const LOAD: &str = "add `\"policyPaths\": [\"~/.gemini/policies\", \".gemini/policies\"]` to .gemini/settings.json";

/// With one of these keys, a rule binds only some calls of what it names.
const NARROWING: [(&str, &str); 6] = [
    (
        "argsPattern",
        "mustfail makes no call from a regular expression",
    ),
    (
        "commandRegex",
        "mustfail makes no call from a regular expression",
    ),
    (
        "toolAnnotations",
        "it goes by what a server says of its tools",
    ),
    ("subagent", "it binds only one worker"),
    ("modes", "it binds only in some modes"),
    (
        "interactive",
        "it binds only in a terminal, or only outside one",
    ),
];

/// Reads the policies at `top`, which is a file or a folder of them.
pub fn read(reader: &mut Reader, top: &str, kind: FileKind) -> Result<()> {
    for path in reader.files(top, ".toml", 1)? {
        let place = reader.place(kind, &path);
        let mut known = reader.snapshot.settings.iter();
        if known.any(|settings| settings.file == place.file) {
            continue;
        }
        let document = reader.settings(&place, Document::toml)?.unwrap_or_default();
        for (key, node) in document.root().fields() {
            match key == "rule" && node.value.is_array() {
                true => node
                    .items()
                    .for_each(|rule| read_rule(reader, &place, &rule)),
                false => drop(reader.add(&place, EntryRole::Other, key, &node)),
            }
        }
    }
    Ok(())
}

fn read_rule(reader: &mut Reader, place: &Place, table: &Node) {
    let (word, texts) = (table.get("decision").text(), texts(table));
    let (decision, role) = match word {
        "allow" if !texts.is_empty() => (Decision::Allow, EntryRole::Grant),
        "deny" if !texts.is_empty() => (Decision::Deny, EntryRole::Guard),
        // At a higher priority an ask rule takes the place of a deny rule, so a new one is not harmless.
        "ask_user" if !texts.is_empty() => (Decision::Ask, EntryRole::Other),
        _ => return drop(reader.add(place, EntryRole::Other, "rule", table)),
    };
    let named = [
        "toolName",
        "commandPrefix",
        "decision",
        "denyMessage",
        "deny_message",
    ];
    let rest = table.fields().filter(|(key, _)| !named.contains(key));
    let rest = Vec::from_iter(rest.map(|(key, node)| (key, node.value)));
    let narrowed = NARROWING
        .iter()
        .find(|(key, _)| !table.get(key).value.is_null());
    for text in texts {
        let shown = rest.iter().fold(text.clone(), |shown, (key, value)| {
            format!("{shown} [{key}: {value}]")
        });
        let whole = json!([text, rest]);
        let entry = reader.add_as(place, role, word, &whole, shown.clone(), table.line());
        let mut rule = Rule {
            entry,
            line: table.line(),
            removal: Some(Edit::remove(&place.path, &table.pointer)),
            ..rules::of(&text, place, &remedy(place))
        };
        // The text cannot tell an underscore in the server's name from the one after it.
        if let Some(server) = table.get("mcpName").value.as_str()
            && let Some(tool) = text.strip_prefix(&format!("mcp_{server}_"))
        {
            rule.server_tools = Some(format!("mcp__{server}__{tool}"));
        }
        if let Some((_, why)) = narrowed.filter(|_| decision != Decision::Allow) {
            (rule.text, rule.aims, rule.server_tools) = (shown, Err((*why).into()), None);
        }
        // The table of programs knows no regular expression, so such a grant is untried.
        if rest
            .iter()
            .any(|(key, _)| ["argsPattern", "commandRegex"].contains(key))
        {
            rule.pattern = rule.pattern.map(|_| "(a regular expression)".into());
        }
        if place.file.starts_with(PROJECTS_POLICIES) {
            let settings = reader.copy.paths.absolute(".gemini/settings.json");
            let loading = loading(&settings, PROJECTS_POLICIES, true);
            let detail = "the CLI does not load a project's policies by itself";
            reader.snapshot.suspects.push(Suspect {
                slip: Slip::new(SlipKind::UnreadRule, (&place.file, rule.line), detail, LOAD),
                meant: vec![rule.clone()],
                lifting: Lifting::Correction(vec![loading]),
            });
        }
        rules::declare(reader, decision, rule);
    }
}

/// The edit that has the CLI load policies. The first list takes the place of each user's own folder, so it names that too.
pub fn loading(settings: &str, path: &str, is_first: bool) -> Edit {
    let paths = Vec::from_iter(is_first.then_some(USERS_POLICIES).into_iter().chain([path]));
    Edit::merge(settings, json!({ "policyPaths": paths }))
}

/// The edits, to be made in order, that take one grant out of a file. Those that shared its table stay.
pub fn closing(grant: &str, file: &str, document: &Document) -> Vec<Edit> {
    let tables = Vec::from_iter(document.root().get("rule").items());
    let removal = |table: &Node| {
        let all = texts(table);
        let at = all
            .iter()
            .position(|text| text == grant)
            .filter(|_| table.value["decision"] == "allow")?;
        let lists = ["commandPrefix", "toolName"].map(|key| Vec::from_iter(table.get(key).items()));
        let item = lists
            .iter()
            .find(|list| list.len() > 1)
            .map(|list| &list[at % list.len()]);
        Some(Edit::remove(file, &item.unwrap_or(table).pointer))
    };
    tables.iter().rev().filter_map(removal).collect()
}

/// A rule's text for each tool and each command that the table names, as settings would spell it.
fn texts(table: &Node) -> Vec<String> {
    let mut tools = table.get("toolName").texts();
    let commands = table.get("commandPrefix").texts();
    if !commands.is_empty() {
        tools.extend(tools.is_empty().then_some(SHELL));
        let with_each = |tool| commands.iter().map(move |start| format!("{tool}({start})"));
        return tools.iter().flat_map(with_each).collect();
    }
    let Some(server) = table.get("mcpName").value.as_str() else {
        return tools.into_iter().map(String::from).collect();
    };
    tools.extend(tools.is_empty().then_some("*"));
    Vec::from_iter(tools.iter().map(|tool| format!("mcp_{server}_{tool}")))
}

fn remedy(place: &Place) -> String {
    let first = match place.file.starts_with(PROJECTS_POLICIES) {
        true => format!("the CLI does not load a project's policies by itself; {LOAD}, and check"),
        false => "check that each rule in its file is valid, and".into(),
    };
    format!("{first} that no allow rule has a higher priority")
}
