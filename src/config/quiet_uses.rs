//! Where code uses a program or a package in a way that hides its absence. Scripts are in any language, so this goes by patterns.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Words that stand where a program would, and programs that only get a person's attention.
const NEVER_NEEDED: &str = "afplay builtin cd command declare do done echo elif else esac eval exec exit export fi hash if \
    kill let local mapfile notify-send osascript paplay popd printf pushd read return say set shift shopt source \
    terminal-notifier test then trap type ulimit unset until wait which while";

static COMMENT: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^\s*(?:#|//).*|\s# .*"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| fixed(r#"'[^']*'|"(?:[^"\\]|\\.)*""#));
/// A command in quotes, which may hold quotes of its own.
static SUBSTITUTED: LazyLock<Regex> = LazyLock::new(|| fixed(r#""(\$\(.*\))""#));
static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"function\s+([\w-]+)|([\w-]+)\s*\(\)\s*\{"));
static LOOKUP: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r#"(!\s*|not\s+)?(?:shutil\.)?\b(?:command -v|which|type -[pP]|hash)[ (]+["']?(\w[\w.-]+)"#,
    )
});
static SILENCED: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"(?m)(?:^|[|;&({])\s*(?:(?:if|elif|then|else|do|!)\s+)*([a-z][\w-]+)\s[^|;&()\n]*?(?:2>\s*/dev/null|&>|2>&1)(\s*\|\|\s*(?:true|:)\s*$)?",
    )
});
static SPAWNED: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r#"(?:(?:subprocess\.\w+|execSync|execFileSync|spawnSync|Bun\.spawn)\(\s*\[?\s*["'`]|\$`)([a-z][\w-]+)[\s"'`]"#,
    )
});
static BLOCKS: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"(?i)exit[ (]2|deny|block|\bdie\b|\bfail\b|throw "));

fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern")
}

/// The programs that code looks for or runs quietly, each with whether the code seems to refuse calls without it.
pub fn programs(code: &str) -> BTreeMap<String, bool> {
    let code = COMMENT.replace_all(code, "");
    let opened = SUBSTITUTED.replace_all(&code, "$1");
    let unquoted = QUOTED.replace_all(&opened, |found: &Captures| match found[0].contains("$(") {
        true => found[0].to_owned(),
        false => "_".into(),
    });
    let silenced = SILENCED.captures_iter(&unquoted);
    let silenced = silenced.map(|found| (found[1].to_owned(), found.get(2).is_none()));
    let spawned = SPAWNED.captures_iter(&code);
    let mut all = BTreeMap::from_iter(silenced.chain(spawned.map(|found| (found[1].into(), true))));
    // Code that looks for a program first says there what it does without it.
    for found in LOOKUP.captures_iter(&code) {
        let rest = &code[found.get(0).expect("the whole match").end()..];
        let branch = when_absent(rest, found.get(1).is_some());
        all.insert(found[2].into(), BLOCKS.is_match(&branch));
    }
    let functions = FUNCTION.captures_iter(&code);
    let functions = functions.filter_map(|found| found.get(1).or(found.get(2)));
    for name in functions
        .map(|name| name.as_str())
        .chain(NEVER_NEEDED.split(' '))
    {
        all.remove(name);
    }
    all
}

/// The code that runs if a lookup fails, given what follows the program's name.
fn when_absent(rest: &str, is_negated: bool) -> String {
    const MOST_LINES: usize = 8;
    let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
    let is_open = ["then", "{", ":"]
        .iter()
        .any(|end| line.trim_end().ends_with(end));
    let later = later.lines().take(if is_open { MOST_LINES } else { 0 });
    let later = later.take_while(|line| !["fi", "}", ""].contains(&line.trim()));
    let statement = Vec::from_iter([line].into_iter().chain(later)).join("\n");
    let (first, otherwise) = statement.split_once("else").unwrap_or((&statement, ""));
    match is_negated || line.contains("||") || line.contains("is None") {
        true => first.into(),
        false => otherwise.into(),
    }
}

/// Whether code goes on by itself when an import fails.
pub fn catches_import(code: &str) -> bool {
    static TRIED: LazyLock<Regex> =
        LazyLock::new(|| fixed(r"try:\s*(?:import|from) |try\s*\{[^}]*\b(?:require|import)\("));
    TRIED.is_match(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_required_where_the_code_would_block_without_it() {
        for (code, is_required) in [
            ("guard check 2>/dev/null || exit 2", Some(true)),
            ("if ! guard \"$x\" &>/dev/null; then exit 2; fi", Some(true)),
            ("a=\"$(echo \"$b\" | guard -r .x 2>/dev/null)\"", Some(true)),
            ("command -v guard >/dev/null || exit 2", Some(true)),
            (
                "command -v guard >/dev/null 2>&1 || {\n echo no\n exit 2\n}",
                Some(true),
            ),
            ("if ! command -v guard; then\n  exit 2\nfi", Some(true)),
            (
                "if command -v guard; then\n  guard\nelse\n  exit 2\nfi",
                Some(true),
            ),
            (
                "if shutil.which('guard') is None:\n    sys.exit(2)",
                Some(true),
            ),
            ("try:\n    subprocess.run(['guard', a])", Some(true)),
            ("await $`guard ${line}`.nothrow()", Some(true)),
            ("guard log 2>/dev/null || true", Some(false)),
            (
                "command -v guard || exit 0\nguard a 2>&1 || exit 2",
                Some(false),
            ),
            (
                "if command -v guard; then\n  guard || exit 2\nelse\n  a\nfi\nexit 2",
                Some(false),
            ),
            ("guard check || exit 2", None),
            ("# which guard || exit 2", None),
            ("grep -E 'a|guard b' 2>/dev/null", None),
            ("guard() { :; }\nguard a 2>/dev/null || exit 2", None),
        ] {
            assert_eq!(programs(code).get("guard").copied(), is_required, "{code}");
        }
    }

    #[test]
    fn only_an_import_that_is_tried_is_caught() {
        assert!(catches_import("try:\n    import yaml\nexcept ImportError:"));
        assert!(catches_import("try { rules = require('rules') } catch {}"));
        assert!(!catches_import("import yaml\ntry:\n    check()"));
    }
}
