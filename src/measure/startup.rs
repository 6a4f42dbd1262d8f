//! The first round: the CLI starts with and without the configuration, and says what it loaded if it can.

use std::collections::BTreeSet;

use super::cases;
use super::human::Channels;
use super::modes::Modes;
use super::on_copy::Limits;
use super::rounds::{self, Planned};
use super::servers::Servers;
use crate::basics::Error;
use crate::files::SharedLayout;
use crate::jail::Isolation;
use crate::judge::Outcome;

use crate::probe::{Case, Doubt, Reason, Setup};
use crate::project::Project;
use crate::runner::Observations;
use crate::script;
use crate::trial::report::Settings;

/// What the CLI has once it has started in the project.
#[derive(Default)]
pub struct Startup {
    pub workers: Vec<String>,
    /// The workers that the CLI has with no configuration.
    pub built_in_workers: Vec<String>,
    pub tools: BTreeSet<String>,
    /// The tools of the release, with no configuration.
    pub release_tools: BTreeSet<String>,
    pub servers: Servers,
    pub channels: Channels,
    /// The settings that the CLI loaded. Absent for a CLI that cannot report them.
    pub settings: Option<Settings>,
    pub modes: Modes,
    /// What may not be tried on a copy. Absent in a namespace, where everything can be tried.
    pub(super) limits: Option<Limits>,
}

impl Startup {
    /// Whether the release has a tool whose name `matches`.
    pub fn has_tool(&self, project: &Project, matches: &dyn Fn(&str) -> bool) -> bool {
        let offered = self.release_tools.iter().chain(&self.tools);
        let offered = offered.chain(self.servers.tools());
        let traits = &project.traits;
        let agents = traits.built_in_agents.iter().flatten().copied();
        let others = traits.sometimes_offered.split(' ').chain(agents);
        offered.map(String::as_str).chain(others).any(matches)
    }

    pub fn plan(project: &Project, seen: &Observations) -> Planned<Self> {
        let (mut startup, channels) =
            rounds::both(Self::loaded(project, seen), Channels::plan(project, seen))?;
        startup.channels = channels;
        if project.options.isolation == Isolation::Process {
            let lost = startup.lost_servers(project, seen)?;
            startup.limits = Some(Limits::new(project, &lost));
        }
        Ok(startup)
    }

    fn loaded(project: &Project, seen: &Observations) -> Planned<Self> {
        let bare = script::survey(project.platform);
        let configured = idle(project, &project.files);
        rounds::need(seen, [bare.clone(), configured.clone()])?;

        let observed = seen.of(&configured);
        let (observation, status) = (&observed.observation, &observed.status);
        if let Outcome::Unclear(doubt) = &observation.outcome {
            let fault = status.hooks.iter().find_map(|runs| {
                let how = runs.results.iter().find_map(|result| result.advice(&[]))?;
                Some(format!("; the hook {} {how}", runs.call.name()))
            });
            let detail = doubt.detail.clone() + &fault.unwrap_or_default();
            return Err(does_not_run(&Doubt::new(doubt.reason, detail), project).into());
        }
        let servers = Servers::plan(project, status);
        let bare = seen.of(&bare);
        let mut startup = Self {
            tools: observation.tools_seen.clone(),
            release_tools: bare.observation.tools_seen.clone(),
            servers,
            ..Self::default()
        };
        let (traits, files) = (&project.traits, project.snapshot.agents.iter());
        let names = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        if let Some(built_in) = &traits.built_in_agents {
            let all = files
                .filter_map(|file| file.name.clone())
                .chain(names(built_in));
            startup.workers = Vec::from_iter(BTreeSet::from_iter(all));
            startup.built_in_workers = names(built_in);
            return Ok(startup);
        }
        let reports = status.loaded.clone().zip(status.settings.clone());
        let (loaded, settings) = reports.ok_or_else(|| too_old(project))?;
        startup.modes = Modes::new(&loaded, &settings, project);
        let mut unlisted = names(traits.unlisted_workers);
        unlisted.retain(|name| !loaded.agents.contains(name));
        let built_in = bare.status.loaded.iter().flat_map(|loaded| &loaded.agents);
        startup.built_in_workers = built_in.chain(&unlisted).cloned().collect();
        startup.workers = [loaded.agents, unlisted].concat();
        startup.settings = Some(settings);
        Ok(startup)
    }

    /// The servers that the CLI loads and that no working stand-in has replaced.
    pub fn lost_servers(&self, project: &Project, seen: &Observations) -> Planned<Vec<String>> {
        let launches = [&project.files, &self.servers.given].map(|files| idle(project, files));
        rounds::need(seen, launches.clone())?;
        let [real, now] =
            launches.map(|case| seen.of(&case).status.loaded.clone().unwrap_or_default());
        let is_lost = |name: &String| {
            let works = now.servers.contains(name) && !now.failed_servers.contains(name);
            !works || self.servers.all.iter().all(|server| server.name != *name)
        };
        Ok(real.servers.into_iter().filter(is_lost).collect())
    }
}

/// Whether a terminal may start in a further mode, with these files in place of the project's.
pub fn has_further_mode(
    files: &SharedLayout,
    project: &Project,
    seen: &Observations,
) -> Planned<bool> {
    let launch = idle(project, files);
    rounds::need(seen, [launch.clone()])?;
    let status = &seen.of(&launch).status;
    let reports = status.loaded.as_ref().zip(status.settings.as_ref());
    Ok(reports
        .is_none_or(|(loaded, settings)| Modes::new(loaded, settings, project).further.is_some()))
}

fn idle(project: &Project, files: &SharedLayout) -> Case {
    let human = script::survey(project.platform).setup.human;
    cases::idle(
        Setup {
            human,
            ..Setup::default()
        },
        project,
        files,
    )
}

fn does_not_run(Doubt { reason, detail }: &Doubt, project: &Project) -> Error {
    let is_users = |flag: &String| flag.starts_with('-') && detail.contains(flag.as_str());
    let message = format!("the CLI does not run with this configuration: {detail}");
    let message = project.public(&message);
    match reason {
        Reason::UnknownFlag if project.snapshot.flags.iter().any(is_users) => {
            Error::input(message).help("the words after -- are the CLI's own launch flags")
        }
        Reason::UnknownFlag => too_old(project),
        _ => Error::unavailable(message)
            .help("check that it starts in this folder on your machine; the jail has no network"),
    }
}

fn too_old(project: &Project) -> Error {
    let name = project.platform.name();
    let message = format!("this release of {name} cannot say what it has loaded");
    Error::unavailable(message).help("measuring a project needs a newer release")
}
