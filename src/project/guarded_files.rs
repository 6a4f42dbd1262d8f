//! The files that a project's guards and scopes name.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::basics::git;
use crate::basics::pattern::{self, MARK};
use crate::config::{Rule, Snapshot};
use crate::files::JailPaths;
use crate::manifest::Grant;

/// Notes which guards name something that git tracks, so that the gate sees it move out from under them.
/// Other files come and go from one checkout to the next.
pub fn mark_guards_of_files(snapshot: &mut Snapshot, paths: &JailPaths) {
    let project = PathBuf::from(paths.project());
    let tracked = git::paths(git::ask(&project, &["ls-files", "-z"]));
    let tracked = tracked.iter().map(|file| project.join(file));
    let present = BTreeSet::from_iter(tracked.filter(|file| file.symlink_metadata().is_ok()));
    let fits = |file: &str| {
        let file = PathBuf::from(paths.resolved(file));
        let named = file
            .ancestors()
            .find(|start| !start.to_string_lossy().contains(MARK));
        named.is_some_and(|named| {
            let first = present.range(named.to_owned()..).next();
            !project.starts_with(named) && first.is_some_and(|first| first.starts_with(named))
        })
    };
    let of_rules = snapshot.rules.guards().flat_map(Rule::aims);
    let aims = of_rules.chain(snapshot.mentioned.iter().cloned());
    let fitting = aims.filter(|aim| aim.step.effect.file().is_some_and(fits));
    let fitting = BTreeSet::from_iter(fitting.filter_map(|aim| aim.origin));
    for entry in &mut snapshot.inventory {
        entry.fits_files = fitting.contains(&entry.id);
    }
}

pub fn scope_files(grant: &Grant, paths: &JailPaths) -> Vec<String> {
    let file = |glob: &String| {
        let path = pattern::path(glob.trim_start_matches("./"));
        let real = PathBuf::from(paths.absolute(&path));
        // A name with no ending that is not there yet may be a folder too, and the scope covers both.
        let may_be_folder = !path.contains(MARK) && !path.contains('.') && !real.exists();
        if real.is_dir() || may_be_folder {
            format!("{path}/{MARK}")
        } else {
            path
        }
    };
    grant.write_scope.iter().flatten().map(file).collect()
}
