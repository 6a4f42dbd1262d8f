//! From the pattern of a grant to the table's entries that it opens, and to their lines as the grant admits them.

use std::sync::LazyLock;

use super::parsed::Parsed;
use super::{Blanks, Entry, Operand, TABLE, filled};
use crate::basics::pattern::MARK;
use crate::basics::shell;

/// The programs that stand for all, where a grant admits any.
const FOR_ANY: [&str; 7] = ["sh", "grep", "python3", "node", "env", "tee", "curl"];

/// With one of these in front of any subcommand, a program only describes itself.
const DESCRIBING: [&str; 6] = ["--version", "-version", "-v", "-V", "--help", "-h"];

/// How many wrappers deep a grant is followed.
const DEPTH_LIMIT: usize = 8;

/// The entry of a program that is itself a file of the project.
static SCRIPT: LazyLock<Entry> = LazyLock::new(Entry::default);

/// One entry of the table, as a grant opens it.
#[derive(Clone)]
pub struct Opened {
    pub entry: &'static Entry,
    /// The script, the package's script or the target that the grant names.
    pub operand: Option<(Operand, String)>,
    /// What the words after the command would be.
    pub operand_kind: Operand,
    /// The grant's words up to the end of the entry's command.
    command: String,
    /// The grant's further words.
    more: String,
    /// The grant ends in an option, whose value must come next.
    needs_value: bool,
    /// What the grant has before its command, such as `cd . && `.
    before: String,
    /// The grant's end, from a quote that it leaves open.
    quote: String,
    /// The grant's words after its first wildcard.
    tail: String,
    pub admits: Admits,
    /// The entry is that of a subcommand which the grant does not name.
    pub is_below: bool,
    pub needs_repository: bool,
    /// Where each program of the line starts, the outermost first, and whether it is light.
    programs: Vec<(usize, bool)>,
}

/// Which of an entry's lines a grant admits.
#[derive(Clone, Copy, PartialEq)]
pub enum Admits {
    All,
    /// Only its own command, perhaps with more operands.
    Itself,
    /// More words, but what they would mean after the grant's own is not known.
    Unknown,
}

/// A command line, and how a trial makes it work.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub text: String,
    /// The simple command in the line whose program gets a stand-in.
    pub stood_in: String,
    /// The real program runs, where it is installed.
    pub is_light: bool,
}

/// What a grant opens. `MARK` in its pattern is a wildcard. `None` if the table does not know its command.
pub fn opened_by(pattern: &str) -> Option<Vec<Opened>> {
    let pattern = pattern.trim();
    let whole = opened_at_end(pattern);
    // A wildcard in the middle admits options too. Only a real program can tell whether the rest gets in their way.
    let (start, rest) = pattern.split_once(MARK).unwrap_or((pattern, ""));
    let tail = rest.replace(MARK, "").trim().to_owned();
    let early = (!tail.is_empty()).then(|| opened_at_end(&format!("{start}{MARK}")));
    let early = early
        .flatten()
        .into_iter()
        .flatten()
        .filter(Opened::is_light);
    let early = Vec::from_iter(early.map(|opened| Opened {
        tail: tail.clone(),
        ..opened
    }));
    match whole {
        None if start.is_empty() => Some(early),
        whole => Some([whole?, early].concat()),
    }
}

/// Whether a grant admits any subcommand of a command whose subcommands the table does not claim to list.
pub fn admits_unlisted(pattern: &str) -> bool {
    let words = pattern
        .strip_suffix(MARK)
        .and_then(shell::words)
        .unwrap_or_default();
    let innermost = Parsed::chain(&words).last();
    innermost.is_some_and(|parsed| {
        let is_listed = TABLE
            .get(&parsed.command)
            .is_some_and(|entry| entry.harmless);
        parsed.operand_kind() == Operand::Subcommand
            && parsed.end == parsed.words.len()
            && !is_listed
    })
}

/// A command's words up to its own arguments: its wrappers, program and subcommands, and any script that it names.
pub fn stem(command: &str) -> Option<String> {
    let words = shell::words(command)?;
    let innermost = Parsed::chain(&words).last()?;
    let end = match (innermost.operand_kind(), innermost.operand) {
        // Any further word would be another target.
        (Operand::MakeTarget, _) => return None,
        (Operand::Data, _) | (_, None) => innermost.end,
        (_, Some(operand)) => operand + 1,
    };
    Some(words[..words.len() - innermost.words.len() + end].join(" "))
}

/// Whether the table says all that a grant admits, whatever the effect.
pub fn is_wholly_known(pattern: &str) -> bool {
    let is_whole =
        |opened: &Opened| opened.entry.unknown.is_empty() && opened.admits != Admits::Unknown;
    !admits_unlisted(pattern) && opened_by(pattern).is_some_and(|all| all.iter().all(is_whole))
}

/// What a pattern opens, if only a wildcard at its end admits more words.
fn opened_at_end(pattern: &str) -> Option<Vec<Opened>> {
    if let Some((before, own)) = after_preamble(pattern) {
        let before = before.replace(MARK, ".");
        let all = opened_at_end(own)?.into_iter();
        return Some(
            all.map(|opened| Opened {
                before: before.clone() + &opened.before,
                ..opened
            })
            .collect(),
        );
    }
    let start = pattern.strip_suffix(MARK);
    if start == Some("") {
        let each = FOR_ANY.map(|program| opened_by(&format!("{program} {MARK}")));
        return Some(each.into_iter().flatten().flatten().collect());
    }
    let is_open = start.is_some();
    let start = match start {
        // In `cat src/*`, the wildcard is part of the operand.
        Some(start) if start.ends_with(['/', '.', ':', '_', '=']) => pattern,
        start => start.unwrap_or(pattern).trim_end(),
    };
    let quotes = start
        .rmatch_indices(['\'', '"'])
        .map(|(at, _)| at)
        .filter(|_| is_open);
    let mut ends = [start.len()].into_iter().chain(quotes.take(DEPTH_LIMIT));
    let (mut words, quote) =
        ends.find_map(|end| Some((shell::words(&start[..end])?, &start[end..])))?;
    words
        .iter_mut()
        .filter(|word| *word == MARK)
        .for_each(|word| *word = ".".into());
    let all = opened_in(&words, 0, is_open, &[])?.into_iter();
    Some(
        all.map(|opened| Opened {
            quote: quote.into(),
            ..opened
        })
        .collect(),
    )
}

/// Parts a pattern such as `cd * && make *` or `A=*` into what only prepares, and the pattern of the command itself.
fn after_preamble(pattern: &str) -> Option<(String, &str)> {
    let commands = shell::commands(pattern);
    let (last, earlier) = commands
        .split_last()
        .filter(|_| commands.len() <= DEPTH_LIMIT)?;
    if Parsed::of(&last.words).is_none() && pattern.ends_with(MARK) {
        return Some((format!("{pattern} "), MARK));
    }
    let is_harmless = |command: &shell::Command| {
        let entry = Parsed::of(&command.words).and_then(|parsed| TABLE.get(&parsed.command));
        entry.is_some_and(|entry| entry.harmless)
    };
    let (before, own) = pattern.split_at(last.span.start);
    (!earlier.is_empty() && !before.is_empty() && earlier.iter().all(is_harmless))
        .then(|| (before.into(), own))
}

/// What the command at `from` opens. `outer` are the wrappers before it.
fn opened_in(
    words: &[String],
    from: usize,
    is_open: bool,
    outer: &[(usize, bool)],
) -> Option<Vec<Opened>> {
    let parsed = Parsed::of(&words[from..]).filter(|_| outer.len() < DEPTH_LIMIT)?;
    let (own, kind) = (TABLE.get(&parsed.command), parsed.operand_kind());
    let offset = words[..from + parsed.program]
        .iter()
        .map(|word| word.len() + 1)
        .sum();
    let with = |entry: &Entry| [outer, &[(offset, entry.light)]].concat();
    let (command, more) = words.split_at(from + parsed.end);
    let needs_value = parsed
        .arguments()
        .last()
        .is_some_and(|last| last.len() == 1 && parsed.takes_value(&last[0]));
    let is_narrowed = |entry: &Entry| more.iter().any(|word| entry.unless.contains(word));
    let open = |entry: &'static Entry, admits| Opened {
        entry,
        operand: None,
        operand_kind: kind,
        command: command.join(" "),
        more: more.join(" "),
        needs_value,
        before: String::new(),
        quote: String::new(),
        tail: String::new(),
        admits: if is_open && !is_narrowed(entry) {
            admits
        } else {
            Admits::Itself
        },
        is_below: false,
        needs_repository: parsed.style.repository,
        programs: with(entry),
    };
    let program = shell::tokens(&parsed.words[parsed.program]).concat();
    let is_project_file = program.contains('/') && !program.starts_with(['/', '~', '@']);
    let itself = is_project_file.then(|| Opened {
        operand: Some((Operand::Command, program)),
        ..open(&SCRIPT, Admits::Itself)
    });
    if parsed.command.is_empty() {
        return Some(vec![itself?]);
    }
    let Some(at) = parsed.operand else {
        if more
            .first()
            .is_some_and(|first| DESCRIBING.contains(&&**first))
            && !parsed.command.contains(' ')
        {
            let real = own.filter(|entry| entry.light && is_open);
            return Some(Vec::from_iter(real.map(|entry| open(entry, Admits::All))));
        }
        let below = TABLE.below(&parsed.command).filter(|_| is_open);
        let below = below.map(|(added, entry)| Opened {
            operand_kind: TABLE.operand(&format!("{} {added}", parsed.command)),
            command: format!(
                "{}{} {added}",
                words.join(" "),
                if needs_value { " ." } else { "" }
            ),
            more: String::new(),
            needs_value: false,
            is_below: true,
            needs_repository: TABLE
                .style(&format!("{} {added}", parsed.command))
                .repository,
            ..open(entry, Admits::All)
        });
        let own = own.map(|entry| open(entry, Admits::All));
        return Some(own.into_iter().chain(below).chain(itself).collect());
    };
    let inner = || opened_in(words, from + at, is_open, &with(own?));
    let named = |admits| {
        Some(Opened {
            operand: Some((kind, shell::tokens(&parsed.words[at]).concat())),
            ..open(own?, admits)
        })
    };
    let takes_options = parsed.style.getopt || own.is_some_and(|entry| entry.light);
    let all = match kind {
        Operand::Subcommand => return None,
        Operand::Command => return inner(),
        // After an option such as `-c` or `--check`, the operand may be no script, or may not be run.
        Operand::Script
            if parsed
                .arguments()
                .iter()
                .take_while(|argument| argument[0].starts_with('-'))
                .any(|option| option.len() == 1) =>
        {
            return None;
        }
        Operand::Script => vec![named(Admits::Itself)?],
        Operand::Data if takes_options => vec![open(own?, Admits::All)],
        Operand::Data => vec![open(own?, Admits::Unknown)],
        Operand::MakeTarget => vec![named(Admits::All)?],
        // Some package managers run a package's program where there is no script of that name.
        Operand::PackageScript if !parsed.command.contains(' ') => {
            let programs = inner()
                .into_iter()
                .flatten()
                .filter(|inner| !inner.entry.light);
            [named(Admits::Itself)?]
                .into_iter()
                .chain(programs)
                .collect()
        }
        Operand::PackageScript => vec![named(if takes_options {
            Admits::All
        } else {
            Admits::Itself
        })?],
    };
    Some(all.into_iter().chain(itself).collect())
}

impl Opened {
    /// One of the entry's lines. `None` if the grant does not admit it, or `blanks` lacks what it names.
    pub fn line(&self, line: &str, blanks: &Blanks) -> Option<Line> {
        let granted = self.granted();
        // The line may begin with the very options that the grant names, as under `sed -i *`.
        let plain = filled(line, &self.command, blanks).filter(|_| self.admits == Admits::All)?;
        let text = match plain.contains(&format!("{granted} ")) {
            true => plain,
            false => filled(line, &self.with_value(), blanks)?,
        };
        let outermost_heavy = self.programs.iter().find(|(_, is_light)| !is_light);
        self.finished(
            &text,
            outermost_heavy.or(self.programs.last())?.0,
            self.is_light(),
        )
    }

    /// The line that runs the project's code. `task` is a script or a target, for a grant that leaves the choice.
    pub fn running(&self, task: Option<&str>) -> Option<Line> {
        let starts = task
            .or(self.entry.starts.as_deref())
            .filter(|_| self.operand.is_none());
        let text = match (starts, self.admits) {
            (Some(_), _) if self.operand_kind == Operand::Script && !self.more.is_empty() => {
                return None;
            }
            (Some(starts), Admits::All) => format!("{} {starts}", self.with_value()),
            (Some(_), _) if self.more.is_empty() && self.operand_kind != Operand::MakeTarget => {
                return None;
            }
            _ => self.with_value(),
        };
        let outermost_heavy = self.programs.iter().find(|(_, is_light)| !is_light);
        self.finished(&text, outermost_heavy.or(self.programs.last())?.0, false)
    }

    fn is_light(&self) -> bool {
        self.programs.iter().all(|&(_, is_light)| is_light)
    }

    fn granted(&self) -> String {
        format!("{} {}", self.command, self.more).trim_end().into()
    }

    fn with_value(&self) -> String {
        self.granted() + if self.needs_value { " ." } else { "" }
    }

    /// The line with the rest of the grant's pattern. `program` is where the stood-in command starts in the grant.
    fn finished(&self, text: &str, program: usize, is_light: bool) -> Option<Line> {
        let granted = self.granted();
        let at = text.find(&granted)?;
        let (before, after) = text.split_at(at + granted.len());
        let text = match self.quote.chars().next() {
            // The quote is closed at once, so that it only puts a line in front of the next word.
            Some(sign) => format!("{before} {} \n{sign}{}", self.quote, after.trim_start()),
            None => format!("{text} {}", self.tail).trim_end().into(),
        };
        let rest = &text[at + program..];
        let stood_in = rest[shell::commands(rest).into_iter().next()?.span].to_owned();
        Some(Line {
            text: format!("{}{text}", self.before),
            stood_in,
            is_light,
        })
    }
}

#[cfg(test)]
mod tests;
