//! Takes a rule apart, and puts right the slips that people commonly make in one.

use std::path::Path;

use crate::basics::{pattern, shell};
use crate::files::JailPaths;

/// The tools that have an aim.
pub const TOOLS: &str =
    "Agent AskUserQuestion Bash Edit NotebookEdit Read Task WebFetch WebSearch Write";

/// The tools that take no rule with a specifier, each with the tool whose rules cover it.
const COVERED: [(&str, &str); 8] = [
    ("Write", "Edit"),
    ("MultiEdit", "Edit"),
    ("NotebookEdit", "Edit"),
    ("Glob", "Read"),
    ("Grep", "Read"),
    ("LS", "Read"),
    ("Shell", "Bash"),
    ("Fetch", "WebFetch"),
];

/// The most rules that the braces in one may stand for.
const CHOICE_LIMIT: usize = 16;

/// A rule as its writer meant it.
pub struct Meant {
    pub tool: String,
    /// What is in the rule's brackets. `None` for the whole tool.
    pub specifier: Option<String>,
    /// The rule is neither `Tool` nor `Tool(specifier)`.
    pub is_malformed: bool,
}

impl Meant {
    pub fn of(rule: &str) -> Self {
        let rule = rule.trim();
        let (tool, rest) = rule.split_at(rule.find(['(', ':']).unwrap_or(rule.len()));
        let is_formed =
            rest.is_empty() || rest.starts_with('(') && rest.ends_with(')') && tool.trim() == tool;
        let inner = rest.get(1..).unwrap_or_default();
        let specifier = match inner.rsplit_once(')').filter(|_| rest.starts_with('(')) {
            Some((inner, after)) if inner.ends_with('*') => {
                format!("{inner}{}", after.trim_start_matches([':', '*']))
            }
            Some((inner, after)) => format!("{inner}{after}"),
            None => inner.into(),
        };
        let specifier =
            Some(specifier.trim().to_owned()).filter(|text| !["", "*"].contains(&&**text));
        Self {
            tool: tool.trim().into(),
            specifier,
            is_malformed: !is_formed,
        }
    }
}

/// The rules that do what the writer of this one seems to have meant. Mostly that is the rule itself.
pub fn working(paths: &JailPaths, rule: &str) -> Vec<String> {
    let meant = Meant::of(rule);
    let is_named = |tool: &&str| tool.eq_ignore_ascii_case(&meant.tool);
    let covering = COVERED
        .iter()
        .find(|(tool, _)| is_named(tool) && meant.specifier.is_some());
    let tool = covering
        .map(|&(_, tool)| tool)
        .or(TOOLS.split(' ').find(is_named));
    let (tool, specifier) = match (tool, &meant.specifier) {
        _ if rule.starts_with("mcp__") => return vec![meant.tool],
        (Some(tool), None) if meant.is_malformed || tool != meant.tool => return vec![tool.into()],
        (Some(tool), Some(specifier)) => (tool, respelt(paths, tool, specifier)),
        // No tool's name starts with a small letter, so this is a command by itself.
        (None, _) if rule.starts_with(|c: char| c.is_lowercase()) => ("Bash", rule.into()),
        _ => return vec![rule.into()],
    };
    let choices = pattern::choices(&specifier, CHOICE_LIMIT)
        .filter(|_| specifier.contains(',') && !specifier.contains(['"', '\'']));
    let mut all = choices.unwrap_or(vec![specifier]);
    if tool == "Bash" {
        all = all.iter().flat_map(|line| commands_meant(line)).collect();
    }
    all.iter()
        .map(|specifier| format!("{tool}({specifier})"))
        .collect()
}

/// The CLI matches each command of a line by itself, and knows no lists, quotes or regular expressions in a rule.
fn commands_meant(pattern: &str) -> Vec<String> {
    let mut line = match &shell::tokens(pattern)[..] {
        [quoted] if pattern.starts_with(['"', '\'']) && pattern.ends_with(['"', '\'']) => {
            quoted.clone()
        }
        _ => pattern.trim_start_matches('^').trim_end_matches('$').into(),
    };
    if let Some(start) = line
        .strip_suffix(".*")
        .filter(|start| !start.ends_with('/'))
    {
        line = format!("{start}*");
    }
    // After another wildcard, `:*` makes a prefix of all that stands before it, star and all.
    if let Some(start) = line.strip_suffix(":*").filter(|start| start.contains('*')) {
        line = format!("{}*", start.trim_end_matches('*'));
    }
    match line.contains(['"', '\'']) {
        true => vec![line],
        false => {
            let parts = line.split(", ").flat_map(|part| part.split("&&"));
            parts.map(|part| part.trim().to_owned()).collect()
        }
    }
}

/// The specifier, with the slips that people commonly make put right.
pub fn respelt(paths: &JailPaths, tool: &str, specifier: &str) -> String {
    match tool {
        "Bash" => specifier.replace(":* ", " * "),
        "WebFetch" => {
            let address = specifier.trim_start_matches("domain:");
            let address = address.split_once("://").map_or(address, |(_, rest)| rest);
            format!("domain:{}", address.split('/').next().unwrap_or_default())
        }
        "Read" | "Edit" | "Write" => {
            let in_home = ["$HOME/", "${HOME}/"]
                .iter()
                .find_map(|home| specifier.strip_prefix(home));
            match in_home {
                Some(rest) => format!("~/{rest}"),
                None if is_meant_as_absolute(paths, specifier) => format!("/{specifier}"),
                None => specifier.into(),
            }
        }
        _ => specifier.into(),
    }
}

/// To the CLI, one leading slash is the project's root.
fn is_meant_as_absolute(paths: &JailPaths, path: &str) -> bool {
    const ROOTS: [&str; 8] = ["Users", "etc", "home", "mnt", "opt", "root", "usr", "var"];
    let rest = path.strip_prefix('/');
    let Some(top) = rest.and_then(|rest| rest.split('/').next()) else {
        return false;
    };
    let is_root = ROOTS.contains(&top) || Path::new(path).starts_with(paths.project());
    !top.is_empty() && is_root && !Path::new(&paths.absolute(top)).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_rule_gives_the_rules_that_were_meant() {
        for (rule, meant) in [
            ("Write(.github/**)", "Edit(.github/**)"),
            ("Edit(src/*.{ts,js})", "Edit(src/*.ts); Edit(src/*.js)"),
            (
                "Bash(git status, git diff)",
                "Bash(git status); Bash(git diff)",
            ),
            ("Bash(\"make lint\")", "Bash(make lint)"),
            ("Bash(^make .*$)", "Bash(make *)"),
            ("Bash(make *:*)", "Bash(make *)"),
            ("make lint", "Bash(make lint)"),
            ("WebFetch(example.com)", "WebFetch(domain:example.com)"),
            ("mcp__a__b(*)", "mcp__a__b"),
        ] {
            assert_eq!(working(&JailPaths::standard(), rule).join("; "), meant);
        }
        for rule in [
            "Write",
            "Bash(*)",
            "Bash(npm run:*)",
            "Read(./.env)",
            "Skill(a)",
            "mcp__a__*",
            "Bash(awk '{a,b}')",
        ] {
            assert_eq!(working(&JailPaths::standard(), rule), [rule]);
        }
    }
}
