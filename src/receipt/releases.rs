//! What a folder of receipts keeps beside them: which releases were published, and which of those cannot be probed.

use std::collections::BTreeSet;
use std::path::Path;

use semver::Version;

use super::store;
use crate::basics::{Result, text};

const PUBLISHED: &str = "releases.txt";
const UNUSABLE: &str = "unusable.txt";
const FILE_LIMIT: u64 = 1 << 20;

/// A platform's published releases, as the registry once listed them.
#[derive(Default)]
pub struct Published(pub BTreeSet<Version>);

impl Published {
    /// Reads a platform's list. Empty where the folder has none.
    pub fn read(root: &Path, platform: &str) -> Self {
        let text =
            text::read_file(&root.join(platform).join(PUBLISHED), FILE_LIMIT).unwrap_or_default();
        Self(
            text.lines()
                .filter_map(|line| line.trim().parse().ok())
                .collect(),
        )
    }

    pub fn write(&self, root: &Path, platform: &str) -> Result<()> {
        let text = String::from_iter(self.0.iter().map(|version| format!("{version}\n")));
        store::replace(&root.join(platform).join(PUBLISHED), &text)
    }

    /// Whether it is known that no release lies between the two: by the list, or else by their numbers.
    pub fn are_adjacent(&self, earlier: &Version, later: &Version) -> bool {
        match earlier < later && self.0.contains(earlier) && self.0.contains(later) {
            true => self.0.range(earlier..later).count() == 1,
            false => {
                (
                    earlier.major,
                    earlier.minor,
                    earlier.patch.saturating_add(1),
                ) == (later.major, later.minor, later.patch)
            }
        }
    }
}

/// Whether a release was found unusable on this system.
pub fn is_unusable(root: &Path, platform: &str, version: &Version) -> bool {
    store::folder_of(root, platform, version)
        .join(unusable_file())
        .exists()
}

pub fn note_unusable(root: &Path, platform: &str, version: &Version, cause: &str) -> Result<()> {
    store::replace(
        &store::folder_of(root, platform, version).join(unusable_file()),
        &format!("{cause}\n"),
    )
}

pub fn note_usable(root: &Path, platform: &str, version: &Version) {
    // There is seldom a note to remove.
    let _ = std::fs::remove_file(store::folder_of(root, platform, version).join(unusable_file()));
}

fn unusable_file() -> String {
    format!(
        "{}-{}-{UNUSABLE}",
        std::env::consts::OS,
        std::env::consts::ARCH
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_knows_more_than_the_numbers() {
        let version = |text: &str| text.parse::<Version>().unwrap();
        let list = Published(["1.0.1", "1.0.4", "1.1.0"].map(version).into());
        for (earlier, later, by_list, by_numbers) in [
            ("1.0.1", "1.0.4", true, false),
            ("1.0.4", "1.1.0", true, false),
            ("1.0.1", "1.1.0", false, false),
            ("1.1.0", "1.1.1", true, true),
            ("1.1.0", "1.1.2", false, false),
        ] {
            let told = [&list, &Published::default()]
                .map(|known| known.are_adjacent(&version(earlier), &version(later)));
            assert_eq!(told, [by_list, by_numbers], "{earlier} {later}");
        }
    }
}
