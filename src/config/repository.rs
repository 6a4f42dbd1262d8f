//! The git repository that a project is in.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::ZlibEncoder;

use crate::basics::git;
use crate::files::{JailPaths, Layout, PlannedFile, jail_paths};

/// A commit of the empty tree, and its id. A CLI cannot give a worker a worktree without one.
const COMMIT: &str = "tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\n\
    author a <a@a.example> 0 +0000\ncommitter a <a@a.example> 0 +0000\n\nStart\n";
const COMMIT_ID: &str = "9b84ff183f8516e7a92fb79e0bd4c931d7ddb4a2";

/// The branch of a jail where no other is known.
pub const USUAL_BRANCH: &str = "main";

/// A checkout's top folder, and that of the main checkout if it is a linked worktree.
pub struct Repository {
    pub root: PathBuf,
    pub main: Option<PathBuf>,
}

impl Repository {
    /// The repository that the project is in. One of the whole home folder holds dotfiles, and does not count.
    pub fn around(paths: &JailPaths) -> Option<Self> {
        let project = PathBuf::from(paths.project());
        let is_own =
            |folder: &&Path| *folder == project || !Path::new(&paths.home()).starts_with(folder);
        let mut folders = project.ancestors().take_while(is_own);
        let root = folders.find(|folder| folder.join(".git").exists())?;
        Some(Self {
            root: root.into(),
            main: main_checkout(root),
        })
    }

    /// The folder by which a CLI knows whether the user trusts it.
    pub fn trusted_folder(&self) -> &Path {
        self.main.as_ref().unwrap_or(&self.root)
    }

    /// The branch that is checked out. `None` for a detached head.
    pub fn branch(&self) -> Option<String> {
        let head =
            String::from_utf8(git::ask(&self.root, &["symbolic-ref", "-q", "HEAD"])?).ok()?;
        let name = head.trim_end().strip_prefix("refs/heads/")?;
        is_branch_name(name).then(|| name.into())
    }

    /// An empty repository of the same shape, since CLIs and hooks ask git where the project is.
    pub fn lay_out(&self, layout: &mut Layout, branch: &str) {
        let root = self.root.display();
        let git = format!("{}/.git", self.trusted_folder().display());
        let folders = ["objects", "refs"].map(|name| format!("{git}/{name}"));
        layout.folders.extend(folders);
        let head = format!("ref: refs/heads/{branch}\n");
        let (folder, name) = COMMIT_ID.split_at(2);
        let object = format!("commit {}\0{COMMIT}", COMMIT.len());
        let mut bytes = Vec::new();
        ZlibEncoder::new(object.as_bytes(), Compression::none())
            .read_to_end(&mut bytes)
            .expect("both are in memory");
        let (path, mode) = (format!("{git}/objects/{folder}/{name}"), 0o444);
        layout.files.insert(path, PlannedFile { bytes, mode });
        let tip = format!("{git}/refs/heads/{branch}");
        let mut files = vec![
            (format!("{git}/HEAD"), head.clone()),
            (tip, format!("{COMMIT_ID}\n")),
            // Where this file is missing, a sandbox that guards it puts one in its place that git cannot read.
            (
                format!("{git}/config"),
                "[core]\n\trepositoryformatversion = 0\n".into(),
            ),
        ];
        if self.main.is_some() {
            let own = format!("{git}/worktrees/linked");
            files.extend([
                (format!("{root}/.git"), format!("gitdir: {own}\n")),
                (format!("{own}/gitdir"), format!("{root}/.git\n")),
                (format!("{own}/commondir"), "../..\n".into()),
                (format!("{own}/HEAD"), head),
            ]);
        }
        for (path, text) in files {
            layout.files.insert(path, PlannedFile::text(&text));
        }
    }
}

/// Whether git would take this name for a branch, as far as that matters to the branch's file.
pub fn is_branch_name(name: &str) -> bool {
    let is_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    name.split('/').all(is_part)
        && !name.contains("..")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
}

/// A worktree's main checkout, if that points back here. Otherwise a project could name any folder as its own.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let named_in = |file: PathBuf, prefix: &str| {
        let text = fs::read_to_string(Some(&file).filter(|file| file.is_file())?).ok()?;
        let named = text.strip_prefix(prefix)?.trim();
        Some(jail_paths::plain(&file.parent()?.join(named)))
    };
    let own = named_in(root.join(".git"), "gitdir:")?;
    let own = own.canonicalize().ok()?;
    let worktrees = own.parent().filter(|up| up.ends_with("worktrees"))?;
    let git = worktrees.parent()?;
    let back = named_in(own.join("gitdir"), "")?.canonicalize().ok()?;
    (back == root.join(".git") && git.ends_with(".git")).then_some(git.parent()?.into())
}
