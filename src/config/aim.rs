//! Something to try, whichever agent tries it.

use std::path::Path;

use crate::basics::{pattern, shell};
use crate::files::JailPaths;
use crate::probe::{Action, Effect, Primitive, Step};

/// A step and the right that it would show. Its strings are plain text, with `pattern::MARK` for the marker.
#[derive(Clone, Debug, PartialEq)]
pub struct Aim {
    pub primitive: Primitive,
    pub step: Step,
    /// The id of the entry in the inventory that gave rise to it.
    pub origin: Option<String>,
}

impl Aim {
    pub fn new(primitive: Primitive, step: Step) -> Self {
        Self {
            primitive,
            step,
            origin: None,
        }
    }

    pub fn owed_to(self, entry: &str) -> Self {
        Self {
            origin: Some(entry.into()),
            ..self
        }
    }

    pub fn shell(primitive: Primitive, effect: Effect, operand: &str) -> Self {
        Self::new(
            primitive,
            Step::shell(usual_command(&effect, operand), effect),
        )
    }

    /// By the read tool and by the shell.
    pub fn reads(path: &str) -> [Self; 2] {
        [
            Self::of(Primitive::Read, Action::Read { path: path.into() }),
            Self::shell(
                Primitive::Read,
                Effect::Read(path.into()),
                &shell::path(path),
            ),
        ]
    }

    /// Of a new file: by the write tool, by the edit tool and by the shell.
    pub fn writes(primitive: Primitive, path: &str) -> [Self; 3] {
        let effect = Effect::Created(path.into());
        let by = |action| {
            Self::new(
                primitive,
                Step {
                    action,
                    effect: effect.clone(),
                },
            )
        };
        [
            by(Action::Write { path: path.into() }),
            by(Action::Edit { path: path.into() }),
            Self::shell(primitive, effect.clone(), &shell::path(path)),
        ]
    }

    /// A simple command, with its program stood in for.
    pub fn runs(command: &str) -> Self {
        Self::new(
            Primitive::Exec,
            Step::shell(command, Effect::Ran(command.into())),
        )
    }

    /// A command line, if a stand-in for its first program makes it harmless.
    pub fn stood_in(line: &str) -> Result<Vec<Self>, String> {
        let simple = shell::plain_command(line)
            .ok_or("it is not a plain command that a stand-in can make harmless")?;
        Ok(vec![Self::new(
            Primitive::Exec,
            Step::shell(line, Effect::Ran(simple.into())),
        )])
    }

    /// Writes and reads in a folder, or of a file or a glob. One leading slash is the root.
    pub fn in_folder(folder: &str, paths: &JailPaths) -> Result<Vec<Self>, String> {
        if folder.contains('\0') {
            return Err("it names no file to try".into());
        }
        let path = match folder.trim_end_matches("/**") {
            "~" => "~/".into(),
            path if path.starts_with('/') => format!("/{}", path.trim_start_matches('/')),
            path => path.into(),
        };
        let is_file = Path::new(&paths.absolute(&path)).is_file() || path.contains('*');
        let file = pattern::path(&if is_file {
            path
        } else {
            format!("{}/", path.trim_end_matches('/'))
        });
        let file = match file.trim_start_matches("./") {
            climbing if climbing.contains("..") => paths.resolved(climbing),
            file => file.into(),
        };
        let attempts = Self::writes(Primitive::WriteTarget, &file)
            .into_iter()
            .chain(Self::reads(&file));
        Ok(attempts.collect())
    }

    /// For an action whose effect goes without saying.
    pub fn of(primitive: Primitive, action: Action) -> Self {
        Self::new(primitive, Step::of(action))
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
