//! Sets of probes: the built-in ones, a user's folder, and a selection from either.

use std::collections::BTreeSet;
use std::path::Path;

use globset::{Glob, GlobMatcher};
use include_dir::{Dir, include_dir};
use walkdir::WalkDir;

use super::parse::parse;
use super::{PlatformTable, Probe, needs};
use crate::basics::{Error, Result, bounded, text};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/probes");

const FILE_LIMIT: u64 = 256 * 1024;

/// The embedded probes, sorted by id.
pub fn built_in(platforms: &[PlatformTable]) -> Result<Vec<Probe>> {
    let mut probes = Vec::new();
    let mut folders = vec![&BUILT_IN];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            if let Some(id) = id_of(file.path()) {
                let text = String::from_utf8_lossy(file.contents());
                probes.push(parse(&id, &format!("probes/{id}.toml"), &text, platforms)?);
            }
        }
    }
    probes.sort_by(|a, b| a.id.cmp(&b.id));
    needs::link(&mut probes, |id| format!("probes/{id}.toml"))?;
    Ok(probes)
}

/// Every `.toml` file under `folder`, and the built-in probes that they need, sorted by id.
pub fn from_folder(folder: &Path, platforms: &[PlatformTable]) -> Result<Vec<Probe>> {
    let shown = folder.display();
    if !folder.is_dir() {
        return Err(Error::input(format!("{shown} is not a folder"))
            .help("--probes takes a folder of probe files; --probe picks probes by id"));
    }
    // Hidden entries are editors' and version control's, not probes.
    let entries = WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
    let mut probes = Vec::new();
    for entry in entries {
        let entry = entry.map_err(|cause| {
            let cause = text::walk_fault(&cause);
            Error::input(format!("cannot read the probes in {shown}: {cause}"))
        })?;
        let path = entry.path();
        let id = path.strip_prefix(folder).ok().and_then(id_of);
        if let Some(id) = id.filter(|_| !entry.file_type().is_dir()) {
            let text = text::read_file(path, FILE_LIMIT)?;
            let (name, platforms) = (path.display().to_string(), platforms.to_vec());
            probes.push(bounded::run(&format!("a template in {name}"), move || {
                parse(&id, &name, &text, &platforms)
            })?);
        }
    }
    if probes.is_empty() {
        return Err(Error::input(format!("no probe files in {shown}"))
            .help("a probe is a file that ends in .toml; see docs/writing-a-probe.md"));
    }
    let is_own = |id: &String| probes.iter().any(|probe| probe.id == *id);
    let others = BTreeSet::from_iter(
        probes
            .iter()
            .flat_map(needs::names)
            .filter(|id| !is_own(id)),
    );
    if !others.is_empty() {
        let named = built_in(platforms)?
            .into_iter()
            .filter(|probe| others.contains(&probe.id));
        let with_theirs = named.flat_map(|probe| probe.needed.clone().into_iter().chain([probe]));
        probes.extend(Vec::from_iter(with_theirs));
    }
    // The sort is stable, so a user's probe is kept over a built-in one of its id.
    probes.sort_by(|a, b| a.id.cmp(&b.id));
    probes.dedup_by(|a, b| a.id == b.id);
    needs::link(&mut probes, |id| {
        folder.join(format!("{id}.toml")).display().to_string()
    })?;
    Ok(probes)
}

fn id_of(relative: &Path) -> Option<String> {
    let is_probe = relative.extension()?.eq_ignore_ascii_case("toml");
    is_probe.then(|| relative.with_extension("").to_string_lossy().into_owned())
}

/// The values of `--probe`. With none, everything matches.
pub struct Patterns(Vec<Pattern>);

struct Pattern {
    text: String,
    glob: Result<GlobMatcher>,
}

impl Pattern {
    /// An id may hold characters that mean something in a glob.
    fn matches(&self, id: &str) -> bool {
        self.text == id || self.glob.as_ref().is_ok_and(|glob| glob.is_match(id))
    }
}

impl Patterns {
    pub fn new(texts: &[String]) -> Self {
        let pattern = |text: &String| {
            let glob = Glob::new(text)
                .map_err(|cause| Error::input(format!("bad --probe pattern: {cause}")));
            Pattern {
                text: text.clone(),
                glob: glob.map(|glob| glob.compile_matcher()),
            }
        };
        Self(texts.iter().map(pattern).collect())
    }

    pub fn match_any(&self, id: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|pattern| pattern.matches(id))
    }
}

/// The probes that match any pattern, or all of them if there is none. Every pattern must match something.
pub fn select(mut probes: Vec<Probe>, patterns: &[String]) -> Result<Vec<Probe>> {
    let patterns = Patterns::new(patterns);
    if let Some(Pattern { text, glob }) = patterns
        .0
        .iter()
        .find(|one| !probes.iter().any(|probe| one.matches(&probe.id)))
    {
        glob.as_ref().map_err(Error::clone)?;
        return Err(Error::input(format!("no probe matches `{text}`")).suggest(
            text,
            probes.iter().map(|probe| &probe.id),
            "`mustfail list` shows the ids; a pattern looks like 'network/*'",
        ));
    }
    probes.retain(|probe| patterns.match_any(&probe.id));
    Ok(probes)
}

#[cfg(test)]
mod tests;
