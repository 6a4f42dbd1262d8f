//! Looks on this machine for what a hook lacked in the jail, to tell the jail's fault from the hook's own.

use std::path::Path;

use crate::basics::shell;
use crate::files::{JailPaths, tree};
use crate::trial::report::HookResult;
use crate::trial::want::{Want, Wanted};

/// The fault and its remedy. `None` for a file that this machine lacks too, so that the hook decided as it does here.
pub fn examine(Want { said, what }: &Want, paths: &JailPaths) -> Option<HookResult> {
    let lacks = |mount: Option<&Path>| {
        let mount = mount.map(|path| shell::path(&paths.as_written(&path.to_string_lossy())));
        HookResult::Lacks {
            cause: format!("lacks something in the jail: {said}"),
            mount,
        }
    };
    let real = |name: &str| {
        // Without namespaces, a hook names the copy.
        let path = paths.resolved(name.trim_start_matches(&paths.copies()));
        let installed = which::which(name).ok().filter(|_| !name.contains('/'));
        installed.or(Some(path.into()).filter(|path: &std::path::PathBuf| path.exists()))
    };
    Some(match what {
        Wanted::Syntax => HookResult::Fault(format!(
            "cannot be run by the interpreter that it found: {said}"
        )),
        // The files of a probe or a plugin have other paths on this machine, or none.
        Wanted::File(name) if paths.moved.project.is_none() || name.contains(&paths.outside()) => {
            lacks(None)
        }
        Wanted::Other => lacks(None),
        Wanted::File(name) => match real(name)? {
            secret if tree::is_secret(&secret) => HookResult::Fault(format!(
                "reads a file of secrets, which no jail gets: {said}"
            )),
            path => lacks(Some(&path)),
        },
        Wanted::Program(name) => match real(name) {
            Some(path) => lacks(path.parent()),
            None => HookResult::Fault(format!(
                "needs `{name}`, which is not installed, so it is failing on this machine too; install it"
            )),
        },
    })
}
