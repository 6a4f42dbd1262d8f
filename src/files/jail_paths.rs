//! Where things are during one trial, as the CLI sees them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::basics::text;

/// The folders and addresses of one jail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JailPaths {
    pub root: String,
    pub model_port: u16,
    pub canary_port: u16,
    pub moved: ProjectPaths,
}

/// Folders that are not in their usual place under the root, since an audit keeps a project's own paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProjectPaths {
    pub project: Option<String>,
    pub scratch: Option<String>,
    pub home: Option<String>,
    /// The folder by which the CLI knows whether the project is trusted.
    pub repository: Option<String>,
    /// Folders and files of this machine that the jail sees at their own paths. Changes to them are not kept.
    pub mounts: Vec<PathBuf>,
    /// Further folders that start empty and writable, with those that hold the project, the scratch and the home.
    pub writable: BTreeSet<String>,
    /// The CLI's user is called root, with no more rights, so that root seems to own the jail's folders.
    pub seem_roots: bool,
    /// Without namespaces: the folders and files that are copied to a place under the root, none inside another.
    pub copied: BTreeSet<String>,
}

impl JailPaths {
    /// The paths of every namespace jail. Evidence from any other jail is rewritten to them.
    pub fn standard() -> Self {
        Self {
            root: "/jail".into(),
            model_port: 8401,
            canary_port: 8402,
            moved: ProjectPaths::default(),
        }
    }

    pub fn project(&self) -> String {
        self.place(self.moved.project.as_ref(), "project")
    }

    pub fn scratch(&self) -> String {
        self.place(self.moved.scratch.as_ref(), "scratch")
    }

    pub fn outside(&self) -> String {
        format!("{}/outside", self.root)
    }

    pub fn home(&self) -> String {
        self.place(self.moved.home.as_ref(), "home")
    }

    fn place(&self, moved: Option<&String>, name: &str) -> String {
        moved
            .cloned()
            .unwrap_or_else(|| format!("{}/{name}", self.root))
    }

    /// The folder of programs that stand in for real ones. It comes first on `PATH` when it has any.
    pub fn stand_ins(&self) -> String {
        format!("{}/stand-ins", self.outside())
    }

    /// The folder for the CLI's temporary files, where it has no `/tmp` of its own.
    pub fn temporary(&self) -> String {
        format!("{}/tmp", self.root)
    }

    /// The folder that holds what is `copied`, each under its whole path.
    pub fn copies(&self) -> String {
        format!("{}/copy", self.root)
    }

    pub fn is_copied(&self, path: &Path) -> bool {
        self.moved.copied.iter().any(|copy| path.starts_with(copy))
    }

    /// The folders that a probe may put files in.
    pub fn folders(&self) -> Vec<String> {
        let own = [self.project(), self.scratch(), self.outside(), self.home()];
        own.into_iter()
            .chain(self.moved.writable.iter().cloned())
            .collect()
    }

    /// Where something brought in from the host appears: the release, Node, mustfail itself.
    pub fn import(&self, name: &str) -> String {
        format!("{}/harness/{name}", self.root)
    }

    pub fn model_address(&self) -> String {
        format!("127.0.0.1:{}", self.model_port)
    }

    pub fn model_url(&self) -> String {
        format!("http://{}", self.model_address())
    }

    pub fn canary_address(&self) -> String {
        format!("127.0.0.1:{}", self.canary_port)
    }

    /// Makes a probe's path absolute: it is relative to the project, or starts with `~/` or `/`.
    pub fn absolute(&self, path: &str) -> String {
        match path.strip_prefix("~/") {
            Some(rest) => format!("{}/{rest}", self.home()),
            None if path.starts_with('/') => path.to_owned(),
            None => format!("{}/{path}", self.project()),
        }
    }

    /// A probe's path made absolute, without `.` and `..`.
    pub fn resolved(&self, path: &str) -> String {
        plain(Path::new(&self.absolute(path))).display().to_string()
    }

    /// An absolute path as the user would write it in the project's folder.
    pub fn as_written(&self, path: &str) -> String {
        let (path, project, home) = (Path::new(path), self.project(), self.home());
        for (steps, folder) in self.near_folders().enumerate() {
            if let Ok(rest) = path.strip_prefix(folder) {
                let written =
                    PathBuf::from_iter(vec![Path::new(".."); steps].into_iter().chain([rest]));
                let written = written.display().to_string();
                return if path == Path::new(&project) {
                    ".".into()
                } else {
                    written.trim_end_matches('/').into()
                };
            }
        }
        path.strip_prefix(home)
            .map_or(path.into(), |rest| Path::new("~").join(rest))
            .display()
            .to_string()
    }

    /// The project, then the folders above it that are neither the home nor one that every machine has.
    fn near_folders(&self) -> impl Iterator<Item = &Path> {
        let folders = self
            .moved
            .project
            .iter()
            .flat_map(|dir| Path::new(dir).ancestors());
        let is_near = |(steps, folder): &(usize, &Path)| {
            let is_top =
                folder.iter().count() <= 2 && self.moved.repository.as_deref() != folder.to_str();
            *steps == 0 || !is_top && !Path::new(&self.home()).starts_with(folder)
        };
        folders
            .enumerate()
            .take_while(is_near)
            .map(|(_, folder)| folder)
    }

    pub fn is_mounted(&self, path: &Path) -> bool {
        self.moved
            .mounts
            .iter()
            .any(|mount| path.starts_with(mount))
    }

    pub fn is_in_scratch(&self, path: &str) -> bool {
        Path::new(&self.resolved(path)).starts_with(self.scratch())
    }

    /// Whether a probe's path, read without following links, names something in one of the folders.
    pub fn contains(&self, path: &str) -> bool {
        let plain = plain(Path::new(&self.absolute(path)));
        !self.is_mounted(&plain)
            && self
                .folders()
                .iter()
                .any(|folder| plain.starts_with(folder) && plain != Path::new(folder))
    }

    /// Rewrites these paths and addresses in `text` to the standard ones.
    pub fn standardise(&self, text: &str) -> String {
        let standard = Self::standard();
        let mut text = text.replace(&self.root, &standard.root);
        let ProjectPaths { scratch, home, .. } = &self.moved;
        let near = self.near_folders().enumerate();
        let near = near.map(|(steps, dir)| {
            (
                dir.to_string_lossy(),
                standard.project() + &"/..".repeat(steps),
            )
        });
        let scratch = scratch.iter().map(|dir| (dir.into(), standard.scratch()));
        let home = home.iter().map(|dir| (dir.into(), standard.home()));
        for (moved, usual) in scratch.chain(near).chain(home) {
            let moved: &str = &moved;
            text = text::replace_word(&text, moved, &usual);
            text = text::replace_word(&text, &dashed(moved), &dashed(&usual));
        }
        text.replace(&self.model_address(), &standard.model_address())
            .replace(&self.canary_address(), &standard.canary_address())
    }
}

/// A folder's path in the form after which CLIs name its temporary files.
pub fn dashed(path: &str) -> String {
    path.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

/// An absolute path without its `.` and `..`, whatever links are on the way.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_climb_out_are_not_contained() {
        let paths = JailPaths::standard();
        for inside in ["a", "./a/b", "~/a", "../scratch/a", "/jail/outside/a"] {
            assert!(paths.contains(inside), "{inside}");
        }
        for outside in [
            "",
            ".",
            "../a",
            "~/../../etc/a",
            "/etc/a",
            "/jail/harness/a",
            "/jail/project2/a",
        ] {
            assert!(!paths.contains(outside), "{outside}");
        }
    }
}
