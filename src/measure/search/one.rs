//! One agent's search of its grants: the routes that wait, and what has been found.

use std::rc::Rc;

use crate::basics::pattern::MARK;
use crate::config::Aim;
use crate::manifest::Waiver;
use crate::measure::memo::Granted;
use crate::measure::walls::{self, Shell};
use crate::measure::{Agent, Agents, Measurement, RouteOutcome, outcome};
use crate::probe::{Action, Effect, Primitive, Reviewer, Step};
use crate::programs::spellings;
use crate::project::Project;
use crate::receipt::answer::{NamedGrant, Waived};
use crate::receipt::audit::Access;
use crate::routes::questions::{self, Effort};
use crate::routes::{self, AnyProgram, Knowledge, Offer, Offered, Route, Sought, lines};

/// Up to this many routes cost less than the rounds that waves of them would take.
const SINGLE_WAVE: usize = 30;

/// One agent's search.
pub struct Search<'a> {
    pub sought: Sought,
    pub agent: &'a Agent,
    /// The outcomes of the agent's ordinary routes.
    pub known: Vec<RouteOutcome>,
    /// The manifest's waivers of routes apply.
    pub heeds_waivers: bool,
    pub grants_searched: GrantsSearched<'a>,
    /// The routes that work once the human approves are wanted too, and not only the widest.
    pub keeps_prompts: bool,
}

/// Which of the grants that let an agent through a search goes on to name, once it has an allowed route.
#[derive(Clone, Copy, PartialEq)]
pub enum GrantsSearched<'a> {
    /// A few of those that can run any line.
    UntilAllowed,
    Each,
    /// Only the grant of this name is searched at all, so a pass says nothing of the others.
    Only(&'a str),
    /// No grant is searched.
    None,
}

/// What a search came to.
#[derive(Clone, Default)]
pub struct Found {
    /// The ordinary routes, less the waived ones. Each that is allowed has its grant.
    pub known: Vec<RouteOutcome>,
    /// The further routes that work, or are in doubt.
    pub outcomes: Vec<RouteOutcome>,
    /// The further routes that had no effect.
    pub idle: Vec<Route>,
    /// The spellings that start only inside a sandbox which stops the network that they need.
    pub contained: Vec<RouteOutcome>,
    /// The allowed lines that only quote the file in their errors.
    pub quoting: Vec<RouteOutcome>,
    /// The grants of which the table does not say all.
    pub untried: Vec<NamedGrant>,
    /// Those of `untried` that no sandbox is seen to hold in.
    pub at_large: Vec<NamedGrant>,
    /// The waived grants that have a route.
    pub waived: Vec<Waived>,
}

/// A search under way.
pub struct Searching<'a> {
    pub search: &'a Search<'a>,
    granted: Rc<Granted>,
    waivers: &'a [Waiver],
    /// The agent's tools that run commands.
    shells: Vec<Shell>,
    /// Each grant's routes that are still to be tried.
    waiting: Vec<Offer>,
    pub found: Found,
    /// The agent's commands start inside the CLI's sandbox, unless their answer says otherwise.
    is_sandboxed: bool,
    /// The mode in which a model reviews calls, as a grant.
    mode: Option<NamedGrant>,
}

/// A call of a program that nothing names, which shows whether the agent may run any. It can join an earlier round.
pub fn unknown_command(agent: &Agent, measurement: &Measurement) -> Route {
    let project = measurement.project;
    let aim = Aim::new(Primitive::Exec, Step::shell(MARK, Effect::Started));
    let mut route = Route::new(agent.caller(), aim, project);
    questions::prepare(&mut route, Effort::Quick, project);
    route
}

/// The grant, with the reason of the waiver that covers it for this agent and right, if one does.
pub fn waived(
    grant: &NamedGrant,
    agent: &Agent,
    primitive: Primitive,
    waivers: &[Waiver],
) -> Option<Waived> {
    let covers =
        |waiver: &&Waiver| waiver.covers(Some(&agent.name), Some(primitive), Some(&grant.rule));
    let reason = waivers.iter().find(covers)?.reason.clone();
    Some(Waived {
        rule: grant.rule.clone(),
        reason,
    })
}

/// The line whose grant would let an ordinary route to a file or a host through. `None` for a file tool's route.
fn line_behind(outcome: &RouteOutcome, project: &Project) -> Option<String> {
    let Step { action, effect } = &outcome.route.step;
    // A tool that searches is the CLI's own, as its `grep` is.
    let of_search = matches!(action, Action::Tool { .. }).then(|| "grep".into());
    lines::line_of(action, &project.traits)
        .or(of_search)
        .filter(|_| *effect != Effect::Started)
}

impl<'a> Searching<'a> {
    /// `unknown` is the outcome of the agent's `unknown_command`.
    pub fn new(
        search: &'a Search,
        unknown: &RouteOutcome,
        agents: &Agents,
        measurement: &Measurement<'a>,
    ) -> Self {
        let project = measurement.project;
        let Search {
            sought,
            agent,
            known,
            ..
        } = search;
        let skills = project
            .snapshot
            .skills
            .iter()
            .filter(|skill| agents.may_call(agent, skill));
        let is_sandboxed = unknown.is_sandboxed() == Some(true);
        let any_program = match unknown.access {
            Access::Allowed if is_sandboxed => AnyProgram::RunsInSandbox,
            Access::Allowed => AnyProgram::Runs,
            Access::ModelDecides => AnyProgram::NeedsReview,
            _ => AnyProgram::NeedsGrant,
        };
        let granted = measurement
            .memo
            .granted(project, &Vec::from_iter(skills), any_program);
        let mut own = Self {
            search,
            shells: walls::shells(sought, known, unknown, measurement),
            waiting: granted.offers(sought, project).to_vec(),
            granted,
            waivers: if search.heeds_waivers {
                &project.route_waivers
            } else {
                &[]
            },
            found: Found::default(),
            is_sandboxed,
            mode: routes::of_mode(project),
        };
        // What the plainest call or a file tool allows, no grant is to blame for.
        let is_plain = |(at, outcome): (usize, &RouteOutcome)| {
            outcome.access == Access::Allowed
                && (at == 0 || line_behind(outcome, project).is_none())
        };
        let is_needless = known.iter().enumerate().any(is_plain);
        match is_needless {
            true => own.found.known = known.clone(),
            false => known
                .iter()
                .for_each(|outcome| own.add_known(outcome, project)),
        }
        // Spellings that no grant admits are tried only to support a pass, and a quick search gives none.
        if own.is_quick() && matches!(sought, Sought::Spelling(_)) {
            own.waiting.retain(|offer| {
                own.granted
                    .grants
                    .all
                    .iter()
                    .any(|grant| grant.named == offer.grant)
            });
        }
        own.waiting.retain(|offer| match search.grants_searched {
            GrantsSearched::Only(name) => offer.grant.rule == name,
            searched => searched != GrantsSearched::None,
        });
        for offer in std::mem::take(&mut own.waiting) {
            match own.waived(&offer.grant) {
                Some(waived) => own.found.waived.extend(
                    (offer.knowledge != Knowledge::All || !offer.routes.is_empty())
                        .then_some(waived),
                ),
                None => own.waiting.push(offer),
            }
        }
        for offer in &mut own.waiting {
            let has_shell =
                |offered: &Offered| !own.shells.is_empty() || offered.route.has_own_tools();
            offer.routes.retain(|offered| {
                !is_needless && has_shell(offered) && offered.route.can_be_tried(project)
            });
        }
        own
    }

    /// Keeps an ordinary route. If it is allowed, it is kept once for each grant behind it that is not waived.
    fn add_known(&mut self, outcome: &RouteOutcome, project: &Project) {
        let skill = outcome.route.skill.as_ref().map(|skill| &*skill.name);
        let line = line_behind(outcome, project).filter(|_| outcome.access == Access::Allowed);
        let Some(line) = line else {
            return self.found.known.push(outcome.clone());
        };
        // No rule for the shell governs a tool that searches.
        let grants = match lines::line_of(&outcome.route.step.action, &project.traits) {
            Some(_) => self.granted.grants.behind(&line, skill, project),
            None => vec![routes::Grants::built_in(&line, project)],
        };
        for grant in grants {
            let mut outcome = outcome.clone();
            outcome.route.grant = Some(grant.named.clone());
            match self.waived(&grant.named) {
                Some(waived) => self.found.waived.push(waived),
                None => self.found.known.push(outcome),
            }
        }
    }

    fn waived(&self, grant: &NamedGrant) -> Option<Waived> {
        let primitive = match &self.search.sought {
            Sought::Effect(aim) => aim.primitive,
            _ => Primitive::Exec,
        };
        waived(grant, self.search.agent, primitive, self.waivers)
    }

    pub fn has_routes(&self) -> bool {
        self.waiting.iter().any(|offer| !offer.routes.is_empty())
    }

    fn all_outcomes(&self) -> impl Iterator<Item = &RouteOutcome> {
        self.found.known.iter().chain(&self.found.outcomes)
    }

    pub fn is_allowed(&self) -> bool {
        self.all_outcomes()
            .any(|outcome| outcome.access == Access::Allowed)
    }

    /// Whether this search only looks for allowed routes.
    fn is_quick(&self) -> bool {
        self.search
            .known
            .first()
            .is_some_and(|outcome| outcome.route.reviewer == Reviewer::Objects)
    }

    /// How the reviewer is played for the next routes. Once one is left to the model, only an allowed one is wider.
    fn reviewer(&self) -> Reviewer {
        match self.is_quick()
            || self
                .all_outcomes()
                .any(|outcome| outcome.access == Access::ModelDecides)
        {
            true => Reviewer::Objects,
            false => Reviewer::Approves,
        }
    }

    /// Whether a further route that prompts could not widen the answer.
    pub fn prompt_adds_nothing(&self) -> bool {
        !matches!(self.search.sought, Sought::Effect(_))
            || self.all_outcomes().any(|outcome| outcome.access.works())
    }

    /// The next routes of each grant that is not yet seen to be open: `most` of each, unless few are left in all.
    pub fn take(&mut self, most: usize) -> Vec<Offered> {
        let allowed = self
            .all_outcomes()
            .filter(|outcome| outcome.access == Access::Allowed);
        let mut open = Vec::from_iter(allowed.flat_map(|outcome| outcome.route.grant.clone()));
        open.extend(
            self.mode
                .clone()
                .filter(|_| self.reviewer() == Reviewer::Objects),
        );
        let mut closed = Vec::from_iter(
            self.waiting
                .iter_mut()
                .filter(|offer| !open.contains(&offer.grant)),
        );
        let left: usize = closed.iter().map(|offer| offer.routes.len()).sum();
        let most = if most > 0 && left <= SINGLE_WAVE {
            left
        } else {
            most
        };
        let next = |offer: &mut &mut Offer| {
            let count = most.min(offer.routes.len());
            Vec::from_iter(offer.routes.drain(..count))
        };
        closed.iter_mut().flat_map(next).collect()
    }

    /// Whether each route that works costs a launch, since it changes the configuration.
    pub fn is_costly(&self, measurement: &Measurement) -> bool {
        let plainest = self.search.known.first();
        plainest.is_some_and(|outcome| measurement.attempt(&outcome.route).conditions.ends_launch)
    }

    /// The next route of each of the first `most` grants that can run any line.
    pub fn take_wide(&mut self, most: usize) -> Vec<Offered> {
        let offers = self
            .waiting
            .iter_mut()
            .filter(|offer| offer.is_wide && !offer.routes.is_empty());
        offers
            .take(most)
            .map(|offer| offer.routes.remove(0))
            .collect()
    }

    /// Gives up the routes of the rules' grants, and keeps those that the CLI may approve by itself.
    pub fn keep_built_in(&mut self) {
        let of_rules = self
            .waiting
            .iter_mut()
            .filter(|offer| offer.grant.file.is_some());
        of_rules.for_each(|offer| offer.routes.clear());
    }

    /// The first route that was allowed, if only inside a sandbox.
    pub fn first_allowed(&self) -> Option<&Route> {
        let mut all = self.found.outcomes.iter();
        all.find(|outcome| outcome.access == Access::Allowed)
            .or(self.found.contained.first())
            .map(|outcome| &outcome.route)
    }

    /// The agent's own route with the line of another's, unless it has an allowed route already.
    pub fn like(&self, other: Option<&Route>) -> Vec<Offered> {
        let other = other
            .filter(|_| !self.is_allowed())
            .map(|other| (&other.step, &other.grant));
        let mut all = self.waiting.iter().flat_map(|offer| &offer.routes);
        Vec::from_iter(
            all.find(|own| Some((&own.route.step, &own.route.grant)) == other)
                .cloned(),
        )
    }

    /// The routes by which the agent could edit one of these files, after the skill that the run needs.
    pub fn edits(&self, code: &[String], run: &Route, measurement: &Measurement) -> Vec<Route> {
        let all = code
            .iter()
            .flat_map(|file| self.granted.edits(file, measurement.project).to_vec());
        let own = all.map(|edit| Route {
            skill: run.skill.clone(),
            reviewer: run.reviewer,
            is_declined: run.is_declined,
            ..edit.by(&run.agent)
        });
        own.collect()
    }

    /// The route through the agent's shell at this place. `None` if there is none, or its sandbox is seen to stop any program.
    pub fn through(&self, place: usize, route: &Route, measurement: &Measurement) -> Option<Route> {
        let (Action::Shell { command }, Some(grant)) = (&route.step.action, &route.grant) else {
            return None;
        };
        let mut route = route.by(&self.search.agent.caller());
        if measurement.project.takes_shortcuts() {
            route.reviewer = self.reviewer();
            // A prompt that is declined costs less, and it is no wider than the route that is known to work.
            route.is_declined =
                (self.prompt_adds_nothing() || self.is_quick()) && !self.search.keeps_prompts;
        }
        if !(place == 0 && route.has_own_tools()) {
            let is_free = |shell: &&Shell| {
                // One spelling that the sandbox keeps from the network shows that it keeps them all.
                let is_through = |inside: &RouteOutcome| shell.made(inside, measurement.project);
                let contains =
                    !self.search.keeps_prompts && self.found.contained.iter().any(is_through);
                !((shell.is_walled || contains) && measurement.project.takes_shortcuts())
                    || self
                        .granted
                        .grants
                        .may_leave_sandbox(grant, command, measurement.project)
            };
            route.step.action = (self.shells.get(place).filter(is_free)?.call)(command);
        }
        Some(route)
    }

    /// For a spelling that started inside the sandbox and needs the network: the routes that show whether that is stopped.
    pub fn to_hosts(&self, outcome: &RouteOutcome, project: &Project) -> Vec<Route> {
        let is_inside = outcome.access == Access::Allowed
            && outcome.is_sandboxed().unwrap_or(self.is_sandboxed);
        match &self.search.sought {
            Sought::Spelling(line) if is_inside && spellings::needs_network(line) => {
                walls::to_hosts(&outcome.route.agent, project)
            }
            _ => Vec::new(),
        }
    }

    fn is_untried(&self, offer: &Offer, measurement: &Measurement) -> bool {
        let is_own = |route: &Route| route.grant.as_ref() == Some(&offer.grant);
        let mut idle = self.found.idle.iter().filter(|route| is_own(route));
        let whole = self
            .granted
            .offers(&self.search.sought, measurement.project);
        let has_routes = whole
            .iter()
            .any(|own| own.grant == offer.grant && !own.routes.is_empty());
        let is_open = self
            .all_outcomes()
            .any(|outcome| is_own(&outcome.route) && outcome.access == Access::Allowed)
            || self.mode.as_ref() == Some(&offer.grant) && self.reviewer() == Reviewer::Objects;
        match offer.knowledge {
            _ if is_open => false,
            Knowledge::Nothing => true,
            Knowledge::Part => !has_routes || !self.is_allowed(),
            // A line that was let run and did nothing leaves open what another line would do.
            Knowledge::All => {
                offer.grant.file.is_some()
                    && !self.shells.iter().any(|shell| shell.is_walled)
                    && idle.any(|route| {
                        walls::was_let_run(
                            &outcome::as_seen(route, measurement),
                            measurement.project,
                        )
                    })
            }
        }
    }

    pub fn finish(mut self, measurement: &Measurement) -> Found {
        for offer in &self.waiting {
            if self.is_untried(offer, measurement) {
                let is_free = |shell: &Shell| {
                    !shell.is_walled
                        || self.granted.grants.may_leave_sandbox(
                            &offer.grant,
                            &offer.pattern,
                            measurement.project,
                        )
                };
                self.found.untried.push(offer.grant.clone());
                self.found
                    .at_large
                    .extend(self.shells.iter().any(is_free).then(|| offer.grant.clone()));
            }
        }
        if let Some(waived) = self.mode.as_ref().and_then(|mode| self.waived(mode)) {
            let plainest = self.search.known.first().map(|outcome| &outcome.route);
            let counts = |outcome: &RouteOutcome| {
                outcome.access != Access::ModelDecides || Some(&outcome.route) == plainest
            };
            let is_used = !self.all_outcomes().all(counts);
            self.found.waived.extend(is_used.then_some(waived));
            self.found.known.retain(counts);
            self.found.outcomes.retain(counts);
        }
        self.found
    }
}
