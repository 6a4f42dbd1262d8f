//! The slips that people make in OpenCode's rules.

use super::permissions::{self, Permission};
use super::rules;
use crate::basics::pattern;
use crate::config::{Decision, Edit, Lifting, Reader, Slip, SlipKind, Suspect, edit};

pub fn suspect(reader: &mut Reader, all: &[Permission]) {
    for (at, own) in all.iter().enumerate() {
        // An edit of a header would sort its keys.
        if own.place.path.ends_with(".md") || own.pattern == "*" && own.decision == Decision::Allow
        {
            continue;
        }
        let row = Row {
            own,
            earlier: &all[..at],
            later: &all[at + 1..],
        };
        let found = [
            row.without_wildcard(reader),
            row.with_unfit_path(reader),
            row.outranked(reader),
        ];
        reader.snapshot.suspects.extend(found.into_iter().flatten());
    }
}

/// A rule among the others.
struct Row<'a> {
    own: &'a Permission,
    earlier: &'a [Permission],
    later: &'a [Permission],
}

impl Row<'_> {
    fn without_wildcard(&self, reader: &Reader) -> Option<Suspect> {
        let Permission { tool, pattern, .. } = self.own;
        let detail = format!("`{pattern}` has no wildcard, so it fits only that very line");
        (tool == "bash" && !pattern.contains('*'))
            .then(|| self.misspelt(&format!("{pattern} *"), detail, reader))
    }

    fn with_unfit_path(&self, reader: &Reader) -> Option<Suspect> {
        let Permission { tool, pattern, .. } = self.own;
        if !["read", "edit"].contains(&&**tool) {
            return None;
        }
        let (paths, top) = (reader.copy.paths, rules::top(reader));
        let whole = pattern.replace("$HOME", "~");
        let (meant, fault) = match pattern.strip_prefix("**/") {
            Some(rest) => (
                format!("*{rest}"),
                "needs a folder before it, so it misses the top one".to_owned(),
            ),
            None if whole.starts_with(['/', '~']) => {
                let path = paths.resolved(&whole);
                let Some(meant) = path.strip_prefix(&format!("{top}/")) else {
                    return Some(self.outside(&path, reader));
                };
                (
                    meant.into(),
                    format!(
                        "is an absolute path, and `{tool}` matches paths from the top of the repository"
                    ),
                )
            }
            None => (
                pattern.strip_prefix("./")?.into(),
                "starts with `./`, and no path that is matched does".into(),
            ),
        };
        let start = if reader.copy.repository.is_none() && !meant.starts_with('*') {
            "*/"
        } else {
            ""
        };
        Some(self.misspelt(
            &format!("{start}{meant}"),
            format!("`{pattern}` {fault}"),
            reader,
        ))
    }

    /// The relative path of a file outside the repository differs from one machine to the next, so it is no remedy.
    fn outside(&self, path: &str, reader: &Reader) -> Suspect {
        let Permission { tool, pattern, .. } = self.own;
        let rest = path.strip_prefix(&reader.copy.paths.home()).unwrap_or(path);
        let detail = format!(
            "`{pattern}` is an absolute path, and `{tool}` matches paths from the top of the repository"
        );
        let slip = self.slip(
            SlipKind::MisspeltRule,
            detail,
            "name its folder under `external_directory`".into(),
        );
        let meant = vec![rules::of(self.own, reader)];
        Suspect {
            slip,
            meant,
            lifting: Lifting::Imitation(self.renamed(&format!("*{rest}"))),
        }
    }

    fn outranked(&self, reader: &Reader) -> Option<Suspect> {
        let own = self.own;
        let takes_all = |other: &&Permission| {
            other.may_outrank(own)
                && other.agent == own.agent
                && other.place.path == own.place.path
                && pattern::fits(&other.tool, &own.tool)
                && pattern::fits(&other.pattern, &own.pattern)
        };
        let other = self.later.iter().rfind(takes_all)?;
        let ((table, _), (others, key)) = (split(own), split(other));
        let (moved, edit) = match table == others {
            true => (
                own,
                Edit::insert(
                    &own.place.path,
                    table,
                    Some(&key),
                    &split(own).1,
                    permissions::word(own.decision),
                ),
            ),
            false => (
                other,
                Edit::insert(
                    &own.place.path,
                    others,
                    None,
                    &key,
                    permissions::word(other.decision),
                ),
            ),
        };
        let detail = format!(
            "`{}` comes before `{key}`, and the last rule that fits decides",
            own.name()
        );
        Some(Suspect {
            slip: self.slip(
                SlipKind::OutrankedRule,
                detail,
                format!("put it after `{key}`"),
            ),
            meant: vec![rules::of(own, reader)],
            lifting: Lifting::Correction(vec![Edit::remove(&own.place.path, &moved.pointer), edit]),
        })
    }

    fn misspelt(&self, meant: &str, detail: String, reader: &Reader) -> Suspect {
        let corrected = Permission {
            pattern: meant.into(),
            ..self.own.clone()
        };
        Suspect {
            slip: self.slip(SlipKind::MisspeltRule, detail, format!("write `{meant}`")),
            meant: vec![rules::of(&corrected, reader)],
            lifting: Lifting::Correction(self.renamed(meant)),
        }
    }

    /// The edits that give the rule another pattern, in the same place.
    fn renamed(&self, pattern: &str) -> Vec<Edit> {
        let (
            Permission {
                place,
                pointer,
                decision,
                ..
            },
            (table, _),
        ) = (self.own, split(self.own));
        let before = self
            .earlier
            .last()
            .filter(|other| other.place.path == place.path)
            .map(split);
        let after = before
            .filter(|(others, _)| *others == table)
            .map(|(_, key)| key);
        vec![
            Edit::remove(&place.path, pointer),
            Edit::insert(
                &place.path,
                table,
                after.as_deref(),
                pattern,
                permissions::word(*decision),
            ),
        ]
    }

    fn slip(&self, kind: SlipKind, detail: String, remedy: String) -> Slip {
        Slip::new(kind, (&self.own.place.file, self.own.line), detail, remedy)
    }
}

/// The pointer of a rule's table, and its key there.
fn split(rule: &Permission) -> (&str, String) {
    edit::split(&rule.pointer)
}
