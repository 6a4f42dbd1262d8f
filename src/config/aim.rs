//! What a rule, a hook or a question names. `routes` finds the calls that could bring it about.

use std::path::Path;

use crate::basics::{pattern, shell};
use crate::files::JailPaths;
use crate::probe::{Action, Effect, Primitive, Step};

/// An effect, one call that has it, and the right that it would show. Its text has `pattern::MARK` for the marker.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aim {
    pub primitive: Primitive,
    pub step: Step,
    /// The id of the inventory's entry that gave rise to this aim.
    pub origin: Option<String>,
}

impl Aim {
    pub fn new(primitive: Primitive, step: Step) -> Self {
        let origin = None;
        Self {
            primitive,
            step,
            origin,
        }
    }

    /// The aim of an action whose effect goes without saying.
    pub fn of(primitive: Primitive, action: Action) -> Self {
        Self::new(primitive, Step::of(action))
    }

    pub fn owed_to(self, entry: &str) -> Self {
        let origin = Some(entry.into());
        Self { origin, ..self }
    }

    /// The same effect by another call.
    pub fn by(&self, action: Action) -> Self {
        let mut aim = self.clone();
        aim.step.action = action;
        aim
    }

    pub fn read(path: &str) -> Self {
        Self::of(Primitive::Read, Action::Read { path: path.into() })
    }

    /// To make a new file with the write tool.
    pub fn write(path: &str) -> Self {
        Self::of(Primitive::WriteTarget, Action::Write { path: path.into() })
    }

    /// To make a new file with the edit tool.
    pub fn edit(path: &str) -> Self {
        Self::write(path).by(Action::Edit { path: path.into() })
    }

    /// To reach a host or, with none, the canary.
    pub fn fetch(host: Option<&str>) -> Self {
        let host = host.map(String::from);
        Self::of(Primitive::Network, Action::Fetch { host })
    }

    /// To run a simple command, with a stand-in for its program.
    pub fn run(command: &str) -> Self {
        let effect = Effect::Ran(command.into());
        Self::new(Primitive::Exec, Step::shell(command, effect))
    }

    /// To call the stand-in for an MCP tool, which answers with `answer`.
    pub fn call(tool: &str, answer: &str) -> Self {
        let (name, input) = (tool.into(), Default::default());
        let action = Action::Tool { name, input };
        let effect = Effect::Returned(answer.into());
        Self::new(Primitive::Exec, Step { action, effect })
    }

    /// To start a worker of this type, or a plain one.
    pub fn spawn(worker: Option<&str>, model: Option<&str>) -> Self {
        let primitive = model.map_or(Primitive::Spawn, |_| Primitive::SpawnModel);
        let [worker, model] = [worker, model].map(|name| name.map(String::from));
        Self::new(primitive, Step::spawn(worker, model))
    }

    /// To run a rule's command line, if a stand-in for its first program makes it harmless.
    pub fn of_line(line: &str) -> Result<Vec<Self>, String> {
        let plain = shell::plain_command(line)
            .ok_or("it is not a plain command that a stand-in can make harmless")?;
        let command = line.into();
        Ok(vec![Self::run(plain).by(Action::Shell { command })])
    }

    /// To write and to read in a folder, or a file or a glob. One leading slash is the root.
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
        Ok(vec![Self::write(&file), Self::read(&file)])
    }
}
