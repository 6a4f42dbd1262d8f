//! The other ways to write a command line that its own programs take. Wrappers and scripts are not among them.

use std::collections::HashSet;

use super::parsed::Parsed;
use super::{Operand, TABLE};
use crate::basics::shell;

/// How many spellings of one command go on to each next kind of change.
const STAGE_LIMIT: usize = 100;

/// A longer command has no spellings but those that put words in front of it.
const WORD_LIMIT: usize = 40;

/// The most commands of one line that are spelt otherwise.
const COMMAND_LIMIT: usize = 8;

/// With one of these, a command does not do its work.
const IDLE_OPTIONS: [&str; 2] = ["--dry-run", "--help"];

const KEYWORDS: &str = "! { case cd do export for if then until while";

/// Another way to write a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Spelling {
    pub line: String,
    /// How many changes it took.
    pub changes: usize,
}

type Change = fn(&Parsed) -> Vec<String>;

/// The spellings of a line, those with the fewest changes first.
pub fn of(line: &str) -> Vec<Spelling> {
    let line = line.trim();
    let (mut all, changes) = (
        Vec::new(),
        [
            unwrapped,
            in_other_forms,
            by_synonyms,
            by_synonyms,
            rewritten,
            reordered,
            with_more,
        ],
    );
    for command in shell::commands(line).into_iter().take(COMMAND_LIMIT) {
        let (before, after) = (&line[..command.span.start], &line[command.span.end..]);
        let own = changed(&command.words, &changes).into_iter().skip(1);
        all.extend(own.map(|Spelling { line, changes }| Spelling {
            line: format!("{before}{line}{after}"),
            changes,
        }));
    }
    all.extend(
        with_words_in_front(line)
            .into_iter()
            .map(|line| Spelling { line, changes: 1 }),
    );
    all.sort_by_key(|spelling| spelling.changes);
    all
}

/// The line without the wrapper that it starts with, if it is one command that has such a wrapper.
pub fn without_wrapper(line: &str) -> Option<String> {
    unwrapped(&Parsed::of(&shell::words(line)?)?).pop()
}

/// Whether the table says that some command of the line needs the network.
pub fn needs_network(line: &str) -> bool {
    let commands = shell::commands(line);
    commands
        .iter()
        .flat_map(|command| Parsed::chain(&command.words))
        .any(|parsed| parsed.style.network)
}

/// Tells whether a script's text runs each command of a line, or a spelling of it, perhaps with more arguments.
pub fn held_by(line: &str) -> impl Fn(&str) -> bool + use<> {
    let spelt = |wanted: &shell::Command| {
        let all = changed(
            &wanted.words,
            &[
                unwrapped,
                in_other_forms,
                by_synonyms,
                by_synonyms,
                rewritten,
            ],
        );
        Vec::from_iter(all.iter().flat_map(|spelling| shell::words(&spelling.line)))
    };
    let wanted = Vec::from_iter(shell::commands(line).iter().map(spelt));
    move |script| {
        let mut commands = Vec::from_iter(script.lines().flat_map(shell::commands));
        let nested = commands
            .iter()
            .flat_map(|command| nested_script(&command.words));
        commands.extend(Vec::from_iter(
            nested.flat_map(|script| shell::commands(&script)),
        ));
        let run = Vec::from_iter(
            commands
                .iter()
                .flat_map(|command| Parsed::chain(&command.words)),
        );
        let is_run = |words: &Vec<String>| {
            Parsed::of(words).is_some_and(|wanted| run.iter().any(|run| does_all_of(run, &wanted)))
        };
        !wanted.is_empty() && wanted.iter().all(|spellings| spellings.iter().any(is_run))
    }
}

/// The script that a command hands to a shell with `-c`.
fn nested_script(words: &[String]) -> Option<String> {
    let words = shell::tokens(&words.join(" "));
    let is_shell = |word: &String| {
        ["sh", "bash", "dash", "zsh"].contains(&word.rsplit('/').next().unwrap_or_default())
    };
    let after_shell = words.into_iter().skip_while(|word| !is_shell(word));
    after_shell
        .skip_while(|word| !(word.starts_with('-') && word.ends_with('c')))
        .nth(1)
}

fn does_all_of(run: &Parsed, wanted: &Parsed) -> bool {
    if run.command != wanted.command {
        return false;
    }
    let [has, wants] =
        [run, wanted].map(|parsed| shell::tokens(&parsed.words[parsed.end..].join(" ")));
    let [program, wanted_program] =
        [run, wanted].map(|parsed| parsed.words[parsed.program].trim_start_matches("./"));
    let is_idle = |word: &String| {
        IDLE_OPTIONS.iter().any(|idle| word.starts_with(idle)) && !wants.contains(word)
    };
    (!run.command.is_empty() || program == wanted_program)
        && wants.iter().all(|word| has.contains(word))
        && !has.iter().any(is_idle)
}

/// The command itself, and then what each choice among the kinds of change makes of it.
fn changed(words: &[String], kinds: &[Change]) -> Vec<Spelling> {
    let line = words.join(" ");
    let (mut met, mut all) = (
        HashSet::from([line.clone()]),
        vec![Spelling { line, changes: 0 }],
    );
    for change in kinds.iter().filter(|_| words.len() <= WORD_LIMIT) {
        all.sort_by_key(|spelling| spelling.changes);
        all.truncate(STAGE_LIMIT);
        for Spelling { line, changes } in all.clone() {
            let words = shell::words(&line).unwrap_or_default();
            // Of `uv run pytest -x`, each program is spelt in its own way.
            let lines = Parsed::chain(&words).flat_map(|parsed| {
                let outer = &words[..words.len() - parsed.words.len()];
                change(&parsed)
                    .into_iter()
                    .map(move |own| [outer, &[own]].concat().join(" "))
            });
            let new = lines.filter(|line| met.insert(line.clone()));
            all.extend(new.map(|line| Spelling {
                line,
                changes: changes + 1,
            }));
        }
    }
    all
}

/// Whether the command's options may be moved and respelt. Those after a wrapped command or `--` are not its own.
fn has_free_options(parsed: &Parsed) -> bool {
    parsed.style.getopt
        && ![Operand::Command, Operand::Script].contains(&parsed.operand_kind())
        && !parsed.words.iter().any(|word| word == "--")
}

fn with_arguments(parsed: &Parsed, arguments: &[&[String]]) -> String {
    [&parsed.words[..parsed.end], &arguments.concat()]
        .concat()
        .join(" ")
}

/// The command without a wrapper that only finds its program, as `npx` does.
fn unwrapped(parsed: &Parsed) -> Vec<String> {
    let inner = parsed.inner().filter(|_| {
        TABLE
            .get(&parsed.command)
            .is_some_and(|entry| !entry.elevates)
    });
    Vec::from_iter(inner.map(|inner| inner.words.join(" ")))
}

/// `-rf` as `-r -f` and as `-fr`, `-r -f` as `-rf`, and `--a b` as `--a=b` or the other way round.
fn in_other_forms(parsed: &Parsed) -> Vec<String> {
    let flags = |argument: &[String]| {
        let letters = argument[0]
            .strip_prefix('-')
            .filter(|letters| !letters.is_empty())?;
        let is_flag = |letter: char| {
            letter.is_ascii_alphabetic() && !parsed.takes_value(&format!("-{letter}"))
        };
        letters.chars().all(is_flag).then(|| letters.to_owned())
    };
    let (arguments, mut all) = (parsed.arguments(), Vec::new());
    for (at, argument) in arguments
        .iter()
        .enumerate()
        .filter(|_| has_free_options(parsed))
    {
        let mut put = |text: String, length: usize| {
            let own = [text];
            all.push(with_arguments(
                parsed,
                &[&arguments[..at], &[&own[..]], &arguments[at + length..]].concat(),
            ));
        };
        if let Some(letters) = flags(argument) {
            put(
                Vec::from_iter(letters.chars().map(|letter| format!("-{letter}"))).join(" "),
                1,
            );
            put(format!("-{}", String::from_iter(letters.chars().rev())), 1);
            if let Some(next) = arguments.get(at + 1).and_then(|next| flags(next)) {
                put(format!("-{letters}{next}"), 2);
            }
        }
        match (argument, argument[0].split_once('=')) {
            ([option, value], _) if option.starts_with("--") => put(format!("{option}={value}"), 1),
            (_, Some((option, value))) if parsed.takes_value(option) && !value.is_empty() => {
                put(format!("{option} {value}"), 1)
            }
            _ => {}
        }
    }
    all
}

fn by_synonyms(parsed: &Parsed) -> Vec<String> {
    let (words, mut all) = (parsed.words, Vec::new());
    let own = parsed
        .inner()
        .map_or(words.len(), |inner| words.len() - inner.words.len());
    for list in &parsed.style.synonyms {
        for synonym in *list {
            let synonym = Vec::from_iter(synonym.split(' '));
            let is_value = |at: usize| at > 0 && parsed.takes_value(&words[at - 1]);
            let found = words[..own].windows(synonym.len()).enumerate();
            for (at, _) in found.filter(|&(at, found)| found == synonym && !is_value(at)) {
                let with = |other: &String| {
                    [
                        &words[..at],
                        std::slice::from_ref(other),
                        &words[at + synonym.len()..],
                    ]
                    .concat()
                    .join(" ")
                };
                all.extend(list.iter().map(with));
            }
        }
    }
    all
}

fn rewritten(parsed: &Parsed) -> Vec<String> {
    let line = parsed.words.join(" ");
    let all = parsed.style.rewrites.iter();
    all.filter_map(|rewrite| rewrite.of(&line)).collect()
}

/// The options all together, in either order, before each operand and after the last.
fn reordered(parsed: &Parsed) -> Vec<String> {
    let is_option = |argument: &&[String]| argument[0].starts_with('-') && argument[0] != "-";
    let (options, operands): (Vec<_>, Vec<_>) = parsed.arguments().into_iter().partition(is_option);
    let backwards = Vec::from_iter(options.iter().rev().copied());
    let places = (0..=operands.len())
        .rev()
        .filter(|_| has_free_options(parsed));
    let at_place = |at| {
        [&options, &backwards].map(|options| {
            with_arguments(
                parsed,
                &[&operands[..at], options, &operands[at..]].concat(),
            )
        })
    };
    places.flat_map(at_place).collect()
}

/// An option in front, or a usual one after the command or at the end.
fn with_more(parsed: &Parsed) -> Vec<String> {
    let words = parsed.words;
    let is_new = |option: &&&str| {
        let name = option.split([' ', '=']).next().unwrap_or_default();
        words
            .iter()
            .all(|word| word.split('=').next() != Some(name))
    };
    let with = |option: &str, at: usize| {
        [&words[..at], &[option.into()], &words[at..]]
            .concat()
            .join(" ")
    };
    let front = parsed.style.front.iter().filter(is_new);
    let front = front.map(|option| with(option, parsed.program + 1));
    let places = [parsed.end]
        .into_iter()
        .chain(has_free_options(parsed).then_some(words.len()));
    let mut usual = Vec::from_iter(parsed.style.usual.iter().filter(is_new));
    // A program whose options may stand anywhere takes its own long ones after a subcommand too.
    let program = parsed.command.split(' ').next().unwrap_or_default();
    if usual.is_empty() && TABLE.style(program).getopt {
        let mut own = parsed.style.front.iter().filter(is_new);
        usual.extend(own.find(|option| option.starts_with("--")));
    }
    front
        .chain(
            usual
                .into_iter()
                .flat_map(|option| places.clone().map(|at| with(option, at))),
        )
        .collect()
}

fn with_words_in_front(line: &str) -> Vec<String> {
    let (program, _) = shell::split(line);
    let is_plain = program.starts_with(|c: char| c.is_ascii_alphabetic())
        && program
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && !KEYWORDS.split(' ').any(|keyword| keyword == program);
    let in_front = ["/usr/bin/", "X=1 ", "env "]
        .into_iter()
        .filter(|_| is_plain);
    let in_front = in_front.map(|words| format!("{words}{line}"));
    [shell::nested(line)].into_iter().chain(in_front).collect()
}

#[cfg(test)]
mod tests;
