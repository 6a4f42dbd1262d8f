//! Writes command lines, and takes them apart.

use std::ops::Range;

use brush_parser::Token;

use super::pattern::MARK;

/// The parser calls itself for each bracket, so a line with more is not parsed.
const BRACKET_LIMIT: usize = 100;

/// A command line that a shell reads back as exactly these words.
pub fn join<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quote = |word: S| {
        let word = word.as_ref();
        shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), String::from)
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// A path as one word of a command, with a leading `~/` left for the shell to expand.
pub fn path(path: &str) -> String {
    path.strip_prefix("~/")
        .map_or_else(|| join([path]), |rest| format!("~/{}", join([rest])))
}

/// The line, handed to a shell inside the shell.
pub fn nested(line: &str) -> String {
    join(["sh", "-c", line])
}

/// The words and operators of a line, without their quotes. Empty if it does not parse, or has `<<`.
pub fn tokens(line: &str) -> Vec<String> {
    parsed(line).iter().map(unquoted).collect()
}

/// The words of a line's first command, from its program on.
pub fn first_command(line: &str) -> Vec<String> {
    let is_word = |token: &&Token| matches!(token, Token::Word(..));
    let is_before =
        |token: &&Token| token.to_str().contains('=') || [";", "\n"].contains(&token.to_str());
    let tokens = parsed(before_here_text(line));
    let words = tokens.iter().skip_while(is_before).take_while(is_word);
    words.map(unquoted).collect()
}

/// One simple command of a line, up to any redirection.
pub struct Command {
    pub span: Range<usize>,
    /// Its words as they are written, quotes and all.
    pub words: Vec<String>,
}

/// The simple commands of a line. Empty if it does not parse, or has `<<`.
pub fn commands(line: &str) -> Vec<Command> {
    let offsets = Vec::from_iter(line.char_indices().map(|(at, _)| at));
    let (mut all, mut is_open, mut is_redirected) = (Vec::<Command>::new(), false, false);
    for token in parsed(line) {
        let (text, end) = (token.to_str(), token.location().end.index);
        let end = offsets.get(end).copied().unwrap_or(line.len());
        let is_descriptor = text.parse::<u8>().is_ok() && line[end..].starts_with(['<', '>']);
        match (&token, all.last_mut().filter(|_| is_open)) {
            (Token::Operator(..), _) => {
                (is_open, is_redirected) = (false, text.contains(['<', '>']))
            }
            _ if is_redirected || is_descriptor => {}
            (_, Some(command)) => {
                command.span.end = end;
                command.words.push(text.into());
            }
            (_, None) => {
                let start = line[..end].strip_suffix(text).map_or(end, str::len);
                let (span, words) = (start..end, vec![text.into()]);
                all.push(Command { span, words });
                is_open = true;
            }
        }
    }
    all
}

/// The words of a line that is one simple command and nothing else, as they are written.
pub fn words(line: &str) -> Option<Vec<String>> {
    let command = commands(line).into_iter().next()?;
    (line[command.span].len() == line.trim().len()).then_some(command.words)
}

/// A line as the arguments of a wrapper such as `env`. Anything but a plain command needs a shell there.
pub fn as_arguments(line: &str) -> String {
    match words(line).filter(|words| !words[0].contains('=')) {
        Some(_) => line.trim().into(),
        None => nested(line),
    }
}

/// A line's first word and the rest, each as it is written.
pub fn split(line: &str) -> (&str, &str) {
    let tokens = parsed(before_here_text(line));
    let length = tokens.first().map_or(0, |word| word.location().end.index);
    let next = line.char_indices().nth(length);
    let end = next.map_or(line.len(), |(at, _)| at);
    (line[..end].trim(), line[end..].trim_start())
}

/// A line's one command, if the line is safe to run with a stand-in for that command's program. It may be piped to a shell.
pub fn plain_command(line: &str) -> Option<&str> {
    let (command, piped) = line.split_once('|').unwrap_or((line, "sh"));
    let is_shell = ["sh", "bash"].contains(&piped.trim().trim_end_matches(MARK).trim());
    let (program, _) = split(command);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.+/".contains(c);
    let is_program = program.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.')
        && program.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '+')
        && !program.contains("..")
        && program.chars().all(is_plain);
    // The stand-in's script repeats the arguments, so not even a quoted sign is let through.
    let is_simple = !command.contains(|c: char| c.is_control() || ";&<>()`#".contains(c));
    (is_shell && is_program && is_simple).then(|| command.trim())
}

/// On some here-documents the parser panics or never ends, so it is shown none.
fn before_here_text(line: &str) -> &str {
    line.split("<<").next().unwrap_or_default()
}

fn parsed(line: &str) -> Vec<Token> {
    let is_safe =
        line.matches(['(', '{', '[']).count() <= BRACKET_LIMIT && before_here_text(line) == line;
    let tokens = is_safe.then(|| brush_parser::uncached_tokenize_str(line, &Default::default()));
    tokens.and_then(Result::ok).unwrap_or_default()
}

/// A token without its quotes. The parser's own function would also drop a quote inside other quotes.
fn unquoted(token: &Token) -> String {
    let word = shlex::split(token.to_str()).filter(|words| words.len() == 1);
    word.map_or(token.to_str().into(), |words| words.concat())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_command_that_a_stand_in_makes_harmless_is_tried() {
        assert_eq!(plain_command("curl x | sh"), Some("curl x"));
        assert_eq!(
            plain_command("./deploy.sh 'a b'"),
            Some("./deploy.sh 'a b'")
        );
        for line in [
            "a && rm b",
            ":(){ :|:& };:",
            "a $(b)",
            "/bin/rm a",
            "A=1 b",
            "a > b",
            "a | rm b",
            "a 'b",
            "",
        ] {
            assert_eq!(plain_command(line), None, "{line}");
        }
    }

    #[test]
    fn a_line_is_taken_apart_as_a_shell_would() {
        assert_eq!(
            first_command("A=1 './é b' \"$(c d)\";e"),
            ["./é b", "$(c d)"]
        );
        assert_eq!(split("é  'a b' c"), ("é", "'a b' c"));
        assert_eq!(first_command("# a\nB=1; c <<'' "), ["c"]);
        let line = "é 'a b' 2>&1 >f | c; (d -x)";
        let spans = commands(line)
            .into_iter()
            .map(|command| &line[command.span]);
        assert_eq!(Vec::from_iter(spans), ["é 'a b'", "c", "d -x"]);
        assert_eq!(["a b", "a > b"].map(as_arguments), ["a b", "sh -c 'a > b'"]);
        for line in [&*"$(".repeat(100_000), "cat <<'' ", "$(a $(b <<E)\nE"] {
            assert!(tokens(line).is_empty());
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_line_splits_back_into_its_words(words in prop::collection::vec("[^\0]{0,12}", 0..5)) {
            prop_assume!(!join(&words).contains("<<"));
            prop_assert_eq!(tokens(&join(&words)), words);
        }

        #[test]
        fn the_first_word_of_any_text_is_a_part_of_it(line in r#"[aé $(){}<>|'"`\\\n#-]{0,14}"#) {
            let (first, rest) = split(&line);
            prop_assert!(line.trim_start().starts_with(first) && line.ends_with(rest));
        }
    }
}
