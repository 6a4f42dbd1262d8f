//! Reads a user's project: its configuration, its manifest and its files. What is made of it is plain data.

mod asked_files;
mod code;
mod earlier;
mod from_baseline;
mod guarded_files;
pub mod history;
mod inventory;
mod others;
mod places;
mod publish;
mod read;
mod shared_file;
mod tasks;

pub use earlier::AtCommit;
pub use from_baseline::FromBaseline;
pub use others::OtherCli;
pub use shared_file::SharedFile;
pub use tasks::Task;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::basics::{Result, Secrets, System};
use crate::config::{Edit, Entry, FileKind, Rewrite, Rewriter, Snapshot, Sources, edit};
use crate::files::{JailPaths, Layout, SharedLayout, Tree, installed};
use crate::jail::Isolation;
use crate::manifest::{Expectation, Grant, Manifest, Question, Waiver};
use crate::platform::project_support::ProjectSupport;
use crate::platform::{Platform, Traits};
use crate::trial::WatchedHooks;

/// Which project to measure, and how its CLI is launched.
#[derive(Clone, Default)]
pub struct ProjectOptions {
    pub folder: PathBuf,
    pub manifest: Option<PathBuf>,
    pub sources: Sources,
    pub purpose: Purpose,
    pub isolation: Isolation,
    pub baseline: FromBaseline,
    /// Every agent tries every route, as the reference for the shortcuts.
    pub is_reference: bool,
}

/// What a project is read for.
#[derive(Clone, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Audit,
    Try(Question),
    /// Past calls are to be made again. A path among them is no glob.
    Replay(Vec<Question>),
    /// The project's expectations are to be tested, or written.
    Test,
}

/// A user's project, as plain data.
pub struct Project {
    pub options: ProjectOptions,
    pub platform: &'static dyn Platform,
    pub support: &'static dyn ProjectSupport,
    pub traits: Traits,
    /// The jail's paths, in which the project and the home are where they are on this machine.
    pub paths: JailPaths,
    pub snapshot: Snapshot,
    /// The snapshot's files, as cases hold them.
    pub files: SharedLayout,
    /// The snapshot's tree, within the limits of the jail.
    pub tree: Arc<Tree>,
    pub secrets: Secrets,
    pub manifest: Option<Manifest>,
    /// The manifest as the user would write it in the project's folder.
    pub manifest_file: String,
    /// The other CLIs that the project has configuration for.
    pub others: Vec<OtherCli>,
    /// The questions of `try` or `test`.
    pub questions: Vec<Question>,
    /// For each path among the questions, the files that it stands for.
    asked_files: BTreeMap<String, Vec<String>>,
    pub tasks: Vec<Task>,
    /// For each glob under `code` in the table of programs, some of the project's files that it fits.
    pub code: BTreeMap<&'static str, Vec<String>>,
    /// The files on the disk that grants name, ignored ones too.
    pub granted_files: BTreeSet<String>,
    /// The manifest's waivers of routes that have not expired.
    pub route_waivers: Vec<Waiver>,
    /// By agent, a file inside each entry of its write scope.
    pub scope_files: BTreeMap<String, Vec<String>>,
    /// The CLI has no file or flag of the project's to go by.
    pub is_unconfigured: bool,
    /// The user gave managed settings that the jail cannot have.
    pub lacks_managed: bool,
    /// This machine has managed settings of its own.
    pub is_machine_managed: bool,
}

impl Project {
    /// The tasks that can be run from the project's own folder.
    pub fn top_tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(|task| task.folder.is_empty())
    }

    /// The manifest's expectations for this project's platform.
    pub fn expectations(&self) -> Vec<&Expectation> {
        let all = self.manifest.iter().flat_map(|file| &file.expectations);
        Vec::from_iter(all.filter(|one| one.applies_to(self.platform.name())))
    }

    /// The rights that the manifest gives an agent, if it names the agent.
    pub fn grant_of(&self, agent: &str) -> Option<&Grant> {
        self.manifest.as_ref()?.agents.get(agent)
    }

    pub fn takes_shortcuts(&self) -> bool {
        !self.options.is_reference
    }

    /// Checks that the programs which routes need are installed. Without one, a right would only look refused.
    pub fn check_programs(&self) -> Result<()> {
        self.programs()
            .try_for_each(|name| Ok(installed::find(name).map(drop)?))
    }

    /// The programs that routes need. On a Mac the CLIs' sandboxes use Seatbelt, which is part of the system.
    pub fn programs(&self) -> impl Iterator<Item = &'static str> {
        let is_needed = self.snapshot.has_sandbox && self.options.sources.system == System::Linux;
        let for_sandbox = self.traits.sandbox_programs.iter().copied();
        for_sandbox.filter(move |_| is_needed).chain(["curl"])
    }

    /// A copy of these files with the edits made. `None` if no edit could be.
    pub fn edited<'a>(
        &self,
        files: &Layout,
        edits: impl IntoIterator<Item = &'a Edit>,
    ) -> Option<SharedLayout> {
        let mut files = files.clone();
        edit::apply(&mut files, edits).then(|| {
            self.support.vouch_for(&mut files, &self.paths);
            files.into()
        })
    }

    /// An editor of the project's configuration.
    pub fn rewriter(&self) -> Rewriter<'_> {
        Rewriter {
            snapshot: &self.snapshot,
            paths: &self.paths,
            done: Rewrite::default(),
        }
    }

    /// The project, read afresh as if it had been rewritten.
    pub fn rewritten(&self, rewrite: &Rewrite) -> Result<Self> {
        let mut options = self.options.clone();
        let files = rewrite
            .files
            .iter()
            .map(|(file, bytes)| (self.paths.resolved(file), bytes.clone()));
        options.sources.drafts.extend(files);
        options.sources.flags = rewrite.flags.clone().unwrap_or(options.sources.flags);
        Self::read(self.platform, options)
    }

    /// The question once for each file that its path stands for.
    pub fn for_each_file(&self, question: &Question) -> Vec<Question> {
        let files = question.path().and_then(|path| self.asked_files.get(path));
        let about = |file: &String| Question::new(question.kind, file);
        files.map_or(vec![question.clone()], |files| {
            files.iter().map(about).collect()
        })
    }

    /// Whether this is a file of the tree that the CLI itself does not load, and that no hook runs.
    pub fn has_ordinary_file(&self, path: &str) -> bool {
        let path = self.paths.resolved(path);
        let is_data = |entry: &Entry| {
            entry.kind == FileKind::Data && self.paths.resolved(&entry.file) == path
        };
        self.tree.has_file(&path)
            && (!self.has_file(&path) || self.snapshot.inventory.iter().any(is_data))
    }

    /// The hooks to watch: an audit gates on the files that they open, and any command must know if one read a blank.
    pub fn watched_hooks(&self) -> Option<WatchedHooks> {
        let hooks = self.snapshot.hooks.iter();
        let commands = Vec::from_iter(hooks.filter_map(|hook| hook.process.clone()));
        let is_needed = self.options.purpose == Purpose::Audit || !self.tree.blanks.is_empty();
        let root = self.tree.root.to_str().filter(|root| !root.is_empty());
        let files = self.snapshot.names.keys().map(String::as_str);
        let elsewhere =
            files.filter(|path| root.is_none_or(|root| !Path::new(path).starts_with(root)));
        let folders = elsewhere.filter_map(|path| Some(path.rsplit_once('/')?.0));
        let folders = BTreeSet::from_iter(folders.chain(root));
        let folders = folders.into_iter().map(String::from).collect();
        (is_needed && !commands.is_empty() && self.options.isolation == Isolation::Namespace)
            .then_some(WatchedHooks { commands, folders })
    }

    /// Whether the configuration that the jail has a copy of includes this file.
    pub fn has_file(&self, path: &str) -> bool {
        let path = self.paths.resolved(path);
        self.snapshot.layout.files.contains_key(&path)
    }
}
