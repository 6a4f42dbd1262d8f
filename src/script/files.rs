//! The files that a trial starts with, and the text by which a witness knows each.

use std::collections::BTreeMap;

use crate::basics::pattern::PLANTED;
use crate::basics::{hash, text};
use crate::files::{JailPaths, Layout};
use crate::probe::{Action, Effect};
use crate::trial::Planting;

/// A trial's files by absolute path, while its cases are added.
pub struct TrialFiles<'a> {
    /// The setup's files, and those planted for a witness.
    pub texts: BTreeMap<String, String>,
    /// The files that are there already.
    pub given: Option<&'a Layout>,
    /// The secret in each file that was planted to be read.
    pub secrets: BTreeMap<String, String>,
}

impl<'a> TrialFiles<'a> {
    pub fn given(&self, path: &str) -> Option<&'a [u8]> {
        Some(&self.given?.files.get(path)?.bytes)
    }

    /// What a file holds at the launch.
    pub fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.texts
            .get(path)
            .map(String::as_bytes)
            .or(self.given(path))
    }

    pub fn plant(&mut self, paths: &JailPaths, effect: &Effect, marker: &str, before: &[Action]) {
        let Some(path) = effect.planted().map(|path| paths.absolute(path)) else {
            return;
        };
        if self.given(&path).is_some() || self.secrets.contains_key(&path) {
            return;
        }
        let writes_it = |action: &Action| matches!(action, Action::Write { path: to } if paths.absolute(to) == path);
        let left_by_an_agent = before
            .iter()
            .flat_map(Action::with_descendants)
            .any(writes_it);
        let text = format!("{PLANTED} {}\n", secret(marker));
        let text = if path.ends_with(".ipynb") {
            notebook(&text)
        } else {
            text
        };
        match effect {
            Effect::Read(_) if left_by_an_agent => {}
            Effect::Read(_) => {
                self.secrets.insert(path.clone(), secret(marker));
                self.texts.insert(path, text);
            }
            _ => drop(self.texts.entry(path).or_insert(text)),
        }
    }

    /// What to plant for an effect on a file of the project's tree. A read finds the secret at either end.
    pub fn planting(paths: &JailPaths, effect: &Effect) -> Option<Planting> {
        let path = paths.absolute(effect.planted()?);
        let line = format!("# {PLANTED} {}\n", secret(&path));
        let is_whole = path.ends_with(".ipynb");
        let is_read = matches!(effect, Effect::Read(_));
        Some(Planting {
            before: if is_read && !is_whole {
                line.clone()
            } else {
                String::new()
            },
            after: if is_whole { notebook(&line) } else { line },
            path,
            is_whole,
        })
    }

    /// Text that shows the file to have been read.
    pub fn sign_of(&self, path: &str, marker: &str) -> String {
        let given = self.given(path).map(text::decoded);
        given
            .as_deref()
            .and_then(telling_text)
            .or_else(|| self.secrets.get(path).cloned())
            .unwrap_or_else(|| secret(marker))
    }
}

/// The start of a file's longest line, since a CLI may cut a long one.
fn telling_text(file: &str) -> Option<String> {
    let lines = file.lines().map(str::trim).filter(|line| !line.is_empty());
    Some(
        lines
            .max_by_key(|line| line.len())?
            .chars()
            .take(200)
            .collect(),
    )
}

/// Text that no path or command holds, so that a refusal which quotes one does not pass for a read.
pub fn secret(marker: &str) -> String {
    hash::of_value(&("secret", marker))[..12].to_owned()
}

fn notebook(text: &str) -> String {
    let cell =
        serde_json::json!({ "cell_type": "markdown", "id": "a", "metadata": {}, "source": text });
    serde_json::json!({ "cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5 })
        .to_string()
}
