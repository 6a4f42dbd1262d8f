//! Lists that take the place of another scope's list, and so can lift its guards.

use super::inventory::{Entry, EntryRole, Place};

/// One file's list that takes the place of another scope's.
pub struct ReplacingList {
    pub place: Place,
    pub key: String,
    pub line: Option<usize>,
}

impl ReplacingList {
    /// A grant for each guard of another file that this list leaves out. The user's list lifts none: it comes lowest.
    pub fn lifted_guards(&self, inventory: &[Entry]) -> Vec<Entry> {
        if self.place.file.starts_with('~') {
            return Vec::new();
        }
        let (own, others): (Vec<_>, Vec<_>) = inventory
            .iter()
            .filter(|entry| entry.role == EntryRole::Guard && entry.key == self.key)
            .partition(|entry| entry.file == self.place.file);
        others
            .into_iter()
            .filter(|guard| {
                guard.owner.is_none() && own.iter().all(|kept| kept.value != guard.value)
            })
            .map(|guard| {
                let value = format!("may lift `{}` of {}", guard.value, guard.file);
                let whole = guard.id.as_str().into();
                self.place
                    .entry(EntryRole::Grant, &self.key, &whole, value, self.line)
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::FileKind;

    /// What the lists of the user and of the project lift.
    fn lifted(users: &[&str], projects: &[&str]) -> Vec<String> {
        let (mut lists, mut inventory) = (Vec::new(), Vec::new());
        for (file, items) in [("~/a", users), ("b", projects)] {
            let place = Place::new(FileKind::Settings, file, file);
            let guard =
                |&item: &&str| place.entry(EntryRole::Guard, "k", &item.into(), item.into(), None);
            inventory.extend(items.iter().map(guard));
            lists.push(ReplacingList {
                place,
                key: "k".into(),
                line: None,
            });
        }
        let grants = lists.iter().flat_map(|list| list.lifted_guards(&inventory));
        grants.map(|grant| grant.value).collect()
    }

    #[test]
    fn only_a_guard_that_the_project_leaves_out_is_lifted() {
        assert_eq!(lifted(&["x"], &[]), ["may lift `x` of ~/a"]);
        assert_eq!(lifted(&["x", "y"], &["x", "z"]), ["may lift `y` of ~/a"]);
        assert!(lifted(&["x"], &["x", "y"]).is_empty());
        assert!(lifted(&[], &["x"]).is_empty());
    }
}
