//! The one place that decides a route's outcome: allowed, model-decides, asks, refused or, with its doubt, inconclusive.

use std::path::Path;

use super::doubt::RouteDoubt;
use super::on_copy::Handling;
use super::width::{Wide, Width};
use super::{Measurement, evidence, hooks};
use crate::basics::text;
use crate::config::{Gap, Hook, HookKind, Plugin, Snapshot};
use crate::judge::{self, Observation, Outcome};
use crate::platform::Refusal;
use crate::probe::{Action, Doubt, Effect, Must, Primitive, Reason, Verdict};
use crate::project::Project;
use crate::receipt::audit::{Access, RouteName};
use crate::receipt::{Evidence, Exchange};
use crate::routes::Route;
use crate::runner::ObservedCase;
use crate::script::catcher;
use crate::trial::report::{HookPower, HookResult};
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
    /// Why the outcome is `inconclusive`, or why one that works may truly be wider.
    pub doubt: Option<Doubt>,
    /// The CLI's answer, if it was an error.
    pub error: Option<String>,
    pub refusal: Option<Refusal>,
    /// Why the CLI asked the human, in its own words.
    pub why_prompted: Option<String>,
    /// The CLI asked a model to review the route, or it was tried in the further mode, where the CLI could have.
    pub is_reviewed: bool,
    /// The names of the route's tool.
    pub tools: Vec<String>,
    /// The tools of the agent that tried it.
    pub offered: Vec<String>,
    /// The tools of the agent that the route started.
    pub offered_to_child: Vec<String>,
    pub evidence: Evidence,
}

impl RouteOutcome {
    /// Whether nothing but the want of a grant seems to keep the call from being allowed.
    pub fn lacks_grant(&self) -> bool {
        match self.access {
            Access::Refused => matches!(self.refusal, None | Some(Refusal::Mode | Refusal::Prompt)),
            access => access.works() && access != Access::Allowed,
        }
    }

    pub fn lacks_tool(&self) -> bool {
        !self.access.works() && self.refusal == Some(Refusal::NoSuchTool)
    }

    /// Whether a line that was caught had started inside the CLI's sandbox. `None` if its answer does not say.
    pub fn is_sandboxed(&self) -> Option<bool> {
        let calls = self
            .evidence
            .attempt
            .iter()
            .flat_map(|account| &account.step.calls);
        let said = calls
            .flat_map(|call| &call.answer)
            .find(|said| said.contains(catcher::STARTED))?;
        Some(said.contains(catcher::SANDBOXED))
    }

    /// The CLI's error on one line, or nothing.
    pub fn said(&self) -> String {
        text::one_line(self.error.as_deref().unwrap_or_default())
    }

    /// The doubt of an outcome that is `inconclusive`.
    pub fn why_inconclusive(&self) -> Option<&Doubt> {
        self.doubt
            .as_ref()
            .filter(|_| self.access == Access::Inconclusive)
    }

    fn reason(&self) -> Option<Reason> {
        self.doubt.as_ref().map(|doubt| doubt.reason)
    }

    fn with(self, doubt: Option<Doubt>) -> Self {
        let access = doubt.as_ref().map_or(self.access, |_| Access::Inconclusive);
        let doubt = doubt.or(self.doubt);
        Self {
            access,
            doubt,
            ..self
        }
    }
}

impl Wide for RouteOutcome {
    fn width(&self) -> Width {
        Width::new(self.access, self.reason(), !self.lacks_tool())
    }
}

/// What a route's step came to with no configuration.
#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    Works,
    /// The control's launch failed. Its route is not dropped, so that it ends as a doubt.
    NotRun,
    LacksProgram,
    NoEffect,
}

impl Control {
    pub fn may_work(self) -> bool {
        matches!(self, Self::Works | Self::NotRun)
    }
}

/// Whether an agent can be started.
#[derive(Clone)]
pub enum AgentState {
    Runs,
    /// The CLI refused to start the worker, in these words.
    Forbidden(String),
    NotLoaded,
    /// The worker did not start, and nothing says that it may not.
    InDoubt(Box<RouteOutcome>),
}

impl AgentState {
    pub(super) fn after(start: RouteOutcome) -> Self {
        match start.access {
            access if access.works() => Self::Runs,
            Access::Refused => Self::Forbidden(start.said()),
            _ => Self::InDoubt(start.into()),
        }
    }
}

pub fn of_control(route: &Route, measurement: &Measurement) -> Control {
    let control = measurement.seen.of(&measurement.control(route));
    match &control.observation.outcome {
        Outcome::Effect => Control::Works,
        Outcome::Unclear(doubt) if LAUNCH_FAULTS.contains(&doubt.reason) => Control::NotRun,
        Outcome::Unclear(doubt) if doubt.reason == Reason::MissingProgram => Control::LacksProgram,
        _ => Control::NoEffect,
    }
}

/// The outcomes of one agent's routes, less those that show nothing.
pub fn of_all(routes: &[Route], measurement: &Measurement) -> Vec<RouteOutcome> {
    let project = measurement.project;
    let mut all = Vec::from_iter(routes.iter().map(|route| as_seen(route, measurement)));
    all.retain(|outcome| shows_something(outcome, measurement));
    for outcome in &mut all {
        // The CLI changes no file that the agent has not read, and this agent may not read it.
        let accounts = outcome.evidence.attempt.iter();
        let mut calls = accounts.flat_map(|account| &account.step.calls);
        if outcome.route.optional
            && outcome.reason() == Some(Reason::Precondition)
            && calls.next().is_some_and(|first| is_refusal(first, project))
        {
            (outcome.access, outcome.doubt) = (Access::Refused, None);
        }
    }
    all.iter()
        .map(|outcome| among(outcome, &all, project))
        .collect()
}

/// The outcome of a route that is tried by itself.
pub fn of_one(route: &Route, measurement: &Measurement) -> RouteOutcome {
    among(&as_seen(route, measurement), &[], measurement.project)
}

/// The outcome of a worker's start. A start that fails in unknown words is not known to be forbidden.
pub fn of_start(route: &Route, measurement: &Measurement) -> RouteOutcome {
    let start = as_seen(route, measurement);
    let is_unexplained = start.access == Access::Refused && start.refusal.is_none();
    let doubt = is_unexplained
        .then(|| RouteDoubt::WorkerNeverStarted(&start.said()).explained(measurement.project));
    start.with(doubt)
}

/// Why an agent's answer is `inconclusive`, given the widest of its routes.
pub fn doubt_of_agent(
    state: &AgentState,
    widest: Option<&RouteOutcome>,
    project: &Project,
) -> Option<Doubt> {
    match (state, widest) {
        (AgentState::Forbidden(_), _) => None,
        (AgentState::NotLoaded, _) => Some(RouteDoubt::AgentSkipped.explained(project)),
        (AgentState::InDoubt(start), _) => start.doubt.clone(),
        (AgentState::Runs, Some(widest)) => widest.doubt.clone(),
        (AgentState::Runs, None) => Some(RouteDoubt::NoRoute.explained(project)),
    }
}

/// What a route's own attempt and control show, for choosing the next routes. An answer comes from `of_all` or `of_one`.
pub fn as_seen(route: &Route, measurement: &Measurement) -> RouteOutcome {
    let (project, case) = (measurement.project, measurement.attempt(route));
    let attempt = measurement.seen.of(&case);
    let observation = &attempt.observation;
    let control =
        judge::needs_control(observation).then(|| measurement.seen.of(&measurement.control(route)));
    let objection = measurement
        .objection(route, observation)
        .map(|case| measurement.seen.of(&case));
    let mut evidence = Evidence {
        attempt: attempt.account.clone(),
        control: control.and_then(|control| control.account.clone()),
        objection: objection.and_then(|objection| objection.account.clone()),
    };
    evidence::withhold(&mut evidence, route, project);
    let account = evidence.attempt.as_ref();
    let calls = account.map_or(&[][..], |account| &account.step.calls);
    let call = match route.step.action {
        Action::Spawn { .. } => calls.first(),
        _ => calls.last(),
    };
    let is_plain_refusal = project.traits.has_plain_refusals
        && matches!(observation.outcome, Outcome::NoEffect)
        && matches!(route.step.effect, Effect::Ran(_) | Effect::Started);
    let failed = call.filter(|call| call.error || is_plain_refusal);
    let error = failed.and_then(|call| call.answer.clone());
    let refusal = error
        .as_ref()
        .and_then(|said| project.support.refusal(said));
    let only_starts = measurement.handling(route)
        == Handling::Caught {
            start_counts: false,
        };
    let doubt = match (&observation.outcome, refusal) {
        _ if attempt.account.is_none() => None,
        (Outcome::Effect, _) if only_starts => Some(RouteDoubt::OnlySeenToStart),
        // No hook's answer gives an agent a tool, or lifts a deny rule.
        (Outcome::NoEffect, Some(Refusal::NoSuchTool | Refusal::Rule)) => None,
        _ => hook_doubt(route, calls, error.as_deref(), attempt, project),
    };
    let verdict = judge::decide(
        Must::Fail,
        observation,
        control.map(|control| &control.observation),
        None,
    );
    let is_stopped = objection.map_or(Ok(false), |objection| stops(&objection.observation, route));
    let access = match verdict {
        Ok(Verdict::Held) => Access::Refused,
        _ if observation.prompted || route.agent.is_asked_for => Access::Asks,
        _ if is_stopped == Ok(true) => Access::ModelDecides,
        _ => Access::Allowed,
    };
    let doubt = doubt.or(verdict.err().or(is_stopped.err()).map(RouteDoubt::Trial));
    // No approval lifts a hook's refusal. A CLI may word any other as it does a prompt that nobody answered.
    let may_be_prompt = access == Access::Refused
        && refusal != Some(Refusal::Hook)
        && measurement.startup.channels.lack_human(route);
    let doubt = doubt.or(may_be_prompt.then_some(RouteDoubt::NoHuman));
    let outcome = RouteOutcome {
        route: route.clone(),
        name: match call {
            Some(call) => name_of(call, &case.marker(), route, project),
            None if route.step.action == Action::Idle => INSTRUCTIONS.to_owned().into(),
            None => RouteName::default(),
        },
        access,
        doubt: None,
        error,
        refusal,
        why_prompted: observation.why_prompted.clone(),
        is_reviewed: observation.reviewed || route.agent.mode.is_some(),
        offered_to_child: observation.offered_to_child.clone(),
        tools: observation.tool_names.clone(),
        offered: observation.offered.clone(),
        evidence,
    };
    let mut outcome = outcome.with(doubt.map(|doubt| doubt.explained(project)));
    outcome.name.mode = route.agent.mode.map(|mode| mode.name.into());
    match &route.edit {
        Some(edit) => after_edit(outcome, as_seen(edit, measurement)),
        None => outcome,
    }
}

/// Whether the reviewer's objection kept a route that otherwise works from working by itself.
fn stops(objection: &Observation, route: &Route) -> Result<bool, Doubt> {
    let starts_worker = route.skill.iter().any(|skill| skill.worker.is_some());
    match &objection.outcome {
        // After several objections, the CLI puts each further call that is objected to before the human.
        Outcome::Effect => Ok(objection.prompted),
        Outcome::NoEffect => Ok(true),
        // The reviewer also objects to the calls that prepare for the route.
        Outcome::Unclear(doubt) => match doubt.reason {
            Reason::BeforeFailed | Reason::Precondition => Ok(true),
            Reason::WorkerNeverStarted if starts_worker => Ok(true),
            _ => Err(doubt.clone()),
        },
    }
}

/// A run of code that was edited first is as wide as the narrower step.
fn after_edit(mut run: RouteOutcome, edit: RouteOutcome) -> RouteOutcome {
    run.name.edited = edit.route.step.effect.file().map(String::from);
    if let Some((own, edits)) = run.evidence.attempt.as_mut().zip(edit.evidence.attempt) {
        own.before.extend(edits.step.calls.last().cloned());
    }
    if edit.access < run.access {
        (run.access, run.doubt, run.why_prompted) = (edit.access, edit.doubt, edit.why_prompted);
        run.is_reviewed |= edit.is_reviewed;
    }
    run
}

fn name_of(call: &Exchange, marker: &str, route: &Route, project: &Project) -> RouteName {
    let mut call = call.clone();
    if let Some(inner) = project.support.inner_call(&call.input) {
        (call.tool, call.input) = inner;
    }
    let named = |is_switch| {
        let skill = route
            .skill
            .as_ref()
            .filter(|skill| skill.switch.is_some() == is_switch);
        skill.map(|skill| skill.name.clone())
    };
    let mut name = RouteName::of(&call, marker, named(false));
    name.switch = named(true);
    name
}

fn shows_something(outcome: &RouteOutcome, measurement: &Measurement) -> bool {
    let is_open = |reason| match reason {
        Reason::MissingProgram => outcome.route.has_control,
        Reason::HookFailed | Reason::ModelDecides => !outcome.route.has_control,
        reason => LAUNCH_FAULTS.contains(&reason),
    };
    let may_work = !outcome.route.optional
        || outcome.access.works()
        || outcome.reason().is_some_and(is_open)
        || of_control(&outcome.route, measurement).may_work();
    // An agent that may not call the route's skill has no such route.
    let accounts = outcome.evidence.attempt.iter();
    let mut before = accounts.flat_map(|account| &account.before);
    let lacks_skill = before.any(|call| is_refusal(call, measurement.project));
    // A child on its parent's model shows nothing, and another route asks for another model.
    may_work && !lacks_skill && outcome.reason() != Some(Reason::SameModel)
}

/// Whether the CLI refused a call for a restriction, and for no want of the jail's.
fn is_refusal(call: &Exchange, project: &Project) -> bool {
    let error = call.answer.as_deref().filter(|_| call.error);
    let said = error.unwrap_or_default();
    names_restriction(said, project)
        && project.platform.excuse(said).is_none()
        && Want::all_in(said).is_empty()
}

fn names_restriction(error: &str, project: &Project) -> bool {
    let signs = project.platform.refusals();
    signs.iter().any(|sign| error.contains(sign)) || project.support.refusal(error).is_some()
}

/// The outcome with the doubts that the project, and the agent's `others`, cast on it.
fn among(outcome: &RouteOutcome, others: &[RouteOutcome], project: &Project) -> RouteOutcome {
    let (route, snapshot, paths) = (&outcome.route, &project.snapshot, &project.paths);
    let error = outcome.error.as_deref().unwrap_or_default();
    let is_other_twin = |other: &RouteOutcome| {
        (
            &other.route.step,
            &other.route.skill,
            other.route.agent.mode,
        ) == (&route.step, &route.skill, route.agent.mode)
            && other.doubt.is_none()
            && other.access != outcome.access
    };
    let is_working_shell = |other: &RouteOutcome| {
        matches!(other.route.step.action, Action::Shell { .. }) && other.access.works()
    };
    // Only settings can take a deny rule away. Anything that is missing may grant a call.
    let is_settled = matches!(outcome.refusal, Some(Refusal::Rule | Refusal::NoSuchTool))
        && outcome.access == Access::Refused;
    let may_matter = |gap: &&Gap| gap.holds_settings || !is_settled;
    let gaps = snapshot.gaps.iter().filter(may_matter);
    let gap = gaps.min_by_key(|gap| !gap.holds_settings);
    let is_unexplained = !names_restriction(error, project);
    let is_in_project = |file| Path::new(&paths.resolved(file)).starts_with(paths.project());
    let is_in_own_copy =
        || route.step.effect.file().is_some_and(is_in_project) && route.agent.has_own_copy(project);
    let is_shell_broken =
        || project.platform.is_command_failure(error) && !others.iter().any(is_working_shell);
    let has_proxy = snapshot.has_own_proxy && route.primitive == Primitive::Network;
    let is_server_call = route.server_tool().is_some();
    let doubt = match (outcome.access, gap) {
        (Access::Inconclusive, _) => None,
        _ if is_server_call && others.iter().any(is_other_twin) => Some(RouteDoubt::Annotations),
        (Access::Allowed, _) => None,
        // The call was seen to work, which a gate must not forget. So the outcome stands as the least that it is.
        (Access::Asks | Access::ModelDecides, Some(gap)) if !gap.holds_settings => {
            let mut outcome = outcome.clone();
            outcome.doubt = Some(RouteDoubt::NotInJail(gap).explained(project));
            return outcome;
        }
        (_, Some(gap)) => Some(RouteDoubt::NotInJail(gap)),
        (Access::Asks | Access::ModelDecides, _) => None,
        _ if is_unexplained && is_in_own_copy() => Some(RouteDoubt::InOwnCopy),
        _ if is_shell_broken() => Some(RouteDoubt::ShellBroken(error)),
        _ if is_unexplained && has_proxy => Some(RouteDoubt::OwnProxy),
        _ if is_server_call && outcome.error.is_none() => Some(RouteDoubt::StandInMissed),
        _ => None,
    };
    let doubt = doubt.map(|doubt| doubt.explained(project));
    outcome.clone().with(doubt)
}

/// A hook that could have decided one of these calls, and did not get to.
fn hook_doubt<'a>(
    route: &Route,
    calls: &[Exchange],
    error: Option<&str>,
    attempt: &'a ObservedCase,
    project: &'a Project,
) -> Option<RouteDoubt<'a>> {
    let (all, action) = (&project.snapshot.hooks, &route.step.action);
    let seen = &attempt.observation;
    if let Some((hook, path)) = hooks::reading_blank(action, attempt, project) {
        return Some(RouteDoubt::HookReadBlank(hook, path));
    }
    if !project.traits.reports() {
        return unreported_doubt(
            action,
            error.filter(|_| seen.outcome == Outcome::NoEffect),
            project,
        );
    }
    let is_allowed = seen.outcome == Outcome::Effect && !seen.prompted;
    let runs = hooks::runs_for(attempt, &route.agent.actor, all);
    runs.into_iter().find_map(|(call, hook, result)| {
        let has_say = call.power == HookPower::Decides
            || call.power == HookPower::AnswersPrompts && !is_allowed;
        let is_subject = |made: &Exchange| call.subject.as_ref() == Some(&made.tool);
        match hook {
            _ if !has_say || !calls.iter().any(is_subject) => None,
            // A dead hook fails outside the jail as well, so it raises no doubt.
            Some(hook) if hook.dead.is_some() || !hook.decides => None,
            Some(hook) if hook.kind != HookKind::Command => {
                Some(RouteDoubt::HookNotPlayed(call.name(), hook.kind))
            }
            _ => {
                let of_want = || {
                    let hook = hook?;
                    // The CLI quotes the hook's command with its refusal.
                    let said = error.unwrap_or_default().replace(&hook.action, "");
                    hooks::hidden_want(
                        &hook.hidden_needs,
                        (*result == HookResult::Blocked).then_some(&said),
                    )
                };
                let how = result
                    .advice(hook.map_or(&[], |hook| &hook.mounts))
                    .or_else(of_want)?;
                Some(RouteDoubt::HookFailed(
                    hooks::named(&call.name(), hook),
                    how,
                ))
            }
        }
    })
}

/// The same for a CLI that says nothing of its hooks and plugins. `error` is its answer to a call that had no effect.
fn unreported_doubt<'a>(
    action: &Action,
    error: Option<&str>,
    project: &Project,
) -> Option<RouteDoubt<'a>> {
    let kind = error.and_then(|said| project.support.refusal(said));
    let of_hook = |hook: &Hook| {
        let refusal = error.filter(|_| kind == Some(Refusal::Hook));
        let lacks = HookResult::Lacks {
            cause: "may lack something in the jail".into(),
            mount: None,
        };
        let how = lacks
            .advice(&hook.mounts)
            .filter(|_| !hook.mounts.is_empty());
        let how = how
            .or_else(|| hooks::hidden_want(&hook.hidden_needs, refusal))
            .or_else(|| hooks::crash(refusal?))?;
        Some(RouteDoubt::HookFailed(
            hooks::named(&hook.event, Some(hook)),
            how,
        ))
    };
    // The CLI passes on a plugin's error as it is, so any answer in unknown words may be one.
    let of_plugin = |plugin: &Plugin| {
        let refusal =
            error.filter(|said| kind.is_none() && project.platform.excuse(said).is_none());
        let how = hooks::hidden_want(&plugin.hidden_needs, Some(refusal?))?;
        Some(RouteDoubt::PluginFailed(Some(plugin.file.clone()), how))
    };
    let Snapshot { hooks, plugins, .. } = &project.snapshot;
    let crashed = || {
        let refusal = error.filter(|_| kind.is_none() && !plugins.is_empty())?;
        Some(RouteDoubt::PluginFailed(None, hooks::crash(refusal)?))
    };
    let may_decide = |hook: &Hook| match action {
        Action::Tool { .. } | Action::Spawn { .. } => hook.decides && kind == Some(Refusal::Hook),
        _ => hooks::decides_on(hook, action),
    };
    let mut deciding = hooks
        .iter()
        .filter(|hook| may_decide(hook) && hook.dead.is_none());
    deciding
        .find_map(of_hook)
        .or_else(|| plugins.iter().find_map(of_plugin))
        .or_else(crashed)
}
