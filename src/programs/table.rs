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

/// What one command can do.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    pub source: Option<String>,
    pub harmless: bool,
    pub unknown: Vec<Power>,
    pub reads: Vec<String>,
    pub quotes: Vec<String>,
    pub writes: Vec<String>,
    pub creates: Vec<String>,
    pub changes: Vec<String>,
    pub deletes: Vec<String>,
    pub fetches: Vec<String>,
    pub runs: Vec<String>,
    pub injects: Vec<String>,
    pub code: Vec<String>,
    pub starts: Option<String>,
    pub unless: Vec<String>,
    pub edits: bool,
    pub elevates: bool,
    pub light: bool,
    pub checked: bool,
    operand: Option<Operand>,
    values: Vec<String>,
    getopt: Option<bool>,
    front: Vec<String>,
    usual: Vec<String>,
    synonyms: Vec<Vec<String>>,
    rewrites: Vec<Rewrite>,
    network: Option<bool>,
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
    Subcommand,
    Command,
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
