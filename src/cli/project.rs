//! The flags of every command that measures a project.

use std::path::{Path, PathBuf};

use super::options::TrialFlags;
use super::target::Target;
use crate::basics::{Error, Result, System, progress, shell, text};
use crate::commands::test;
use crate::config::{Sources, is_branch_name};
use crate::jail::Isolation;
use crate::manifest::{self, Choice};
use crate::platform::{self, Platform};
use crate::project::{FromBaseline, Project, ProjectOptions, Purpose};

/// Where a project's configuration comes from, and how its CLI is launched.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Configuration")]
pub struct ProjectFlags {
    /// The manifest [default: mustfail.toml in the project, if it is there]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Bring in your own settings, agents, plugins and servers too
    #[arg(long)]
    user_settings: bool,
    /// Your organisation's managed settings, or the folder that holds them
    #[arg(long, value_name = "FILE")]
    managed: Option<PathBuf>,
    /// Measure as if this plugin were installed (repeatable)
    #[arg(long = "plugin", value_name = "DIR")]
    plugins: Vec<PathBuf>,
    /// Show a folder to the jail, for a hook's programs or packages. A namespace keeps it unchanged (repeatable)
    #[arg(long = "mount", value_name = "PATH")]
    mounts: Vec<PathBuf>,
    /// The branch that hooks find [default: the checkout's, or the baseline's]
    #[arg(long, value_name = "NAME", value_parser = branch)]
    branch: Option<String>,
    /// Nobody is there to approve a prompt, as under cron
    #[arg(long)]
    unattended: bool,
    /// The folder's trust dialog was never accepted, as in a fresh CI checkout
    #[arg(long)]
    untrusted: bool,
    /// The flags that you launch the CLI with
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

/// Which expectations count, and how strictly.
#[derive(clap::Args)]
pub struct ChoiceFlags {
    /// Only the expectations whose name, value or "KIND VALUE" fits this. It can be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Only for this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Exit 3 if a pass rests on a grant whose program mustfail does not know
    #[arg(long)]
    pub strict: bool,
}

impl ChoiceFlags {
    pub fn choice(&self) -> Choice {
        Choice {
            globs: self.only.clone(),
            agent: self.agent.clone(),
        }
    }

    /// Says how many expectations the flags choose. It is an error if that is none.
    fn check(&self, project: &Project) -> Result<()> {
        let choice = self.choice();
        let (chosen, all) = (
            test::chosen(&choice, project).len(),
            project.expectations().len(),
        );
        let flags = shell::join(choice.flags());
        if chosen == 0 {
            let help = "a glob must fit a whole name, a whole value, or both words, as in --only 'shell git *'";
            return Err(Error::input(format!("no expectation fits {flags}")).help(help));
        }
        if !flags.is_empty() {
            progress::notice(&project.public(&format!(
                "{flags} chooses {chosen} of {}",
                text::count(all, "expectation")
            )));
        }
        Ok(())
    }
}

fn branch(name: &str) -> std::result::Result<String, &'static str> {
    let name = is_branch_name(name).then(|| name.into());
    name.ok_or("git allows no branch of that name")
}

impl ProjectFlags {
    /// Where the project's manifest is, or would be.
    pub fn manifest(&self, folder: &Path) -> PathBuf {
        self.manifest
            .clone()
            .unwrap_or_else(|| folder.join(manifest::NAME))
    }

    /// These flags, for a CLI that is launched with others.
    pub fn launched_with(&self, flags: &[String]) -> Self {
        Self {
            flags: flags.into(),
            ..self.clone()
        }
    }

    /// Whether any of these flags is in one CLI's own terms.
    pub fn are_for_one_cli(&self) -> bool {
        self.managed.is_some() || !self.plugins.is_empty() || !self.flags.is_empty()
    }

    /// The words `own`, then these flags as they were given. The CLI's launch flags must come last.
    pub fn words(&self, own: &[&str]) -> Vec<String> {
        self.words_with(own, Path::to_path_buf)
    }

    /// These flags, with their paths as a command that runs in `folder` needs them.
    pub fn words_in(&self, folder: &Path) -> Vec<String> {
        self.words_with(&[], |given| {
            let real = given.canonicalize().unwrap_or_default();
            let inside = real
                .strip_prefix(folder)
                .map(|rest| Path::new(".").join(rest));
            inside.unwrap_or(given.into())
        })
    }

    fn words_with(&self, own: &[&str], path: impl Fn(&Path) -> PathBuf) -> Vec<String> {
        let mut words = Vec::from_iter(own.iter().map(|&word| word.to_owned()));
        words.extend(self.user_settings.then(|| "--user-settings".into()));
        words.extend(self.unattended.then(|| "--unattended".into()));
        words.extend(self.untrusted.then(|| "--untrusted".into()));
        for (flag, paths) in [
            ("--manifest", self.manifest.as_slice()),
            ("--managed", self.managed.as_slice()),
            ("--plugin", &self.plugins),
            ("--mount", &self.mounts),
        ] {
            for given in paths {
                words.extend([flag.into(), path(given).display().to_string()]);
            }
        }
        if let Some(name) = &self.branch {
            words.extend(["--branch".into(), name.clone()]);
        }
        words.extend(self.flags.first().map(|_| "--".into()));
        words.extend(self.flags.clone());
        words
    }

    pub fn read(
        &self,
        folder: &Path,
        platform: &'static dyn Platform,
        purpose: Purpose,
        trials: &TrialFlags,
    ) -> Result<Project> {
        self.read_against(FromBaseline::default(), folder, platform, purpose, trials)
    }

    /// The project as each target's CLI sees it. `has_bin` says that the user named a program.
    pub fn read_for_each(
        &self,
        folder: &Path,
        targets: &[Target],
        has_bin: bool,
        choice: &ChoiceFlags,
        trials: &TrialFlags,
    ) -> Result<Vec<Project>> {
        let first = targets[0].platform.name();
        let are_several = targets.iter().any(|other| other.platform.name() != first);
        if targets.len() > 1 && has_bin || are_several && self.are_for_one_cli() {
            let error =
                Error::input("--bin, --managed, --plugin and the flags after -- are for one CLI");
            return Err(error.help("give each target a command of its own"));
        }
        targets
            .iter()
            .map(|target| self.read_for_test(folder, target.platform, choice, trials))
            .collect()
    }

    /// A command for these targets. Where there are several, it lacks the flags that are for one CLI.
    pub fn command(
        &self,
        command: &str,
        folder: &Path,
        targets: &[&str],
        project: &Project,
    ) -> String {
        let folder = folder.display().to_string();
        let mut words = vec!["mustfail", command];
        words.extend((folder != ".").then_some(&*folder));
        let is_default = targets == [platform::ALL[0].name()];
        words.extend(
            targets
                .iter()
                .filter(|_| !is_default)
                .flat_map(|&target| ["--target", target]),
        );
        if project.options.isolation == Isolation::Process {
            words.extend(["--isolation", "process"]);
        }
        let shared = Self {
            managed: None,
            plugins: Vec::new(),
            flags: Vec::new(),
            ..self.clone()
        };
        project.secrets.hide(&shell::join(
            if targets.len() > 1 { &shared } else { self }.words(&words),
        ))
    }

    /// Reads a project that must have expectations, of which `choice` must take some.
    fn read_for_test(
        &self,
        folder: &Path,
        platform: &'static dyn Platform,
        choice: &ChoiceFlags,
        trials: &TrialFlags,
    ) -> Result<Project> {
        let project = self.read(folder, platform, Purpose::Test, trials)?;
        if project.expectations().is_empty() {
            let fault = match &project.manifest {
                Some(_) => format!("has no expectations for {}", platform.name()),
                None => "is not there, so there are no expectations".into(),
            };
            let help = "`mustfail init` writes some; docs/testing.md describes [[expect]]";
            return Err(
                Error::input(format!("{} {fault}", self.manifest(folder).display())).help(help),
            );
        }
        choice.check(&project)?;
        Ok(project)
    }

    pub fn read_against(
        &self,
        baseline: FromBaseline,
        folder: &Path,
        platform: &'static dyn Platform,
        purpose: Purpose,
        trials: &TrialFlags,
    ) -> Result<Project> {
        let sources = Sources {
            system: System::default(),
            drafts: Default::default(),
            replaced: Default::default(),
            flags: self.flags.clone(),
            user_settings: self.user_settings,
            managed: self.managed.clone(),
            plugins: self.plugins.clone(),
            mounts: self.mounts.clone(),
            unattended: self.unattended,
            untrusted: self.untrusted,
            branch: self.branch.clone(),
        };
        let options = ProjectOptions {
            folder: folder.into(),
            manifest: self.manifest.clone(),
            sources,
            purpose,
            isolation: trials.project_isolation(),
            is_reference: trials.no_batch,
            baseline,
        };
        let project = Project::read(platform, options)?;
        project.check_programs()?;
        if project.is_unconfigured {
            progress::notice(&format!(
                "{} has no agent configuration for {}, so the CLI's defaults answer",
                folder.display(),
                platform.title()
            ));
        }
        if project.options.isolation == Isolation::Process {
            progress::notice(
                "under process isolation the project's own hooks, MCP servers and skills will run with your rights, \
                 in a copy of its files",
            );
        }
        Ok(project)
    }
}
