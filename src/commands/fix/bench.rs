//! Measures a project as it would be with a draft's edits. Nothing on the disk changes.

use std::rc::Rc;

use crate::basics::{Error, Result};
use crate::measure::expectations::{self, Judged};
use crate::measure::{self, Measurement, Planned};
use crate::mend::Draft;
use crate::project::{Project, SharedFile};
use crate::runner::{Observations, Runner};

/// Opens the release for a project.
pub type OpenRunner<'a> = &'a dyn Fn(&Project) -> Result<Runner>;

/// A project, a release, and all that has been observed of its drafts.
pub struct Bench<'a> {
    pub project: &'a Project,
    open: OpenRunner<'a>,
    runner: Runner,
    seen: Observations,
}

/// The project with a draft's edits, read afresh. `None` for the project as it is.
pub type Variant = Option<Rc<Project>>;

impl<'a> Bench<'a> {
    pub fn new(project: &'a Project, open: OpenRunner<'a>) -> Result<Self> {
        let (runner, seen) = (open(project)?, Observations::default());
        Ok(Self {
            project,
            open,
            runner,
            seen,
        })
    }

    pub fn release(&self) -> String {
        format!("{} {}", self.project.platform.name(), self.runner.version)
    }

    pub fn variant(&self, draft: &Draft) -> Result<Variant> {
        if draft.mends.is_empty() {
            return Ok(None);
        }
        let rewrite = draft.rewrite(self.project);
        // A file that cannot be written is refused before any trial is spent on it.
        rewrite
            .files
            .keys()
            .try_for_each(|file| SharedFile::of(self.project, file).map(drop))?;
        let variant = self.project.rewritten(&rewrite)?;
        variant.check_programs().map_err(|error| Error {
            message: format!(
                "the remedy is the sandbox, and it cannot be proved here: {}",
                error.message
            ),
            ..error
        })?;
        Ok(Some(variant.into()))
    }

    /// Runs a planner on each variant, side by side.
    pub fn measure<T>(
        &mut self,
        variants: &[Variant],
        doing: &str,
        planner: impl Fn(usize, &Measurement) -> Planned<T>,
    ) -> Result<Vec<T>> {
        if variants.is_empty() {
            return Ok(Vec::new());
        }
        let projects = Vec::from_iter(
            variants
                .iter()
                .map(|variant| variant.as_deref().unwrap_or(self.project)),
        );
        measure::run_each(&self.runner, &projects, &mut self.seen, doing, planner)
    }

    /// Tests the whole manifest just as `test` would once the edits are written.
    pub fn prove(&mut self, variant: &Variant) -> Result<Vec<Judged>> {
        // What was observed of these very files stands, unless their own jail would be another.
        let (project, options) = (
            variant.as_deref().unwrap_or(self.project),
            &self.runner.options,
        );
        let is_same =
            (&project.paths.moved, &project.watched_hooks()) == (&options.paths, &options.hooks);
        if !is_same || variant.is_some() && !project.takes_shortcuts() {
            (self.runner, self.seen) = ((self.open)(project)?, Observations::default());
        }
        let all = self.project.expectations();
        let whole = |_, measurement: &Measurement| expectations::whole(&all, None, measurement);
        Ok(self
            .measure(
                std::slice::from_ref(variant),
                "testing the whole manifest",
                whole,
            )?
            .remove(0))
    }
}
