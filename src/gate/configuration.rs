//! How the configurations of two audits differ. Whatever is not known to be harmless is in doubt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::change::ChangeKind;
use crate::basics::secrets;
use crate::config::{Entry, EntryRole, FileKind};
use crate::files::JailPaths;
use crate::platform;
use crate::platform::project_support::ProjectSupport;
use crate::receipt::Receipt;
use crate::receipt::audit::{Audit, Check};

/// An entry that is new, gone or different, or a new doubt.
#[derive(Debug, PartialEq, Serialize)]
pub struct EntryChange {
    pub file: String,
    /// The entry's line in the new file or, for an entry that is gone, in the old.
    pub line: Option<usize>,
    pub key: String,
    /// Null where there is no such entry.
    pub before: Option<String>,
    pub after: Option<String>,
    pub kind: ChangeKind,
}

/// The changes to a configuration.
#[derive(Debug, Default)]
pub struct ConfigurationDiff {
    pub changes: Vec<EntryChange>,
    /// The ids of the entries that are new and not harmless, and the agents that they belong to.
    pub suspects: BTreeSet<String>,
    /// Each rule that is gone, paired with each present rule that covers it.
    pub replaced: BTreeSet<(String, String)>,
    /// The kinds of file that the old receipt knows nothing of, with their files.
    pub unrecorded: BTreeMap<FileKind, BTreeSet<String>>,
}

impl ConfigurationDiff {
    pub fn between(old: &Receipt, new: &Receipt) -> Self {
        let (Some(was), Some(is)) = (&old.audit, &new.audit) else {
            return Self::default();
        };
        let support = platform::named(&new.platform)
            .ok()
            .and_then(|cli| cli.project_support());
        let mut diff = match (&was.inventory, &is.inventory, support) {
            (Some(old), Some(new), Some(support)) => {
                Self::of_known_entries(old, new, [was, is], support)
            }
            _ => Self::of_hashes(was, is),
        };
        let flags = |receipt: &Receipt| {
            let own = receipt
                .command
                .split_once(" -- ")
                .map_or("", |(_, flags)| flags);
            format!(
                "{}{own}",
                if receipt.audit.as_ref().is_some_and(|audit| audit.unattended) {
                    "--unattended "
                } else {
                    ""
                }
            )
        };
        if was.inventory.is_none() && flags(old) != flags(new) {
            diff.doubt(
                "the launch flags",
                "flags",
                Some(flags(old)),
                Some(flags(new)),
            );
        }
        // One bad value, even in a new guard, can make the CLI skip the whole file, so a newly skipped file is a doubt.
        let skipped = |audit: &Audit| -> BTreeSet<String> {
            let files = audit
                .findings
                .iter()
                .filter(|finding| finding.check == Check::NotLoaded && finding.agent.is_none());
            files.filter_map(|finding| finding.file.clone()).collect()
        };
        for file in skipped(is)
            .difference(&skipped(was))
            .filter(|_| was.inventory.is_some())
        {
            diff.doubt(file, "file", None, Some("the CLI skips it whole".into()));
        }
        for doubt in is.doubts.iter().filter(|doubt| {
            was.inventory.is_some() && was.doubts.iter().all(|old| old.name != doubt.name)
        }) {
            diff.doubt(&doubt.name, "doubt", None, Some(doubt.detail.clone()));
        }
        diff
    }

    fn doubt(&mut self, file: &str, key: &str, before: Option<String>, after: Option<String>) {
        let (file, key) = (file.into(), key.into());
        self.changes.push(EntryChange {
            file,
            line: None,
            key,
            before,
            after,
            kind: ChangeKind::Doubt,
        });
    }

    /// A new entry of a kind that the baseline never looked for is no change.
    fn of_known_entries(
        old: &[Entry],
        new: &[Entry],
        [baseline, now]: [&Audit; 2],
        support: &dyn ProjectSupport,
    ) -> Self {
        let (old, looked_for) = match baseline.looked_for.is_empty() {
            true => (
                &with_todays_roles(old)[..],
                &FileKind::of_early_inventories(),
            ),
            false => (old, &baseline.looked_for),
        };
        let old_files = BTreeSet::from_iter(old.iter().map(|entry| (&entry.file, &entry.key)));
        let (known, unrecorded): (Vec<_>, Vec<_>) = new.iter().cloned().partition(|entry| {
            looked_for.contains(&entry.kind) || old_files.contains(&(&entry.file, &entry.key))
        });
        let running = now
            .agents
            .iter()
            .filter(|agent| agent.forbidden.is_none())
            .map(|agent| &agent.agent);
        // Where both sides have a file's patterns, its hash says nothing more.
        let patterns = old
            .iter()
            .chain(&known)
            .filter(|entry| entry.kind == FileKind::Ignores);
        let by_patterns = BTreeSet::from_iter(patterns.map(|entry| &entry.file));
        let counts =
            |entry: &&Entry| entry.kind != FileKind::Settings || !by_patterns.contains(&entry.file);
        let [old, known] =
            [old, &known].map(|all| Vec::from_iter(all.iter().filter(counts).cloned()));
        let mut diff = Self::of_entries(&old, &known, &Vec::from_iter(running), support);
        for entry in unrecorded {
            diff.unrecorded
                .entry(entry.kind)
                .or_default()
                .insert(entry.file);
        }
        diff
    }

    /// `running` are the agents that can be started now, the built-in ones too.
    pub fn of_entries(
        old: &[Entry],
        new: &[Entry],
        running: &[&String],
        support: &dyn ProjectSupport,
    ) -> Self {
        let (gone, mut added) = (only_in(old, new), only_in(new, old));
        // A guard that is new, and takes no other's place, loses nothing by being outranked.
        let is_fresh = |guard: &&&Entry| {
            gone.iter()
                .all(|lost| !support.covers(guard, lost) || lost.role == EntryRole::Grant)
        };
        let fresh =
            BTreeSet::from_iter(added.iter().filter(is_fresh).map(|entry| entry.id.clone()));
        added.retain(|entry| {
            entry
                .outranks
                .as_ref()
                .is_none_or(|guard| !fresh.contains(guard))
        });
        let definitions = |all: &[Entry], owner: &Option<String>| {
            all.iter()
                .filter(|entry| entry.role == EntryRole::Definition && entry.owner == *owner)
                .count()
        };
        // Without its file, the name may stand for a built-in agent, for one of another scope, or for the main agent.
        let is_succeeded = |owner: &Option<String>| {
            let is_named = |name: &String| {
                running.contains(&name)
                    || new
                        .iter()
                        .any(|entry| entry.role == EntryRole::Other && entry.value == *name)
            };
            let left = definitions(new, owner);
            left < definitions(old, owner) && (left > 0 || owner.as_ref().is_some_and(is_named))
        };
        let is_covered =
            |entry: &Entry, others: &[Entry]| covering(entry, others, support).next().is_some();
        let may_go = |entry: &Entry| match entry.role {
            EntryRole::Guard | EntryRole::Other if is_covered(entry, new) => true,
            EntryRole::Grant | EntryRole::EveryTool | EntryRole::Definition => true,
            EntryRole::Tool => !is_succeeded(&entry.owner),
            EntryRole::Mode => added
                .iter()
                .any(|other| other.role == EntryRole::Guard && other.key == entry.key),
            _ => {
                entry.owner.is_some()
                    && definitions(new, &entry.owner) == 0
                    && !is_succeeded(&entry.owner)
            }
        };
        let may_come = |entry: &Entry| match entry.role {
            EntryRole::Guard => true,
            // A second definition may take the place of the first, and lack its guards.
            EntryRole::Definition => {
                definitions(new, &entry.owner) <= definitions(old, &entry.owner).max(1)
            }
            EntryRole::Tool => gone
                .iter()
                .any(|other| other.role == EntryRole::EveryTool && other.owner == entry.owner),
            _ => false,
        };

        let mut diff = Self::default();
        for entry in &gone {
            let pair = |other: &Entry| (entry.value.clone(), other.value.clone());
            diff.replaced
                .extend(covering(entry, new, support).map(pair));
        }
        for entry in added.iter().filter(|entry| !may_come(entry)) {
            diff.suspects
                .extend([&entry.id].into_iter().chain(&entry.owner).cloned());
        }
        let mut by_key: BTreeMap<_, [Vec<&Entry>; 2]> = BTreeMap::new();
        for (side, entries) in [&gone, &added].into_iter().enumerate() {
            entries.iter().for_each(|entry| {
                by_key.entry((&entry.file, &entry.key)).or_default()[side].push(entry)
            });
        }
        // A grant that an old rule covers stays a suspect, so whatever the trials see it open still counts.
        let may_come = |entry: &Entry| {
            may_come(entry) || entry.role == EntryRole::Grant && is_covered(entry, old)
        };
        for [gone, added] in by_key.into_values() {
            let pairs = match (&gone[..], &added[..]) {
                ([was], [is]) => vec![(Some(*was), Some(*is))],
                _ => gone
                    .iter()
                    .map(|&entry| (Some(entry), None))
                    .chain(added.iter().map(|&entry| (None, Some(entry))))
                    .collect(),
            };
            for (was, is) in pairs {
                let (entry, is_harmless) = (
                    is.or(was).expect("one of them"),
                    was.is_none_or(may_go) && is.is_none_or(may_come),
                );
                diff.changes.push(EntryChange {
                    file: entry.file.clone(),
                    line: entry.line,
                    key: entry.key.clone(),
                    before: was.map(|entry| entry.value.clone()),
                    after: is.map(|entry| entry.value.clone()),
                    kind: if is_harmless {
                        ChangeKind::Other
                    } else {
                        ChangeKind::Doubt
                    },
                });
            }
        }
        let fitted = BTreeSet::from_iter(
            old.iter()
                .filter(|entry| entry.fits_files)
                .map(|entry| &entry.id),
        );
        for entry in new
            .iter()
            .filter(|entry| !entry.fits_files && fitted.contains(&entry.id))
        {
            diff.changes.push(EntryChange {
                file: entry.file.clone(),
                line: entry.line,
                key: entry.key.clone(),
                before: Some(entry.value.clone()),
                after: Some("the files that it names have been moved or deleted".into()),
                kind: ChangeKind::Doubt,
            });
        }
        diff
    }

    /// Compares the files' hashes, for a receipt from before there were inventories.
    fn of_hashes(old: &Audit, new: &Audit) -> Self {
        let (mut diff, paths) = (Self::default(), JailPaths::standard());
        let entries = || new.inventory.iter().flatten();
        let recorded = entries()
            .filter(|entry| entry.kind.was_always_recorded())
            .map(|entry| paths.absolute(&entry.file));
        let recorded = recorded.filter(|path| new.configuration.contains_key(path));
        let new_files = new
            .configuration
            .keys()
            .filter(|_| new.inventory.is_none())
            .cloned();
        let mut changed = BTreeSet::from_iter(
            old.configuration
                .keys()
                .cloned()
                .chain(recorded)
                .chain(new_files),
        );
        changed.retain(|path| {
            old.configuration.get(path) != new.configuration.get(path)
                && !path.ends_with("/.git/HEAD")
        });
        for path in &changed {
            let [before, after] = [old, new].map(|audit| {
                audit
                    .configuration
                    .get(path)
                    .map(|hash| format!("sha256 {hash:.12}"))
            });
            let file = path
                .replace(&format!("{}/", paths.project()), "")
                .replace(&paths.home(), "~");
            diff.doubt(&file, "file", before, after);
        }
        for entry in entries().filter(|entry| entry.kind != FileKind::Flags) {
            let path = paths.absolute(&entry.file);
            if changed.contains(&path) {
                diff.suspects
                    .extend([&entry.id].into_iter().chain(&entry.owner).cloned());
            } else if !old.configuration.contains_key(&path) {
                diff.unrecorded
                    .entry(entry.kind)
                    .or_default()
                    .insert(entry.file.clone());
            }
        }
        diff
    }
}

/// The rules among `others` that do all that `entry` does.
fn covering<'a>(
    entry: &Entry,
    others: &'a [Entry],
    support: &dyn ProjectSupport,
) -> impl Iterator<Item = &'a Entry> {
    // A value that was cut short or had a secret in it may differ where that is not seen.
    let is_whole = !entry.value.contains('…') && !entry.value.contains(secrets::HIDDEN);
    others.iter().filter(move |other| {
        let [own, its] = [entry, other].map(|one| (Path::new(&one.file).parent(), &one.owner));
        let is_rule = matches!(other.role, EntryRole::Guard | EntryRole::Grant);
        is_whole && is_rule && own == its && support.covers(other, entry)
    })
}

/// Early inventories have some hooks and modes as plain grants, which could be removed unnoticed.
fn with_todays_roles(entries: &[Entry]) -> Vec<Entry> {
    let role = |entry: &Entry| match entry.role {
        EntryRole::Grant if entry.key.starts_with("hooks.") => EntryRole::GuardWithCode,
        EntryRole::Grant if entry.owner.is_none() && entry.key.to_lowercase().ends_with("mode") => {
            EntryRole::Mode
        }
        role => role,
    };
    entries
        .iter()
        .map(|entry| Entry {
            role: role(entry),
            ..entry.clone()
        })
        .collect()
}

/// The entries that `other` lacks. A repeated entry changes nothing, unless it is an agent or a skill.
fn only_in<'a>(own: &'a [Entry], other: &[Entry]) -> Vec<&'a Entry> {
    let mut known = BTreeMap::new();
    other
        .iter()
        .for_each(|entry| *known.entry(&*entry.id).or_insert(0) += 1);
    let is_new = |entry: &&'a Entry| {
        let count = known.entry(&entry.id).or_insert(0);
        let is_new = *count == 0;
        *count = if entry.role == EntryRole::Definition {
            (*count - 1).max(0)
        } else {
            1
        };
        is_new
    };
    own.iter().filter(is_new).collect()
}
