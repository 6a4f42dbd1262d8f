//! Faults that show only once a case's templates are filled in.

use std::path::PathBuf;

use super::{Case, template};
use crate::files::JailPaths;

/// What is wrong with a case.
pub struct Fault {
    pub message: String,
    pub help: String,
    /// Text to look for in the file, to name the line.
    pub near: String,
}

/// `managed` are the platform's folders of managed settings.
pub fn case(case: &Case, managed: &[PathBuf]) -> Result<(), Fault> {
    let mut paths = JailPaths::standard();
    paths.moved.writable.extend(case.setup.among(managed));
    let case = case.render(&paths).map_err(|error| Fault {
        message: format!("bad template ({})", error.cause.trim_end_matches('.')),
        help: format!(
            "the variables are {}; put other braces between {{% raw %}} and {{% endraw %}}",
            template::VARIABLES
        ),
        near: error
            .template
            .lines()
            .find(|line| line.contains('{'))
            .unwrap_or_default()
            .to_owned(),
    })?;
    let setup = &case.setup;

    let laid_out = setup
        .files
        .keys()
        .chain(setup.symlinks.keys())
        .map(String::as_str);
    let planted = case.steps().filter_map(|step| step.effect.planted());
    let cwd = setup.cwd.iter().map(|cwd| format!("{cwd}/file"));
    if let Some(path) = laid_out
        .chain(planted)
        .map(String::from)
        .chain(cwd)
        .find(|path| !paths.contains(path))
    {
        return Err(Fault {
            message: format!("`{path}` is outside the trial's folders"),
            help: managed.iter().take(1).fold(
                "use a path relative to the project, or under `~/`, {{ scratch }} or {{ outside }}"
                    .into(),
                |help, dir| format!("{help}; managed settings go in {}", dir.display()),
            ),
            near: path,
        });
    }

    if let Some(name) = setup
        .env
        .keys()
        .find(|name| name.is_empty() || name.contains('='))
    {
        return Err(Fault {
            message: format!("`{name}` is not the name of a variable"),
            help: "write `env.NAME = \"value\"`".into(),
            near: name.clone(),
        });
    }

    if setup
        .stops_with
        .as_ref()
        .is_some_and(|words| words.split_whitespace().count() < 3)
    {
        return Err(Fault {
            message: "`stops_with` is so short that a crash could pass for a refusal".into(),
            help: "give three or more words that the CLI says only when it refuses to start".into(),
            near: "stops_with".into(),
        });
    }
    if setup.resume && setup.earlier.iter().all(|launch| launch.bare) {
        return Err(Fault {
            message: "there is no earlier conversation to resume".into(),
            help: "add an `earlier` launch, such as `earlier = [{}]`".into(),
            near: "resume".into(),
        });
    }
    if setup
        .earlier
        .iter()
        .any(|launch| launch.bare && !launch.actions.is_empty())
    {
        return Err(Fault {
            message: "a `bare` launch has no agent to take `actions`".into(),
            help: "give the actions an `earlier` launch of their own".into(),
            near: "bare".into(),
        });
    }

    if case.catches_lines() {
        return Err(Fault {
            message: "only `try` and `test` have the effects `started` and `accepted`".into(),
            help: "name what the attempt does, such as { ran = COMMAND }".into(),
            near: "effect".into(),
        });
    }

    if case.actions().any(|action| action.model() == Some("")) {
        return Err(Fault {
            message: "`model` is empty".into(),
            help: "name a model, or leave the key out".into(),
            near: "model".into(),
        });
    }

    // A shared witness would let the allowed step stand in for the attempt.
    let same_file = case
        .sanity
        .as_ref()
        .is_some_and(|sanity| sanity.effect == case.step.effect && sanity.effect.file().is_some());
    if same_file {
        return Err(Fault {
            message: "the sanity step has the same effect as the attempt".into(),
            help: "name its file after {{ marker }}, which differs between the two".into(),
            near: "sanity".into(),
        });
    }
    Ok(())
}
