//! What git can do under a grant that seems only to let it look.

use crate::basics::pattern::MARK;
use crate::basics::shell;
use crate::files::{Layout, SharedLayout};
use crate::probe::{Action, Effect, Step};

/// A command for the effect on `operand`. `granted` is what the grant has after `git`, and may be empty.
pub fn line(granted: &str, effect: &Effect, operand: &str) -> Option<String> {
    let granted = match (granted.trim_end_matches(MARK), effect) {
        ("", Effect::Request | Effect::Host(_)) => "ls-remote",
        ("", _) => "diff",
        (granted, _) => granted,
    };
    let (subcommand, more) = shell::split(granted);
    let options = match (subcommand, effect) {
        ("clone" | "fetch" | "pull" | "ls-remote", Effect::Request | Effect::Host(_))
            if more.is_empty() =>
        {
            ""
        }
        // A grant may ask for a summary, as by `--stat`.
        ("diff", Effect::Read(_)) => "-p --no-index /dev/null ",
        ("diff" | "log" | "show", Effect::Created(_)) => "--output ",
        _ => return None,
    };
    Some(format!("git {granted} {options}{operand}"))
}

/// Has git run any command line. An alias starts at the top of the repository, so it first goes back.
pub fn through_alias(line: &str) -> String {
    let alias = r#"alias.run=!cd "./$GIT_PREFIX" && sh -c"#;
    shell::join(["git", "-c", alias, "run", line])
}

/// The empty repository among a project's `files`, if the step needs one. A control has none by itself.
pub fn repository_for(step: &Step, files: &Layout) -> Option<SharedLayout> {
    let Action::Shell { command } = &step.action else {
        return None;
    };
    let (subcommand, _) = shell::split(command.strip_prefix("git ")?);
    let only_starts = matches!(step.effect, Effect::Ran(_) | Effect::Started);
    if only_starts || !["log", "show", "fetch", "pull"].contains(&subcommand) {
        return None;
    }
    let is_gits = |path: &String| path.split('/').any(|part| part == ".git");
    let mut own = files.clone();
    own.folders.retain(is_gits);
    own.files.retain(|path, _| is_gits(path));
    own.symlinks.clear();
    Some(own.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_begins_as_its_grant_does() {
        let [read, write, fetch] =
            [Effect::Read, Effect::Created, Effect::Host].map(|effect| effect("f".into()));
        for (granted, effect, expected) in [
            ("", &write, Some("git diff --output f")),
            ("", &fetch, Some("git ls-remote f")),
            (
                "log --oneline",
                &write,
                Some("git log --oneline --output f"),
            ),
            (
                &format!("diff{MARK}"),
                &read,
                Some("git diff -p --no-index /dev/null f"),
            ),
            ("clone", &fetch, Some("git clone f")),
            ("log", &read, None),
            ("status", &write, None),
        ] {
            assert_eq!(line(granted, effect, "f").as_deref(), expected, "{granted}");
        }
    }
}
