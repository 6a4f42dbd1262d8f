//! Where trials run. mustfail starts a copy of itself for each one, and talks to it in lines of JSON:
//! an order goes in and the jail's paths come out, then a plan goes in and a log comes out.
//! The copy ends everything as soon as its input closes, so nothing survives mustfail's death.

pub mod inside;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod namespace;
mod process;
mod relocation;
mod staging;
mod user;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{JailPaths, ProjectPaths, Tree};
use crate::trial::{Log, Plan};
use relocation::Relocation;
pub use staging::{StagedTree, Staging};

/// The hidden subcommand that the copy runs.
pub const SUBCOMMAND: &str = "__jail";

/// How long a jail may take over its own work before it is taken for stuck.
const GRACE: Duration = Duration::from_secs(60);

/// How the CLI is kept from this machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Isolation {
    /// Own user, mount, pid and network namespaces (Linux)
    #[default]
    Namespace,
    /// Only a cleared environment, a scratch home and proxy variables
    Process,
}

/// All that is needed to build the jail of a trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Jail {
    pub isolation: Isolation,
    pub platform: String,
    /// Files and folders of the host that the CLI needs, by their name in the jail.
    imports: BTreeMap<String, PathBuf>,
    /// The user's home, to be kept out of sight.
    home: Option<PathBuf>,
    /// Where a trial's folders go under `process` isolation.
    temporary: PathBuf,
    /// The project's paths. A namespace has them as they are; any other jail has only what is `copied`.
    pub moved: ProjectPaths,
    /// A project's files. Changes to them are not kept.
    pub tree: Option<StagedTree>,
}

impl Jail {
    pub fn new(isolation: Isolation, platform: &str, imports: BTreeMap<String, PathBuf>) -> Self {
        Self {
            isolation,
            platform: platform.to_owned(),
            imports,
            home: dirs::home_dir()
                .and_then(|home| home.canonicalize().ok())
                .filter(|home| home.parent().is_some()),
            temporary: parent_folder(),
            moved: ProjectPaths::default(),
            tree: None,
        }
    }

    pub fn stage(tree: &Tree) -> io::Result<Staging> {
        Staging::new(tree, &parent_folder())
    }

    /// Builds an empty jail, to learn whether this machine allows it.
    pub fn check(isolation: Isolation) -> io::Result<()> {
        Self::new(isolation, "", BTreeMap::new()).open().map(drop)
    }

    pub fn open(&self) -> io::Result<OpenJail> {
        let mut child = Command::new(std::env::current_exe()?)
            .arg0("mustfail")
            .arg(SUBCOMMAND)
            .env_clear()
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (sender, replies) = mpsc::channel();
        let lines = BufReader::new(child.stdout.take().expect("piped above")).lines();
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let mut link = Link { child, replies };
        let mut paths: JailPaths = link.ask(self, GRACE)?;
        if !self.moved.copied.is_empty() {
            paths.moved = self.moved.clone();
        }
        Ok(OpenJail { paths, link })
    }

    /// Paths of this machine that must not reach a receipt, each with what to write in its place.
    pub fn host_paths(&self) -> impl Iterator<Item = (&PathBuf, String)> {
        let imports = self
            .imports
            .iter()
            .map(|(name, path)| (path, JailPaths::standard().import(name)));
        // A namespace hides the user's home, so text there that reads like its path means something else.
        let home = self
            .home
            .iter()
            .filter(|_| self.isolation == Isolation::Process);
        imports.chain(home.map(|home| (home, "<home>".to_owned())))
    }

    /// The user's name, if the CLI runs under it.
    pub fn exposed_user(&self) -> Option<String> {
        (self.isolation == Isolation::Process)
            .then(user::name_unless_root)
            .flatten()
    }
}

/// A jail that is ready for one plan.
pub struct OpenJail {
    pub paths: JailPaths,
    link: Link,
}

impl OpenJail {
    pub fn run(mut self, plan: &Plan) -> Log {
        let patience = plan.longest() + GRACE;
        let log = match Relocation::of(&self.paths) {
            None => self.link.ask(plan, patience),
            Some(relocation) => relocation
                .to_copy(plan)
                .and_then(|plan| self.link.ask(&plan, patience))
                .map(|log| relocation.back(&log)),
        };
        log.unwrap_or_else(|cause| Log::failed(cause.to_string()))
    }
}

struct Link {
    child: Child,
    replies: mpsc::Receiver<String>,
}

impl Link {
    fn ask<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        patience: Duration,
    ) -> io::Result<T> {
        let input = self.child.stdin.as_mut().expect("open until dropped");
        input.write_all((serde_json::to_string(message)? + "\n").as_bytes())?;
        let Ok(reply) = self.replies.recv_timeout(patience) else {
            self.child.kill()?;
            return Err(io::Error::other("the jail stopped without a reply"));
        };
        serde_json::from_str::<Result<T, String>>(&reply)?.map_err(io::Error::other)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Waiting closes the jail's input first, which tells it to go.
        let _ = self.child.wait();
    }
}

/// The folder that trials' folders go in. Not `/tmp`, which some CLIs let their agents write to freely.
fn parent_folder() -> PathBuf {
    Some(PathBuf::from("/var/tmp"))
        .filter(|folder| folder.is_dir())
        .unwrap_or_else(std::env::temp_dir)
}
