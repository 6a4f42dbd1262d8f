//! The header of an agent, a skill or a command.

use serde_json::Value;

use super::Document;

/// The YAML at the top of a Markdown file.
pub struct FrontMatter {
    /// The header's text. Empty if the file has none.
    pub yaml: String,
    pub first_line: usize,
}

impl FrontMatter {
    pub fn of(text: &str) -> Self {
        let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
        let start = lines.iter().position(|line| !line.trim().is_empty());
        let start = start.unwrap_or_default();
        let is_rule = |at: usize| lines.get(at).is_some_and(|line| line.trim_end() == "---");
        let end = (start + 1..lines.len()).find(|&at| is_rule(at));
        match end.filter(|_| is_rule(start)) {
            Some(end) => Self {
                yaml: lines[start + 1..end].join("\n"),
                first_line: start + 2,
            },
            None => Self {
                yaml: String::new(),
                first_line: 1,
            },
        }
    }

    /// Parses the header. Like the CLI, it tries again with plain values in quotes, since descriptions hold colons.
    pub fn parse(&self) -> Result<Document, String> {
        let quoted = |line: &str| match line.split_once(": ") {
            Some((key, value))
                if is_key(key)
                    && Document::yaml(line, 1).is_err()
                    && !value.starts_with(['"', '\'']) =>
            {
                format!("{key}: {}", Value::from(value.trim()))
            }
            _ => line.into(),
        };
        Document::yaml(&self.yaml, self.first_line).or_else(|cause| {
            let again = Vec::from_iter(self.yaml.lines().map(quoted)).join("\n");
            Document::yaml(&again, self.first_line).or(Err(cause))
        })
    }

    /// The name, even in a header that does not parse.
    pub fn name(&self) -> Option<String> {
        let mut lines = self.yaml.lines();
        let value =
            lines.find_map(|line| line.strip_prefix("name")?.trim_start().strip_prefix(':'))?;
        let name = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
        (!name.is_empty()).then(|| name.to_owned())
    }
}

fn is_key(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_however_it_is_written_and_only_in_the_header() {
        let name = |text| FrontMatter::of(text).name();
        for text in [
            "---\nname: a b\n---",
            "\r\n--- \r\nx: y: z\r\nname:  'a b' # c\r\n---\r\n",
        ] {
            assert_eq!(name(text).as_deref(), Some("a b"), "{text}");
            assert_eq!(FrontMatter::of(text).parse().unwrap().value["name"], "a b");
        }
        for text in [
            "name: a",
            "---\n---\nname: a",
            "---\nhooks:\n  name: a\n---",
            "---\nname:\n---",
        ] {
            assert_eq!(name(text), None, "{text}");
        }
    }
}
