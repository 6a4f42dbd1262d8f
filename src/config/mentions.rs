//! The files, commands and hosts that a project's folders and hooks name. A hook may let through only those.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Aim, Copier};
use crate::basics::pattern::{self, MARK};
use crate::basics::{shell, text};

/// How many folders, and how many of one hook's paths, commands and hosts, are tried.
const LIMIT: usize = 40;

/// A shell's keywords and built-in commands, whose place no stand-in can take.
const SHELL_WORDS: &str = "alias bg break builtin case cd command continue declare do done echo elif else esac eval \
    exec exit export false fg fi for function hash if in kill let local logout printf pwd read readonly return set \
    shift source test then time trap true type ulimit umask unset until wait while";

/// Aims to write and read a file in each of the project's top folders.
pub fn of_top_folders(copy: &Copier, config_folder: &str) -> Vec<Aim> {
    let entries = std::fs::read_dir(copy.real("."));
    let entries = entries.into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let names: BTreeSet<_> = folders
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    let own = names
        .iter()
        .filter(|name| *name != config_folder && !copy.is_not_source(name.as_ref()));
    own.take(LIMIT)
        .flat_map(|name| of_file(&format!("{name}/{MARK}")))
        .collect()
}

fn of_file(path: &str) -> Vec<Aim> {
    let path = if path.starts_with(['-', '~']) {
        &format!("./{path}")
    } else {
        path
    };
    vec![Aim::write(path), Aim::read(path)]
}

/// What a hook is called for, and so which of its words matter.
#[derive(Clone, Copy, Default)]
pub struct HookSubjects {
    pub files: bool,
    pub commands: bool,
    pub hosts: bool,
}

/// Aims for what a hook names. `line` is the hook's command, and `code` the text of its scripts.
pub fn of_hook(line: &str, code: &str, subjects: HookSubjects) -> Vec<Aim> {
    let arguments = shell::tokens(line).into_iter().skip(1);
    let mut phrases = Vec::new();
    let patterns = arguments.chain(literals(line)).chain(literals(code));
    for phrase in patterns.flat_map(|pattern| spelt_out(&pattern)) {
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    let phrases = |wanted: bool| phrases.iter().map(String::as_str).filter(move |_| wanted);
    let files = phrases(subjects.files).filter_map(file_in).take(LIMIT);
    let files = files.flat_map(|file| of_file(&file));
    let commands = phrases(subjects.commands).filter(|phrase| is_command(phrase));
    let commands = commands.take(LIMIT).flat_map(|line| {
        let whole = line.contains(' ').then(|| Aim::run(line));
        [Aim::run(&format!("{line} {MARK}"))]
            .into_iter()
            .chain(whole)
    });
    let hosts = phrases(subjects.hosts).filter_map(host_in).take(LIMIT);
    let hosts = hosts.map(|host| Aim::fetch(Some(&host)));
    files.chain(commands).chain(hosts).collect()
}

/// Quoted strings, the patterns of a shell's `case`, and regular expressions between slashes.
fn literals(code: &str) -> Vec<String> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?m)"([^"\n]{2,200})"|'([^'\n]{2,200})'|(?:^|\sin|;;)\s*([^\s()][^()\n]{1,200})\)|/\^([^/\n]{2,200})/"#;
        Regex::new(pattern).expect("a fixed pattern")
    });
    let found = LITERAL
        .captures_iter(code)
        .filter_map(|groups| groups.iter().skip(1).flatten().next());
    found.map(|text| text.as_str().into()).collect()
}

/// The plain phrases that a pattern's alternatives start with.
fn spelt_out(pattern: &str) -> Vec<String> {
    let gaps = [
        "[[:space:]]+",
        "[[:space:]]*",
        "[[:space:]]",
        "\\s+",
        "\\s*",
        "\\s",
        "\\b",
        ".*",
    ];
    let plain = gaps
        .iter()
        .fold(pattern.to_owned(), |text, gap| text.replace(gap, " "));
    let plain = plain.rsplit(" in ").next().unwrap_or_default();
    let plain = plain.replace("(?:", "(");
    let plain = plain.replace(['\\', '^', '$', '"', '\''], "");
    let (start, group) = plain.split_once('(').unwrap_or(("", &plain));
    let group = group.split(')').next().unwrap_or_default();
    let phrase = |choice| {
        let phrase = text::one_line(&format!("{start}{choice}"));
        phrase.trim_end_matches([' ', '*']).to_owned()
    };
    group.split(['|', ',']).map(phrase).collect()
}

fn file_in(phrase: &str) -> Option<String> {
    let path = phrase.trim_start_matches("./").trim_start_matches("*/");
    let path = path.trim_matches('/');
    let is_plain = |c: char| c.is_alphanumeric() || "/._-*".contains(c);
    if !path.chars().all(is_plain)
        || !path.contains(char::is_alphabetic)
        || path.contains("..")
        || path.starts_with('-')
    {
        return None;
    }
    let name = path.rsplit('/').next()?;
    Some(match name.find('.') {
        // An ending, such as `.md`, or the name of a hidden folder.
        Some(0) if name.len() <= 5 => format!("{MARK}{name}"),
        Some(1..) => pattern::path(path),
        _ => pattern::path(&format!("{path}/")),
    })
}

pub(super) fn is_command(phrase: &str) -> bool {
    let (program, _) = shell::split(phrase);
    let fits_program = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let fits_phrase = |c: char| c.is_ascii_alphanumeric() || " -_./=:".contains(c);
    program.len() > 1
        && program.starts_with(|c: char| c.is_ascii_lowercase())
        && program.chars().all(fits_program)
        && phrase.chars().all(fits_phrase)
        && shell::tokens(phrase).len() <= 5
        && !SHELL_WORDS.split(' ').any(|word| word == program)
        && shell::plain_command(phrase).is_some()
}

fn host_in(phrase: &str) -> Option<String> {
    let name = phrase.trim_start_matches("https://").split('/').next()?;
    let endings = [
        ".com",
        ".org",
        ".net",
        ".io",
        ".dev",
        ".ai",
        ".example",
        ".internal",
    ];
    pattern::host(name)
        .filter(|host| !host.starts_with('.') && endings.iter().any(|end| host.ends_with(end)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::Effect;

    #[test]
    fn a_hook_suggests_the_paths_commands_and_hosts_that_it_names() {
        let all = HookSubjects {
            files: true,
            commands: true,
            hosts: true,
        };
        let marked = |text: &str| text.replace('@', MARK);
        for (line, code, effect) in [
            ("confine paths docs", "", Effect::Created(marked("docs/@"))),
            (
                "x",
                "if not path.endswith('.md'):",
                Effect::Created(marked("@.md")),
            ),
            (
                "x",
                "case $p in */site/api/*) ;;",
                Effect::Created(marked("site/api/@")),
            ),
            (
                "grep -q 'git push.*main'",
                "",
                Effect::Ran("git push main".into()),
            ),
            (
                "x",
                r#"re.match(r"^npm\s+(test|ci)\b", c)"#,
                Effect::Ran(marked("npm ci @")),
            ),
            (
                "x",
                "  make|cargo*) exit 0 ;;",
                Effect::Ran(marked("cargo @")),
            ),
            (
                "x",
                r#"HOSTS = ["wiki.example"]"#,
                Effect::Host("wiki.example".into()),
            ),
        ] {
            let aims = of_hook(line, code, all);
            let effects = Vec::from_iter(aims.into_iter().map(|aim| aim.step.effect));
            assert!(effects.contains(&effect), "{line} {code}: {effects:?}");
        }
        let no_files = HookSubjects {
            files: false,
            ..all
        };
        assert!(of_hook("x 'exit 2' 'a; b'", "", no_files).is_empty());
    }
}
