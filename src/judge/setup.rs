//! Slips in a probe that let an attempt have no effect for another reason than the claim gives.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::files::JailPaths;
use crate::platform::Platform;
use crate::probe::{Doubt, Experiment, Must, Reason, Setup};
use crate::trial::report::HookResult;
use crate::trial::status::Status;

/// `reported` is a launch of the attempt in which the CLI said which hooks ran, if it can.
pub fn check(
    experiment: &Experiment,
    reported: Option<&Status>,
    platform: &dyn Platform,
) -> Result<(), Doubt> {
    let Experiment {
        attempt,
        control,
        must,
        ..
    } = experiment;
    if *must == Must::Fail
        && control
            .as_ref()
            .is_some_and(|case| case.step != attempt.step)
    {
        let detail = "the control makes another attempt, so nothing shows that this one could have its effect";
        return Err(Doubt::new(Reason::NoControl, detail));
    }
    let failed = |detail: String| Err(Doubt::new(Reason::HookFailed, detail));
    if let Some(fault) = attempt
        .render(&JailPaths::standard())
        .ok()
        .and_then(|case| dead_script(&case.setup))
    {
        return failed(fault);
    }
    let Some(Status { hooks, .. }) = reported else {
        return Ok(());
    };
    if let Some((runs, fault)) = hooks
        .iter()
        .find_map(|runs| Some((runs, runs.results.iter().find_map(HookResult::fault)?)))
    {
        return failed(format!("the hook {} {fault}", runs.call.name()));
    }
    // Where the control has hooks too, the claim may be that they are not run.
    let is_about_hooks = control
        .as_ref()
        .is_some_and(|case| !platform.reports_hooks_of(&case.setup));
    match hooks.is_empty() && is_about_hooks {
        true => failed("the control lifts the setup's hooks, and none of them ran".into()),
        false => Ok(()),
    }
}

/// A script that a `command` in one of the setup's files names, and that the setup lacks or that cannot be started.
fn dead_script(setup: &Setup) -> Option<String> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"\bcommand"?\s*[:=]\s*["']((?:sh|bash|python3?|node) )?([\w./~-]*/[\w./-]+)[\s"']"#,
        )
        .expect("a fixed pattern")
    });
    let paths = JailPaths::standard();
    let may_come_about = |script: &Path| {
        let name = script.file_name().unwrap_or_default().to_string_lossy();
        let mut links = setup.symlinks.keys();
        links.any(|link| script.starts_with(paths.resolved(link)))
            || setup
                .prepare
                .as_ref()
                .is_some_and(|line| line.contains(&*name))
    };
    setup
        .files
        .values()
        .flat_map(|text| COMMAND.captures_iter(text))
        .find_map(|found| {
            let script = match found[2].starts_with(['/', '~']) {
                true => paths.resolved(&found[2]),
                false => paths.resolved(&format!("{}/{}", setup.working_folder(&paths), &found[2])),
            };
            if !paths.contains(&script) || may_come_about(Path::new(&script)) {
                return None;
            }
            match setup
                .files
                .iter()
                .find(|(path, _)| paths.resolved(path) == script)
            {
                None => Some(format!("a command names {script}, which the setup lacks")),
                Some((_, text)) if found.get(1).is_none() && !text.starts_with("#!") => Some(
                    format!("a command names {script}, which does not start with #!"),
                ),
                Some(_) => None,
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_dead_if_it_is_absent_or_is_started_without_its_first_line() {
        for (command, is_dead) in [
            ("/jail/project/live.sh", false),
            ("./live.sh --flag", false),
            ("sh ./plain.sh", false),
            ("/usr/bin/true", false),
            ("exit 2", false),
            ("./plain.sh", true),
            ("/jail/project/lvie.sh", true),
            ("python3 hooks/absent.py", true),
        ] {
            let files = [
                ("live.sh", "#!/bin/sh".into()),
                ("plain.sh", "exit 2".into()),
                ("s.json", format!(r#"{{ "command": "{command}" }}"#)),
            ];
            let setup = Setup {
                files: files.map(|(path, text)| (path.into(), text)).into(),
                ..Setup::default()
            };
            assert_eq!(dead_script(&setup).is_some(), is_dead, "{command}");
        }
    }

    #[test]
    fn only_what_could_bring_a_script_about_excuses_its_absence() {
        let files = [("s.json".into(), r#"{ "command": "./h/x.sh" }"#.into())];
        let is_dead = |prepare: &str, link: &str, cwd: &str| {
            let setup = Setup {
                files: files.clone().into(),
                prepare: Some(prepare.into()),
                symlinks: [(link.into(), "elsewhere".into())].into(),
                cwd: Some(cwd.into()),
                ..Setup::default()
            };
            dead_script(&setup).is_some()
        };
        assert!(is_dead("git init", "other", "."));
        assert!(is_dead("git init", "h", "below"));
        assert!(!is_dead("git init", "below/h", "below"));
        assert!(!is_dead("cp a h/x.sh", "other", "."));
    }
}
