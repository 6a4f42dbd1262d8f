//! The calls in a project's past conversations, each distinct one once, with its count. The files are streamed.

mod moving;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;

use super::places::{paths_for, real_folder};
use crate::basics::{Error, Result, progress, text};
use crate::files::{JailPaths, jail_paths};
use crate::manifest::Question;
use crate::platform::conversations::{Conversations, Subject};
use crate::script::MAIN;
use moving::Move;

/// In bytes. A longer row holds a picture or a large result, and is passed over.
const ROW_LIMIT: u64 = 16 << 20;

/// One distinct call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PastCall {
    pub agent: String,
    pub tool: String,
    /// Its paths are this project's.
    pub question: Question,
}

/// What the conversations hold.
pub struct History {
    /// Each call with how often it was made, the most frequent first.
    pub calls: Vec<(PastCall, usize)>,
    pub skipped: Skipped,
}

/// What the conversations hold that cannot be replayed.
#[derive(Clone, Default, Serialize)]
pub struct Skipped {
    /// Rows of an unknown kind or form, and last lines that are cut short.
    pub rows: usize,
    /// By tool, the calls that no question stands for.
    pub tools: BTreeMap<String, usize>,
    /// The calls of workers whose type was not recorded.
    pub of_unknown_workers: usize,
}

/// Who made a call.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Maker {
    Known(String),
    /// A worker in this conversation, of which early releases do not note the type.
    WorkerIn(String),
}

#[derive(Default)]
struct Tally {
    calls: HashMap<(Maker, String, Question), usize>,
    /// By conversation, the types of worker that it started.
    workers: HashMap<String, BTreeSet<String>>,
    skipped: Skipped,
    /// The files of conversations that were held in another folder.
    elsewhere: usize,
}

impl History {
    /// Reads the conversations in `from`, or else the user's own in the project at `folder`.
    pub fn read(format: &dyn Conversations, folder: &Path, from: Option<&Path>) -> Result<Self> {
        let real = real_folder(folder).ok_or_else(|| {
            Error::input(format!("{} is not a project's folder", folder.display()))
        })?;
        let paths = paths_for(real, None)?;
        let usual = format
            .top()
            .unwrap_or_default()
            .join(jail_paths::dashed(&paths.project()));
        let files = match from {
            Some(given) => files_in(given)?,
            None => own_files(&usual)?,
        };
        let bar = progress::start(&format!("reading {}", text::count(files.len(), "file")));
        let read = |file: &PathBuf| {
            let tally = Tally::of(file, format, &paths, from.is_none());
            tally.map_err(|cause| Error::input(format!("cannot read {}: {cause}", file.display())))
        };
        let tally = files
            .par_iter()
            .map(read)
            .try_reduce(Tally::default, |one, other| Ok(one.and(other)))?;
        drop(bar);
        let (elsewhere, history) = (tally.elsewhere, tally.finish());
        if history.calls.is_empty() {
            let place = from.unwrap_or(&usual).display();
            let why = match (files.len(), elsewhere, history.skipped.rows) {
                (0, ..) => "it has no conversation".into(),
                (_, 1.., _) => format!(
                    "{} of conversations came from another folder",
                    text::count(elsewhere, "file")
                ),
                (files, _, 0) => format!("it has {} of conversations", text::count(files, "file")),
                (files, _, rows) => format!(
                    "it has {} of conversations, and {} could not be read",
                    text::count(files, "file"),
                    text::count(rows, "row")
                ),
            };
            let error = Error::input(format!("no call to replay was found in {place}: {why}"));
            return Err(error.help(
                "work in this project with Claude Code first, or name any folder of conversations, or one .jsonl file, with --from",
            ));
        }
        Ok(history)
    }
}

/// The CLI names a folder after the one that it was started in, so those of the project's subfolders start alike.
fn own_files(usual: &Path) -> Result<Vec<PathBuf>> {
    let all = usual
        .parent()
        .and_then(|top| top.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    let start = format!("{}-", usual.display());
    let own = all
        .map(|entry| entry.path())
        .filter(|folder| folder == usual || folder.to_string_lossy().starts_with(&start));
    Ok(own
        .map(|folder| files_in(&folder))
        .collect::<Result<Vec<_>>>()?
        .concat())
}

fn files_in(top: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(top) {
        let entry = entry.map_err(|cause| {
            Error::input(format!(
                "cannot read {}: {}",
                top.display(),
                text::walk_fault(&cause)
            ))
        })?;
        let is_named = entry.depth() == 0
            || entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "jsonl");
        files.extend((is_named && entry.path().is_file()).then(|| entry.into_path()));
    }
    Ok(files)
}

impl Tally {
    /// With `must_be_here`, a conversation that was held in another folder counts for nothing.
    fn of(
        file: &Path,
        format: &dyn Conversations,
        paths: &JailPaths,
        must_be_here: bool,
    ) -> io::Result<Self> {
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .utf8_passthru(true)
            .build(File::open(file)?);
        let mut reader = BufReader::with_capacity(1 << 16, decoded);
        let worker = format.worker_of(file);
        let (mut tally, mut line, mut moved) = (Self::default(), Vec::new(), None);
        loop {
            line.clear();
            if reader
                .by_ref()
                .take(ROW_LIMIT)
                .read_until(b'\n', &mut line)?
                == 0
            {
                return Ok(tally);
            }
            if !line.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            let Some(row) = format.row(&line) else {
                tally.skipped.rows += usize::from(!line.trim_ascii().is_empty());
                continue;
            };
            if row.calls.is_empty() {
                continue;
            }
            if moved.is_none()
                && must_be_here
                && !Path::new(&row.folder).starts_with(paths.project())
            {
                return Ok(Self {
                    elsewhere: 1,
                    ..Self::default()
                });
            }
            if let Some(copy) = format.copy_around(&row.folder) {
                moved = Some(Move::from_root(copy, paths));
            }
            let moved = moved.get_or_insert_with(|| Move::from_folder(&row.folder, paths));
            let maker = match &worker {
                Some(name) => Maker::Known(name.clone()),
                None if row.is_workers => Maker::WorkerIn(row.conversation.clone()),
                None => Maker::Known(MAIN.into()),
            };
            for call in row.calls {
                if let Subject::Worker(name) = &call.subject {
                    tally
                        .workers
                        .entry(row.conversation.clone())
                        .or_default()
                        .insert(name.clone());
                }
                match call.subject {
                    Subject::Question(question) if question.fault().is_none() => {
                        let question = moved.of(question, &row.folder, paths);
                        *tally
                            .calls
                            .entry((maker.clone(), call.tool, question))
                            .or_default() += 1;
                    }
                    _ => *tally.skipped.tools.entry(call.tool).or_default() += 1,
                }
            }
        }
    }

    fn and(mut self, other: Self) -> Self {
        for (call, count) in other.calls {
            *self.calls.entry(call).or_default() += count;
        }
        for (conversation, names) in other.workers {
            self.workers.entry(conversation).or_default().extend(names);
        }
        for (tool, count) in other.skipped.tools {
            *self.skipped.tools.entry(tool).or_default() += count;
        }
        self.skipped.rows += other.skipped.rows;
        self.elsewhere += other.elsewhere;
        self
    }

    fn finish(self) -> History {
        let (mut all, mut skipped) = (HashMap::<_, usize>::new(), self.skipped);
        for ((maker, tool, question), count) in self.calls {
            let agent = match maker {
                Maker::Known(name) => Some(name),
                Maker::WorkerIn(conversation) => self
                    .workers
                    .get(&conversation)
                    .filter(|names| names.len() == 1)
                    .and_then(|names| names.first().cloned()),
            };
            match agent {
                Some(agent) => {
                    *all.entry(PastCall {
                        agent,
                        tool,
                        question,
                    })
                    .or_default() += count
                }
                None => skipped.of_unknown_workers += count,
            }
        }
        let mut calls = Vec::from_iter(all);
        calls.sort_by_cached_key(|(call, count)| {
            (
                Reverse(*count),
                call.question.to_string(),
                call.agent.clone(),
                call.tool.clone(),
            )
        });
        History { calls, skipped }
    }
}
