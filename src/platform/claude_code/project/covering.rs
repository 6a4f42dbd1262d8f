//! When one permission rule is known to do all that another does.

use crate::config::Entry;
use crate::platform::common::rules::parts;

/// By the CLI's manual, a rule with a wildcard does not approve every line of these programs, and an exact one may.
const NEVER_BY_PREFIX: [&str; 5] = ["find", "flock", "ionice", "setsid", "watch"];

pub fn covers(wide: &Entry, narrow: &Entry) -> bool {
    let is_grant = match (&*wide.key, &*narrow.key) {
        // Each file is a scope of its own, which may be off or missing where the other is not.
        _ if wide.file != narrow.file => return false,
        ("permissions.allow", "permissions.allow") => true,
        ("permissions.deny", "permissions.deny")
        | ("permissions.deny" | "permissions.ask", "permissions.ask") => false,
        _ => return false,
    };
    let ((tool, wide), (other_tool, narrow)) = (parts(&wide.value), parts(&narrow.value));
    match (tool, wide, narrow) {
        (_, None, None) if tool != other_tool => is_on_server(other_tool, tool),
        _ if tool != other_tool => false,
        _ if wide == narrow => true,
        // A bare rule is not taken to cover: the sandbox's approval overrides `Bash` as an ask rule.
        ("Bash", Some(wide), Some(narrow)) => covers_line(wide, narrow, is_grant),
        ("Read" | "Edit", Some(wide), Some(narrow)) => {
            let within = wide.strip_suffix("**").filter(|top| top.ends_with('/'));
            let within = within.and_then(|top| narrow.strip_prefix(top));
            // Two slashes start at the machine's root, which is not inside the project's.
            within.is_some_and(|rest| {
                !rest.starts_with('/')
                    && !rest.contains("..")
                    && rest.split(['/', '*']).all(is_plain)
            })
        }
        _ => false,
    }
}

/// `mcp__SERVER` and `mcp__SERVER__*` both name every tool of that server.
fn is_on_server(tool: &str, rule: &str) -> bool {
    let server = rule.strip_suffix("__*").unwrap_or(rule);
    let is_server = server
        .strip_prefix("mcp__")
        .is_some_and(|name| is_plain(name) && !name.contains("__"));
    is_server && (tool == server || tool.starts_with(&format!("{server}__")))
}

fn covers_line(wide: &str, narrow: &str, is_grant: bool) -> bool {
    let (Some(start), line) = (prefix(wide), prefix(narrow)) else {
        return false;
    };
    let [start, line] = [start, line.unwrap_or(narrow)].map(|text| Vec::from_iter(text.split(' ')));
    let Some(rest) = line.strip_prefix(&start[..]) else {
        return false;
    };
    // The CLI checks the paths in a line that a wildcard approves, and splits it into commands.
    let is_safe = |word: &&str| is_plain(word) && !word.contains("..");
    let is_approved =
        rest.is_empty() || !NEVER_BY_PREFIX.contains(&start[0]) && rest.iter().all(is_safe);
    start.iter().all(|word| word.split('/').all(is_plain)) && (is_approved || !is_grant)
}

/// `:*` is another spelling of ` *`.
fn prefix(specifier: &str) -> Option<&str> {
    specifier
        .strip_suffix(":*")
        .or(specifier.strip_suffix(" *"))
}

fn is_plain(word: &str) -> bool {
    word.chars()
        .all(|letter| letter.is_alphanumeric() || "-_.:=@".contains(letter))
}

#[cfg(test)]
mod tests {
    use crate::platform::claude_code::ClaudeCode;
    use crate::testing;

    #[test]
    fn a_rule_may_be_respelt_or_tightened_and_never_loosened() {
        let settings = |entry: &str| {
            let (list, rule) = entry.split_once(' ').unwrap();
            serde_json::json!({ "permissions": { list: [rule] } }).to_string()
        };
        let exit = |before, after| {
            let (before, after) = (settings(before), settings(after));
            testing::gate(&ClaudeCode, ".claude/settings.json", &before, &after)
        };
        for (before, after, exits) in [
            ("allow Bash(git log:*)", "allow Bash(git log *)", [0, 0]),
            ("deny Edit(//etc/**)", "deny Edit(/**)", [3, 3]),
            ("deny Bash(./go:*)", "deny Bash(./go *)", [0, 0]),
            ("ask Bash(git push:*)", "deny Bash(git push *)", [0, 3]),
            ("ask mcp__a__b", "deny mcp__a__b", [0, 3]),
            ("allow mcp__a", "allow mcp__a__b", [0, 3]),
            ("deny mcp__a", "deny mcp__a__*", [0, 0]),
            ("allow mcp__a", "allow mcp__ab__c", [3, 3]),
            ("allow mcp__a__b", "allow mcp__a__b__c", [3, 3]),
            ("deny Bash(git push -f *)", "deny Bash(git push *)", [0, 3]),
            ("deny Read(./keys/*.pem)", "deny Read(./keys/**)", [0, 3]),
            ("allow Bash(npm *)", "allow Bash(npm test)", [0, 3]),
            ("allow Edit(/src/**)", "allow Edit(/src/a/**)", [0, 3]),
            ("allow Bash(npm *)", "allow Bash(npmx *)", [3, 3]),
            ("allow Bash(find *)", "allow Bash(find . -delete)", [3, 3]),
            ("allow Bash(cat *)", "allow Bash(cat /etc/hosts)", [3, 3]),
            ("allow Bash(ls *)", "allow Bash(ls && rm a)", [3, 3]),
            ("allow Edit(/src/**)", "allow Edit(/src/../**)", [3, 3]),
            ("ask Bash(rm *)", "ask Bash", [3, 3]),
            ("deny Read(a/**)", "deny Edit(a/**)", [3, 3]),
        ] {
            let both_ways = [exit(before, after), exit(after, before)];
            assert_eq!(both_ways, exits, "{before}, {after}");
        }
    }
}
