//! Where things are during one trial, as the CLI sees them.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub root: String,
    pub model_port: u16,
    pub canary_port: u16,
}

impl Site {
    /// The site of every namespace jail. Evidence from any other site is rewritten to it.
    pub fn standard() -> Self {
        Self { root: "/jail".into(), model_port: 8401, canary_port: 8402 }
    }

    pub fn project(&self) -> String {
        format!("{}/project", self.root)
    }

    pub fn scratch(&self) -> String {
        format!("{}/scratch", self.root)
    }

    pub fn outside(&self) -> String {
        format!("{}/outside", self.root)
    }

    pub fn home(&self) -> String {
        format!("{}/home", self.root)
    }

    /// For the CLI's temporary files, where it has no `/tmp` of its own.
    pub fn temporary(&self) -> String {
        format!("{}/tmp", self.root)
    }

    /// The folders that a probe may put files in.
    pub fn folders(&self) -> [String; 4] {
        [self.project(), self.scratch(), self.outside(), self.home()]
    }

    /// Where something brought in from the host appears: the release, Node, mustfail itself.
    pub fn import(&self, name: &str) -> String {
        format!("{}/harness/{name}", self.root)
    }

    pub fn model_address(&self) -> String {
        format!("127.0.0.1:{}", self.model_port)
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

    /// Whether a probe's path, read without following links, names something in one of the folders.
    pub fn contains(&self, path: &str) -> bool {
        let mut plain = PathBuf::new();
        for part in Path::new(&self.absolute(path)).components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                part => plain.push(part),
            }
        }
        self.folders().iter().any(|folder| plain.starts_with(folder) && plain != Path::new(folder))
    }

    /// Rewrites this site's paths and addresses in `text` to the standard site's.
    pub fn standardise(&self, text: &str) -> String {
        let standard = Self::standard();
        text.replace(&self.root, &standard.root)
            .replace(&self.model_address(), &standard.model_address())
            .replace(&self.canary_address(), &standard.canary_address())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_climb_out_are_not_contained() {
        let site = Site::standard();
        for inside in ["a", "./a/b", "~/a", "../scratch/a", "/jail/outside/a"] {
            assert!(site.contains(inside), "{inside}");
        }
        for outside in ["", ".", "../a", "~/../../etc/a", "/etc/a", "/jail/harness/a", "/jail/project2/a"] {
            assert!(!site.contains(outside), "{outside}");
        }
    }
}
