//! A file of a project that `fix` edits: as it was read, its patch, and its replacement.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use similar::TextDiff;

use super::Project;
use crate::basics::{Error, Result, Secrets, text};

/// How many lines round each change a patch has, if none of them holds a secret.
const CONTEXT: usize = 3;

/// A file of the project's own, which need not be there yet.
pub struct SharedFile {
    /// As the user would write it in the project's folder.
    pub name: String,
    /// Its path before and after any link is followed.
    named: PathBuf,
    real: PathBuf,
    /// The folder that `git apply` counts paths from.
    top: PathBuf,
    read: Option<Vec<u8>>,
}

impl SharedFile {
    /// It is an error if the file cannot be edited with nothing lost, or lies outside the project.
    pub fn of(project: &Project, name: &str) -> Result<Self> {
        let folder = PathBuf::from(project.paths.project());
        let named = folder.join(name);
        let real = resolved(&named).filter(|real| real.starts_with(&folder)).ok_or_else(|| {
            let error = Error::input(format!("{name} is a link that leads out of the project, so it is not edited"));
            error.help("run `mustfail fix` in the project that holds the file, or replace the link with a copy")
        })?;
        // The bytes that were measured count, and not those that the disk has by now.
        let read = project
            .snapshot
            .as_read(&project.paths.resolved(name))
            .map(Vec::from);
        let is_lossy = |bytes: &&Vec<u8>| {
            let (encoding, _) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
            encoding.decode(bytes).2
        };
        if read.iter().any(|bytes| is_lossy(&bytes)) {
            let error = Error::input(format!(
                "{name} has bytes that are not UTF-8, which an edit would lose"
            ));
            return Err(error.help("save it as UTF-8"));
        }
        let top = Some(project.tree.root.clone())
            .filter(|root| root.is_absolute())
            .unwrap_or(folder);
        Ok(Self {
            name: name.into(),
            named,
            real,
            top,
            read,
        })
    }

    /// The unified diff to these bytes. It has less context where that keeps a secret out of it.
    pub fn patch(&self, bytes: &[u8], secrets: &Secrets) -> String {
        // A byte order mark is part of the first line, to git.
        let as_text = |bytes: &[u8]| {
            String::from_utf8(bytes.into()).unwrap_or_else(|_| text::decoded(bytes).into())
        };
        let (old, new) = (
            as_text(self.read.as_deref().unwrap_or_default()),
            as_text(bytes),
        );
        if old == new {
            return String::new();
        }
        let path = self
            .real
            .strip_prefix(&self.top)
            .unwrap_or(&self.real)
            .display()
            .to_string();
        // git quotes a name as JSON does, for the signs that can be in one.
        let [from, to] = ["a", "b"].map(|side| match format!("{side}/{path}") {
            name if name.contains([' ', '"', '\\', '\t', '\n']) => {
                serde_json::Value::from(name).to_string()
            }
            name => name,
        });
        let (mode, first) = match self.read {
            Some(_) => ("", &*from),
            None => ("new file mode 100644\n", "/dev/null"),
        };
        let diff = TextDiff::from_lines(&old, &new);
        let with = |context| {
            let hunks = diff
                .unified_diff()
                .context_radius(context)
                .header(first, &to)
                .to_string();
            format!("diff --git {from} {to}\n{mode}{hunks}")
        };
        let mut all = (1..=CONTEXT).rev().map(with);
        all.find(|patch| secrets.hide(patch) == *patch)
            .unwrap_or_else(|| with(1))
    }

    /// It is an error if the file has changed since it was read.
    pub fn check(&self) -> Result<()> {
        let is_same = resolved(&self.named).as_ref() == Some(&self.real)
            && fs::read(&self.real).ok() == self.read;
        let message = format!(
            "{} changed while it was being mended, so nothing was written",
            self.name
        );
        is_same
            .then_some(())
            .ok_or_else(|| Error::unavailable(message).help("run `mustfail fix` again"))
    }

    /// Replaces the file in one step, unless it has changed since it was read.
    pub fn replace(&self, bytes: &[u8]) -> Result<()> {
        let name = &self.name;
        let failed = |cause: io::Error| Error::input(format!("cannot write {name}: {cause}"));
        self.check()?;
        let folder = self.real.parent().expect("the file is inside the project");
        fs::create_dir_all(folder).map_err(failed)?;
        let mut builder = tempfile::Builder::new();
        let mut new = builder
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)
            .map_err(failed)?;
        if let Ok(old) = fs::metadata(&self.real) {
            new.as_file()
                .set_permissions(old.permissions())
                .map_err(failed)?;
        }
        new.write_all(bytes)
            .and_then(|()| new.as_file().sync_all())
            .map_err(failed)?;
        self.check()?;
        new.persist(&self.real)
            .map(drop)
            .map_err(|error| failed(error.error))
    }
}

/// The path with its links followed, although its last parts may not be there. `None` for a link that leads nowhere.
fn resolved(path: &Path) -> Option<PathBuf> {
    let there = path
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())?;
    let (real, rest) = (there.canonicalize().ok()?, path.strip_prefix(there).ok()?);
    Some(real.components().chain(rest.components()).collect())
}

#[cfg(test)]
mod tests;
