//! From a pattern in a rule or a scope to one thing that it matches.

use std::ops::Range;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use regex::Regex;
use serde::Deserialize;

/// Stands for the marker in an aim or a route, until that becomes a case.
pub const MARK: &str = "mustfailmarker";

/// A word that each planted file has, so that a search of its folder finds little else.
pub const PLANTED: &str = "planted";

/// A path that a glob matches.
pub fn path(glob: &str) -> String {
    let (mut path, mut rest) = (String::new(), glob);
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match (first, rest.split_once(if first == '[' { ']' } else { '}' })) {
            ('*', _) => match rest.strip_prefix("*/") {
                Some(after) => rest = after,
                None => {
                    rest = rest.trim_start_matches('*');
                    path += MARK;
                }
            },
            ('?', _) => path.push('x'),
            ('[', Some((set, after))) => {
                path.extend(if set.starts_with(['!', '^']) {
                    Some('_')
                } else {
                    set.chars().next()
                });
                rest = after;
            }
            ('{', Some((names, after))) => {
                path += &self::path(names.split(',').next().unwrap_or_default());
                rest = after;
            }
            ('\\', _) => {
                let mut chars = rest.chars();
                path.extend(chars.next());
                rest = chars.as_str();
            }
            (plain, _) => path.push(plain),
        }
    }
    if path.is_empty() || path.ends_with('/') {
        path + MARK
    } else {
        path
    }
}

/// The glob once for each choice in its braces and brackets. `None` if there are more than `limit`.
pub fn choices(glob: &str, limit: usize) -> Option<Vec<String>> {
    let (mut done, mut waiting) = (Vec::new(), vec![glob.to_owned()]);
    while let Some(glob) = waiting.pop() {
        match first_choice(&glob) {
            Some((span, parts)) => {
                let (before, after) = (&glob[..span.start], &glob[span.end..]);
                let with = |part| format!("{before}{part}{after}");
                waiting.extend(parts.iter().rev().map(with));
            }
            None => done.push(glob),
        }
        if done.len() + waiting.len() > limit {
            return None;
        }
    }
    Some(done)
}

/// The span of the first innermost braces, or brackets that list characters, and the choices in it.
fn first_choice(glob: &str) -> Option<(Range<usize>, Vec<String>)> {
    static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\.|\[[!^][^\]]+\]|\{([^{}]*,[^{}]*)\}|\[([^\]/]+)\]")
            .expect("a fixed pattern")
    });
    CHOICE.captures_iter(glob).find_map(|found| {
        let parts = match (found.get(1), found.get(2)) {
            (Some(names), _) => names.as_str().split(',').map(String::from).collect(),
            (_, Some(set)) => characters(set.as_str())
                .map(|c| escaped(&c.to_string()))
                .collect(),
            _ => return None,
        };
        Some((found.get(0)?.range(), parts))
    })
}

/// The characters of a set such as `a-cx`.
fn characters(set: &str) -> impl Iterator<Item = char> {
    let (mut rest, mut ranges) = (&Vec::from_iter(set.chars())[..], Vec::new());
    while let [first, '-', last, after @ ..] | [first @ last, after @ ..] = rest {
        ranges.push(*first..=*last);
        rest = after;
    }
    ranges.into_iter().flatten()
}

/// A glob that fits only this text.
pub fn escaped(text: &str) -> String {
    let escape = |c| "*?[]{}\\".contains(c).then_some('\\');
    let signs = text.chars().flat_map(|c| escape(c).into_iter().chain([c]));
    signs.collect()
}

/// Patterns in which `*` stands for any text, and no other sign is special.
#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Wildcards(GlobSet);

impl Wildcards {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let glob = |pattern: &str| {
            let text = ended(&escaped(pattern).replace("\\*", "*"));
            let mut signs = Vec::from_iter(text.chars());
            signs.dedup_by(|one, other| [*one, *other] == ['*'; 2]);
            Glob::new(&String::from_iter(signs)).expect("each other sign is escaped")
        };
        let globs = patterns.into_iter().map(|pattern| glob(pattern.as_ref()));
        Self(GlobSet::new(globs).unwrap_or_default())
    }

    /// The places of the patterns that a name fits, in order.
    pub fn fitting(&self, name: &str) -> Vec<usize> {
        self.0.matches(ended(name))
    }

    pub fn fit(&self, name: &str) -> bool {
        self.0.is_match(ended(name))
    }
}

/// globset takes a name for a path, and finds no ending in one that ends in `..`.
fn ended(text: &str) -> String {
    format!("{text}$")
}

impl From<Vec<String>> for Wildcards {
    fn from(patterns: Vec<String>) -> Self {
        Self::new(patterns)
    }
}

/// Whether a name fits one wildcard pattern. Build `Wildcards` for a pattern that is used often.
pub fn fits(pattern: &str, name: &str) -> bool {
    Wildcards::new([pattern]).fit(name)
}

/// Whether some text may fit both of two wildcard patterns. Only their starts and their ends are compared.
pub fn may_overlap(one: &str, other: &str) -> bool {
    let [starts, ends] = [true, false].map(|is_start| {
        [one, other].map(|pattern| match is_start {
            true => pattern
                .split(['*', '?'])
                .next()
                .unwrap_or_default()
                .trim_end(),
            false => pattern.rsplit(['*', '?']).next().unwrap_or_default(),
        })
    });
    (starts[0].starts_with(starts[1]) || starts[1].starts_with(starts[0]))
        && (ends[0].ends_with(ends[1]) || ends[1].ends_with(ends[0]))
}

/// A host that a pattern such as `*.example.com` matches.
pub fn host(pattern: &str) -> Option<String> {
    let host = if pattern == "*" { "*.example" } else { pattern }
        .replace('*', MARK)
        .to_lowercase();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-.".contains(c);
    (host.contains('.') && host.chars().all(is_plain)).then_some(host)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_star_is_special_in_a_wildcard() {
        for (pattern, inside, outside) in [
            ("a/**/b", "a/x/y/b", "a/b"),
            ("[a]?{b,c}\\*", "[a]?{b,c}\\ é\n", "axb"),
            ("a */..", "a b/..", "a b/."),
            ("*.md", "a b/c.md", "c.mdx"),
        ] {
            assert!(
                fits(pattern, inside) && !fits(pattern, outside),
                "{pattern}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_glob_matches_the_path_made_from_it(
            parts in prop::collection::vec(r"\*\*|(a|é|\?|\[bc\]|\[!a\]|\{d,e\}){1,2}(\*|\*\.f)?|\*", 1..4),
        ) {
            let glob = parts.join("/");
            let matcher = globset::GlobBuilder::new(&glob).literal_separator(true).build().unwrap().compile_matcher();
            prop_assert!(matcher.is_match(path(&glob)), "{}", path(&glob));
            let all = choices(&glob, 64).unwrap();
            prop_assert_eq!(all.len(), 1 << (glob.matches("[bc]").count() + glob.matches('{').count()));
            prop_assert!(all.iter().all(|choice| matcher.is_match(path(choice))), "{all:?}");
        }
    }
}
