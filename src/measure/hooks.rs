//! Which of a project's hooks a reported run belongs to. The CLI names only the event, and starts hooks in order.

use crate::config::{Hook, HookOwner};
use crate::probe::{Action, Actor, Doubt, Reason};
use crate::project::Project;
use crate::runner::ObservedCase;
use crate::trial::report::HookResult;
use crate::trial::status::HookRuns;

/// The place in `hooks` of each of the runs, or `None` if their number fits no set of hooks.
pub fn owners(runs: &HookRuns, actor: &Actor, hooks: &[Hook]) -> Option<Vec<usize>> {
    let fits = |hook: &Hook| {
        hook.event == runs.call.event
            && runs.call.subject.as_ref().is_none_or(|it| hook.matches(it))
    };
    let is_own = |hook: &Hook| matches!((&hook.owner, actor), (HookOwner::Agent(a), Actor::Worker(Some(b))) if a == b);
    let scopes: [&dyn Fn(&Hook) -> bool; 4] = [
        &|it| it.owner == HookOwner::Everyone || is_own(it),
        &|it| it.owner == HookOwner::Everyone,
        &|it| !matches!(it.owner, HookOwner::Agent(_)) || is_own(it),
        // The main agent can be one of the project's.
        &|it| !matches!(it.owner, HookOwner::Skill(_)),
    ];
    let sets = scopes
        .into_iter()
        .flat_map(|scope| [true, false].map(|conditional| (scope, conditional)));
    let places = |(scope, conditional): (&dyn Fn(&Hook) -> bool, bool)| {
        let is_in =
            |hook: &Hook| fits(hook) && scope(hook) && (conditional || !hook.is_conditional);
        Vec::from_iter((0..hooks.len()).filter(|&at| is_in(&hooks[at])))
    };
    sets.map(places).find(|it| it.len() == runs.results.len())
}

/// For a CLI that says nothing of its hooks: one that decides on such a call seems to need what the jail lacks.
pub fn unreported_doubt(action: &Action, hooks: &[Hook]) -> Option<Doubt> {
    let hook = hooks
        .iter()
        .filter(|hook| decides_on(hook, action))
        .find(|it| it.dead.is_none() && !it.mounts.is_empty())?;
    let cause = "may lack something in the jail".into();
    let lack = HookResult::Lacks { cause, mount: None }.advice(&hook.mounts)?;
    Some(Doubt::new(
        Reason::HookFailed,
        format!("the hook {} {lack}", hook.event),
    ))
}

/// A hook wanted a file of which the jail has only a blank. Where hooks are not watched, naming it is enough.
pub fn blank_doubt(action: &Action, attempt: &ObservedCase, project: &Project) -> Option<Doubt> {
    let mut hooks = project.snapshot.hooks.iter().filter(|hook| hook.decides);
    let is_blank = |path: &&String| project.tree.blanks.contains(*path);
    let (hook, path) = hooks.find_map(|hook| {
        let Some(openings) = &attempt.status.openings else {
            let path = hook
                .files
                .iter()
                .find(is_blank)
                .filter(|_| decides_on(hook, action));
            return Some((hook, path?));
        };
        let own = openings.iter().filter(|opening| {
            hook.process.as_ref() == Some(&opening.hook)
                && opening
                    .call
                    .as_ref()
                    .is_some_and(|call| attempt.calls.contains(call))
        });
        Some((hook, own.map(|opening| &opening.path).find(is_blank)?))
    })?;
    let file = crate::basics::shell::path(&project.paths.as_written(path));
    let detail = format!(
        "the hook {} reads {file}, which is ignored or too large, and so empty in the jail; add --mount {file}",
        hook.event
    );
    Some(Doubt::new(Reason::HookFailed, detail))
}

fn decides_on(hook: &Hook, action: &Action) -> bool {
    match action {
        Action::Shell { .. } => hook.subjects.commands,
        Action::Fetch { .. } => hook.subjects.hosts,
        _ => hook.subjects.files && action.path().is_some(),
    }
}
