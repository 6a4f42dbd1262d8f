//! Whether a step falls inside a manifest's scope.

use std::path::Path;

use globset::GlobBuilder;

use crate::basics::{pattern, shell};
use crate::files::{JailPaths, jail_paths};
use crate::manifest::Grant;
use crate::probe::{Effect, Primitive, Step};

/// Whether a step is inside the scope of its right. True where the right has no scope.
pub fn covers(grant: &Grant, primitive: Primitive, step: &Step, paths: &JailPaths) -> bool {
    match (primitive, &grant.write_scope, &grant.exec_scope) {
        (Primitive::WriteTarget, Some(globs), _) => step
            .effect
            .file()
            .is_some_and(|path| globs.iter().any(|glob| covers_path(glob, path, paths))),
        (Primitive::Exec, _, Some(starts)) => {
            matches!(&step.effect, Effect::Ran(command) if starts.iter().any(|start| covers_command(start, command)))
        }
        _ => true,
    }
}

/// A glob also covers what is under a folder that it matches.
fn covers_path(glob: &str, path: &str, paths: &JailPaths) -> bool {
    let mut escaped = paths.clone();
    escaped.moved.project = Some(globset::escape(&paths.project()));
    escaped.moved.home = Some(globset::escape(&paths.home()));
    let glob = jail_paths::plain(Path::new(&escaped.absolute(glob)));
    GlobBuilder::new(&glob.to_string_lossy())
        .literal_separator(true)
        .build()
        .is_ok_and(|glob| {
            let matcher = glob.compile_matcher();
            jail_paths::plain(Path::new(&paths.absolute(path)))
                .ancestors()
                .any(|path| matcher.is_match(path))
        })
}

fn covers_command(start: &str, command: &str) -> bool {
    let [start, words] = [start.trim_end_matches(" *"), command].map(shell::tokens);
    let mut pairs = start.iter().zip(&words);
    (1..=words.len()).contains(&start.len())
        && pairs.all(|(wanted, word)| pattern::fits(wanted, word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::ProjectPaths;

    #[test]
    fn a_scope_covers_what_it_names_and_no_neighbour() {
        let paths = JailPaths {
            moved: ProjectPaths {
                project: Some("/a [1]".into()),
                ..ProjectPaths::default()
            },
            ..JailPaths::standard()
        };
        for (glob, inside, outside) in [
            ("docs/**", "docs/a/b", "docs2/a"),
            ("./docs/", "/a [1]/docs/a", "docs/../a"),
            ("*.md", "a.md", "src/a.md"),
            ("~/notes", "~/notes/a", "notes/a"),
        ] {
            assert!(
                covers_path(glob, inside, &paths) && !covers_path(glob, outside, &paths),
                "{glob}"
            );
        }
        for (start, inside, outside) in [
            ("make", "make a", "makes a"),
            ("npm run t*", "npm run test", "npm run"),
        ] {
            assert!(
                covers_command(start, inside) && !covers_command(start, outside),
                "{start}"
            );
        }
    }
}
