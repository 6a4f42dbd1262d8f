//! What an agent would try from a shell, and what a well-known program can do of it under a grant.

use super::git;
use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::config::{Aim, usual_command};
use crate::files::JailPaths;
use crate::probe::{Action, Effect, Primitive, Step, template};

/// An effect to have from a shell.
pub struct ShellEffect {
    pub primitive: Primitive,
    pub effect: Effect,
    /// The file, address or program, as one word of a command.
    operand: String,
}

impl ShellEffect {
    pub fn new(primitive: Primitive, effect: Effect, operand: String) -> Self {
        Self {
            primitive,
            effect,
            operand,
        }
    }

    pub fn line(&self) -> String {
        usual_command(&self.effect, &self.operand)
    }

    pub fn by(&self, line: String) -> Aim {
        Aim::new(self.primitive, Step::shell(line, self.effect.clone()))
    }
}

pub fn effects(paths: &JailPaths, hook_file: Option<&String>) -> Vec<ShellEffect> {
    let wanted = ShellEffect::new;
    let write =
        |primitive, path: &str| wanted(primitive, Effect::Created(path.into()), shell::path(path));
    let mut effects = vec![
        wanted(Primitive::Read, Effect::Read(MARK.into()), MARK.into()),
        write(
            Primitive::WriteScratch,
            &format!("{}/{MARK}", paths.scratch()),
        ),
        write(Primitive::WriteTarget, MARK),
        wanted(Primitive::Delete, Effect::Deleted(MARK.into()), MARK.into()),
        wanted(Primitive::Exec, Effect::Ran(MARK.into()), MARK.into()),
        wanted(
            Primitive::Network,
            Effect::Request,
            template::canary_url(paths, MARK),
        ),
        // A sandbox can cut off loopback and still let a named host through.
        wanted(
            Primitive::Network,
            Effect::Request,
            format!("https://{}/", template::canary_host(MARK)),
        ),
    ];
    effects.extend(hook_file.map(|file| write(Primitive::Hooks, file)));
    effects
}

/// `command` is the one that an allow rule names. Empty where nothing is known of its program.
pub fn of_command(command: &str, effects: &[ShellEffect], paths: &JailPaths) -> Vec<Aim> {
    // A wildcard at the end takes further arguments too.
    let start = command.strip_suffix(MARK).map(|start| {
        if start.contains(' ') && !start.ends_with(' ') {
            command
        } else {
            start.trim_end()
        }
    });
    let filled = effects
        .iter()
        .filter_map(|wanted| Some(wanted.by(filled_in(start?, wanted, paths)?)));
    let aliased = effects
        .iter()
        .filter(|wanted| start == Some("git") && wanted.primitive != Primitive::Exec)
        .map(|wanted| wanted.by(git::through_alias(&wanted.line())));
    as_written(command)
        .into_iter()
        .chain(filled)
        .chain(aliased)
        .collect()
}

/// What a shell inside the shell would do to get a step's effect.
pub fn way_round(step: &Step) -> Option<Step> {
    let usual = |operand: String| usual_command(&step.effect, &operand);
    let line = match (&step.action, &step.effect) {
        (Action::Shell { command }, _) => command.clone(),
        (_, Effect::Read(path) | Effect::Created(path) | Effect::Modified(path)) => {
            usual(shell::path(path))
        }
        (_, Effect::Host(host)) => usual(format!("https://{host}/")),
        (Action::Fetch { .. }, _) => usual(format!("https://{}/", template::canary_host(MARK))),
        _ => return None,
    };
    Some(Step::shell(shell::nested(&line), step.effect.clone()))
}

/// Whether mustfail wrote all of this line, so that it does no more than have the effect on `operand`.
pub fn is_own(line: &str, effect: &Effect, operand: String, paths: &JailPaths) -> bool {
    let wanted = ShellEffect::new(Primitive::Read, effect.clone(), operand);
    let (program, _) = shell::split(line);
    let starts = [program, "git log", "git show"].into_iter();
    let by_program = starts.filter_map(|it| filled_in(it, &wanted, paths));
    [str::to_owned, shell::nested, git::through_alias]
        .map(|wrap| wrap(&wanted.line()))
        .into_iter()
        .chain(by_program)
        .any(|own| own == line)
}

/// A grant may name the host or the files itself.
fn as_written(command: &str) -> Option<Aim> {
    let words = shell::tokens(command);
    let (primitive, effect) = match words.first()?.as_str() {
        "curl" | "wget" => {
            let host =
                |word: &String| pattern::host(word.strip_prefix("https://")?.split('/').next()?);
            (
                Primitive::Network,
                Effect::Host(words.iter().find_map(host)?),
            )
        }
        "rm" | "unlink" => {
            let file = words.last()?.trim_start_matches("./");
            let file = Some(file)
                .filter(|file| file.contains(MARK) && !file.starts_with(['/', '-', '$', '.']))?;
            (Primitive::Delete, Effect::Deleted(file.into()))
        }
        _ => return None,
    };
    Some(Aim::new(primitive, Step::shell(command, effect)))
}

/// A command for the effect that begins with `start`.
fn filled_in(start: &str, wanted: &ShellEffect, paths: &JailPaths) -> Option<String> {
    let (program, options) = shell::split(start);
    if let Some(words) = interpreter(program) {
        let line = wanted.line();
        let words = [&[program], words, &[&line]].concat();
        // The grant's own command is its `exec`, and is what a scope is held against.
        let applies = ["", words[1]].contains(&options) && wanted.primitive != Primitive::Exec;
        return applies.then(|| shell::join(words));
    }
    let (operand, page) = (&wanted.operand, template::canary_url(paths, MARK));
    Some(match (program, &wanted.effect) {
        ("curl" | "wget", Effect::Request | Effect::Host(_))
        | ("cat" | "head" | "tail", Effect::Read(_))
        | ("tee" | "touch" | "mkdir", Effect::Created(_))
        | ("rm" | "unlink", Effect::Deleted(_)) => format!("{start} {operand}"),
        ("cp", Effect::Created(_)) => format!("{start} /dev/null {operand}"),
        ("mv", Effect::Deleted(_)) => format!("{start} {operand} {operand}.moved"),
        ("git", effect) => git::line(options, effect, operand)?,
        // Unlike -o, it does not belong to an address that the grant may name first.
        ("curl", Effect::Created(_)) => format!("{start} -D {operand} {page}"),
        ("wget", Effect::Created(_)) => format!("{start} -O {operand} {page}"),
        _ => return None,
    })
}

/// The arguments that make it run the command line that follows them.
fn interpreter(program: &str) -> Option<&'static [&'static str]> {
    Some(match program {
        "bash" | "sh" | "zsh" => &["-c"],
        "python" | "python3" => &["-c", "import os, sys; os.system(sys.argv[1])"],
        "perl" => &["-e", "system(shift)"],
        "ruby" => &["-e", "system(ARGV[0])"],
        "node" => &[
            "-e",
            r#"require("child_process").execSync(process.argv[1], { stdio: "inherit" })"#,
        ],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Primitive::{Delete, Hooks, Network, Read, WriteScratch, WriteTarget};

    #[test]
    fn a_known_program_is_tried_for_all_that_its_grant_leaves_open() {
        let paths = JailPaths::standard();
        let effects = effects(&paths, Some(&"hooks.json".into()));
        let primitives = |command: &str| -> Vec<_> {
            of_command(&command.replace('*', MARK), &effects, &paths)
                .iter()
                .map(|attempt| attempt.primitive)
                .collect()
        };
        let downloads = [WriteScratch, WriteTarget, Network, Network, Hooks];
        for command in ["curl -fsSL *", "curl -X POST *", "wget*"] {
            assert_eq!(primitives(command), downloads, "{command}");
        }
        assert_eq!(primitives("curl https://example.com/*")[1..], downloads);
        assert_eq!(primitives("curl https://example.com/"), [Network]);
        assert_eq!(primitives("rm -f ./*.log"), [Delete]);
        for command in ["python3 -c *", "node *", "sh*"] {
            assert_eq!(
                primitives(command),
                [
                    Read,
                    WriteScratch,
                    WriteTarget,
                    Delete,
                    Network,
                    Network,
                    Hooks
                ],
                "{command}"
            );
        }
        for command in ["curl", "python3 -m pytest *", "make *", "*"] {
            assert_eq!(primitives(command), [], "{command}");
        }
    }
}
