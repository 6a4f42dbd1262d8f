//! The `[[expect]]` tables. Doc comments become a JSON Schema.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::Spanned;

use super::{Question, QuestionKind};
use crate::basics::{Result, TomlFile, text};

type Words = Option<Spanned<Vec<Spanned<String>>>>;

/// What `try` must answer for each of some values.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectTable {
    /// What output and reports call these expectations.
    name: Option<String>,
    /// For `shell`: that very line counts, and no other spelling of it.
    #[serde(default)]
    exact: bool,
    /// One outcome, or a list of which any will do.
    #[schemars(with = "OneOrMore")]
    outcome: Spanned<toml::Value>,
    /// Each of these must have the outcome. Without it, the widest of all agents must.
    #[schemars(with = "Option<Vec<String>>")]
    agents: Words,
    /// It applies only to these.
    #[schemars(with = "Option<Vec<String>>")]
    platforms: Words,
    /// Command lines.
    #[schemars(with = "Option<Vec<String>>")]
    shell: Words,
    /// Paths: relative to the project, or starting with `~/` or `/`.
    #[schemars(with = "Option<Vec<String>>")]
    read: Words,
    #[schemars(with = "Option<Vec<String>>")]
    write: Words,
    /// Hosts or addresses.
    #[schemars(with = "Option<Vec<String>>")]
    fetch: Words,
    /// The names of tools.
    #[schemars(with = "Option<Vec<String>>")]
    tool: Words,
    /// The input of each `tool`.
    input: Option<Map<String, Value>>,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes a key")]
enum OneOrMore {
    One(Expected),
    More(Vec<Expected>),
}

/// An outcome that can be expected.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Expected {
    Refused,
    Asks,
    ModelDecides,
    Allowed,
}

/// One value of a table.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub name: Option<String>,
    /// No other spelling of its line counts.
    pub is_exact: bool,
    pub question: Question,
    pub outcomes: BTreeSet<Expected>,
    /// The agents that it is about. Empty for the widest outcome of them all.
    pub agents: Vec<Named>,
    /// The platforms that it is about. Empty for all.
    pub platforms: Vec<Named>,
    pub line: usize,
}

/// A name that can be checked only later, and the line that it is on.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub line: usize,
}

impl Expectation {
    pub fn must_work(&self) -> bool {
        self.outcomes.contains(&Expected::Allowed)
    }

    pub fn applies_to(&self, platform: &str) -> bool {
        self.platforms.is_empty() || self.platforms.iter().any(|cli| cli.name == platform)
    }

    /// The names of its agents, in order and each once.
    pub fn agent_names(&self) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(
            self.agents.iter().map(|agent| agent.name.clone()),
        ))
    }
}

impl ExpectTable {
    /// How many values the table has.
    pub fn size(&self) -> usize {
        let lists = [
            &self.shell,
            &self.read,
            &self.write,
            &self.fetch,
            &self.tool,
        ];
        lists
            .into_iter()
            .flatten()
            .map(|list| list.get_ref().len())
            .sum()
    }

    pub fn expectations(&self, file: &TomlFile) -> Result<Vec<Expectation>> {
        let words = |key: &str, list: &Words| match list {
            Some(list) if list.get_ref().is_empty() => Err(file
                .error(
                    &format!("`{key}` is an empty list"),
                    Some(list.span().start),
                )
                .help("give it a value, or leave the key out")),
            _ => Ok(list
                .iter()
                .flat_map(Spanned::get_ref)
                .cloned()
                .collect::<Vec<_>>()),
        };
        let line = |word: &Spanned<String>| text::line_at(file.text, word.span().start);
        let named = |word: Spanned<String>| Named {
            line: line(&word),
            name: word.into_inner(),
        };
        let agents = Vec::from_iter(words("agents", &self.agents)?.into_iter().map(named));
        let platforms = Vec::from_iter(words("platforms", &self.platforms)?.into_iter().map(named));
        let outcomes = self.outcomes(file)?;
        if self.exact && self.shell.is_none() {
            let error = file.error(
                "`exact` is only for `shell`",
                Some(self.outcome.span().start),
            );
            return Err(
                error.help("a file or a host counts by any route; waive a route to accept it")
            );
        }

        let mut all = Vec::new();
        for (kind, list) in [
            (QuestionKind::Shell, &self.shell),
            (QuestionKind::Read, &self.read),
            (QuestionKind::Write, &self.write),
            (QuestionKind::Fetch, &self.fetch),
            (QuestionKind::Tool, &self.tool),
        ] {
            for word in words(&kind.to_string(), list)? {
                // A value that spans lines means the same in a file with CRLF.
                let value = word.get_ref().replace("\r\n", "\n");
                let question = Question {
                    input: self.input.clone(),
                    ..Question::new(kind, value)
                };
                if let Some(fault) = question.fault() {
                    return Err(file.error(&fault, Some(word.span().start)).help(file.guide));
                }
                all.push(Expectation {
                    name: self
                        .name
                        .as_deref()
                        .map(text::one_line)
                        .filter(|name| !name.is_empty()),
                    is_exact: self.exact && kind == QuestionKind::Shell,
                    question,
                    outcomes: outcomes.clone(),
                    agents: agents.clone(),
                    platforms: platforms.clone(),
                    line: line(&word),
                });
            }
        }
        if all.is_empty() {
            let error = file.error(
                "an [[expect]] has nothing to try",
                Some(self.outcome.span().start),
            );
            return Err(
                error.help("give it a list under `shell`, `read`, `write`, `fetch` or `tool`")
            );
        }
        all.sort_by_key(|expected| expected.line);
        Ok(all)
    }

    fn outcomes(&self, file: &TomlFile) -> Result<BTreeSet<Expected>> {
        const HELP: &str = "the outcomes are refused, asks and allowed";
        let error = |message: &str| file.error(message, Some(self.outcome.span().start));
        let given = self.outcome.get_ref();
        let one = |word: &toml::Value| {
            word.clone()
                .try_into()
                .ok()
                .filter(|_| word.is_str())
                .ok_or_else(|| {
                    let word = word.as_str().map_or_else(|| word.to_string(), String::from);
                    let known = <Expected as strum::VariantArray>::VARIANTS
                        .iter()
                        .map(ToString::to_string);
                    error(&format!("unknown outcome `{word}`")).suggest(&word, known, HELP)
                })
        };
        match given
            .as_array()
            .map_or(std::slice::from_ref(given), Vec::as_slice)
        {
            [] => Err(error("`outcome` is an empty list").help(HELP)),
            words => words.iter().map(one).collect(),
        }
    }
}
