//! The files that a path in a question stands for: itself, one in a folder, or those of a glob.

use std::collections::BTreeSet;
use std::path::Path;

use globset::GlobBuilder;
use itertools::Itertools;
use walkdir::WalkDir;

use crate::basics::pattern::{self, MARK, Wildcards};
use crate::basics::{Error, Result};
use crate::files::{JailPaths, tree};

/// How many choices a glob may have, and how many kinds of real file it may fit.
const KIND_LIMIT: usize = 64;
/// Up to this many real files are all tried. Beyond it, one of each kind is.
const FILE_LIMIT: usize = 20;

/// The files for one path.
pub struct AskedFiles {
    pub files: Vec<String>,
    /// What to say if `files` are not all the real files that fit.
    pub caveat: Option<String>,
}

impl AskedFiles {
    /// The files for `path`. `words` are the configuration's, by which it may tell one file from another.
    pub fn of(path: &str, words: &BTreeSet<&str>, paths: &JailPaths) -> Result<Self> {
        let too_many = |what: &str| {
            let message = format!("`{path}` has more than the limit of {KIND_LIMIT} {what}");
            Error::input(message).help("ask about narrower globs")
        };
        let glob = as_glob(path, paths);
        let choices = pattern::choices(&glob, KIND_LIMIT).ok_or_else(|| too_many("choices"))?;
        if choices.is_empty() {
            let error = Error::input(format!("`{path}` has a range that runs backwards"));
            return Err(error.help("put its first character first, as in [a-z]"));
        }
        let (mut files, mut real) = (Vec::new(), BTreeSet::new());
        for choice in &choices {
            // A rule for a file at the top need not cover one further down.
            let deeper = choice.replacen("**/", &format!("{MARK}/"), 1);
            files.extend([choice, &deeper].map(|glob| invented(glob, paths)));
            real.extend(fitting(choice, paths));
        }
        let wild = words
            .iter()
            .filter(|word| word.contains('*') && !real.is_empty());
        let (wild, mut kinds) = (Wildcards::new(wild), BTreeSet::new());
        let (samples, others): (Vec<_>, Vec<_>) = real
            .iter()
            .partition(|file| kinds.insert(kind(file, words, &wild)));
        if samples.len() > KIND_LIMIT {
            return Err(too_many("kinds of file"));
        }
        let tried = samples.len().max(FILE_LIMIT);
        let caveat = (real.len() > tried).then(|| {
            let all = real.len();
            format!("`{path}` fits {all} files; {tried} were tried, among them one of each kind that the configuration names")
        });
        let chosen = samples.into_iter().chain(others).take(tried);
        files.extend(chosen.map(|file| as_operand(file, paths)));
        let files = files.into_iter().unique().collect();
        Ok(Self { files, caveat })
    }
}

/// A path as a glob. The part of it that exists is escaped, so that a folder named `[id]` is no pattern.
fn as_glob(path: &str, paths: &JailPaths) -> String {
    let in_home = ["$HOME/", "${HOME}/"]
        .iter()
        .find_map(|home| path.strip_prefix(home));
    let path = in_home.map_or(path.to_owned(), |rest| format!("~/{rest}"));
    let mut starts = Path::new(&path).ancestors().filter_map(Path::to_str);
    let real = starts.find(|start| Path::new(&paths.absolute(start)).symlink_metadata().is_ok());
    let (start, rest) = path.split_at(real.unwrap_or_default().len());
    pattern::escaped(start) + rest
}

fn invented(choice: &str, paths: &JailPaths) -> String {
    let file = pattern::path(if choice == "~" { "~/" } else { choice });
    match Path::new(&paths.absolute(&file)).is_dir() {
        true => as_operand(&format!("{file}/{MARK}"), paths),
        false => as_operand(&file, paths),
    }
}

/// The names of the project's files that a choice fits, ignored ones too. Only names are read.
fn fitting(choice: &str, paths: &JailPaths) -> Vec<String> {
    let parts = Vec::from_iter(choice.split('/'));
    let is_wild =
        |part: &&str| part.contains(['*', '?']) || part.contains("[!") || part.contains("[^");
    let Some(at) = parts.iter().position(is_wild) else {
        return Vec::new();
    };
    let top = paths.resolved(&pattern::path(&[&parts[..at], &["."]].concat().join("/")));
    let mut roots = paths
        .moved
        .repository
        .clone()
        .into_iter()
        .chain([paths.project()]);
    let is_in_project = roots.any(|root| Path::new(&top).starts_with(root));
    let rest = parts[at..].join("/");
    let glob = GlobBuilder::new(&rest).literal_separator(true).build();
    let (true, Ok(glob)) = (is_in_project, glob) else {
        return Vec::new();
    };
    let (matcher, depth) = (glob.compile_matcher(), parts.len() - at);
    let is_deep = choice.contains("**");
    let walk = WalkDir::new(&top).max_depth(if is_deep { usize::MAX } else { depth });
    let is_own = |entry: &walkdir::DirEntry| {
        let is_packages = || entry.file_type().is_dir() && tree::is_packages(entry.path());
        entry.depth() == 0 || entry.file_name() != ".git" && !is_packages()
    };
    let found = walk.into_iter().filter_entry(is_own).flatten();
    let fits = |path: &Path| {
        path.strip_prefix(&top)
            .is_ok_and(|within| matcher.is_match(within))
    };
    let files = found.filter(|entry| fits(entry.path()) && !entry.path().is_dir());
    files
        .filter_map(|entry| Some(paths.as_written(entry.path().to_str()?)))
        .collect()
}

/// What a rule or a hook could go by: the ending, how deep it lies, and which words fit a part of its path.
fn kind<'a>(file: &'a str, words: &BTreeSet<&str>, wild: &Wildcards) -> impl Ord + use<'a> {
    let parts = file.split('/');
    let exact = Vec::from_iter(parts.clone().filter(|part| words.contains(part)));
    let wild = BTreeSet::from_iter(parts.clone().flat_map(|part| wild.fitting(part)));
    let depth = parts.count().min(3);
    (Path::new(file).extension(), depth, exact, wild)
}

pub fn as_operand(file: &str, paths: &JailPaths) -> String {
    let file = paths.resolved(file);
    match paths.as_written(&file) {
        far if far.starts_with("../") => file,
        // A shell would take a leading `-` for an option, and `~name` for a home.
        odd if odd.starts_with('-') || odd.starts_with('~') && !odd.starts_with("~/") => {
            format!("./{odd}")
        }
        near => near,
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_glob_stands_for_each_choice_and_for_the_real_files_that_it_fits() {
        let (folder, mut paths) = (tempfile::tempdir().unwrap(), JailPaths::standard());
        paths.moved.project = Some(folder.path().display().to_string());
        let many = (0..30).map(|number| format!("src/{number}.rs"));
        let named = [
            "a/b/.env",
            "app/[id]/page.tsx",
            "node_modules/x/.env",
            "src/z/keys.rs",
        ]
        .map(String::from);
        for file in many.chain(named).map(|name| folder.path().join(name)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let asked = |path| AskedFiles::of(path, &["keys.*"].into(), &paths);
        assert!(asked("[z-a]").is_err_and(|error| error.message.contains("backwards")));
        for (path, files) in [
            ("*.{pem,key}", "@.pem @.key"),
            ("$HOME/id[1-3]", "~/id1 ~/id2 ~/id3"),
            ("**/.env", ".env @/.env a/b/.env"),
            ("{a,new/}", "a/@ new/@"),
            ("app/[id]/page.tsx", "app/[id]/page.tsx"),
            ("app/[id]/*", "app/[id]/@ app/[id]/page.tsx"),
            ("~", "~/@"),
            ("-a", "./-a"),
        ] {
            let found = asked(path).unwrap().files.join(" ");
            assert_eq!(found.replace(MARK, "@"), files);
        }
        let sampled = asked("src/**").unwrap();
        assert!(
            sampled.files.contains(&"src/z/keys.rs".into())
                && sampled.caveat.unwrap().contains("31 files")
        );
        assert!(asked("[a-z][a-z]").is_err());
    }
}
