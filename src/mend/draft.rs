//! The changes that `fix` has chosen so far, and what each is for.

use super::{Change, Stage};
use crate::config::Rewrite;
use crate::platform::mender::NewRule;
use crate::project::Project;

/// The changes, in the order in which they were chosen.
#[derive(Clone, Default)]
pub struct Draft {
    pub mends: Vec<Mend>,
}

/// A change, and the failures that it was chosen for.
#[derive(Clone)]
pub struct Mend {
    pub change: Change,
    pub purposes: Vec<Purpose>,
}

/// One failure that a change was chosen for.
#[derive(Clone)]
pub struct Purpose {
    /// The expectation's place in the manifest.
    pub expectation: usize,
    pub agent: String,
    /// What was seen, in words.
    pub seen: String,
    pub through: Through,
    /// The expectation is known to fail without the change, given the others.
    pub is_shown: bool,
}

/// Where to look first for a failure, once its change is taken back.
#[derive(Clone, PartialEq)]
pub enum Through {
    PlainCall,
    Grant(String),
    AnyGrant,
}

impl Draft {
    pub fn has(&self, change: &Change) -> bool {
        self.mends.iter().any(|mend| mend.change.is_like(change))
    }

    pub fn add(&mut self, change: Change, purpose: Purpose) {
        let known = self
            .mends
            .iter_mut()
            .find(|mend| mend.change.is_like(&change));
        if let Some(mend) = known {
            mend.purposes
                .retain(|own| own.expectation != purpose.expectation);
            return mend.purposes.push(purpose);
        }
        // A new guard may do the work of an earlier change.
        if change.stage() == Stage::Guarding {
            let purposes = self.mends.iter_mut().flat_map(|mend| &mut mend.purposes);
            purposes.for_each(|own| own.is_shown = false);
        }
        let purposes = vec![purpose];
        self.mends.push(Mend { change, purposes });
    }

    /// The draft less these changes, and less the grants that stood in for them.
    pub fn without(&self, changes: &[&Change]) -> Self {
        let goes = |mend: &&Mend| {
            changes
                .iter()
                .any(|change| mend.change.is_like(change) || mend.change.replaces(change))
        };
        let mends = self
            .mends
            .iter()
            .filter(|mend| !goes(mend))
            .cloned()
            .collect();
        Self { mends }
    }

    /// Takes back each change that was only for this expectation.
    pub fn forget(&mut self, expectation: usize) {
        for mend in &mut self.mends {
            mend.purposes.retain(|own| own.expectation != expectation);
        }
        let idle = self.mends.iter().filter(|mend| mend.purposes.is_empty());
        *self = self.without(&Vec::from_iter(idle.map(|mend| &mend.change)));
    }

    /// The change that adds this rule.
    pub fn adding(&self, rule: &str) -> Option<&Mend> {
        self.mends
            .iter()
            .find(|mend| mend.change.rules().iter().any(|own| own.name == rule))
    }

    /// Each edit as the output counts them: a change, and the grants that take its place if it closes one.
    pub fn listed(&self) -> Vec<(&Mend, Vec<&NewRule>)> {
        let is_kept = |mend: &&Mend| {
            self.mends
                .iter()
                .any(|other| mend.change.replaces(&other.change))
        };
        let kept = |mend: &Mend| {
            let kept = self
                .mends
                .iter()
                .filter(|other| other.change.replaces(&mend.change));
            kept.flat_map(|kept| kept.change.rules()).collect()
        };
        self.mends
            .iter()
            .filter(|mend| !is_kept(mend))
            .map(|mend| (mend, kept(mend)))
            .collect()
    }

    pub fn rewrite(&self, project: &Project) -> Rewrite {
        let mut rewriter = project.rewriter();
        for (mend, kept) in self.listed() {
            mend.change
                .make(&kept, project.support.mender(), &mut rewriter);
        }
        rewriter.done
    }
}
