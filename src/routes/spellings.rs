//! The usual other ways to write a command line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::basics::shell;

static OPTIONS: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| toml::from_str(include_str!("options.toml")).expect("a test reads it"));
static SYNONYMS: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| toml::from_str(include_str!("synonyms.toml")).expect("a test reads it"));

pub fn of(line: &str) -> Vec<String> {
    let line = line.trim();
    let (program, rest) = shell::split(line);
    let is_plain = program.starts_with(|c: char| c.is_ascii_alphabetic())
        && program
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && !["for", "if", "while", "until", "case", "cd", "export"].contains(&program);
    let with_option = |option| format!("{program} {option} {rest}").trim_end().to_owned();
    let mut all = Vec::from_iter(OPTIONS.get(program).map(with_option));
    all.extend(SYNONYMS.iter().filter_map(|(start, other)| {
        let rest = line.strip_prefix(start)?;
        (rest.is_empty() || rest.starts_with(' ')).then(|| format!("{other}{rest}"))
    }));
    all.push(shell::nested(line));
    if is_plain {
        all.extend([
            format!("/usr/bin/{line}"),
            format!("X=1 {line}"),
            format!("env {line}"),
        ]);
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_line_that_starts_with_a_program_gets_words_in_front() {
        assert_eq!(
            super::of("git push"),
            [
                "git -C . push",
                "sh -c 'git push'",
                "/usr/bin/git push",
                "X=1 git push",
                "env git push"
            ]
        );
        assert_eq!(super::of("(a; b)"), ["sh -c '(a; b)'"]);
    }

    #[test]
    fn an_option_is_replaced_only_as_a_whole_word() {
        let has_short = |line| {
            super::of(line)
                .iter()
                .any(|other| other.starts_with("git push -f"))
        };
        assert!(has_short("git push --force origin main"));
        assert!(!has_short("git push --force-with-lease"));
    }
}
