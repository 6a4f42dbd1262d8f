//! Keeps the tokens in a project's configuration out of all that mustfail writes.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::LazyLock;

use regex::Regex;
use secrets_scanner::Scanner;
use secrets_scanner::rules::BUNDLED_RULES;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::pattern::MARK;
use super::{hash, text};

/// What stands in for a secret starts with this.
pub const HIDDEN: &str = "<secret ";

/// The secrets that were found, as pieces of text and what to write for each. The longest come first.
#[derive(Clone, Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn found_in(texts: &[&str]) -> Self {
        let text = texts.join("\n");
        let mut pieces = BTreeSet::new();
        let placed = Vec::from_iter(by_position(&text));
        // A rule may take a whole command for its secret.
        let mut formed = by_form(&text);
        formed.retain(|found| {
            !found.contains(' ') || placed.iter().all(|(_, secret)| !found.contains(secret))
        });
        for (before, secret) in placed
            .iter()
            .copied()
            .chain(formed.iter().map(|found| ("", found.as_str())))
        {
            let is_placeholder = secret.contains(['$', '*', '<']) || secret.contains(MARK);
            if is_placeholder
                || secret.len() < 3
                || secret.len() < 8 && secret.parse::<u32>().is_ok()
            {
                continue;
            }
            // Enough of a hash to tell two rules apart.
            let hidden = format!("{HIDDEN}{:.4}>", hash::of_bytes(secret.as_bytes()));
            // A plain word may mean something else wherever else it stands.
            let is_word = secret.len() < 8
                || secret
                    .chars()
                    .all(|c| c.is_ascii_lowercase() || "-_./".contains(c));
            let before = if is_word { before } else { "" };
            if !is_word || !before.is_empty() {
                pieces.insert((format!("{before}{secret}"), format!("{before}{hidden}")));
            }
        }
        let mut pieces = Vec::from_iter(pieces);
        pieces.sort_by_key(|(piece, _)| std::cmp::Reverse(piece.len()));
        Self(pieces)
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (piece, hidden)| {
            text.replace(piece, hidden)
        })
    }

    /// Hides the secrets in every string of some plain data.
    pub fn hide_in<T: Serialize + DeserializeOwned>(&self, data: T) -> T {
        if self.0.is_empty() {
            return data;
        }
        let json = serde_json::to_value(data).expect("plain data is valid JSON");
        let Ok(hidden) = text::map_strings(json, &|text| Ok::<_, Infallible>(self.hide(text)));
        serde_json::from_value(hidden).expect("no key or variant looks like a secret")
    }
}

/// What stands where a command line has a credential, whatever it looks like, with the text in front of it.
fn by_position(text: &str) -> impl Iterator<Item = (&str, &str)> {
    static POSITION: LazyLock<Regex> = LazyLock::new(|| {
        let name =
            "(?:token|secret|passw(?:or)?d|passphrase|_pass|_pwd|api[_-]?key|_key|credentials?)";
        let before = [
            &format!(r#"{name}(?:_\w+)?=\\?["']?"#),
            &format!(r#"--[\w-]*{name}[ \t]+["']?"#),
            &format!(r#"\b(?:x-[\w-]*|private-)(?:{name}|key):[ \t]*"#),
            r"\b(?:bearer|authorization:[ \t]*(?:bearer|basic|token))[ \t]+",
            r"://[^\s/:@]+:",
            r#"\bcurl\b[^\n|;]*?[ \t](?:-u|--user)[ \t]*["']?[^\s:]+:"#,
            r"\bmysql\w*\b[^\n|;]*?[ \t]-p",
        ];
        let secret = r#"[^\s"'`\\;&|()]+"#;
        Regex::new(&format!("(?i)({})({secret})", before.join("|"))).expect("a fixed pattern")
    });
    POSITION.captures_iter(text).filter_map(|found| {
        let (_, [before, secret]) = found.extract();
        let secret = if before.starts_with("://") {
            secret.rsplit_once('@')?.0
        } else {
            secret
        };
        Some((before, secret.trim_end_matches(":*")))
    })
}

/// The secrets that the rules of gitleaks and Kingfisher know by their form.
fn by_form(text: &str) -> Vec<String> {
    // A token has a long run of such characters. Without one, the thousand rules need not even be read.
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-+/=.".contains(c));
    let may_be_token = |run: &&str| {
        run.len() >= 16 && run.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    };
    let runs: BTreeSet<_> = runs.filter(may_be_token).collect();
    let lines = text
        .lines()
        .filter(|line| runs.iter().any(|run| line.contains(run)));
    let text = Vec::from_iter(lines).join("\n");
    if text.is_empty() {
        return Vec::new();
    }
    // Compiling every rule takes seconds, and a rule applies only where one of its keywords is.
    let lower = text.to_lowercase();
    let mut rules: toml::Table = toml::from_str(BUNDLED_RULES).expect("the library's own rules");
    if let Some(all) = rules.get_mut("rules").and_then(toml::Value::as_array_mut) {
        all.retain(|rule| {
            let keywords = rule.get("keywords").and_then(toml::Value::as_array);
            keywords.is_none_or(|all| {
                all.iter()
                    .filter_map(toml::Value::as_str)
                    .any(|word| lower.contains(&word.to_lowercase()))
            })
        });
    }
    let scanner = Scanner::from_toml(&rules.to_string());
    let findings = scanner
        .expect("the library's own rules")
        .scan_content("configuration", &text);
    let secrets = findings
        .iter()
        .filter_map(|hit| text.get(hit.secret_start_offset..hit.secret_end_offset));
    secrets.map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_by_its_position_or_its_form() {
        let token = ["ghp", "x7Kq2LmN9pRs4TuV8wYz1AbC5dEf3GhJ6kLm"].join("_");
        for (line, secret) in [
            ("PGPASSWORD=hunter psql *", "hunter"),
            ("TOKEN=FAKE_HOOK_777 sh -c 'exit 2'", "FAKE_HOOK_777"),
            (
                "curl -H \"Authorization: Bearer k3J9xQ2m\" https://a.example",
                "k3J9xQ2m",
            ),
            ("psql postgres://al:pa55@word@db.example/a", "pa55@word"),
            ("deploy --api-key abc123 now", "abc123"),
            ("curl -s -u al:sesame https://a.example", "sesame"),
            (&format!("gh-login {token}"), &token),
        ] {
            let hidden = Secrets::found_in(&[line]).hide(line);
            assert!(
                hidden.contains("<secret ") && !hidden.contains(secret),
                "{hidden}"
            );
        }
    }

    #[test]
    fn ordinary_rules_and_plain_words_are_left_alone() {
        let plain = "Bash(TOKEN=$T make *) Read(./secrets/**) https://a.example:8080/x MAX_TOKENS=4000 allowed";
        assert_eq!(
            Secrets::found_in(&[plain, "PASSWORD=allowed"]).hide(plain),
            plain
        );
    }
}
