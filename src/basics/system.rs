//! The operating systems on which the CLIs behave differently.

use std::path::{Path, PathBuf};

use nix::unistd::{Uid, User};

/// An operating system. The default is this machine's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    /// Linux, Termux included.
    Linux,
    MacOs,
}

impl Default for System {
    fn default() -> Self {
        if cfg!(target_os = "macos") {
            Self::MacOs
        } else {
            Self::Linux
        }
    }
}

/// Where device management on a Mac puts a program's settings: for everybody, and for this user.
pub fn managed_preferences(domain: &str) -> Vec<PathBuf> {
    let all = Path::new("/Library/Managed Preferences");
    let user = User::from_uid(Uid::current()).ok().flatten();
    let folders = [all.to_owned()]
        .into_iter()
        .chain(user.map(|user| all.join(user.name)));
    folders
        .map(|folder| folder.join(format!("{domain}.plist")))
        .collect()
}
