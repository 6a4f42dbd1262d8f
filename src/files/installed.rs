//! The machine's own programs, as far as a jail can use them.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::basics::Error;

/// All that a namespace jail sees of the host, apart from a few files in `/etc`.
pub const SYSTEM_FOLDERS: [&str; 9] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/opt",
    "/nix/store",
];

/// A jail has its own `/etc`, which is writable only when a file in it is asked about.
pub const ETC: &str = "/etc";

const STANDARD_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// Whether a folder is, or holds, the programs that every jail needs.
pub fn is_essential(folder: &Path) -> bool {
    STANDARD_PATH
        .iter()
        .chain(&["/usr/sbin"])
        .any(|needed| Path::new(needed).starts_with(folder))
}

/// The top folder of an absolute path, unless a jail has that one read-only.
pub fn writable_top_of(path: &str) -> Option<String> {
    let top = format!(
        "/{}",
        path.split('/').nth(1).filter(|name| !name.is_empty())?
    );
    let mut taken = SYSTEM_FOLDERS
        .iter()
        .chain(&[ETC, "/dev", "/proc", "/host"]);
    (!taken.any(|folder| Path::new(folder).starts_with(&top))).then_some(top)
}

/// The path with its links resolved, if that is in a system folder and not in the user's home.
fn in_system(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok()?;
    // Termux keeps its system under `PREFIX`.
    let prefix = env::var_os("PREFIX").filter(|_| cfg!(target_os = "android"));
    let in_system = SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || prefix.is_some_and(|prefix| path.starts_with(prefix));
    let in_home =
        dirs::home_dir().is_some_and(|home| !is_essential(&home) && path.starts_with(home));
    (in_system && !in_home).then_some(path)
}

/// The jail's `PATH`.
pub fn search_path() -> String {
    search_path_from(&env::var_os("PATH").unwrap_or_default())
}

/// The system folders on the user's `PATH`, then the standard ones. The order is the user's, so that a hook finds
/// the same bash and Python as it does outside the jail.
fn search_path_from(own: &OsStr) -> String {
    let own = env::split_paths(own).filter(|folder| folder.is_absolute());
    let own = own.filter_map(|folder| Some(in_system(&folder)?.display().to_string()));
    let mut folders = Vec::new();
    for folder in own.chain(STANDARD_PATH.map(String::from)) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders.join(":")
}

/// The jail's `PATH`, with the programs in some mounted folders first.
pub fn search_path_with(mounts: &[PathBuf]) -> String {
    let folders = mounts
        .iter()
        .flat_map(|dir| [dir.join("bin"), dir.join(".bin"), dir.clone()]);
    let folders = folders
        .filter(|dir| dir.is_dir())
        .map(|dir| dir.display().to_string());
    Vec::from_iter(
        folders
            .filter(|dir| !dir.contains(':'))
            .chain([search_path()]),
    )
    .join(":")
}

/// Where a jail finds a program that the user has installed.
pub fn find(name: &str) -> Result<PathBuf, Missing> {
    let installed = which::which(name).is_ok();
    in_jail(name).filter(|_| installed).ok_or_else(|| Missing {
        name: name.to_owned(),
        out_of_sight: installed,
    })
}

/// The jail's shell: always bash, so that the user's choice of shell does not change a verdict.
pub fn shell() -> Result<PathBuf, Missing> {
    in_jail("bash").ok_or_else(|| Missing {
        name: "bash".into(),
        out_of_sight: which::which("bash").is_ok(),
    })
}

fn in_jail(name: &str) -> Option<PathBuf> {
    which::which_in_global(name, Some(search_path()))
        .ok()?
        .find(|path| in_system(path).is_some())
}

/// A program that a jail cannot find.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Missing {
    pub name: String,
    /// Installed, but only where a jail cannot see it.
    out_of_sight: bool,
}

impl Missing {
    pub fn cause(&self) -> String {
        let fault = if self.out_of_sight {
            "is not in a system folder"
        } else {
            "is not on PATH"
        };
        format!("`{}` {fault}", self.name)
    }

    pub fn mend(&self) -> String {
        let package = if self.name == "bwrap" {
            "bubblewrap"
        } else {
            &self.name
        };
        format!("install {package} with the system's package manager")
    }
}

impl From<Missing> for Error {
    fn from(missing: Missing) -> Self {
        Self::unavailable(missing.cause()).help(missing.mend())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_system_folders_come_first_and_in_the_users_order() {
        let path = search_path_from("/tmp:/usr/share:.:/usr/bin:/usr/share".as_ref());
        assert_eq!(path, "/usr/share:/usr/bin:/usr/local/bin:/bin");
    }
}
