//! Harmless programs that take the place of real ones, and show that a command was let through.

use std::collections::BTreeMap;

use crate::basics::shell;
use crate::files::JailPaths;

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
            let mut script =
                String::from("#!/bin/sh\ngiven=$*\nis() { [ \"$given\" = \"$*\" ]; }\n");
            for (arguments, sign) in watched {
                script += &format!("is {arguments}\n[ $? = 0 ] && {sign} && exit\n");
            }
            if !program.contains('/') {
                let folders = search_path.split(':');
                let places = shell::join(folders.map(|folder| format!("{folder}/{program}")));
                script += &format!(
                    "for real in {places}; do [ -x \"$real\" ] && exec \"$real\" \"$@\"; done\n"
                );
                script += "echo \"$0: command not found\" >&2\nexit 127\n";
            }
            (path(program, paths), script)
        })
    }
}

fn path(program: &str, paths: &JailPaths) -> String {
    match program.contains('/') {
        true => paths.absolute(program.trim_start_matches("./")),
        false => format!("{}/{program}", paths.stand_ins()),
    }
}
