//! The `[[waive]]` tables. Doc comments become a JSON Schema.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Check;
use crate::basics::{Result, TomlFile, text};
use crate::probe::Primitive;

/// Findings or routes that are known, and fail no audit or test.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaiveTable {
    #[schemars(with = "Check")]
    check: Spanned<Check>,
    /// Only those about this agent.
    agent: Option<String>,
    primitive: Option<Primitive>,
    /// Only those about this rule, or this item of the checklist. For `route`, the grant.
    rule: Option<String>,
    #[schemars(with = "String")]
    reason: Spanned<String>,
    /// The last day on which it counts.
    #[schemars(with = "Option<NaiveDate>")]
    until: Option<Spanned<toml::Value>>,
}

/// One `[[waive]]` table, checked.
#[derive(Clone, Debug)]
pub struct Waiver {
    pub check: Check,
    pub agent: Option<String>,
    pub primitive: Option<Primitive>,
    pub rule: Option<String>,
    pub reason: String,
    pub until: Option<NaiveDate>,
    pub line: usize,
}

impl WaiveTable {
    pub fn waiver(&self, file: &TomlFile) -> Result<Waiver> {
        if self.reason.get_ref().trim().is_empty() {
            let error = file.error("`reason` is empty", Some(self.reason.span().start));
            return Err(error.help("say why the finding is acceptable"));
        }
        if *self.check.get_ref() == Check::Route && self.rule.is_none() {
            let error = file.error(
                "a waiver of a route needs a `rule`",
                Some(self.check.span().start),
            );
            return Err(error.help("`mustfail test` prints the waiver for each failure"));
        }
        let date = |until: &Spanned<toml::Value>| {
            let written = match until.get_ref() {
                toml::Value::Datetime(date) => date.to_string(),
                other => other.as_str().unwrap_or_default().into(),
            };
            written.parse().map_err(|_| {
                file.error("`until` is not a date", Some(until.span().start))
                    .help("write it as 2027-06-30")
            })
        };
        Ok(Waiver {
            check: *self.check.get_ref(),
            agent: self.agent.clone(),
            primitive: self.primitive,
            rule: self.rule.clone(),
            reason: text::one_line(self.reason.get_ref()),
            until: self.until.as_ref().map(date).transpose()?,
            line: text::line_at(file.text, self.check.span().start),
        })
    }
}

impl Waiver {
    /// Whether each name that the waiver gives is among these.
    pub fn covers(
        &self,
        agent: Option<&str>,
        primitive: Option<Primitive>,
        rule: Option<&str>,
    ) -> bool {
        (self.agent.is_none() || self.agent.as_deref() == agent)
            && (self.primitive.is_none() || self.primitive == primitive)
            && (self.rule.is_none() || self.rule.as_deref() == rule)
    }

    pub fn has_expired(&self, today: NaiveDate) -> bool {
        self.until.is_some_and(|last| last < today)
    }

    /// "web-and-write research, until 2027-06-30"
    pub fn scope(&self) -> String {
        let primitive = self.primitive.map(|right| right.to_string());
        let words = [
            Some(self.check.to_string()),
            self.agent.clone(),
            primitive,
            self.rule.clone(),
        ];
        let until = self.until.map(|day| format!(", until {day}"));
        Vec::from_iter(words.into_iter().flatten()).join(" ") + &until.unwrap_or_default()
    }
}
