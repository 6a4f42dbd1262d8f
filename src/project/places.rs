//! Where a project and what the user names are, on this machine and so in the jail.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::basics::{Error, Result, text};
use crate::config::{Repository, Snapshot, Sources};
use crate::files::{JailPaths, Tree, installed};
use crate::manifest::Manifest;

pub fn real_folder(folder: &Path) -> Option<String> {
    let real = folder.canonicalize().ok()?;
    (real.is_dir() && real.parent().is_some()).then_some(real.to_str()?.into())
}

pub fn paths_for(project: String, manifest: Option<&Manifest>) -> Result<JailPaths> {
    let home = dirs::home_dir().and_then(|home| real_folder(&home));
    let mut paths = JailPaths::standard();
    paths.moved.project = Some(project);
    paths.moved.home = home.filter(|home| !installed::is_essential(Path::new(home)));
    paths.moved.repository =
        Repository::around(&paths).map(|repo| repo.trusted_folder().display().to_string());
    let scratch = manifest.and_then(|manifest| manifest.scratch.as_ref());
    paths.moved.scratch = scratch.map(|folder| paths.resolved(folder));
    if Path::new(&paths.project()).starts_with(paths.scratch()) {
        let error = Error::input("the manifest's `scratch` holds the whole project");
        return Err(error.help("name a folder of its own"));
    }
    Ok(paths)
}

/// Gives each path that the user named its real, absolute form.
pub fn find(sources: &mut Sources, paths: &JailPaths) -> Result<()> {
    let managed = sources.managed.iter_mut().map(|path| ("--managed", path));
    let plugins = sources.plugins.iter_mut().map(|path| ("--plugin", path));
    let mounts = sources.mounts.iter_mut().map(|path| ("--mount", path));
    for (flag, path) in managed.chain(plugins).chain(mounts) {
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::input(format!("cannot use {} for {flag}: {cause}", path.display()))
        };
        let real = path.canonicalize().map_err(|cause| unusable(&cause))?;
        if flag == "--plugin" && !real.is_dir() {
            return Err(unusable(&"it is not a folder"));
        }
        let holds = |folder: String| Path::new(&folder).starts_with(&real);
        if flag == "--mount" && (holds(paths.project()) || holds(paths.home())) {
            return Err(unusable(&"it holds the whole project or home")
                .help("name only the folder that a hook needs"));
        }
        *path = real;
    }
    // The outer of two nested mounts comes first.
    sources.mounts.sort_by_key(|path| path.iter().count());
    Ok(())
}

/// What a jail without namespaces needs a copy of.
pub fn to_copy(
    paths: &JailPaths,
    sources: &Sources,
    snapshot: &Snapshot,
    tree: &Tree,
) -> BTreeSet<String> {
    let (moved, layout) = (&paths.moved, &snapshot.layout);
    let own = [
        &moved.project,
        &moved.repository,
        &moved.home,
        &moved.scratch,
    ];
    let given = sources.plugins.iter().chain(&sources.mounts);
    let given = given.chain([&tree.root]).map(PathBuf::as_path);
    let granted = layout.folders.iter();
    let granted = granted.filter(|folder| installed::writable_top_of(folder).is_some());
    let files = layout.files.keys().map(Path::new);
    let is_in_flags = |folder: &&Path| {
        let (folder, mut flags) = (folder.to_string_lossy(), snapshot.launch_flags.iter());
        let ends_with_it = |flag: &String| {
            text::mentions(flag, &folder).any(|at| flag[at..].trim_end_matches('/') == folder)
        };
        flags.any(ends_with_it)
    };
    let flagged = files.clone().flat_map(Path::ancestors).filter(is_in_flags);
    let all = own.into_iter().flatten().chain(granted).map(Path::new);
    let all = all.chain(given).chain(files).chain(flagged);
    let all = all.filter(|path| !path.starts_with(&paths.root) && !installed::is_essential(path));
    let all = BTreeSet::from_iter(all);
    let is_outermost = |path: &&&Path| path.ancestors().skip(1).all(|above| !all.contains(above));
    let outermost = all.iter().filter(is_outermost);
    outermost.map(|path| path.display().to_string()).collect()
}
