//! `fix`: looks for the edits under which a project's failing expectations are met, and proves them.

mod bench;
mod needed;
mod obstacles;
mod search;

use serde::Serialize;

pub use bench::OpenRunner;

use crate::basics::{Error, Exit, Result};
use crate::manifest::{Choice, Question};
use crate::measure::expectations::Judged;
use crate::mend::Change;
use crate::platform::mender::{Mender, Switch};
use crate::probe::Verdict;
use crate::project::{Project, SharedFile};
use crate::receipt::answer::Reservations;
use crate::script::MAIN;
use bench::Bench;
use search::Search;

/// All that `fix` says.
#[derive(Serialize)]
pub struct Fixed {
    /// The unified diff. Empty if there is nothing to change, or nothing was proved.
    pub patch: String,
    pub edits: Vec<ProvedEdit>,
    /// The expectations that failed, and are met with the edits.
    pub mended: Vec<Named>,
    pub left: Vec<Left>,
    /// How many of the manifest's expectations are met with the edits, and how many it has.
    pub met: usize,
    pub tested: usize,
    /// The release that the proof was made on.
    pub release: String,
    pub written: bool,
    #[serde(skip)]
    pub reservations: Vec<Reservations>,
}

/// One edit, what it is for, and what it costs.
#[derive(Serialize)]
pub struct ProvedEdit {
    pub edit: String,
    /// The expectations that it was made for. The first fails without it.
    #[serde(rename = "for")]
    pub purposes: Vec<Question>,
    /// What was seen of the first.
    pub why: String,
    pub costs: String,
}

/// An expectation, and where it is written.
#[derive(Serialize)]
pub struct Named {
    #[serde(flatten)]
    pub question: Question,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub file: String,
    pub line: usize,
}

/// An expectation that is not met.
#[derive(Serialize)]
pub struct Left {
    #[serde(flatten)]
    pub expectation: Named,
    /// `broken` or `inconclusive`.
    pub verdict: Verdict,
    pub reason: String,
}

/// The file that was proved, and its new bytes.
pub type Proved = Option<(SharedFile, Vec<u8>)>;

impl Named {
    fn of(Judged { tested, .. }: &Judged, project: &Project) -> Self {
        Self {
            question: project.secrets.hide_in(tested.answer.question.clone()),
            name: tested.name.clone(),
            file: tested.file.clone(),
            line: tested.line,
        }
    }
}

impl Fixed {
    pub fn exit(&self) -> Exit {
        match &self.left[..] {
            [] => Exit::Done,
            left if left.iter().any(|one| one.verdict != Verdict::Broken) => Exit::CouldNotTell,
            _ => Exit::Failed,
        }
    }
}

pub fn mender(project: &Project) -> Result<&'static dyn Mender> {
    project.support.mender().ok_or_else(|| {
        let error = Error::input(format!(
            "`fix` cannot edit the configuration of {}",
            project.platform.title()
        ));
        error.help("`mustfail test` prints a remedy for each failure")
    })
}

/// Mends the expectations that `choice` takes. No other may come out worse. With `strict`, as in `test`.
pub fn run(
    project: &Project,
    choice: &Choice,
    strict: bool,
    open: OpenRunner,
) -> Result<(Fixed, Proved)> {
    let (mender, all) = (mender(project)?, project.expectations());
    let chosen = Vec::from_iter(all.iter().map(|one| choice.takes(one, MAIN)));
    let mut search = Search::start(Bench::new(project, mender, open)?, &chosen)?;
    let mut proof = search.run()?;
    proof
        .iter_mut()
        .filter(|_| strict)
        .for_each(Judged::doubt_untried);

    let is_due = |at: usize| chosen[at] || search.was_met(at);
    let places = || 0..all.len();
    let left = places()
        .filter(|&at| is_due(at) && proof[at].verdict != Verdict::Held)
        .map(|at| Left {
            expectation: Named::of(&proof[at], project),
            verdict: proof[at].verdict,
            reason: project.public(&search.reason(at, &proof[at])),
        });
    let mut fixed = Fixed {
        patch: String::new(),
        edits: Vec::new(),
        mended: Vec::new(),
        left: left.collect(),
        met: proof
            .iter()
            .filter(|judged| judged.verdict == Verdict::Held)
            .count(),
        tested: all.len(),
        release: search.bench.release(),
        written: false,
        reservations: proof
            .iter()
            .map(|judged| judged.tested.reservations.clone())
            .collect(),
    };
    if search.draft.mends.is_empty() || fixed.exit() == Exit::CouldNotTell {
        return Ok((fixed, None));
    }
    let is_mended = |&at: &usize| !search.was_met(at) && proof[at].verdict == Verdict::Held;
    fixed.mended = places()
        .filter(is_mended)
        .map(|at| Named::of(&proof[at], project))
        .collect();
    for (mend, kept) in search.draft.listed() {
        let mut purposes = Vec::from_iter(&mend.purposes);
        purposes.sort_by_key(|purpose| !purpose.is_shown);
        // A mode is tried for every failure, and most would be mended without it.
        if matches!(mend.change, Change::Set(Switch::StartManually, _)) {
            purposes.truncate(1);
        }
        fixed.edits.push(ProvedEdit {
            edit: project.public(&mend.change.words(&kept)),
            purposes: purposes
                .iter()
                .map(|own| {
                    project
                        .secrets
                        .hide_in(all[own.expectation].question.clone())
                })
                .collect(),
            why: project.public(&purposes[0].seen),
            costs: project.public(&mend.change.cost(&kept, mender)),
        });
    }
    let file = SharedFile::of(project, mender.file())?;
    let bytes = file.with(&search.draft.edits(mender));
    fixed.patch = file.patch(&bytes, &project.secrets);
    Ok((fixed, Some((file, bytes))))
}
