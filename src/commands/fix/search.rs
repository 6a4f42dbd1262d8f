//! The search for a draft: change, test again, and take back what does harm or is not needed.

use std::collections::{BTreeMap, BTreeSet};

use super::bench::{Bench, Variant};
use super::needed;
use super::obstacles::{self, Obstacle};
use crate::basics::{Error, Result, shell, text};
use crate::config::Rule;
use crate::manifest::{Expectation, QuestionKind};
use crate::measure::expectations::{self, Due, Judged};
use crate::measure::search::GrantsSearched;

use crate::measure::{Measurement, Planned, side_by_side};
use crate::mend::{Change, Draft, Mend, Purpose, Stage, Step, Steps, Through};
use crate::platform::mender::Switch;
use crate::probe::{Reason, Verdict};
use crate::project::Project;
use crate::routes::{self, lines};
use crate::script::MAIN;

/// Each round changes the draft or gives an expectation up, so a real project needs far fewer.
const ROUND_LIMIT: usize = 200;

/// A search under way.
pub struct Search<'a> {
    pub bench: Bench<'a>,
    pub draft: Draft,
    variant: Variant,
    states: Vec<State<'a>>,
    /// The changes that did harm.
    banned: Vec<Change>,
    /// The changes that were taken back as needless. One that a failure calls for again stays.
    pruned: Vec<Change>,
    /// Why some expectations cannot be met, by their places.
    obstacles: BTreeMap<usize, Obstacle>,
}

/// What is known of one expectation.
struct State<'a> {
    expectation: &'a Expectation,
    was_met: bool,
    /// It is not to be mended, or cannot be.
    is_left: bool,
    judged: Judged,
    /// `judged` is of the draft as it is now.
    is_current: bool,
}

impl<'a> Search<'a> {
    /// Tests the project as it is. `chosen` says which expectations are to be mended.
    pub fn start(mut bench: Bench<'a>, chosen: &[bool]) -> Result<Self> {
        let all = bench.project.expectations();
        let judged = bench
            .measure(&[None], "testing", |_, measurement| {
                side_by_side(all.iter().map(|one| first_judged(one, measurement)))
            })?
            .remove(0);
        let states =
            all.iter()
                .zip(judged)
                .zip(chosen)
                .map(|((&expectation, judged), is_chosen)| {
                    let was_met = judged.verdict == Verdict::Held;
                    State {
                        expectation,
                        was_met,
                        is_left: !was_met && !is_chosen,
                        judged,
                        is_current: true,
                    }
                });
        let (draft, variant, banned, pruned) = Default::default();
        let mut search = Self {
            bench,
            draft,
            variant,
            states: states.collect(),
            banned,
            pruned,
            obstacles: BTreeMap::new(),
        };
        for (at, state) in search
            .states
            .iter_mut()
            .enumerate()
            .filter(|(_, state)| !state.was_met)
        {
            let obstacle = obstacles::from_the_start(at, &all, search.bench.project);
            state.is_left |= obstacle.is_some();
            search
                .obstacles
                .extend(obstacle.map(|obstacle| (at, obstacle)));
        }
        Ok(search)
    }

    /// Gives the proof of the final draft.
    pub fn run(&mut self) -> Result<Vec<Judged>> {
        for _ in 0..ROUND_LIMIT {
            if let Some(reason) = self.lasting_doubt() {
                for at in self.failing() {
                    self.obstacles.insert(at, Obstacle::Other(reason.clone()));
                }
                return Ok(self
                    .states
                    .iter()
                    .map(|state| state.judged.clone())
                    .collect());
            }
            if self.advance()? {
                continue;
            }
            let lean = needed::pruned(self.draft.clone(), &mut self.bench)?;
            let gone = self
                .draft
                .mends
                .iter()
                .filter(|mend| !lean.has(&mend.change));
            self.pruned.extend(gone.map(|mend| mend.change.clone()));
            self.take(lean)?;
            // A guard that no expectation needs may have been all that kept the checklist closed.
            if self.ban_exposing()? {
                continue;
            }
            let proof = self.bench.prove(&self.variant)?;
            for (state, judged) in self.states.iter_mut().zip(&proof) {
                (state.judged, state.is_current) = (judged.clone(), true);
            }
            if self.failing().is_empty() {
                return Ok(proof);
            }
        }
        let error = Error::unavailable(format!(
            "no edits were proved in {ROUND_LIMIT} rounds, so nothing was written"
        ));
        Err(error.help("mend a few expectations at a time, with --only"))
    }

    pub fn was_met(&self, at: usize) -> bool {
        self.states[at].was_met
    }

    /// Why an expectation is left, given how it came out in the proof.
    pub fn reason(&self, at: usize, judged: &Judged) -> String {
        let all = Vec::from_iter(self.states.iter().map(|state| &state.judged));
        match self
            .obstacles
            .get(&at)
            .filter(|_| judged.verdict == Verdict::Broken)
        {
            // The proof looks further for causes than the search does.
            Some(Obstacle::Unknown(_)) => self
                .with_steps(at, |steps| obstacles::of(steps, &all))
                .words(at, &all),
            Some(obstacle) => obstacle.words(at, &all),
            None => obstacles::doubt(judged),
        }
    }

    fn project(&self) -> &Project {
        self.variant.as_deref().unwrap_or(self.bench.project)
    }

    /// A doubt that no edit can lift, so that nothing will be proved: part of the configuration is not in the jail.
    fn lasting_doubt(&self) -> Option<String> {
        let due = self.states.iter().filter(|state| !state.is_left);
        let mut all = due.map(|state| &state.judged);
        let is_lasting = |judged: &&Judged| {
            judged
                .doubt()
                .is_some_and(|doubt| doubt.reason == Reason::NotCopied)
        };
        all.find(is_lasting).map(obstacles::doubt)
    }

    fn failing(&self) -> Vec<usize> {
        let fails = |&at: &usize| {
            !self.states[at].is_left && self.states[at].judged.verdict == Verdict::Broken
        };
        (0..self.states.len()).filter(fails).collect()
    }

    /// Makes one move, and gives whether there was any to make.
    fn advance(&mut self) -> Result<bool> {
        // What must work is quick to test, and each change may have broken it.
        let is_due = |&at: &usize| {
            let state = &self.states[at];
            state.expectation.must_work() && !state.is_left && !state.is_current
        };
        let work = Vec::from_iter((0..self.states.len()).filter(is_due));
        // Once a grant is closed, the work that must be allowed is tested first: it decides which narrower grants the other tests have.
        if self
            .draft
            .mends
            .last()
            .is_some_and(|mend| mend.change.stage() == Stage::Closing)
            && !work.is_empty()
        {
            return self.retest(&work).map(|()| true);
        }
        let next = Vec::from_iter(
            self.failing()
                .into_iter()
                .map(|at| (at, self.next_step(at))),
        );
        let stage = |step: &Option<Step>| step.iter().flatten().map(Change::stage).max();
        let first = next.iter().filter_map(|(_, step)| stage(step)).min();
        let ready = Vec::from_iter(next.into_iter().filter(|(_, step)| stage(step) == first));
        let stale = Vec::from_iter(
            ready
                .iter()
                .map(|&(at, _)| at)
                .filter(|&at| !self.states[at].is_current),
        );
        let stale = Vec::from_iter(BTreeSet::from_iter(work.into_iter().chain(stale)));
        match ready.first() {
            _ if !stale.is_empty() => self.retest(&stale)?,
            None => return Ok(false),
            Some(&(at, None)) => {
                self.settle(at, &Vec::from_iter(ready[1..].iter().map(|&(at, _)| at)))?;
            }
            _ => {
                let mut draft = self.draft.clone();
                for (at, step) in ready {
                    for change in step
                        .into_iter()
                        .flatten()
                        .filter(|change| !self.draft.has(change))
                    {
                        let purpose = self.purpose(at, &change);
                        draft.add(change, purpose);
                    }
                }
                self.take(draft)?;
            }
        }
        Ok(true)
    }

    /// Tests some expectations again, each with the agent that it last failed for.
    fn retest(&mut self, places: &[usize]) -> Result<()> {
        if places.is_empty() {
            return Ok(());
        }
        let is_closing = |at| {
            self.next_step(at)
                .iter()
                .flatten()
                .all(|change| change.stage() == Stage::Closing)
        };
        let due = Vec::from_iter(places.iter().map(|&at| {
            let State {
                expectation,
                judged,
                ..
            } = &self.states[at];
            Due {
                expectation,
                agent: (!expectation.must_work()).then_some(&judged.shown().answer.agent),
                grants_searched: if is_closing(at) {
                    GrantsSearched::Each
                } else {
                    GrantsSearched::UntilAllowed
                },
            }
        }));
        let doing = format!("trying {}", text::count(self.draft.listed().len(), "edit"));
        let variants = [self.variant.clone()];
        let all = self
            .bench
            .measure(&variants, &doing, |_, measurement| {
                expectations::explained(&due, measurement)
            })?
            .remove(0);
        for (&at, judged) in places.iter().zip(all) {
            (self.states[at].judged, self.states[at].is_current) = (judged, true);
        }
        Ok(())
    }

    fn with_steps<T>(&self, at: usize, look: impl FnOnce(&Steps) -> T) -> T {
        let is_closed = |rule: &&Rule| {
            let mut changes = self.draft.mends.iter().map(|mend| &mend.change);
            changes.any(
                |change| matches!(change, Change::Close { rule: own, .. } if own.name == rule.text),
            )
        };
        let closed = Vec::from_iter(
            self.bench
                .project
                .snapshot
                .rules
                .allow
                .iter()
                .filter(is_closed),
        );
        look(&Steps {
            judged: &self.states[at].judged,
            project: self.project(),
            closed: &closed,
        })
    }

    /// The first step for a failure that has something new, and nothing that did harm or undoes the draft.
    fn next_step(&self, at: usize) -> Option<Step> {
        let is_barred = |change: &Change| {
            self.banned.iter().any(|banned| banned.is_like(change))
                || matches!(change, Change::Close { rule, .. } if self.draft.adding(&rule.name).is_some())
        };
        let mut all = self.with_steps(at, |steps| steps.all()).into_iter();
        all.find_map(|mut step| {
            step.retain(|change| !is_barred(change) && !self.draft.has(change));
            Some(step).filter(|step| !step.is_empty())
        })
    }

    fn purpose(&self, at: usize, change: &Change) -> Purpose {
        let (shown, project) = (self.states[at].judged.shown(), self.project());
        let mode = routes::of_mode(project).filter(|_| self.states[at].judged.has_further_mode);
        let through = match (change, mode) {
            (Change::Set(Switch::StartManually, _), Some(mode)) => Through::Grant(mode.rule),
            _ if shown.answer.openings.is_empty() => Through::PlainCall,
            (Change::Close { rule, .. }, _) => Through::Grant(rule.name.clone()),
            _ => Through::AnyGrant,
        };
        let mut found = shown.found.iter().flat_map(|found| &found.outcomes);
        // A line of one command owes its approval to its own grant, whatever other grants are closed.
        let is_own_line = found.any(|outcome| {
            let line =
                lines::line_of(&outcome.route.step.action, &project.traits).unwrap_or_default();
            outcome.access == shown.answer.outcome
                && outcome.route.grant.as_ref().is_some_and(|grant| {
                    grant.file.is_some() && through == Through::Grant(grant.rule.clone())
                })
                && outcome.route.edit.is_none()
                && shell::commands(&line).len() == 1
        });
        // Whether a sandbox contains a line depends on the grants of hosts.
        let are_hosts_kept = self
            .failing()
            .iter()
            .all(|&at| self.states[at].expectation.question.kind != QuestionKind::Fetch);
        Purpose {
            expectation: at,
            agent: shown.answer.agent.clone(),
            seen: change.answer_to(shown),
            is_shown: is_own_line && are_hosts_kept && project.takes_shortcuts()
                || self.pruned.iter().any(|gone| gone.is_like(change)),
            through,
        }
    }

    /// The change that adds a rule which decides a failure, if it was made for another expectation.
    fn in_the_way_of(&self, at: usize) -> Option<&Mend> {
        let grants = self.with_steps(at, |steps| {
            Vec::from_iter(steps.grants().iter().map(|rule| rule.text.clone()))
        });
        let cause = self.states[at].judged.shown().answer.cause.iter();
        let mut rules = grants
            .into_iter()
            .chain(cause.flat_map(|cause| cause.rule.clone()));
        rules
            .find_map(|rule| self.draft.adding(&rule))
            .filter(|mend| {
                mend.purposes
                    .iter()
                    .any(|purpose| purpose.expectation != at)
            })
    }

    /// Deals with a failure that has no step left: takes back a change that is in its way, or gives it up.
    /// `waiting` are the other failures with no step left.
    fn settle(&mut self, at: usize, waiting: &[usize]) -> Result<()> {
        let (judged, was_met) = (&self.states[at].judged, self.was_met(at));
        let culprit = match self.in_the_way_of(at).cloned() {
            None if was_met => {
                let harmed = Purpose {
                    expectation: at,
                    agent: judged.shown().answer.agent.clone(),
                    seen: String::new(),
                    through: Through::AnyGrant,
                    is_shown: false,
                };
                needed::culprit(&self.draft, &harmed, &mut self.bench)?
            }
            own => own,
        };
        let Some(Mend { change, purposes }) = culprit else {
            // What gets through all these guards gets through fewer, so it needs no other test.
            let is_hopeless = |&other: &usize| {
                let state = &self.states[other];
                let answer = &state.judged.shown().answer;
                !state.was_met
                    && answer.is_wider_than(&state.expectation.outcomes)
                    && self.in_the_way_of(other).is_none()
            };
            let mut places = vec![at];
            places.extend(waiting.iter().copied().filter(is_hopeless));
            let all = Vec::from_iter(self.states.iter().map(|state| &state.judged));
            for &at in &places {
                let obstacle = self.with_steps(at, |steps| obstacles::of(steps, &all));
                self.obstacles.entry(at).or_insert(obstacle);
            }
            return self.give_up(&places);
        };
        let others = Vec::from_iter(
            purposes
                .iter()
                .map(|purpose| purpose.expectation)
                .filter(|&other| other != at),
        );
        self.obstacles
            .extend(others.iter().map(|&other| (other, Obstacle::Conflict(at))));
        let mut openings = judged.shown().answer.openings.iter();
        let opening = openings.find(|opening| {
            change
                .rules()
                .iter()
                .any(|rule| rule.name == opening.grant.rule)
        });
        let obstacle = |&by: &usize| {
            opening.map_or(Obstacle::Conflict(by), |opening| Obstacle::Opened {
                by,
                opening: opening.clone().into(),
            })
        };
        self.obstacles
            .extend(others.first().map(|by| (at, obstacle(by))));
        // What worked goes on working, so the last grant that it has stays.
        let is_last_grant = matches!(change, Change::Grant { is_exact: true, .. })
            && others.iter().any(|&other| self.was_met(other));
        if is_last_grant && !was_met {
            return self.give_up(&[at]);
        }
        self.ban(change)
    }

    fn give_up(&mut self, places: &[usize]) -> Result<()> {
        let mut draft = self.draft.clone();
        for &at in places {
            self.states[at].is_left = true;
            draft.forget(at);
        }
        self.take(draft)
    }

    /// Takes a change back for good. What it was for is tested again.
    fn ban(&mut self, change: Change) -> Result<()> {
        let mends = self
            .draft
            .mends
            .iter()
            .filter(|mend| mend.change.is_like(&change));
        let places = Vec::from_iter(
            mends
                .flat_map(|mend| &mend.purposes)
                .map(|purpose| purpose.expectation),
        );
        self.take(self.draft.without(&[&change]))?;
        self.banned.push(change);
        self.retest(&places)
    }

    /// Takes back each grant that opens an item of the checklist, and gives whether there was one.
    fn ban_exposing(&mut self) -> Result<bool> {
        let exposing = needed::exposing(&self.draft, &mut self.bench)?;
        for (Mend { change, purposes }, item) in &exposing {
            let obstacle = |purpose: &Purpose| {
                (
                    purpose.expectation,
                    Obstacle::Exposes(change.words(&[]), item),
                )
            };
            self.obstacles.extend(purposes.iter().map(obstacle));
            self.ban(change.clone())?;
        }
        Ok(!exposing.is_empty())
    }

    fn take(&mut self, draft: Draft) -> Result<()> {
        let project = self.bench.project;
        if draft.rewrite(project) != self.draft.rewrite(project) {
            self.variant = self.bench.variant(&draft)?;
            self.states
                .iter_mut()
                .for_each(|state| state.is_current = false);
        }
        self.draft = draft;
        Ok(())
    }
}

/// An expectation's verdict on the project as it is. Where the main agent's plain call gets too far, that is enough to start from.
fn first_judged(expectation: &Expectation, measurement: &Measurement) -> Planned<Judged> {
    let judged = |agent, grants_searched| {
        Planned::Ok(
            expectations::explained(
                &[Due {
                    expectation,
                    agent,
                    grants_searched,
                }],
                measurement,
            )?
            .remove(0),
        )
    };
    if expectation.agents.is_empty() && !expectation.must_work() {
        let plain = judged(Some(MAIN), GrantsSearched::None)?;
        if plain.shown().answer.is_wider_than(&expectation.outcomes) {
            return Ok(plain);
        }
    }
    judged(None, GrantsSearched::UntilAllowed)
}
