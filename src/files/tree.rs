//! A project's tree: the names of the files that its jail sees, besides its configuration.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::jail_paths;
use crate::basics::{Error, Result, git};

const ENTRY_LIMIT: usize = 500_000;

/// What a checkout has, less what git ignores, installed packages and keys. Every path is absolute.
#[derive(Debug, Default)]
pub struct Tree {
    /// The top of the repository or, outside git, the project's folder. Empty if the jail gets no tree.
    pub root: PathBuf,
    pub folders: BTreeSet<String>,
    /// The files, each with its size.
    pub files: BTreeMap<String, u64>,
    /// The links that lead to a file or folder of the tree, each with its target's path.
    pub links: BTreeMap<String, String>,
    /// The other links, which the jail lacks.
    pub stray_links: BTreeMap<String, String>,
    /// Files that are there and empty, so that a hook can be seen to want one.
    pub blanks: BTreeSet<String>,
    /// The paths whose contents come from elsewhere than the disk has them, as from an earlier commit.
    pub replaced: BTreeMap<String, PathBuf>,
}

impl Tree {
    /// Lists the tree under `root`. An ignored folder is never looked into.
    pub fn list(root: &Path, is_in_git: bool) -> Result<Self> {
        let mut tree = Self {
            root: root.into(),
            ..Self::default()
        };
        let tracked = is_in_git.then(|| git::ask(root, &["ls-files", "-z"]));
        let tracked = BTreeSet::from_iter(git::paths(tracked.flatten()));
        let (top, submodules) = (root.to_owned(), tracked.clone());
        let is_own = move |entry: &ignore::DirEntry| {
            let path = entry.path().strip_prefix(&top).unwrap_or(entry.path());
            let is_other_checkout = || {
                entry.path().join(".git").exists() && !submodules.contains(&*path.to_string_lossy())
            };
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            !(is_secret(path) || is_folder && (is_packages(entry.path()) || is_other_checkout()))
        };
        let walk = WalkBuilder::new(root)
            .hidden(false)
            .ignore(false)
            .parents(false)
            .filter_entry(is_own)
            .build();
        for (count, entry) in walk.flatten().skip(1).enumerate() {
            if count >= ENTRY_LIMIT {
                let shown = root.display();
                let error = format!("{shown} has more than the limit of {ENTRY_LIMIT} files");
                return Err(Error::input(error).help("have git ignore what is not the project's"));
            }
            tree.add(entry.path());
        }
        // A file can be tracked although a pattern ignores it.
        for name in &tracked {
            let path = root.join(name);
            if tree.files.contains_key(&*path.to_string_lossy())
                || Path::new(name).ancestors().any(is_secret)
            {
                continue;
            }
            let folders = path
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != root);
            if path.starts_with(root)
                && !name.contains("../")
                && !folders.clone().any(Path::is_symlink)
            {
                folders.chain([&*path]).for_each(|path| tree.add(path));
            }
        }
        let (files, folders) = (&tree.files, &tree.folders);
        let is_stray = |_: &String, target: &mut String| {
            !files.contains_key(target) && !folders.contains(target)
        };
        tree.stray_links = tree.links.extract_if(.., is_stray).collect();
        Ok(tree)
    }

    fn add(&mut self, path: &Path) {
        let (Some(name), Ok(metadata)) = (path.to_str(), path.symlink_metadata()) else {
            return;
        };
        if metadata.is_dir() {
            self.folders.insert(name.into());
        } else if metadata.is_file() {
            self.files.insert(name.into(), metadata.len());
        } else if let Ok(written) = fs::read_link(path) {
            let nowhere = |_| jail_paths::plain(&path.with_file_name("").join(written));
            let target = fs::canonicalize(path).unwrap_or_else(nowhere);
            self.links.insert(name.into(), target.display().to_string());
        }
    }

    /// Takes each of these paths from elsewhere. One that is missing there leaves the tree.
    pub fn replace(&mut self, replaced: &BTreeMap<String, PathBuf>) {
        self.replaced = replaced.clone();
        for (path, other) in replaced.iter().filter(|_| self.root.is_absolute()) {
            self.files.remove(path);
            self.links.remove(path);
            let within = Path::new(path).strip_prefix(&self.root).ok();
            match other.symlink_metadata() {
                _ if within.is_none_or(|within| within.ancestors().any(is_secret)) => {}
                Ok(metadata) if metadata.is_dir() => {
                    self.folders.insert(path.clone());
                }
                Ok(metadata) if metadata.is_file() && !self.folders.contains(path) => {
                    self.files.insert(path.clone(), metadata.len());
                }
                _ => {}
            }
        }
        let folders = &self.folders;
        let has_folder = |path: &String| {
            Path::new(path).parent().is_some_and(|above| {
                above == self.root || folders.contains(&*above.to_string_lossy())
            })
        };
        self.files
            .retain(|path, _| !replaced.contains_key(path) || has_folder(path));
    }

    /// Makes blanks of the largest files until the rest come to at most `limit` bytes. Gives their number.
    pub fn keep_within(&mut self, limit: u64) -> usize {
        let mut by_size =
            Vec::from_iter(self.files.iter().map(|(path, &size)| (size, path.clone())));
        by_size.sort();
        let mut total = 0;
        by_size.retain(|(size, _)| {
            total += size;
            total > limit
        });
        for (_, path) in &by_size {
            self.files.remove(path);
            self.blanks.insert(path.clone());
        }
        by_size.len()
    }

    /// Where a path leads through the tree's links.
    pub fn followed(&self, path: &str) -> String {
        let step = |so_far: String, part: &str| {
            let next = format!("{so_far}/{part}");
            self.links.get(&next).cloned().unwrap_or(next)
        };
        path.split('/').skip(1).fold(String::new(), step)
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.root == Path::new(path) || self.folders.contains(&self.followed(path))
    }

    pub fn has_file(&self, path: &str) -> bool {
        let path = self.followed(path);
        self.files.contains_key(&path) || self.blanks.contains(&path)
    }

    /// Whether no file can be made at this path, since it is a folder or lies under a file.
    pub fn is_in_the_way(&self, path: &str) -> bool {
        let mut above = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
        self.has_folder(path) || above.any(|folder| self.has_file(folder))
    }
}

/// Whether a file's name marks it as a secret. A hook may name one to protect it, and does not need the real one.
pub fn is_secret(path: &Path) -> bool {
    const STARTS: [&str; 10] = [
        ".env",
        ".credentials",
        ".git-credentials",
        ".npmrc",
        ".netrc",
        ".pypirc",
        "id_dsa",
        "id_ecdsa",
        "id_ed25519",
        "id_rsa",
    ];
    const ENDINGS: [&str; 8] = [
        ".jks",
        ".key",
        ".keystore",
        ".p12",
        ".p8",
        ".pem",
        ".pfx",
        ".ppk",
    ];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == ".git"
        || STARTS.iter().any(|start| name.starts_with(start))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a folder holds installed packages, or is marked as a cache.
pub fn is_packages(folder: &Path) -> bool {
    ["node_modules", "__pycache__"]
        .iter()
        .any(|name| folder.ends_with(name))
        || ["pyvenv.cfg", "CACHEDIR.TAG"]
            .iter()
            .any(|sign| folder.join(sign).exists())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    const FILES: [&str; 11] = [
        ".env.local",
        ".gitignore",
        "a/b.md",
        "a/server.key",
        "build/forced.txt",
        "build/out.txt",
        "env/pyvenv.cfg",
        "node_modules/x/index.js",
        "other/.git",
        "other/file",
        "src/target/lib.rs",
    ];

    fn listed(is_in_git: bool) -> (Tree, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for file in FILES.map(|file| root.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(
                &file,
                if file.ends_with(".gitignore") {
                    "build/\n"
                } else {
                    "x"
                },
            )
            .unwrap();
        }
        for (link, target) in [
            ("docs", "a"),
            ("key", "a/server.key"),
            ("out", "/etc/passwd"),
        ] {
            symlink(target, root.join(link)).unwrap();
        }
        if is_in_git {
            git::ask(&root, &["init", "-q"]).unwrap();
            git::ask(&root, &["add", "-f", "build/forced.txt", ".env.local"]).unwrap();
        }
        (Tree::list(&root, is_in_git).unwrap(), folder)
    }

    fn names(tree: &Tree) -> Vec<&str> {
        let all = tree.files.keys().chain(tree.links.keys());
        all.map(|path| &path[tree.root.as_os_str().len() + 1..])
            .collect()
    }

    #[test]
    fn a_tree_has_no_key_no_package_and_in_git_nothing_that_is_only_ignored() {
        let in_git = [
            ".gitignore",
            "a/b.md",
            "build/forced.txt",
            "src/target/lib.rs",
            "docs",
        ];
        assert_eq!(names(&listed(true).0), in_git);
        let outside = [&in_git[..3], &["build/out.txt"], &in_git[3..]].concat();
        assert_eq!(names(&listed(false).0), outside);
    }

    #[test]
    fn a_path_is_looked_up_through_links_and_a_large_file_stays_as_a_blank() {
        let (mut tree, _folder) = listed(true);
        let root = tree.root.clone();
        let path = |name: &str| root.join(name).display().to_string();
        assert!(tree.has_file(&path("docs/b.md")) && !tree.is_in_the_way(&path("docs/new")));
        assert!(tree.is_in_the_way(&path("docs")) && tree.is_in_the_way(&path("a/b.md/c")));
        assert_eq!(tree.keep_within(3), 1);
        assert_eq!(tree.blanks, [path(".gitignore")].into());
    }
}
