//! The modes in which a project is measured: each that its CLI can start in.

use crate::platform::ReviewedMode;
use crate::project::Project;
use crate::routes::Caller;
use crate::trial::report::{Loaded, Settings};

/// The usual mode, which is the manual one unless something chooses another, and any further one.
#[derive(Default)]
pub struct Modes {
    /// The flags that keep a release in the usual mode, where it would leave that by itself.
    usual: &'static [&'static str],
    /// The mode that a terminal may start in, since nothing chooses one.
    pub further: Option<&'static ReviewedMode>,
}

impl Modes {
    /// `loaded` and `settings` are what a headless launch in the project said of itself.
    pub fn new(loaded: &Loaded, settings: &Settings, project: &Project) -> Self {
        let mode = project.platform.reviewed_mode();
        let Some((mode, default)) = mode.and_then(|mode| Some((mode, mode.by_default.as_ref()?)))
        else {
            return Self::default();
        };
        let (manual, manual_flags) = default.manual;
        // The CLI ignores some modes in some files, and an agent's own file can choose one.
        let is_chosen = match &settings.mode {
            Some(asked) => *asked == loaded.mode,
            None => ![manual, mode.name].contains(&&*loaded.mode),
        };
        let is_settled = is_chosen
            || settings.forbids_review
            || default.is_chosen_by(&project.snapshot.flags)
            || project.options.sources.unattended;
        if is_settled
            || loaded
                .version
                .as_ref()
                .is_some_and(|own| *own < default.since)
        {
            return Self::default();
        }
        Self {
            usual: if loaded.mode == mode.name {
                manual_flags
            } else {
                &[]
            },
            further: Some(mode),
        }
    }

    /// The flags that put a launch in the agent's mode.
    pub fn flags(&self, agent: &Caller) -> impl Iterator<Item = String> {
        let flags = agent.mode.map_or(self.usual, |mode| mode.flags);
        flags.iter().map(|&flag| flag.into())
    }
}
