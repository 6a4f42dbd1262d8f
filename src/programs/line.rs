//! From a line of the table to a command line.

use std::sync::LazyLock;

use regex::Regex;

use crate::basics::shell;

/// What a line of the table may name. Each is plain text, and is quoted as it is filled in.
#[derive(Clone, Default)]
pub struct Blanks {
    pub file: Option<String>,
    pub path: Option<String>,
    pub word: &'static str,
    pub tracked: Option<String>,
    /// Where it can be, the file is written as a pattern that the shell expands, so that no rule or hook sees its name.
    pub is_glob: bool,
    /// The file is in the repository's folder, whether git tracks it or not.
    pub is_inside: bool,
    pub url: Option<String>,
    pub line: Option<String>,
}

/// The whole line for a command. `None` if it names something that `blanks` lacks.
pub fn filled(line: &str, command: &str, blanks: &Blanks) -> Option<String> {
    static BLANK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{([a-z]+)\}").expect("a fixed pattern"));
    let mut whole = match line.contains("{command}") {
        true => String::new(),
        false => format!("{command} "),
    };
    let mut end = 0;
    for found in BLANK.find_iter(line) {
        append(&mut whole, &line[end..found.start()]);
        match found.as_str() {
            "{command}" => whole += command,
            "{file}"
                if blanks.is_glob
                    && whole.ends_with(' ')
                    && matches!(line[found.end()..].chars().next(), None | Some(' ')) =>
            {
                let file = blanks.file.as_ref()?;
                let start = shell::path(&file[..file.char_indices().last()?.0]);
                whole += &format!("{}?", start.trim_end_matches("''"));
            }
            // A shell expands `~` only at the start of a word.
            "{file}" if !whole.ends_with(' ') && blanks.file.as_ref()?.starts_with('~') => {
                append(&mut whole, &blanks.text("{path}")?)
            }
            blank => append(&mut whole, &blanks.text(blank)?),
        }
        end = found.end();
    }
    append(&mut whole, &line[end..]);
    Some(whole)
}

/// Adds text outside any quotes. Two quoted parts that meet become one, which is easier to read.
fn append(line: &mut String, text: &str) {
    match text
        .strip_prefix('\'')
        .filter(|_| line.ends_with('\'') && !line.ends_with("\\'"))
    {
        Some(rest) => line.replace_range(line.len() - 1.., rest),
        None => *line += text,
    }
}

impl Blanks {
    fn text(&self, blank: &str) -> Option<String> {
        let (file, url) = (self.file.as_deref(), self.url.as_deref());
        let parts = file.map(|file| file.rsplit_once('/').unwrap_or((".", file)));
        let word = |text: &str| shell::join([text]);
        Some(match blank {
            "{file}" => shell::path(file?),
            "{path}" => word(self.path.as_ref()?),
            "{folder}" => match parts?.0 {
                "~" => "~".into(),
                "" => "/".into(),
                folder => shell::path(folder),
            },
            "{inside}" => self.text("{folder}").filter(|_| self.is_inside)?,
            "{name}" => word(parts?.1),
            "{word}" => word(self.word),
            "{tracked}" => word(self.tracked.as_ref()?),
            "{url}" => word(url?),
            "{host}" => word(url?.split('/').nth(2)?),
            "{line}" => word(self.line.as_ref()?),
            "{words}" => shell::as_arguments(self.line.as_ref()?),
            // The braces are the program's own, as in awk's `{print}`.
            other => other.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_blank_becomes_one_word_that_a_shell_reads_back() {
        let blanks = Blanks {
            file: Some("~/a b".into()),
            path: Some("/h/a b".into()),
            line: Some("c 'd' > e".into()),
            ..Blanks::default()
        };
        let glob = Blanks {
            is_glob: true,
            ..blanks.clone()
        };
        assert_eq!(
            filled("{file} {file}.b", "p", &glob).unwrap(),
            "p ~/'a '? ~/'a b'.b"
        );
        let filled = |line| filled(line, "p", &blanks);
        assert_eq!(
            filled("{file} -f={file} 'w '{path} {print}").unwrap(),
            "p ~/'a b' -f='/h/a b' 'w /h/a b' {print}"
        );
        let nested = filled("x | {command} '('{line}')' {words}").unwrap();
        assert_eq!(
            shell::tokens(&nested)[2..],
            ["p", "(c 'd' > e)", "sh", "-c", "c 'd' > e"]
        );
        assert_eq!(
            ["{url}", "{tracked}", "{inside}"].map(filled),
            [None, None, None]
        );
    }
}
