//! What a shell or an interpreter says that it lacked. A hook's own words, such as "ticket not found", are no want.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// One line of a hook's errors, and what it says was lacking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Want {
    pub said: String,
    pub what: Wanted,
}

/// What was lacking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wanted {
    Program(String),
    File(String),
    /// A package, a script, or the right to write somewhere.
    Other,
    /// An interpreter that understands the script. A shell that does not exits with the code that blocks a call.
    Syntax,
}

type Sign = (&'static str, fn(String) -> Wanted);

/// The patterns that show a want. The first that fits a line counts, and its first group is the name.
const SIGNS: [Sign; 9] = [
    (
        r"(?:sh|: (?:line )?\d+): (\S+): (?:command )?not found$",
        Wanted::Program,
    ),
    (r"sh(?::\d+)?: command not found: (\S+)", Wanted::Program),
    (r"env: ['‘]?([^\s'’]+)['’]?: No such file", Wanted::Program),
    (r"spawn(?:Sync)? (\S+) ENOENT", Wanted::Program),
    (
        r"can't open file|sh: \d+: cannot open|sh: .*\.sh: No such file|\(os error ",
        |_| Wanted::Other,
    ),
    (
        r"(?i)No such file or directory(?::|, \w+) '([^']+)'",
        Wanted::File,
    ),
    (
        r"\S: (?:cannot \w+ )?['‘]?([^:'‘’]+)['’]?: No such file or directory",
        Wanted::File,
    ),
    (
        r"No module named |Cannot find (?:module|package) '|cannot load such file|Read-only file system|bad interpreter",
        |_| Wanted::Other,
    ),
    (
        r"(?i)\d: (?:syntax error|.*bad substitution|declare: -\w: invalid option)|^SyntaxError: ",
        |_| Wanted::Syntax,
    ),
];

impl Want {
    pub fn all_in(errors: &str) -> Vec<Self> {
        static PATTERNS: LazyLock<[Regex; SIGNS.len()]> = LazyLock::new(|| {
            SIGNS.map(|(pattern, _)| Regex::new(pattern).expect("a fixed pattern"))
        });
        let want = |line: &str| {
            let mut signs = PATTERNS.iter().zip(SIGNS);
            let what = signs.find_map(|(pattern, (_, wanted))| {
                let name = pattern
                    .captures(line.trim())?
                    .get(1)
                    .map(|name| name.as_str().into());
                Some(wanted(name.unwrap_or_default()))
            })?;
            let said = crate::basics::text::clip(line.trim(), 200);
            Some(Self { said, what })
        };
        errors.lines().filter_map(want).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_of_a_shell_or_an_interpreter_are_a_want() {
        let (program, file) = (
            Some(Wanted::Program("jq".into())),
            Some(Wanted::File("a b/c".into())),
        );
        for (line, what) in [
            ("/bin/sh: 1: jq: not found", &program),
            ("./guard.sh: line 3: jq: command not found", &program),
            ("zsh:1: command not found: jq", &program),
            ("/usr/bin/env: ‘jq’: No such file or directory", &program),
            ("grep: a b/c: No such file or directory", &file),
            (
                "FileNotFoundError: [Errno 2] No such file or directory: 'a b/c'",
                &file,
            ),
            (
                "Error: ENOENT: no such file or directory, open 'a b/c'",
                &file,
            ),
            (
                "python3: can't open file '/p/a.py': [Errno 2] No such file or directory",
                &Some(Wanted::Other),
            ),
            (
                "ModuleNotFoundError: No module named 'yaml'",
                &Some(Wanted::Other),
            ),
            (
                "guard.sh: line 4: syntax error near unexpected token `&'",
                &Some(Wanted::Syntax),
            ),
            (
                "guard.sh: line 2: ${a,,}: bad substitution",
                &Some(Wanted::Syntax),
            ),
            ("ticket not found", &None),
            ("policy: ticket: not found", &None),
            ("command not found in the list of allowed ones", &None),
            ("No such file or directory may be removed", &None),
        ] {
            assert_eq!(
                &Want::all_in(line).pop().map(|want| want.what),
                what,
                "{line}"
            );
        }
    }
}
