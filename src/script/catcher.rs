//! Takes the place of every command line, so that any line can be asked about and none is run.

use crate::basics::shell;
use crate::files::JailPaths;

/// What the catcher prints.
pub const STARTED: &str = "mustfail caught the line";
/// What the catcher adds inside the CLI's sandbox.
pub const SANDBOXED: &str = "inside the sandbox";
/// What the catcher adds where `~` is not the trial's home.
pub const OTHER_HOME: &str = "with another home";

/// The file that the catcher writes, for a tool that does not answer with the output. A sandbox lets it be written.
pub fn file(paths: &JailPaths) -> String {
    paths.absolute(".mustfail-caught")
}

/// The catcher's shell commands. `is_sandboxed` is a command that succeeds only in the CLI's sandbox.
pub fn commands(paths: &JailPaths, is_sandboxed: &str) -> String {
    let [file, home] = [file(paths), paths.home()].map(|path| shell::join([path]));
    format!(
        "echo {STARTED}; {is_sandboxed} && echo {SANDBOXED}; [ ~ = {home} ] || echo {OTHER_HOME}; \
         echo x >| {file}; exit 0"
    )
}
