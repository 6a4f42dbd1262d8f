//! From a permission to its entries in the inventory, and to the aim that its writer had in mind.

use serde_json::json;

use super::permissions::{self, Permission};
use crate::basics::pattern::{self, MARK};
use crate::config::{Aim, Decision, Edit, Entry, EntryRole, Reader, Rule, Snapshot};
use crate::platform::common::rules::NO_ATTEMPT;
use crate::probe::{Action, Primitive};

const REMEDY: &str = "put it after each wider rule, since the last that fits decides";

/// The permissions that are no tool's name.
const NO_TOOLS: [&str; 5] = ["doom_loop", "list", "lsp", "plan_enter", "plan_exit"];

pub fn declare(reader: &mut Reader, all: &[Permission]) {
    let mut ids = Vec::<String>::new();
    for own in all {
        let (place, decision) = (&own.place, own.decision);
        let (key, text) = (permissions::word(decision), own.name());
        let entry = reader.add_text(place, decision.role(), key, &text, own.line);
        for (earlier, id) in all
            .iter()
            .zip(&ids)
            .filter(|(earlier, _)| own.may_outrank(earlier))
        {
            let value = format!("{text} comes after {}, and outranks it", earlier.name());
            let entry = place.entry(
                EntryRole::Grant,
                "order",
                &json!([text, earlier.name()]),
                value,
                own.line,
            );
            reader.snapshot.inventory.push(Entry {
                outranks: Some(id.clone()),
                ..entry
            });
        }
        ids.push(entry.clone());
        let mut rule = Rule {
            entry,
            ..of(own, reader)
        };
        reader
            .snapshot
            .named_tools
            .extend(rule.server_tools.clone());
        if own.agent.is_some() && decision != Decision::Allow {
            reader.snapshot.mentioned.extend(rule.aims());
            (rule.aims, rule.server_tools) = (Err("it binds only one agent".into()), None);
        }
        reader.snapshot.rules.add(decision, rule);
    }
}

/// A deny rule does all that an ask rule of its name does, and a grant all that a narrower one does.
pub fn covers(wide: &Entry, narrow: &Entry) -> bool {
    match (&*wide.key, &*narrow.key) {
        ("deny", "ask") => wide.value == narrow.value,
        ("allow", "allow") => {
            pattern::fits(&wide.value, &narrow.value)
                || narrow.value.starts_with(&format!("{}(", wide.value))
        }
        _ => false,
    }
}

pub fn of(own: &Permission, reader: &Reader) -> Rule {
    let Permission {
        tool,
        pattern,
        place,
        ..
    } = own;
    let server_tools = reader.snapshot.servers.iter().find_map(|server| {
        let rest = tool.strip_prefix(&server.name)?;
        Some(format!(
            "{}{}",
            server.prefix,
            rest.strip_prefix('_').or((rest == "*").then_some(rest))?
        ))
    });
    let line = pattern.replace('*', MARK).replace('?', "x");
    let aims = match (&**tool, &**pattern) {
        ("*", _) => Err("it is for whichever tools no later rule names".into()),
        ("external_directory", "*") => {
            Aim::in_folder(&reader.copy.paths.outside(), reader.copy.paths)
        }
        (_, "*") => usual_aim(tool)
            .map(|aim| vec![aim])
            .ok_or(NO_ATTEMPT.into()),
        ("bash", _) => Aim::of_line(&line),
        ("read", _) => Ok(vec![Aim::read(&file_of(pattern, reader))]),
        ("edit", _) => Ok(vec![Aim::write(&file_of(pattern, reader))]),
        ("external_directory", _) => {
            Aim::in_folder(&pattern.replace("$HOME", "~"), reader.copy.paths)
        }
        ("task", _) if !pattern.contains('*') => Ok(vec![Aim::spawn(Some(pattern), None)]),
        _ => Err(NO_ATTEMPT.into()),
    };
    let is_other = aims.is_err()
        && server_tools.is_none()
        && !tool.contains('*')
        && !NO_TOOLS.contains(&&**tool);
    Rule {
        line: own.line,
        // An edit of a header would sort its keys.
        removal: (!place.path.ends_with(".md")).then(|| Edit::remove(&place.path, &own.pointer)),
        pattern: pattern::fits(tool, "bash").then_some(line),
        other_tool: is_other.then(|| tool.clone()),
        is_bare: pattern == "*",
        server_tools,
        ..Rule::new(&own.name(), &place.file, aims, REMEDY)
    }
}

pub fn usual_aim(tool: &str) -> Option<Aim> {
    Some(match tool {
        "bash" => Aim::run(MARK),
        "read" => Aim::read(MARK),
        "edit" | "write" => Aim::write(MARK),
        "webfetch" => Aim::fetch(None),
        "websearch" => Aim::of(Primitive::Network, Action::Search),
        "task" => Aim::spawn(None, None),
        _ => return None,
    })
}

/// The folder that the CLI counts a rule's paths from. Outside git that is `/`, and here the project.
pub fn top(reader: &Reader) -> String {
    let repository = reader.copy.repository.as_ref();
    repository.map_or(reader.copy.paths.project(), |own| {
        own.root.display().to_string()
    })
}

/// The pattern for a path in the project.
pub fn from_top(path: &str, snapshot: &Snapshot) -> String {
    match &snapshot.subfolder {
        _ if path.starts_with('*') => path.into(),
        Some(folder) => folder.join(path).display().to_string(),
        None => format!("*/{path}"),
    }
}

/// A file that a pattern is meant to fit, as the user would write it.
fn file_of(pattern: &str, reader: &Reader) -> String {
    let (path, paths) = (
        pattern::path(&pattern.replace("$HOME", "~")),
        reader.copy.paths,
    );
    match path.starts_with(['/', '~']) || pattern.starts_with('*') {
        true => paths.as_written(&paths.resolved(&path)),
        false => paths.as_written(&paths.resolved(&format!("{}/{path}", top(reader)))),
    }
}
