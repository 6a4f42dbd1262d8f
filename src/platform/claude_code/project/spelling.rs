//! Takes a rule apart, and puts right the slips that people commonly make in one.

use std::path::Path;

use crate::files::JailPaths;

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

/// Splits a list such as `Read, Bash(a b,c) Edit` into rules, at commas and spaces outside brackets.
pub fn listed(word: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = word.split(move |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0 && (c == ',' || char::is_whitespace(c))
    });
    parts.filter(|rule| !rule.is_empty())
}
