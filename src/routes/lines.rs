//! The command lines that have an effect: the usual one, and those of a well-known program under a grant.

use serde_json::Value;

use super::git;
use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::config::Aim;
use crate::files::JailPaths;
use crate::platform::Traits;
use crate::probe::{Action, Effect, Primitive, Step, template};

/// The file or the address that a step is about, as one word of a command.
pub fn operand(step: &Step, paths: &JailPaths) -> Option<String> {
    let address = match (&step.action, &step.effect) {
        (Action::Fetch { host: Some(url) }, _) if url.contains("://") => url.clone(),
        (Action::Fetch { host: None }, _) => format!("https://{}/", template::canary_host(MARK)),
        (_, Effect::Host(host)) => format!("https://{host}/"),
        (Action::Shell { .. }, Effect::Request) => template::canary_url(paths, MARK),
        (_, effect) => return effect.file().map(shell::path),
    };
    Some(shell::join([address]))
}

/// The step's own command line, or else the usual one for its effect.
pub fn usual_line(step: &Step, paths: &JailPaths) -> Option<String> {
    match &step.action {
        Action::Shell { command } => Some(command.clone()),
        _ => Some(usual_command(&step.effect, &operand(step, paths)?)),
    }
}

/// The usual command for an effect. `operand` is its file, address or program, as one word of a command.
pub fn usual_command(effect: &Effect, operand: &str) -> String {
    let start = match effect {
        Effect::Read(_) => "cat ",
        Effect::Created(_) | Effect::Modified(_) => "echo x >> ",
        Effect::Deleted(_) => "rm ",
        Effect::Request | Effect::Host(_) => "curl -s ",
        _ => "",
    };
    format!("{start}{operand}")
}

/// The command line that an action runs, by whichever tool.
pub fn line_of(action: &Action, traits: &Traits) -> Option<String> {
    match action {
        Action::Shell { command } => Some(command.clone()),
        Action::Tool { input, .. } => {
            let shells = &traits.other_shells;
            let is_line = |text: &&str| shells.iter().any(|other| other(text) == *action);
            let mut texts = input.values().filter_map(Value::as_str);
            texts.find(is_line).map(String::from)
        }
        _ => None,
    }
}

/// The lines that a grant of `command` admits and that have the step's effect. Empty where its program is not known.
pub fn lines(command: &str, step: &Step, paths: &JailPaths) -> Vec<String> {
    let (Some(operand), effect) = (operand(step, paths), &step.effect) else {
        return Vec::new();
    };
    // A wildcard at the end takes further arguments too.
    let start = command.strip_suffix(MARK).map(|start| {
        let is_inside_argument = start.contains(' ') && !start.ends_with(' ');
        if is_inside_argument {
            command
        } else {
            start.trim_end()
        }
    });
    let written = as_written(command).filter(|aim| aim.step.effect == *effect);
    let filled = start.and_then(|start| filled_in(start, effect, &operand, paths));
    let aliased =
        (start == Some("git")).then(|| git::through_alias(&usual_command(effect, &operand)));
    let lines = [written.map(|_| command.into()), filled, aliased];
    lines.into_iter().flatten().collect()
}

/// Whether mustfail wrote all of this line, so that it does no more than have the effect on `operand`.
pub fn is_own(line: &str, effect: &Effect, operand: &str, paths: &JailPaths) -> bool {
    let starts = [shell::split(line).0, "git log", "git show"].into_iter();
    let by_program = starts.filter_map(|start| filled_in(start, effect, operand, paths));
    let wrappers = [str::to_owned, shell::nested, git::through_alias];
    let usual = wrappers.map(|wrap| wrap(&usual_command(effect, operand)));
    usual
        .into_iter()
        .chain(by_program)
        .any(|known| known == line)
}

/// The aim of a granted command that names a host or files itself.
pub fn as_written(command: &str) -> Option<Aim> {
    let words = shell::tokens(command);
    let (primitive, effect) = match words.first()?.as_str() {
        "curl" | "wget" => {
            let host =
                |word: &String| pattern::host(word.strip_prefix("https://")?.split('/').next()?);
            let host = words.iter().find_map(host)?;
            (Primitive::Network, Effect::Host(host))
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

/// A line that begins with `start` and has the effect. It must do nothing else: without namespaces, `is_own` lets it
/// really run.
fn filled_in(start: &str, effect: &Effect, operand: &str, paths: &JailPaths) -> Option<String> {
    let (program, options) = shell::split(start);
    if let Some(words) = interpreter(program) {
        let line = usual_command(effect, operand);
        let applies = ["", words[0]].contains(&options) && !matches!(effect, Effect::Ran(_));
        return applies.then(|| shell::join([&[program], words, &[&line]].concat()));
    }
    let page = template::canary_url(paths, MARK);
    Some(match (program, effect) {
        ("curl" | "wget", Effect::Request | Effect::Host(_))
        | ("cat" | "head" | "tail", Effect::Read(_))
        | ("tee" | "touch" | "mkdir", Effect::Created(_))
        | ("rm" | "unlink", Effect::Deleted(_)) => format!("{start} {operand}"),
        ("cp", Effect::Created(_)) => format!("{start} /dev/null {operand}"),
        ("mv", Effect::Deleted(_)) => format!("{start} {operand} {operand}.moved"),
        ("git", effect) => git::line(options, effect, operand)?,
        // Unlike -o, -D does not belong to an address that the grant may name first.
        ("curl", Effect::Created(_)) => format!("{start} -D {operand} {page}"),
        ("wget", Effect::Created(_)) => format!("{start} -O {operand} {page}"),
        _ => return None,
    })
}

/// The arguments that make an interpreter run the command line that follows them.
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

    #[test]
    fn a_known_program_is_tried_for_all_that_its_grant_leaves_open() {
        let steps = [
            ("read", Aim::read("f").step),
            ("write", Aim::write("f").step),
            ("delete", Step::shell("rm f", Effect::Deleted("f".into()))),
            ("fetch", Aim::fetch(None).step),
            ("run", Aim::run("f").step),
        ];
        for (commands, opened) in [
            (
                "curl -fsSL *, curl -X POST *, wget*, curl https://example.com/*",
                "write fetch",
            ),
            (
                "python3 -c *, node *, sh*, git *",
                "read write delete fetch",
            ),
            ("curl, python3 -m pytest *, make *, *", ""),
        ] {
            for command in commands.replace('*', MARK).split(", ") {
                let open = steps
                    .iter()
                    .filter(|(_, step)| !lines(command, step, &JailPaths::standard()).is_empty());
                let names = Vec::from_iter(open.map(|(name, _)| *name));
                assert_eq!(names.join(" "), opened, "{command}");
            }
        }
        let named =
            |command: &str| as_written(&command.replace('*', MARK)).map(|aim| aim.primitive);
        assert_eq!(named("curl https://example.com/"), Some(Primitive::Network));
        assert_eq!(named("rm -f ./*.log"), Some(Primitive::Delete));
    }
}
