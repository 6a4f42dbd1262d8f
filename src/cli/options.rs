//! Flags that several commands share.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use semver::Version;

use super::target::{Target, Wanted};
use crate::basics::{Error, Result, progress};
use crate::jail::{Isolation, Jail};
use crate::platform::{self, Platform};
use crate::probe::{Mode, Probe, catalogue};
use crate::project::Project;
use crate::receipt::{Catalogue, Choice};
use crate::runner::{Options, Origin, Runner};
use crate::script::Batching;

/// Where the probes come from.
#[derive(clap::Args)]
pub struct Probes {
    /// Use the probe files in this folder instead of the built-in ones
    #[arg(long = "probes", value_name = "DIR")]
    pub folder: Option<PathBuf>,
}

impl Probes {
    pub fn catalogue(&self) -> Catalogue {
        if self.folder.is_some() {
            Catalogue::Own
        } else {
            Catalogue::BuiltIn
        }
    }

    /// The probes that match any pattern, or all of them if there is no pattern.
    pub fn load(&self, patterns: &[String]) -> Result<Vec<Probe>> {
        let all = match &self.folder {
            Some(folder) => catalogue::from_folder(folder, &platform::tables()),
            None => catalogue::built_in(&platform::tables()),
        };
        catalogue::select(all?, patterns)
    }
}

/// The flags that choose probes.
#[derive(clap::Args)]
pub struct Filter {
    /// Only the probes whose id matches, such as 'network/*' (repeatable)
    #[arg(long = "probe", value_name = "GLOB")]
    patterns: Vec<String>,
    /// Only the probes about this, such as managed, sandbox or hooks (repeatable)
    #[arg(long = "subject", value_name = "NAME")]
    subjects: Vec<String>,
    /// Only the headline probes
    #[arg(long)]
    headline: bool,
    /// Only the trials in this mode
    #[arg(long)]
    pub mode: Option<Mode>,
}

impl Filter {
    /// The probes that all of the flags pick, and patterns that pick the same by their ids.
    pub fn pick(&self, source: &Probes) -> Result<(Vec<Probe>, Choice)> {
        let (mut probes, mut patterns) = (source.load(&self.patterns)?, self.patterns.clone());
        let known = BTreeSet::from_iter(probes.iter().flat_map(|probe| probe.subjects.clone()));
        if let Some(name) = self.subjects.iter().find(|name| !known.contains(*name)) {
            let help = format!(
                "their subjects are {}",
                Vec::from_iter(known.iter().cloned()).join(", ")
            );
            return Err(
                Error::input(format!("none of these probes has the subject `{name}`"))
                    .suggest(name, &known, help),
            );
        }
        if self.headline || !self.subjects.is_empty() {
            probes.retain(|probe| {
                (probe.headline || !self.headline)
                    && (self.subjects.is_empty()
                        || self
                            .subjects
                            .iter()
                            .any(|name| probe.subjects.contains(name)))
            });
            if probes.is_empty() {
                return Err(Error::input("none of these probes is a headline one")
                    .help("leave out --headline"));
            }
            patterns = vec![format!(
                "{{{}}}",
                Vec::from_iter(
                    probes
                        .iter()
                        .map(|probe| globset::escape(&probe.id).replace(',', "[,]"))
                )
                .join(",")
            )];
        }
        Ok((
            probes,
            Choice {
                patterns,
                mode: self.mode,
            },
        ))
    }
}

/// What is probed, and where the record goes.
#[derive(clap::Args)]
pub struct RunPaths {
    /// Probe this installed CLI instead of downloading a release
    #[arg(long, value_name = "PATH")]
    pub bin: Option<PathBuf>,
    /// Where receipts go
    #[arg(long, value_name = "DIR", default_value = "receipts")]
    pub receipts: PathBuf,
}

/// How trials are run.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Trials")]
pub struct TrialFlags {
    /// How the CLI is kept from this machine [default: namespace, where it is allowed]
    #[arg(long, value_name = "LEVEL")]
    isolation: Option<Isolation>,
    /// How many trials run at once [default: the number of cores, plus one]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// How long the CLI may take to start, or to answer one call [default: 60, and 240 for cao]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// For cao: the Claude Code that it runs [default: claude-code@latest]
    #[arg(long, value_name = "TARGET")]
    with: Option<String>,
    /// Give every attempt its own launch, and take no shortcut
    #[arg(long)]
    pub no_batch: bool,
    /// Make the attempts of each launch in the opposite order
    #[arg(long, hide = true, conflicts_with = "no_batch")]
    reverse_batch: bool,
    /// Print what each trial cost on standard error, as JSON
    #[arg(long, hide = true)]
    costs: bool,
}

impl TrialFlags {
    pub fn options(&self, catalogue: Catalogue, platforms: &[&dyn Platform]) -> Result<Options> {
        let isolation = self.isolation(catalogue)?;
        let managed = platforms
            .iter()
            .flat_map(|platform| platform.managed_settings())
            .find(|path| path.exists());
        if let Some(path) = managed.filter(|_| isolation == Isolation::Process) {
            progress::notice(&format!(
                "process isolation cannot hide {}, which may change verdicts",
                path.display()
            ));
        }
        if let Some(platform) = platforms
            .iter()
            .find(|cli| cli.companion().is_some() && isolation == Isolation::Process)
        {
            return Err(Error::unavailable(format!("{} needs namespace isolation", platform.name()))
                .help("its servers would meet this machine's; `mustfail doctor` says what is allowed here"));
        }
        let companion = self
            .with
            .as_deref()
            .map(|target| companion(target, platforms))
            .transpose()?;
        Ok(Options {
            companion: companion.flatten(),
            ..self.under(isolation)
        })
    }

    /// A project's hooks are anybody's code, so the weaker isolation is never fallen back to.
    pub fn project_isolation(&self) -> Isolation {
        self.isolation.unwrap_or_default()
    }

    /// The release, ready to run in a project.
    pub fn open(&self, project: &Project, origin: &Origin) -> Result<Runner> {
        let isolation = allowed(project.options.isolation).map_err(|error| match self.isolation {
            Some(_) => error,
            None => error.help(
                "if you trust the project's hooks to run with your rights, pass --isolation process; \
                 `mustfail doctor` says what else can be done",
            ),
        })?;
        let options = self.under(isolation);
        let options = Options {
            paths: project.paths.moved.clone(),
            tree: Some(project.tree.clone()).filter(|tree| tree.root.is_absolute()),
            hooks: project.watched_hooks(),
            has_state: project.snapshot.guards_keep_state(),
            secrets: project.secrets.clone(),
            ..options
        };
        Runner::open(project.platform, origin, options)
    }

    fn under(&self, isolation: Isolation) -> Options {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let batching = match (self.no_batch, self.reverse_batch) {
            (true, _) => Batching::Off,
            (_, true) => Batching::Reversed,
            _ => Batching::InOrder,
        };
        // One job more than there are cores, since a trial also spends time waiting.
        let jobs = self.jobs.map_or(cores + 1, usize::from);
        Options {
            isolation,
            jobs,
            timeout: self.timeout.map(Duration::from_secs),
            companion: None,
            batching,
            costs: self.costs,
            paths: Default::default(),
            tree: None,
            hooks: None,
            has_state: false,
            secrets: Default::default(),
        }
    }

    fn isolation(&self, catalogue: Catalogue) -> Result<Isolation> {
        match (allowed(self.isolation.unwrap_or(Isolation::Namespace)), self.isolation, catalogue) {
            (Err(error), None, Catalogue::BuiltIn) => {
                progress::notice(&format!("{}; using process isolation, which hides less", error.message));
                allowed(Isolation::Process)
            }
            (Err(error), None, Catalogue::Own) => Err(Error::input(error.message).help(
                "without it, a probe's commands run with your rights; if you trust them, pass --isolation process",
            )),
            (checked, ..) => checked,
        }
    }
}

/// The version asked for of the CLI that a platform runs in turn. `None` for the latest.
pub fn companion(text: &str, platforms: &[&dyn Platform]) -> Result<Option<Version>> {
    let Target {
        platform: named,
        wanted,
    } = Target::parse(text)?;
    match wanted {
        Wanted::One(version)
            if platforms
                .iter()
                .filter_map(|cli| cli.companion())
                .any(|other| other.name() == named.name()) =>
        {
            Ok(version)
        }
        _ => Err(Error::input(format!("--with cannot be `{text}` here"))
            .help("it names one release of claude-code, for cao")),
    }
}

fn allowed(isolation: Isolation) -> Result<Isolation> {
    Jail::check(isolation).map(|()| isolation).map_err(|cause| {
        Error::unavailable(format!(
            "this machine does not allow {} isolation: {cause}",
            isolation
        ))
        .help("`mustfail doctor` says how to mend it")
    })
}
