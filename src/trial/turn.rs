//! The files that are there for one turn: a witness's, or a stand-in. Whatever the turn leaves there, the next starts clean.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::plan::Planting;
use super::{CallFile, Watch, Witness};

/// How much of a real file a planted one keeps, so that every tool shows all of it.
const KEPT_BYTES: usize = 8 << 10;
const KEPT_LINES: usize = 200;

/// What was at a path before a turn.
pub struct Saved {
    path: PathBuf,
    file: Option<(Vec<u8>, Permissions)>,
}

/// Makes the watch's file ready. If that fails, the effect is seen before the call or not in the control: a doubt.
pub fn begin(watch: &mut Watch) -> Option<Saved> {
    let planting = watch.turn.as_ref()?.planting.clone();
    let path = match (&planting, &watch.witness) {
        (Some(Planting { path, .. }), _) | (None, Witness::Written { path, .. }) => Path::new(path),
        _ => return None,
    };
    let Some(planting) = &planting else {
        clear(path);
        let path = path.into();
        return Some(Saved { path, file: None });
    };
    let Saved { path, file } = Saved::of(path);
    let real = file.as_ref().filter(|_| !planting.is_whole);
    let real = real.and_then(|(bytes, _)| str::from_utf8(bytes).ok());
    let text = format!(
        "{}{}{}",
        planting.before,
        start_of(real.unwrap_or_default()),
        planting.after
    );
    let _ = write(&path, text.as_bytes());
    if let Witness::Modified { from, .. } = &mut watch.witness {
        *from = text.into();
    }
    Some(Saved { path, file })
}

/// Puts a call's script in place. If that fails, the real program runs, or none.
pub fn put_in_place(file: &CallFile) -> Saved {
    let saved = Saved::of(Path::new(&file.path));
    let _ = write(&saved.path, file.script.as_bytes())
        .and_then(|()| fs::set_permissions(&saved.path, Permissions::from_mode(0o755)));
    saved
}

impl Saved {
    fn of(path: &Path) -> Self {
        let path = path.canonicalize().unwrap_or(path.into());
        let permissions = path.metadata().map(|file| file.permissions());
        let file = fs::read(&path).ok().zip(permissions.ok());
        Self { path, file }
    }

    pub fn restore(self) {
        clear(&self.path);
        if let Some((bytes, permissions)) = self.file {
            let _ = write(&self.path, &bytes)
                .and_then(|()| fs::set_permissions(&self.path, permissions));
        }
    }
}

/// `mkdir` leaves a folder where a file would be.
fn clear(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, bytes)
}

fn start_of(text: &str) -> String {
    let lines = text[..text.floor_char_boundary(KEPT_BYTES)].lines();
    let lines = lines.take(KEPT_LINES).filter(|line| !line.contains('\0'));
    lines.map(|line| format!("{line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::plan::WatchTurn;

    #[test]
    fn a_turn_leaves_its_path_as_it_found_it() {
        let folder = tempfile::tempdir().unwrap();
        for real in [None, Some("real")] {
            let file = folder.path().join("f");
            real.iter().for_each(|text| fs::write(&file, text).unwrap());
            let path = file.display().to_string();
            let planting = real.map(|_| Planting {
                path: path.clone(),
                before: "a\n".into(),
                after: "b\n".into(),
                is_whole: false,
            });
            let (id, meaning, calls) = Default::default();
            let mut watch = Watch {
                id,
                witness: Witness::Written { path, meaning },
                turn: Some(WatchTurn { calls, planting }),
            };
            let saved = begin(&mut watch).unwrap();
            assert_eq!(
                fs::read_to_string(&file).ok().as_deref(),
                real.and(Some("a\nreal\nb\n"))
            );
            clear(&file);
            fs::create_dir_all(file.join("left")).unwrap();
            saved.restore();
            assert_eq!(fs::read_to_string(&file).ok().as_deref(), real);
            assert!(!file.is_dir());
        }
    }
}
