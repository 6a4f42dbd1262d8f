//! Without namespaces a project cannot have its own path in a jail. A trial is planned with the real paths all the same,
//! and is then moved to a copy: every mention of a copied folder, in files, flags and calls, leads to the copy instead.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::basics::text;
use crate::files::{JailPaths, Layout, jail_paths};
use crate::trial::{Log, Plan, Watch, Witness};

/// Rewrites a plan to the copy, and its log back.
pub struct Relocation<'a> {
    paths: &'a JailPaths,
    /// Each path, and what takes its place.
    moves: Vec<(String, String)>,
}

impl<'a> Relocation<'a> {
    /// `None` if nothing is copied.
    pub fn of(paths: &'a JailPaths) -> Option<Self> {
        let copied = &paths.moved.copied;
        let own = [paths.root.clone(), JailPaths::standard().root];
        let own = own.map(|root| (root, paths.root.clone()));
        let moves = copied
            .iter()
            .map(|path| (path.clone(), paths.copies() + path));
        (!copied.is_empty()).then(|| Self {
            paths,
            moves: moves.chain(own).collect(),
        })
    }

    /// Moves a plan to the copy. Fails if it would still lay out, watch or act on a file of this machine.
    pub fn to_copy(&self, real: &Plan) -> io::Result<Plan> {
        let mut plan = rewritten(real, |text| self.moved(text));
        let files = plan.layout.files.values_mut().map(|file| &mut file.bytes);
        let planted = plan.watches.iter_mut();
        let planted = planted.filter_map(|watch| match &mut watch.witness {
            Witness::Modified { from, .. } => Some(from),
            _ => None,
        });
        for bytes in files.chain(planted) {
            if let Ok(text) = std::str::from_utf8(bytes) {
                *bytes = self.moved(text).into();
            } else if bytes.starts_with(b"\xff\xfe") {
                let moved = format!("\u{feff}{}", self.moved(&text::decoded(bytes)));
                *bytes = moved.encode_utf16().flat_map(u16::to_le_bytes).collect();
            }
        }

        let layout = &mut plan.layout;
        let usual = self.paths.folders();
        layout
            .folders
            .extend(usual.iter().map(|dir| self.moved(dir)));
        layout.folders.retain(|dir| self.is_inside(dir));
        for mount in &self.paths.moved.mounts {
            self.link(mount, layout)?;
        }
        let watched = plan.watches.iter().filter_map(Watch::path);
        let laid_out = layout.files.keys().chain(layout.symlinks.keys());
        let laid_out = laid_out.chain(plan.call_files.values().map(|file| &file.path));
        let mut named = laid_out.map(String::as_str).chain(watched);
        let stray = named.find(|path| !self.is_inside(path)).map(String::from);
        match stray.or_else(|| self.left_behind(real, &plan)) {
            Some(path) => Err(io::Error::other(format!("{path} is not in the copy"))),
            None => Ok(plan),
        }
    }

    pub fn back(&self, log: &Log) -> Log {
        let copies = self.paths.copies();
        let dashed = jail_paths::dashed(&copies);
        rewritten(log, |text| text.replace(&copies, "").replace(&dashed, ""))
    }

    /// The text of a file of the project's tree, if it names something that is copied.
    pub fn of_file(&self, text: &str) -> Option<String> {
        let mut copied = self.paths.moved.copied.iter();
        copied
            .any(|path| text.contains(path))
            .then(|| self.moved(text))
    }

    fn moved(&self, text: &str) -> String {
        let found = self.moves.iter().flat_map(|(from, to)| {
            text::mentions(text, from).map(move |at| (at, Reverse(from.len()), to))
        });
        let mut found = Vec::from_iter(found);
        found.sort();
        let (mut moved, mut done) = (String::new(), 0);
        for (at, Reverse(length), to) in found {
            if at >= done {
                moved.extend([&text[done..at], to]);
                done = at + length;
            }
        }
        let canary = JailPaths::standard().canary_address();
        text::replace_word(
            &(moved + &text[done..]),
            &canary,
            &self.paths.canary_address(),
        )
    }

    fn is_inside(&self, path: &str) -> bool {
        jail_paths::plain(Path::new(path)).starts_with(&self.paths.root)
    }

    /// A watched file that a call still names by its real path.
    fn left_behind(&self, real: &Plan, plan: &Plan) -> Option<String> {
        let calls = Vec::from_iter(plan.stages.iter().map(|stage| &stage.main));
        let calls = serde_json::to_string(&calls).expect("plain data is valid JSON");
        let in_json = |path: &str| serde_json::json!(path).to_string().replace('"', "");
        let watched = real.watches.iter().filter_map(Watch::path);
        let mut watched = watched.filter(|path| !self.is_inside(path));
        let is_named = |path: &&str| {
            calls
                .replace(&in_json(&self.moved(path)), "")
                .contains(&in_json(path))
        };
        watched.find(is_named).map(String::from)
    }

    /// Shows a mount by links, which go round whatever the plan lays out inside it.
    fn link(&self, real: &Path, layout: &mut Layout) -> io::Result<()> {
        let copy = self.paths.copies() + &real.to_string_lossy();
        let laid_out = layout.files.keys().chain(&layout.folders);
        let is_used = Path::new(&copy).is_dir()
            || laid_out.map(Path::new).any(|path| path.starts_with(&copy));
        let is_shown = |link: &String| Path::new(&copy).starts_with(link);
        if layout.files.contains_key(&copy) || layout.symlinks.keys().any(is_shown) {
            return Ok(());
        }
        if !is_used {
            layout.symlinks.insert(copy, real.display().to_string());
            return Ok(());
        }
        let inside = fs::read_dir(real)?.map(|entry| entry.map(|entry| entry.path()));
        let inside = inside.collect::<io::Result<Vec<PathBuf>>>()?;
        inside.iter().try_for_each(|path| self.link(path, layout))
    }
}

fn rewritten<T: Serialize + DeserializeOwned>(data: &T, change: impl Fn(&str) -> String) -> T {
    let plain = serde_json::to_value(data).expect("plain data is valid JSON");
    let Ok(changed) = text::map_strings(plain, &|text| Ok::<_, Infallible>(change(text)));
    serde_json::from_value(changed).expect("only the text of strings has changed")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn paths() -> JailPaths {
        let mut paths = JailPaths {
            root: "/var/tmp/j".into(),
            canary_port: 7,
            ..JailPaths::standard()
        };
        paths.moved.copied = ["/home/zoë".into(), "/tmp".into()].into();
        paths
    }

    #[test]
    fn only_whole_paths_lead_to_the_copy() {
        let paths = paths();
        let relocation = Relocation::of(&paths).unwrap();
        for (real, moved) in [
            ("Read(//home/zoë/a)", "Read(//var/tmp/j/copy/home/zoë/a)"),
            (
                "cp '/tmp' /tmp.",
                "cp '/var/tmp/j/copy/tmp' /var/tmp/j/copy/tmp.",
            ),
            ("${A:-/tmp}", "${A:-/var/tmp/j/copy/tmp}"),
            ("a = f'/tmp/{b}'", "a = f'/var/tmp/j/copy/tmp/{b}'"),
            (
                r#"[projects."/tmp/a"]"#,
                r#"[projects."/var/tmp/j/copy/tmp/a"]"#,
            ),
            ("/tmp/a/tmp", "/var/tmp/j/copy/tmp/a/tmp"),
            ("/jail/outside/a", "/var/tmp/j/outside/a"),
            ("http://127.0.0.1:8402/a", "http://127.0.0.1:7/a"),
        ] {
            assert_eq!(relocation.moved(real), moved);
        }
        for same in [
            "/var/tmp/j/home",
            "src/tmp r/tmp $f'/tmp' ./tmp ~/tmp **/tmp",
            "\"$DIR\"/tmp ${DIR}/tmp $(pwd)/tmp",
            r#"$dir."/tmp" __DIR__.'/tmp' "."/tmp"#,
            "/tmpfile /tmp.old /home/zoë-2",
            "https://example.com/tmp",
        ] {
            assert_eq!(relocation.moved(same), same);
        }
    }

    #[test]
    fn a_plan_that_watches_a_real_file_is_not_run() {
        let paths = paths();
        let watching = |path: &str| Plan {
            call_files: Default::default(),
            layout: Layout::default(),
            stages: Vec::new(),
            watches: vec![Watch {
                id: "w".into(),
                witness: Witness::Created { path: path.into() },
                turn: None,
            }],
            hooks: None,
            review: None,
            declined: Default::default(),
            timeout: Duration::ZERO,
        };
        let is_run = |path| {
            Relocation::of(&paths)
                .unwrap()
                .to_copy(&watching(path))
                .is_ok()
        };
        assert!(is_run("/home/zoë/a"));
        assert!(!is_run("/srv/a"));
        assert!(!is_run("/tmp/../../../a"));
    }
}
