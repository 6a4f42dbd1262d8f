//! What git knows of the folder that a command is about.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::report::Fact;
use crate::report::ci::{Status, Suite, TestResult};
use crate::{git, jail_paths};

/// A project's folder, and the files in which it says what must hold.
pub struct Checkout<'a> {
    pub folder: &'a Path,
    /// A baseline, a manifest.
    pub standards: Vec<PathBuf>,
}

impl Checkout<'_> {
    /// Adds the project and the commit, and gives each place as a path from the repository's top.
    pub fn describe(&self, mut suite: Suite) -> Suite {
        let folder = self.folder.canonicalize().unwrap_or_default();
        let top = top_of(&folder);
        let from_top = |file: &Path| {
            let file = jail_paths::plain(&folder.join(file));
            Some(
                file.strip_prefix(&top)
                    .ok()
                    .filter(|_| file.exists())?
                    .display()
                    .to_string(),
            )
        };
        let name = folder
            .strip_prefix(top.parent().unwrap_or(&top))
            .unwrap_or(&folder);
        let commit = git::ask(&folder, &["rev-parse", "--short=12", "HEAD"])
            .map(|it| String::from_utf8_lossy(&it).trim().to_owned());
        let about = [
            Fact::new("project", name.display().to_string()),
            Fact::new("commit", commit.unwrap_or("none".into())),
        ];
        suite.about.splice(..0, about);

        let standards = Vec::from_iter(
            self.standards
                .iter()
                .filter_map(|it| from_top(&it.canonicalize().ok()?)),
        );
        for check in &mut suite.checks {
            check.place = check.place.take().and_then(|mut it| {
                it.file = from_top(Path::new(&it.file))?;
                Some(it)
            });
        }
        suite
            .checks
            .extend(standards.iter().filter_map(|it| edited(&top, it)));
        suite.file = suite
            .file
            .and_then(|it| from_top(Path::new(&it)))
            .or(standards.into_iter().next());
        suite
    }
}

/// The top of the repository that holds a folder, or the folder itself.
pub fn top_of(folder: &Path) -> PathBuf {
    folder
        .ancestors()
        .find(|it| it.join(".git").exists())
        .unwrap_or(folder)
        .into()
}

/// In a pull request on GitHub: that it changes the very file that it is held to.
fn edited(top: &Path, file: &String) -> Option<TestResult> {
    let branch = format!(
        "refs/remotes/origin/{}",
        env::var("GITHUB_BASE_REF")
            .ok()
            .filter(|it| !it.is_empty())?
    );
    let outcome = match git::ask(top, &["cat-file", "blob", &format!("{branch}:{file}")]) {
        Some(was) if fs::read(top.join(file)).is_ok_and(|is| is == was) => return None,
        None if git::ask(top, &["rev-parse", "--verify", &branch]).is_none() => {
            "this pull request may edit it; the base branch was not fetched, so that cannot be told"
        }
        _ => {
            "this pull request edits it, and is checked against its own version; review that change"
        }
    };
    Some(
        TestResult::new(file, Status::Warning, outcome)
            .of_kind("edited-standard")
            .at(Some(file), None),
    )
}
