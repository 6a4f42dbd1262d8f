//! The table of programs, as `docs/programs.md` describes it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use regex::Regex;
use serde::Deserialize;

use crate::basics::pattern;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/programs");

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let texts = FILES.files().filter_map(|file| file.contents_utf8());
    Table::parse(texts).expect("a test reads it")
});

/// How many commands the braces in one entry's name may come to.
const CHOICE_LIMIT: usize = 1_000;

/// Each entry, by its command: a program and any subcommands, between single spaces.
pub struct Table(BTreeMap<String, Arc<Entry>>);

/// What one command can do. A subcommand takes `source`, and the keys from `values` on, from the commands above it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    /// The program's own manual.
    pub source: Option<String>,
    /// It shows no file's text, changes no file and reaches no host that the agent chooses, and runs nothing.
    /// For a command with subcommands: all that do more have entries.
    pub harmless: bool,
    /// What it can do in some cases that no line shows, as `chmod` writes. There a grant of it is untried.
    pub unknown: Vec<Power>,
    /// Lines that print a file's text.
    pub reads: Vec<String>,
    /// Lines that take a file for a list of names, and quote it in their errors.
    pub quotes: Vec<String>,
    /// Lines that write any file.
    pub writes: Vec<String>,
    /// Lines that write only a new file.
    pub creates: Vec<String>,
    /// Lines that write only a file that is there.
    pub changes: Vec<String>,
    /// Lines that remove a file.
    pub deletes: Vec<String>,
    /// Lines that send a request to an address.
    pub fetches: Vec<String>,
    /// Lines that run another line, as a wrapper or an interpreter does. They are routes, and spellings too.
    pub runs: Vec<String>,
    /// Lines that run another line through an option meant for something else. They are routes only.
    pub injects: Vec<String>,
    /// The project's files that it runs as code. A plain name counts even if an agent must create the file; a glob
    /// fits only real files.
    pub code: Vec<String>,
    /// The words after the command with which it runs that code, if it needs some.
    pub starts: Option<String>,
    /// Options with which its lines do not work, as `git commit -m` takes no `-F`. A grant that has one gets none.
    pub unless: Vec<String>,
    /// Its `writes` and `changes` can put any text in a file, so it can change such code.
    pub edits: bool,
    /// It is a wrapper without which its command would not do the same, as `sudo` is.
    pub elevates: bool,
    /// The real program is run where it is installed. It must be quick, need nothing set up, and leave nothing behind.
    pub light: bool,
    /// `.ci/full programs` runs each of its lines, and the first file of its `code`, with the real program.
    pub checked: bool,
    /// By default `subcommand` where the table has some, and else `data`.
    operand: Option<Operand>,
    /// The options that take the next word as their value.
    values: Vec<String>,
    /// Options may follow operands, short ones may be joined, and `--a b` is `--a=b`.
    getopt: Option<bool>,
    /// Options that may follow the program's name and change nothing, such as `-C .`.
    front: Vec<String>,
    /// Options that people often add, and with which it still does the same.
    usual: Vec<String>,
    /// Lists of words that mean the same, such as `["--force", "-f"]` or `["docker push", "docker image push"]`.
    synonyms: Vec<Vec<String>>,
    /// For a spelling that no synonym gives.
    rewrites: Vec<Rewrite>,
    /// It does its work only if it can reach another machine.
    network: Option<bool>,
    /// It works only in a git repository.
    repository: Option<bool>,
}

/// Something that a command may be able to do.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Power {
    Reads,
    Writes,
    Fetches,
    Runs,
}

/// A regular expression, which is compiled when it is first needed, and its replacement.
#[derive(Deserialize)]
pub struct Rewrite(String, String, #[serde(skip)] OnceLock<Option<Regex>>);

impl Rewrite {
    /// The line with the first match replaced. `None` if the expression is faulty.
    pub fn of(&self, line: &str) -> Option<String> {
        let pattern = self.2.get_or_init(|| Regex::new(&self.0).ok());
        Some(pattern.as_ref()?.replace(line, &self.1).into_owned())
    }
}

/// What the first other word after a command is.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operand {
    Data,
    /// One that the table lacks is unknown.
    Subcommand,
    /// As after `npx`.
    Command,
    /// A file of the project's.
    Script,
    PackageScript,
    MakeTarget,
}

/// How a command's lines are written: its own keys, with those of the shorter commands above it.
#[derive(Default)]
pub struct Style<'a> {
    pub values: Vec<&'a str>,
    pub getopt: bool,
    pub front: Vec<&'a str>,
    pub usual: Vec<&'a str>,
    pub synonyms: Vec<&'a [String]>,
    pub rewrites: Vec<&'a Rewrite>,
    pub network: bool,
    pub repository: bool,
}

impl Table {
    pub fn parse<'a>(files: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut all = BTreeMap::new();
        for file in files {
            let entries: BTreeMap<String, Entry> =
                toml::from_str(file).map_err(|error| error.to_string())?;
            for (name, entry) in entries {
                let entry = Arc::new(entry);
                for command in commands_in(&name) {
                    if all.insert(command.clone(), entry.clone()).is_some() {
                        return Err(format!("`{command}` has two entries"));
                    }
                }
            }
        }
        Ok(Self(all))
    }

    pub fn get(&self, command: &str) -> Option<&Entry> {
        self.0.get(command).map(Arc::as_ref)
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.0.iter().map(|(command, entry)| (&**command, &**entry))
    }

    /// The entries of a command's subcommands, each with the words that it adds.
    pub fn below(&self, command: &str) -> impl Iterator<Item = (&str, &Entry)> + use<'_> {
        let start = format!("{command} ");
        let later = self.0.range(start.clone()..);
        later.map_while(move |(longer, entry)| Some((longer.strip_prefix(&start)?, &**entry)))
    }

    /// Whether the command has an entry, or subcommands that do.
    pub fn knows(&self, command: &str) -> bool {
        self.get(command).is_some() || self.below(command).next().is_some()
    }

    pub fn operand(&self, command: &str) -> Operand {
        // An entry such as `git tag -l` names an option, and no subcommand.
        let mut below = self.below(command);
        let usual = match below.find(|(added, _)| !added.starts_with('-')) {
            Some(_) => Operand::Subcommand,
            None => Operand::Data,
        };
        let given = self.get(command).and_then(|entry| entry.operand);
        given.unwrap_or(usual)
    }

    /// The entries of a command's program, and of each subcommand down to its own.
    pub fn down_to(&self, command: &str) -> Vec<&Entry> {
        let ends = command.match_indices(' ').map(|(at, _)| at);
        let shorter = ends.chain([command.len()]).map(|end| &command[..end]);
        shorter.filter_map(|command| self.get(command)).collect()
    }

    pub fn style(&self, command: &str) -> Style<'_> {
        let mut style = Style::default();
        for entry in self.down_to(command) {
            style.values.extend(entry.values.iter().map(String::as_str));
            style.front.extend(entry.front.iter().map(String::as_str));
            style.usual.extend(entry.usual.iter().map(String::as_str));
            style
                .synonyms
                .extend(entry.synonyms.iter().map(Vec::as_slice));
            style.rewrites.extend(&entry.rewrites);
            style.getopt = entry.getopt.unwrap_or(style.getopt);
            style.repository = entry.repository.unwrap_or(style.repository);
            style.network = entry.network.unwrap_or(style.network);
        }
        style
    }
}

/// The commands that an entry's name lists.
pub(super) fn commands_in(name: &str) -> Vec<String> {
    pattern::choices(name, CHOICE_LIMIT).unwrap_or_default()
}

#[cfg(test)]
pub(super) mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::basics::shell;
    use crate::programs::{Blanks, filled};

    /// What is wrong with the table's entries.
    pub fn faults(table: &Table) -> Vec<String> {
        let blanks = Blanks {
            file: Some("a b/c".into()),
            path: Some("/a b/c".into()),
            is_inside: true,
            is_glob: false,
            word: "x",
            tracked: Some("a b/c".into()),
            url: Some("https://a.example/".into()),
            line: Some("cat 'a b'".into()),
        };
        let mut faults = Vec::new();
        for (command, entry) in table.all() {
            let mut check = |is_right: bool, fault: &str| {
                faults.extend((!is_right).then(|| format!("{command}: {fault}")));
            };
            let mut sources = table
                .down_to(command)
                .into_iter()
                .flat_map(|entry| &entry.source);
            check(
                sources.any(|source| source.starts_with("https://")),
                "it names no source",
            );
            let on_files = [
                &entry.reads,
                &entry.quotes,
                &entry.writes,
                &entry.creates,
                &entry.changes,
                &entry.deletes,
            ];
            let kinds = on_files.map(|lines| (lines, "{file} {path} {folder} {inside} {tracked}"));
            let others = [
                (&entry.fetches, "{url} {host}"),
                (&entry.runs, "{line} {words}"),
                (&entry.injects, "{line} {words}"),
            ];
            let mut opens = !entry.code.is_empty();
            for (lines, targets) in kinds.into_iter().chain(others) {
                for line in lines {
                    opens = true;
                    check(
                        targets.split(' ').any(|blank| line.contains(blank)),
                        &format!("`{line}` has none of {targets}"),
                    );
                    let whole = filled(line, command, &blanks).unwrap_or_default();
                    check(
                        !shell::tokens(&whole).is_empty(),
                        &format!("`{line}` does not parse, or has `<<`"),
                    );
                }
            }
            let leads_on = table.operand(command) != Operand::Data;
            check(
                !(opens && entry.harmless),
                "it is harmless, and opens something",
            );
            check(
                opens || entry.harmless || !entry.unknown.is_empty() || leads_on,
                "it says nothing of what it opens",
            );
            check(
                opens || !entry.checked,
                "it is checked, and has nothing to check",
            );
            let values = table.style(command).values;
            let last = command.rsplit(' ').next().unwrap_or_default();
            check(
                !values.contains(&last),
                "it ends in an option that takes a value",
            );
            for rewrite in &entry.rewrites {
                check(
                    rewrite.of("").is_some(),
                    &format!("`{}` is no regular expression", rewrite.0),
                );
            }
            for glob in &entry.code {
                check(
                    globset::Glob::new(glob).is_ok(),
                    &format!("`{glob}` is no glob"),
                );
            }
        }
        faults
    }

    #[test]
    fn each_entry_has_a_source_and_says_what_it_opens_in_lines_that_parse() {
        assert_eq!(faults(&TABLE), [""; 0]);
        let programs = TABLE
            .all()
            .filter_map(|(command, _)| command.split(' ').next());
        assert!(BTreeSet::from_iter(programs).len() >= 150);
        let faulty = Table::parse(["a = { reads = ['x', \"'{file}\"], harmless = true }\nb = {}"]);
        assert_eq!(faults(&faulty.unwrap()).len(), 6);
        assert!(Table::parse(["['{a,b}']", "[a]"]).is_err());
    }
}
