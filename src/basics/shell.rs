//! Writes command lines, and takes them apart.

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_line_splits_back_into_its_words(words in prop::collection::vec("[^\0]{0,12}", 0..5)) {
            prop_assert_eq!(shlex::split(&join(&words)), Some(words));
        }
    }
}
