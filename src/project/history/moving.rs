//! From the paths that a conversation recorded, perhaps on another machine, to this project's.

use std::path::Path;

use crate::basics::{shell, text};
use crate::files::{JailPaths, jail_paths};
use crate::manifest::{Question, QuestionKind};
use crate::project::asked_files;

/// Each recorded folder, and what it is here. The project comes before the home that holds it.
pub struct Move(Vec<(String, String)>);

impl Move {
    /// For a conversation that began in this folder, which was the project or one of its subfolders.
    pub fn from_folder(folder: &str, paths: &JailPaths) -> Self {
        let (project, folder) = (paths.project(), Path::new(folder));
        if folder.starts_with(&project) {
            return Self::from_root(&project, paths);
        }
        // No project is a whole home, or a folder above one.
        let may_be_root = |above: &&Path| {
            above.parent().is_some() && home_of(above).is_none_or(|home| home != *above)
        };
        let holds_rest = |above: &&Path| {
            folder
                .strip_prefix(above)
                .is_ok_and(|rest| Path::new(&project).join(rest).is_dir())
        };
        let fitting = Vec::from_iter(
            folder
                .ancestors()
                .take_while(may_be_root)
                .filter(holds_rest),
        );
        let namesake = fitting
            .iter()
            .rfind(|above| above.file_name() == Path::new(&project).file_name());
        Self::from_root(
            &namesake
                .or(fitting.last())
                .unwrap_or(&folder)
                .to_string_lossy(),
            paths,
        )
    }

    pub fn from_root(root: &str, paths: &JailPaths) -> Self {
        let home = home_of(Path::new(root)).map(|home| (home.display().to_string(), paths.home()));
        let own = Path::new(root)
            .parent()
            .map(|_| (root.into(), paths.project()));
        Self(own.into_iter().chain(home).collect())
    }

    /// The question about this project. `folder` is the one that the agent was in.
    pub fn of(&self, question: Question, folder: &str, paths: &JailPaths) -> Question {
        let value = match question.kind {
            QuestionKind::Shell => self.in_text(&question.value),
            QuestionKind::Read | QuestionKind::Write if !question.value.starts_with('~') => {
                let whole = jail_paths::plain(&Path::new(folder).join(&question.value));
                let moved = |(old, new): &(String, String)| {
                    Some(Path::new(new).join(whole.strip_prefix(old).ok()?))
                };
                asked_files::as_operand(
                    &self
                        .0
                        .iter()
                        .find_map(moved)
                        .unwrap_or(whole.clone())
                        .to_string_lossy(),
                    paths,
                )
            }
            _ => return question,
        };
        Question { value, ..question }
    }

    /// A folder here may need quotes where the recorded one did not.
    fn in_text(&self, line: &str) -> String {
        let all = self
            .0
            .iter()
            .flat_map(|pair| text::mentions(line, &pair.0).map(move |at| (at, pair)));
        let (mut all, mut moved, mut copied) = (Vec::from_iter(all), String::new(), 0);
        all.sort_by_key(|&(at, _)| at);
        for (at, (old, new)) in all {
            if at < copied {
                continue;
            }
            let is_quoted = ['"', '\'']
                .iter()
                .any(|&quote| line[..at].matches(quote).count() % 2 == 1);
            moved += &line[copied..at];
            moved += &if is_quoted || old == new {
                new.clone()
            } else {
                shell::join([new])
            };
            copied = at + old.len();
        }
        moved + &line[copied..]
    }
}

/// The home that a path lies in, going by where systems keep them.
fn home_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| {
        *above == Path::new("/root")
            || above
                .parent()
                .is_some_and(|top| top == Path::new("/home") || top == Path::new("/Users"))
    })
}
