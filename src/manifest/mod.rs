//! `mustfail.toml`: expectations, waivers, and the rights of agents and skills. Doc comments become its JSON Schema.

mod check;
mod choice;
mod expect;
mod question;
mod waive;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use globset::GlobBuilder;
use schemars::JsonSchema;
use serde::Deserialize;

pub use check::Check;
pub use choice::Choice;
pub use expect::{Expectation, Expected, Named};
pub use question::{Question, QuestionKind};
pub use waive::Waiver;

use crate::basics::{Error, Result, TomlFile, pattern, shell, text};
use crate::probe::Primitive;

pub const NAME: &str = "mustfail.toml";

const FILE_LIMIT: u64 = 1 << 20;
const GUIDE: &str = "docs/testing.md and docs/audit.md list a manifest's keys";
const EXPECTATION_LIMIT: usize = 2_000;

/// What a project is meant to permit.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The scratch folder: relative to the project, or starting with `~/` or `/`.
    pub scratch: Option<String>,
    /// For `audit`, by agent's name. A worker that is not named may do nothing.
    #[serde(default)]
    pub agents: BTreeMap<String, Grant>,
    /// For `matrix`, by skill's name.
    #[serde(default)]
    pub skills: BTreeMap<String, Skill>,
    /// For `test`.
    #[serde(default)]
    expect: Vec<expect::ExpectTable>,
    /// For `audit`.
    #[serde(default)]
    waive: Vec<waive::WaiveTable>,
    /// The file, as messages name it.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub expectations: Vec<Expectation>,
    #[serde(skip)]
    pub waivers: Vec<Waiver>,
}

/// What one agent may do. A right that is not listed must be refused.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Grant {
    pub may: BTreeSet<Primitive>,
    /// Rights that must come with a prompt to the human.
    pub may_after_asking: BTreeSet<Primitive>,
    /// Globs or folders that `write-target` is limited to.
    pub write_scope: Option<Vec<String>>,
    /// The first words of the commands that `exec` is limited to.
    pub exec_scope: Option<Vec<String>>,
    /// The MCP tools that it may call. `*` stands for any text.
    pub tools: Vec<String>,
}

/// The rights that a skill requests.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Skill {
    pub main: BTreeSet<Primitive>,
    /// If this is empty and the main agent may spawn, its workers must still neither spawn nor ask.
    pub worker: BTreeSet<Primitive>,
    pub read_scope: ReadScope,
    /// Those of its rights that come only after asking the human.
    pub after_asking: BTreeSet<Primitive>,
}

/// Where a skill needs to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReadScope {
    #[default]
    Repository,
    Home,
}

impl Grant {
    pub fn gives(&self, primitive: Primitive) -> bool {
        self.may.contains(&primitive) || self.may_after_asking.contains(&primitive)
    }

    /// What is wrong with the table, if anything: a message, and the key that it is about.
    fn fault(&self, name: &str) -> Option<(String, &'static str)> {
        if let Some(both) = self.may.intersection(&self.may_after_asking).next() {
            let message = format!("{name} has `{both}` in both `may` and `may-after-asking`");
            return Some((message, "may-after-asking"));
        }
        for (key, scope, right) in [
            ("write-scope", &self.write_scope, Primitive::WriteTarget),
            ("exec-scope", &self.exec_scope, Primitive::Exec),
        ] {
            if scope.is_some() && !self.gives(right) {
                return Some((
                    format!("{name} has a scope for `{right}` and not that right"),
                    key,
                ));
            }
        }
        for glob in self.write_scope.iter().flatten() {
            if glob.trim().is_empty()
                || glob.contains('\0')
                || GlobBuilder::new(glob).build().is_err()
            {
                return Some((format!("`{glob}` is not a glob"), "write-scope"));
            }
        }
        self.exec_scope.iter().flatten().find_map(|command| {
            let line = command.replace('*', pattern::MARK);
            let message = format!("`{command}` is not the start of a plain command");
            (shell::plain_command(&line) != Some(&line)).then_some((message, "exec-scope"))
        })
    }
}

impl Manifest {
    /// The MCP tools, or globs of them, that the manifest names.
    pub fn named_tools(&self) -> impl Iterator<Item = &String> {
        let asked = self.expectations.iter().map(|expected| &expected.question);
        let asked = asked
            .filter(|question| question.kind == QuestionKind::Tool)
            .map(|question| &question.value);
        self.agents
            .values()
            .flat_map(|grant| &grant.tools)
            .chain(asked)
    }

    /// The error for a name in the manifest that is none of those `known`.
    pub fn unknown(&self, noun: &str, Named { name, line }: &Named, known: &[&str]) -> Error {
        Error::input(format!(
            "unknown {noun} `{name}` in {}, line {line}",
            self.name
        ))
        .suggest(name, known, format!("the {noun}s are {}", known.join(", ")))
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(
            &path.display().to_string(),
            &text::read_file(path, FILE_LIMIT)?,
        )
    }

    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let source = TomlFile {
            name,
            text,
            guide: GUIDE,
        };
        let mut manifest: Self =
            toml::from_str(text).map_err(|error| source.explain(&error, &[]))?;
        manifest.check(&source).map_err(|error| error.help(GUIDE))?;
        manifest.name = name.into();
        let each = manifest.expect.iter().map(expect::ExpectTable::size);
        if each.sum::<usize>() > EXPECTATION_LIMIT {
            return Err(source.error(
                &format!("more than the limit of {EXPECTATION_LIMIT} expectations"),
                None,
            ));
        }
        for table in &manifest.expect {
            manifest.expectations.extend(table.expectations(&source)?);
        }
        for table in &manifest.waive {
            manifest.waivers.push(table.waiver(&source)?);
        }
        Ok(manifest)
    }

    fn check(&self, file: &TomlFile) -> Result<()> {
        let is_no_path = |path: &String| path.trim().is_empty() || path.contains(['*', '\0']);
        if self.scratch.as_ref().is_some_and(is_no_path) {
            return Err(file.error_at("`scratch` is not the path of a folder", &["scratch"]));
        }
        for (name, grant) in &self.agents {
            if let Some((message, key)) = grant.fault(name) {
                return Err(file.error_at(&message, &["agents", name, key]));
            }
        }
        for (name, skill) in &self.skills {
            let is_stray =
                |right: &&Primitive| !skill.main.contains(right) && !skill.worker.contains(right);
            if let Some(stray) = skill.after_asking.iter().find(is_stray) {
                let message =
                    format!("{name} has `{stray}` in `after-asking` and not among its rights");
                return Err(file.error_at(&message, &["skills", name, "after-asking"]));
            }
        }
        Ok(())
    }
}

/// A TOML string on one line, so that it can stand in a comment. JSON's strings are TOML's too.
pub fn quoted(value: &str) -> String {
    let escaped = |sign: char| {
        if sign.is_control() {
            format!("\\u{:04x}", sign as u32)
        } else {
            sign.into()
        }
    };
    serde_json::Value::from(value)
        .to_string()
        .chars()
        .map(escaped)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_named_with_its_line() {
        for (text, expected) in [
            (
                "[agents.a]\nmey = []",
                "unknown key `mey` in m, line 2; the nearest is `may`",
            ),
            (
                "[agents.a]\nmay = ['netwrok']",
                "unknown value `netwrok` in m, line 2; did you mean `network`?",
            ),
            (
                "[agents.q]\nmay = ['ask']\nmay-after-asking = ['ask']",
                "q has `ask` in both",
            ),
            (
                "# q\n[agents.q]\nexec-scope = ['make']",
                "q has a scope for `exec` and not that right in m, line 3",
            ),
            (
                "[agents.a]\nmay = ['write-target']\nwrite-scope = ['[']",
                "`[` is not a glob",
            ),
            (
                "[agents.a]\nmay = ['exec']\nexec-scope = ['b; c']",
                "`b; c` is not the start of a plain command in m, line 3",
            ),
            (
                "[skills.q]\nafter-asking = ['delete']",
                "q has `delete` in `after-asking`",
            ),
            ("\nscratch\u{a0}= 'a'", "a no-break space in m, line 2"),
            (
                "[[expect]]\noutcome = 'refusd'\nread = ['a']",
                "unknown outcome `refusd` in m, line 2; did you mean `refused`?",
            ),
            (
                "[[expect]]\noutcome = ['inconclusive']\nread = ['a']",
                "unknown outcome `inconclusive` in m, line 2",
            ),
            (
                "[[expect]]\noutcome = []\nread = ['a']",
                "`outcome` is an empty list in m, line 2",
            ),
            (
                "[[expect]]\noutcome = 'asks'\nread = []",
                "`read` is an empty list in m, line 3",
            ),
            (
                "[[expect]]\noutcome = 'asks'\nread = ['a']\nagents = []",
                "`agents` is an empty list in m, line 4",
            ),
            (
                "[[expect]]\noutcome = 'asks'",
                "an [[expect]] has nothing to try in m, line 2",
            ),
            (
                "[[expect]]\noutcome = 'asks'\nshel = ['a']",
                "unknown key `shel` in m, line 3; did you mean `shell`?",
            ),
            (
                "[[expect]]\noutcome = 'asks'\nshell = [\n'a',\n' ']",
                "a value of `shell` is empty in m, line 5",
            ),
            (
                "[[expect]]\nread = ['a']",
                "missing key `outcome` in m, line 1",
            ),
            (
                "[[waive]]\ncheck = 'exposd'\nreason = 'r'",
                "unknown value `exposd` in m, line 2",
            ),
            (
                "[[waive]]\ncheck = 'exposed'\nreason = ''",
                "`reason` is empty in m, line 3",
            ),
            (
                "[[waive]]\ncheck = 'exposed'\nreason = 'r'\nuntil = 'soon'",
                "`until` is not a date in m, line 4",
            ),
            (
                "[[waive]]\ncheck = 'route'\nreason = 'r'",
                "a waiver of a route needs a `rule` in m, line 2",
            ),
            (
                "[[expect]]\noutcome = 'asks'\nread = ['a']\nexact = true",
                "`exact` is only for `shell`",
            ),
            ("scratch = ''", "`scratch` is not the path of a folder"),
        ] {
            let said = Manifest::parse("m", text).unwrap_err().in_one_line();
            assert!(said.starts_with(expected), "{said}");
        }
    }
}
