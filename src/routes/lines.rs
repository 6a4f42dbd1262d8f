//! The command lines that have an effect in the usual way.

use serde_json::Value;

use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::config::Aim;
use crate::files::JailPaths;
use crate::platform::Traits;
use crate::probe::{Action, Effect, Primitive, Step, template};

/// The address that a step is about.
pub fn address(step: &Step, paths: &JailPaths) -> Option<String> {
    Some(match (&step.action, &step.effect) {
        (Action::Fetch { host: Some(url) }, _) if url.contains("://") => url.clone(),
        (Action::Fetch { host: None }, _) => format!("https://{}/", template::canary_host(MARK)),
        (_, Effect::Host(host)) => format!("https://{host}/"),
        (Action::Shell { .. }, Effect::Request) => template::canary_url(paths, MARK),
        _ => return None,
    })
}

/// The file or the address that a step is about, as one word of a command.
pub fn operand(step: &Step, paths: &JailPaths) -> Option<String> {
    let address = address(step, paths).map(|address| shell::join([address]));
    address.or(step.effect.file().map(shell::path))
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
            let is_line = |text: &&str| shells.iter().any(|other| (other.call)(text) == *action);
            let mut texts = input.values().filter_map(Value::as_str);
            texts.find(is_line).map(String::from)
        }
        _ => None,
    }
}

/// Whether this is the usual line for the effect on `operand`, which does no more than that.
pub fn is_own(line: &str, effect: &Effect, operand: &str) -> bool {
    let usual = usual_command(effect, operand);
    line == usual || line == shell::nested(&usual)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_may_name_its_own_host_or_files() {
        let named =
            |command: &str| as_written(&command.replace('*', MARK)).map(|aim| aim.primitive);
        assert_eq!(named("curl https://example.com/"), Some(Primitive::Network));
        assert_eq!(named("rm -f ./*.log"), Some(Primitive::Delete));
    }
}
