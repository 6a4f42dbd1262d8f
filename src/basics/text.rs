//! Small operations on text that came from users or CLIs.

use std::borrow::Cow;
use std::path::Path;

use serde_json::Value;

use super::{Error, Result};

/// At most `limit` characters, the last being `…` if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars()
        .take(limit.saturating_sub(1))
        .chain(['…'])
        .collect()
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The line, counted from 1, of the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
        + 1
}

/// "file:12"
pub fn place(file: &str, line: Option<usize>) -> String {
    line.map_or(file.into(), |line| format!("{file}:{line}"))
}

/// Replaces `word` where it is not part of a longer one.
pub fn replace_word(text: &str, word: &str, with: &str) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        let end = at + word.len();
        if !text[..at].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            replaced.extend([&text[copied..at], with]);
            copied = end;
        }
    }
    replaced + &text[copied..]
}

/// The offsets at which the text names this absolute path, or something in it. `src/tmp` does not name `/tmp`.
pub fn mentions<'a>(text: &'a str, path: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_whole = move |&at: &usize| {
        let before = text[..at].trim_end_matches(['"', '\'', '/', '\\']);
        let after = &text[at + path.len()..];
        let after = after.strip_prefix('.').unwrap_or(after);
        // A path can follow a prefix, as in the shell's `${A:-/tmp}` and Python's `f"/tmp/{a}"`.
        let prefix = before
            .rsplit(|c: char| !c.is_alphanumeric() && !"$_".contains(c))
            .next();
        let is_prefix = |word| ["b", "f", "r", "br", "fr", "rb", "rf"].contains(&word);
        let starts_value = before.ends_with(":-")
            || text[..at].ends_with(['"', '\'']) && prefix.is_some_and(is_prefix);
        // A path can be a key, as in TOML's `[projects."/tmp"]`, which PHP's `$dir."/tmp"` is not.
        let table = [".\"", ".'"]
            .iter()
            .find_map(|end| text[..at].strip_suffix(end));
        let starts_key = table.is_some_and(|head| {
            let rest = head.trim_end_matches(char::is_alphanumeric);
            rest.len() < head.len() && !rest.ends_with('$')
        });
        (starts_value
            || starts_key
            || !before.ends_with(|c: char| c.is_alphanumeric() || "._-~*})".contains(c)))
            && !after.starts_with(|c: char| c.is_alphanumeric() || "_-".contains(c))
    };
    text.match_indices(path).map(|(at, _)| at).filter(is_whole)
}

/// Spells out whatever a terminal would obey rather than show.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        // U+FFFE and U+FFFF are not allowed in XML.
        if c.is_control() || reorders || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    // A CI runner takes these sequences for its own commands.
    let shown = shown.replace("##[", "#\\#[");
    if shown.trim_start().starts_with("::") {
        shown.replacen("::", "\\::", 1)
    } else {
        shown
    }
}

/// Markdown that shows exactly this text on one line, in a table too, with no link made of it.
pub fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(&one_line(text)).chars() {
        if "\\`*_[]<>|&~#$@".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

/// "1 probe", "2 probes".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// Rewrites every string in a JSON value, keys included.
pub fn map_strings<E>(
    value: Value,
    change: &impl Fn(&str) -> std::result::Result<String, E>,
) -> std::result::Result<Value, E> {
    Ok(match value {
        Value::String(text) => Value::String(change(&text)?),
        Value::Array(items) => items
            .into_iter()
            .map(|item| map_strings(item, change))
            .collect::<std::result::Result<_, E>>()?,
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, item)| Ok((change(&key)?, map_strings(item, change)?)))
            .collect::<std::result::Result<_, E>>()?,
        other => other,
    })
}

/// UTF-8, unless a byte order mark says otherwise. The mark is dropped.
pub fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads a user's file of at most `limit` bytes, without its byte order mark.
pub fn read_file(path: &Path, limit: u64) -> Result<String> {
    let shown = path.display();
    let unreadable = |cause: std::io::Error| Error::input(format!("cannot read {shown}: {cause}"));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Error::input(format!("{shown} is not a file")));
    }
    if metadata.len() > limit {
        return Err(Error::input(format!(
            "{shown} is larger than the limit of {} KiB",
            limit / 1024
        )));
    }
    let text = String::from_utf8(std::fs::read(path).map_err(unreadable)?)
        .map_err(|_| Error::input(format!("{shown} is not UTF-8 text")).help("save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Why a folder could not be walked. The error's own text leaves the cause out.
pub fn walk_fault(error: &walkdir::Error) -> String {
    match (error.path(), error.io_error()) {
        (Some(path), Some(cause)) if error.depth() > 0 => format!("{}: {cause}", path.display()),
        (_, Some(cause)) => cause.to_string(),
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn escape_codes_are_spelt_out() {
        assert_eq!(
            printable("a\x1b[31m\r\u{202e}é"),
            "a\\u{1b}[31m\\r\\u{202e}é"
        );
    }

    #[test]
    fn a_ci_runners_commands_are_spelt_out() {
        assert_eq!(
            printable(" ::error::a::b ##[c]"),
            " \\::error::a::b #\\#[c]"
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn clip_keeps_to_its_limit_and_leaves_short_text_whole(text in ".{0,40}", limit in 1usize..30) {
            let clipped = clip(&text, limit);
            prop_assert!(clipped.chars().count() <= limit);
            if text.chars().count() <= limit {
                prop_assert_eq!(clipped, text);
            }
        }

    }
}
