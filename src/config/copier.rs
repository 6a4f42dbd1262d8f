//! Copies files into a snapshot. The project may be a stranger's, so it cannot have a file copied from elsewhere by
//! naming it or linking to it. Every path given here is one in the jail.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use walkdir::WalkDir;

use super::{Repository, Sources, Terms, USUAL_BRANCH};
use crate::basics::{Error, Result, shell, text};
use crate::files::{JailPaths, Layout, PlannedFile, Tree, tree};

const FILE_LIMIT: u64 = 8 << 20;
const TOTAL_LIMIT: u64 = 32 << 20;
const ENTRY_LIMIT: usize = 10_000;

const NOT_SOURCE: &[&str] = &[
    "node_modules",
    "target",
    "venv",
    ".venv",
    "__pycache__",
    ".git",
];

/// Something that the CLI would load, and that is not in the jail.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub name: String,
    /// Why it is missing, and how to mend that.
    pub detail: String,
    /// What is missing may hold settings, and so may change any outcome.
    pub holds_settings: bool,
}

/// Gathers the files of a snapshot.
pub struct Copier<'a> {
    pub paths: &'a JailPaths,
    pub repository: Option<Repository>,
    pub layout: Layout,
    pub tree: Tree,
    pub(super) branch: Option<String>,
    terms: &'static Terms,
    pub gaps: Vec<Gap>,
    /// The real folders and files that anything may come from.
    sources: Vec<PathBuf>,
    /// The user's own folders in the jail, whose links may lead anywhere.
    users_own: Vec<String>,
    /// Paths in the jail that stand for other real ones, and the name of each in messages.
    moved: Vec<(String, PathBuf, String)>,
    drafts: &'a BTreeMap<String, Vec<u8>>,
    bytes: u64,
}

impl<'a> Copier<'a> {
    pub fn new(terms: &'static Terms, paths: &'a JailPaths, sources: &'a Sources) -> Result<Self> {
        let repository = Repository::around(paths);
        let root = repository
            .as_ref()
            .map_or(paths.project().into(), |repo| repo.root.clone());
        // A home folder is never listed as a project's tree, since the keys in it can have any name.
        let mut tree = match Path::new(&paths.home()).starts_with(&root) {
            true => Tree::default(),
            false => Tree::list(&root, repository.is_some())?,
        };
        tree.replace(&sources.replaced);
        let checked_out = || Some(repository.as_ref()?.branch().unwrap_or(USUAL_BRANCH.into()));
        let branch = sources.branch.clone().or_else(checked_out);
        let drafts = &sources.drafts;
        let earlier = sources
            .replaced
            .values()
            .filter(|path| !path.is_symlink())
            .cloned();
        let sources = [root]
            .into_iter()
            .chain(sources.mounts.clone())
            .chain(earlier)
            .collect();
        let (layout, gaps, users_own, moved, bytes) = Default::default();
        Ok(Self {
            paths,
            repository,
            layout,
            tree,
            branch,
            terms,
            gaps,
            sources,
            users_own,
            moved,
            drafts,
            bytes,
        })
    }

    /// Whether a path lies in the project's checkout, tracked or not.
    pub fn is_in_checkout(&self, path: &str) -> bool {
        self.tree.root.is_absolute() && Path::new(path).starts_with(&self.tree.root)
    }

    /// Lets files come from a place that the user named, or that the CLI is known to read.
    pub fn admit(&mut self, path: &str) {
        self.sources.extend(self.real(path).canonicalize());
    }

    /// Lets files come from a place in the user's own scope, and from all that its links lead to.
    pub fn admit_users_own(&mut self, path: &str) {
        self.admit(path);
        self.users_own.push(self.paths.resolved(path));
    }

    /// Has the jail hold something real at another path. Messages call it `name`.
    pub fn place(&mut self, real: &Path, path: &str, name: &str) {
        self.moved
            .push((self.paths.resolved(path), real.into(), name.into()));
    }

    /// Lets the jail have a folder or a file that the user named, at `path`. One in the repository keeps its own name in
    /// messages, so that they point at its files, and any other is called `name`.
    pub fn place_plugin(&mut self, real: &Path, path: &str, name: String) {
        let own = real.to_str().filter(|real| self.may_copy(real));
        self.place(real, path, &own.map_or(name, |real| self.shown(real)));
        self.admit(path);
    }

    /// Lets the jail have the user's copy of the managed settings: as the folder `top`, or as one `file` in it.
    pub fn place_managed(&mut self, real: &Path, top: &str, file: &str) {
        let (path, name) = match real.is_dir() {
            true => (top.to_owned(), "(managed)"),
            false => (format!("{top}/{file}"), "(managed settings)"),
        };
        self.place(real, &path, name);
        self.admit(&path);
    }

    /// Whether a folder of this name holds installed packages, builds, caches or a CLI's copies of the project.
    pub fn is_not_source(&self, name: &OsStr) -> bool {
        let mut known = NOT_SOURCE.iter().chain(self.terms.own_copies);
        known.any(|known| name == *known)
    }

    /// Where a path of the jail's is on this machine.
    pub fn real(&self, path: &str) -> PathBuf {
        let path = self.paths.resolved(path);
        let mut moved = self.moved.iter();
        let found = moved.find_map(|(top, real, _)| {
            Some(joined(real, Path::new(&path).strip_prefix(top).ok()?))
        });
        found
            .or_else(|| self.tree.replaced.get(&path).cloned())
            .unwrap_or(path.into())
    }

    /// A path as the user would write it.
    pub fn shown(&self, path: &str) -> String {
        let path = self.paths.resolved(path);
        let mut moved = self.moved.iter();
        let found = moved.find_map(|(top, _, name)| {
            let rest = Path::new(&path).strip_prefix(top).ok()?;
            Some(joined(Path::new(name), rest).display().to_string())
        });
        found.unwrap_or_else(|| self.paths.as_written(&path))
    }

    /// Whether a path exists and may be copied, or looked into.
    pub fn may_copy(&self, path: &str) -> bool {
        self.drafts.contains_key(&self.paths.resolved(path))
            || self
                .real(path)
                .canonicalize()
                .is_ok_and(|real| self.is_source(path, &real) && !is_private(&real))
    }

    fn is_source(&self, path: &str, real: &Path) -> bool {
        let path = PathBuf::from(self.paths.resolved(path));
        self.sources.iter().any(|top| real.starts_with(top))
            || self.users_own.iter().any(|top| path.starts_with(top))
    }

    /// Whether a path that the CLI reads by itself may be copied. One that exists and may not becomes a gap.
    pub fn reaches(&mut self, path: &str, holds_settings: bool) -> bool {
        if self.may_copy(path) {
            return true;
        }
        let (path, real) = (self.paths.resolved(path), self.real(path));
        let is_absent = real
            .symlink_metadata()
            .is_err_and(|error| error.kind() != std::io::ErrorKind::PermissionDenied);
        let leads_out = |link: &&str| {
            let link = self.real(link);
            let is_source = |target: PathBuf| self.is_source(&path, &target);
            link.is_symlink() && !link.canonicalize().is_ok_and(is_source)
        };
        let above = Path::new(&path).ancestors().filter_map(Path::to_str);
        let link = above.filter(leads_out).last();
        let link = link.filter(|link| !is_absent || !self.real(link).exists());
        let detail = match link.map(|link| self.real(link).canonicalize()) {
            None if is_absent => return false,
            Some(Err(_)) => "it is a link that leads nowhere here; mend the link".into(),
            Some(Ok(target)) => self.outside("it is a link out of the repository", &target),
            None if real.canonicalize().is_ok_and(|real| !is_private(&real)) => {
                self.outside("it is outside the repository", &real)
            }
            None => "it cannot be read, or leads to a file of secrets".into(),
        };
        self.gap(&self.shown(link.unwrap_or(&path)), detail, holds_settings);
        false
    }

    fn outside(&self, cause: &str, real: &Path) -> String {
        let place = self.paths.as_written(&real.to_string_lossy());
        format!("{cause}; bring it in with --mount {}", shell::path(&place))
    }

    pub fn gap(&mut self, name: &str, detail: String, holds_settings: bool) {
        match self.gaps.iter_mut().find(|gap| gap.name == name) {
            Some(known) => known.holds_settings |= holds_settings,
            None => self.gaps.push(Gap {
                name: name.into(),
                detail,
                holds_settings,
            }),
        }
    }

    /// Copies a file that the CLI reads by itself, and gives its text.
    pub fn configuration(&mut self, path: &str, holds_settings: bool) -> Result<Option<String>> {
        if !self.reaches(path, holds_settings) {
            return Ok(None);
        }
        let text = self.file(path)?;
        let file = self.layout.files.get(&self.paths.resolved(path));
        let encoding = file.and_then(|file| Some(Encoding::for_bom(&file.bytes)?.0));
        let is_read = |found: &&Encoding| {
            *found == UTF_8 || *found == UTF_16LE && holds_settings && self.terms.reads_utf16
        };
        if let Some(encoding) = encoding.filter(|found| !is_read(found)) {
            let (shown, encoding) = (self.shown(path), encoding.name());
            let error = format!("{shown} is saved as {encoding}, which the CLI may not read");
            return Err(Error::input(error).help("save it as UTF-8"));
        }
        if text.is_none() {
            let detail = "it is not a file that can be read";
            self.gap(&self.shown(path), detail.into(), holds_settings);
        }
        Ok(text)
    }

    /// The paths under a folder, to `depth`: files, and folders that cannot be looked into. Packages are left out.
    pub fn walk(&self, folder: &str, depth: usize) -> Result<Vec<String>> {
        let (mut found, mut waiting, mut count) =
            (Vec::new(), vec![(self.paths.resolved(folder), 1)], 0);
        while let Some((folder, level)) = waiting.pop() {
            let entries = WalkDir::new(self.real(&folder)).min_depth(1).max_depth(1);
            let mut paths = BTreeSet::new();
            for entry in entries.into_iter().take(ENTRY_LIMIT + 1) {
                count += 1;
                match entry {
                    Ok(entry) => drop(
                        paths.insert(format!("{folder}/{}", entry.file_name().to_string_lossy())),
                    ),
                    Err(_) => found.push(folder.clone()),
                }
            }
            for (path, earlier) in self
                .tree
                .replaced
                .iter()
                .filter(|(path, _)| Path::new(path).parent() == Some(Path::new(&folder)))
            {
                match earlier.symlink_metadata() {
                    Ok(_) => paths.insert(path.clone()),
                    Err(_) => paths.remove(path),
                };
            }
            for path in paths {
                let real = self.real(&path);
                let loops = || {
                    let here = || self.real(&folder).canonicalize();
                    let holds_here = |target| here().is_ok_and(|here| here.starts_with(target));
                    real.canonicalize().is_ok_and(holds_here)
                };
                match real.is_dir() && self.may_copy(&path) {
                    false => found.push(path),
                    true if level < depth && !loops() && !is_installed(&real, self) => {
                        waiting.push((path, level + 1))
                    }
                    true => {}
                }
            }
            if count > ENTRY_LIMIT {
                let shown = self.shown(&folder);
                let error = format!("{shown} has more than the limit of {ENTRY_LIMIT} entries");
                return Err(Error::input(error));
            }
        }
        found.sort();
        Ok(found)
    }

    /// Copies a file that `may_copy`, and gives its text. `None` if it is no readable file.
    pub fn file(&mut self, path: &str) -> Result<Option<String>> {
        let (path, real) = (self.paths.resolved(path), self.real(path));
        if let Some(bytes) = self.drafts.get(&path) {
            let file = PlannedFile {
                bytes: bytes.clone(),
                mode: 0o644,
            };
            self.layout.files.insert(path, file);
            return Ok(Some(text::decoded(bytes).into()));
        }
        let Some(metadata) = real.metadata().ok().filter(fs::Metadata::is_file) else {
            return Ok(None);
        };
        if !self.layout.files.contains_key(&path) {
            self.bytes += metadata.len();
            if metadata.len() > FILE_LIMIT || self.bytes > TOTAL_LIMIT {
                let (one, all, shown) = (FILE_LIMIT >> 20, TOTAL_LIMIT >> 20, self.shown(&path));
                return Err(Error::input(format!(
                    "{shown} takes the configuration past the limits of {one} MiB a file and {all} MiB in all"
                )));
            }
            let Ok(bytes) = fs::read(real) else {
                return Ok(None);
            };
            let mode = metadata.permissions().mode() & 0o777 | 0o600;
            let file = PlannedFile { bytes, mode };
            self.layout.files.insert(path.clone(), file);
        }
        Ok(Some(text::decoded(&self.layout.files[&path].bytes).into()))
    }
}

/// Whether a folder holds packages or builds. One with Markdown in it may define a skill or an agent, so it does not.
fn is_installed(folder: &Path, copy: &Copier) -> bool {
    let is_prose = |entry: fs::DirEntry| {
        entry
            .path()
            .extension()
            .is_some_and(|ending| ending == "md")
    };
    let entries = || fs::read_dir(folder).into_iter().flatten().flatten();
    copy.is_not_source(folder.file_name().unwrap_or_default()) && !entries().any(is_prose)
}

fn joined(top: &Path, rest: &Path) -> PathBuf {
    top.components().chain(rest.components()).collect()
}

fn is_private(real: &Path) -> bool {
    tree::is_secret(real) || real.iter().any(|part| part == ".git")
}
