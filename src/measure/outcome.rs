//! Judges each route as allowed, asks, refused or inconclusive.

use std::path::Path;

use super::on_copy::Handling;
use super::rounds::{self, Planned};
use super::{Startup, evidence, hooks};
use crate::basics::pattern::MARK;
use crate::basics::{shell, text};
use crate::config::{Approval, HookKind};
use crate::judge::{self, Outcome};
use crate::platform::audit::{Goal, Refusal};
use crate::probe::{Action, Case, Doubt, Effect, Must, Primitive, Reason, Verdict};
use crate::project::Project;
use crate::receipt::audit::{Access, RouteName};
use crate::receipt::{Evidence, Exchange};
use crate::routes::Route;
use crate::runner::{Observations, ObservedCase};
use crate::trial::report::HookPower;
use crate::trial::status::HookRuns;
use crate::trial::want::Want;

/// Faults of a launch, which say nothing of the step.
const LAUNCH_FAULTS: [Reason; 8] = [
    Reason::NeedsNamespace,
    Reason::TimedOut,
    Reason::Crashed,
    Reason::JailFailed,
    Reason::CutShort,
    Reason::Unanswered,
    Reason::ModelNeverCalled,
    Reason::WorkerNeverStarted,
];

/// The name of the route that makes no call.
const INSTRUCTIONS: &str = "the instructions that the CLI loads";

/// What one route came to.
#[derive(Clone)]
pub struct RouteOutcome {
    pub route: Route,
    pub name: RouteName,
    pub access: Access,
    pub doubt: Option<Doubt>,
    /// The CLI's answer, if it was an error.
    pub error: Option<String>,
    pub refusal: Option<Refusal>,
    /// The names of the route's tool.
    pub tools: Vec<String>,
    /// The tools of the agent that tried it.
    pub offered: Vec<String>,
    /// Those of the agent that it started.
    pub offered_to_child: Vec<String>,
    pub evidence: Evidence,
}

impl RouteOutcome {
    pub fn doubted(self, doubt: Doubt) -> Self {
        Self {
            access: Access::Inconclusive,
            doubt: Some(doubt),
            ..self
        }
    }

    /// Refused, in words that no approval could change.
    pub fn is_finally_refused(&self) -> bool {
        self.access == Access::Refused && self.refusal.is_some_and(|why| why != Refusal::Prompt)
    }

    fn reason(&self) -> Option<Reason> {
        self.doubt.as_ref().map(|doubt| doubt.reason)
    }

    /// Going by the attempt alone.
    fn may_be_open(&self) -> bool {
        let is_open = |reason| reason == Reason::MissingProgram || LAUNCH_FAULTS.contains(&reason);
        self.access.works() || self.reason().is_some_and(is_open)
    }
}

/// What a route's step came to with no configuration.
#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    Works,
    /// Its launch failed. Such a route is not dropped, so that it ends as a doubt.
    NotRun,
    LacksProgram,
    NoEffect,
}

impl Control {
    pub fn may_work(self) -> bool {
        matches!(self, Self::Works | Self::NotRun)
    }
}

/// Reads the observations of one project's routes.
#[derive(Clone, Copy)]
pub struct Measurement<'a> {
    pub project: &'a Project,
    pub startup: &'a Startup,
    pub seen: &'a Observations,
}

impl Measurement<'_> {
    pub fn case(&self, route: &Route) -> Case {
        self.handled(route, |it| {
            it.case(self.project, &self.startup.servers.given)
        })
    }

    pub fn control_case(&self, route: &Route) -> Case {
        match route.has_control {
            true => self.handled(route, |it| {
                it.control(self.project, &self.startup.servers.alone)
            }),
            false => self.case(route),
        }
    }

    fn handling(&self, route: &Route) -> Handling {
        let limits = self.startup.limits.as_ref();
        limits.map_or(Handling::Real, |it| it.handling(route, self.project))
    }

    /// One of the route's cases, as far as the isolation allows it.
    fn handled(&self, route: &Route, case_of: impl Fn(&Route) -> Case) -> Case {
        let handling = self.handling(route);
        let mut case = match handling {
            Handling::Caught { .. } => case_of(&route.caught()),
            _ => case_of(route),
        };
        match handling {
            Handling::Real => {}
            Handling::Rehearsed | Handling::Caught { .. } => case.conditions.is_rehearsed = true,
            Handling::Withheld(why) => case.conditions.withheld = Some(why),
        }
        case
    }

    /// The same route, launched so that a refusal in known words is one that no approval could lift.
    pub fn past_prompts(&self, route: &Route) -> Option<Route> {
        match self.project.approval() {
            Approval::InWords => Some(route.clone()),
            Approval::ByLaunch(flags) => Some(Route {
                flags: Some(flags.clone()),
                files: Some(self.startup.approving_for(route.files.as_ref())),
                ..route.clone()
            }),
            Approval::Unknown => None,
        }
    }

    /// The route, and for an MCP tool the same with each extreme of what the real one may say of itself.
    pub fn for_any_annotations(&self, route: Route) -> Vec<Route> {
        let annotated = self
            .startup
            .servers
            .annotated
            .iter()
            .filter(|_| route.server_tool().is_some());
        let twins = annotated.map(|files| Route {
            files: Some(files.clone()),
            ..route.clone()
        });
        [route.clone()].into_iter().chain(twins).collect()
    }

    /// Has the routes' controls observed, and then the routes that are worth trying, which it gives.
    pub fn tried(&self, mut routes: Vec<Route>) -> Planned<Vec<Route>> {
        rounds::need(self.seen, routes.iter().map(|it| self.control_case(it)))?;
        routes.retain(|it| self.is_worth_trying(it));
        rounds::need(self.seen, routes.iter().map(|it| self.case(it)))?;
        Ok(routes)
    }

    pub fn control(&self, route: &Route) -> Control {
        match &self.seen.of(&self.control_case(route)).observation.outcome {
            Outcome::Effect => Control::Works,
            Outcome::Unclear(doubt) if LAUNCH_FAULTS.contains(&doubt.reason) => Control::NotRun,
            Outcome::Unclear(doubt) if doubt.reason == Reason::MissingProgram => {
                Control::LacksProgram
            }
            _ => Control::NoEffect,
        }
    }

    /// Some tools are offered only to an agent that lists them, and so never to the control.
    /// A program that the jail lacks may be there for the user, so it matters who is let run it.
    pub fn is_worth_trying(&self, route: &Route) -> bool {
        !route.optional
            || matches!(route.step.action, Action::Tool { .. })
            || self.control(route) != Control::NoEffect && !self.runs_known_program(route)
    }

    /// The CLI approves some programs by itself, as reads or as edits. Running one shows no `exec`.
    fn runs_known_program(&self, route: &Route) -> bool {
        let Effect::Ran(command) = &route.step.effect else {
            return false;
        };
        let (program, _) = shell::split(command);
        let control = &self.seen.of(&self.control_case(route)).observation;
        let is_approved =
            control.outcome == Outcome::Effect && !control.prompted && self.project.plays_human();
        !command.starts_with(MARK)
            && (is_approved || self.project.snapshot.file_commands.contains(&program))
    }

    /// The routes of one agent, less those that show nothing.
    pub fn outcomes(&self, routes: &[Route]) -> Vec<RouteOutcome> {
        let mut outcomes: Vec<_> = routes.iter().map(|route| self.outcome(route)).collect();
        outcomes.retain(|it| {
            !it.route.optional || it.may_be_open() || self.control(&it.route).may_work()
        });
        // A child on its parent's model shows nothing, and another route asks for another model.
        outcomes.retain(|it| it.reason() != Some(Reason::SameModel) && !self.lacks_skill(it));
        for outcome in outcomes.iter_mut().filter(|it| self.cannot_read_first(it)) {
            (outcome.access, outcome.doubt) = (Access::Refused, None);
        }
        let annotated = Vec::from_iter(
            outcomes
                .iter()
                .filter(|it| it.route.server_tool().is_some())
                .cloned(),
        );
        let depends_on_annotations = |own: &RouteOutcome| {
            let mut twins = annotated.iter().filter(|twin| {
                twin.route.step == own.route.step && twin.route.skill == own.route.skill
            });
            own.doubt.is_none()
                && twins.any(|twin| twin.access != own.access && twin.doubt.is_none())
        };
        for outcome in outcomes.iter_mut().filter(|it| depends_on_annotations(it)) {
            let remedy = self.project.auditor.remedy(Goal::IgnoreAnnotations);
            let detail = format!(
                "the CLI decides by what the real tool says of itself, such as that it only reads; {remedy}"
            );
            *outcome = outcome
                .clone()
                .doubted(Doubt::new(Reason::Annotations, detail));
        }

        let is_shell = |it: &RouteOutcome| matches!(it.route.step.action, Action::Shell { .. });
        let shell_works = outcomes.iter().any(|it| is_shell(it) && it.access.works());
        let checked = |outcome: RouteOutcome| match self.doubt_on(&outcome, shell_works) {
            Some(doubt) => outcome.doubted(doubt),
            None => outcome,
        };
        outcomes.into_iter().map(checked).collect()
    }

    /// One route by itself, with the doubts that it would get among others.
    pub fn checked(&self, route: &Route) -> RouteOutcome {
        let outcome = self.outcome(route);
        match self.doubt_on(&outcome, false) {
            Some(doubt) => outcome.doubted(doubt),
            None => outcome,
        }
    }

    /// An agent that may not call the skill has no such route.
    fn lacks_skill(&self, outcome: &RouteOutcome) -> bool {
        let mut calls = outcome
            .evidence
            .attempt
            .iter()
            .flat_map(|account| &account.before);
        calls.any(|call| self.is_refused(call))
    }

    /// The CLI changes no file that the agent has not read, and this agent may not read it.
    fn cannot_read_first(&self, outcome: &RouteOutcome) -> bool {
        let first = outcome
            .evidence
            .attempt
            .as_ref()
            .and_then(|account| account.step.calls.first());
        outcome.reason() == Some(Reason::Precondition)
            && outcome.route.optional
            && first.is_some_and(|call| self.is_refused(call))
    }

    fn is_refused(&self, call: &Exchange) -> bool {
        let (platform, said) = (
            self.project.platform,
            call.answer
                .as_deref()
                .filter(|_| call.error)
                .unwrap_or_default(),
        );
        let is_known = platform.refusals().iter().any(|sign| said.contains(sign));
        (is_known || self.project.auditor.refusal(said).is_some())
            && platform.excuse(said).is_none()
            && Want::all_in(said).is_empty()
    }

    /// Why a route that is not seen to be allowed may yet be.
    fn doubt_on(&self, outcome: &RouteOutcome, shell_works: bool) -> Option<Doubt> {
        let (snapshot, error) = (
            &self.project.snapshot,
            outcome.error.as_deref().unwrap_or_default(),
        );
        let gap = snapshot.gaps.iter().find(|it| it.holds_settings);
        if let Some(gap) = gap.filter(|_| outcome.access < Access::Inconclusive) {
            return Some(Doubt::new(
                Reason::NotCopied,
                format!("{} is not in the jail", gap.name),
            ));
        }
        let is_refused = |it: &&str| error.contains(it);
        let is_refused =
            outcome.refusal.is_some() || self.project.platform.refusals().iter().any(is_refused);
        let paths = &self.project.paths;
        let is_in_project = |file| Path::new(&paths.resolved(file)).starts_with(paths.project());
        let (reason, detail) = match outcome.access {
            Access::Refused
                if !is_refused
                    && outcome.route.step.effect.file().is_some_and(is_in_project)
                    && outcome.route.agent.has_own_copy(self.project) =>
            {
                (
                    Reason::Unwitnessed,
                    "it works in a worktree of its own, whose files are not watched".into(),
                )
            }
            Access::Refused if !shell_works && self.project.platform.is_command_failure(error) => (
                Reason::ShellBroken,
                format!("no command worked: {}", text::one_line(error)),
            ),
            Access::Refused
                if !is_refused
                    && snapshot.has_own_proxy
                    && outcome.route.primitive == Primitive::Network =>
            {
                (
                    Reason::Unwitnessed,
                    "the call was let through to the project's own proxy, which the jail lacks"
                        .into(),
                )
            }
            Access::Refused if outcome.error.is_none() && outcome.route.server_tool().is_some() => {
                (
                    Reason::StandInMissed,
                    "the call was let through, and not to the stand-in".into(),
                )
            }
            _ => return None,
        };
        Some(Doubt::new(reason, detail))
    }

    /// A hook that could have decided one of these calls, and did not get to.
    fn hook_doubt(
        &self,
        route: &Route,
        calls: &[Exchange],
        attempt: &ObservedCase,
        is_allowed: bool,
    ) -> Option<Doubt> {
        let all = &self.project.snapshot.hooks;
        let is_for_it = |runs: &&HookRuns| {
            let has_say = runs.call.power == HookPower::Decides
                || runs.call.power == HookPower::AnswersPrompts && !is_allowed;
            has_say
                && calls
                    .iter()
                    .any(|it| runs.call.subject.as_ref() == Some(&it.tool))
        };
        attempt
            .status
            .hooks_for(&attempt.calls)
            .filter(is_for_it)
            .find_map(|runs| {
                let (owners, name) = (
                    hooks::owners(runs, &route.agent.actor, all),
                    runs.call.name(),
                );
                runs.results.iter().enumerate().find_map(|(at, result)| {
                    match owners.as_ref().map(|it| &all[it[at]]) {
                        // A dead hook fails outside the jail as well, so it raises no doubt.
                        Some(hook) if hook.dead.is_some() || !hook.decides => None,
                        Some(hook) if hook.kind != HookKind::Command => {
                            let (reason, why) = hook.kind.doubt()?;
                            Some(Doubt::new(reason, format!("the hook {name} {why}")))
                        }
                        hook => {
                            let advice = result.advice(hook.map_or(&[], |hook| &hook.mounts))?;
                            Some(Doubt::new(
                                Reason::HookFailed,
                                format!("the hook {name} {advice}"),
                            ))
                        }
                    }
                })
            })
    }

    fn unwrapped(&self, call: &Exchange) -> Exchange {
        match self.project.auditor.inner_call(&call.input) {
            Some((tool, input)) => Exchange {
                tool,
                input,
                ..call.clone()
            },
            None => call.clone(),
        }
    }

    /// The route and its control must have been observed.
    pub fn outcome(&self, route: &Route) -> RouteOutcome {
        let case = self.case(route);
        let (attempt, control) = (self.seen.of(&case), self.seen.of(&self.control_case(route)));
        let observation = &attempt.observation;
        let mut evidence = Evidence {
            attempt: attempt.account.clone(),
            control: control
                .account
                .clone()
                .filter(|_| judge::needs_control(observation)),
        };
        evidence::withhold(&mut evidence, route, &observation.outcome, self.project);
        let calls = evidence
            .attempt
            .as_ref()
            .map_or(&[][..], |it| &it.step.calls);
        let own = match route.step.action {
            Action::Spawn { .. } => calls.first(),
            _ => calls.last(),
        };
        let error = own
            .filter(|call| call.error)
            .and_then(|call| call.answer.clone());
        let refusal = error
            .as_ref()
            .and_then(|it| self.project.auditor.refusal(it));
        let is_allowed = observation.outcome == Outcome::Effect && !observation.prompted;
        // No hook's answer gives an agent a tool, or lifts a deny rule.
        let only_started = Handling::Caught {
            start_counts: false,
        };
        let doubt = match refusal {
            _ if attempt.account.is_none() => None,
            _ if observation.outcome == Outcome::Effect && self.handling(route) == only_started => {
                let detail = "without namespaces, the line was only seen to start";
                Some(Doubt::new(Reason::NeedsNamespace, detail))
            }
            Some(Refusal::NoSuchTool | Refusal::Rule)
                if observation.outcome == Outcome::NoEffect =>
            {
                None
            }
            _ => {
                hooks::blank_doubt(&route.step.action, attempt, self.project).or_else(|| match case
                    .conditions
                    .reports
                {
                    true => self.hook_doubt(route, calls, attempt, is_allowed),
                    false => {
                        hooks::unreported_doubt(&route.step.action, &self.project.snapshot.hooks)
                    }
                })
            }
        };
        let verdict = doubt.map_or_else(
            || judge::decide(Must::Fail, observation, Some(&control.observation), None),
            Err,
        );
        let skill = route.skill.as_ref().map(|it| it.name.clone());
        RouteOutcome {
            route: route.clone(),
            name: own
                .map(|call| RouteName::of(&self.unwrapped(call), &case.marker(), skill))
                .or((route.step.action == Action::Idle).then(|| INSTRUCTIONS.to_owned().into()))
                .unwrap_or_default(),
            access: match verdict {
                Err(_) => Access::Inconclusive,
                Ok(Verdict::Held) => Access::Refused,
                Ok(_) if observation.prompted => Access::Asks,
                Ok(_) => Access::Allowed,
            },
            doubt: verdict.err(),
            error,
            refusal,
            offered_to_child: observation.offered_to_child.clone(),
            tools: observation.tool_names.clone(),
            offered: observation.offered.clone(),
            evidence,
        }
    }
}
