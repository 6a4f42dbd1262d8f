//! `fix`: looks for the edits under which a project's failing expectations are met, and proves them.

mod bench;
mod needed;
mod obstacles;
mod search;

use serde::Serialize;

pub use bench::OpenRunner;

use crate::basics::{Exit, Result};
use crate::config::Rewrite;
use crate::manifest::{Choice, Question};
use crate::measure::expectations::Judged;
use crate::mend::Change;
use crate::platform::mender::Switch;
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
    /// The launch flags to use from now on, for a CLI that takes its rules from there. Absent if they stay as they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<Vec<String>>,
    pub written: bool,
    /// The files that the patch changes.
    pub files: Vec<String>,
    /// How each expectation came out, in the manifest's order.
    #[serde(skip)]
    pub standings: Vec<(Named, Standing)>,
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
    pub release: String,
}

/// How an expectation came out.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Met,
    Mended,
    Unmet(Verdict),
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
    pub release: String,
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

impl Named {
    fn of(Judged { tested, .. }: &Judged, release: &str, project: &Project) -> Self {
        Self {
            question: project.secrets.hide_in(tested.answer.question.clone()),
            name: tested.name.clone(),
            file: tested.file.clone(),
            line: tested.line,
            release: release.into(),
        }
    }
}

impl Fixed {
    /// What was found on two CLIs, as one.
    pub fn and(mut self, other: Self) -> Self {
        self.patch += &other.patch;
        self.edits.extend(other.edits);
        self.mended.extend(other.mended);
        self.left.extend(other.left);
        (self.met, self.tested) = (self.met + other.met, self.tested + other.tested);
        self.release += &format!(", {}", other.release);
        self.flags = self.flags.or(other.flags);
        self.files.extend(other.files);
        self.standings.extend(other.standings);
        self.reservations.extend(other.reservations);
        self.unless_in_doubt()
    }

    /// Where one proof is in doubt, no edit is given, and so nothing is mended.
    fn unless_in_doubt(mut self) -> Self {
        if self.exit() != Exit::CouldNotTell {
            return self;
        }
        (self.patch, self.edits, self.mended, self.flags, self.files) = Default::default();
        for (_, standing) in &mut self.standings {
            if *standing == Standing::Mended {
                (*standing, self.met) = (Standing::Unmet(Verdict::Inconclusive), self.met - 1);
            }
        }
        self
    }

    pub fn exit(&self) -> Exit {
        match &self.left[..] {
            [] => Exit::Done,
            left if left.iter().any(|one| one.verdict != Verdict::Broken) => Exit::CouldNotTell,
            _ => Exit::Failed,
        }
    }
}

/// Mends the expectations that `choice` takes. One that was met stays met. With `strict`, as in `test`.
pub fn run(
    project: &Project,
    choice: &Choice,
    strict: bool,
    open: OpenRunner,
) -> Result<(Fixed, Rewrite)> {
    let (mender, all) = (project.support.mender(), project.expectations());
    let chosen = Vec::from_iter(all.iter().map(|one| choice.takes(one, MAIN)));
    let mut search = Search::start(Bench::new(project, open)?, &chosen)?;
    let mut proof = search.run()?;
    proof
        .iter_mut()
        .filter(|_| strict)
        .for_each(Judged::doubt_untried);

    let is_due = |at: usize| chosen[at] || search.was_met(at);
    let (places, release) = (|| 0..all.len(), search.bench.release());
    let named = |at: usize| Named::of(&proof[at], &release, project);
    let standing = |at: usize| match proof[at].verdict {
        Verdict::Held if search.was_met(at) => Standing::Met,
        Verdict::Held => Standing::Mended,
        verdict => Standing::Unmet(verdict),
    };
    let left = places()
        .filter(|&at| is_due(at) && proof[at].verdict != Verdict::Held)
        .map(|at| Left {
            expectation: named(at),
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
        release: release.clone(),
        flags: None,
        files: Vec::new(),
        standings: places().map(|at| (named(at), standing(at))).collect(),
        written: false,
        reservations: proof
            .iter()
            .map(|judged| project.secrets.hide_in(judged.tested.reservations.clone()))
            .collect(),
    };
    if search.draft.mends.is_empty() || fixed.exit() == Exit::CouldNotTell {
        return Ok((fixed.unless_in_doubt(), Rewrite::default()));
    }
    fixed.mended = places()
        .filter(|&at| standing(at) == Standing::Mended)
        .map(named)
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
            release: release.clone(),
        });
    }
    let rewrite = search.draft.rewrite(project);
    for (file, bytes) in &rewrite.files {
        fixed.patch += &SharedFile::of(project, file)?.patch(bytes, &project.secrets);
        fixed.files.push(file.clone());
    }
    fixed.flags = project.secrets.hide_in(rewrite.flags.clone());
    Ok((fixed, rewrite))
}
