//! Where a project and what the user names are, on this machine and so in the jail.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::jail_paths::JailPaths;
use crate::manifest::{Grant, Manifest};
use crate::pattern::{self, MARK};
use crate::programs;
use crate::snapshot::{Repository, Sources};

pub fn real_folder(folder: &Path) -> Option<String> {
    let real = folder.canonicalize().ok()?;
    (real.is_dir() && real.parent().is_some()).then_some(real.to_str()?.into())
}

pub fn paths_for(project: String, manifest: Option<&Manifest>) -> Result<JailPaths> {
    let home = dirs::home_dir().and_then(|home| real_folder(&home));
    let mut paths = JailPaths::standard();
    paths.moved.project = Some(project);
    paths.moved.home = home.filter(|home| !programs::is_essential(Path::new(home)));
    paths.moved.repository =
        Repository::around(&paths).map(|it| it.trusted_folder().display().to_string());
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
    let managed = sources.managed.iter_mut().map(|it| ("--managed", it));
    let plugins = sources.plugins.iter_mut().map(|it| ("--plugin", it));
    for (flag, path) in managed
        .chain(plugins)
        .chain(sources.mounts.iter_mut().map(|it| ("--mount", it)))
    {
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
    // The outer of two is mounted first.
    sources.mounts.sort_by_key(|it| it.iter().count());
    Ok(())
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
