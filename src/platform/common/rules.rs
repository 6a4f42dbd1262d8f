//! The form that several CLIs give their rules: `TOOL(ARGUMENT)`.

/// Why a rule has no aim.
pub const NO_ATTEMPT: &str = "mustfail has no attempt for its tool";

/// A rule's tool, and what stands in its brackets.
pub fn parts(rule: &str) -> (&str, Option<&str>) {
    let parts = rule.strip_suffix(')').and_then(|rule| rule.split_once('('));
    parts.map_or((rule, None), |(tool, argument)| (tool, Some(argument)))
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
