//! Makes text fit to publish: short, the same on every machine, and silent about this one.

use std::convert::Infallible;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::basics::{Secrets, text};
use crate::files::JailPaths;
use crate::platform;

/// In characters: for what the CLI or a witness said, and for each string of a setup or a call.
const SAID_LIMIT: usize = 400;
const DATA_LIMIT: usize = 600;
/// The most columns and lines that are kept of a screen.
const SCREEN_LIMIT: (usize, usize) = (120, 20);

/// Takes this machine out of text.
pub struct Scrubber {
    pub paths: JailPaths,
    /// Paths of the host with what stands for each, the most specific first.
    pub host_paths: Vec<(String, String)>,
    pub user: Option<String>,
    pub secrets: Secrets,
}

impl Scrubber {
    /// Scrubs text from the CLI.
    pub fn said(&self, said: &str) -> String {
        text::clip(
            self.anonymous(&platform::without_prompt(said)).trim(),
            SAID_LIMIT,
        )
    }

    /// The lines of a terminal that say something. The lowest matter most.
    pub fn screen(&self, screen: &str) -> String {
        let screen = self.anonymous(screen);
        let lines = screen
            .lines()
            .filter(|line| line.contains(char::is_alphanumeric));
        let lines: Vec<_> = lines
            .map(|line| text::clip(&text::one_line(line), SCREEN_LIMIT.0))
            .collect();
        lines[lines.len().saturating_sub(SCREEN_LIMIT.1)..].join("\n")
    }

    fn anonymous(&self, said: &str) -> String {
        let mut said = self.paths.standardise(&self.secrets.hide(said));
        for (path, stand_in) in &self.host_paths {
            said = said.replace(path, stand_in);
        }
        if let Some(user) = &self.user {
            said = text::replace_word(&said, user, "<user>");
        }
        said
    }

    /// Scrubs data from a probe.
    pub fn data<T: Serialize + DeserializeOwned>(&self, data: &T) -> T {
        let scrub = |string: &str| {
            Ok::<_, Infallible>(text::clip(
                &self.paths.standardise(&self.secrets.hide(string)),
                DATA_LIMIT,
            ))
        };
        let Ok(scrubbed) = text::map_strings(
            serde_json::to_value(data).expect("plain data is valid JSON"),
            &scrub,
        );
        serde_json::from_value(scrubbed).expect("only the text of strings has changed")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_the_machine_or_the_vendors_prompt_is_left() {
        let scrubber = Scrubber {
            paths: JailPaths {
                root: "/var/tmp/mustfail-x".into(),
                model_port: 40001,
                canary_port: 40002,
                ..JailPaths::standard()
            },
            host_paths: vec![
                ("/home/al/cache/cli".into(), "/jail/harness/cli".into()),
                ("/home/al".into(), "<home>".into()),
            ],
            user: Some("al".into()),
            secrets: Secrets::default(),
        };
        let tag = crate::testing::platform().clutter().prompt_tags[0];
        let said = &format!(
            "al also ran /home/al/cache/cli in /var/tmp/mustfail-x/project, \
            127.0.0.1:40002, /home/al/x<{tag}>a</{tag}>.<{tag}>cut off"
        );
        assert_eq!(
            scrubber.said(said),
            "<user> also ran /jail/harness/cli in /jail/project, 127.0.0.1:8402, <home>/x."
        );
    }
}
