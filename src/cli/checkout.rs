//! What git knows of the folder that a command is about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::basics::git;
use crate::files::jail_paths;
use crate::project::Project;
use crate::report::ci::{Grade, Suite, TestResult};
use crate::report::{Fact, in_short};

/// A project's folder, and the files in which it says what must hold.
pub struct Checkout<'a> {
    pub folder: &'a Path,
    /// The project as each measured CLI sees it.
    pub projects: &'a [Project],
    /// The files that say what must hold: a baseline, a manifest.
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
            .map(|out| String::from_utf8_lossy(&out).trim().to_owned());
        let commit = commit.map(|id| match self.uncommitted(&top).as_slice() {
            [] => id,
            files => format!("{id}, with uncommitted changes to {}", in_short(files)),
        });
        let about = [
            Fact::new("project", name.display().to_string()),
            Fact::new("commit", commit.unwrap_or("none".into())),
        ];
        suite.about.splice(..0, about);

        let standards = Vec::from_iter(
            self.standards
                .iter()
                .filter_map(|file| from_top(&file.canonicalize().ok()?)),
        );
        for check in &mut suite.checks {
            check.place = check.place.take().and_then(|mut place| {
                place.file = from_top(Path::new(&place.file))?;
                Some(place)
            });
        }
        suite
            .checks
            .extend(standards.iter().filter_map(|file| edited(&top, file)));
        suite.file = suite
            .file
            .and_then(|file| from_top(Path::new(&file)))
            .or(standards.into_iter().next());
        suite
    }

    /// The files of the configuration that are new, changed or gone since the last commit, from the repository's top.
    fn uncommitted(&self, top: &Path) -> Vec<String> {
        let committed = git::objects(top, "HEAD").unwrap_or_default();
        let (mut present, mut changed) = (BTreeSet::new(), BTreeSet::new());
        for project in self.projects {
            let manifest = project
                .manifest
                .iter()
                .map(|_| project.paths.resolved(&project.manifest_file));
            let paths = project.snapshot.names.keys().cloned().chain(manifest);
            let real = paths.filter_map(|path| fs::canonicalize(path).ok());
            present.extend(
                real.filter_map(|path| Some(path.strip_prefix(top).ok()?.to_str()?.to_owned())),
            );
            let folder = project.paths.absolute(project.support.folder());
            let is_gone = |file: &&String| {
                top.join(file).starts_with(&folder) && top.join(file).symlink_metadata().is_err()
            };
            changed.extend(committed.keys().filter(is_gone).cloned());
        }
        // A submodule's files are in a commit of its own.
        present.retain(|file| {
            let mut above = Path::new(file).ancestors().skip(1).filter_map(Path::to_str);
            !above.any(|folder| committed.contains_key(folder))
        });
        for (file, id) in git::ids(top, present.iter().map(String::as_str)) {
            if committed.get(file).is_none_or(|object| object.id != id) {
                changed.insert(file.into());
            }
        }
        changed.into_iter().collect()
    }
}

/// The top of the repository that holds a folder, or the folder itself.
pub fn top_of(folder: &Path) -> PathBuf {
    folder
        .ancestors()
        .find(|dir| dir.join(".git").exists())
        .unwrap_or(folder)
        .into()
}

/// In a pull request on GitHub, a result which says that it changes the baseline or manifest that it is held to.
fn edited(top: &Path, file: &String) -> Option<TestResult> {
    let branch = format!(
        "refs/remotes/origin/{}",
        env::var("GITHUB_BASE_REF")
            .ok()
            .filter(|name| !name.is_empty())?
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
        TestResult::new(file, Grade::Warning, outcome)
            .of_kind("edited-standard")
            .at(Some(file), None),
    )
}
