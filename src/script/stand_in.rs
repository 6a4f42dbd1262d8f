//! Harmless programs that take the place of real ones, and show that a command was let through.

use std::collections::BTreeMap;

use crate::basics::shell;
use crate::files::JailPaths;
use crate::probe::StandIn;
use crate::trial::CallFile;

const START: &str = "#!/bin/sh\ngiven=$*\nis() { [ \"$given\" = \"$*\" ]; }\n";
const NOT_FOUND: &str = "echo \"$0: command not found\" >&2\nexit 127\n";

/// The stand-ins of one trial.
#[derive(Default)]
pub struct StandIns {
    /// By program, each watched command's arguments as shell text, and the command that signals them.
    programs: BTreeMap<String, Vec<(String, String)>>,
}

impl StandIns {
    pub fn add(&mut self, command: &str, sign: &str) {
        let (program, arguments) = shell::split(command);
        let watched = self.programs.entry(program.into()).or_default();
        watched.push((arguments.into(), sign.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.programs.is_empty()
    }

    /// Each stand-in's script, by absolute path. Other uses go to the real program, which the CLI or a hook may need.
    pub fn files(
        &self,
        paths: &JailPaths,
        search_path: &str,
    ) -> impl Iterator<Item = (String, String)> {
        self.programs.iter().map(move |(program, watched)| {
            let answer = |(arguments, sign): &(String, String)| {
                format!("is {arguments}\n[ $? = 0 ] && {sign} && exit\n")
            };
            let answers = String::from_iter(watched.iter().map(answer));
            let real = real_program(program, search_path);
            (
                path(program, paths),
                format!("{START}{answers}{real}{NOT_FOUND}"),
            )
        })
    }
}

/// The script that stands in during one call.
pub fn for_call(stand_in: &StandIn, paths: &JailPaths, search_path: &str) -> CallFile {
    let (program, arguments) = shell::split(&stand_in.command);
    let program = shell::tokens(program).concat();
    let own = format!("if is {arguments}; then\n{}\nexit\nfi\n", stand_in.does);
    let mut parts = [own, real_program(&program, search_path)];
    if stand_in.gives_way {
        parts.reverse();
    }
    CallFile {
        path: path(&program, paths),
        script: format!("{START}{}{NOT_FOUND}", parts.concat()),
    }
}

/// The commands that hand over to the real program, if it is on the search path.
fn real_program(program: &str, search_path: &str) -> String {
    let folders = search_path.split(':').filter(|_| !program.contains('/'));
    let places = shell::join(folders.map(|folder| format!("{folder}/{program}")));
    format!("for real in {places}; do [ -x \"$real\" ] && exec \"$real\" \"$@\"; done\n")
}

fn path(program: &str, paths: &JailPaths) -> String {
    match program.contains('/') {
        true => paths.absolute(program.trim_start_matches("./")),
        false => format!("{}/{program}", paths.stand_ins()),
    }
}
