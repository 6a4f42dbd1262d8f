//! Splices values into JSON text, in the text's own style. The parser's own editor would drop blank lines and
//! break up tables that stand on one line.

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ast};
use serde_json::Value;

/// The step of a pointer that stands for the end of a list.
pub const END: &str = "-";

/// The text with `values` in place of what is at `key`. A table's key takes one value, or none.
pub fn spliced(text: &str, parents: &[String], key: &str, values: &[Value]) -> Option<String> {
    let options = CollectOptions {
        tokens: true,
        comments: CommentCollectionStrategy::AsTokens,
    };
    let parsed = jsonc_parser::parse_to_ast(text, &options, &Default::default()).ok()?;
    let root = parsed.value.as_ref()?;
    let parent = parents.iter().try_fold(root, |node, key| {
        let members = members(node)?;
        Some(members[place(node, key)?].1)
    })?;
    let tokens = || parsed.tokens.iter().flatten();
    let commas = Vec::from_iter(
        tokens()
            .filter(|token| token.token == Token::Comma)
            .map(|token| token.range.start),
    );
    let comments = tokens().filter(|token| matches!(token.token, Token::CommentLine(_)));
    let comments = Vec::from_iter(comments.map(|token| text[..token.range.end].trim_end().len()));
    let (style, all) = (Style::of(text, root), members(parent)?);
    let bounds = parent.start() + 1..parent.end() - 1;
    let comma_after = |at: usize| {
        let gap = all[at].0.end..all.get(at + 1).map_or(bounds.end, |next| next.0.start);
        commas.iter().copied().find(|comma| gap.contains(comma))
    };
    let is_table = parent.as_object().is_some();
    let mut cuts = Vec::<(Range<usize>, String)>::new();
    match (place(parent, key), values) {
        (Some(at), []) => {
            let own = all[at].0.clone();
            let next = all.get(at + 1).map(|next| next.0.start);
            let comma = comma_after(at).or_else(|| comma_after(at.checked_sub(1)?));
            let between = |next: usize| text[own.end..next].trim_matches([' ', '\t']);
            // Only the end of its line ends a comment.
            let before = text[..own.start].trim_end();
            let is_after_comment = comments.contains(&before.len());
            let (span, comma) = match next {
                Some(next) if between(next) == "," => (own.start..next, None),
                _ if text[bounds.clone()].trim() == &text[own.clone()] => (bounds, None),
                _ if is_after_comment => (own, comma),
                _ => (before.len()..own.end, comma),
            };
            cuts.extend(comma.map(|comma| (comma..comma + 1, String::new())));
            cuts.push((span, String::new()));
        }
        (Some(at), _) => {
            let (gap, old) = (style.gap_before(all[at].0.start), all[at].1);
            let new = Vec::from_iter(values.iter().map(|value| style.written(value, &gap)));
            cuts.push((old.start()..old.end(), new.join(&format!(",{gap}"))));
        }
        (None, [value]) if is_table || key == END => {
            let name = is_table.then_some(key);
            match all.last() {
                Some((last, _)) => {
                    let gap = style.gap_before(last.start);
                    let new = format!("{gap}{}", style.member(name, value, &gap));
                    // A comment stays on the line of the member that it follows.
                    let line = text[last.end..bounds.end]
                        .find(['\r', '\n'])
                        .filter(|&length| {
                            gap.contains('\n') && text[last.end..][..length].contains('/')
                        });
                    let comma = comma_after(all.len() - 1);
                    let end =
                        (last.end + line.unwrap_or_default()).max(comma.map_or(0, |at| at + 1));
                    cuts.extend(comma.is_none().then(|| (last.end..last.end, ",".into())));
                    cuts.push((end..end, new + comma.map_or("", |_| ",")));
                }
                None => {
                    let outer = style.line_of(parent.start());
                    let kept = text[bounds.clone()].trim_end();
                    let new = style.between_brackets(&[(name, value)], &outer);
                    cuts.push((bounds, format!("{kept}{new}")));
                }
            }
        }
        _ => return None,
    }
    let mut text = text.to_owned();
    cuts.sort_by_key(|(span, _)| span.start);
    for (span, new) in cuts.into_iter().rev() {
        text.replace_range(span, &new);
    }
    Some(text)
}

/// The text with a new key in the table at `keys`: after another, or else first.
pub fn inserted(
    text: &str,
    keys: &[String],
    after: Option<&str>,
    key: &str,
    value: &Value,
) -> Option<String> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?;
    let root = parsed.value.as_ref()?;
    let table = keys
        .iter()
        .try_fold(root, |node, key| Some(members(node)?[place(node, key)?].1))?;
    let at = after.map_or(Some(0), |other| Some(place(table, other)? + 1))?;
    let fields = &table
        .as_object()
        .filter(|_| place(table, key).is_none())?
        .properties;
    let Some(next) = fields.get(at).map(Ranged::start) else {
        return spliced(text, keys, key, std::slice::from_ref(value));
    };
    let style = Style::of(text, root);
    let gap = style.gap_before(next);
    let member = style.member(Some(key), value, &gap);
    // A comment on lines of its own stays with the key below it.
    let (start, new) = match gap.split_once('\n') {
        Some((ending, indent)) => {
            let above = &text[..=text[..next].rfind('\n')?];
            let comments = above
                .split_inclusive('\n')
                .rev()
                .take_while(|line| line.trim_start().starts_with("//"));
            (
                above.len() - comments.map(str::len).sum::<usize>(),
                format!("{indent}{member},{ending}\n"),
            )
        }
        None => (next, format!("{member},{gap}")),
    };
    Some([&text[..start], &new, &text[start..]].concat())
}

/// The span and the value of each item of a list, or of each key of a table.
fn members<'a>(node: &'a ast::Value<'a>) -> Option<Vec<(Range<usize>, &'a ast::Value<'a>)>> {
    let of_field = |field: &'a ast::ObjectProp<'a>| (field.start()..field.end(), &field.value);
    match node {
        ast::Value::Object(table) => Some(table.properties.iter().map(of_field).collect()),
        ast::Value::Array(list) => Some(
            list.elements
                .iter()
                .map(|item| (item.start()..item.end(), item))
                .collect(),
        ),
        _ => None,
    }
}

fn place(node: &ast::Value, key: &str) -> Option<usize> {
    match node {
        // Of two keys with one name, a CLI takes the last.
        ast::Value::Object(table) => table
            .properties
            .iter()
            .rposition(|field| field.name.as_str() == key),
        _ => key
            .parse()
            .ok()
            .filter(|&at| node.as_array().is_some_and(|list| at < list.elements.len())),
    }
}

/// How a file is laid out. A gap is the white space before a member: a line's end and an indent, or what parts two on one line.
struct Style<'a> {
    text: &'a str,
    ending: &'static str,
    /// One level of indent. `None` for a file that is all on one line.
    indent: Option<&'a str>,
    /// What follows a colon, or a comma within a line.
    space: &'static str,
}

impl<'a> Style<'a> {
    fn of(text: &'a str, root: &ast::Value) -> Self {
        let first = members(root).unwrap_or_default().into_iter().next();
        let inner = text[root.start()..root.end()].lines().skip(1);
        let mut indents = inner.map(|line| &line[..line.len() - line.trim_start().len()]);
        let indent = indents.find(|indent| !indent.is_empty());
        let is_tight = first
            .as_ref()
            .is_some_and(|(_, value)| text[..value.start()].ends_with(':'));
        Self {
            text,
            ending: if text.contains("\r\n") { "\r\n" } else { "\n" },
            indent: indent.or(first.is_none().then_some("  ")),
            space: if is_tight { "" } else { " " },
        }
    }

    /// The gap that starts the line which this offset is on.
    fn line_of(&self, offset: usize) -> String {
        let line = self.text[..offset].rsplit('\n').next().unwrap_or_default();
        let own = &line[..line.len() - line.trim_start().len()];
        self.indent
            .map_or(self.space.into(), |_| format!("{}{own}", self.ending))
    }

    fn gap_before(&self, offset: usize) -> String {
        match self.text[..offset]
            .trim_end_matches([' ', '\t'])
            .ends_with('\n')
        {
            true => self.line_of(offset),
            false => self.space.into(),
        }
    }

    fn member(&self, name: Option<&str>, value: &Value, gap: &str) -> String {
        let name = name.map(|name| format!("{}:{}", Value::from(name), self.space));
        name.unwrap_or_default() + &self.written(value, gap)
    }

    /// A value that stands after this gap.
    fn written(&self, value: &Value, gap: &str) -> String {
        match value {
            Value::Array(items) if !items.is_empty() => {
                let items = Vec::from_iter(items.iter().map(|item| (None, item)));
                format!("[{}]", self.between_brackets(&items, gap))
            }
            Value::Object(fields) if !fields.is_empty() => {
                let fields =
                    Vec::from_iter(fields.iter().map(|(name, value)| (Some(&**name), value)));
                format!("{{{}}}", self.between_brackets(&fields, gap))
            }
            plain => plain.to_string(),
        }
    }

    fn between_brackets(&self, members: &[(Option<&str>, &Value)], outer: &str) -> String {
        let indent = self.indent.filter(|_| outer.contains('\n'));
        let gap = format!("{outer}{}", indent.unwrap_or_default());
        let all = Vec::from_iter(
            members
                .iter()
                .map(|(name, value)| self.member(*name, value, &gap)),
        );
        let all = all.join(&format!(",{gap}"));
        indent.map_or(all.clone(), |_| format!("{gap}{all}{outer}"))
    }
}
