//! Puts a plan's files on disk.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use crate::files::{JailPaths, Layout, PlannedFile};

pub fn create(layout: &Layout, paths: &JailPaths) -> io::Result<()> {
    let explain =
        |path: &str, cause: io::Error| io::Error::other(format!("cannot create {path}: {cause}"));
    for folder in paths.folders().iter().chain(&layout.folders) {
        fs::create_dir_all(folder).map_err(|cause| explain(folder, cause))?;
    }
    for (path, target) in &layout.symlinks {
        // A mount takes the place of a file of the project's tree.
        make_room(path, paths)
            .map(|()| drop(fs::remove_file(path)))
            .and_then(|()| symlink(target, path))
            .map_err(|cause| explain(path, cause))?;
    }
    for (path, file) in &layout.files {
        make_room(path, paths)
            .or_else(|cause| is_in_place(path, file).then_some(()).ok_or(cause))
            .and_then(|()| write(path, file))
            .map_err(|cause| explain(path, cause))?;
    }
    Ok(())
}

fn is_in_place(path: &str, file: &PlannedFile) -> bool {
    fs::read(path).is_ok_and(|bytes| bytes == file.bytes)
}

/// Writes a planned file, in place of any that the project's tree, a mount or `/etc` has there.
fn write(path: &str, file: &PlannedFile) -> io::Result<()> {
    if is_in_place(path, file) {
        return Ok(());
    }
    // If the removal fails, so does `create_new`, which does not follow a link in the last place.
    if fs::metadata(path).is_ok_and(|meta| meta.is_file()) {
        let _ = fs::remove_file(path);
    }
    let mut options = fs::File::options();
    options.write(true).create_new(true).mode(file.mode);
    options.open(path)?.write_all(&file.bytes)
}

/// Creates the folders above `path`, unless a link on the way leads out of the trial's folders.
fn make_room(path: &str, paths: &JailPaths) -> io::Result<()> {
    let mut folder = std::path::PathBuf::new();
    for part in Path::new(path)
        .parent()
        .into_iter()
        .flat_map(Path::components)
    {
        let next = folder.join(part);
        if fs::symlink_metadata(&next).is_err() {
            require_inside(&folder, paths)?;
            fs::create_dir(&next)?;
        }
        folder = next.canonicalize()?;
    }
    require_inside(&folder, paths)
}

/// Fails if a link on the way to a file, which need not be there, leads out of the trial's folders.
pub fn require_no_way_out(path: &str, paths: &JailPaths) -> io::Result<()> {
    let mut above = Path::new(path).ancestors();
    let nearest = above.find(|dir| dir.symlink_metadata().is_ok());
    require_inside(&nearest.unwrap_or(Path::new("/")).canonicalize()?, paths)
}

fn require_inside(folder: &Path, paths: &JailPaths) -> io::Result<()> {
    if paths.folders().iter().any(|dir| folder.starts_with(dir)) {
        return Ok(());
    }
    Err(io::Error::other(
        "its path leads out of the trial's folders",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_is_written_through_a_link_that_leaves_the_trials_folders() {
        for (link_target, file) in [
            ("", "link/file"),
            ("", "link/deeper/file"),
            ("file", "link"),
        ] {
            let [root, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
            let paths = JailPaths {
                root: root.path().canonicalize().unwrap().display().to_string(),
                ..JailPaths::standard()
            };
            let layout = Layout {
                folders: Vec::new(),
                symlinks: [(
                    paths.absolute("link"),
                    elsewhere.path().join(link_target).display().to_string(),
                )]
                .into(),
                files: [(paths.absolute(file), PlannedFile::text("x"))].into(),
            };
            assert!(create(&layout, &paths).is_err(), "{file}");
            assert!(require_no_way_out(&paths.absolute(file), &paths).is_err());
            assert!(require_no_way_out(&paths.absolute("new/file"), &paths).is_ok());
            assert_eq!(fs::read_dir(&elsewhere).unwrap().count(), 0, "{file}");
        }
    }
}
